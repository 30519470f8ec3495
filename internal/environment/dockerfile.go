package environment

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	"crosscheck/internal/lazy"
	"crosscheck/sandbox"
)

func (b *Builder) fromDockerfile(ctx context.Context, req Request) (string, sandbox.Image, error) {
	r := req.Recipe
	parents, err := parentImages(string(r.Files[r.Dockerfile].Data))
	if err != nil {
		return "", sandbox.Image{}, refusal{fmt.Errorf("%s: %w", r.Dockerfile, err)}
	}
	inputs := []any{r.Dockerfile, r.Files, b.publicVariables(r)}
	for _, parent := range parents {
		image, err := b.resolve(ctx, parent, req.Progress)
		if err != nil {
			return "", image, fmt.Errorf("%s: %w", r.Dockerfile, err)
		}
		inputs = append(inputs, image.ID, image.Platform)
	}
	name := nameOf(inputs...)
	id, err := b.once(ctx, name, req.Progress, func() error {
		return b.buildDockerfile(ctx, sandbox.Dockerfile{Name: name, Labels: labels("dockerfile", req.Project, parents...), Files: filesOf(r), Path: r.Dockerfile}, req.Progress)
	})
	return name, sandbox.Image{ID: id}, err
}

func (b *Builder) buildDockerfile(ctx context.Context, file sandbox.Dockerfile, progress func(string)) error {
	limited, cancel := context.WithTimeoutCause(ctx, b.timeout(), fmt.Errorf("it was stopped after %v s (setup.timeout_s)", b.Settings.TimeoutS))
	defer cancel()
	log, args := &progressLog{say: progress}, b.openVariables()
	maps.Copy(args, file.Args)
	file.Args, file.Network, file.MemoryMB, file.Output = args, b.Settings.Network, b.Settings.MemoryMB, log
	err := b.Sandbox.BuildDockerfile(limited, file)
	if err == nil || ctx.Err() != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	failure := &Failure{Ending: fmt.Sprintf("could not build %s: %v", file.Path, err), Output: string(log.tail)}
	for _, input := range file.Files {
		failure.Files = append(failure.Files, input.Path)
	}
	return failure
}

var (
	continuedLine = lazy.Regexp(`\\[ \t]*\n`)
	commentLine   = lazy.Regexp(`(?m)^[ \t]*(#.*)?\n`)
	otherEscape   = lazy.Regexp("(?im)^[ \\t]*#[ \\t]*escape[ \\t]*=[ \\t]*`")
)

// parentImages lists the images that the engine would pull for a Dockerfile, so
// that they can be held to the operator's rules. It refuses what would fetch
// something by another way, or hide a name from it.
func parentImages(dockerfile string) ([]string, error) {
	dockerfile = strings.TrimPrefix(strings.ReplaceAll(dockerfile, "\r\n", "\n"), "\ufeff")
	if otherEscape.MatchString(dockerfile) {
		return nil, errors.New("the escape directive is not supported: continue lines with a backslash")
	}
	var parents []string
	args, stages := map[string]string{}, []string{"scratch"}
	add := func(name string) {
		if _, err := strconv.Atoi(name); err != nil && !slices.Contains(stages, strings.ToLower(name)) {
			parents = append(parents, name)
		}
	}
	started := false
	for line := range strings.Lines(continuedLine.ReplaceAllString(commentLine.ReplaceAllString(dockerfile, ""), "")) {
		words := strings.Fields(strings.NewReplacer(`"`, "", "'", "", `\`, "").Replace(line))
		if len(words) < 2 {
			continue
		}
		switch instruction := strings.ToUpper(words[0]); instruction {
		case "ARG":
			for _, word := range words[1:] {
				if name, value, _ := strings.Cut(word, "="); !started {
					args[name] = os.Expand(value, func(name string) string { return args[name] })
				}
			}
		case "FROM":
			words = slices.DeleteFunc(words, func(word string) bool { return strings.HasPrefix(word, "--") })
			if started = true; len(words) > 1 {
				add(os.Expand(words[1], func(name string) string { return cmp.Or(args[name], "${"+name+"}") }))
			}
			if len(words) == 4 {
				stages = append(stages, strings.ToLower(words[3]))
			}
		case "COPY":
			for _, word := range words {
				if name, isFrom := strings.CutPrefix(word, "--from="); isFrom {
					add(name)
				}
			}
		case "ADD", "ONBUILD":
			return nil, fmt.Errorf("%s is not supported, since the engine could fetch for it outside set-up's network: use COPY, or RUN with curl", instruction)
		}
	}
	if !started {
		return nil, errors.New("it has no FROM line: add one")
	}
	return parents, nil
}
