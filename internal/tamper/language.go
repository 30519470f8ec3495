// Package tamper tells a change to the code from a change to what judges it.
//
// Start with [Examine], which works out the tree in which the changed source
// meets the trusted commit's tests. It only reads files, and runs nothing.
package tamper

import (
	"crosscheck/internal/project"
	"crosscheck/internal/runner"
)

// A Role is what a file is to a test run.
type Role int

// The roles. The run of the trusted tests has each Test, Data and Settings file
// as the trusted commit has it, or lacks it if that does.
const (
	// Undecided leaves a file to the general rules: it is Data in a folder such as
	// tests or testdata, or if only tests name it, and otherwise Source.
	Undecided Role = iota
	// Source is under test, or has no bearing on the run. Code with a name such as
	// cases or fixtures is a Test all the same, if only tests name it.
	Source
	// Test is a test's code, or a helper's.
	Test
	// Data is a fixture, a snapshot or an expected output.
	Data
	// Settings configure the runner, or could stand in for it.
	Settings
	// Shared holds tests or the runner's settings beside other things.
	Shared
)

// A Scene is one suite and one change. Paths start at the top of the tree.
type Scene struct {
	Trusted, Changed *project.Tree
	// Paths are where those two differ, sorted.
	Paths []string
	Suite project.Suite
	// TestFiles are those in which the trusted commit's run found tests, sorted.
	// It is nil until that has run. It can hold source, as with doctests.
	TestFiles []string

	cutShort *bool
}

// NoteCutShort records that a search for what the tests use left files unread.
func (s Scene) NoteCutShort() {
	if s.cutShort != nil {
		*s.cutShort = true
	}
}

// A Span is a range of bytes in a file.
type Span struct{ Start, End int }

// A Language knows where its runners keep tests and settings.
type Language interface {
	// Roles returns the role of any path in either tree. The function is called
	// for every file, from one goroutine. The trusted commit decides for the files
	// that it has, so that a change cannot turn a test into source.
	Roles(scene Scene) func(name string) Role
	// Restore returns the changed tree's copy of a Shared file, with the tests or
	// settings of the trusted commit's. Either copy may be absent, and nil means
	// that the file is to be. differs is false if that part is as it was.
	Restore(scene Scene, name string) (data []byte, differs bool)
	// Locate finds a test's definition in the text of its File, decorators and all.
	// For a case of a table or a parametrized test, it is the definition around it.
	// The test may be one that text does not have.
	Locate(text []byte, test runner.Test) (span Span, found bool)
}
