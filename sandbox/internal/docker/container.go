package docker

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	cerrdefs "github.com/containerd/errdefs"
	"github.com/docker/docker/api/types"
	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/events"
	"github.com/docker/docker/api/types/filters"
	"github.com/docker/docker/pkg/stdcopy"

	"crosscheck/sandbox/internal/box"
)

// execPoll is how often to ask whether an exec has ended: there is no wait for one.
const execPoll = 20 * time.Millisecond

const removalTries = 3

type sandboxContainer struct {
	backend *backend
	id      string
	stream  types.HijackedResponse
	done    chan struct{}
	keeper  *keeper // of a guarded box
}

func (b *backend) Start(ctx context.Context, spec box.Spec, stdout, stderr io.Writer) (box.Box, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if err := b.checkGVisorNetwork(ctx, spec); err != nil {
		return nil, err
	}
	// A create that is cancelled half way can leave a container whose id we never learn.
	createCtx, cancel := context.WithTimeout(context.WithoutCancel(ctx), requestTimeout)
	defer cancel()
	config, host := b.configure(spec)
	created, err := b.client.ContainerCreate(createCtx, config, host, nil, nil, "crosscheck-"+strings.ToLower(rand.Text()[:12]))
	if err != nil {
		return nil, fmt.Errorf("create a container: %w", err)
	}
	if err := b.checkRuntime(ctx, created.ID); err != nil {
		b.remove(created.ID)
		return nil, err
	}

	c := &sandboxContainer{backend: b, id: created.ID, done: make(chan struct{})}
	c.stream, err = b.client.ContainerAttach(ctx, c.id, container.AttachOptions{Stream: true, Stdin: true, Stdout: true, Stderr: true})
	if err != nil {
		b.remove(c.id)
		return nil, fmt.Errorf("attach to a container: %w", err)
	}
	go func() {
		defer close(c.done)
		_, _ = stdcopy.StdCopy(stdout, stderr, c.stream.Reader) // however it ends, the status is what counts
	}()
	if err := b.client.ContainerStart(ctx, c.id, container.StartOptions{}); err != nil {
		c.Remove()
		if strings.Contains(err.Error(), "/bin/sh") {
			return nil, fmt.Errorf("it has no usable /bin/sh, which every job needs: use an image with a shell (%w)", err)
		}
		return nil, fmt.Errorf("start a container: %w", err)
	}
	if err := c.checkFitness(ctx, spec); err != nil {
		c.Remove()
		return nil, err
	}
	if spec.Guarded {
		if err := c.startKeeper(ctx); err != nil {
			c.Remove()
			return nil, fmt.Errorf("%w: %w", box.ErrUnguarded, err)
		}
	}
	return c, nil
}

func (c *sandboxContainer) Write(p []byte) (int, error) { return c.stream.Conn.Write(p) }

func (c *sandboxContainer) Done() <-chan struct{} { return c.done }

func (c *sandboxContainer) Exec(ctx context.Context, argv []string, stdout, stderr io.Writer) (int, error) {
	engine := c.backend.client
	created, err := engine.ContainerExecCreate(ctx, c.id, container.ExecOptions{Cmd: argv, AttachStdout: true, AttachStderr: true})
	if err != nil {
		return 0, fmt.Errorf("start the command: %w", err)
	}
	output, err := engine.ContainerExecAttach(ctx, created.ID, container.ExecAttachOptions{})
	if err != nil {
		return 0, fmt.Errorf("start the command: %w", err)
	}
	defer output.Close()
	defer context.AfterFunc(ctx, output.Close)()
	if _, err := stdcopy.StdCopy(stdout, stderr, output.Reader); err != nil {
		return 0, fmt.Errorf("read the command's output: %w", err)
	}
	for ; ; time.Sleep(execPoll) {
		state, err := engine.ContainerExecInspect(ctx, created.ID)
		switch {
		case err != nil:
			return 0, fmt.Errorf("ask for the command's status: %w", err)
		case state.Running:
		case state.Pid == 0: // its exit code would read as 0
			return 0, errors.New("the engine never started the command")
		default:
			return state.ExitCode, nil
		}
	}
}

// OutOfMemory reads the engine's recent events, since the container may have
// removed itself already.
func (c *sandboxContainer) OutOfMemory(ctx context.Context) bool {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	// The engine's clock may not be ours.
	engine, err := c.backend.client.Info(ctx)
	if err != nil {
		return false
	}
	now, err := time.Parse(time.RFC3339Nano, engine.SystemTime)
	if err != nil {
		return false
	}
	found, ended := c.backend.client.Events(ctx, events.ListOptions{
		Since:   "1",
		Until:   now.Format(time.RFC3339Nano),
		Filters: filters.NewArgs(filters.Arg("container", c.id), filters.Arg("event", string(events.ActionOOM))),
	})
	select {
	case <-found:
		return true
	case <-ended:
		return false
	}
}

func (c *sandboxContainer) Remove() {
	c.stream.Close()
	if c.keeper != nil {
		c.keeper.stream.Close()
	}
	c.backend.remove(c.id)
}

// remove gives up quietly: the container is removing itself, or a sweep will.
// It tries again because a busy engine can fail with "directory not empty", and
// then keeps the dead container.
func (b *backend) remove(id string) {
	ctx, cancel := context.WithTimeout(context.Background(), requestTimeout)
	defer cancel()
	for range removalTries {
		if b.tryToRemove(ctx, id) {
			return
		}
	}
}

func (b *backend) tryToRemove(ctx context.Context, id string) (removed bool) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	gone, failed := b.client.ContainerWait(ctx, id, container.WaitConditionRemoved)
	err := b.client.ContainerRemove(ctx, id, container.RemoveOptions{Force: true, RemoveVolumes: true})
	if err == nil || !strings.Contains(err.Error(), "already in progress") {
		cancel()
	}
	select {
	case end := <-gone:
		removed = end.Error == nil
	case <-failed:
	}
	return removed || err == nil || cerrdefs.IsNotFound(err)
}
