package solve

import (
	"context"
	"fmt"

	"crosscheck/internal/strictjson"
	"crosscheck/internal/verify"
	"crosscheck/sandbox"
)

// A shellResult is what a receipt records of a shell verifier's run.
type shellResult struct {
	Verification
	Isolation *sandbox.Isolation `json:"isolation"`
}

// runWithReceipt is runCommand, for a verdict that can be checked and rerun.
func (j *textJudge) runWithReceipt(ctx context.Context, text string) (t trial) {
	id, notes, err := j.verifier.ShellWithReceipt(ctx, text, func(ctx context.Context) verify.Shell {
		t = j.runCommand(ctx, text)
		t.Kind, t.Passed = Shell, t.Verdict == verify.Pass
		return verify.Shell{Verdict: t.Verdict, Arguments: j.spec, Result: shellResult{t.Verification, t.isolation}, Output: t.Stdout + t.Stderr}
	})
	if err != nil {
		t = trial{Verification: Verification{Kind: Shell, Verdict: verify.Error, Error: err.Error()}, halt: err}
	}
	t.Receipt, t.notes = id, notes
	return t
}

// RerunShell is for [verify.Rerun.Shell].
func RerunShell(ctx context.Context, v *verify.Verifier, arguments []byte, proposal string, progress func(string)) (any, error) {
	var task Task
	err := strictjson.Decode(arguments, &task.Input.Verifier)
	if task.Input.Verifier.Kind = Shell; err == nil {
		err = task.Input.Verifier.check()
	}
	if err != nil {
		return nil, verify.BadInput(fmt.Errorf("the rerun's arguments: %w", err))
	}
	p, err := open(ctx, v, task, progress)
	if err != nil {
		return nil, err
	}
	t := p.judge.(*textJudge).runWithReceipt(ctx, proposal)
	return shellResult{t.Verification, t.isolation}, nil
}

// refuse is refused, with a receipt.
func (j *testsJudge) refuse(ctx context.Context, c candidate, err error) trial {
	t, got := refused(err), j.project.RefuseWithReceipt(ctx, c.text, verify.BadInput(err))
	t.Receipt = got.Receipt
	return t
}
