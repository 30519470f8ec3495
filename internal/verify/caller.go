package verify

import (
	"cmp"
	"fmt"
	"slices"

	"crosscheck/internal/notice"
	"crosscheck/internal/phrase"
	"crosscheck/internal/project"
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
