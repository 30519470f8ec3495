package docker

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/docker/docker/api/types"
	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/pkg/stdcopy"

	"crosscheck/images"
	"crosscheck/sandbox/internal/box"
)

// maxKeeperOutput bounds what an image's tools can make us read.
const maxKeeperOutput = 4096

// A keeper is the process that unpacks a box's read-only files, as a user of its
// own. It starts with the box, so that a warm one costs its job no exec.
type keeper struct {
	stream types.HijackedResponse
	// opened is closed when it has made the scratch folder writable.
	opened chan struct{}
	// stocked is closed when it has unpacked a stock, and waits for the rest.
	stocked chan struct{}
	// ended is closed when it has exited, and last is then its last line.
	ended chan struct{}
	last  string
}

func (c *sandboxContainer) startKeeper(ctx context.Context) error {
	engine := c.backend.client
	created, err := engine.ContainerExecCreate(ctx, c.id, container.ExecOptions{
		User:        fmt.Sprintf("%d:%d", box.KeeperUID, box.Nobody),
		Cmd:         []string{"/bin/sh", "-c", "exec 2>&1\n" + images.Keeper(), "keeper", box.Scratch},
		AttachStdin: true, AttachStdout: true, AttachStderr: true,
	})
	if err != nil {
		return err
	}
	k := &keeper{opened: make(chan struct{}), stocked: make(chan struct{}), ended: make(chan struct{})}
	if k.stream, err = engine.ContainerExecAttach(ctx, created.ID, container.ExecAttachOptions{}); err != nil {
		return err
	}
	c.keeper = k
	go k.listen()
	select {
	case <-k.opened:
		_, err = io.WriteString(c, "\n") // the supervisor waits for this
		return err
	case <-k.ended:
		return k.failure()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (k *keeper) listen() {
	defer close(k.ended)
	defer k.stream.Close() // which ends a Send that nothing reads
	output, input := io.Pipe()
	defer output.Close()
	go func() {
		_, err := stdcopy.StdCopy(input, input, k.stream.Reader)
		input.CloseWithError(err)
	}()
	lines := bufio.NewScanner(io.LimitReader(output, maxKeeperOutput))
	for awaited := (map[string]chan struct{}{"open": k.opened, "stocked": k.stocked}); lines.Scan(); {
		if k.last = strings.TrimSpace(lines.Text()); awaited[k.last] != nil {
			close(awaited[k.last])
			delete(awaited, k.last)
		}
	}
}

func (k *keeper) failure() error { return fmt.Errorf("the image's tools ended with %.200q", k.last) }

func (c *sandboxContainer) Keep(ctx context.Context, kept *box.Kept) (bool, error) {
	k := c.keeper
	defer context.AfterFunc(ctx, k.stream.Close)()
	if err := kept.Send(k.stream.Conn); err != nil {
		_ = k.stream.CloseWrite() // if the fault was in reading a file, the keeper still waits
	}
	if kept.IsStock {
		select {
		case <-k.stocked:
			return true, nil
		case <-k.ended:
		}
	}
	<-k.ended
	switch {
	case ctx.Err() != nil:
		return false, fmt.Errorf("copy the files in: %w", context.Cause(ctx))
	case k.last != "kept" || kept.IsStock:
		return false, fmt.Errorf("%w: %w", box.ErrUnguarded, k.failure())
	}
	return true, nil
}
