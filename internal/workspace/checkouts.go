package workspace

import (
	"context"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// Head returns the commit that is checked out around dir. Its ID is empty if there is none.
func Head(ctx context.Context, dir string) (Revision, error) {
	r, inGit := findRepo(dir)
	if !inGit {
		return Revision{}, nil
	}
	id, err := r.trustedCommit(ctx, Options{})
	return Revision{id, r.top}, err
}

// OtherCheckouts lists the main checkout and the linked worktrees of the repository at top, less top itself.
func OtherCheckouts(ctx context.Context, top string) ([]string, error) {
	heads, err := OtherHeads(ctx, top)
	return slices.Sorted(maps.Keys(heads)), err
}

// OtherHeads gives the commit of each of those, or "" for one that has none.
func OtherHeads(ctx context.Context, top string) (map[string]string, error) {
	if !IsCheckout(top) {
		return nil, nil
	}
	listing, _, err := repo{top: top}.ask(ctx, "worktree", "list", "--porcelain")
	heads, checkout := map[string]string{}, ""
	for line := range strings.SplitSeq(listing, "\n") {
		switch label, value, _ := strings.Cut(line, " "); {
		case label == "worktree":
			checkout, heads[value] = value, ""
		case label == "HEAD" && strings.Trim(value, "0") != "":
			heads[checkout] = value
		}
	}
	delete(heads, top)
	return heads, err
}

// NestedWorktrees lists those other checkouts that lie inside top. Git goes on listing one that was deleted.
func NestedWorktrees(ctx context.Context, top string) ([]string, error) {
	others, err := OtherCheckouts(ctx, top)
	return slices.DeleteFunc(others, func(other string) bool { return !Holds(top, other) || !IsCheckout(other) }), err
}

// Repository returns the git folder that all worktrees of the checkout around dir share, or "".
func Repository(ctx context.Context, dir string) string {
	r, inGit := findRepo(dir)
	if !inGit {
		return ""
	}
	common, _, _ := r.ask(ctx, "rev-parse", "--path-format=absolute", "--git-common-dir")
	return common
}

// FirstHead returns the commit at which the worktree at top was made, or "" if git keeps no log of that.
func FirstHead(ctx context.Context, top string) string {
	log, _, _ := repo{top: top}.ask(ctx, "rev-list", "--walk-reflogs", "HEAD", "--")
	return log[strings.LastIndex(log, "\n")+1:]
}

// IgnoredIn reports whether an ignore rule keeps the folder dir out of a snapshot
// of root, which holds it. Both paths are real. A linked worktree is a project of its own.
func IgnoredIn(ctx context.Context, root, dir string) (bool, error) {
	if top := Checkout(dir); top != "" && MainCheckout(ctx, top) != "" && Holds(root, top) {
		root = top
	}
	rel, inside := within(root, dir)
	if !inside || rel == "." {
		return false, nil
	}
	r, inGit := findRepo(root)
	if ignored, err := r.ignored(ctx); err != nil {
		return false, err
	} else if ignored {
		inGit = false // it is walked as any other folder
	}
	var rules ignoreRules
	at := ""
	for part := range strings.SplitSeq(rel, "/") {
		if here := filepath.Join(root, at); IsCheckout(here) {
			r, inGit = repo{top: here}, true
		} else if !inGit {
			rules = append(rules, parseRules(ruleText(filepath.Join(here, ".gitignore")), at)...)
		}
		if at, r.prefix = at+part+"/", r.prefix+part+"/"; inGit {
			if ignored, err := r.ignored(ctx); ignored || err != nil {
				return ignored, err
			}
		} else if rules.ignore(path.Clean(at), true) {
			return true, nil
		}
	}
	return false, nil
}

// Checkout returns the root of the checkout that holds dir, or "".
func Checkout(dir string) string {
	r, _ := findRepo(dir)
	return r.top
}

// MainCheckout returns the checkout that the one at top is a linked worktree of, or "".
func MainCheckout(ctx context.Context, top string) string {
	if main, linked := strings.CutSuffix(Repository(ctx, top), "/.git"); linked && main != top {
		return main
	}
	return ""
}
