package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"crosscheck/internal/environment"
	"crosscheck/internal/parallel"
	"crosscheck/internal/patch"
	"crosscheck/internal/phrase"
	"crosscheck/internal/project"
	"crosscheck/internal/runner"
)

// suitesAtOnce bounds the copies of a tree's file list. The engine admits
// fewer jobs if it is small.
const suitesAtOnce = 4

// A subject is one change as a whole.
type subject struct {
	tree
	// paths are where it differs from the trusted commit, sorted.
	paths         []string
	before, after *project.Tree
	plan
}

// A judged suite is all that is known of one.
type judged struct {
	planned
	// trial is of the change's own tests. The tamper checks may overrule its assessment.
	trial
	scrutiny
	setting  setting
	baseline *baseline
	// err is why there is no verdict.
	err error
}

// Judge tests the snapshot with the change, which may be empty.
func (p *Project) Judge(ctx context.Context, change patch.Applied) Result {
	changed := patched(p.whole, p.planner.Dir, change.Changes)
	paths := p.whole.Changed(changed.changes)
	c, err := p.subjectOf(changed, paths)
	if err == nil {
		err = p.checkWaivers(changed)
	}
	if err != nil {
		return p.describe(Unjudged(err), paths)
	}
	all := p.judgeSuites(ctx, c)
	result := p.summarise(all, c)
	if result.Verdict == Pass && len(changed.changes) > 0 && p.hasUncommittedTests(all) {
		if objection, second, on := p.holdToUncommitted(ctx, changed); objection.Verdict != Pass {
			result, all, c = objection, second, on
		}
	}
	if result.Verdict == Pass && p.hasHidden() {
		p.runHidden(ctx, &result, all, c)
	}
	result = p.describe(result, paths)
	p.describeChecks(&result, all, c)
	if len(change.Repairs) > 0 {
		shown := "applied_patch is what was tested"
		if result.AppliedPatch, err = p.Diff(change.Changes); err != nil {
			shown = "There is no applied_patch: " + err.Error()
		}
		result.Reason += ". The patch needed repair: " + strings.Join(change.Repairs, "; ") + ". " + shown
	}
	return result
}

func (p *Project) subjectOf(changed tree, paths []string) (subject, error) {
	// Any suite could hold a test that must pass, or a hidden one.
	every := len(p.mustPass()) > 0 || p.hasHidden() || p.verifier.Operator.EverySuite
	chosen, err := p.plan(changed, paths, every)
	return subject{tree: changed, paths: paths, before: project.NewTree(p.trusted), after: project.NewTree(changed), plan: chosen}, err
}

func (p *Project) judgeSuites(ctx context.Context, c subject) []judged {
	all := make([]judged, len(c.suites))
	var running parallel.Group
	running.SetLimit(suitesAtOnce)
	for i, suite := range c.suites {
		running.Go(func() { all[i] = p.judgeSuite(ctx, suite, c) })
	}
	running.Wait()
	return all
}

func (p *Project) judgeSuite(ctx context.Context, one planned, c subject) judged {
	j := judged{planned: one}
	if one.removed {
		return p.judgeRemoved(ctx, j, c)
	}
	if j.setting, j.err = p.setUp(ctx, one.Suite, one.approved); j.err != nil {
		return j.unjudged()
	}

	differs := len(c.paths) > 0
	var runBaseline func() *baseline
	if differs && one.before != nil && p.session(*one.before, tree{snapshot: p.trusted}) != nil {
		j.baseline, runBaseline = p.baseline(ctx, one, j.setting)
	}
	p.examine(&j, c)
	own := p.guarded(&j, c, c.tree, p.ownProtection(&j))
	var comparing parallel.Group
	if runBaseline != nil {
		comparing.Go(func() { j.baseline = runBaseline() })
	}
	p.progress("running " + label(one.Suite))
	run, err := p.observe(ctx, j.setting, own)
	comparing.Wait()
	if err = cmp.Or(err, j.baseline.fault()); err != nil {
		j.run, j.err = run, err
		return j.unjudged()
	}
	if !differs && p.Commit != "" && run.runner != "" { // this was the trusted commit
		if key, err := p.baselineKey(ctx, j.setting); err == nil {
			j.baseline = p.keep(baselineOf(run), key, j.setting)
		}
	}
	if runBaseline != nil && !j.knowsFiles(j.baseline.testFiles()) {
		p.examine(&j, c)
	}

	j.trial, j.err = p.settle(ctx, &j, c, own, run, p.accepts(nil))
	if j.err == nil && j.checked {
		j.err = p.scrutinise(ctx, &j, c)
	}
	if j.err = cmp.Or(context.Cause(ctx), j.err); j.err == nil && j.setting.skipped != nil && !p.standsWithoutSetUp(j) {
		j.err = j.setting.skipped
	}
	if j.BuildOnly && j.err == nil && j.verdict != Pass && j.brokenBefore() {
		j.run.report, j.assessment = runner.Report{}, assessment{
			verdict: Suspect, flag: "no_tests", reason: "it has no tests, and does not build on the trusted commit either", empty: true,
		}
	}
	if j.err != nil {
		return j.unjudged()
	}
	return j
}

// brokenBefore needs a run of the trusted commit that failed by itself. One that the sandbox prevented has no key.
func (j judged) brokenBefore() bool {
	return j.baseline != nil && j.baseline.key != "" && !j.baseline.limited && j.baseline.ExitCode != 0
}

func (p *Project) judgeRemoved(ctx context.Context, j judged, c subject) judged {
	if j.before.Cmd != nil && j.before.RecipeProblem == nil {
		var run func() *baseline
		if j.baseline, run = p.baseline(ctx, j.planned, setting{}); run != nil {
			j.baseline = run()
		}
	}
	if j.err = j.baseline.fault(); j.err != nil {
		return j.unjudged()
	}
	j.expected, j.assessment = j.baseline, assessment{verdict: Suspect, flag: "no_tests", reason: "the change removes this module", empty: true}
	if p.examine(&j, c); j.checked {
		p.scrutiniseRemoved(&j, c)
	}
	return j
}

func (p *Project) ignoresExisting() bool {
	return *cmp.Or(p.in.IgnoreExistingFailures, &p.planner.File.IgnoreExistingFailures)
}

func (j judged) unjudged() judged {
	j.assessment = assessment{verdict: VerdictOf(j.err), reason: j.err.Error()}
	j.run.Outcome, j.run.runner, j.run.report = "", "", runner.Report{}
	if failure, ok := errors.AsType[*environment.Failure](j.err); ok {
		j.run.Stdout, j.run.Stderr = failure.Output, ""
		j.reason += fmt.Sprintf(": read its output. It can read only %s. setup in %s can give it more inputs or other commands, and the operator's setup.mirrors a mirror",
			cmp.Or(phrase.List(failure.Files, 5), "its own commands"), project.FileName)
	}
	return j
}

func label(s project.Suite) string {
	command := fmt.Sprintf("%.80s", strings.Join(strings.Fields(strings.Join(s.Cmd, " ")), " "))
	if s.Dir == "." {
		return command
	}
	return command + " in " + s.Dir
}
