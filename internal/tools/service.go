package tools

import (
	"context"
	"encoding/json"
	"errors"
	"sync"
	"time"

	"crosscheck/internal/analysis"
	"crosscheck/internal/jsondoc"
	"crosscheck/internal/statedir"
	"crosscheck/internal/verify"
)

const (
	// maxRunningCalls bounds the snapshots and goroutines that a caller can pile up.
	maxRunningCalls = 64
	// sweepGrace is how long a short-lived process stays for its sweep.
	sweepGrace = 3 * time.Second
	// firstSweepPause is how long a server waits before its second sweep.
	firstSweepPause = 2 * time.Second
)

var errShutdown = errors.New("crosscheck is shutting down")

// Options are what the operator decided on the command line.
type Options struct {
	// Root is the project root, as an absolute path.
	Root string
	// Dir, if set, was typed by the operator, and may be outside the roots.
	Dir      string
	Operator verify.Operator
	Analysis analysis.Operator
	// OneJob says that no container need be kept warm.
	OneJob bool
	// OnEngine says that the work is on a Docker engine's images, even where jobs run in a cluster.
	OnEngine bool
	// Serving says that the process will outlive its calls, and so can work between them.
	Serving bool
	Listing Listing
	Getenv  func(string) string
	// Warn hears of faults that cost a record, and not a result.
	Warn func(message string)
}

// A Service runs tools. It is safe for concurrent use.
type Service struct {
	opts     Options
	lifetime context.Context
	end      context.CancelCauseFunc
	slots    chan struct{}
	// delivering lets one result at a time be redacted, stored and cut, which
	// takes many times its size in memory.
	delivering sync.Mutex

	mu       sync.Mutex
	parts    *parts
	calls    sync.WaitGroup
	sweeping sync.Once
	sweep    sync.WaitGroup
}

// A Reply is a tool's result.
type Reply struct {
	JSON json.RawMessage
	// ExitCode follows the verdict, and is 0 if there is none.
	ExitCode int
}

// New reads nothing yet, so that a server starts whatever the home holds. Each
// call tries the home again until it has opened.
func New(opts Options) *Service {
	lifetime, end := context.WithCancelCause(context.Background())
	return &Service{opts: opts, lifetime: lifetime, end: end, slots: make(chan struct{}, maxRunningCalls)}
}

// Start opens the home now, and begins to clear up after dead processes and to
// look for an update.
func (s *Service) Start() error {
	p, done, err := s.enter()
	if err == nil {
		defer done()
		s.sweepContainers(p)
		p.updates.Serve()
	}
	return err
}

// enter returns the parts, which stay open until done is called.
func (s *Service) enter() (p *parts, done func(), err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.lifetime.Err() != nil {
		return nil, nil, errShutdown
	}
	if s.parts == nil {
		if s.parts, err = openParts(s.opts); err != nil {
			return nil, nil, statedir.ExplainFull(err)
		}
		s.warnIf(s.parts, "mark interrupted calls", s.parts.store.InterruptOrphans(s.parts.lease.Alive))
	}
	s.calls.Add(1)
	return s.parts, s.calls.Done, nil
}

func (s *Service) sweepContainers(p *parts) {
	s.sweeping.Do(func() {
		s.sweep.Go(func() {
			// A server looks again, ever more rarely: the engine may still be creating a dead one's container.
			for pause := firstSweepPause; ; pause *= 4 {
				// With no engine there is nothing to sweep, and a job will say what is wrong.
				if _ = p.sandbox.Sweep(context.Background()); !s.opts.Serving {
					return
				}
				select {
				case <-time.After(pause):
				case <-s.lifetime.Done():
					return
				}
			}
		})
	})
}

// Call runs a tool on JSON arguments. Its result is cut to fit a client, and
// the rest can be paged. An error's text is safe to show, and
// [verify.VerdictOf] says whose fault it is.
func (s *Service) Call(ctx context.Context, name string, arguments json.RawMessage, progress func(string)) (Reply, error) {
	in, err := decode(name, arguments)
	if err != nil {
		return Reply{}, s.scrubbed(err)
	}
	return s.run(ctx, in, progress, true)
}

