package hook

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"crosscheck/internal/workspace"
)

// An Event is what Claude Code writes to a hook's stdin, as far as it matters here.
type Event struct {
	Name      string `json:"hook_event_name"`
	SessionID string `json:"session_id"`
	// Folder is where Claude is working now.
	Folder string `json:"cwd"`
	// Source is why a session starts: startup, clear, fork, resume or compact.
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

// A conversation is kept for each checkout that it has worked in.
type conversation struct {
	Checkout string `json:"checkout"`
	Commit   string `json:"commit"`
	BeganMS  int64  `json:"began_ms"`
	// FirstTree is the working tree's hash as the conversation began, and Uncommitted how it differed from Commit.
	FirstTree   string    `json:"first_tree,omitempty"`
	Uncommitted []string  `json:"uncommitted,omitempty"`
	Last        judgement `json:"last,omitzero"`
	Objections  int       `json:"objections,omitempty"`
	// Unguarded names the tests that have failed, and that Commit lacks.
	Unguarded []string `json:"unguarded,omitempty"`
	// OtherHeads has the commit of each other checkout as the conversation began, and Visited those in which it has ended a turn.
	OtherHeads map[string]string `json:"other_heads,omitempty"`
	Visited    []string          `json:"visited,omitempty"`
}

// Answer stores nothing and says nothing where the hook is off.
func (g Gate) Answer(ctx context.Context, event Event) (Reply, error) {
	if event.SessionID == "" || event.Name != "SessionStart" && event.Name != "Stop" {
		return Reply{}, errors.New("stdin has no SessionStart or Stop event with a session_id: run this as a Claude Code hook for those two")
	}
	name, talk, known, err := g.recall(ctx, event.SessionID)
	if err != nil {
		return Reply{}, err
	}
	checkout, on, err := g.checkoutAt(ctx, talk.Checkout)
	switch {
	case err != nil || !on && !known:
		return Reply{}, err
	case !on:
		return Reply{ForUser: "crosscheck: the hook has been turned off, so this work is not verified."}, g.conversations().Delete(keyOf(name))
	case !known:
		if err := g.begin(ctx, name, &talk, event); err != nil {
			return Reply{}, err
		}
	}
	talk.catchUp(checkout)
	var reply Reply
	if event.Name == "Stop" {
		reply, err = g.stopEverywhere(ctx, name, &talk, event)
	}
	return reply, errors.Join(err, g.conversations().Put(keyOf(name), talk))
}

// recall finds a session's record by its folder, which outlasts a deleted .git, or
// else by its repository, since it may be resumed in another folder of that.
func (g Gate) recall(ctx context.Context, session string) (name string, talk conversation, known bool, err error) {
	here := workspace.Checkout(g.Root)
	name, talk = session+"\x00"+g.Root, conversation{Checkout: here}
	if known, err = g.conversations().Get(keyOf(name), &talk); known || err != nil {
		return name, talk, known, err
	}
	if moved, err := g.origins().Get(originKey(ctx, session, here), &name); !moved || err != nil {
		return name, talk, false, err
	}
	known, err = g.conversations().Get(keyOf(name), &talk)
	if !isCheckout(talk.Checkout) { // it began in a worktree that has been removed
		talk.Checkout = here
	}
	return name, talk, known, err
}

func originKey(ctx context.Context, session, checkout string) string {
	return keyOf(session + "\x00" + mainOf(ctx, checkout))
}

// begin trusts HEAD only in a conversation that has no past. Any other is held to the checkout's commit.
func (g Gate) begin(ctx context.Context, name string, talk *conversation, event Event) error {
	if event.Name == "SessionStart" && event.Source != "resume" && event.Source != "compact" {
		head, err := workspace.Head(ctx, talk.Checkout)
		if err != nil {
			return err
		}
		if head.ID != "" { // else, as on an orphan branch, the checkout's commit stands
			talk.Commit, talk.BeganMS = head.ID, time.Now().UnixMilli()
		}
		talk.FirstTree, talk.Uncommitted = g.look(ctx, talk.Checkout)
		if talk.OtherHeads, err = workspace.OtherHeads(ctx, talk.Checkout); err != nil {
			return err
		}
	}
	return g.origins().Put(originKey(ctx, event.SessionID, talk.Checkout), name)
}

// catchUp takes the operator's commit, if that is newer or there is no other.
func (talk *conversation) catchUp(c Checkout) {
	if talk.Commit != "" && talk.BeganMS >= c.SetMS {
		return
	}
	if talk.BeganMS = c.SetMS; talk.Commit == c.Commit {
		return
	}
	// The first tree may lack tests that are trusted now, so going back to it is a change.
	*talk = conversation{
		Checkout: c.Path, Commit: c.Commit, BeganMS: c.SetMS, OtherHeads: talk.OtherHeads, Visited: talk.Visited,
		Uncommitted: slices.DeleteFunc(talk.Uncommitted, func(path string) bool { return !slices.Contains(c.Uncommitted, path) }),
	}
}

// Failure is the reply when the hook itself could not work. It must not pass for silence.
func Failure(err error) Reply {
	return Reply{ForUser: fmt.Sprintf("crosscheck: the hook could not run, so nothing is verified: %v", err)}
}
