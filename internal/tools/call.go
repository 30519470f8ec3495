package tools

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"
	"strings"
	"sync/atomic"
	"time"

	"crosscheck/internal/jsondoc"
	"crosscheck/internal/statedir"
	"crosscheck/internal/store"
	"crosscheck/panel"
)

const largeResultBytes = 1 << 20

// cancelPoll is how often a call looks for a cancel from the job tool.
const cancelPoll = 200 * time.Millisecond

var errCancelled = errors.New("the call was cancelled")

// A trackedRequest is stored, and can run in the background.
type trackedRequest interface{ tracking() Tracking }

// Tracking is the arguments that every long tool takes.
type Tracking struct {
	SessionID  string `json:"session_id,omitempty" jsonschema:"Adds this call to a session's totals. Only letters, digits and ._- are kept, 64 at most."`
	Background bool   `json:"background,omitempty" jsonschema:"Return a job_id for the job tool, as soon as the files have been read."`
}

func (t Tracking) tracking() Tracking { return t }

// AsksForBackground reports whether a call with these arguments would return
// only a handle. The call itself says what is wrong with bad ones.
func AsksForBackground(tool string, arguments []byte) bool {
	in, _ := decode(tool, arguments)
	tracked, ok := in.(trackedRequest)
	return ok && tracked.tracking().Background
}

// An envelope is what every result has besides its tool's own fields.
type envelope struct {
	Tool      string             `json:"tool"`
	JobID     string             `json:"job_id,omitempty" jsonschema:"For the job tool: given for a background call, and for a result that was cut."`
	State     string             `json:"state,omitempty" jsonschema:"running, in the answer to a background call."`
	Truncated *truncation        `json:"truncated,omitempty" jsonschema:"Present if the result was cut to stay under 40,000 characters."`
	Session   *store.Session     `json:"session,omitempty" jsonschema:"The session's totals, if the call named one."`
	Budget    panel.BudgetReport `json:"budget" jsonschema:"What the call spent on models. cost_usd is null if any price is unknown."`
}

// A call is one use of a tool.
type call struct {
	*parts
	Tracking
	service *Service
	in      request
	// id names the call in records. key opens its exact result, and is never stored.
	id, key  string
	start    time.Time
	budget   *panel.Budget
	listener func(string)
	cut      bool
	// underWay is called at each progress. A workflow reports none until it has
	// read all that it needs from the disk.
	underWay func()
	// roundsCompleted is a debate's, for the last event.
	roundsCompleted *int
	// lost is the first of its records for which the disk had no room.
	lost atomic.Pointer[error]
}

func newCall(s *Service, p *parts, in request, listener func(string), cut bool) *call {
	return &call{
		parts: p, service: s, in: in, listener: listener, cut: cut, underWay: func() {}, start: time.Now(),
		id: strings.ToLower(rand.Text()[:16]), key: strings.ToLower(rand.Text()),
		budget: s.newBudget(p),
	}
}

func (c *call) jobID() string { return c.id + keySeparator + c.key }

func (c *call) envelope() envelope {
	wrapper := envelope{Tool: c.in.tool(), Budget: c.budget.Report()}
	if in, is := c.in.(renamed); is {
		wrapper.Tool = in.reportedAs()
	}
	return wrapper
}

// warnIf is for a record that belongs to the result, such as its transcript.
// Losing one to a full disk fails the call.
func (c *call) warnIf(doing string, err error) {
	if c.service.warnIf(c.parts, doing, err); statedir.IsFull(err) {
		c.lost.CompareAndSwap(nil, new(fmt.Errorf("could not %s: %w", doing, statedir.ExplainFull(err))))
	}
}

func (c *call) progress(message string) {
	c.underWay()
	c.service.warnIf(c.parts, "store progress", c.store.SetProgress(c.id, c.redactor.Record(message)))
	if !c.Background {
		c.listener(c.redactor.Credentials(message))
	}
}

