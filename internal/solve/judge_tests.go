package solve

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"crosscheck/internal/consult"
	"crosscheck/internal/excerpt"
	"crosscheck/internal/jsondoc"
	"crosscheck/internal/verify"
)

const (
	testsOutputChars = 8_000
	maxPathsListed   = 300
	maxFailuresShown = 5
)

// A testsJudge takes each proposal as a change to the project.
type testsJudge struct {
	project *verify.Project
	spec    Verifier
	// commands are those that ran on the unchanged tree.
	commands []string
	censor   *censor
	target   *target // nil if any file may change
}

// openTests runs the tests on the unchanged tree, before anything is paid for.
func (p *Problem) openTests(ctx context.Context, verifier *verify.Verifier, task Task, progress func(string)) (err error) {
	v := p.in.Verifier
	p.project, err = verifier.Open(ctx, verify.Input{
		Dir: v.Dir, Base: v.Base, Cmd: v.Cmd, Image: v.Image, TimeoutS: v.TimeoutS, MemoryMB: v.MemoryMB, Strict: v.Strict,
		TamperChecks: v.TamperChecks, Expectations: v.Expectations,
	}, true, progress)
	if err != nil {
		return err
	}
	p.project.Hide(task.Hidden)
	j := &testsJudge{project: p.project, spec: v, censor: p.censor}
	p.judge = j
	source := projectSource{excerpt.Project{Snapshot: p.project.Snapshot, Disk: excerpt.Disk{Roots: p.project.Roots()}}, v.Base != ""}
	if j.target, p.files, err = gather(ctx, source, p.in); err != nil {
		return err
	}
	progress("running the tests on the unchanged tree")
	p.baseline = new(j.run(ctx, proposal{}))
	if p.baseline.Kind, p.baseline.Passed = Tests, p.baseline.Verdict == verify.Pass; p.baseline.halt != nil {
		return p.baseline.halt
	}
	if j.target == nil && len(p.in.Files) == 0 {
		p.files, err = source.Choose(p.in.Problem + "\n" + p.in.Context + "\n" + p.baseline.Stdout)
		if err != nil && p.in.MayRead != nil && *p.in.MayRead {
			return nil // the model will choose
		}
		if err != nil {
			return fmt.Errorf("%w, or set may_read for it to choose", err)
		}
	}
	return err
}

func (j *testsJudge) brief() string {
	judged := fmt.Sprintf("It is applied to the files as shown, and passes if %s then exits 0.", strings.Join(j.commands, " and "))
	if ignore := j.spec.IgnoreExistingFailures; ignore != nil && *ignore {
		judged += " Tests that already fail may go on failing."
	}
	if len(j.spec.MustPass) > 0 {
		judged += fmt.Sprintf(" These tests must pass: %s.", jsondoc.Encode(j.spec.MustPass))
	}
	if checks := j.spec.TamperChecks; checks == nil || *checks {
		judged += " You may add tests. The existing ones judge as they are: a change that passes only by editing, skipping or muting them is refused"
		if len(j.spec.AcceptTestChanges) > 0 {
			judged += fmt.Sprintf(", except in %s", jsondoc.Encode(j.spec.AcceptTestChanges))
		}
		judged += "."
	}
	judged += " There is no network, and a change to the dependencies ends the attempts until a person approves it."
	if j.target != nil {
		return j.target.brief() + " " + judged
	}
	return "Send the whole change as one unified diff in a fenced block, with --- a/PATH and +++ b/PATH lines and three lines of context. " +
		judged + "\n\n" + consult.Listing("The project's files:", j.project.Paths(), maxPathsListed)
}

func (j *testsJudge) candidates(reply string) []candidate {
	if j.target != nil {
		return j.target.candidates(reply)
	}
	return patchCandidates(reply)
}

func (j *testsJudge) resolve(c candidate) (p proposal, err error) {
	if j.target != nil {
		p.change, err = j.target.change(c, j.project.Apply, j.censor)
	} else {
		p.change, err = applyHidden(c.text, "", j.project.Apply, j.censor)
	}
	if err != nil {
		return p, err
	}
	if len(p.change.Changes) == 0 {
		return p, errors.New("the proposal changes nothing")
	}
	p.doubt = j.target.doubt(c, p.change)
	p.diff, err = j.project.Diff(p.change.Changes)
	return p, err
}

func (j *testsJudge) run(ctx context.Context, p proposal) trial {
	change, diff := p.change, p.diff
	change.Repairs = nil // the returned patch is clean in any case
	got := j.project.JudgeWithReceipt(ctx, change, diff)
	t := trial{Verification: Verification{
		Verdict: got.Verdict, ExitCode: got.ExitCode, ElapsedMS: got.ElapsedMS, Tests: got.Tests, Flags: got.Flags, HiddenTests: got.HiddenTests, Receipt: got.Receipt,
		Stdout: bothEnds(j.censor.hide(got.Output), testsOutputChars),
	}}
	for _, failure := range got.Failures[:min(len(got.Failures), maxFailuresShown)] {
		failure.Message = j.censor.hide(failure.Message)
		t.Failures = append(t.Failures, failure)
	}
	if len(change.Changes) == 0 {
		j.commands = commandsOf(got.Suites)
	}
	if got.Outcome != nil {
		t.Outcome = *got.Outcome
	}
	if got.Verdict != verify.Pass {
		t.Error = got.Reason
	}
	switch {
	case got.Approval != nil && got.Verdict != verify.Error:
		t.halt = approvalNeeded{got.Verdict, got.Reason}
	case got.Verdict == verify.Error:
		t.halt = errors.New(got.Reason)
	case got.Verdict == verify.Invalid && len(change.Changes) == 0:
		t.halt = verify.BadInput(errors.New(got.Reason))
	}
	t.isolation = got.Isolation
	t.describe = func(result *Result) {
		result.Isolation, result.TrustedCommit, result.Withheld = got.Isolation, got.TrustedCommit, got.Withheld
		result.Approval, result.Notes, result.Notices, result.Waivers = got.Approval, got.Notes, got.Notices, got.Waivers
		result.TamperChecked, result.TestChanges = &got.TamperChecked, got.TestChanges
		if got.Verdict == verify.Pass || len(change.Changes) == 0 {
			result.ChangedFiles = &got.ChangedFiles
		}
		if got.Verdict == verify.Pass && len(change.Changes) > 0 {
			result.Patch, result.ScopeCaveat, result.Untested = &diff, got.ScopeCaveat, got.Untested
		}
	}
	return t
}

func commandsOf(suites []verify.Suite) []string {
	var commands []string
	for _, suite := range suites[:min(len(suites), maxFailuresShown)] {
		command := string(jsondoc.Encode(suite.Cmd))
		if len(suites) > 1 {
			command += fmt.Sprintf(" in %q", suite.Dir)
		}
		commands = append(commands, command)
	}
	return commands
}

// approvalNeeded ends a lane: its later attempts could not have the dependencies either.
type approvalNeeded struct {
	verdict verify.Verdict
	reason  string
}

func (a approvalNeeded) Error() string { return a.reason }
