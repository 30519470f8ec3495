// Package cargo detects Cargo packages and workspaces.
//
// A package's suite is `cargo test --no-fail-fast`. Its recipe fetches the crates
// of its whole workspace, unless they are vendored, and builds nothing.
package cargo

import (
	"path"
	"slices"
	"strings"

	"crosscheck/internal/lazy"
	"crosscheck/internal/project"
)

// maxScannedFiles bounds the sources that one detection reads.
const maxScannedFiles = 2000

// signOfTests matches a test's attribute or macro, and what can be a doc test.
var signOfTests = lazy.Regexp("#\\s*\\[[^\\]]*test|test\\w*!|```|~~~|doc\\s*=\\s*include_str")

// Detector is the [project.Detector] for Cargo.
type Detector struct{}

// Detect implements [project.Detector].
func (Detector) Detect(tree *project.Tree, _ project.Choices) []project.Suite {
	l := newLayout(tree)
	var suites []project.Suite
	for _, dir := range l.folders() {
		suites = append(suites, l.suite(dir))
	}
	return suites
}

// Top implements [project.Detector].
func (Detector) Top(tree *project.Tree, dir string) string {
	if !slices.ContainsFunc(tree.Under(dir), func(name string) bool { return path.Ext(name) == ".rs" || path.Base(name) == manifestName }) {
		return dir
	}
	l, top := newLayout(tree), dir
	packages := slices.DeleteFunc(l.folders(), func(folder string) bool { return !project.Within(dir, folder) })
	if owner, found := tree.Nearest(dir, manifestName); found {
		packages = append(packages, owner)
	}
	roots := map[string]bool{}
	for _, folder := range packages {
		roots[l.rootOf(folder)] = true
	}
	for root := range roots {
		for _, needed := range l.workspace(root).needs {
			top = project.Common(top, needed)
		}
	}
	return top
}

// A layout is a tree's Cargo packages. It reads each manifest once.
type layout struct {
	tree       *project.Tree
	manifests  map[string]*manifest
	workspaces map[string]*workspace
	// These count the work that a tree could make endless.
	filesScanned, globMatches int
}

func newLayout(tree *project.Tree) *layout {
	return &layout{tree: tree, manifests: map[string]*manifest{}, workspaces: map[string]*workspace{}}
}

// folders lists those with a manifest of the project's own, sorted.
func (l *layout) folders() (dirs []string) {
	for _, name := range l.tree.Named(manifestName) {
		isVendored := l.tree.Has(path.Join(path.Dir(name), ".cargo-checksum.json"))
		if !project.IsForeign(name) && !isVendored && !strings.Contains("/"+name, "/target/package/") {
			dirs = append(dirs, path.Dir(name))
		}
	}
	slices.Sort(dirs)
	return dirs
}

func (l *layout) suite(dir string) project.Suite {
	m, w := l.manifest(dir), l.workspace(l.rootOf(dir))
	suite := project.Suite{
		Dir: dir, Language: project.Rust, Recipe: w.recipe, RecipeProblem: w.problem,
		// Nothing is built twice in a job, whose disk is memory.
		Env: map[string]string{"CARGO_NET_OFFLINE": "true", "CARGO_INCREMENTAL": "0"},
	}
	if m.problem != nil {
		suite.RecipeProblem = m.problem
	}
	if m.problem != nil || m.has("package") && (m.has("test") || l.mayHaveTests(dir)) {
		suite.Cmd = []string{"cargo", "test", "--no-fail-fast"}
		if m.table("workspace").has("default-members") {
			suite.Cmd = append(suite.Cmd, "--package", m.table("package").text("name"))
		}
		suite.Detected = []string{"cargo test, from " + path.Join(dir, manifestName)}
	}
	suite.Detected = append(suite.Detected, w.detected...)
	suite.Uses = slices.Concat(w.governing, l.reach([]string{dir}, nil))
	suite.Uses = slices.DeleteFunc(suite.Uses, func(used string) bool { return used == dir || used == path.Join(dir, manifestName) })
	slices.Sort(suite.Uses)
	suite.Uses = slices.Compact(suite.Uses)
	return suite
}

// mayHaveTests is true too when there are too many files to read.
func (l *layout) mayHaveTests(dir string) bool {
	for _, name := range l.tree.Under(dir) {
		if path.Ext(name) != ".rs" {
			continue
		}
		if owner, _ := l.tree.Nearest(path.Dir(name), manifestName); owner != dir {
			continue
		}
		if l.filesScanned++; l.filesScanned > maxScannedFiles || project.Within(path.Join(dir, "tests"), name) {
			return true
		}
		if data, err := l.tree.Read(name); err != nil || signOfTests.Match(data) {
			return true
		}
	}
	// Its sources may lie outside its folder.
	return strings.HasPrefix(l.manifest(dir).table("lib").text("path"), "..")
}
