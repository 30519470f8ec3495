package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/semaphore"

	"crosscheck/sandbox/internal/box"
	"crosscheck/sandbox/internal/docker"
	"crosscheck/sandbox/internal/local"
)

// jobsPerCPU lets one job run while another starts or waits.
const jobsPerCPU = 2

// errStockInTheWay means that a job could not be added to a stock, and has not run.
var errStockInTheWay = errors.New("the files did not fit a waiting container")

// An engine is a connected back end, with its pool and its room for jobs.
type engine struct {
	box.Backend
	pool *pool
	// room counts bytes of the engine's memory.
	room      *semaphore.Weighted
	roomBytes int64
}

func openEngine(ctx context.Context, opts Options) (*engine, error) {
	backend, err := openBackend(ctx, opts)
	if err != nil {
		return nil, err
	}
	// Where jobs are counted and not weighed, each takes one.
	roomBytes := cmp.Or(int64(backend.Info().Jobs), max(backend.Info().MemoryBytes/10*9, 1))
	return &engine{Backend: backend, pool: newPool(backend, opts.Pool, int64(opts.PoolMB)*megabyte), room: semaphore.NewWeighted(roomBytes), roomBytes: roomBytes}, nil
}

func openBackend(ctx context.Context, opts Options) (box.Backend, error) {
	openDocker := func() (box.Backend, error) {
		return docker.Open(ctx, docker.Options{Getenv: opts.Getenv, Runtime: opts.Runtime, CheckPull: opts.CheckPull, Lease: opts.Lease})
	}
	openLocal := func() (box.Backend, error) {
		if opts.Runtime != "" {
			return nil, fmt.Errorf("sandbox.runtime is %q, which needs a Docker engine: start one, or clear that key", opts.Runtime)
		}
		return local.Open(ctx, local.Options{Getenv: opts.Getenv, Mounts: opts.LocalMounts, Hidden: opts.LocalHidden})
	}
	switch opts.Backend {
	case "docker":
		return openDocker()
	case "local":
		return openLocal()
	case "kubernetes":
		return openCluster(ctx, opts)
	case "auto", "":
		backend, dockerErr := openDocker()
		if !errors.Is(dockerErr, box.ErrAbsent) {
			return backend, dockerErr
		}
		backend, localErr := openLocal()
		if localErr != nil {
			return nil, fmt.Errorf("no sandbox: %w; %w", dockerErr, localErr)
		}
		return backend, nil
	}
	return nil, fmt.Errorf("there is no back end %q: use auto, docker, local or kubernetes", opts.Backend)
}

// admit waits until the engine has memory and a core to spare for the job. One
// that asks for more than there is runs alone.
func (e *engine) admit(ctx context.Context, memoryBytes int64, progress func(string)) (release func(), err error) {
	coreShare := e.roomBytes / int64(max(e.Info().CPUs, 1)*jobsPerCPU)
	share := min(max(memoryBytes, coreShare), e.roomBytes)
	if e.Info().Jobs > 0 {
		share = 1
	}
	if !e.room.TryAcquire(share) {
		progress("waiting for the engine to have room")
		if err := e.room.Acquire(ctx, share); err != nil {
			return nil, context.Cause(ctx)
		}
	}
	return func() { e.room.Release(share) }, nil
}

// obtain returns a container that has had no job, and that files fit.
func (e *engine) obtain(ctx context.Context, spec box.Spec, files *cargo) (*container, error) {
	c := e.pool.take(ctx, spec, files)
	if c != nil && c.ended() { // as after a restart of the engine
		e.pool.discard(c)
		c = nil
	}
	if c != nil {
		return c, nil
	}
	c, err := startContainer(ctx, e.Backend, spec)
	if image := files.job.Image; err != nil && image != "" && ctx.Err() == nil {
		err = fmt.Errorf("image %q: %w", image, err)
	}
	return c, err
}

