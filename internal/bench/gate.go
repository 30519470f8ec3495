package bench

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"crosscheck/internal/phrase"
	"crosscheck/internal/verify"
)

// shrinking explains the errors that no max_errored excuses, since they are the
// run's own and not a vendor's.
var shrinking = map[string]string{
	kindSpending:      "the dollar cap stopped the run",
	kindNotRecorded:   "the recording is incomplete",
	kindStale:         "the recording is stale",
	kindInvalidGolden: "a golden broke during the run",
}

// A ruling gathers what stands between a run and a pass.
type ruling struct {
	*Result
	Gate
	errors, failures []string
}

// rule gives a tallied result its verdict. Errors come before failures, because
// a score that lacks answers cannot be held against a model.
func (g Gate) rule(result *Result, shortfalls []string, against *baseline) {
	result.Gate = &GateReport{MinScore: g.MinScore, MaxErrored: g.MaxErrored}
	r := ruling{Result: result, Gate: g, errors: slices.Clone(shortfalls)}
	r.countErrors()
	r.holdToMinScore()
	if against != nil {
		r.holdTo(against)
	}

	result.Reasons = append(r.errors, r.failures...)
	switch {
	case len(r.errors) > 0:
		result.Verdict, result.Summary = verify.Error, "no verdict: "+r.errors[0]
		result.Error = result.Summary
	case len(r.failures) > 0:
		result.Verdict, result.Summary = verify.Fail, "the gate failed: "+r.failures[0]
	case g.setsABar():
		result.Verdict, result.Summary = verify.Pass, "the gate passed: "+r.leader()
	default:
		result.Verdict, result.Summary = verify.Pass, r.leader()+"; no min_score or baseline was set"
	}
	if more := len(result.Reasons) - 1; more > 0 {
		result.Summary += fmt.Sprintf(" (and %s)", phrase.Count(more, "more reason"))
	}
	if lost := result.Gate.Errored; lost > 0 && len(r.errors) == 0 {
		result.Summary += fmt.Sprintf("; %s errored, within max_errored", phrase.Count(lost, "answer"))
	}
	if result.Shard != nil {
		result.Summary = fmt.Sprintf("shard %s only: %s", result.Shard, result.Summary)
	}
	if result.Replay {
		result.Summary = "replay of recorded answers: " + result.Summary
	}
}

func (r *ruling) leader() string {
	best := r.Ranking[0]
	var level []string
	for _, rank := range r.Ranking {
		if best.Score-rank.Score < noise {
			level = append(level, rank.Provider)
		}
	}
	verb := "leads with"
	if len(r.Ranking) == 1 {
		verb = "scores"
	} else if len(level) > 1 {
		verb = "ties with " + listed(level[1:]) + " at"
	}
	return fmt.Sprintf("%s %s %.3f on %s", best.Provider, verb, best.Score, phrase.Count(r.GoldensRun, "golden"))
}

func (r *ruling) countErrors() {
	if r.GoldensRun == 0 || len(r.ProvidersUsed) == 0 {
		r.errors = append(r.errors, "nothing was run")
	}
	report := r.Result.Gate
	for _, s := range r.ResultsByProvider {
		report.Errored += s.Errored
	}
	for _, name := range r.ProvidersUsed {
		s := r.ResultsByProvider[name]
		if s.Errored == 0 {
			continue
		}
		var kinds []string
		cause := ""
		for _, kind := range slices.Sorted(maps.Keys(s.ErrorKinds)) {
			if kinds = append(kinds, fmt.Sprintf("%d %s", s.ErrorKinds[kind], kind)); shrinking[kind] != "" {
				cause = shrinking[kind]
			}
		}
		loss := fmt.Sprintf("%s lost %d of %s (%s); the first: %s", name, s.Errored, phrase.Count(s.Passed+s.Failed+s.Errored, "answer"), strings.Join(kinds, ", "), s.FirstError)
		switch {
		case cause != "":
			r.errors = append(r.errors, cause+": "+loss)
		case report.Errored > r.MaxErrored:
			r.errors = append(r.errors, fmt.Sprintf("errors are over the max_errored of %d: %s", r.MaxErrored, loss))
		case s.Passed+s.Failed == 0:
			r.errors = append(r.errors, "a provider has no score: "+loss)
		default:
			r.Notes = append(r.Notes, loss)
		}
	}
}

func (r *ruling) holdToMinScore() {
	for _, name := range r.ProvidersUsed {
		s := r.ResultsByProvider[name]
		if judged := s.Passed + s.Failed; r.MinScore != nil && judged > 0 && s.Score < *r.MinScore-noise {
			r.failures = append(r.failures, fmt.Sprintf("%s scores %.3f (%d of %d), under the min_score of %g", name, s.Score, s.Passed, judged, *r.MinScore))
		}
	}
}

func (r *ruling) holdTo(b *baseline) {
	report := r.Result.Gate
	report.Baseline, report.Tolerance = r.Baseline, &r.Tolerance
	for _, name := range b.providers() {
		was, now := b.ResultsByProvider[name], r.ResultsByProvider[name]
		if now == nil {
			r.failures = append(r.failures, fmt.Sprintf("the baseline has the provider %s, and the run lacks it", name))
			continue
		}
		c := was.compare(name, now.Details, r.Tolerance)
		report.Compared = append(report.Compared, c)
		if c.Dropped {
			r.failures = append(r.failures, fmt.Sprintf("%s dropped from %.3f to %.3f, beyond the tolerance of %g; turned: %s", name, c.Was, c.Now, r.Tolerance, listed(c.Turned)))
		}
		if c.Missing != nil {
			r.failures = append(r.failures, fmt.Sprintf("the baseline of %s has %s that the run lacks: %s", name, phrase.Count(len(c.Missing), "golden"), listed(c.Missing)))
		} else if c.Goldens == 0 && now.Passed+now.Failed > 0 {
			r.errors = append(r.errors, fmt.Sprintf("no golden of %s was judged both in the baseline and now", name))
		}
		if left := r.GoldensRun - c.Goldens; left > 0 && c.Goldens > 0 {
			r.Notes = append(r.Notes, fmt.Sprintf("%s: the comparison leaves out %s, as new or errored", name, phrase.Count(left, "golden")))
		}
		if was.Model != "" && was.Model != now.Model {
			r.Notes = append(r.Notes, fmt.Sprintf("%s: the baseline's model was %s, and it is now %s", name, was.Model, now.Model))
		}
	}
	for _, name := range r.ProvidersUsed {
		if _, known := b.ResultsByProvider[name]; !known {
			r.Notes = append(r.Notes, name+" is not in the baseline, so it was compared with nothing")
		}
	}
}
