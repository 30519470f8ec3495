package docker

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"time"

	cerrdefs "github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/build"
	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/filters"
	"github.com/docker/docker/api/types/image"

	"crosscheck/sandbox/internal/box"
)

var _ box.ImageStore = (*backend)(nil)

func (b *backend) Find(ctx context.Context, name string) (box.Image, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	found, err := b.client.ImageInspect(ctx, name)
	switch {
	case cerrdefs.IsNotFound(err):
		return box.Image{}, nil
	case err != nil:
		return box.Image{}, b.unreachable(err)
	}
	described := box.Image{ID: found.ID, Platform: found.Os + "/" + found.Architecture + found.Variant, Names: found.RepoTags, Bytes: found.Size}
	described.Created, _ = time.Parse(time.RFC3339Nano, found.Created) // an image need not say
	if config := found.Config; config != nil {
		b.volumes.Store(found.ID, slices.Collect(maps.Keys(config.Volumes)))
		described.Labels, described.Command, described.WorkDir = config.Labels, slices.Concat(config.Entrypoint, config.Cmd), config.WorkingDir
		for exposed := range config.ExposedPorts {
			var port int
			if _, err := fmt.Sscanf(exposed, "%d/tcp", &port); err == nil {
				described.Ports = append(described.Ports, port)
			}
		}
		slices.Sort(described.Ports)
	}
	b.byID.Store(found.ID, sighting{described, time.Now()})
	return described, nil
}

func (b *backend) List(ctx context.Context, label string) ([]box.Image, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	found, err := b.client.ImageList(ctx, image.ListOptions{Filters: filters.NewArgs(filters.Arg("label", label))})
	if err != nil {
		return nil, b.unreachable(err)
	}
	images := make([]box.Image, len(found))
	for i, f := range found {
		images[i] = box.Image{ID: f.ID, Names: f.RepoTags, Labels: f.Labels, Bytes: f.Size, Created: time.Unix(f.Created, 0)}
	}
	return images, nil
}

func (b *backend) RemoveImage(ctx context.Context, name string) error {
	b.byID.Clear()
	_, err := b.client.ImageRemove(ctx, name, image.RemoveOptions{PruneChildren: true})
	if cerrdefs.IsNotFound(err) {
		return nil
	}
	return err
}

func (b *backend) Export(ctx context.Context, from box.Box) (io.ReadCloser, error) {
	return b.client.ContainerExport(ctx, from.(*sandboxContainer).id)
}

func (b *backend) Commit(ctx context.Context, from box.Box, name string, labels map[string]string) error {
	// The image would inherit the container's owner.
	all := map[string]string{box.GroupLabel: "", box.OwnerLabel: ""}
	maps.Copy(all, labels)
	// Only the supervisor still runs, so there is no need to pause. A paused
	// container would not end with its owner.
	_, err := b.client.ContainerCommit(ctx, from.(*sandboxContainer).id, container.CommitOptions{
		Reference: name, Config: &container.Config{Labels: all, Env: []string{box.SupervisorVariable + "="}},
	})
	return err
}

// Build uses the classic builder, since BuildKit needs a client of its own.
func (b *backend) Build(ctx context.Context, file box.Dockerfile, output io.Writer) error {
	if b.info.Runtime != b.defaultRuntime {
		return fmt.Errorf("the engine would run a Dockerfile under %s, and sandbox.runtime is %s: build the image yourself and name it, or use set-up commands",
			b.defaultRuntime, b.info.Runtime)
	}
	if err := b.checkGVisorBuild(ctx); err != nil {
		return err
	}
	args := map[string]*string{}
	for name, value := range file.Args {
		args[name] = &value
	}
	response, err := b.client.ImageBuild(ctx, file.Context, build.ImageBuildOptions{
		Version: build.BuilderV1, Tags: []string{file.Name}, Labels: file.Labels, Dockerfile: file.Path, BuildArgs: args,
		NetworkMode: file.Network, Memory: file.MemoryBytes, MemorySwap: file.MemoryBytes, Remove: true, ForceRemove: true,
	})
	if err != nil {
		return err
	}
	return readMessages(ctx, response.Body, func(m message) {
		_, _ = io.WriteString(output, m.Stream) // it is in memory
	})
}
