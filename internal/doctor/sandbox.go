package doctor

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"crosscheck/internal/environment"
	"crosscheck/internal/project"
	"crosscheck/sandbox"
)

const (
	engineTimeout = time.Minute
	startEngine   = "start Docker Engine, Docker Desktop or Colima, and check DOCKER_HOST and sandbox.backend; the panel tools work without it"
)

func (e *exam) checkSandbox(ctx context.Context) {
	ctx, cancel := context.WithTimeoutCause(ctx, engineTimeout, fmt.Errorf("the engine took over %v", engineTimeout))
	defer cancel()
	backend, err := e.Environments.Sandbox.Backend(ctx)
	switch {
	case err != nil:
		e.add(Fail, err.Error(), startEngine)
	case backend == "local":
		if e.Config.Sandbox.Backend == "auto" {
			e.add(Warn, "no Docker engine was found, so jobs run on this machine's own toolchains, with no images", "start one, or accept this with "+typed("config set sandbox.backend local"))
		}
		e.tryJob(ctx, "")
	default:
		e.ok(map[string]string{"docker": "the Docker engine answers", "kubernetes": "the cluster answers"}[backend])
		e.area = "images"
		present := e.checkImages(ctx)
		if e.area = "engine"; present == "" {
			e.ok("no trial job ran, since no default image is here yet")
			return
		}
		e.tryJob(ctx, present)
	}
}

// checkImages returns one that a job can start in now, if there is any.
func (e *exam) checkImages(ctx context.Context) (present string) {
	settings, usable := e.Config.Sandbox, false
	for _, language := range []string{project.Shell, project.Python, project.Go, project.Node, project.Rust} {
		name := e.Environments.DefaultImage(project.Recipe{Language: language, Install: []string{"any dependency"}})
		image, err := e.Environments.Sandbox.Find(ctx, name)
		another := typed("config set sandbox.default_images." + language + " IMAGE")
		if err != nil {
			e.add(Fail, language+": "+err.Error(), "check the image's name and the engine, or run "+another)
		} else if err := environment.CheckImage(settings, name); err != nil {
			e.add(Warn, language+": "+err.Error(), "add it to sandbox.allowed_images, or run "+another)
		} else if image.ID != "" {
			e.ok(language + ": " + name)
			present, usable = cmp.Or(present, name), true
		} else if err := environment.PullPolicy(settings)(name); err != nil {
			e.add(Warn, language+": "+name+" is missing, and "+err.Error(), "run `docker pull "+name+"`, or "+another)
		} else {
			e.ok(language + ": " + name + " is pulled when it is first needed")
			usable = true
		}
	}
	if !usable {
		e.add(Warn, "no default image can run, so every project has to name its own", "provide one of those above")
	}
	return present
}

func (e *exam) tryJob(ctx context.Context, image string) {
	const greeting = "hello"
	result, err := e.Environments.Sandbox.Run(ctx, sandbox.Job{Image: image, Cmd: []string{"sh", "-c", "echo " + greeting}})
	if err == nil && strings.TrimSpace(result.Stdout) != greeting {
		err = fmt.Errorf("it ended as %s, with status %d: %s", result.Outcome, result.ExitCode, result.Stderr)
	}
	if err != nil {
		e.add(Fail, "a trial job failed: "+err.Error(), "check the image, sandbox.runtime and the engine's own log")
		return
	}
	e.ok("a trial job ran in " + cmp.Or(image, "the local sandbox"))
	if lacking := result.Isolation.Unenforced; len(lacking) > 0 {
		e.add(Warn, "these ceilings are not enforced: "+strings.Join(lacking, ", "), "for code that may be hostile, use a Docker engine with cgroup v2 controllers")
	}
}
