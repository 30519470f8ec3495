package environment

import (
	"cmp"
	"context"
	"strings"

	"crosscheck/internal/project"
	"crosscheck/sandbox"
)

// officialRepositories are Docker's own images of each language.
var officialRepositories = map[string]string{project.Go: "golang", project.Python: "python", project.Node: "node", project.Rust: "rust"}

const shellImage = "debian:stable-slim"

func versionOf(r project.Recipe) string {
	return cmp.Or(r.Version, project.DefaultVersions[r.Language])
}

// DefaultImage is the image for a recipe that names none. The slim ones lack
// the compiler and git that installing often needs.
func (b *Builder) DefaultImage(r project.Recipe) string {
	if chosen := b.Limits.DefaultImages[r.Language]; chosen != "" {
		return strings.ReplaceAll(chosen, "{version}", versionOf(r))
	}
	official, known := officialRepositories[r.Language]
	switch {
	case !known:
		return shellImage
	case len(r.Install) == 0 && r.Language != project.Go:
		return official + ":" + versionOf(r) + "-slim"
	}
	return official + ":" + versionOf(r)
}

// IgnoresVersion reports whether the operator's default image stands in for the
// toolchain version that a recipe asks for.
func (b *Builder) IgnoresVersion(r project.Recipe) bool {
	chosen := b.Limits.DefaultImages[r.Language]
	return r.Image+r.Dockerfile == "" && r.Version != "" && chosen != "" && !strings.Contains(chosen, "{version}")
}

func (b *Builder) baseImage(ctx context.Context, req Request) (string, sandbox.Image, error) {
	r := req.Recipe
	if r.Dockerfile != "" {
		return b.fromDockerfile(ctx, req)
	}
	if _, known := officialRepositories[r.Language]; known && r.Image == "" {
		name := languageImage(r)
		if built, err := b.Sandbox.Find(ctx, name); err != nil || built.Labels[labelBase] == b.languageBase(r) && CheckImage(b.Limits, built.Labels[labelBase]) == nil {
			return name, built, err
		}
	}
	name := cmp.Or(r.Image, b.DefaultImage(r))
	image, err := b.resolve(ctx, name, req.Progress)
	return name, image, err
}

func (b *Builder) resolve(ctx context.Context, name string, progress func(string)) (sandbox.Image, error) {
	if err := CheckImage(b.Limits, name); err != nil {
		return sandbox.Image{}, err
	}
	return b.Sandbox.Resolve(ctx, name, progress)
}
