package kubernetes

import (
	"cmp"
	"context"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"

	"crosscheck/sandbox/internal/box"
)

const (
	// abandonedAfter is far longer than an owner needs a pod that has ended.
	abandonedAfter = 5 * time.Minute
	sweepWorkers   = 8
	sweepPage      = "200"
)

func (b *backend) Sweep(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	var removals errgroup.Group
	removals.SetLimit(sweepWorkers)
	defer removals.Wait() //nolint:errcheck // none fails
	for next := ""; ; {
		var page corev1.PodList
		if err := b.pods("GET").Param("labelSelector", box.ManagedLabel).Param("limit", sweepPage).Param("continue", next).Do(ctx).Into(&page); err != nil {
			return b.explain("list pods", err)
		}
		for _, found := range page.Items {
			if b.isAbandoned(&found) {
				removals.Go(func() error { b.remove(found.Name); return nil })
			}
		}
		if next = page.Continue; next == "" {
			return nil
		}
	}
}

func (b *backend) isAbandoned(found *corev1.Pod) bool {
	if orphan, known := box.IsOrphan(b.opts.Lease, found.Labels); known {
		return orphan
	}
	// We cannot see this owner's lease. If it has died, its pods have ended, or never started.
	// Under gVisor a job can stop its supervisor, but the probe still ends.
	if ending := cmp.Or(endingOf(found, jobContainer), endingOf(found, probeContainer)); ending != nil && !ending.FinishedAt.IsZero() {
		return time.Since(ending.FinishedAt.Time) > abandonedAfter
	}
	return found.Status.Phase != corev1.PodRunning && time.Since(found.CreationTimestamp.Time) > time.Hour+abandonedAfter
}

// remove gives up quietly: the pod ends with its streams, and a sweep deletes it.
func (b *backend) remove(name string) {
	ctx, cancel := context.WithTimeout(context.Background(), requestTimeout)
	defer cancel()
	_ = b.pods("DELETE").Name(name).Do(ctx).Error()
}
