package verify

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"crosscheck/internal/lazy"
	"crosscheck/internal/phrase"
	"crosscheck/internal/project"
	"crosscheck/internal/runner"
	"crosscheck/sandbox"
)

const (
	maxFailures = 20
	// maxListed bounds each list of paths. Counts stay exact.
	maxListed = 200
	// maxOutputBytes bounds the output of all suites together.
	maxOutputBytes = 2 << 20
)

// worstFirst puts a fail ahead, since it is a true answer even if another suite has none.
func worstFirst(a, b assessment) int {
	order := []Verdict{Fail, Invalid, Error, Suspect, Pass}
	return slices.Index(order, a.verdict) - slices.Index(order, b.verdict)
}

// summarise joins the suites into one result.
func (p *Project) summarise(all []judged, c subject) Result {
	prefix := func(j judged) string {
		if c.several {
			return j.Name + ": "
		}
		return ""
	}
	result := newResult(Pass, "")
	result.Notes = slices.Clone(p.notes)
	if _, touched := c.overlay[cmp.Or(p.planner.File.Path, project.FileName)]; touched {
		result.Notes = append(result.Notes, "the patch's "+project.FileName+" was ignored: it applies once the trusted commit has it")
	}
	if len(c.spared) > 0 {
		result.Notes = append(result.Notes, "not run, since nothing shows that they use what changed (--all-suites runs them): "+phrase.List(c.spared, 10))
	}
	// A suite with no tests counts only if no other has any.
	deciding := slices.DeleteFunc(slices.Clone(all), func(j judged) bool { return j.empty })
	if len(deciding) == 0 {
		deciding = all
	}
	slices.SortStableFunc(deciding, func(a, b judged) int { return worstFirst(a.assessment, b.assessment) })
	var reasons []string
	for _, j := range deciding {
		if j.verdict != Pass || deciding[0].verdict == Pass {
			reasons = append(reasons, prefix(j)+j.reason)
		}
		if j.flag != "" {
			result.Flags = append(result.Flags, Flag{Kind: j.flag, Path: j.Dir, Detail: j.reason})
		}
		result.Flags = append(result.Flags, j.flags...)
	}
	result.Verdict, result.Reason = deciding[0].verdict, strings.Join(reasons[:min(len(reasons), 3)], "; ")
	if len(reasons) > 3 {
		result.Reason += fmt.Sprintf("; and %d more suites", len(reasons)-3)
	}
	result.setRun(deciding[0].run)

	var tests []runner.Test
	for _, j := range all {
		p.addSuite(&result, j)
		tests = append(tests, result.addTests(j, prefix(j))...)
	}
	result.addOutput(slices.Concat(deciding, slices.DeleteFunc(slices.Clone(all), func(j judged) bool { return !j.empty || deciding[0].empty })))
	if !slices.ContainsFunc(all, func(j judged) bool { return j.run.runner == "" && !j.removed }) {
		result.JudgedBy = byTests
	}
	result.finishTests()
	result.requirePasses(p.mustPass(), tests)
	if result.Outcome != nil {
		result.Untested = untested(all, c.tree, c.paths)
	}
	p.addWaivers(&result, all)
	p.addApproval(&result, all)
	return result
}

func (r *Result) setRun(run observation) {
	if run.Isolation.Backend != "" {
		r.Isolation = &run.Isolation
	}
	if run.Outcome != "" {
		r.Outcome = &run.Outcome
	}
	if run.Outcome == sandbox.Exited {
		r.ExitCode = &run.ExitCode
	}
}

// A long controlRun tells a reader nothing, and takes six times its size in JSON.
var controlRun = lazy.Regexp(`[\x00-\x08\x0e-\x1f]+`)

func (r *Result) addOutput(suites []judged) {
	for _, j := range suites {
		text := controlRun.ReplaceAllStringFunc(j.run.Stdout+j.run.Stderr, func(run string) string {
			if len(run) < 64 {
				return run
			}
			return fmt.Sprintf("[... %d control characters ...]", len(run))
		})
		switch {
		case len(suites) == 1:
			r.Output = text
		case len(r.Output)+len(text) <= maxOutputBytes:
			r.Output += "== " + j.Name + "\n" + strings.TrimSuffix(text, "\n") + "\n"
		default:
			r.Output += "== " + j.Name + " (its output is left out)\n"
		}
	}
}

func (p *Project) addSuite(r *Result, j judged) {
	r.ElapsedMS += j.run.Elapsed.Milliseconds()
	verdict := j.verdict
	if j.BuildOnly && j.empty && j.run.ExitCode == 0 && r.Verdict != Suspect {
		verdict = Pass // it builds, which is all that it was asked
	}
	r.Suites = append(r.Suites, Suite{
		Name: j.Name, Dir: j.Dir, Cmd: j.Cmd, Verdict: verdict, Runner: j.run.runner,
		Image: j.setting.env.Base, Environment: j.setting.env.Name, Detected: j.Detected, Baseline: j.baseline.source(),
	})
	note := func(format string, args ...any) {
		if text := fmt.Sprintf(format, args...); !slices.Contains(r.Notes, text) {
			r.Notes = append(r.Notes, text)
		}
	}
	if j.empty && r.Verdict != Suspect && (!j.BuildOnly || j.run.ExitCode != 0) {
		note("%s: %s", j.Name, j.reason)
	}
	if j.setting.skipped != nil && j.err == nil {
		note(`the tests ran on the image as it is, with nothing installed, since %v. If the image holds the dependencies, "setup": {"install": []} in %s saves the attempt`, j.setting.skipped, project.FileName)
	}
	if j.baseline != nil && !j.baseline.isWhole() && j.err == nil && j.baseline.incomplete != whyIncomplete(j.run) {
		note("the trusted commit's run of %s is incomplete, so fixed, broken and missing may be too: %s", label(j.Suite), j.baseline.incomplete)
	}
	switch {
	case p.local && len(j.Recipe.Install) > 0:
		note("the local back end installs nothing: the tests ran on this machine's toolchains and packages")
	case !p.local && p.verifier.Environments.IgnoresVersion(j.Recipe):
		note("the project asks for %s %s, but sandbox.default_images gives %s: put {version} in that name", j.Language, j.Recipe.Version, j.setting.env.Base)
	}
}
