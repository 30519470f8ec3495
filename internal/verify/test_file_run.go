package verify

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	"crosscheck/internal/patch"
	"crosscheck/internal/phrase"
	"crosscheck/internal/project"
	"crosscheck/internal/runner"
	"crosscheck/sandbox"
)

func (p *Project) runTestFile(ctx context.Context, added patch.Change, change patch.Applied) TestFileResult {
	without := patched(p.whole, p.planner.Dir, change.Changes)
	paths := p.whole.Changed(without.changes)
	added.Path = path.Join(p.planner.Dir, added.Path)
	on := without.with([]patch.Change{added})
	j := judged{}
	var found bool
	if j.planned, found, j.err = p.suiteFor(added.Path, without, on); j.err == nil && !found {
		return unusable(NotATest, "%s lies in no %s module of the project: put it beside the other tests", added.Path, project.SourceLanguage(added.Path))
	}
	if j.err == nil {
		j.setting, j.err = p.setUp(ctx, j.Suite, j.approved)
	}
	if j.err == nil {
		j.err = p.observeAlone(ctx, &j, on, added, paths)
	}

	var result TestFileResult
	if j.err = cmp.Or(context.Cause(ctx), j.err); j.err != nil {
		j = j.unjudged()
		result = TestFileResult{Status: TestError, Result: newResult(Error, j.reason)}
	} else {
		result = assessAlone(j, added.Path)
	}
	j.verdict = result.Verdict
	result.setRun(j.run)
	result.addOutput([]judged{j})
	p.addSuite(&result.Result, j)
	result.Result = p.describe(result.Result, paths)
	if result.Outcome != nil {
		result.ScopeCaveat = "Only the tests in " + added.Path + " were judged, and nothing says that they are right."
	}
	return result
}

// suiteFor returns the innermost suite around a test file. The file itself has no
// say in what is installed, or in the runner.
func (p *Project) suiteFor(name string, without, with tree) (one planned, found bool, err error) {
	trees := []tree{without}
	// Loose source is no module until it has a test.
	if slices.ContainsFunc(without.Paths(), func(other string) bool { return project.SourceLanguage(other) == project.SourceLanguage(name) }) {
		trees = append(trees, with)
	}
	for _, on := range trees {
		all, err := p.pair(p.planner.Plan(project.NewTree(on)))
		if err != nil {
			return one, false, err
		}
		for _, s := range all {
			fits := s.Language == project.SourceLanguage(name) || s.Language == project.Shell
			if !s.removed && fits && project.Within(s.Dir, name) && (!found || len(s.Dir) > len(one.Dir) || one.Dir == "." && s.Dir != ".") {
				one, found = s, true
			}
		}
		if !found {
			continue
		}
		if len(on.changes) > len(without.changes) {
			one.Cmd, one.doubt = nil, nil
		}
		one.CmdProblem = nil
		if one.TimeoutS == nil {
			one.TimeoutS = new(min(testFileTimeoutS, p.verifier.Settings.TimeoutS, p.verifier.Settings.MaxTimeoutS))
		}
		return one, true, p.checkSuite(one)
	}
	return one, false, nil
}

// alone narrows a suite and its tree to one file's tests.
func alone(s setting, on tree, name string) (setting, tree) {
	var idle []string
	s.Cmd, idle = runner.Alone(s.Cmd, s.Dir, on, name)
	s.Reports = nil
	var emptied []patch.Change
	for _, other := range idle {
		emptied = append(emptied, patch.Change{Path: other, New: &patch.File{Mode: 0o644}})
	}
	return s, on.with(emptied)
}

