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
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"crosscheck/internal/statedir"
	"crosscheck/internal/verify"
	"crosscheck/internal/workspace"
)

const (
	format = 1
	// conversationsKept bounds the records. One that is forgotten under way is held to its checkout's older commit.
	conversationsKept = 1000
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

// A Checkout is one in which the operator wants the hook.
type Checkout struct {
	Path string `json:"path"`
	// Commit is trusted by the conversations that began before SetMS, and by those whose start is unknown.
	Commit string `json:"commit"`
	SetMS  int64  `json:"set_ms"`
	// Uncommitted is how the working tree differed from it then.
	Uncommitted []string `json:"uncommitted,omitempty"`
}

func (g Gate) checkouts() statedir.Dir {
	return statedir.Dir{Path: filepath.Join(g.Dir, "checkouts"), Version: format}
}

func (g Gate) conversations() statedir.Dir {
	return statedir.Dir{Path: filepath.Join(g.Dir, "conversations"), Version: format, Keep: conversationsKept}
}

// origins names each session's first record in a repository.
func (g Gate) origins() statedir.Dir {
	return statedir.Dir{Path: filepath.Join(g.Dir, "origins"), Version: format, Keep: conversationsKept}
}

func keyOf(name string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(name))) }

// mainOf is the checkout whose record turns the hook on for all its worktrees.
func mainOf(ctx context.Context, checkout string) string {
	if checkout == "" {
		return ""
	}
	return cmp.Or(workspace.MainCheckout(ctx, checkout), checkout)
}

// Status returns the project's checkout, and whether the hook is on there.
func (g Gate) Status(ctx context.Context) (Checkout, bool, error) {
	return g.checkoutAt(ctx, workspace.Checkout(g.Root))
}

// checkoutAt gives a linked worktree the main one's commit as a last resort, until it has its own.
func (g Gate) checkoutAt(ctx context.Context, path string) (c Checkout, on bool, err error) {
	main := mainOf(ctx, path)
	if on, err = g.checkouts().Get(keyOf(main), &c); on && main != path {
		c.SetMS = 0
		_, err = g.checkouts().Get(keyOf(path), &c)
	}
	c.Path = path
	return c, on, err
}

// On turns the hook on, unless it is. It moves no conversation that the hook knows.
func (g Gate) On(ctx context.Context) error {
	c, on, err := g.Status(ctx)
	if on || err != nil {
		return err
	}
	if main := mainOf(ctx, c.Path); main != c.Path {
		if err := g.trustHead(ctx, Checkout{Path: main}); err != nil {
			return err
		}
	}
	return g.trustHead(ctx, Checkout{Path: cmp.Or(c.Path, g.Root)})
}

// Trust moves the conversations that have begun up to HEAD.
func (g Gate) Trust(ctx context.Context) error {
	c, on, err := g.Status(ctx)
	if err != nil {
		return err
	}
	if !on {
		return verify.BadInput(fmt.Errorf("the hook is off in %s: run `crosscheck hook on`", g.Root))
	}
	_, uncommitted := g.look(ctx, c.Path)
	return g.trustHead(ctx, Checkout{Path: c.Path, SetMS: time.Now().UnixMilli(), Uncommitted: uncommitted})
}

func (g Gate) trustHead(ctx context.Context, c Checkout) error {
	head, err := workspace.Head(ctx, c.Path)
	if err != nil {
		return err
	}
	if head.ID == "" {
		return verify.BadInput(fmt.Errorf("%s has no commit to hold changes to: run this in a git checkout, with its tests committed", c.Path))
	}
	c.Commit = head.ID
	return g.checkouts().Put(keyOf(c.Path), c)
}

// Off turns the hook off.
func (g Gate) Off(ctx context.Context) error {
	path := workspace.Checkout(g.Root)
	return errors.Join(g.checkouts().Delete(keyOf(path)), g.checkouts().Delete(keyOf(mainOf(ctx, path))))
}
