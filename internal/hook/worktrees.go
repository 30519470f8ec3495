package hook

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"crosscheck/internal/workspace"
)

// stopEverywhere judges each checkout that the conversation has worked in. It
// ends at the first objection, so that no other's pass is shown beside that.
func (g Gate) stopEverywhere(ctx context.Context, name string, first *conversation, event Event) (Reply, error) {
	first.visit(ctx, g.Root)
	first.visit(ctx, event.Folder)
	first.Visited = slices.DeleteFunc(first.Visited, func(path string) bool { return !isCheckout(path) })
	var all Reply
	add := func(one Reply) {
		one.ForUser = strings.TrimSpace(all.ForUser + "\n" + one.ForUser)
		all = one
	}
	for _, path := range slices.Backward(first.Visited) {
		reply, err := g.stopInWorktree(ctx, keyOf(name+"\x00"+path), path, first, event.SentBack)
		if add(reply); err != nil || all.Decision != "" {
			return all, err
		}
	}
	add(g.stop(ctx, first, event.SentBack))
	return all, nil
}

// visit notes the checkout around a folder, if it is another of the same repository.
func (talk *conversation) visit(ctx context.Context, folder string) {
	folder, err := filepath.EvalSymlinks(folder)
	if err != nil || !filepath.IsAbs(folder) {
		return
	}
	path := workspace.Checkout(folder)
	if path != "" && path != talk.Checkout && !slices.Contains(talk.Visited, path) && mainOf(ctx, path) == mainOf(ctx, talk.Checkout) {
		talk.Visited = append(talk.Visited, path)
	}
}

func (g Gate) stopInWorktree(ctx context.Context, key, path string, first *conversation, sentBack bool) (Reply, error) {
	checkout, _, err := g.checkoutAt(ctx, path)
	if err != nil {
		return Reply{}, err
	}
	var talk conversation
	known, err := g.conversations().Get(key, &talk)
	if err == nil && !known {
		talk, err = g.enter(ctx, path, first)
	}
	if err != nil {
		return Reply{}, err
	}
	talk.catchUp(checkout)
	reply := g.stop(ctx, &talk, sentBack)
	return reply, g.conversations().Put(key, talk)
}

// enter holds a worktree to its own commit if it is older than the conversation, and else to the conversation's.
func (g Gate) enter(ctx context.Context, path string, first *conversation) (conversation, error) {
	talk := conversation{Checkout: path, Commit: cmp.Or(first.OtherHeads[path], first.Commit), BeganMS: first.BeganMS}
	head, err := workspace.Head(ctx, path)
	if tree, uncommitted := g.look(ctx, path); head.ID == talk.Commit && len(uncommitted) == 0 {
		talk.FirstTree = tree
	}
	return talk, err
}

func isCheckout(path string) bool { return workspace.Checkout(path) == path }