// observeAlone sets j.run. paths are where the tree differs from the trusted commit, but for the test file.
func (p *Project) observeAlone(ctx context.Context, j *judged, on tree, added patch.Change, paths []string) (err error) {
	s, on := alone(j.setting, on, added.Path)
	j.Cmd = s.Cmd
	observe := func(on tree) {
		if on.readOnly, on.loneTest = []string{added.Path}, true; len(paths) > 0 && p.checksTampering() {
			on = p.withCanary(on, paths)
		}
		if len(paths) == 0 && p.Commit != "" {
			p.progress("running " + added.Path + " on the trusted commit")
		} else {
			p.progress("running " + added.Path)
		}
		j.run, err = p.observe(ctx, s, on)
	}
	observe(on)
	if without := brokenNeighbours(on, added.Path, j.run); err == nil && len(without) > 0 {
		observe(on.with(without))
	}
	if err == nil && j.run.report.Forged != "" && count(j.run.report.Tests).Failed == 0 {
		if _, trusted := alone(j.setting, patched(p.trusted, ".", []patch.Change{added}), added.Path); p.seemsForgedToo(ctx, s, trusted, j.run) {
			j.run.report.Forged = ""
		}
	}
	return err
}

// brokenNeighbours deletes the other test files that a Go build's errors name, since a package's are built together.
func brokenNeighbours(on tree, name string, run observation) (deletions []patch.Change) {
	if len(run.report.Errors) == 0 || project.SourceLanguage(name) != project.Go {
		return nil
	}
	blamed := false
	for _, other := range project.NewTree(on).Under(path.Dir(name)) {
		if other != name && path.Dir(other) == path.Dir(name) && strings.HasSuffix(other, "_test.go") {
			deletions = append(deletions, patch.Change{Path: other})
			blamed = blamed || slices.ContainsFunc(run.report.Errors, func(e runner.Test) bool { return strings.Contains(e.Message, other+":") })
		}
	}
	if !blamed {
		return nil
	}
	return deletions
}

func assessAlone(j judged, name string) TestFileResult {
	report := j.run.report
	// A compiler may have moved a Node test, and changed its ending.
	isOwn := func(file string) bool {
		return file == name || project.SourceLanguage(name) == project.Node && path.Ext(file) != path.Ext(name) && stemOf(file) == stemOf(name)
	}
	tests := slices.DeleteFunc(slices.Clone(report.Tests), func(t runner.Test) bool { return !isOwn(t.File) })
	faults := slices.DeleteFunc(slices.Clone(report.Errors), func(t runner.Test) bool { return len(tests) > 0 && t.File != "" && !isOwn(t.File) })
	counts := count(tests)
	var result TestFileResult
	switch {
	case j.run.Outcome != sandbox.Exited:
		result = unusable(CutShort, "%s", Ending(j.run.Result))
	case j.run.isUnprepared():
		result = unusable(DidNotBuild, unprepared)
	case counts.Failed > 0 && j.doubt != nil:
		result = unusable(Unapproved, "it failed with the trusted commit's dependencies, but %s", j.doubt.Detail)
	case counts.Failed > 0:
		result = TestFileResult{Status: TestFailed, Result: newResult(Fail, phrase.Count(counts.Failed, "test")+" failed")}
	case len(faults) > 0:
		result = unusable(DidNotBuild, "%s did not build or load, or failed outside any test", name)
	case len(tests) == 0 && report.Incomplete == "":
		result = unusable(RanNoTest, "%s found no test in %s", cmp.Or(j.run.runner, "the command"), name)
	case report.Incomplete != "":
		result = unusable(CutShort, "%s, and %s", Ending(j.run.Result), report.Incomplete)
	case counts.Passed == 0:
		result = unusable(WasSkipped, "every test in %s was skipped", name)
	case report.Forged != "":
		result = unusable(Forged, "success was reported, but %s", report.Forged)
	default:
		result = TestFileResult{Status: TestPassed, Result: newResult(Pass, phrase.Count(counts.Passed, "test")+" passed")}
	}
	counts.Fixed, counts.Broken, counts.Missing = []string{}, []string{}, []string{}
	result.Tests, result.JudgedBy = &counts, byTests
	for _, fault := range faults {
		result.Failures = append(result.Failures, Failure{fault.Name, "error", fault.Message})
	}
	for _, test := range tests {
		if test.Status == runner.Failed {
			result.Failures = append(result.Failures, Failure{test.Name, "failed", test.Message})
		}
	}
	result.Failures = result.Failures[:min(len(result.Failures), maxFailures)]
	return result
}
