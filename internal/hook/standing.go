package hook

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"

	"crosscheck/internal/workspace"
)

// A standing is a conversation's record of one checkout that it has worked in.
type standing struct {
	Checkout string `json:"checkout"`
	// Commit is the one that it is held to. SinceMS is when the operator last chose that, or the conversation began.
	Commit  string `json:"commit"`
	SinceMS int64  `json:"since_ms"`
	// FirstTree is the working tree's hash before Claude's work, if that is known, and Uncommitted how it differed from Commit.
	FirstTree   string    `json:"first_tree,omitempty"`
	Uncommitted []string  `json:"uncommitted,omitempty"`
	Last        judgement `json:"last,omitzero"`
	// Unguarded names the tests that have failed, and that Commit lacks.
	Unguarded []string `json:"unguarded,omitempty"`
}

// visit puts the checkout around a folder first, if it is one of the conversation's repository.
func (g Gate) visit(ctx context.Context, talk *conversation, folder string) error {
	if !filepath.IsAbs(folder) {
		return nil
	}
	folder, _ = filepath.EvalSymlinks(folder)
	if folder == "" || workspace.Repository(ctx, folder) != talk.Repository {
		return nil
	}
	s := &standing{Checkout: workspace.Checkout(folder), SinceMS: talk.BeganMS}
	if i := slices.IndexFunc(talk.Standings, func(known *standing) bool { return known.Checkout == s.Checkout }); i >= 0 {
		s = talk.Standings[i]
		talk.Standings = slices.Delete(talk.Standings, i, i+1)
	} else {
		head, err := workspace.Head(ctx, s.Checkout)
		if err != nil {
			return err
		}
		s.Commit = talk.firstCommitOf(ctx, s.Checkout)
		if tree, uncommitted := g.look(ctx, s.Checkout); head.ID == s.Commit && len(uncommitted) == 0 {
			s.FirstTree = tree
		}
	}
	talk.Standings = slices.Insert(talk.Standings, 0, s)
	return nil
}

// firstCommitOf is where an older checkout stood, or where a newer worktree left the conversation's history.
func (talk *conversation) firstCommitOf(ctx context.Context, checkout string) string {
	if commit := talk.OtherHeads[checkout]; commit != "" {
		return commit
	}
	made := workspace.FirstHead(ctx, checkout)
	if made == "" || !talk.SawStart { // with no start seen, the checkout may be old
		return talk.Commit
	}
	fork, _ := workspace.MergeBase(ctx, checkout, made, talk.Commit)
	return cmp.Or(fork, talk.Commit)
}

// catchUp takes what the operator has trusted in this checkout. Then it moves up to any
// later commit that the conversation trusts and HEAD has taken in, as by a merge.
func (s *standing) catchUp(ctx context.Context, talk *conversation, trusts []trust) {
	trusted := []string{talk.Commit}
	for _, t := range trusts {
		if t.SetMS > talk.BeganMS {
			trusted = append(trusted, t.Commit)
		}
		if t.Checkout == s.Checkout && t.SetMS > s.SinceMS {
			s.take(t)
		}
	}
	for _, commit := range trusted {
		if commit != s.Commit && s.leadsTo(ctx, s.Commit, commit) && s.leadsTo(ctx, commit, "HEAD") {
			s.Commit, s.Last = commit, judgement{}
		}
	}
}

// leadsTo is false too for a commit that git has lost.
func (s *standing) leadsTo(ctx context.Context, earlier, later string) bool {
	shared, _ := workspace.MergeBase(ctx, s.Checkout, earlier, later)
	return shared == earlier
}

func (s *standing) take(t trust) {
	if s.SinceMS = t.SetMS; s.Commit == t.Commit {
		return
	}
	// The first tree may lack tests that are trusted now, so going back to it is a change.
	*s = standing{
		Checkout: s.Checkout, Commit: t.Commit, SinceMS: t.SetMS,
		Uncommitted: slices.DeleteFunc(s.Uncommitted, func(path string) bool { return !slices.Contains(t.Uncommitted, path) }),
	}
}
