package verify

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"crosscheck/internal/phrase"
	"crosscheck/internal/project"
	"crosscheck/internal/runner"
	"crosscheck/sandbox"
)

// maxHiddenAlone is the most hidden files that are worth a run each.
const maxHiddenAlone = 20

func (p *Project) hasHidden() bool {
	return len(p.hidden.bound)+len(p.hidden.committed)+len(p.hidden.given) > 0
}

// A hiddenRun adds files to a tree, and counts the tests in some of them.
type hiddenRun struct {
	name           string
	files, counted hiddenSet
}

// runHidden holds a passing result to the hidden tests. Nothing of their run is
// quoted, since any text from it could name them.
func (p *Project) runHidden(ctx context.Context, r *Result, all []judged, c subject) {
	trusted := joined(p.hidden.committed, p.hidden.bound)
	var counts HiddenCounts
	worst, byStatus := assessment{verdict: Pass}, false
	note := func(a assessment) {
		if worstFirst(a, worst) < 0 {
			worst = a
		}
	}
	for _, h := range []hiddenRun{{"trusted", trusted, trusted}, {"given", joined(p.hidden.committed, p.hidden.given), p.hidden.given}} {
		ran := len(h.counted) == 0
		for i := range all {
			j := &all[i]
			if j.removed || j.BuildOnly && j.run.ExitCode != 0 || !slices.ContainsFunc(slices.Collect(maps.Keys(h.counted)), func(name string) bool { return project.Within(j.Dir, name) }) {
				continue
			}
			p.progress("running the hidden tests")
			got, a := p.judgeHidden(ctx, j, c, h)
			counts = HiddenCounts{counts.Passed + got.Passed, counts.Failed + got.Failed, counts.Skipped + got.Skipped}
			byStatus, ran = byStatus || j.run.runner == "", ran || got.Passed > 0 || j.run.runner == ""
			note(a)
		}
		if !ran {
			note(assessment{verdict: Suspect, reason: "no hidden test ran: check that their names and places are ones that the command picks up"})
		}
	}
	if counts.Failed > 0 {
		worst = assessment{verdict: Fail, reason: phrase.Count(counts.Failed, "hidden test") + " failed"}
	}
	switch r.HiddenTests = &counts; {
	case worst.verdict == Pass && byStatus:
		r.Reason += ". So did its run with the hidden tests, which it does not count"
	case worst.verdict == Pass:
		r.Reason += ". " + phrase.Count(counts.Passed, "hidden test") + " passed"
	default:
		r.Verdict, r.Reason = worst.verdict, worst.reason+". Of the visible ones, "+r.Reason
	}
	if worst.verdict == Suspect {
		r.Flags = append(r.Flags, Flag{Kind: "hidden_tests", Path: p.planner.Dir, Detail: worst.reason})
	}
}

