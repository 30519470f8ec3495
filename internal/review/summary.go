package review

import (
	"fmt"
	"slices"
	"strings"

	"crosscheck/internal/phrase"
	"crosscheck/internal/verify"
	"crosscheck/panel"
)

const (
	maxGaps         = 20
	nothingReviewed = "nothing reviewed"
	caveat          = "Reviewers miss faults, so no finding does not mean no fault. A reproduced finding's test tells two versions apart: read it, to see that it expects the right behaviour."
)

// Unreviewed is the result of a review that err kept from starting.
func Unreviewed(err error) Result { return blank().stopped(err) }

// Refused is the result of a review that has nobody to ask.
func Refused(refusal panel.Refusal) Result {
	r := blank()
	r.Refusal = refusal
	return r.stopped(invalid("%s", refusal.Error))
}

func blank() Result { return Result{Findings: []Finding{}, Panel: []Reviewer{}} }

func (r *Result) addGap(gap string) {
	if gap != "" && len(r.Gaps) < maxGaps && !slices.Contains(r.Gaps, gap) {
		r.Gaps = append(r.Gaps, gap)
	}
}

func (r Result) stopped(err error) Result {
	r.Verdict, r.Error, r.ScopeCaveat = verify.VerdictOf(err), err.Error(), "Nothing was judged, so this says nothing about the change."
	if r.Verdict == verify.Invalid {
		r.Summary, r.Gaps = r.Error, nil
		return r
	}
	r.addGap(r.Error)
	r.Summary = "Incomplete: " + r.Error
	return r
}

// summarised lets a blocking finding stand in an incomplete review, since nothing that is missing could undo it.
func (r Result) summarised() Result {
	var sentences []string
	say := func(format string, args ...any) {
		sentences = append(sentences, strings.TrimSuffix(capitalised(fmt.Sprintf(format, args...)), ".")+".")
	}
	r.Verdict, r.ScopeCaveat = verify.Pass, caveat
	if len(r.Gaps) > 0 {
		r.Verdict = verify.Error
		say("Incomplete: %s", strings.Join(r.Gaps[:min(len(r.Gaps), 3)], "; "))
	}
	if slices.ContainsFunc(r.Findings, func(f Finding) bool { return f.Blocking }) {
		r.Verdict = verify.Fail
	}
	if r.Verdict == verify.Error {
		r.Error = sentences[0]
	}

	answered := len(slices.DeleteFunc(slices.Clone(r.Panel), func(one Reviewer) bool { return one.Error != "" }))
	switch {
	case len(r.Panel) == 0:
		say("%s: no model was asked, since every changed file is left out", nothingReviewed)
	case answered == len(r.Panel):
		say("%s from %s", tally(r.Findings), phrase.Count(answered, "reviewer"))
	case answered > 0:
		say("%s from %d of %s", tally(r.Findings), answered, phrase.Count(len(r.Panel), "reviewer"))
	}
	if len(r.onlyNamed) > 0 {
		say("no reviewer saw more than the name of %s", listOf(r.onlyNamed))
	}
	if len(r.Rejected) > 0 {
		say("rejected for citing no real line: %d", len(r.Rejected))
	}
	if len(r.Unprovable) > 0 {
		say("reviewers' tests run only in Go, Python and Node, so findings in %s files may stay untested", listOf(r.Unprovable))
	}
	if r.OwnTests != nil && r.OwnTests.Verdict != verify.Pass {
		say("the project's own tests do not pass (%s): %s", r.OwnTests.Verdict, r.OwnTests.Reason)
	}
	r.Summary = strings.Join(sentences, " ")
	return r
}

// tally reads as "3 findings (1 reproduced, 2 untested)".
func tally(findings []Finding) string {
	if len(findings) == 0 {
		return "no findings"
	}
	counts := map[Status]int{}
	for _, f := range findings {
		counts[f.Status]++
	}
	var parts []string
	for _, status := range statuses {
		if counts[status] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[status], status.Label()))
		}
	}
	return fmt.Sprintf("%s (%s)", phrase.Count(len(findings), "finding"), strings.Join(parts, ", "))
}
