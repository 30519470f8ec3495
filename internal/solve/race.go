package solve

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"crosscheck/internal/parallel"
	"crosscheck/internal/verify"
	"crosscheck/panel"
)

var errOutrun = errors.New("cancelled, since another attempt passed first")

// sharedRuns lets identical proposals run once. Its lanes are all cancelled together.
type sharedRuns struct{ byProposal sync.Map }

// run calls judge, unless another attempt has or will. A nil receiver shares nothing.
func (s *sharedRuns) run(p proposal, attempt int, judge func() trial) trial {
	if s == nil {
		return judge()
	}
	key := [2]string{p.input, p.diff}
	once, _ := s.byProposal.LoadOrStore(key, sync.OnceValue(func() trial {
		t := judge()
		if t.sameAs = attempt; t.Verdict == verify.Error {
			s.byProposal.Delete(key) // a later one may find the sandbox in order
		}
		return t
	}))
	t := once.(func() trial)()
	if t.sameAs == attempt {
		t.sameAs = 0
	}
	return t
}

// sideBySide gives each member a lane, and returns when all have ended. afterwards runs in the lane's own goroutine.
func (r *run) sideBySide(ctx context.Context, members []panel.Member, afterwards func(*lane)) []*lane {
	r.atOnce, r.started, r.shared = len(members), len(members), &sharedRuns{}
	lanes := make([]*lane, len(members))
	var jobs []func()
	for i, member := range members {
		lanes[i] = &lane{members: []panel.Member{member}}
		jobs = append(jobs, func() {
			defer afterwards(lanes[i])
			r.work(ctx, lanes[i], i+1)
		})
	}
	parallel.Run(len(jobs), jobs)
	r.listAttempts()
	return lanes
}

func (l *lane) hasPassed() bool { return l.last != nil && l.last.Verification.Passed }

func (r *run) race(ctx context.Context, members []panel.Member) Result {
	racing, end := context.WithCancelCause(ctx)
	defer end(nil)
	var first atomic.Pointer[step]
	lanes := r.sideBySide(racing, members, func(l *lane) {
		if l.hasPassed() {
			first.CompareAndSwap(nil, l.last)
			end(errOutrun)
		}
	})
	winner := first.Load()
	if winner == nil {
		return r.unsolved(ctx, lanes)
	}
	// Of identical proposals, the one that came first made the run.
	if i := slices.IndexFunc(r.ended, func(s *step) bool { return s.Attempt.Attempt == winner.SameAs && s.Verification.Passed }); i >= 0 {
		winner = r.ended[i]
	}
	return r.solved(winner, solvedSummary(winner))
}

// unsolved reports the lane whose end the caller can do most about.
func (r *run) unsolved(ctx context.Context, lanes []*lane) Result {
	if ctx.Err() != nil {
		return r.halt(context.Cause(ctx))
	}
	endedWith := func(fits func(*step) bool) *step {
		if i := slices.IndexFunc(lanes, func(l *lane) bool { return fits(l.last) }); i >= 0 {
			return lanes[i].last
		}
		return nil
	}
	for _, fits := range []func(*step) bool{(*step).waitsForApproval, func(s *step) bool { return s.settled.halt != nil }} {
		if s := endedWith(fits); s != nil {
			s.addTo(&r.result)
			return r.halt(fmt.Errorf("%s: %w", s.Provider, s.settled.halt))
		}
	}
	starved := endedWith(func(s *step) bool { return s.ErrorKind == panel.KindBudget })
	if starved != nil && endedWith(func(s *step) bool { return s.Error == "" && !s.GaveUp }) == nil {
		return r.stop(OutOfBudget, "stopped with no verdict: "+starved.Error)
	}
	last := endedWith(func(s *step) bool { return s.Verification.Verdict == verify.Suspect })
	if last == nil {
		last = r.lastAnswered()
	}
	if last != nil {
		last.addTo(&r.result)
	}
	result := r.exhausted(last)
	if starved != nil {
		result.Summary += ". The budget cut another provider short, " + starved.Error
	}
	return result
}
