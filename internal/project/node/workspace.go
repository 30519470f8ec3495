package node

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"crosscheck/internal/loose"
	"crosscheck/internal/project"
)

const pnpmWorkspaceFile = "pnpm-workspace.yaml"

// packages reads a tree's manifests, each at most once.
type packages struct {
	tree       *project.Tree
	manifests  map[string]*manifest
	workspaces map[string]*workspace
}

func newPackages(tree *project.Tree) *packages {
	return &packages{tree: tree, manifests: map[string]*manifest{}, workspaces: map[string]*workspace{}}
}

// A workspace is the packages that one install serves: often the root alone.
type workspace struct {
	root    *manifest
	members []*manifest
	byName  map[string]*manifest
	byDir   map[string]*manifest
	// settings are those of pnpm-workspace.yaml, and problem is its fault.
	settings object
	problem  error
}

func (ws *workspace) all() []*manifest { return slices.Concat([]*manifest{ws.root}, ws.members) }

// in returns the package in dir, or nil. A pnpm workspace needs no package.json.
func (p *packages) in(dir string) *manifest {
	m, known := p.manifests[dir]
	if !known {
		if p.tree.Has(path.Join(dir, "package.json")) {
			m = readManifest(p.tree, dir)
		} else if p.tree.Has(path.Join(dir, pnpmWorkspaceFile)) {
			m = &manifest{dir: dir}
		}
		p.manifests[dir] = m
	}
	return m
}

// nearest returns the package at or above dir, or nil.
func (p *packages) nearest(dir string) *manifest {
	if path.IsAbs(dir) || outside(dir) {
		return nil
	}
	for folder := range project.Upward(dir) {
		if m := p.in(folder); m != nil {
			return m
		}
	}
	return nil
}

func (p *packages) above(m *manifest) *manifest {
	if m.dir == "." {
		return nil
	}
	return p.nearest(path.Dir(m.dir))
}

// workspaceOf returns the outermost workspace that has m as a member, or else m's own.
func (p *packages) workspaceOf(m *manifest) *workspace {
	found := p.rootedAt(m)
	for outer := p.above(m); outer != nil; outer = p.above(outer) {
		if ws := p.rootedAt(outer); ws.byDir[m.dir] != nil {
			found = ws
		}
	}
	return found
}

func (p *packages) rootedAt(root *manifest) *workspace {
	if ws := p.workspaces[root.dir]; ws != nil {
		return ws
	}
	ws := &workspace{root: root, byName: map[string]*manifest{}, byDir: map[string]*manifest{root.dir: root}}
	p.workspaces[root.dir] = ws
	ws.settings, ws.problem = readYAML(p.tree, root.join(pnpmWorkspaceFile))
	patterns := loose.Leaves(ws.settings["packages"])
	if len(patterns) == 0 {
		patterns = memberPatterns(root)
	}
	p.addMembers(ws, root, patterns)
	slices.SortFunc(ws.members, func(a, b *manifest) int { return strings.Compare(a.dir, b.dir) })
	for _, m := range ws.all() {
		if m.Name != "" {
			ws.byName[m.Name] = m
		}
	}
	return ws
}

func memberPatterns(m *manifest) []string {
	if listed := loose.At(m.fields, "workspaces", "packages"); listed != nil {
		return loose.Leaves(listed)
	}
	listed, _ := m.fields["workspaces"].([]any)
	return loose.Leaves(listed)
}

func (p *packages) addMembers(ws *workspace, parent *manifest, patterns []string) {
	if len(patterns) == 0 {
		return
	}
	for _, file := range p.tree.Named("package.json") {
		dir := path.Dir(file)
		if ws.byDir[dir] != nil || !project.Within(parent.dir, dir) || !matchesMember(patterns, project.Relative(parent.dir, dir)) {
			continue
		}
		member := p.in(dir)
		ws.members, ws.byDir[dir] = append(ws.members, member), member
		if p.tree.Has(ws.root.join(".yarnrc.yml")) { // only there do workspaces nest
			p.addMembers(ws, member, memberPatterns(member))
		}
	}
}

func matchesMember(patterns []string, dir string) bool {
	if slices.Contains(strings.Split(dir, "/"), "node_modules") {
		return false
	}
	included := false
	for _, pattern := range patterns {
		pattern, negated := strings.CutPrefix(pattern, "!")
		if pattern = path.Clean(pattern); matchGlob(pattern, dir) {
			if negated {
				return false
			}
			// As in a shell, a wildcard passes over hidden folders.
			included = included || !strings.Contains("/"+dir, "/.") || strings.Contains("/"+pattern, "/.")
		}
	}
	return included
}

// maxAlternations bounds a pattern's {a,b} groups, each of which multiplies the work.
const maxAlternations = 4

func matchGlob(pattern, name string) bool {
	return strings.Count(pattern, "{") <= maxAlternations && doublestar.MatchUnvalidated(pattern, name)
}

// localPath returns where a dependency such as "file:../lib" points, from the top
// of the tree, and its protocol.
func localPath(dir, spec string) (target, protocol string, ok bool) {
	protocol, rest, found := strings.Cut(spec, ":")
	switch {
	case strings.HasPrefix(spec, "./") || strings.HasPrefix(spec, "../") || spec == "." || spec == "..":
		protocol, rest = "file", spec
	case found && (protocol == "file" || protocol == "link" || protocol == "portal"):
	case protocol == "workspace" && strings.HasPrefix(rest, "."):
	default:
		return "", "", false
	}
	if path.IsAbs(rest) || strings.HasPrefix(rest, "~") {
		return "", "", false
	}
	return path.Join(dir, rest), protocol, true
}

// localDependencies lists the folders and archives that m depends on directly.
func (p *packages) localDependencies(m *manifest, fields ...string) (targets []string) {
	ws := p.workspaceOf(m)
	for name, spec := range m.dependencies(fields...) {
		if alias, found := strings.CutPrefix(spec, "workspace:"); found && strings.LastIndex(alias, "@") > 0 {
			name = alias[:strings.LastIndex(alias, "@")]
		}
		target, _, found := localPath(m.dir, spec)
		if member := ws.byName[name]; !found && member != nil {
			target, found = member.dir, true
		}
		if found && !outside(target) && target != m.dir {
			targets = append(targets, target)
		}
	}
	return targets
}

// overridden lists the folders and archives that the root puts in place of packages.
func (ws *workspace) overridden() (specs []string) {
	for _, spec := range loose.Leaves(
		ws.root.fields["overrides"], ws.root.fields["resolutions"], loose.At(ws.root.fields, "pnpm", "overrides"),
		ws.settings["overrides"], ws.settings["catalog"], ws.settings["catalogs"],
	) {
		if _, _, local := localPath(ws.root.dir, spec); local {
			specs = append(specs, spec)
		}
	}
	return specs
}
