package hook

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"crosscheck/internal/verify"
	"crosscheck/internal/workspace"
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

// stopEverywhere judges each checkout that the conversation has worked in, up to the first objection.
func (g Gate) stopEverywhere(ctx context.Context, talk *conversation, trusts []trust, event Event) (Reply, error) {
	if err := cmp.Or(g.visit(ctx, talk, g.Root), g.visit(ctx, talk, event.Folder)); err != nil {
		return Reply{}, err
	}
	// A removed worktree is forgotten, but the project's own checkout has to answer for a lost .git.
	hasLiveRoot := slices.ContainsFunc(talk.Standings, func(s *standing) bool { return g.isIn(s) && workspace.IsCheckout(s.Checkout) })
	talk.Standings = slices.DeleteFunc(talk.Standings, func(s *standing) bool {
		return !workspace.IsCheckout(s.Checkout) && (hasLiveRoot || !g.isIn(s))
	})
	if !event.SentBack {
		talk.Objections = 0
	}
	var lines []string
	for _, s := range talk.Standings {
		s.catchUp(ctx, talk, trusts)
		reply := g.stop(ctx, s, event.SentBack, talk.Objections < maxObjections)
		if reply.Decision != "" {
			if talk.Objections++; lines != nil { // or another's pass would be all that the user sees
				reply.ForUser = strings.Join(append(lines, s.Last.Summary), "\n")
			}
			return reply, nil
		}
		if reply.ForUser != "" {
			lines = append(lines, reply.ForUser)
		}
	}
	return Reply{ForUser: strings.Join(lines, "\n")}, nil
}

// stop objects once to each tree that does not pass. If Claude then leaves the
// tree as it is, it has given up or explained itself, and the user is told.
func (g Gate) stop(ctx context.Context, s *standing, sentBack, mayObject bool) Reply {
	tree, _ := g.look(ctx, s.Checkout)
	last := s.Last
	judged := last.Verdict != "" && last.Tree == tree
	switch {
	case tree == "":
	case tree == s.FirstTree:
		if s.Last = (judgement{}); last.Verdict == "" {
			return Reply{}
		}
		return Reply{ForUser: "crosscheck: the working tree is back as the conversation found it, so there is no change to verify."}
	case judged && last.Verdict == verify.Pass:
		return Reply{}
	case judged && (sentBack || !last.Retry):
		return Reply{ForUser: last.Summary}
	}

	result, err := g.Verify(ctx, s.Checkout, s.Commit)
	if err != nil {
		result = verify.Result{Verdict: verify.VerdictOf(err), Reason: err.Error()}
	}
	for _, failure := range result.Failures {
		if failure.Kind == "new" && len(s.Unguarded) < namesKept && !slices.Contains(s.Unguarded, failure.Name) {
			s.Unguarded = append(s.Unguarded, failure.Name)
		}
	}
	s.Last = judgement{
		Tree: tree, Verdict: result.Verdict, Summary: s.summary(result),
		Retry: result.Verdict == verify.Error || result.Verdict == verify.Invalid || result.Approval != nil,
	}
	if result.Verdict == verify.Pass || judged && last.Verdict == result.Verdict || !mayObject {
		return Reply{ForUser: s.Last.Summary}
	}
	return Reply{Decision: "block", ForClaude: s.objection(result)}
}
