package hook

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"crosscheck/internal/workspace"
)

// An Event is what Claude Code writes to a hook's stdin, as far as it matters here.
type Event struct {
	Name      string `json:"hook_event_name"`
	SessionID string `json:"session_id"`
	// Folder is where Claude is working now.
	Folder string `json:"cwd"`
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
}

// Answer stores nothing and says nothing where the hook is off.
func (g Gate) Answer(ctx context.Context, event Event) (Reply, error) {
	if event.SessionID == "" || event.Name != "SessionStart" && event.Name != "Stop" {
		return Reply{}, errors.New("stdin has no SessionStart or Stop event with a session_id: run this as a Claude Code hook for those two")
	}
	name, talk := event.SessionID+"\x00"+g.Root, conversation{Checkout: workspace.Checkout(g.Root)}
	known, err := g.conversations().Get(keyOf(name), &talk)
	if err != nil {
		return Reply{}, err
	}
	checkout, on, err := g.checkoutAt(ctx, talk.Checkout)
	switch {
	case err != nil || !on && !known:
		return Reply{}, err
	case !on:
		return Reply{ForUser: "crosscheck: the hook has been turned off, so this work is not verified."}, g.conversations().Delete(keyOf(name))
	case !known && event.Name == "SessionStart" && event.Source != "compact":
		if err := g.begin(ctx, &talk); err != nil {
			return Reply{}, err
		}
	}
	talk.catchUp(checkout)
	if event.Name == "SessionStart" {
		return Reply{}, g.conversations().Put(keyOf(name), talk)
	}
	here := g.stop(ctx, &talk, event.SentBack)
	if err := g.conversations().Put(keyOf(name), talk); err != nil {
		return Reply{}, err
	}
	there, err := g.stopInWorktree(ctx, name, talk, event)
	return Reply{
		Decision: cmp.Or(here.Decision, there.Decision), ForClaude: cmp.Or(there.ForClaude, here.ForClaude),
		ForUser: strings.TrimSpace(there.ForUser + "\n" + here.ForUser),
	}, err
}

func (g Gate) begin(ctx context.Context, talk *conversation) error {
	head, err := workspace.Head(ctx, talk.Checkout)
	if head.ID != "" { // else, as on an orphan branch, the checkout's commit stands
		talk.Commit, talk.BeganMS = head.ID, time.Now().UnixMilli()
	}
	talk.FirstTree, talk.Uncommitted = g.look(ctx, talk.Checkout)
	return err
}

// catchUp takes the operator's commit, if that is newer or there is no other.
func (talk *conversation) catchUp(c Checkout) {
	if talk.Commit == "" || talk.BeganMS < c.SetMS {
		*talk = conversation{Checkout: c.Path, Commit: c.Commit, BeganMS: c.SetMS, FirstTree: talk.FirstTree}
	}
}

// stopInWorktree judges another checkout of the repository, if Claude has moved to one.
func (g Gate) stopInWorktree(ctx context.Context, name string, first conversation, event Event) (Reply, error) {
	var path string
	if folder, err := filepath.EvalSymlinks(event.Folder); err == nil && filepath.IsAbs(folder) {
		path = workspace.Checkout(folder)
	}
	if path == "" || path == first.Checkout || mainOf(ctx, path) != mainOf(ctx, first.Checkout) {
		return Reply{}, nil
	}
	key, talk := keyOf(name+"\x00"+path), conversation{Checkout: path, Commit: first.Commit, BeganMS: first.BeganMS, FirstTree: first.FirstTree}
	checkout, _, err := g.checkoutAt(ctx, path)
	if err == nil {
		_, err = g.conversations().Get(key, &talk)
	}
	if err != nil {
		return Reply{}, err
	}
	talk.catchUp(checkout)
	reply := g.stop(ctx, &talk, event.SentBack)
	return reply, g.conversations().Put(key, talk)
}

// Failure is the reply when the hook itself could not work. It must not pass for silence.
func Failure(err error) Reply {
	return Reply{ForUser: fmt.Sprintf("crosscheck: the hook could not run, so nothing is verified: %v", err)}
}
