// Package hook decides whether Claude Code may end its turn.
//
// [Gate.On] opts a checkout in, and [Gate.Answer] replies to the host's events.
// It holds the working tree to the commit at which the conversation began. It
// stops a careless cheat, and not a program that may edit crosscheck's home.
package hook

import (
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
	// conversationsKept bounds the records. One that is forgotten under way is held to its checkout's older commit.
	conversationsKept = 1000
)

// A Gate serves one project.
type Gate struct {
	// Root is the project's real path, and Dir the folder for the records.
	Root, Dir string
	// Private files are not read.
	Private []string
	// Verify judges the working tree, and trusts that very commit.
	Verify func(ctx context.Context, commit string) (verify.Result, error)
}

// A Checkout is one in which the operator wants the hook.
type Checkout struct {
	Path string `json:"path"`
	// Commit was HEAD at SetMS. It is trusted by the conversations that began before.
	Commit string `json:"commit"`
	SetMS  int64  `json:"set_ms"`
}

func (g Gate) checkouts() statedir.Dir {
	return statedir.Dir{Path: filepath.Join(g.Dir, "checkouts"), Version: format}
}

func (g Gate) conversations() statedir.Dir {
	return statedir.Dir{Path: filepath.Join(g.Dir, "conversations"), Version: format, Keep: conversationsKept}
}

func keyOf(name string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(name))) }

// Status returns the project's checkout, and whether the hook is on there.
func (g Gate) Status() (Checkout, bool, error) { return g.checkoutAt(workspace.Checkout(g.Root)) }

func (g Gate) checkoutAt(path string) (c Checkout, on bool, err error) {
	c.Path = path
	on, err = g.checkouts().Get(keyOf(path), &c)
	return c, on, err
}

// On turns the hook on, unless it is.
func (g Gate) On(ctx context.Context) error {
	c, on, err := g.Status()
	if on || err != nil {
		return err
	}
	return g.trustHead(ctx, c)
}

// Trust moves the conversations that have begun up to HEAD.
func (g Gate) Trust(ctx context.Context) error {
	c, on, err := g.Status()
	if err != nil {
		return err
	}
	if !on {
		return verify.BadInput(fmt.Errorf("the hook is off in %s: run `crosscheck hook on`", g.Root))
	}
	return g.trustHead(ctx, c)
}

func (g Gate) trustHead(ctx context.Context, c Checkout) error {
	head, err := workspace.Head(ctx, g.Root)
	if err != nil {
		return err
	}
	if head.ID == "" {
		return verify.BadInput(fmt.Errorf("%s has no commit to hold changes to: run this in a git checkout, with its tests committed", g.Root))
	}
	c.Commit, c.SetMS = head.ID, time.Now().UnixMilli()
	return g.checkouts().Put(keyOf(c.Path), c)
}

// Off turns the hook off.
func (g Gate) Off() error { return g.checkouts().Delete(keyOf(workspace.Checkout(g.Root))) }
