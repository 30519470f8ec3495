package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"crosscheck/internal/environment"
	"crosscheck/internal/phrase"
	"crosscheck/internal/project"
)

// addApproval keeps a run without the change's dependencies from passing, and
// asks for what the operator could allow.
func (p *Project) addApproval(r *Result, all []judged) {
	var wanted []environment.Wanted
	var doubts []string
	lacksTokens := false
	for _, j := range all {
		if j.doubt != nil && !slices.Contains(r.Flags, *j.doubt) {
			r.Flags, doubts = append(r.Flags, *j.doubt), append(doubts, j.doubt.Detail)
		}
		if j.wanted != nil {
			wanted = append(wanted, *j.wanted)
		}
		if failure, ok := errors.AsType[*environment.Failure](j.err); ok && failure.WithoutTokens {
			lacksTokens, wanted = true, append(wanted, p.want(project.Recipe{}, j.Recipe))
		}
	}
	if len(doubts) > 0 {
		r.Reason += ". That was with the trusted commit's dependencies, and so cannot pass: " + phrase.List(doubts, 2)
		if r.Verdict == Pass {
			r.Verdict = Suspect
		}
	}
	if lacksTokens {
		r.Reason += ". Set-up had no tokens, since its inputs are on no trusted ref (setup.trusted_refs)"
	}
	if len(wanted) == 0 {
		return
	}
	request, err := p.verifier.Approvals.Ask(p.whole.Dir, wanted)
	if err != nil {
		r.Reason += fmt.Sprintf(". The request for approval could not be stored: %v", err)
		return
	}
	r.Approval = &Approval{Hash: request.Hash, Command: "crosscheck approve " + request.Hash}
	r.Reason += ". To allow it, the operator runs `" + r.Approval.Command + "`"
}

func (p *Project) isApproved(r project.Recipe) (bool, error) {
	if p.verifier.Operator.ApproveDependencies {
		return true, nil
	}
	return p.verifier.Approvals.Granted(r)
}

func (p *Project) want(trusted, wanted project.Recipe) environment.Wanted {
	w := environment.Want(trusted, wanted, cmp.Or(wanted.Image, wanted.Dockerfile, p.verifier.Environments.DefaultImage(wanted)))
	w.Diff = p.verifier.Redactor.Keys(w.Diff)
	return w
}

// mayHaveTokens reports whether the operator has approved the recipe, or one of
// the trusted refs has it. An image that only a caller named is on no ref.
func (p *Project) mayHaveTokens(ctx context.Context, r project.Recipe, approved bool) (bool, error) {
	if approved {
		return true, nil
	}
	if granted, err := p.verifier.Approvals.Granted(r); granted || err != nil {
		return granted, err
	}
	commits, err := p.whole.Vouched(ctx, p.verifier.Environments.Settings.TrustedRefs)
	for _, commit := range commits {
		tree, planner := project.NewTree(commit), p.planner
		planner.Image, planner.File = p.verifier.Operator.Image, project.File{}
		if name := project.FindFile(tree, planner.Dir); name != "" {
			data, _ := tree.Read(name) // a broken file vouches only for what detection finds
			planner.File, _ = project.ParseFile(name, data)
		}
		if slices.ContainsFunc(planner.Plan(tree), func(s project.Suite) bool { return s.Recipe.Hash() == r.Hash() }) {
			return true, nil
		}
	}
	return false, err
}
