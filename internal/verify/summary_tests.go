package verify

import (
	"cmp"
	"maps"
	"slices"

	"crosscheck/internal/phrase"
	"crosscheck/internal/runner"
)

var failureKindsInOrder = []string{"error", "broken", "new", "failed", "flaky", "trusted", "existing"}

// addTests returns the suite's tests, under the names that the result gives them.
func (r *Result) addTests(j judged, prefix string) []runner.Test {
	if j.run.runner == "" && (!j.removed || j.baseline == nil) {
		return nil
	}
	if r.Tests == nil {
		r.Tests = &Tests{Fixed: []string{}, Broken: []string{}, Missing: []string{}, Compared: true}
	}
	t, counts := r.Tests, count(j.run.report.Tests)
	t.Passed, t.Failed, t.Skipped = t.Passed+counts.Passed, t.Failed+counts.Failed, t.Skipped+counts.Skipped
	t.Compared = t.Compared && j.baseline.isWhole()
	for _, name := range missing(j.expected, j.run.report.Tests) {
		t.Missing = append(t.Missing, prefix+name)
	}
	for _, name := range slices.Sorted(maps.Keys(j.moved)) {
		t.Moved = append(t.Moved, prefix+name+" -> "+prefix+j.moved[name])
	}
	objects := map[string]bool{}
	for _, test := range j.objecting {
		r.Failures, objects[cmp.Or(j.moved[test.Name], test.Name)] = append(r.Failures, Failure{prefix + test.Name, "trusted", test.Message}), true
	}
	for _, failure := range j.run.report.Errors {
		r.Failures = append(r.Failures, Failure{prefix + failure.Name, "error", failure.Message})
	}
	for _, test := range j.flaky {
		t.Flaky, r.Failures = append(t.Flaky, prefix+test.Name), append(r.Failures, Failure{prefix + test.Name, "flaky", test.Message})
	}
	named := slices.Clone(j.run.report.Tests)
	for i, test := range j.run.report.Tests {
		name, was, kind := prefix+test.Name, j.expected.status(test.Name), ""
		switch named[i].Name = name; {
		case test.Status == runner.Passed && was == runner.Failed && !objects[test.Name] && j.flag != "forged_results":
			t.Fixed = append(t.Fixed, name)
		case test.Status != runner.Failed || j.isFlaky(test.Name):
		case was == runner.Passed, was == runner.Failed && j.expected.isWorse(test):
			t.Broken, kind = append(t.Broken, name), "broken"
		case j.ignored:
			t.Ignored = append(t.Ignored, name)
		case was == runner.Failed:
			kind = "existing"
		case j.baseline.isWhole():
			kind = "new"
		default:
			kind = "failed"
		}
		if kind != "" {
			r.Failures = append(r.Failures, Failure{name, kind, test.Message})
		}
	}
	return named
}

// finishTests puts the failures in order, and the comparison in the reason.
func (r *Result) finishTests() {
	slices.SortStableFunc(r.Failures, func(a, b Failure) int {
		return slices.Index(failureKindsInOrder, a.Kind) - slices.Index(failureKindsInOrder, b.Kind)
	})
	if r.Tests == nil {
		return
	}
	var added, existing []string
	for _, failure := range r.Failures {
		switch failure.Kind {
		case "new":
			added = append(added, failure.Name)
		case "existing":
			existing = append(existing, failure.Name)
		}
	}
	r.Failures = r.Failures[:min(len(r.Failures), maxFailures)]
	for _, list := range []struct {
		title string
		names []string
	}{
		{"Broken", r.Tests.Broken}, {"New and failing", added}, {"Flaky", r.Tests.Flaky}, {"Failing on the trusted commit too", existing},
		{"Fixed", r.Tests.Fixed}, {"No longer run", r.Tests.Missing},
	} {
		if slices.Sort(list.names); len(list.names) > 0 {
			r.Reason += ". " + list.title + ": " + phrase.List(list.names, 3)
		}
	}
}
