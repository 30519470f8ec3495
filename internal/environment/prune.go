package environment

import (
	"context"
	"time"
)

// A PrunePolicy says which images go: those unused for Days, or with All every one, the languages' too.
type PrunePolicy struct {
	Days        uint
	All, DryRun bool
}

// Prune keeps an image that cannot be removed, and tells progress why.
func (b *Builder) Prune(ctx context.Context, policy PrunePolicy, progress func(string)) (removed []Image, kept int, err error) {
	images, err := b.List(ctx)
	if err != nil {
		return nil, 0, err
	}
	removed = []Image{}
	for _, image := range images {
		if !policy.All && (image.Kind == "language" || time.Since(image.LastUsed).Hours() < float64(policy.Days)*24) {
			continue
		}
		if !policy.DryRun {
			if err := b.Remove(ctx, image.Name); err != nil {
				progress("kept " + image.Name + ": " + err.Error())
				continue
			}
		}
		removed = append(removed, image)
	}
	return removed, len(images) - len(removed), nil
}
