package hook

import (
	"cmp"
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

// A conversation is one session's work in one repository.
type conversation struct {
	Repository string `json:"repository"`
	// Commit was HEAD in the checkout where it began, at BeganMS. Unless SawStart, they are the operator's last choice.
	Commit   string `json:"commit"`
	BeganMS  int64  `json:"began_ms"`
	SawStart bool   `json:"saw_start"`
	// OtherHeads has the commit of each other checkout then.
	OtherHeads map[string]string `json:"other_heads,omitempty"`
	// Standings begin with the checkout where Claude was last.
	Standings  []*standing `json:"standings"`
	Objections int         `json:"objections,omitempty"`
	ToldOff    bool        `json:"told_off,omitempty"`
}

// Answer stores nothing and says nothing where the hook is off.
func (g Gate) Answer(ctx context.Context, event Event) (reply Reply, err error) {
	if event.SessionID == "" || event.Name != "SessionStart" && event.Name != "Stop" {
		return Reply{}, errors.New("stdin has no SessionStart or Stop event with a session_id: run this as a Claude Code hook for those two")
	}
	key, talk, known, err := g.recall(ctx, event.SessionID)
	if err != nil {
		return Reply{}, err
	}
	chosen, err := g.choiceIn(talk.Repository)
	if err != nil || !chosen.On && (!known || talk.ToldOff) {
		return Reply{}, err
	}
	if !known {
		if err := g.begin(ctx, talk, chosen, event); err != nil {
			return Reply{}, err
		}
	}
	if talk.ToldOff = !chosen.On; talk.ToldOff {
		reply.ForUser = "crosscheck: the hook has been turned off, so this work is not verified."
	} else if event.Name == "Stop" {
		if reply, err = g.stopEverywhere(ctx, talk, chosen.Trusts, event); err != nil {
			return Reply{}, err
		}
	}
	return reply, g.conversations().Put(key, talk)
}

// recall finds a session's record wherever in its repository it is resumed, even in a submodule
// or after .git is deleted. In any other place, the session has another record.
func (g Gate) recall(ctx context.Context, session string) (key string, talk *conversation, known bool, err error) {
	repository := workspace.Repository(ctx, g.Root)
	key, talk = keyOf(session), &conversation{Repository: repository}
	known, err = g.conversations().Get(key, talk)
	if err != nil || talk.Repository == repository || slices.ContainsFunc(talk.Standings, g.isIn) {
		return key, talk, known, err
	}
	key, talk = keyOf(session+"\x00"+repository), &conversation{Repository: repository}
	known, err = g.conversations().Get(key, talk)
	return key, talk, known, err
}

func (g Gate) isIn(s *standing) bool { return workspace.Holds(s.Checkout, g.Root) }

// begin trusts HEAD only in a conversation that has no past.
func (g Gate) begin(ctx context.Context, talk *conversation, chosen choice, event Event) error {
	talk.Commit, talk.BeganMS = chosen.Commit, chosen.SetMS
	if event.Name != "SessionStart" || event.Source == "resume" || event.Source == "compact" {
		return g.visit(ctx, talk, g.Root)
	}
	head, err := workspace.Head(ctx, g.Root)
	if err != nil {
		return err
	}
	// On an orphan branch there is no HEAD, and the operator's commit stands.
	talk.Commit, talk.BeganMS, talk.SawStart = cmp.Or(head.ID, talk.Commit), time.Now().UnixMilli(), true
	first := &standing{Checkout: workspace.Checkout(g.Root), Commit: talk.Commit, SinceMS: talk.BeganMS}
	first.FirstTree, first.Uncommitted = g.look(ctx, first.Checkout)
	talk.Standings = []*standing{first}
	talk.OtherHeads, err = workspace.OtherHeads(ctx, first.Checkout)
	return err
}

// Failure is the reply when the hook itself could not work. It must not pass for silence.
func Failure(err error) Reply {
	return Reply{ForUser: fmt.Sprintf("crosscheck: the hook could not run, so nothing is verified: %v", err)}
}