// runGuarded runs the job, without its ReadOnly if that is the only way.
func (e *engine) runGuarded(ctx context.Context, job Job) (Result, error) {
	result, err := e.run(ctx, job)
	if errors.Is(err, errStockInTheWay) && ctx.Err() == nil {
		job.Base.Source = ""
		result, err = e.run(ctx, job)
	}
	if errors.Is(err, box.ErrUnguarded) && ctx.Err() == nil {
		if job.Progress != nil {
			job.Progress(err.Error())
		}
		job.ReadOnly = nil
		result, err = e.run(ctx, job)
		result.Isolation.lacks(UnenforcedReadOnly)
	}
	return result, err
}

// run sees a job through, with its services.
func (e *engine) run(ctx context.Context, job Job) (result Result, err error) {
	if why := e.Info().NoServices; why != "" && len(job.Services) > 0 {
		return Result{}, refusal("%s", why)
	}
	spec, files, err := prepare(ctx, e, &job)
	isolation := e.isolation(job.Image, spec)
	defer func() { result.Isolation = isolation }()
	if err != nil {
		return Result{}, err
	}
	services, err := planServices(ctx, e, job)
	if err != nil {
		return Result{}, err
	}
	memoryBytes := spec.MemoryBytes
	for _, service := range services {
		memoryBytes += service.spec.MemoryBytes
	}
	release, err := e.admit(ctx, memoryBytes, job.Progress)
	if err != nil {
		return Result{}, err
	}
	defer release()
	defer e.pool.lull.interrupt()()
	c, err := e.obtain(ctx, spec, files)
	if err != nil {
		return Result{}, err
	}
	defer func() {
		if err == nil && c.shielded && result.Outcome == Exited {
			e.pool.discardSoon(c)
		} else {
			e.pool.discard(c)
		}
	}()
	blameStock := func(err error) error {
		if c.stock != nil && (errors.Is(err, errUnstaged) || errors.Is(err, box.ErrUnguarded)) {
			return fmt.Errorf("%w: %w", errStockInTheWay, err)
		}
		return err
	}

	rest, err := files.bundle(c.stock)
	if err != nil {
		return Result{}, err
	}
	if spec.Guarded {
		all, err := c.keep(ctx, rest)
		if err != nil {
			return Result{}, blameStock(err)
		}
		if !all {
			isolation.lacks(UnenforcedReadOnly)
		}
	}
	group, err := e.startServices(ctx, services, c)
	if err == nil {
		err = blameStock(c.stage(ctx, job, rest))
	}
	if err == nil {
		e.pool.work.Go(func() { e.pool.fill(spec, files, refillPatience) })
		result, err = c.finish(ctx, job)
	}
	if err == nil && c.underGVisor && result.Outcome == Exited {
		var looked bool
		if looked, err = c.failIfReplaced(ctx, files.readOnly, &result); err != nil {
			result.Outcome = ""
		} else if !looked {
			isolation.lacks(UnenforcedReadOnly)
		}
	}
	// A job that lost its database has not been shown wrong.
	if lost := group.stop(); err == nil && lost != nil && result.ExitCode != 0 {
		result.Outcome, err = "", lost
	}
	if taken := confirm(ctx, c.box, &isolation); taken != nil {
		result.Outcome, err = "", taken
	}
	return result, err
}

func (e *engine) isolation(image string, spec box.Spec) Isolation {
	info := e.Info()
	return Isolation{Backend: info.Name, Runtime: info.Runtime, Image: image, ImageID: spec.Image, Unenforced: info.Unenforced}
}

// lacks leaves alone the list that the back end shares among its results.
func (i *Isolation) lacks(ceiling string) { i.Unenforced = append(slices.Clip(i.Unenforced), ceiling) }

// confirm turns an outcome into an error if the box was taken away, since its job may then only seem to have ended.
func confirm(ctx context.Context, b box.Box, isolation *Isolation) error {
	tenant, ok := b.(box.Tenant)
	if !ok {
		return nil
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	unenforced, err := tenant.Confirm(ctx)
	for _, ceiling := range unenforced {
		isolation.lacks(ceiling)
	}
	if err != nil {
		return fmt.Errorf("the job has no outcome, so run it again: %w", err)
	}
	return nil
}
