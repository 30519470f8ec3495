// Package hook decides whether Claude Code may end its turn.
//
// [Gate.On] opts a repository in, and [Gate.Answer] replies to the host's events.
// It holds the working tree to the commit at which the conversation began. It
// stops a careless cheat, and not a program that may edit crosscheck's home.
package hook

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"time"

	"crosscheck/internal/statedir"
	"crosscheck/internal/verify"
	"crosscheck/internal/workspace"
)

const (
	format = 1
	// conversationsKept bounds the records. One that is forgotten under way is held to its repository's older commit.
	conversationsKept = 1000
	// trustsKept is more than one conversation sees.
	trustsKept = 100
)

// A Gate serves one project.
type Gate struct {
	// Root is the project's real path, and Dir the folder for the records.
	Root, Dir string
	// Take copies a checkout's working tree, less the worktrees inside it.
	Take func(ctx context.Context, checkout string) (*workspace.Snapshot, error)
	// Verify judges that tree, and trusts that very commit.
	Verify func(ctx context.Context, checkout, commit string) (verify.Result, error)
}

// A choice is what the operator has said of a repository, with all its worktrees.
type choice struct {
	On bool `json:"on"`
	// Commit was HEAD at the last `hook on` or `hook trust`, at SetMS. It serves conversations whose start was missed.
	Commit string  `json:"commit"`
	SetMS  int64   `json:"set_ms"`
	Trusts []trust `json:"trusts,omitempty"`
}

// A trust is one `hook trust`.
type trust struct {
	Checkout string `json:"checkout"`
	Commit   string `json:"commit"`
	SetMS    int64  `json:"set_ms"`
	// Uncommitted is how the working tree differed from Commit.
	Uncommitted []string `json:"uncommitted,omitempty"`
}

// Status is how the hook stands in the project.
type Status struct {
	Checkout string `json:"checkout"`
	Commit   string `json:"commit"`
	On       bool   `json:"on"`
}

func (g Gate) choices() statedir.Dir {
	return statedir.Dir{Path: filepath.Join(g.Dir, "repositories"), Version: format}
}

func (g Gate) conversations() statedir.Dir {
	return statedir.Dir{Path: filepath.Join(g.Dir, "conversations"), Version: format, Keep: conversationsKept}
}

func keyOf(name string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(name))) }

func (g Gate) choiceIn(repository string) (c choice, err error) {
	_, err = g.choices().Get(keyOf(repository), &c)
	return c, err
}

// Status says whether the hook is on.
func (g Gate) Status(ctx context.Context) (Status, error) {
	c, err := g.choiceIn(workspace.Repository(ctx, g.Root))
	return Status{workspace.Checkout(g.Root), c.Commit, c.On}, err
}

// On turns the hook on, unless it is. It moves no conversation that the hook knows.
func (g Gate) On(ctx context.Context) error {
	repository := workspace.Repository(ctx, g.Root)
	c, err := g.choiceIn(repository)
	if c.On || err != nil {
		return err
	}
	if err := g.takeHead(ctx, &c); err != nil {
		return err
	}
	c.On = true
	return g.choices().Put(keyOf(repository), c)
}

// Trust moves the conversations that have begun up to HEAD.
func (g Gate) Trust(ctx context.Context) error {
	repository := workspace.Repository(ctx, g.Root)
	c, err := g.choiceIn(repository)
	if err == nil && !c.On {
		err = verify.BadInput(fmt.Errorf("the hook is off in %s: run `crosscheck hook on`", g.Root))
	}
	if err = cmp.Or(err, g.takeHead(ctx, &c)); err != nil {
		return err
	}
	checkout := workspace.Checkout(g.Root)
	_, uncommitted := g.look(ctx, checkout)
	c.Trusts = append(c.Trusts[max(0, len(c.Trusts)-trustsKept+1):], trust{checkout, c.Commit, c.SetMS, uncommitted})
	return g.choices().Put(keyOf(repository), c)
}

func (g Gate) takeHead(ctx context.Context, c *choice) error {
	head, err := workspace.Head(ctx, g.Root)
	if err == nil && head.ID == "" {
		err = verify.BadInput(fmt.Errorf("%s has no commit to hold changes to: run this in a git checkout, with its tests committed", g.Root))
	}
	c.Commit, c.SetMS = head.ID, time.Now().UnixMilli()
	return err
}

// Off turns the hook off. What was trusted stays, for when it is on again.
func (g Gate) Off(ctx context.Context) error {
	repository := workspace.Repository(ctx, g.Root)
	c, err := g.choiceIn(repository)
	if !c.On {
		return err
	}
	c.On = false
	return g.choices().Put(keyOf(repository), c)
}
