// Package node detects Node projects, and reads their scripts.
//
// [Detector] gives a suite for each package. [Follow] says which test runners a
// command leads to. Scripts are read as plain shell, with nothing expanded, so a
// runner behind a variable or a shell file is not seen.
package node

import (
	"cmp"
	"maps"
	"path"
	"slices"

	"crosscheck/internal/lazy"
	"crosscheck/internal/project"
)

// Detector is the [project.Detector] for Node.
type Detector struct{}

var (
	// sampleFolder holds a package's samples, where a package.json is only data.
	sampleFolder = lazy.Regexp(`(^|/)(tests?|__tests__|__mocks__|spec|templates?)/`)
	sourceFile   = lazy.Regexp(`\.[cm]?[jt]sx?$`)
)

// A detection is one reading of a tree.
type detection struct {
	*packages
	choices project.Choices
	modules map[string]*manifest
	// testFiles are by the folder of the nearest module.
	testFiles map[string][]string
	setups    map[*workspace]*setup
	// hosted are the modules that each workspace's install serves.
	hosted map[*workspace][]*manifest
}

// Detect implements [project.Detector].
func (Detector) Detect(tree *project.Tree, choices project.Choices) []project.Suite {
	d := &detection{
		packages: newPackages(tree), choices: choices,
		testFiles: map[string][]string{}, setups: map[*workspace]*setup{}, hosted: map[*workspace][]*manifest{},
	}
	d.findModules()
	d.findTestFiles()
	dirs := slices.Sorted(maps.Keys(d.modules))
	for _, dir := range dirs {
		host := d.hostOf(d.modules[dir])
		d.hosted[host] = append(d.hosted[host], d.modules[dir])
	}
	var suites []project.Suite
	for _, dir := range dirs {
		suites = append(suites, d.suite(d.modules[dir]))
	}
	return suites
}

func (d *detection) findModules() {
	d.modules = map[string]*manifest{}
	for _, file := range slices.Concat(d.tree.Named("package.json"), d.tree.Named(pnpmWorkspaceFile)) {
		if project.IsForeign(file) {
			continue
		}
		if m := d.in(path.Dir(file)); d.isModule(m) {
			d.modules[m.dir] = m
		}
	}
}

// isModule is false for a package.json that only marks a part of another
// package, as {"type": "module"} does.
func (p *packages) isModule(m *manifest) bool {
	outer := p.above(m)
	if outer == nil || p.workspaceOf(m).root != m {
		return true
	}
	if sampleFolder.MatchString(project.Relative(outer.dir, m.dir)) {
		return false
	}
	return m.problem != nil || m.hasDependencies() || m.testScript() != "" || len(p.rootedAt(m).members) > 0
}

// findTestFiles also makes a module of source that has no manifest.
func (d *detection) findTestFiles() {
	for _, file := range d.tree.Under(".") {
		if !isSource(file) {
			continue
		}
		owner := "."
		for owner = range project.Upward(path.Dir(file)) {
			if d.modules[owner] != nil {
				break
			}
		}
		if d.modules[owner] == nil {
			d.modules[owner] = &manifest{dir: owner}
		}
		if testFile.MatchString(project.Relative(owner, file)) {
			d.testFiles[owner] = append(d.testFiles[owner], file)
		}
	}
}

func isSource(file string) bool {
	return sourceFile.MatchString(path.Ext(file)) && !project.IsForeign(file)
}

// hostOf returns the workspace whose install serves m. A package that asks for
// nothing finds what the package around it has installed.
func (p *packages) hostOf(m *manifest) *workspace {
	ws := p.workspaceOf(m)
	if outer := p.above(m); outer != nil && m.problem == nil && ws.root == m && len(ws.members) == 0 && !m.hasDependencies() {
		return p.hostOf(outer)
	}
	return ws
}

func (d *detection) suite(m *manifest) project.Suite {
	s := d.setupOf(d.hostOf(m))
	chosen := s.commands[m]
	suite := project.Suite{
		Dir: m.dir, Language: project.Node, Cmd: chosen.argv, CmdProblem: cmp.Or(m.problem, chosen.problem),
		Uses: d.uses(m, s, chosen), Recipe: s.recipe, RecipeProblem: s.problem,
		Env: s.jobEnv(), Prepare: d.prepare(m, s, chosen),
	}
	suite.Detected = slices.Clone(s.detected)
	if chosen.detected != "" {
		suite.Detected = append(suite.Detected, chosen.detected)
	}
	return suite
}

// Top implements [project.Detector].
func (Detector) Top(tree *project.Tree, dir string) string {
	p := newPackages(tree)
	var queue []*manifest
	for _, file := range tree.Named("package.json") {
		if project.Within(dir, file) && !project.IsForeign(project.Relative(dir, file)) {
			queue = append(queue, p.in(path.Dir(file)))
		}
	}
	hasSource := slices.ContainsFunc(tree.Under(dir), func(file string) bool { return isSource(project.Relative(dir, file)) })
	if around := p.nearest(dir); around != nil && hasSource {
		queue = append(queue, around)
	}

	top, seen := dir, map[*manifest]bool{nil: true}
	for ; len(queue) > 0; queue = queue[1:] {
		m := queue[0]
		if seen[m] {
			continue
		}
		seen[m] = true
		host := p.hostOf(m)
		top = project.Common(top, m.dir)
		// An install reads every member, so what any of them names is needed.
		if queue = append(queue, host.root); m == host.root {
			queue = append(queue, host.members...)
		}
		for _, name := range slices.Concat(p.localDependencies(m), host.overriddenPaths(), p.inheritedSettings(m)) {
			top = project.Common(top, name)
			queue = append(queue, p.in(name))
		}
	}
	return top
}
