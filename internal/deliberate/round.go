package deliberate

import (
	"context"
	"fmt"
	"strings"
	"time"

	"crosscheck/internal/consult"
	"crosscheck/internal/parallel"
	"crosscheck/panel"
)

// kindQuorum is the error_kind of an answer that was not waited for.
const kindQuorum = "quorum"

// A round is one request to each of some members, all at once.
type round struct {
	title   string
	members []panel.Member
	// later is how many steps follow, which share the time that is left.
	later int
	// enough is how many answers make it worth going on without the slow.
	enough int
	// replaceable says that none need answer, since another can be asked.
	replaceable bool
	quorum      int
}

// A turn is what one member said in a round. value is nil without a valid structured reply.
type turn[T any] struct {
	member panel.Member
	answer Answer
	value  *T
	// faults say what was wrong with a structured reply.
	faults []string
	// failure says why the turn does not count, or is empty.
	failure string
}

// A prose is a reply with no structure.
type prose struct{}

// A dismissal ends the wait for the rest of a round.
type dismissal struct{ kind, cause string }

func (d *dismissal) Error() string { return d.cause }

// hold returns a turn for each member, in their order.
func hold[T any](ctx context.Context, s *sitting, r round, ask func(context.Context, panel.Member) turn[T]) []turn[T] {
	s.Progress(fmt.Sprintf("%s: asking %s", r.title, strings.Join(s.names(r.members), ", ")))
	ctx, dismiss := context.WithCancelCause(ctx)
	defer dismiss(nil)
	turns, ended := make([]turn[T], len(r.members)), make(chan int)
	var asking parallel.Group
	for i, m := range r.members {
		asking.Go(func() {
			defer func() { ended <- i }()
			turns[i] = ask(ctx, m)
			if cause, dismissed := context.Cause(ctx).(*dismissal); dismissed && turns[i].failure != "" { //nolint:errorlint // the cause is set right here
				turns[i].dismissed(s.name(m), cause)
			}
		})
	}

	share := time.Duration(s.Budget.Report().WallRemainingMS) * time.Millisecond / time.Duration(r.later+1)
	timeIsUp, overdue := time.After(share), false
	for count, answered := 0, 0; count < len(turns); {
		select {
		case <-timeIsUp:
			overdue = r.later > 0
		case i := <-ended:
			count++
			outcome := "gave no answer"
			if turns[i].failure == "" {
				answered, outcome = answered+1, "answered"
			}
			s.Progress(fmt.Sprintf("%s: %s %s (%d of %d)", r.title, s.name(r.members[i]), outcome, count, len(turns)))
		}
		switch {
		case r.quorum > 0 && answered >= r.quorum:
			dismiss(&dismissal{kindQuorum, fmt.Sprintf("not waited for, since the quorum of %d had answered", r.quorum)})
		case overdue && (r.replaceable || answered >= max(r.enough, 1)):
			dismiss(&dismissal{"timeout", fmt.Sprintf("no answer in %s, this step's share of max_time_seconds (raise that, or ask a faster model)", share.Round(100*time.Millisecond))})
		}
	}
	asking.Wait()
	return turns
}

func (t *turn[T]) dismissed(name string, why *dismissal) {
	if t.answer.ErrorKind == "other" && strings.Contains(t.answer.Error, "cancelled") {
		t.failure = name + ": " + why.cause
		t.answer.Error, t.answer.ErrorKind = t.failure, why.kind
	}
}

func (s *sitting) askProse(ctx context.Context, m panel.Member, r panel.Request) turn[prose] {
	answer := s.Ask(ctx, m, r)
	return turn[prose]{member: m, answer: Answer{Answer: answer, Quotes: s.quotesIn(answer.Response)}, failure: answer.Error}
}

func askStructured[T any](ctx context.Context, s *sitting, m panel.Member, r panel.Request, check func(*T) error) turn[T] {
	reply := consult.Structured(ctx, s.Caller, m, r, check)
	return turn[T]{member: m, answer: Answer{Answer: reply.Answer}, value: reply.Value, faults: reply.Errors, failure: reply.Failure()}
}

// counted returns the turns that count, and records in the heading who else was asked.
func counted[T any](s *sitting, step string, turns []turn[T]) (good []turn[T]) {
	missing, asked := s.absent, len(turns)+len(s.absent)
	s.absent = nil // the first step reports them
	for _, t := range turns {
		if t.failure == "" {
			good = append(good, t)
		} else {
			missing = append(missing, s.name(t.member)+strings.TrimPrefix(t.failure, t.answer.Provider))
		}
	}
	if len(missing) > 0 {
		s.heading.degrade("Only %d of %d answered%s. Missing: %s", len(good), asked, step, strings.Join(missing, "; "))
	}
	return good
}

func membersOf[T any](turns []turn[T]) []panel.Member {
	members := make([]panel.Member, len(turns))
	for i, t := range turns {
		members[i] = t.member
	}
	return members
}

func answersOf[T any](turns []turn[T]) []Answer {
	answers := make([]Answer, len(turns))
	for i, t := range turns {
		answers[i] = t.answer
	}
	return answers
}
