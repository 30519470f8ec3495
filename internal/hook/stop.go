package hook

import (
	"context"
	"slices"

	"crosscheck/internal/verify"
)

const (
	// maxObjections is how often in a row Claude is sent back. Claude Code itself gives up at 8, with no verdict shown.
	maxObjections = 5
	// namesKept bounds a record's lists, which serve only for a caveat.
	namesKept = 100
)

type judgement struct {
	Tree    string         `json:"tree"`
	Verdict verify.Verdict `json:"verdict"`
	Summary string         `json:"summary"`
	// Retry is set if the operator may mend the cause without touching the tree.
	Retry bool `json:"retry,omitempty"`
}

// look returns no hash if the tree cannot be read, of which verify then gives the cause.
func (g Gate) look(ctx context.Context, checkout string) (hash string, uncommitted []string) {
	tree, err := g.Take(ctx, checkout)
	if err != nil {
		return "", nil
	}
	defer tree.Close()
	changed := tree.Changed(nil)
	return tree.Hash, changed[:min(len(changed), namesKept)]
}

// stop objects once to each tree that does not pass. If Claude then leaves the
// tree as it is, it has given up or explained itself, and the user is told.
func (g Gate) stop(ctx context.Context, talk *conversation, sentBack bool) Reply {
	if !sentBack {
		talk.Objections = 0
	}
	tree, _ := g.look(ctx, talk.Checkout)
	last := talk.Last
	judged := last.Verdict != "" && last.Tree == tree
	switch {
	case tree == "":
	case tree == talk.FirstTree:
		if talk.Last = (judgement{}); last.Verdict == "" {
			return Reply{}
		}
		return Reply{ForUser: "crosscheck: the working tree is back as the conversation found it, so there is no change to verify."}
	case judged && last.Verdict == verify.Pass:
		return Reply{}
	case judged && (sentBack || !last.Retry):
		return Reply{ForUser: last.Summary}
	}

	result, err := g.Verify(ctx, talk.Checkout, talk.Commit)
	if err != nil {
		result = verify.Result{Verdict: verify.VerdictOf(err), Reason: err.Error()}
	}
	for _, failure := range result.Failures {
		if failure.Kind == "new" && len(talk.Unguarded) < namesKept && !slices.Contains(talk.Unguarded, failure.Name) {
			talk.Unguarded = append(talk.Unguarded, failure.Name)
		}
	}
	talk.Last = judgement{
		Tree: tree, Verdict: result.Verdict, Summary: talk.summary(result),
		Retry: result.Verdict == verify.Error || result.Verdict == verify.Invalid || result.Approval != nil,
	}
	if result.Verdict == verify.Pass || judged && last.Verdict == result.Verdict || talk.Objections == maxObjections {
		return Reply{ForUser: talk.Last.Summary}
	}
	talk.Objections++
	return Reply{Decision: "block", ForClaude: talk.objection(result)}
}
