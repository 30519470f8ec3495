// Package golang detects Go modules and workspaces.
//
// A module's suite is `go test ./...`. Its recipe downloads what go.mod and go.sum
// name, unless that is vendored, and compiles the common standard packages.
package golang

import (
	"maps"
	"path"
	"slices"
	"strings"

	"crosscheck/internal/project"
)

// Detector is the [project.Detector] for Go.
type Detector struct{}

// Detect implements [project.Detector].
func (Detector) Detect(tree *project.Tree, _ project.Choices) []project.Suite {
	layout := newLayout(tree)
	var suites []project.Suite
	for _, dir := range slices.Sorted(maps.Keys(layout.sources)) {
		if !project.IsForeign(path.Join(dir, "go.mod")) {
			suites = append(suites, layout.suite(dir))
		}
	}
	return suites
}

// Top implements [project.Detector].
func (Detector) Top(tree *project.Tree, dir string) string {
	if !slices.ContainsFunc(tree.Under(dir), isGoFile) {
		return dir
	}
	layout, top := newLayout(tree), dir
	owner, _ := tree.Nearest(dir, "go.mod")
	for module := range layout.sources {
		if module == owner || project.Within(dir, module) && !project.IsForeign(path.Join(module, "go.mod")) {
			build := layout.buildOf(module)
			for _, folder := range slices.Concat([]string{module, build.dir}, build.members, build.replacements) {
				top = project.Common(top, folder)
			}
		}
	}
	return top
}

func isGoFile(name string) bool { return path.Ext(name) == ".go" || path.Base(name) == "go.mod" }

// A layout is a tree's Go code. It reads each manifest once.
type layout struct {
	tree *project.Tree
	// sources are the .go files by their module's folder. With no go.mod above
	// them, that is the highest folder that holds one.
	sources    map[string][]string
	modules    map[string]*module
	workspaces map[string]*build
	// filesScanned counts the sources that were read for their imports.
	filesScanned int
}

func newLayout(tree *project.Tree) *layout {
	l := &layout{tree: tree, sources: map[string][]string{}, modules: map[string]*module{}, workspaces: map[string]*build{}}
	for _, name := range tree.Named("go.mod") {
		l.sources[path.Dir(name)] = nil
	}
	byFolder := map[string][]string{}
	for _, name := range tree.Under(".") {
		if path.Ext(name) == ".go" {
			byFolder[path.Dir(name)] = append(byFolder[path.Dir(name)], name)
		}
	}
	for _, folder := range slices.Sorted(maps.Keys(byFolder)) {
		owner, found := tree.Nearest(folder, "go.mod")
		for above := range project.Upward(folder) {
			if !found && byFolder[above] != nil {
				owner = above
			}
		}
		for _, name := range byFolder[folder] {
			if !ignoredByGo(strings.TrimPrefix(name, owner+"/")) {
				l.sources[owner] = append(l.sources[owner], name)
			}
		}
	}
	return l
}

// ignoredByGo reports whether ./... passes over a file.
func ignoredByGo(name string) bool {
	return slices.ContainsFunc(strings.Split(name, "/"), func(part string) bool {
		return part == "testdata" || part == "vendor" || strings.HasPrefix(part, "_") || strings.HasPrefix(part, ".")
	})
}

func (l *layout) suite(dir string) project.Suite {
	build := l.buildOf(dir)
	suite := project.Suite{
		Dir: dir, Language: project.Go, Recipe: build.recipe, RecipeProblem: build.problem,
		// What is missing fails at once, and go.sum alone vouches for what is there.
		Env: map[string]string{"GOPROXY": "off", "GOSUMDB": "off"},
	}
	from := path.Join(dir, "go.mod")
	if !l.tree.Has(from) {
		from = l.sources[dir][0]
		suite.Env["GO111MODULE"] = "auto"
	}
	hasTests := slices.ContainsFunc(l.sources[dir], func(name string) bool { return strings.HasSuffix(name, "_test.go") })
	if hasTests || path.Base(from) == "go.mod" && len(l.sources[dir]) > 0 {
		suite.Cmd, suite.BuildOnly = []string{"go", "test", "./..."}, !hasTests
		suite.Detected = []string{"go test, from " + from}
	}
	suite.Detected = append(suite.Detected, build.detected...)
	suite.Uses = l.uses(dir, build)
	if above, found := l.tree.Nearest(dir, "go.work"); found && !build.isWorkspace {
		// go refuses to work in a module that the workspace above it does not list.
		suite.Env["GOWORK"] = "off"
		suite.Uses = append(suite.Uses, path.Join(above, "go.work"))
	}
	slices.Sort(suite.Uses)
	suite.Uses = slices.Compact(suite.Uses)
	return suite
}
