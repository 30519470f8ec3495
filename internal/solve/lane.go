package solve

import (
	"context"
	"errors"
	"fmt"
	"time"

	"crosscheck/internal/consult"
	"crosscheck/internal/scores"
	"crosscheck/panel"
)

// A lane is one line of attempts, each of which learns from the one before. It knows nothing of other lanes.
type lane struct {
	// members take turns. One that gives up leaves.
	members []panel.Member
	reading reading
	// turn counts its attempts.
	turn int
	// failures are those of the latest reply that had a proposal.
	failures    []trial
	last        *step
	hasAnswered bool
	// tests is nil unless its model was asked for some.
	tests *consult.Reply[writtenTests]
}

// A step is an attempt with what lies behind it.
type step struct {
	Attempt
	member panel.Member
	answer panel.Answer
	// settled is zero if nothing was judged.
	settled trial
	// outcome is empty if the attempt says nothing of the model.
	outcome scores.Result
}

func (s *step) addTo(result *Result) {
	if s.settled.describe != nil {
		s.settled.describe(result)
	}
}

func (r *run) nextNumber() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.started++
	return r.started
}

// work makes attempts, the first under the given number, until one passes or the lane can go no further.
func (r *run) work(ctx context.Context, l *lane, number int) {
	for ; ; number = r.nextNumber() {
		l.turn++
		start := time.Now()
		s := r.attempt(ctx, l, number)
		s.ElapsedMS, l.last = time.Since(start).Milliseconds(), s
		if cause := context.Cause(ctx); errors.Is(cause, errOutrun) && s.outcome == "" && !s.waitsForApproval() {
			s.Cancelled, s.Error, s.ErrorKind, s.SameAs, s.settled = true, "", "", 0, trial{}
			s.Verification = Verification{Kind: s.Verification.Kind, Error: cause.Error()}
		}
		r.mu.Lock()
		r.ended = append(r.ended, s)
		r.mu.Unlock()
		r.OnAttempt(s.Attempt)
		l.hasAnswered = l.hasAnswered || s.answer.Response != ""

		if !s.GaveUp {
			l.members = append(l.members, s.member)
		}
		l.members = l.members[1:]
		stuck := ctx.Err() != nil || s.settled.halt != nil || s.ErrorKind == panel.KindBudget || len(l.members) == 0
		if s.Verification.Passed || stuck || l.turn == r.in.attempts() {
			return
		}
	}
}

func (s *step) waitsForApproval() bool {
	_, waits := errors.AsType[approvalNeeded](s.settled.halt)
	return waits
}

func (r *run) attempt(ctx context.Context, l *lane, number int) *step {
	s := &step{member: l.members[0], Attempt: Attempt{Attempt: number, Verification: Verification{Kind: r.in.Verifier.Kind}}}
	stage := fmt.Sprintf("attempt %d of %d: ", l.turn, r.in.attempts())
	if r.atOnce > 1 {
		stage = fmt.Sprintf("attempt %d (%d of %d for %s): ", number, l.turn, r.in.attempts(), s.member.Provider)
	}
	stillReading := r.ask(ctx, l, s, stage)
	if s.Error != "" {
		s.Verification.Error = "not run: the provider gave no answer"
		return s
	}
	if why, gaveUp := givesUp(s.answer.Response); gaveUp {
		s.GaveUp, s.Verification.Error, s.outcome = true, s.Provider+" gave up: "+why, scores.Abstain
		return s
	}

	if stillReading {
		s.settled = refused(fmt.Errorf("the reply asks for files once more, after %d rounds of that, and holds no proposal", maxReadRounds))
		s.settled.Kind, s.settled.text = r.in.Verifier.Kind, s.answer.Response
		l.failures = []trial{s.settled}
	} else {
		checked := 0
		s.settled, l.failures = r.tryReply(ctx, s.answer.Response, func(ctx context.Context, p proposal) trial {
			checked++
			r.Progress(fmt.Sprintf("%schecking candidate %d", stage, checked))
			return r.shared.run(p, number, func() trial { return r.judge.run(ctx, p) })
		})
		s.Candidates = len(l.failures)
	}
	s.Proposal, s.Verification, s.SameAs = s.settled.text, s.settled.Verification, s.settled.sameAs
	switch {
	case s.Verification.Passed:
		s.outcome = scores.Win
	case s.settled.halt == nil:
		s.outcome = scores.Loss
	}
	return s
}

// ask serves a model's requests for files until it sends anything else, or has had its rounds.
func (r *run) ask(ctx context.Context, l *lane, s *step, stage string) (stillReading bool) {
	for round := 0; ; round++ {
		r.Progress(stage + "asking " + s.member.Provider)
		prompt := r.prompt(l, r.aboutReading(&l.reading, round))
		s.take(r.Panel.Ask(ctx, r.Budget, s.member, panel.Request{System: systemPrompt, Prompt: prompt, Fresh: r.in.Fresh, AtOnce: r.atOnce}), round == 0)
		r.OnAnswer(s.answer)
		wanted := wantedFiles(s.answer.Response)
		if len(wanted) == 0 || !r.mayRead() {
			return false
		}
		if round == maxReadRounds {
			return true
		}
		// At four bytes a token, a lane's new files cost a quarter of its share of what is left.
		spent := r.Budget.Report()
		s.FilesRead = append(s.FilesRead, r.read(&l.reading, wanted, (spent.TokenCap-spent.TokensUsed)/r.atOnce)...)
	}
}

// take makes an answer the attempt's, and adds its cost to that of earlier ones.
func (s *step) take(answer panel.Answer, isFirst bool) {
	switch s.answer = answer; {
	case isFirst:
		s.Tokens, s.CostUSD = answer.Tokens, answer.CostUSD
	case answer.Attempts > 0 || answer.CacheHit: // otherwise it was never sent
		s.Tokens, s.CostUSD = consult.AddTokens(s.Tokens, answer.Tokens), consult.AddCost(s.CostUSD, answer.CostUSD)
	}
	s.CacheHit = answer.CacheHit && (isFirst || s.CacheHit)
	s.Provider, s.Model, s.Error, s.ErrorKind = answer.Provider, answer.Model, answer.Error, answer.ErrorKind
}

// score records each answer that was judged. One from the cache counts again
// only if it fares otherwise, as when best eliminates the winner of a race.
func (r *run) score() error {
	if r.Scores == nil || r.result.AlreadyPassing {
		return nil
	}
	var outcomes []scores.Outcome
	for _, s := range r.ended {
		if s.outcome != "" {
			key := fmt.Sprint("solve ", s.outcome, " ", s.answer.RequestHash, " ", s.answer.Response)
			outcomes = append(outcomes, scores.Outcome{Key: key, Source: "solve", Provider: s.Provider, Model: s.Model, Result: s.outcome})
		}
	}
	return r.Scores.Record(outcomes...)
}
