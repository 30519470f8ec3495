package solve

import (
	"context"
	"errors"
	"strings"

	"crosscheck/internal/excerpt"
	"crosscheck/internal/patch"
	"crosscheck/internal/verify"
	"crosscheck/internal/workspace"
	"crosscheck/panel"
	"crosscheck/sandbox"
)

// The default limits of a shell verifier, which are crosscheck-agent's.
const (
	ShellTimeoutS = 10
	ShellMemoryMB = 256
)

// A Task is a problem that somebody else asks the models about.
type Task struct {
	// Input has passed [Input.Check]. Its choice of providers, strategy and attempts is ignored.
	Input Input
	// Hidden are hidden tests, by their paths in the folder under test. A shell
	// verifier's command finds them in its otherwise empty folder.
	Hidden map[string]patch.File
	// Tree, if set, stands in for the disk where a verifier takes no snapshot.
	Tree *workspace.Snapshot
}

// A Problem is ready to be put to models, and to judge their replies. It is safe for concurrent use.
type Problem struct {
	in     Input
	judge  judge
	files  []excerpt.File
	censor *censor
	// project and baseline, the run on the unchanged tree, are a tests verifier's.
	project  *verify.Project
	baseline *trial
}

// A judge is one kind of verifier, set up for one problem.
type judge interface {
	// brief tells the model what to send, and how that will be judged.
	brief() string
	// candidates returns the parts of a reply to try, likeliest first. There is at least one.
	candidates(reply string) []candidate
	// resolve runs nothing. Its error is the candidate's fault, and goes to refuse.
	resolve(c candidate) (proposal, error)
	refuse(ctx context.Context, c candidate, err error) trial
	run(ctx context.Context, p proposal) trial
}

// A proposal is what a candidate amounts to. Two with the same input and diff are identical.
type proposal struct {
	// input is the text that a shell or regex verifier gets.
	input, diff string
	change      patch.Applied
	// doubt is what a reader should check if it passes.
	doubt string
}

// A trial is a candidate that has been judged.
type trial struct {
	candidate
	proposal
	Verification
	// halt is set if the verifier failed, and not the proposal.
	halt error
	// isolation is nil if nothing ran.
	isolation *sandbox.Isolation
	// notes say what its receipt lacks.
	notes []string
	// sameAs is the attempt that made the run, if that is another.
	sameAs int
	// describe adds to the result what this trial shows.
	describe func(*Result)
}

// refused is the trial of a proposal that could not be run.
func refused(err error) trial {
	return trial{Verification: Verification{Verdict: verify.Invalid, Error: err.Error()}}
}

// Open does all that comes before the first question to a model. The problem
// writes no receipts. [verify.VerdictOf] tells bad input from a broken sandbox.
func Open(ctx context.Context, v *verify.Verifier, task Task, progress func(string)) (*Problem, error) {
	unrecorded := *v
	unrecorded.Receipts = verify.Receipts{}
	p, err := open(ctx, &unrecorded, task, progress)
	if err != nil {
		p.Close()
		return nil, err
	}
	p.Request() // the censor has to know whether the prompt hides anything
	return p, nil
}

// open returns a problem even with an error, for what it has found by then.
func open(ctx context.Context, v *verify.Verifier, task Task, progress func(string)) (*Problem, error) {
	p := &Problem{in: task.Input, censor: &censor{redactor: v.Redactor}}
	if p.in.Verifier.Kind == Tests {
		return p, p.openTests(ctx, v, task, progress)
	}
	return p, p.openText(ctx, v, task, progress)
}

// Close frees the snapshot.
func (p *Problem) Close() {
	if p.project != nil {
		p.project.Close()
	}
}

// Request is the first attempt's, with no offer of more files.
func (p *Problem) Request() panel.Request {
	return panel.Request{System: systemPrompt, Prompt: p.prompt(&lane{}, "")}
}

// TreeHash is that of a tests verifier's snapshot, and otherwise empty.
func (p *Problem) TreeHash() string {
	if p.project == nil {
		return ""
	}
	return p.project.Hash
}

// Judged is what became of a reply.
type Judged struct {
	Proposal string
	// Diff is empty if the proposal changes no file, or did not apply.
	Diff         string
	GaveUp       bool
	Verification Verification
	// Isolation is nil if nothing ran.
	Isolation *sandbox.Isolation
}

// Judge runs one proposal of a reply, so that offering several gains nothing.
// An error means that there is no verdict.
func (p *Problem) Judge(ctx context.Context, reply string) (Judged, error) {
	if why, gaveUp := givesUp(reply); gaveUp {
		return Judged{GaveUp: true, Verification: Verification{Kind: p.in.Verifier.Kind, Error: "gave up: " + why}}, nil
	}
	settled := p.tryFinal(ctx, reply, p.judge.run)
	judged := Judged{Proposal: settled.text, Diff: settled.diff, Verification: settled.Verification, Isolation: settled.isolation}
	if _, waits := errors.AsType[approvalNeeded](settled.halt); waits {
		return judged, nil
	}
	return judged, settled.halt
}

// Untouched judges doing nothing: the unchanged tree, the target as it is, or no text at all.
func (p *Problem) Untouched(ctx context.Context) (Verification, error) {
	j, takesText := p.judge.(*textJudge)
	if !takesText {
		return p.baseline.Verification, nil
	}
	var nothing proposal
	if j.target != nil && j.target.old != nil {
		nothing.input = strings.TrimSpace(excerpt.Text(j.target.old.Data))
	}
	t := j.run(ctx, nothing)
	t.Kind, t.Passed = p.in.Verifier.Kind, t.Verdict == verify.Pass
	return t.Verification, t.halt
}

func (p *Problem) tryCandidate(ctx context.Context, c candidate, run func(context.Context, proposal) trial) (tried trial, ran bool) {
	resolved, err := p.judge.resolve(c)
	if err != nil {
		tried = p.judge.refuse(ctx, c, err)
	} else {
		tried = run(ctx, resolved)
		tried.proposal = resolved
	}
	tried.candidate, tried.Kind, tried.Passed = c, p.in.Verifier.Kind, tried.Verdict == verify.Pass
	return tried, err == nil
}

// tryFinal stops at the first candidate that can be run, whatever its verdict.
func (p *Problem) tryFinal(ctx context.Context, reply string, run func(context.Context, proposal) trial) (refusal trial) {
	for i, c := range p.finalCandidates(reply) {
		tried, ran := p.tryCandidate(ctx, c, run)
		if ran || tried.halt != nil {
			return tried
		}
		if i == 0 {
			refusal = tried
		}
	}
	return refusal
}

// tryReply returns the trial that settles a reply, and all that were made.
func (p *Problem) tryReply(ctx context.Context, reply string, run func(context.Context, proposal) trial) (settled trial, all []trial) {
	for _, c := range p.judge.candidates(reply) {
		tried, _ := p.tryCandidate(ctx, c, run)
		if all = append(all, tried); tried.Passed || tried.halt != nil {
			return tried, all
		}
		// One that ran has more to tell than one that did not apply.
		if settled.Verdict == "" || settled.Verdict == verify.Invalid && tried.Verdict != verify.Invalid {
			settled = tried
		}
	}
	return settled, all
}
