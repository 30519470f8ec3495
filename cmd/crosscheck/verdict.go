package main

import (
	"cmp"
	"fmt"
	"strings"

	"crosscheck/internal/lazy"
	"crosscheck/internal/notice"
	"crosscheck/internal/phrase"
	"crosscheck/internal/shell"
	"crosscheck/internal/verify"
	"crosscheck/sandbox"
)

// namesShown bounds a list at the terminal. --json has all of it.
const namesShown = 20

// printVerdict puts the verdict last, where the eye lands. The failures' own
// messages stand in for the output that they were taken from.
func printVerdict(result verify.Result, withOutput bool) {
	explained := len(result.Failures) > 0 && *cmp.Or(result.Outcome, new(sandbox.Exited)) == sandbox.Exited || result.JudgedBy == "tests" &&
		(result.Verdict == verify.Pass || result.TestChanges != nil || result.HiddenTests != nil)
	if withOutput || !explained {
		printQuoted("Output", result.Output)
	}
	printQuoted("Tested patch", result.AppliedPatch)
	printFailures(result.Failures)
	if result.TestChanges != nil {
		printQuoted("Changes to the tests", result.TestChanges.Diff)
	}
	printField(strings.ToUpper(string(result.Verdict)), result.Reason)
	if result.TestChanges != nil {
		printField("to accept", waiverFlags(result.TestChanges.Accept))
	}
	if tests := result.Tests; tests != nil {
		printField("tests", fmt.Sprintf("%d passed, %d failed, %d skipped", tests.Passed, tests.Failed, tests.Skipped))
		printNames("broken", tests.Broken)
		printNames("fixed", tests.Fixed)
		printNames("missing", tests.Missing)
		printNames("moved", tests.Moved)
		printNames("flaky", tests.Flaky)
		printNames("ignored", tests.Ignored)
	}
	printHiddenCounts(result.HiddenTests)
	printNames("untested", result.Untested)
	printNotices(result.Waivers, result.Notices)
	printSuites(result.Suites)
	printIsolation(result.Isolation)
	if result.Outcome != nil {
		printChange(result.TrustedCommit, result.ChangedFiles)
		printNames("withheld", result.Withheld)
	}
	printReceiptID(result.Receipt)
	for _, note := range result.Notes {
		printField("note", note)
	}
	if result.Outcome != nil {
		printField("caveat", result.ScopeCaveat)
	}
}

// waiverFlags are safe to paste into a shell, though the change chose the paths.
func waiverFlags(paths []string) string {
	flags := make([]string, len(paths))
	for i, name := range paths {
		if !plainWord.MatchString(name) {
			name = shell.Quote(name)
		}
		flags[i] = "--accept-test-changes=" + name
	}
	return strings.Join(flags, " ")
}

var plainWord = lazy.Regexp(`^[\w./-]+$`)

func printHiddenCounts(hidden *verify.HiddenCounts) {
	if hidden != nil {
		printField("hidden", fmt.Sprintf("%d passed, %d failed, %d skipped", hidden.Passed, hidden.Failed, hidden.Skipped))
	}
}

func printNotices(waivers []verify.Waiver, notices []notice.Notice) {
	for _, waiver := range waivers {
		printField("waiver", fmt.Sprintf("%s (%s)", waiver.Path, phrase.Count(len(waiver.Files), "file")))
	}
	for _, n := range notices {
		printField("notice", strings.TrimPrefix(n.Path+": "+n.Detail, ": "))
	}
}

func printFailures(failures []verify.Failure) {
	for _, failure := range failures {
		printQuoted(failure.Kind+" "+quoteLines(failure.Name, "  "), failure.Message)
	}
}

func printNames(label string, names []string) {
	for _, name := range names[:min(len(names), namesShown)] {
		printField(label, name)
	}
	if len(names) > namesShown {
		printField(label, fmt.Sprintf("and %d more", len(names)-namesShown))
	}
}

func printSuites(suites []verify.Suite) {
	for _, suite := range suites {
		if len(suites) > 1 || len(suite.Detected) > 0 {
			printField("suite", fmt.Sprintf("%s in %s (%s)", strings.Join(suite.Cmd, " "), suite.Dir, suite.Verdict))
			printField("detected", strings.Join(suite.Detected, "; "))
		}
	}
}

func printIsolation(i *sandbox.Isolation) {
	if i != nil {
		printField("sandbox", phrase.Isolation(i.Backend, i.Runtime, i.Image, i.Unenforced))
	}
}

func printChange(commit *string, changedFiles int) {
	if commit != nil {
		printField("change", fmt.Sprintf("%s changed since commit %.12s", phrase.Count(changedFiles, "file"), *commit))
	}
}
