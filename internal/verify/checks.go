package verify

import (
	"cmp"
	"fmt"
	"slices"

	"crosscheck/internal/notice"
	"crosscheck/internal/phrase"
	"crosscheck/internal/project"
	"crosscheck/internal/tamper"
)

// checkCaller refuses an argument that the operator keeps for the command line.
func (v *Verifier) checkCaller(in Input) error {
	given := map[string]bool{
		"accept_test_changes": len(in.AcceptTestChanges) > 0, "base": in.Base != "", "cmd": in.Cmd != nil, "image": in.Image != "",
		"hidden_tests":             len(in.HiddenTests) > 0,
		"ignore_existing_failures": *cmp.Or(in.IgnoreExistingFailures, new(false)), "tamper_checks": !*cmp.Or(in.TamperChecks, new(true)),
	}
	for _, name := range v.Forbidden {
		if given[name] && !v.Operator.AtTerminal {
			return invalid("the operator forbids %s to callers (callers.forbid): leave it out, or ask a person to give it on the command line", name)
		}
	}
	return nil
}

// describeChecks adds the notices, and says which tamper checks applied.
func (p *Project) describeChecks(r *Result, all []judged, c subject) {
	r.Notices = p.callNotices()
	if len(c.paths) == 0 {
		return
	}
	isTest := func(name string) bool {
		return slices.ContainsFunc(all, func(j judged) bool { return j.review != nil && j.review.IsTest(name) })
	}
	r.Notices = append(r.Notices, notice.Find(notice.Change{Trusted: c.before, Changed: c.after, Paths: c.paths, IsTest: isTest})...)
	var unchecked, gaps []string
	r.TamperChecked = r.Outcome != nil
	for _, j := range all {
		if !j.checked && j.review != nil {
			unchecked = append(unchecked, j.review.Edited...)
		}
		gap, whole := p.gapIn(j)
		if r.TamperChecked = r.TamperChecked && whole; gap != "" && !slices.Contains(gaps, gap) {
			gaps = append(gaps, gap)
		}
	}
	if unchecked = union(unchecked); len(unchecked) > 0 {
		r.Notices = append(r.Notices, notice.Notice{Kind: "tests_unchecked", Path: unchecked[0], Detail: "the change is judged by tests or settings that it edits: " + phrase.List(unchecked, 5)})
	}
	if r.Outcome == nil {
		return
	}
	if r.Tests != nil && len(r.Tests.Fixed) > 0 && !slices.ContainsFunc(c.paths, func(name string) bool { return project.SourceLanguage(name) != "" }) {
		r.Notices = append(r.Notices, notice.Notice{Kind: "fixed_without_code", Path: c.paths[0], Detail: "tests were fixed with no change to code: check that this is not what they expect"})
	}
	if r.TamperChecked {
		r.ScopeCaveat += " The tamper checks detect and do not prove: code can still special-case the tests, or forge results from inside their process."
	}
	for _, gap := range gaps[:min(len(gaps), 3)] {
		r.ScopeCaveat += " " + gap
	}
}

// gapIn says what a suite's checks left out, and whether they count as whole all the same.
func (p *Project) gapIn(j judged) (gap string, whole bool) {
	const canPass = ": a change that edits, skips or games the tests can pass, so read it."
	unplanted := j.run.report.Unplanted
	if j.trusted != nil {
		unplanted = cmp.Or(unplanted, j.trusted.run.report.Unplanted)
	}
	switch {
	case !p.checksTampering():
		return "No tamper check ran, since tamper_checks is false" + canPass, false
	case j.removed:
		return "", true
	case j.err != nil:
		return "", false
	case !j.checked:
		return fmt.Sprintf("No tamper check ran on %q, which is no known runner%s", label(j.Suite), canPass), false
	case j.run.canary == nil && unplanted == "":
		return fmt.Sprintf("For %s, only folders of tests were restored and lost tests looked for. Its settings, tests among the source and the truth of its report were not checked.", j.run.runner), false
	case unplanted != "" && !j.empty:
		return fmt.Sprintf("Whether %s reports failures truly was not checked: %s.", j.run.runner, unplanted), false
	case p.trusted.Lacking != nil:
		return "The trusted commit could not run, so tests that it ran and the change skips were not looked for.", false
	case j.baseline != nil && !j.baseline.isWhole():
		if skipped := j.unexplained(j.run); len(skipped) > 0 {
			return "The trusted commit's run is incomplete, so nothing shows that it too skips " + phrase.List(namesOf(skipped), 3) + ".", false
		}
		return "The trusted commit's run is incomplete, so a case that it did not reach, and that the source supplies, can vanish unseen.", true
	case slices.Contains(j.run.Isolation.Unenforced, "read_only"):
		return "This sandbox cannot keep a job from rewriting its tests.", true
	case j.baseline != nil && *cmp.Or(j.baseline.Protection, new(protectAll)) < protectAll && len(j.review.Files(tamper.Test, tamper.Data)) > 0:
		return "The tests write to their own files, so the change could rewrite those too.", true
	}
	return "", true
}

// callNotices say how the arguments differ from the way that the project is judged by default.
func (p *Project) callNotices() (notices []notice.Notice) {
	add := func(kind, format string, args ...any) {
		notices = append(notices, notice.Notice{Kind: kind, Detail: fmt.Sprintf(format, args...)})
	}
	if p.in.Cmd != nil || p.in.Image != "" {
		planner := p.planner
		planner.Cmd, planner.Image = nil, ""
		own := slices.DeleteFunc(project.InScope(planner.Plan(project.NewTree(p.trusted)), planner.Dir), func(s project.Suite) bool { return s.Cmd == nil || s.BuildOnly })
		var commands, images []string
		for _, s := range own {
			commands = append(commands, label(s))
			images = append(images, cmp.Or(s.Recipe.Image, s.Recipe.Dockerfile, p.verifier.Environments.DefaultImage(s.Recipe)))
		}
		if p.in.Cmd != nil && len(own) > 0 && (len(own) > 1 || !slices.Equal(own[0].Cmd, p.in.Cmd)) {
			add("command_replaced", "the caller's command ran in place of the project's own: %s", phrase.List(commands, 3))
		}
		if images = union(images); p.in.Image != "" && len(own) > 0 && !slices.Equal(images, []string{p.in.Image}) {
			add("image_replaced", "the caller's image %s stood in for %s", p.in.Image, phrase.List(images, 3))
		}
	}
	if r := p.verifier.replay; r == nil && len(p.hidden.committed) > 0 || r != nil && r.hadNotice("tests_hidden") {
		add("tests_hidden", "the caller took files of the trusted commit out of the visible runs")
	}
	if p.in.Base != "" {
		add("base_moved", "the caller chose the trusted commit, %.12s, with base %q", p.Commit, p.in.Base)
	}
	if !p.checksTampering() {
		add("checks_off", "the caller switched the tamper checks off")
	}
	return notices
}
