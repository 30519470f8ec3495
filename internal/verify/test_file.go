package verify

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"

	"crosscheck/internal/lazy"
	"crosscheck/internal/patch"
	"crosscheck/internal/project"
	"crosscheck/internal/runner"
)

const (
	maxTestFileBytes = 256 << 10
	// testFileTimeoutS applies if neither the caller nor the project sets a limit.
	testFileTimeoutS = 120.0
)

// plainPath leaves out all that a runner could read as an option or a pattern.
var plainPath = lazy.Regexp(`^([\pL\pN_@][\pL\pN_@. -]*/)*[\pL\pN_][\pL\pN_.-]*$`)

// A TestFile is a new file of tests that nobody vouches for. Path starts at the folder under test.
type TestFile struct{ Path, Content string }

var wholeFence = lazy.Regexp("(?s)^\\s*(?:`{3,}|~{3,})[^\n`]*\n(.*\n)[ \t]*(?:`{3,}|~{3,})\\s*$")

// Unfenced returns a test's code without the Markdown fence that a model may have put around all of it.
func Unfenced(code string) string {
	if match := wholeFence.FindStringSubmatch(code); match != nil {
		return match[1]
	}
	return code
}

// A TestStatus is how the tests of one file did.
type TestStatus string

// The statuses. Only the first two say anything about the code.
const (
	TestPassed   TestStatus = "passed"
	TestFailed   TestStatus = "failed"
	TestUnusable TestStatus = "unusable"
	TestError    TestStatus = "error"
)

// A Cause is why a test file is unusable.
type Cause string

// The causes.
const (
	// NotATest covers its name, its size and its place.
	NotATest    Cause = "not_a_test"
	Overwrites  Cause = "overwrites"
	DidNotBuild Cause = "did_not_build"
	RanNoTest   Cause = "ran_no_test"
	WasSkipped  Cause = "skipped"
	// CutShort is a limit of the sandbox, or a process that ended early.
	CutShort Cause = "cut_short"
	// Forged is a pass that the planted test does not bear out.
	Forged Cause = "forged"
	// Unapproved is a failure without the dependencies that the change asks for.
	Unapproved Cause = "unapproved"
)

// A TestFileResult counts only that file's tests. Its verdict is invalid for an unusable one.
type TestFileResult struct {
	Status TestStatus `json:"status"`
	Cause  Cause      `json:"cause,omitempty"`
	Result
}

// Detail is the reason, with the messages that the file's author would need.
func (r TestFileResult) Detail() string {
	detail := r.Reason
	for _, failure := range r.Failures[:min(len(r.Failures), 3)] {
		detail += "\n" + failure.Name + ": " + failure.Message
	}
	return detail
}

type testFileArguments struct {
	Input
	TestFile string `json:"test_file"`
}

// RunTestFile runs one file's tests on the snapshot with the change, which may be
// empty. No other test has a say, and no hidden one runs. The result has a receipt.
func (p *Project) RunTestFile(ctx context.Context, file TestFile, change patch.Applied) TestFileResult {
	ctx, runs := watchRuns(ctx)
	f := finding{verifier: testFileVerifier, project: p}
	file.Path = path.Clean(file.Path)
	result, refused := p.refuseTestFile(file, change)
	if !refused {
		added := patch.Change{Path: file.Path, New: &patch.File{Data: []byte(file.Content), Mode: 0o644}}
		result = p.runTestFile(ctx, added, change)
		f.change = &patch.Applied{Changes: append(slices.Clone(change.Changes), added)}
	}
	arguments, brief := testFileArguments{p.in, file.Path}, result
	arguments.Patch, brief.Output = nil, ""
	f.verdict, f.arguments, f.result, f.output, f.runs = result.Verdict, arguments, brief, result.Output, runs.sorted()
	id, notes, err := p.verifier.issue(ctx, f)
	if err != nil {
		result = TestFileResult{Status: TestError, Result: Unjudged(err)}
	}
	result.Receipt, result.Notes = id, append(slices.Clip(result.Notes), notes...)
	return result
}

// RunTestFileOnTrusted is [Project.RunTestFile] for the trusted commit, without any edits on disk.
func (p *Project) RunTestFileOnTrusted(ctx context.Context, file TestFile) TestFileResult {
	if p.trusted.Lacking != nil {
		return TestFileResult{Status: TestError, Result: newResult(Error, p.trusted.Lacking.Error())}
	}
	trusted := *p
	trusted.whole, trusted.Snapshot = p.trusted, p.trusted.Sub(p.planner.Dir)
	return trusted.RunTestFile(ctx, file, patch.Applied{})
}

func (p *Project) rerunTestFile(ctx context.Context, name string, stored patch.Applied) (TestFileResult, error) {
	i := slices.IndexFunc(stored.Changes, func(c patch.Change) bool { return c.Path == name && c.New != nil })
	if i < 0 {
		return TestFileResult{}, invalid("the receipt's inputs lack its test file, %.200q", name)
	}
	file := TestFile{name, string(stored.Changes[i].New.Data)}
	return p.RunTestFile(ctx, file, patch.Applied{Changes: slices.Delete(stored.Changes, i, i+1)}), nil
}

func unusable(cause Cause, format string, args ...any) TestFileResult {
	return TestFileResult{TestUnusable, cause, Unjudged(invalid(format, args...))}
}

func (p *Project) refuseTestFile(file TestFile, change patch.Applied) (TestFileResult, bool) {
	on := project.NewTree(p.With(change))
	_, err := p.With(change).Read(file.Path)
	switch {
	case len(file.Path) > 200 || !plainPath.MatchString(file.Path):
		return unusable(NotATest, "%.200q is no plain path inside the project: use letters, digits, dots, - and _", file.Path), true
	case !runner.IsTestFile(file.Path):
		return unusable(NotATest, "%s is not named as a test is, such as x_test.go, test_x.py or x.test.js", file.Path), true
	case len(file.Content) > maxTestFileBytes:
		return unusable(NotATest, "%s is over the limit of %d KB: write fewer tests", file.Path, maxTestFileBytes>>10), true
	case !errors.Is(err, fs.ErrNotExist) || len(on.Under(file.Path)) > 0 || slices.ContainsFunc(slices.Collect(project.Upward(file.Path)), on.Has):
		return unusable(Overwrites, "%s is taken, or may not be written: give the test a new file", file.Path), true
	}
	return TestFileResult{}, false
}