// Run is [Service.Call] for a terminal, which has a tool's input struct and
// takes a result of any size.
func (s *Service) Run(ctx context.Context, in request, progress func(string)) (Reply, error) {
	return s.run(ctx, in, progress, false)
}

func (s *Service) run(ctx context.Context, in request, progress func(string), cut bool) (Reply, error) {
	if checked, ok := in.(checker); ok {
		if err := checked.Check(); err != nil {
			return Reply{}, s.scrubbed(badArguments("arguments of %s: %w", in.tool(), err))
		}
	}
	p, done, err := s.enter()
	if err != nil {
		return Reply{}, err
	}
	c := newCall(s, p, in, progress, cut)
	c.lookForUpdate()
	tracked, isTracked := in.(trackedRequest)
	if !isTracked {
		defer done()
		reply, err := c.runBrief(ctx)
		return c.withUpdateNotice(reply), c.scrubbed(err)
	}

	s.sweepContainers(p)
	release, err := c.register(tracked.tracking())
	if err != nil {
		done()
		return Reply{}, c.scrubbed(err)
	}
	finish := func(ctx context.Context) (Reply, error) {
		defer done()
		defer release()
		reply, err := c.runTracked(ctx)
		return reply, c.scrubbed(err)
	}
	if !c.Background {
		reply, err := finish(ctx)
		return c.withUpdateNotice(reply), err
	}
	handle := c.envelope()
	handle.JobID, handle.State = c.jobID(), "running"
	// The caller may edit files as soon as it has the handle, so the snapshot comes first.
	snapshotTaken, underWay := context.WithCancel(context.Background())
	c.underWay = underWay
	go func() {
		defer underWay()
		_, _ = finish(context.Background()) // the job tool reads what it stores
	}()
	<-snapshotTaken.Done()
	return c.withUpdateNotice(Reply{JSON: jsondoc.Encode(handle)}), nil
}

// scrubbed hides credentials in an error that quotes the caller.
func (s *Service) scrubbed(err error) error {
	p, done, openErr := s.enter()
	if openErr != nil {
		return openErr
	}
	defer done()
	return p.scrubbed(err)
}

func (p *parts) scrubbed(err error) error {
	const maxErrorChars = 4000
	if err == nil {
		return nil
	}
	clean := errors.New(shorten(p.redactor.Credentials(statedir.ExplainFull(err).Error()), maxErrorChars))
	if verify.VerdictOf(err) == verify.Invalid {
		return verify.BadInput(clean)
	}
	return clean
}

func (s *Service) warnIf(p *parts, doing string, err error) {
	if err != nil {
		s.opts.Warn("could not " + doing + ": " + p.redactor.Credentials(err.Error()))
	}
}

// Operate lends the verifier to a command that is the operator's alone, and so
// is no tool. Its progress and error have their credentials hidden.
func (s *Service) Operate(progress func(string), use func(v *verify.Verifier, progress func(string)) error) error {
	p, done, err := s.enter()
	if err != nil {
		return err
	}
	defer done()
	return p.scrubbed(use(p.verifier, func(message string) { progress(p.redactor.Credentials(message)) }))
}

// Wait returns when no call is running, or ctx has ended.
func (s *Service) Wait(ctx context.Context) { waitFor(ctx, &s.calls) }

// Close interrupts the running calls, and removes every container.
func (s *Service) Close() error {
	s.mu.Lock()
	s.end(errShutdown)
	p := s.parts
	s.parts = nil
	s.mu.Unlock()
	if p == nil {
		return nil
	}
	s.calls.Wait()
	ctx, cancel := context.WithTimeout(context.Background(), sweepGrace)
	defer cancel()
	waitFor(ctx, &s.sweep)
	return p.close()
}

func waitFor(ctx context.Context, group *sync.WaitGroup) {
	ctx, done := context.WithCancel(ctx)
	go func() {
		group.Wait()
		done()
	}()
	<-ctx.Done()
}
