package hook

import (
	"context"
	"errors"
	"fmt"
	"time"

	"crosscheck/internal/verify"
	"crosscheck/internal/workspace"
)

// maxObjections is how often in a row Claude is sent back. Claude Code itself gives up at 8, with no verdict shown.
const maxObjections = 5

// An Event is what Claude Code writes to a hook's stdin, as far as it matters here.
type Event struct {
	Name      string `json:"hook_event_name"`
	SessionID string `json:"session_id"`
	// Source is why a session starts: startup, clear, resume or compact.
	Source string `json:"source"`
	// SentBack is whether a hook has already kept this turn from ending.
	SentBack bool `json:"stop_hook_active"`
}

// A Reply is what Claude Code reads from a hook's stdout. The zero value lets the turn end.
type Reply struct {
	Decision  string `json:"decision,omitempty"`
	ForClaude string `json:"reason,omitempty"`
	ForUser   string `json:"systemMessage,omitempty"`
}

type conversation struct {
	Checkout string `json:"checkout"`
	Commit   string `json:"commit"`
	BeganMS  int64  `json:"began_ms"`
	// FirstTree is the working tree's hash as the conversation began.
	FirstTree  string    `json:"first_tree,omitempty"`
	Last       judgement `json:"last,omitzero"`
	Objections int       `json:"objections,omitempty"`
}

type judgement struct {
	Tree    string         `json:"tree"`
	Verdict verify.Verdict `json:"verdict"`
	Summary string         `json:"summary"`
	// Retry is set if the operator may mend the cause without touching the tree.
	Retry bool `json:"retry,omitempty"`
}

// Answer reads and stores nothing of a project where the hook is off.
func (g Gate) Answer(ctx context.Context, event Event) (Reply, error) {
	if event.SessionID == "" || event.Name != "SessionStart" && event.Name != "Stop" {
		return Reply{}, errors.New("stdin has no SessionStart or Stop event with a session_id: run this as a Claude Code hook for those two")
	}
	key, talk := keyOf(event.SessionID+"\x00"+g.Root), conversation{Checkout: workspace.Checkout(g.Root)}
	known, err := g.conversations().Get(key, &talk)
	if err != nil {
		return Reply{}, err
	}
	checkout, on, err := g.checkoutAt(talk.Checkout)
	switch {
	case err != nil || !on && !known:
		return Reply{}, err
	case !on:
		return Reply{ForUser: "crosscheck: the hook has been turned off, so this work is not verified."}, g.conversations().Delete(key)
	case !known && event.Name == "SessionStart" && event.Source != "compact":
		head, err := workspace.Head(ctx, g.Root)
		if err != nil {
			return Reply{}, err
		}
		if head.ID != "" { // else, as on an orphan branch, the checkout's commit stands
			talk.Commit, talk.BeganMS = head.ID, time.Now().UnixMilli()
		}
		talk.FirstTree = g.treeHash(ctx)
	}
	if talk.BeganMS < checkout.SetMS {
		talk = conversation{Checkout: checkout.Path, Commit: checkout.Commit, BeganMS: checkout.SetMS, FirstTree: talk.FirstTree}
	}
	var reply Reply
	if event.Name == "Stop" {
		reply = g.stop(ctx, &talk, event.SentBack)
	}
	return reply, g.conversations().Put(key, talk)
}

// treeHash is empty if the tree cannot be read, of which verify then gives the cause.
func (g Gate) treeHash(ctx context.Context) string {
	tree, err := workspace.Take(ctx, g.Root, workspace.Options{Private: g.Private})
	if err != nil {
		return ""
	}
	defer tree.Close()
	return tree.Hash
}

// stop objects once to each tree that does not pass. If Claude then leaves the
// tree as it is, it has given up or explained itself, and the user is told.
func (g Gate) stop(ctx context.Context, talk *conversation, sentBack bool) Reply {
	if !sentBack {
		talk.Objections = 0
	}
	tree := g.treeHash(ctx)
	if tree != "" && tree == talk.FirstTree {
		return Reply{}
	}
	judged := talk.Last.Verdict != "" && talk.Last.Tree == tree
	if judged && tree != "" && talk.Last.Verdict == verify.Pass {
		return Reply{}
	}
	if judged && tree != "" && (sentBack || !talk.Last.Retry) {
		return Reply{ForUser: talk.Last.Summary}
	}

	result, err := g.Verify(ctx, talk.Commit)
	if err != nil {
		result = verify.Result{Verdict: verify.VerdictOf(err), Reason: err.Error()}
	}
	repeated := judged && talk.Last.Verdict == result.Verdict
	talk.Last = judgement{
		Tree: tree, Verdict: result.Verdict, Summary: summary(result, talk.Commit),
		Retry: result.Verdict == verify.Error || result.Verdict == verify.Invalid || result.Approval != nil,
	}
	if result.Verdict == verify.Pass || repeated || talk.Objections == maxObjections {
		return Reply{ForUser: talk.Last.Summary}
	}
	talk.Objections++
	return Reply{Decision: "block", ForClaude: objection(result, talk.Commit)}
}

// Failure is the reply when the hook itself could not work. It must not pass for silence.
func Failure(err error) Reply {
	return Reply{ForUser: fmt.Sprintf("crosscheck: the hook could not run, so nothing is verified: %v", err)}
}
