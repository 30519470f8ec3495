package project

import (
	"io/fs"
	"iter"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// foreignFolders hold other people's modules, or samples of them.
var foreignFolders = []string{"node_modules", "vendor", "third_party", "testdata", "fixtures", "__fixtures__", "site-packages", "venv"}

// IsForeign reports whether a file lies in a hidden folder, or in one such as
// vendor or testdata, where a manifest does not mark a module of the project.
func IsForeign(name string) bool {
	return slices.ContainsFunc(strings.Split(path.Dir(name), "/"), func(folder string) bool {
		return folder != "." && folder[0] == '.' || slices.Contains(foreignFolders, folder)
	})
}

// Within reports whether name is dir or lies under it.
func Within(dir, name string) bool {
	return dir == "." || name == dir || strings.HasPrefix(name, dir+"/")
}

// Matches takes each pattern as a file, a folder and a glob.
func Matches(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		return Within(pattern, name) || doublestar.MatchUnvalidated(pattern, name)
	})
}

// Upward yields dir and each folder above it, ending with ".".
func Upward(dir string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for yield(dir) && dir != "." {
			dir = path.Dir(dir)
		}
	}
}

// Common returns the deepest folder that holds both.
func Common(a, b string) string {
	for !Within(a, b) {
		a = path.Dir(a)
	}
	return a
}

// Relative returns the way from the folder from to name.
func Relative(from, name string) string {
	way, _ := filepath.Rel(from, name) // both start at the top
	return way
}

// Resolve returns what a manifest in dir means by target, and whether that is in the tree.
func Resolve(dir, target string) (name string, inTree bool) {
	name = path.Join(dir, target)
	return name, !path.IsAbs(target) && fs.ValidPath(name)
}

// Locate returns the tree's path for one that a job gives, in a command that starts in dir.
func Locate(dir, name string) string {
	if Within(WorkDir, name) {
		return path.Join(".", strings.TrimPrefix(name, WorkDir))
	}
	return path.Join(".", dir, name)
}
