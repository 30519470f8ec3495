// Package project works out how a tree is set up and tested.
//
// Start with [Planner.Plan], which joins detection to .crosscheck/project.json. It only
// reads files, and runs nothing. Paths are slash-separated and start at the top
// of the tree, which is the folder ".".
package project

import (
	"crypto/sha256"
	"embed"
	"encoding/json"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"crosscheck/internal/patch"
)

// Where things are, in set-up and in jobs alike.
const (
	// WorkDir holds the tree.
	WorkDir = "/sandbox/work"
	// ToolsDir holds [Recipe.Tools].
	ToolsDir = "/sandbox/tools"
	// InstallDir is for what set-up installs. Jobs share it, read-only.
	InstallDir = "/opt/crosscheck"
)

// The languages that are detected. They are the keys of sandbox.default_images.
const (
	Go     = "go"
	Python = "python"
	Node   = "node"
	Rust   = "rust"
)

// A Suite is one test command, and the module that it tests.
type Suite struct {
	// Name is unique in its plan. Detectors leave it empty.
	Name     string
	Dir      string
	Language string
	// Cmd starts in Dir. It is nil for a module that has no tests, and nothing to build.
	Cmd []string
	// BuildOnly says that it has no tests, and that Cmd only shows whether it builds.
	BuildOnly bool
	// CmdProblem says why no command could be chosen, naming any candidates.
	CmdProblem error
	// Reports are the patterns, from Dir, of the JUnit files that Cmd writes.
	Reports []string
	// Uses lists the folders of the modules that this one depends on directly, and
	// any other files outside Dir that govern it, such as a workspace's lock file.
	Uses []string
	// Detected says what was chosen and from which file, as in "pytest, from tox.ini".
	Detected []string

	Recipe Recipe
	// RecipeProblem says why Recipe is unusable: a broken manifest, or a choice
	// of package managers, which it names.
	RecipeProblem error
	// Env and Prepare are for jobs only. Prepare holds shell commands that run
	// offline in Dir before Cmd, such as the one that installs the project itself.
	Env     map[string]string
	Prepare []string

	// The rest comes from project.json.
	// OwnPrepare follows Prepare, and does not count on set-up.
	OwnPrepare []string
	Services   map[string]Service
	Limits
	// Declared marks a suite that project.json lists.
	Declared bool
}

// HasTests reports whether there is a test command, or a choice of them.
func (s Suite) HasTests() bool { return s.Cmd != nil && !s.BuildOnly || s.CmdProblem != nil }

// WithoutSetUp returns the suite as it runs on a bare image, or on the host's packages.
func (s Suite) WithoutSetUp() Suite {
	s.Recipe = Recipe{Language: s.Recipe.Language, Version: s.Recipe.Version, Image: s.Recipe.Image}
	if len(s.Prepare) > 0 && s.Language == Python {
		// It cannot install itself, and must not import a copy that is installed.
		s.Prepare = []string{s.Prepare[0], `export PYTHONPATH="$PWD/src:$PWD${PYTHONPATH:+:$PYTHONPATH}"`}
	} else {
		s.Prepare = nil
	}
	return s
}

// A Recipe is all that decides what an environment holds. Equal recipes share
// one, and a change that alters a recipe is a change to the dependencies.
//
// Set-up runs Before, Install and After as one shell script that stops at the
// first failure, as root, in Dir. Files are then deleted. Each job gets a
// private copy of all else that is left under /sandbox, such as node_modules and
// HOME, and shares the rest of the file system read-only. TMPDIR is not kept.
type Recipe struct {
	Language string
	// Version is the toolchain's, as in the tag of its official image. It is
	// empty if the project asks for none, or the default satisfies it.
	Version string
	// Image or Dockerfile, if set, replace the language's image.
	Image, Dockerfile string

	Dir string
	// Files is all of the tree that set-up can read. A manifest is cut down to
	// what bears on installing, so that other edits leave the recipe alone.
	Files map[string]patch.File
	// Tools are crosscheck's own scripts, by name, for set-up and Suite.Prepare.
	Tools map[string]string
	// Install fetches the dependencies, and project.json can replace it. Set-up
	// has a network only if there is one, and is skipped if all three are empty.
	Before, Install, After []string

	// Env and Path, which goes in front of PATH, apply to set-up and to jobs.
	Env  map[string]string
	Path []string
}

// ToolsIn returns the scripts in an embedded folder by their names, after prefix.
func ToolsIn(folder embed.FS, prefix string) map[string]string {
	tools := map[string]string{}
	names, _ := fs.Glob(folder, "*/*") // embedded, so neither call fails
	for _, name := range names {
		text, _ := folder.ReadFile(name)
		tools[prefix+path.Base(name)] = string(text)
	}
	return tools
}

// IsGenerated reports whether one of [Recipe.Files] is crosscheck's own.
func IsGenerated(name string) bool { return strings.HasPrefix(path.Base(name), "crosscheck-") }

// Hash names the recipe.
func (r Recipe) Hash() string {
	sum := sha256.New()
	_ = json.NewEncoder(sum).Encode(r) // strings and bytes always encode
	return fmt.Sprintf("%x", sum.Sum(nil))
}

// DefaultVersions are the toolchains for a project that asks for none.
var DefaultVersions = map[string]string{Go: "1.26", Python: "3.13", Node: "24", Rust: "1"}

// A Detector finds the modules of one language.
type Detector interface {
	// Detect returns a suite for each module in the tree, sorted by folder. It
	// never fails: a module's problems are in its suite.
	Detect(tree *Tree, choices Choices) []Suite
	// Top returns the folder, dir or one above it, that holds all that the code in
	// dir needs: its module, its workspace and what it names by a relative path.
	// It is dir if dir holds no code in this language.
	Top(tree *Tree, dir string) string
}

// Choices are what the caller or project.json has settled for detection.
type Choices struct {
	// Managers settles a choice of package manager: pip, uv, poetry, npm, pnpm or yarn.
	Managers []string
	// Cmds are the test commands that are given, by folder. A runner that one of
	// them needs, and no manifest lists, is installed in place of the detected one.
	Cmds map[string][]string
}
