// Package runner gets single tests' results out of a test command.
//
// [Attach] knows the usual runners, and [Declared] reads the JUnit files of any
// other. Results come from a runner's structured report, never from text that a
// test printed. Code in the runner's own process can still forge them.
package runner

import (
	"fmt"
	"io"
	"slices"

	"crosscheck/internal/project"
)

// Where things are in a job.
const (
	workDir    = project.WorkDir
	toolsDir   = project.ToolsDir
	reportsDir = "/sandbox/reports"
)

// A Status is how one test ended.
type Status string

// The statuses. An expected failure counts as skipped.
const (
	Passed  Status = "passed"
	Failed  Status = "failed"
	Skipped Status = "skipped"
)

// A Test is one result.
type Test struct {
	// Name is unique in its report, and the same in every run.
	Name   string
	Status Status
	// Message is what a reader needs of a failure, in at most 2,000 characters.
	Message string
	// File defines it, and starts at the top of the tree. It is empty if unknown.
	File string
	// FailedParts counts its failed subtests, where those are no tests of their own.
	FailedParts int
}

// A Report is what a run says of its tests.
type Report struct {
	Tests []Test
	// Errors are failures outside any test, such as a package that does not
	// build or a file that cannot be collected. Each has the tool's own message.
	Errors []Test
	// Incomplete says why tests may be absent: there is no report, it is cut
	// off, or the runner stopped early. It is empty for a whole run.
	Incomplete string
	// Output is the text that the command would have printed to stdout, for a
	// session that took that stream.
	Output string
	// Loaded lists the tree's files that the run built or ran. It is nil where
	// the runner cannot tell.
	Loaded []string

	// Forged says why the results cannot be believed, as when the canary did not
	// fail. It does not name the canary.
	Forged string
	// Unplanted says why some or all of the run had no canary after all.
	Unplanted string
}

func hasFailed(test Test) bool { return test.Status == Failed }

func (r *Report) hasFailures() bool {
	return len(r.Errors) > 0 || slices.ContainsFunc(r.Tests, hasFailed)
}

// numberRepeats keeps one test from hiding another of the same name.
func (r *Report) numberRepeats() {
	taken := make(map[string]bool, len(r.Tests))
	last := map[string]int{}
	for i, test := range r.Tests {
		for taken[r.Tests[i].Name] {
			last[test.Name]++
			r.Tests[i].Name = fmt.Sprintf("%s #%d", test.Name, last[test.Name]+1)
		}
		taken[r.Tests[i].Name] = true
	}
}

// A Session is how to run one command, once, so that it reports.
type Session struct {
	// Runner is its name, such as "go test", "pytest" or "junit".
	Runner string
	// Cmd replaces the command.
	Cmd []string
	// Before is shell that runs first, in the command's own shell and folder,
	// with the command in "$@". It can export variables.
	Before string
	// Tools are files to put in /sandbox/tools, by name.
	Tools map[string]string
	// Planted says that the run has a canary.
	Planted bool
	// Reports are shell patterns of the files to bring back: absolute under
	// /sandbox/reports, which starts empty, or from the top of the tree.
	Reports []string
	// Stdout, if set, takes that stream as it arrives. Stderr stays the output.
	Stdout io.Writer
	// Read is called once, however the run ended, with the files that matched
	// Reports by their absolute paths.
	Read func(files map[string][]byte) Report
}
