// Package review has models review a change, and runs the tests that they offer as proof.
//
// Start with [Workflow.Review]. Reproduced means that a test fails on the change
// and passes without it, or with a fix. It does not mean that the test expects
// the right thing. A review that lacks a reviewer, a file or a run never passes.
// No file is edited.
package review

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"crosscheck/internal/claims"
	"crosscheck/internal/consult"
	"crosscheck/internal/excerpt"
	"crosscheck/internal/parallel"
	"crosscheck/internal/patch"
	"crosscheck/internal/project"
	"crosscheck/internal/scores"
	"crosscheck/internal/verify"
	"crosscheck/panel"
)

// A Workflow joins the models to the sandbox, for one call. No pointer may be nil.
type Workflow struct {
	consult.Caller
	Verifier *verify.Verifier
	Claims   *claims.Graph
	Scores   *scores.Board
	// Reviewers are who is asked, one at least, and Seating says who was left out.
	Reviewers []panel.Member
	Seating   []string
	// Absent says which of the configured reviewers cannot be asked. It is a gap if the review gates.
	Absent string
	// Session is where the claims go.
	Session string
}

// A run is the state of one review.
type run struct {
	Workflow
	*prover
	in     Input
	result Result
}

// Review needs an input that has passed [Input.Check]. Bad input and outages are results too.
func (w Workflow) Review(ctx context.Context, in Input) Result {
	r := &run{Workflow: w, in: in, result: blank()}
	if err := r.review(ctx); err != nil {
		return r.result.stopped(err)
	}
	return r.result.summarised()
}

func (r *run) review(ctx context.Context) error {
	in, members := r.in, r.Reviewers
	opened, err := r.Verifier.Open(ctx, verify.Input{
		Dir: in.Dir, Base: in.Base, Cmd: in.Cmd, Image: in.Image, TimeoutS: in.TimeoutS, MemoryMB: in.MemoryMB,
	}, in.Patch != nil, r.Progress)
	if err != nil {
		return err
	}
	defer opened.Close()
	if err := r.readChange(opened); err != nil {
		return err
	}
	brief, err := r.brief(ctx, len(members))
	if err != nil {
		return err
	}
	if err := r.runOwnTests(ctx); err != nil {
		return err
	}
	// A name alone can show a fault, as that of a compiled module beside its source does.
	if len(brief.view.listings)+len(brief.view.onlyNamed) == 0 {
		return nil
	}
	brief.own = r.own
	if in.FailOn != nil {
		r.result.addGap(r.Absent)
	}

	ctx = consult.Lend(ctx, consult.ViewOf(opened.Snapshot, r.applied.Changes...))
	opinions := make([]opinion, len(members))
	request := panel.Request{System: system, Prompt: brief.prompt(), Fresh: in.Fresh, AtOnce: len(members)}
	var asking parallel.Group
	for i, member := range members {
		asking.Go(func() { opinions[i] = r.opinionOf(ctx, member, request) })
	}
	asking.Wait()
	r.conclude(ctx, opinions)
	return context.Cause(ctx)
}

func (r *run) readChange(opened *verify.Project) (err error) {
	if opened.Commit == "" && r.in.Patch == nil {
		return invalid("%s has no commit to compare with: commit the code as it was, or give the change as patch", opened.Dir)
	}
	if opened.Commit != "" {
		r.result.TrustedCommit = &opened.Commit
	}
	var applied patch.Applied
	if r.in.Patch != nil {
		if applied, err = opened.ApplyGiven(*r.in.Patch); err != nil {
			return err
		}
	}
	trusted, paths, err := opened.Difference(applied)
	if err != nil {
		return err
	}
	if paths = append(paths, addedWithAKey(opened.Withheld, trusted)...); len(paths) == 0 {
		return invalid("there is no change to review: nothing that may be shown differs from the trusted commit (to review a branch, give the one that it left as base)")
	}
	c, err := readChange(opened.With(applied), trusted, paths)
	if err != nil {
		return err
	}
	c.prefix, c.hide = opened.Prefix, r.Verifier.Redactor.Credentials
	r.prover, r.result.ChangedFiles = newProver(opened, applied, c), len(paths)
	return nil
}

