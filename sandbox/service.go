package sandbox

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"crosscheck/images"
	"crosscheck/internal/lazy"
	"crosscheck/internal/shell"
	"crosscheck/sandbox/internal/box"
)

const (
	serviceStartTimeout = 2 * time.Minute
	serviceLogChars     = 2000
)

// socketFolders are where the usual databases' images write outside their volumes.
var socketFolders = []string{"/run/postgresql", "/run/mysqld"}

var serviceName = lazy.Regexp(`^[a-z][a-z0-9_-]{0,62}$`)

// A Service is a program, such as a database, that runs for one job. It is
// confined as a job is, and shares that job's localhost and nothing else.
type Service struct {
	// Name is a host name for it, besides localhost.
	Name  string
	Image string
	// Cmd replaces the image's entrypoint and command.
	Cmd []string
	Env map[string]string
	// It is ready once it listens on Port, by default the image's first, and
	// Ready, a shell command in its container, succeeds.
	Port  int
	Ready string
	// Writable lists folders to give it, empty, besides the image's volumes.
	Writable []string
	MemoryMB int // [1024]
}

// A plannedService is a service as the job that runs it.
type plannedService struct {
	name  string
	job   Job
	spec  box.Spec
	files *bundle
}

func planService(ctx context.Context, e *engine, s Service, owner Job) (plannedService, error) {
	if !serviceName.MatchString(s.Name) {
		return plannedService{}, refusal("it needs a name of lower-case letters, digits, - and _")
	}
	for _, folder := range s.Writable {
		if !path.IsAbs(folder) || path.Clean(folder) == "/" || strings.Contains(folder, ":") {
			return plannedService{}, refusal("%q cannot be made writable: give an absolute folder", folder)
		}
	}
	image, err := e.Resolve(ctx, s.Image, owner.Progress)
	if err != nil {
		return plannedService{}, err
	}
	if len(s.Cmd) == 0 {
		s.Cmd = image.Command
	}
	if s.Port == 0 && len(image.Ports) > 0 {
		s.Port = image.Ports[0]
	}
	switch {
	case len(s.Cmd) == 0:
		return plannedService{}, refusal("its image has no command: give it a cmd")
	case s.Port == 0 && s.Ready == "":
		return plannedService{}, refusal("its image exposes no port, so nothing tells when it is ready: give it a port or a ready command")
	}
	limits := owner.Limits
	limits.MemoryMB, limits.OutputMB = cmp.Or(s.MemoryMB, 1024), 1024 // its log is no result
	limits.Timeout += serviceStartTimeout + startTimeout
	planned := plannedService{name: s.Name, job: Job{
		Image: image.ID, Env: s.Env, Limits: limits, Progress: owner.Progress,
		Tools:  []File{TextFile("service.sh", images.File("service.sh"))},
		Before: "cd " + shell.Quote(cmp.Or(image.WorkDir, "/")),
		Cmd:    append([]string{"/bin/sh", ToolsDir + "/service.sh", strconv.Itoa(s.Port), s.Ready}, s.Cmd...),
	}}
	var files *cargo
	if planned.spec, files, err = prepare(ctx, e, &planned.job); err == nil {
		planned.files, err = files.bundle(nil)
	}
	planned.spec.Writable = strings.Join(slices.Concat(socketFolders, s.Writable), ":")
	return planned, err
}

func planServices(ctx context.Context, e *engine, job Job) ([]plannedService, error) {
	var all []plannedService
	for _, service := range job.Services {
		planned, err := planService(ctx, e, service, job)
		if err != nil {
			return nil, fmt.Errorf("service %q: %w", service.Name, err)
		}
		all = append(all, planned)
	}
	return all, nil
}

// A serviceGroup is one job's running services.
type serviceGroup struct {
	end     context.CancelFunc
	running sync.WaitGroup
	// failures hears of each service that ended by itself.
	failures chan error
}

// startServices returns once all are ready. Stop the group after an error too.
func (e *engine) startServices(ctx context.Context, services []plannedService, beside *container) (*serviceGroup, error) {
	ctx, end := context.WithCancel(ctx)
	g := &serviceGroup{end: end, failures: make(chan error, len(services))}
	ready := make(chan struct{}, len(services))
	for _, s := range services {
		s.job.Progress("starting the service " + s.name)
		s.spec.Beside = beside.box
		g.running.Go(func() {
			if err := e.runService(ctx, s, func() { ready <- struct{}{} }); ctx.Err() == nil {
				g.failures <- fmt.Errorf("service %q: %w", s.name, err)
			}
		})
	}
	for range services {
		select {
		case <-ready:
		case err := <-g.failures:
			return g, err
		case <-ctx.Done():
			return g, context.Cause(ctx)
		}
	}
	return g, nil
}

// stop reports a service that had ended by itself.
func (g *serviceGroup) stop() error {
	g.end()
	g.running.Wait()
	close(g.failures)
	return <-g.failures
}

// runService always fails, since a service is meant to outlast its job.
func (e *engine) runService(ctx context.Context, s plannedService, onReady func()) error {
	c, err := startContainer(ctx, e.Backend, s.spec)
	if err != nil {
		return err
	}
	defer e.pool.discard(c)

	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	late := time.AfterFunc(serviceStartTimeout, func() {
		cancel(fmt.Errorf("it was not ready after %v: check its port and its ready command", serviceStartTimeout))
	})
	defer late.Stop()
	s.job.Watch = signalWriter(sync.OnceFunc(func() { late.Stop(); onReady() }))

	if err := c.stage(ctx, s.job, s.files); err != nil {
		return err
	}
	result, err := c.finish(ctx, s.job)
	switch {
	case err != nil:
	case result.Outcome == Exited:
		err = fmt.Errorf("it exited with status %d (it runs as an ordinary user, and can write only to its volumes and writable folders)", result.ExitCode)
	default:
		err = fmt.Errorf("it was stopped for %s: raise its memory_mb", result.Outcome)
	}
	return fmt.Errorf("%w. Its log ends:\n%s", err, lastLines(c.stderr.String(), serviceLogChars))
}

// A signalWriter is called for any write that holds something.
type signalWriter func()

func (w signalWriter) Write(p []byte) (int, error) {
	if len(p) > 0 {
		w()
	}
	return len(p), nil
}

// lastLines keeps whole lines: half a secret would get past redaction.
func lastLines(text string, most int) string {
	if len(text) > most {
		_, text, _ = strings.Cut(text[len(text)-most:], "\n")
	}
	return strings.TrimSpace(text)
}
