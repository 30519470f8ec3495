package sandbox

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"crosscheck/sandbox/internal/box"
)

const (
	// tickInterval is how often the supervisor reaps orphans and checks its runner.
	tickInterval = 50 * time.Millisecond
	// stopGrace is how long a supervisor has to answer once its job is over.
	stopGrace = 10 * time.Second
	// killedCode is the shell's status for a command ended by SIGKILL.
	killedCode = 137
	// notFoundCode is its status for a program that is missing.
	notFoundCode = 127
	// slowestStaging is the rate, in bytes a second, below which staging has hung.
	slowestStaging = 256 << 10
)

// errUnstaged means that the command never started.
var errUnstaged = errors.New("tar failed")

func withStagingTimeout(ctx context.Context, files *bundle) (context.Context, context.CancelFunc) {
	allowed := startTimeout + time.Duration(files.stagedBytes/slowestStaging)*time.Second
	return context.WithTimeoutCause(ctx, allowed, fmt.Errorf("not done after %v: check the link to the engine", allowed))
}

// keep sends in the read-only files, and reports whether all of them are so.
func (c *container) keep(ctx context.Context, files *bundle) (all bool, err error) {
	ctx, cancel := withStagingTimeout(ctx, files)
	defer cancel()
	return c.box.Keep(ctx, files.kept)
}

// send returns the supervisor's report on a stream.
func (c *container) send(ctx context.Context, files *bundle) ([]string, error) {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	go func() {
		if err := files.send(c.box); err != nil {
			// A box that died has a better story than a broken pipe.
			select {
			case <-c.box.Done():
			case <-time.After(time.Second):
				fail(err)
			}
		}
	}()
	return c.next(ctx)
}

// stage sends the rest of the job in, and returns once its command is starting.
func (c *container) stage(ctx context.Context, job Job, files *bundle) error {
	ctx, cancel := withStagingTimeout(ctx, files)
	defer cancel()
	c.outputLeft.Store(int64(job.Limits.OutputMB) * megabyte)
	c.stdout.copyTo(job.Watch)
	report, err := c.send(ctx, files)
	switch {
	case err != nil:
		return c.explain("copy the files in", err)
	case report[0] == "started":
		return nil
	case report[0] == "missing":
		return missingProgram(job)
	}
	c.awaitStderr(ctx)
	return c.explain("copy the files in", errUnstaged)
}

func missingProgram(job Job) error {
	if strings.ContainsAny(job.Cmd[0], " \t") {
		return refusal(`there is no program %q: the command is a list of arguments, so split it, or use ["sh", "-c", ...]`, job.Cmd[0])
	}
	if job.Image == "" {
		return fmt.Errorf("the local sandbox has %w %q: install it, or add its folder to sandbox.local_mounts", ErrNoProgram, job.Cmd[0])
	}
	return fmt.Errorf("image %q has %w %q: name an image that has it", job.Image, ErrNoProgram, job.Cmd[0])
}

// finish sees a staged job through to its result.
func (c *container) finish(ctx context.Context, job Job) (Result, error) {
	defer c.stdout.copyTo(nil)
	start := time.Now()
	end, err := c.supervise(ctx, job.Limits.Timeout)
	result := Result{Elapsed: time.Since(start), Limits: job.Limits}
	if ctx.Err() != nil {
		return Result{}, context.Cause(ctx)
	}

	ctx, cancel := context.WithTimeoutCause(ctx, stopGrace, errors.New("the sandbox stopped answering"))
	defer cancel()
	if err == nil {
		c.awaitStderr(ctx)
	}
	if (err != nil || end.oomKills < 0 && end.code != 0) && c.box.OutOfMemory(ctx) {
		end.oomKills, err = 1, nil
	}
	result.Stdout, result.Stderr = c.stdout.String(), c.stderr.String()
	if err != nil {
		return result, fmt.Errorf("%w: the container was killed or the engine went away; check the engine and try again", err)
	}

	if end.oomKills > 0 && end.peakBytes > 0 && end.peakBytes < int64(job.Limits.MemoryMB)*megabyte/2 {
		return result, errors.New("the machine ran out of memory, with the job far below its own limit: free some there, and try again")
	}
	if end.stoppedFor == "" && c.outputLeft.Load() < 0 {
		end.stoppedFor = OutputLimit
	}
	output := result.Stdout + result.Stderr
	if end.blames(output, fullDiskWords) {
		end.peakBytes = max(end.peakBytes, c.box.PeakBytes())
	}
	result.Outcome, result.ExitCode = end.outcome(job.Limits, output), end.code
	result.HitProcessLimit = end.refusedForks > 0 || c.underGVisor && end.blames(output, refusedForkWords)
	if result.Outcome != Exited {
		if len(job.Reports) > 0 && !c.ended() {
			_ = c.collect(ctx, job, &result) // the outcome stands without them
			result.Collected = nil
		}
		return result, nil
	}
	if end.code < 0 {
		result.ExitCode = killedCode // the job killed the runner that waited for it
	}
	if len(job.Collect)+len(job.Reports) > 0 {
		if err = c.collect(ctx, job, &result); err != nil {
			result.Outcome = ""
		}
	}
	return result, err
}

// supervise waits for the command to end, and stops it at a limit.
func (c *container) supervise(ctx context.Context, timeout time.Duration) (ending, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, timeout+stopGrace, errors.New("the sandbox did not answer a stop"))
	defer cancel()

	type answer struct {
		report []string
		code   int
		err    error
	}
	status, engine := make(chan answer, 1), make(chan answer, 1)
	go func() {
		report, err := c.await(ctx, "status")
		status <- answer{report: report, err: err}
	}()
	if !c.shielded {
		go func() {
			code, err := c.box.Exec(ctx, []string{"/bin/sh", box.Scratch + "/launch"}, &c.stdout, &c.stderr)
			engine <- answer{code: code, err: err}
		}()
	}

	end := ending{code: -1}
	start := time.Now()
	deadline, tick, flooded := time.After(timeout), time.Tick(tickInterval), c.flooded
	stop := func(limit Outcome) {
		end.stoppedFor, deadline, tick, flooded, engine = limit, nil, nil, nil, nil
		c.order("stop")
	}
	for {
		select {
		case <-tick:
			c.order("tick")
		case <-deadline:
			stop(Timeout)
		case <-flooded:
			stop(OutputLimit)
		case exit := <-engine:
			if exit.err != nil {
				return end, exit.err
			}
			end.code = exit.code
			stop("")
		case got := <-status:
			if got.err != nil {
				return end, got.err
			}
			code, err := end.readStatus(got.report)
			if c.shielded && end.stoppedFor == "" {
				end.code = code
			}
			if end.code < 0 && end.stoppedFor == "" && time.Since(start) >= timeout {
				end.stoppedFor = Timeout // by the supervisor's own deadline
			}
			return end, err
		}
	}
}
