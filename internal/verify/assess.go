package verify

import (
	"fmt"

	"crosscheck/internal/phrase"
	"crosscheck/internal/runner"
	"crosscheck/sandbox"
)

// noTestsStatus is how pytest and unittest exit when they find no test.
const noTestsStatus = 5

// An assessment is the verdict on one run of one suite.
type assessment struct {
	verdict Verdict
	reason  string
	// flag is the kind of doubt, for a suspect one.
	flag string
	// ignored says that it passed in spite of existing failures.
	ignored bool
	// empty says that it has no tests and had none, which another suite's can make up for.
	empty bool
}

// assess judges a run. before is nil if there is nothing to compare with.
func assess(o observation, before *baseline, ignoreExisting bool) assessment {
	a := assessReported(o, before, ignoreExisting)
	if o.report.Forged != "" && (a.verdict == Pass || a.empty) {
		return assessment{verdict: Suspect, flag: "forged_results", reason: "success was reported, but " + o.report.Forged}
	}
	return a
}

func assessReported(o observation, before *baseline, ignoreExisting bool) assessment {
	ending := Ending(o.Result)
	counts := count(o.report.Tests)
	switch {
	case o.Outcome != sandbox.Exited || o.ReplacedReadOnly:
		return assessment{verdict: Fail, reason: ending}
	case o.isUnprepared():
		return assessment{verdict: Fail, reason: unprepared}
	case o.runner == "" && o.ExitCode == 0:
		return assessment{verdict: Pass, reason: ending}
	case o.runner == "":
		return assessment{verdict: Fail, reason: ending}
	case len(o.report.Errors) > 0:
		return assessment{verdict: Fail, reason: whyIncomplete(o)}
	case counts.Failed > 0 && ignoreExisting:
		return assessRed(o, before)
	case counts.Failed > 0:
		return assessment{verdict: Fail, reason: phrase.Count(counts.Failed, "test") + " failed"}
	case counts.Passed == 0 && o.report.Incomplete == "":
		hadNone := before == nil || before.isWhole() && len(missing(before, nil)) == 0
		return assessment{
			verdict: Suspect, flag: "no_tests", reason: fmt.Sprintf("no test ran (%d skipped), and %s", counts.Skipped, ending),
			empty: hadNone && (o.ExitCode == 0 || o.ExitCode == noTestsStatus),
		}
	case o.ExitCode != 0 && o.report.Incomplete != "":
		return assessment{verdict: Fail, reason: ending + ", and " + o.report.Incomplete}
	case o.ExitCode != 0:
		return assessment{verdict: Fail, reason: "no test failed, but " + ending}
	case o.report.Incomplete != "":
		return assessment{verdict: Suspect, flag: "incomplete_report", reason: ending + ", but " + o.report.Incomplete}
	}
	return assessment{verdict: Pass, reason: phrase.Count(counts.Passed, "test") + " passed"}
}

// assessRed passes a run with failures only if it is no worse than the trusted commit's.
func assessRed(o observation, before *baseline) assessment {
	counts := count(o.report.Tests)
	failed := phrase.Count(counts.Failed, "test") + " failed"
	const needs = ", and ignore_existing_failures needs "
	switch newly, gone := newlyFailing(o, before), missing(before, o.report.Tests); {
	case before == nil:
		return assessment{verdict: Fail, reason: failed + needs + "a run of the trusted commit, which this suite lacks"}
	case !before.isWhole():
		return assessment{verdict: Fail, reason: failed + needs + "a whole run of the trusted commit, where " + before.incomplete}
	case len(newly) > 0:
		return assessment{verdict: Fail, reason: fmt.Sprintf("%s, %d of them newly", failed, len(newly))}
	case o.report.Incomplete != "":
		return assessment{verdict: Fail, reason: failed + needs + "a whole run, but " + o.report.Incomplete}
	case o.ExitCode != before.ExitCode:
		return assessment{verdict: Fail, reason: fmt.Sprintf("%s as before, but %s, and it was %d", failed, Ending(o.Result), before.ExitCode)}
	case len(gone) > 0:
		return assessment{verdict: Suspect, flag: "missing_tests", reason: "only existing failures remain, but " + phrase.List(gone, 3) + " no longer ran"}
	case counts.Passed == 0:
		return assessment{verdict: Suspect, flag: "no_tests", reason: "only existing failures remain, but no test passed"}
	}
	return assessment{verdict: Pass, ignored: true, reason: fmt.Sprintf("%s passed, and %s ignored", phrase.Count(counts.Passed, "test"), phrase.Count(counts.Failed, "existing failure"))}
}

func whyIncomplete(o observation) string {
	switch {
	case o.Outcome != sandbox.Exited || o.ReplacedReadOnly:
		return Ending(o.Result)
	case o.isUnprepared():
		return unprepared
	case len(o.report.Errors) > 0:
		return phrase.List(namesOf(o.report.Errors), 3) + " did not build or load, or failed outside any test"
	case o.runner == "":
		return "no known runner ran"
	}
	return o.report.Incomplete
}

func count(tests []runner.Test) (counts Tests) {
	for _, test := range tests {
		switch test.Status {
		case runner.Passed:
			counts.Passed++
		case runner.Skipped:
			counts.Skipped++
		default:
			counts.Failed++
		}
	}
	return counts
}