// brief gathers all that reviewers are told, but for how the project's own tests did.
func (r *run) brief(ctx context.Context, reviewers int) (briefing, error) {
	c := r.change
	wanted, err := r.in.wanted(c)
	if err != nil {
		return briefing{}, err
	}
	named, err := excerpt.Gather(ctx, excerpt.Project{Snapshot: r.project.Snapshot, Disk: excerpt.Disk{Roots: r.project.Roots()}}, r.in.Files)
	if err != nil {
		return briefing{}, err
	}
	// A byte for each token of a reviewer's share leaves room for its reply, and for a repair.
	comfortable := min(maxShownBytes, r.Budget.Report().TokenCap/reviewers) - excerpt.Size(named)
	b := briefing{intent: r.in.Intent, view: c.view(wanted, comfortable), paths: c.after.Paths(), guide: r.project.TestFileGuide(r.applied)}
	shown := map[string]bool{}
	for _, file := range named {
		current, err := c.after.Read(file.Name)
		if err != nil || !slices.ContainsFunc(r.applied.Changes, func(p patch.Change) bool { return p.Path == file.Name }) {
			current = patch.File{Data: []byte(file.Text)}
		}
		b.others, shown[file.Name] = append(b.others, numbered(file.Name, c.lines(&current))), true
	}
	skip := func(name string) bool { return shown[name] || matches(r.in.Exclude, name) }
	b.others = append(b.others, c.related(b.view, skip, comfortable-b.view.size())...)

	for _, left := range b.view.leftOut[:min(len(b.view.leftOut), maxPathsListed)] {
		r.result.LeftOut = append(r.result.LeftOut, Omission{c.prefix + left.File, left.Reason})
	}
	if unseen := b.view.unseen; len(unseen) > 0 {
		r.result.addGap(fmt.Sprintf("no reviewer saw %s (left_out says why): review the change in parts with paths, or name what needs no review in exclude", listOf(unseen)))
	}
	r.result.Unprovable = unprovable(b.view)
	for _, name := range b.view.onlyNamed {
		r.result.onlyNamed = append(r.result.onlyNamed, c.prefix+name)
	}
	return b, nil
}

// unprovable lists the kinds of changed source in which no reviewer's test can be run.
func unprovable(v view) (extensions []string) {
	for _, l := range v.listings {
		provable := slices.Contains([]string{"", project.Go, project.Python, project.Node}, project.SourceLanguage(l.Path))
		if !provable && !slices.Contains(extensions, path.Ext(l.Path)) {
			extensions = append(extensions, path.Ext(l.Path))
		}
	}
	return extensions
}

// runOwnTests finds a sandbox that cannot run tests before any model is paid.
func (r *run) runOwnTests(ctx context.Context) error {
	r.Progress("running the project's own tests on the change")
	text := *cmp.Or(r.in.Patch, new(""))
	own := r.project.JudgeWithReceipt(ctx, r.applied, text)
	r.own = own
	r.result.OwnTests = &OwnTests{own.Verdict, own.Reason, own.Receipt}
	r.result.Approval, r.result.Notices, r.result.Notes = own.Approval, own.Notices, slices.Concat(r.Seating, own.Notes)
	r.result.Withheld, r.result.Isolation = own.Withheld, own.Isolation
	switch {
	case own.Verdict == verify.Error:
		return fmt.Errorf("no test can be run, so no model was asked: %s", strings.TrimSpace(own.Reason+"\n"+tail(r.change.hide(own.Output))))
	case own.Approval != nil:
		return fmt.Errorf("set-up waits for the operator, so no model was asked: %s", own.Reason)
	case own.Verdict == verify.Invalid && (r.in.Cmd != nil || r.in.Image != ""): // otherwise the project may just have no tests yet
		return verify.BadInput(errors.New(own.Reason))
	}
	return nil
}

// conclude turns the reviewers' opinions into findings, claims and scores.
func (r *run) conclude(ctx context.Context, opinions []opinion) {
	var reports []*report
	for _, o := range opinions {
		reports, r.result.Panel, r.result.Rejected = append(reports, o.reports...), append(r.result.Panel, o.Reviewer), append(r.result.Rejected, o.rejected...)
		r.result.addGap(o.gap)
	}
	for _, one := range reports {
		r.result.addGap(one.outcome.gap)
	}
	groups := r.merge(ctx, reports)
	r.result.Patch = r.testsPatch(ctx, groups)
	gate, _ := parseGate(r.in.FailOn) // Check has refused a bad one
	onLine := map[string]int{}
	for _, g := range groups {
		f, line := g.finding(r.change.prefix), g[0].at.lineHash()
		onLine[line]++
		f.Fingerprint, f.Blocking = fmt.Sprintf("%s:%d", line, onLine[line]), gate.blocks(f)
		r.result.Findings = append(r.result.Findings, f)
	}
	if ctx.Err() == nil {
		r.record(groups, opinions)
	}
}
