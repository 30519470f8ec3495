package docker

import (
	"context"
	"fmt"
	"time"

	"github.com/distribution/reference"
	"github.com/docker/docker/api/types/image"

	"crosscheck/sandbox/internal/box"
)

const (
	// pullStall is how long a pull may go without a word from the engine.
	pullStall        = 5 * time.Minute
	progressInterval = time.Second
	sightingLifetime = time.Second
)

// A sighting saves asking about an id that the engine has only just given.
type sighting struct {
	image box.Image
	at    time.Time
}

// Resolve asks the engine about a tag every time, so that a rebuilt one never
// runs in a container that was started from the old one.
func (b *backend) Resolve(ctx context.Context, name string, progress func(string)) (box.Image, error) {
	if last, known := b.byID.Load(name); known && time.Since(last.(sighting).at) < sightingLifetime {
		return last.(sighting).image, nil
	}
	if _, err := reference.ParseAnyReference(name); err != nil {
		return box.Image{}, fmt.Errorf("%w: %q is not an image name: %w", box.ErrRefused, name, err)
	}
	found, err := b.Find(ctx, name)
	if err != nil || found.ID != "" {
		return found, err
	}
	if b.opts.CheckPull != nil {
		if err := b.opts.CheckPull(name); err != nil {
			return found, fmt.Errorf("the engine has no image %q, and %w", name, err)
		}
	}
	if err := b.pull(ctx, name, progress); err != nil {
		return found, fmt.Errorf("pull image %q: %w (check the name, the network and `docker login`)", name, err)
	}
	if found, err = b.Find(ctx, name); err == nil && found.ID == "" {
		err = fmt.Errorf("image %q was removed as soon as it was pulled: try again", name)
	}
	return found, err
}

func (b *backend) pull(ctx context.Context, name string, progress func(string)) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stalled := time.AfterFunc(pullStall, func() { cancel(fmt.Errorf("no progress for %v", pullStall)) })
	defer stalled.Stop()

	progress("pulling " + name)
	messages, err := b.client.ImagePull(ctx, name, image.PullOptions{RegistryAuth: b.login(name)})
	if err != nil {
		return err
	}
	layers := map[string]amount{}
	var lastSaid time.Time
	err = readMessages(ctx, messages, func(m message) {
		if stalled.Reset(pullStall); m.Status != "Downloading" {
			return
		}
		if layers[m.ID] = m.ProgressDetail; time.Since(lastSaid) >= progressInterval {
			var sum amount
			for _, layer := range layers {
				sum = amount{sum.Current + layer.Current, sum.Total + layer.Total}
			}
			progress(fmt.Sprintf("pulling %s: %.1f of %.1f MB", name, float64(sum.Current)/1e6, float64(sum.Total)/1e6))
			lastSaid = time.Now()
		}
	})
	if err == nil {
		progress("pulled " + name)
	}
	return err
}
