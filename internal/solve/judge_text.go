package solve

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dlclark/regexp2/v2"

	"crosscheck/internal/excerpt"
	"crosscheck/internal/jsondoc"
	"crosscheck/internal/patch"
	"crosscheck/internal/pyregex"
	"crosscheck/internal/verify"
	"crosscheck/sandbox"
)

// These are crosscheck-agent's.
const (
	shellTailChars = 2048
	regexEchoChars = 512
)

// A textJudge takes each proposal as a text: the shell and regex_response verifiers.
type textJudge struct {
	spec     Verifier
	pattern  *regexp2.Regexp
	verifier *verify.Verifier
	job      sandbox.Job
	censor   *censor
	target   *target // may be nil
}

func (p *Problem) openText(ctx context.Context, verifier *verify.Verifier, task Task, progress func(string)) (err error) {
	j := &textJudge{spec: p.in.Verifier, verifier: verifier, censor: p.censor}
	p.judge = j
	if j.pattern, err = pyregex.Compile(j.spec.regex(), j.spec.CaseInsensitive); err != nil {
		return verify.BadInput(err)
	}
	from := source(diskSource{excerpt.Disk{Roots: verifier.Roots}})
	if task.Tree != nil {
		from = treeSource{task.Tree}
	}
	if j.target, p.files, err = gather(ctx, from, p.in); err != nil || j.spec.Kind != Shell {
		return err
	}
	if j.job, err = verifier.Plan(j.spec.Command(), ShellTimeoutS, ShellMemoryMB); err != nil {
		return err
	}
	j.job.Env, j.job.Progress = map[string]string{"HOME": sandbox.WorkDir}, progress
	for _, name := range slices.Sorted(maps.Keys(task.Hidden)) {
		file := sandbox.TextFile(name, string(task.Hidden[name].Data))
		file.Mode = task.Hidden[name].Mode
		j.job.Overlay = append(j.job.Overlay, file)
	}
	return verifier.Warm(ctx, j.job)
}

func (j *textJudge) brief() string {
	send := "Send the complete solution in one fenced code block."
	if j.target != nil {
		send = j.target.brief()
	}
	if j.spec.Kind == RegexResponse {
		return send
	}
	// What is expected stays unsaid, or printing it would do.
	return send + fmt.Sprintf(" It goes to the standard input of %s, in an empty folder with no network.", jsondoc.Encode(j.spec.Cmd))
}

func (j *textJudge) candidates(reply string) []candidate {
	var found []candidate
	switch {
	case j.target != nil:
		found = j.target.candidates(reply)
	case j.spec.Kind == Shell:
		found = commandCandidates(reply, j.spec.Cmd)
	default:
		found = answerCandidates(reply)
	}
	for i, c := range found {
		if !c.isPatch {
			found[i].text = strings.TrimSpace(c.text)
		}
	}
	return found
}

func (j *textJudge) resolve(c candidate) (p proposal, err error) {
	if p.input, p.change, err = j.inputOf(c); err != nil {
		return p, err
	}
	p.doubt = j.target.doubt(c, p.change)
	p.diff, err = patch.DiffHiding("", p.change.Changes, j.censor.redactor.Keys)
	return p, err
}

func (j *textJudge) refuse(_ context.Context, _ candidate, err error) trial { return refused(err) }

func (j *textJudge) run(ctx context.Context, p proposal) trial {
	text, diff := p.input, p.diff
	var t trial
	if j.spec.Kind == Shell {
		t = j.runWithReceipt(ctx, text)
	} else {
		t = j.search(text, "the proposal")
		t.Stdout = firstChars(j.censor.hide(text), regexEchoChars)
	}
	t.describe = func(result *Result) {
		if result.Isolation, result.Notes = t.isolation, t.notes; t.Verdict != verify.Pass {
			return
		}
		result.ScopeCaveat = "Only this verifier was satisfied. A proposal that games it can pass, so read it."
		if j.target != nil {
			result.Patch = &diff
		}
	}
	return t
}

// inputOf returns the text to judge, and what it does to the target if there is one.
func (j *textJudge) inputOf(c candidate) (text string, change patch.Applied, err error) {
	if j.target == nil {
		if c.text == "" {
			return "", change, errors.New("the reply holds no proposal")
		}
		return c.text, change, j.censor.checkMarkers("the proposal", "", c.text)
	}
	if change, err = j.target.change(c, j.target.applyAlone, j.censor); err != nil || !c.isPatch {
		return c.text, change, err
	}
	if len(change.Changes) == 0 || change.Changes[0].New == nil {
		return "", change, errors.New("the diff leaves no new content to check")
	}
	return strings.TrimSpace(excerpt.Text(change.Changes[0].New.Data)), change, nil
}

func (j *textJudge) runCommand(ctx context.Context, text string) trial {
	job := j.job
	job.Stdin = []byte(text)
	run, err := j.verifier.Run(ctx, job)
	if err != nil {
		return trial{Verification: Verification{Verdict: verify.VerdictOf(err), Error: err.Error()}, halt: err}
	}
	stdout := lastChars(run.Stdout, shellTailChars)
	var t trial
	switch {
	case run.Outcome != sandbox.Exited:
		t = failed(verify.Ending(run))
	case run.ExitCode != j.spec.ExpectExitCode:
		t = failed(fmt.Sprintf("%s, and %d was expected", verify.Ending(run), j.spec.ExpectExitCode))
	case !strings.Contains(stdout, j.spec.ExpectStdoutContains):
		t = failed(fmt.Sprintf("the last %d characters of stdout lack %q", shellTailChars, j.spec.ExpectStdoutContains))
	default:
		t = j.search(stdout, "the end of stdout")
	}
	if t.Outcome = run.Outcome; run.Outcome == sandbox.Exited {
		t.ExitCode = &run.ExitCode
	}
	t.Stdout, t.Stderr = lastChars(j.censor.hide(run.Stdout), shellTailChars), lastChars(j.censor.hide(run.Stderr), shellTailChars)
	t.ElapsedMS, t.isolation = run.Elapsed.Milliseconds(), &run.Isolation
	return t
}

func (j *textJudge) search(text, what string) trial {
	matched, err := j.pattern.MatchString(text)
	switch {
	case err != nil: // its message quotes the text
		halt := verify.BadInput(fmt.Errorf("the regex %q took over %v on %s: simplify it", j.spec.regex(), j.pattern.MatchTimeout, what))
		return trial{Verification: Verification{Verdict: verify.Invalid, Error: halt.Error()}, halt: halt}
	case !matched:
		return failed(fmt.Sprintf("%s does not match the regex %s", what, j.spec.regex()))
	}
	return trial{Verification: Verification{Verdict: verify.Pass}}
}

func failed(why string) trial {
	return trial{Verification: Verification{Verdict: verify.Fail, Error: why}}
}
