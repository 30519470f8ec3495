// Package patchtest gives tests a tree that is only in memory.
package patchtest

import (
	"io/fs"
	"maps"
	"slices"
	"strings"

	"crosscheck/internal/patch"
)

// A Tree is a [patch.Tree] of texts by path. One that starts with "-> " is a symlink.
type Tree map[string]string

// Paths implements [patch.Tree].
func (t Tree) Paths() []string { return slices.Sorted(maps.Keys(t)) }

// Read implements [patch.Tree].
func (t Tree) Read(name string) (patch.File, error) {
	text, found := t[name]
	if !found {
		return patch.File{}, fs.ErrNotExist
	}
	if target, isLink := strings.CutPrefix(text, "-> "); isLink {
		return patch.File{Data: []byte(target), Mode: fs.ModeSymlink}, nil
	}
	return patch.File{Data: []byte(text), Mode: 0o644}, nil
}

// With returns a copy in which more is added or replaced.
func (t Tree) With(more Tree) Tree {
	all := Tree{}
	maps.Copy(all, t)
	maps.Copy(all, more)
	return all
}