// runBrief runs a tool that only reads state, and so leaves none but its events.
func (c *call) runBrief(ctx context.Context) (Reply, error) {
	defer c.logStart()()
	result, exitCode, err := c.invoke(ctx)
	if err != nil {
		return Reply{}, err
	}
	return Reply{JSON: jsondoc.Join(jsondoc.Encode(result), jsondoc.Encode(c.envelope())), ExitCode: exitCode}, nil
}

// register stores the call as running. On a full disk it refuses, before anything is paid for.
func (c *call) register(tracking Tracking) (release func(), err error) {
	if err := statedir.CheckRoom(c.config.StateDir); err != nil {
		return nil, err
	}
	if c.Tracking = tracking; c.SessionID != "" {
		c.SessionID = store.SessionID(c.redactor.Record(c.SessionID))
	}
	select {
	case c.service.slots <- struct{}{}:
	default:
		return nil, fmt.Errorf("%d calls are running, which is the limit: wait for one, or cancel one with the job tool", maxRunningCalls)
	}
	release = func() { <-c.service.slots }
	record := store.Call{ID: c.id, Tool: c.in.tool(), SessionID: c.SessionID, Owner: c.lease.ID()}
	if err := c.store.StartCall(record, c.asRecord(jsondoc.Encode(c.in))); err != nil {
		release()
		return nil, c.databaseFault(fmt.Errorf("store the call: %w", err))
	}
	return release, nil
}

// runTracked runs a registered call, and stores how it ended.
func (c *call) runTracked(ctx context.Context) (Reply, error) {
	defer c.logStart()()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(c.service.lifetime, func() { cancel(errShutdown) })()
	go c.watchForCancel(ctx, cancel)

	result, exitCode, err := c.invoke(ctx)
	wrapper := c.envelope()
	if c.SessionID != "" {
		session, err := c.store.AddToSession(c.SessionID, wrapper.Budget.ProviderCalls, wrapper.Budget.CacheHits, time.Since(c.start))
		if c.warnIf("update the session", err); err == nil {
			wrapper.Session = &session
		}
	}
	state := store.Failed
	switch stopped := ctx.Err() != nil && (err != nil || exitCode != 0 && !c.reportsOwnEnd()); {
	case stopped && errors.Is(context.Cause(ctx), errShutdown):
		state, err = store.Interrupted, errShutdown
	case stopped:
		state, err = store.Cancelled, errCancelled
	}
	if err != nil {
		c.warnIf("store the call's end", c.store.EndCall(c.id, state, c.redactor.Record(err.Error()), store.Payload{}))
		return Reply{}, err
	}

	c.service.delivering.Lock()
	defer c.service.delivering.Unlock()
	doc := c.asResult(jsondoc.Join(jsondoc.Encode(result), jsondoc.Encode(wrapper)))
	if len(doc) > largeResultBytes {
		defer runtime.GC() // or the next large result would pile its copies on these
	}
	mustCut := c.cut && len(doc) > maxResultBytes
	if err := c.storeResult(doc, c.Background || mustCut); err != nil {
		return Reply{}, err
	}
	if mustCut {
		short, note := cutToFit(doc, maxResultBytes)
		doc = jsondoc.Join(short, jsondoc.Encode(map[string]any{"job_id": c.jobID(), "truncated": note}))
	}
	return Reply{JSON: doc, ExitCode: exitCode}, nil
}

// invoke keeps a bug in one call from ending the others.
func (c *call) invoke(ctx context.Context) (result any, exitCode int, err error) {
	defer func() {
		if fault := recover(); fault != nil {
			c.warnIf("finish a call", fmt.Errorf("%v\n%s", fault, debug.Stack()))
			err = fmt.Errorf("crosscheck has a bug (%v): please report it, with what it printed to stderr", fault)
		}
	}()
	ctx, done := c.lendProject(ctx)
	defer done()
	return c.in.run(ctx, c)
}

func (c *call) watchForCancel(ctx context.Context, cancel context.CancelCauseFunc) {
	for tick := time.Tick(cancelPoll); ; {
		select {
		case <-ctx.Done():
			return
		case <-tick:
			if requested, _ := c.store.CancelRequested(c.id); requested { // after an error, ask again
				cancel(errCancelled)
			}
		}
	}
}