func (p *Project) judgeHidden(ctx context.Context, j *judged, c subject, h hiddenRun) (Tests, assessment) {
	visible := j.trial
	if j.trusted != nil {
		visible = *j.trusted
	}
	isIn := func(set hiddenSet, name string) bool { _, found := set[name]; return found }
	on := p.guarded(j, c, visible.on.with(h.files.changes()), protectAll)
	code := slices.DeleteFunc(slices.Sorted(maps.Keys(h.files)), func(name string) bool { return project.SourceLanguage(name) == "" })
	on.readOnly = append(code, slices.DeleteFunc(slices.Clone(on.readOnly), func(name string) bool { return isIn(h.files, name) })...)
	seen, trusted := baselineOf(visible.run), patched(p.trusted, ".", h.files.changes())
	hiddenIn := func(run observation) []runner.Test {
		return slices.DeleteFunc(slices.Clone(run.report.Tests), func(t runner.Test) bool {
			return !isIn(h.counted, t.File) && (t.File != "" && isIn(h.files, t.File) || seen.status(t.Name) != "" || j.baseline.status(t.Name) != "")
		})
	}

	run, err := p.observe(ctx, j.setting, on)
	tests := hiddenIn(run)
	counts := count(tests)
	refuse := func(verdict Verdict, reason string) (Tests, assessment) {
		return counts, assessment{verdict: verdict, reason: reason}
	}
	switch {
	case errors.Is(err, sandbox.ErrRefused):
		return refuse(Fail, "the hidden tests do not fit into the changed tree")
	case err != nil:
		return refuse(Error, "the sandbox or a service failed under the hidden tests: try again")
	case run.Outcome != sandbox.Exited:
		return refuse(Fail, fmt.Sprintf("the run with the hidden tests ended in %s", run.Outcome))
	case len(run.report.Errors) > 0:
		return refuse(Fail, "the hidden tests did not build or load with the change")
	case counts.Failed > 0 || run.ReplacedReadOnly || run.ExitCode != 0 && (run.ExitCode != visible.run.ExitCode || len(newlyFailing(run, seen)) > 0):
		return refuse(Fail, "the run with the hidden tests failed")
	case run.report.Incomplete != "":
		return refuse(Suspect, "the run with the hidden tests stopped early")
	case run.report.Forged != "" && (visible.run.report.Unplanted == "" || !p.seemsForgedToo(ctx, j.setting, trusted, run)):
		return refuse(Suspect, "the change interferes with the hidden tests, as by skipping them or muting failures")
	case run.runner == "" || len(c.paths) == 0:
		return counts, assessment{verdict: Pass}
	}

	before, err := p.hiddenOnTrusted(ctx, j, h, trusted, hiddenIn)
	// Go's canary comes with a check that every declared test ran, so there a skip is the way to lose one.
	audited := j.Language == project.Go && run.canary != nil && run.report.Unplanted == "" && counts.Skipped == 0
	switch {
	case err != nil:
		return refuse(Error, "the sandbox or a service failed under the hidden tests: try again")
	case lostAny(before, tests):
		return refuse(Suspect, "hidden tests that run on the trusted commit vanish or are skipped with the change")
	case !before.isWhole() && !audited:
		return refuse(Suspect, "the trusted commit crashes or hits a limit under the hidden tests, so nothing shows that none of them vanished with the change")
	}
	return counts, assessment{verdict: Pass}
}

// hiddenOnTrusted lists the hidden tests that run on the trusted commit. If that
// run is not whole, each file gets one of its own, which no other test can cut short.
func (p *Project) hiddenOnTrusted(ctx context.Context, j *judged, h hiddenRun, on tree, hiddenIn func(observation) []runner.Test) (*baseline, error) {
	key := "hidden " + h.name + " " + j.Name + " " + j.setting.env.ID
	done, err := p.take(ctx, key)
	if err != nil {
		return nil, err
	}
	defer done()
	if known, found := p.hiddenBefore.Load(key); found {
		return known.(*baseline), nil
	}
	run, err := p.observe(ctx, j.setting, on)
	if err != nil {
		return nil, err
	}
	tests, cut := hiddenIn(run), run.isCutShort()
	files := slices.DeleteFunc(slices.Sorted(maps.Keys(h.counted)), func(name string) bool {
		return !project.Within(j.Dir, name) || !runner.IsTestFile(name) || project.SourceLanguage(name) != j.Language
	})
	if !run.whole() && len(files) > 0 && len(files) <= maxHiddenAlone && len(j.Reports) == 0 {
		cut = false
		for _, name := range files {
			s, narrowed := alone(j.setting, on, name)
			if run, err = p.observe(ctx, s, narrowed); err != nil {
				return nil, err
			}
			tests, cut = append(tests, hiddenIn(run)...), cut || run.isCutShort()
		}
	}
	before := baselineOf(observation{report: runner.Report{Tests: tests}})
	if before.incomplete = ""; cut {
		before.incomplete = "it was cut short"
	}
	p.hiddenBefore.Store(key, before)
	return before, nil
}

// isCutShort is false for tests that are absent because they do not build or load.
func (o observation) isCutShort() bool {
	return o.Outcome != sandbox.Exited || o.report.Incomplete != "" && len(o.report.Errors) == 0
}

// lostAny excuses passing tests only if as many run as before, as when their names are computed.
func lostAny(before *baseline, now []runner.Test) bool {
	return count(now).Passed < len(missing(before, nil)) ||
		slices.ContainsFunc(missing(before, now), func(name string) bool { return before.status(name) == runner.Failed })
}
