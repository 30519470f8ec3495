package review

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"crosscheck/internal/consult"
	"crosscheck/internal/parallel"
	"crosscheck/internal/phrase"
	"crosscheck/panel"
)

// An opinion is all that one reviewer gave, which no other has seen.
type opinion struct {
	Reviewer
	reports  []*report
	rejected []Rejection
	// gap is what the reviewer failed to give.
	gap string
}

// A report is a draft whose place exists, with what its test showed.
type report struct {
	draft
	provider, model string
	at              citation
	outcome         outcome
}

func (r *run) opinionOf(ctx context.Context, member panel.Member, request panel.Request) opinion {
	r.Progress("asking " + member.Provider + " for a review")
	got := consult.Structured(ctx, r.Caller, member, request, (*reply).check)
	answer := got.Answer
	o := opinion{Reviewer: Reviewer{Provider: answer.Provider, Model: answer.Model, Error: got.Failure(), CacheHit: answer.CacheHit, CostUSD: answer.CostUSD}}
	if got.Value == nil {
		o.gap = o.String()
		return o
	}
	o.Findings = len(got.Value.Findings)
	for _, d := range got.Value.Findings {
		d.Title, d.Detail = clip(phrase.OneLine(r.change.hide(d.Title)), maxTitleBytes), clip(strings.TrimSpace(r.change.hide(d.Detail)), maxDetailBytes)
		if at, err := r.change.cite(d.File, d.Line); err != nil {
			o.rejected = append(o.rejected, Rejection{o.Provider, o.Model, d.Title, err.Error()})
		} else {
			o.reports = append(o.reports, &report{draft: d, provider: o.Provider, model: o.Model, at: at})
		}
	}
	r.proveAll(ctx, o.reports)
	if failed := slices.DeleteFunc(slices.Clone(o.reports), func(one *report) bool { return !one.outcome.repairable }); len(failed) > 0 {
		r.repair(ctx, member, request, &o, failed)
	}
	return o
}

func (r *run) proveAll(ctx context.Context, reports []*report) {
	var proving parallel.Group
	for _, one := range reports {
		proving.Go(func() { one.outcome = r.prove(ctx, one.evidence) })
	}
	proving.Wait()
}

// repair gives the tests that proved nothing their second and last try, in one request.
func (r *run) repair(ctx context.Context, member panel.Member, request panel.Request, o *opinion, failed []*report) {
	r.Progress(fmt.Sprintf("asking %s to repair %s", member.Provider, phrase.Count(len(failed), "test")))
	request.Prompt += repairPrompt(failed)
	got := consult.Structured(ctx, r.Caller, member, request, func(reply *repairReply) error { return reply.check(len(failed)) })
	o.CacheHit, o.CostUSD = o.CacheHit && got.Answer.CacheHit, consult.AddCost(o.CostUSD, got.Answer.CostUSD)
	if got.Value == nil {
		o.gap = fmt.Sprintf("%s:%s could not repair its tests: %s", o.Provider, o.Model, got.Failure())
		for _, one := range failed {
			one.outcome.gap = o.gap
		}
		return
	}
	var again []*report
	for _, repair := range got.Value.Repairs {
		if one := failed[repair.Finding-1]; strings.TrimSpace(repair.TestCode) != "" {
			one.evidence, again = repair.evidence, append(again, one)
		}
	}
	r.proveAll(ctx, again)
	for _, one := range again {
		one.outcome.Repaired = true
	}
}
