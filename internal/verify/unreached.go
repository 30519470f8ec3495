package verify

import (
	"slices"

	"crosscheck/internal/project"
	"crosscheck/internal/runner"
	"crosscheck/internal/tamper"
)

// A trusted commit that hangs, crashes, or cannot be set up or built does not
// list all its tests. What follows keeps a change from losing the others unseen.

// hadTests reports whether the trusted commit may have tests for the suite to run.
func (j *judged) hadTests() bool {
	holdsOwnTests := func(name string) bool {
		return j.review.Role(name) == tamper.Shared && project.SourceLanguage(name) != "" && j.review.Trusted().Has(name)
	}
	return j.review.HadTests() || len(missing(j.baseline, nil)) > 0 || !j.baseline.isWhole() && slices.ContainsFunc(j.review.Edited, holdsOwnTests)
}

// droppedSince returns the tests that the change's own run lacks or skips. The run
// of the trusted tests on its source stands in for the trusted commit's.
func (p *Project) droppedSince(j *judged, trustedTests observation, accepted func(string) bool) []runner.Test {
	if j.baseline.isWhole() {
		return nil
	}
	standIn := *j
	standIn.baseline = baselineOf(trustedTests)
	return p.compare(&standIn, j.on, j.run, accepted).vanished
}

// unexplained returns a run's skipped tests that the trusted commit's run did not reach.
func (j *judged) unexplained(run observation) []runner.Test {
	if j.baseline.isWhole() {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(run.report.Tests), func(test runner.Test) bool {
		return test.Status != runner.Skipped || j.baseline.status(test.Name) != ""
	})
}

// steered returns those of them that the change's source may have switched off.
func (j *judged) steered(run observation) []runner.Test { return j.review.Steered(j.unexplained(run)) }
