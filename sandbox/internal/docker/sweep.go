package docker

import (
	"context"
	"time"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/filters"
	"golang.org/x/sync/errgroup"

	"crosscheck/sandbox/internal/box"
)

const (
	// abandonedAfter is far longer than any container takes to start or to be removed.
	abandonedAfter = time.Hour
	sweepWorkers   = 4
)

func (b *backend) Sweep(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	all, err := b.client.ContainerList(ctx, container.ListOptions{All: true, Filters: filters.NewArgs(filters.Arg("label", box.ManagedLabel))})
	if err != nil {
		return b.unreachable(err)
	}
	var removals errgroup.Group
	removals.SetLimit(sweepWorkers)
	for _, found := range all {
		if b.isAbandoned(found) {
			removals.Go(func() error { b.remove(found.ID); return nil })
		}
	}
	return removals.Wait()
}

func (b *backend) isAbandoned(found container.Summary) bool {
	if orphan, known := box.IsOrphan(b.opts.Lease, found.Labels); known {
		return orphan
	}
	// We cannot see this owner's lease. If it has died, what it had running has ended.
	stopped := found.State == container.StateCreated || found.State == container.StateExited || found.State == container.StateDead
	return stopped && time.Since(time.Unix(found.Created, 0)) > abandonedAfter
}
