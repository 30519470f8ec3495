package doctor

import (
	"cmp"
	"context"
	"os"

	"crosscheck/internal/environment"
	"crosscheck/internal/project"
	"crosscheck/sandbox"
)

// probeMemoryMB is small, so that an engine has room for two probes at once.
const probeMemoryMB = 256

// TargetOf returns the sandbox that the operator's jobs get. With no image, it
// takes the default for a shell command.
func TargetOf(ctx context.Context, b *environment.Builder, home, image string, progress func(string)) (Target, error) {
	backend, err := b.Sandbox.Backend(ctx)
	if err != nil {
		return Target{}, err
	}
	settings := b.Limits
	if backend != "local" {
		image = cmp.Or(image, b.DefaultImage(project.Recipe{Language: project.Shell}))
		err = environment.CheckImage(settings, image)
	}
	return Target{
		Sandbox: b.Sandbox, Image: image, Folders: []string{os.TempDir(), home}, Progress: progress,
		Limits: sandbox.Limits{
			MemoryMB: probeMemoryMB, DiskMB: settings.DiskMB, OutputMB: settings.OutputMB, CPUs: settings.CPUs, Processes: settings.MaxProcesses,
		},
	}, err
}
