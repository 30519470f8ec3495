package verify

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"crosscheck/internal/environment"
	"crosscheck/internal/runner"
	"crosscheck/sandbox"
)

// A baseline is how a suite did on the trusted commit.
type baseline struct {
	ExitCode int                      `json:"exit_code"`
	Tests    map[string]runner.Status `json:"tests"`
	// Files holds the file of each test for which the runner names one.
	Files       map[string]string `json:"files"`
	FailedParts map[string]int    `json:"failed_parts,omitempty"`
	// Protection is how much of its tests the commit can do without writing to,
	// once a run has shown that.
	Protection *protection `json:"protection,omitempty"`

	// incomplete says why it may lack tests. Such a run is never stored.
	incomplete string
	// limited says that one of the sandbox's limits got in its way.
	limited bool
	// lost is the fault that kept it from running, after which there can be no verdict.
	lost    error
	cached  bool
	key     string
	setting setting
}

func baselineOf(o observation) *baseline {
	b := &baseline{ExitCode: o.ExitCode, Tests: make(map[string]runner.Status, len(o.report.Tests)), Files: map[string]string{}, FailedParts: map[string]int{}}
	for _, test := range o.report.Tests {
		if b.Tests[test.Name] = test.Status; test.File != "" {
			b.Files[test.Name] = test.File
		}
		if test.FailedParts > 0 {
			b.FailedParts[test.Name] = test.FailedParts
		}
	}
	if !o.whole() {
		b.incomplete, b.limited = whyIncomplete(o), o.Outcome != sandbox.Exited || o.HitProcessLimit
	}
	return b
}

// unrun tells a commit that cannot run from a fault, which the next call may not meet.
func unrun(err error) *baseline {
	b := &baseline{incomplete: err.Error()}
	_, setUpFailed := errors.AsType[*environment.Failure](err)
	if !setUpFailed && !errors.Is(err, sandbox.ErrNoProgram) && VerdictOf(err) == Error {
		b.lost = fmt.Errorf("run the trusted commit: %w", err)
	}
	return b
}

func (b *baseline) fault() error {
	if b == nil {
		return nil
	}
	return b.lost
}

func (b *baseline) isWhole() bool { return b != nil && b.incomplete == "" }

// source is for [Suite.Baseline].
func (b *baseline) source() string {
	switch {
	case b == nil:
		return ""
	case b.incomplete != "":
		return "incomplete"
	case b.cached:
		return "cached"
	}
	return "ran"
}

// test returns one of the trusted commit's tests.
func (b *baseline) test(name string) runner.Test {
	return runner.Test{Name: name, Status: b.Tests[name], File: b.Files[name]}
}

func (b *baseline) testFiles() []string {
	if b == nil {
		return nil
	}
	return slices.Compact(slices.Sorted(maps.Values(b.Files)))
}

// renamed returns a copy in which tests have their new names. One that is renamed to "" is left out.
func (b *baseline) renamed(names map[string]string) *baseline {
	if len(names) == 0 {
		return b
	}
	c := *b
	c.Tests, c.FailedParts = maps.Clone(b.Tests), map[string]int{}
	maps.Copy(c.FailedParts, b.FailedParts)
	for old, name := range names {
		if delete(c.Tests, old); name != "" {
			c.Tests[name], c.FailedParts[name] = b.Tests[old], b.FailedParts[old]
		}
	}
	return &c
}

func (b *baseline) status(name string) runner.Status {
	if b == nil {
		return ""
	}
	return b.Tests[name]
}

// isWorse reports whether a test fails newly, or in more of its parts.
func (b *baseline) isWorse(test runner.Test) bool {
	return test.Status == runner.Failed && (b.status(test.Name) != runner.Failed || test.FailedParts > b.FailedParts[test.Name])
}

func newlyFailing(o observation, before *baseline) []string {
	var names []string
	for _, test := range o.report.Tests {
		if before.isWorse(test) {
			names = append(names, test.Name)
		}
	}
	return names
}

// missing lists the tests that ran on the trusted commit, and not among now.
func missing(before *baseline, now []runner.Test) []string {
	if before == nil {
		return nil
	}
	ran := make(map[string]bool, len(now))
	for _, test := range now {
		ran[test.Name] = test.Status != runner.Skipped
	}
	var names []string
	for name, status := range before.Tests {
		if status != runner.Skipped && !ran[name] {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}
