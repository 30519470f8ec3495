package docker

import (
	"context"
	"io"
	"strings"

	"github.com/docker/docker/client"
)

func (b *backend) Save(ctx context.Context, names []string, to io.Writer) error {
	archive, err := b.client.ImageSave(ctx, names)
	if err != nil {
		return err
	}
	defer archive.Close()
	_, err = io.Copy(to, archive)
	return err
}

func (b *backend) Load(ctx context.Context, archive io.Reader) (names []string, err error) {
	b.byID.Clear()
	response, err := b.client.ImageLoad(ctx, archive, client.ImageLoadWithQuiet(true))
	if err != nil {
		return nil, err
	}
	err = readMessages(ctx, response.Body, func(m message) {
		for _, prefix := range []string{"Loaded image: ", "Loaded image ID: "} {
			if name, found := strings.CutPrefix(strings.TrimSpace(m.Stream), prefix); found {
				names = append(names, name)
			}
		}
	})
	return names, err
}
