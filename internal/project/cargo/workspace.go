package cargo

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"crosscheck/internal/project"
)

const (
	maxPackages      = 2000
	maxGlobMatches   = 1_000_000
	maxGlobWildcards = 4
)

// A workspace is the packages that cargo resolves together. A lone package is one too.
type workspace struct {
	dir     string
	members []string
	// needs are the folders of all the manifests that cargo reads.
	needs []string
	// governing are the files and folders that bear on every member.
	governing []string
	// configs are cargo's own settings, cut down, by file.
	configs      map[string]document
	hasOverrides bool

	recipe   project.Recipe
	detected []string
	problem  error
}

func (w *workspace) fail(err error) { w.problem = cmp.Or(w.problem, err) }

// rootOf returns the folder of dir's workspace, as cargo searches for it.
func (l *layout) rootOf(dir string) string {
	if named := l.manifest(dir).table("package").text("workspace"); named != "" {
		if root, inTree := project.Resolve(dir, named); inTree && l.hasManifest(root) {
			return root
		}
	}
	for folder := range project.Upward(dir) {
		if !l.hasManifest(folder) {
			continue
		}
		// A broken manifest above stops cargo too.
		if m := l.manifest(folder); m.problem != nil || m.has("workspace") && (folder == dir || !excludes(folder, m.table("workspace"), dir)) {
			return folder
		}
	}
	return dir
}

func excludes(root string, table document, dir string) bool {
	holds := func(entry string) bool { return project.Within(path.Join(root, entry), dir) }
	return slices.ContainsFunc(table.texts("exclude"), holds) && !slices.ContainsFunc(table.texts("members"), holds)
}

func (l *layout) workspace(dir string) *workspace {
	if l.workspaces[dir] != nil {
		return l.workspaces[dir]
	}
	name, root := path.Join(dir, manifestName), l.manifest(dir)
	w := &workspace{dir: dir, governing: []string{name, path.Join(dir, "Cargo.lock")}}
	l.workspaces[dir] = w
	if root.has("workspace") {
		w.detected = []string{"a workspace, from " + name}
	}
	w.members = l.members(w)
	overrides := l.readConfigs(w)
	for _, target := range root.overridePaths() {
		overrides = append(overrides, l.follow(dir, target, w)...)
	}
	w.hasOverrides = overrides != nil
	w.governing = append(w.governing, l.reach(overrides, w)...)
	w.needs = l.reach(slices.Concat([]string{dir}, w.members, overrides), w)
	for _, folder := range w.needs {
		// A package from another workspace may inherit from that one's manifest.
		w.needs = append(w.needs, l.rootOf(folder))
	}
	slices.Sort(w.needs)
	w.needs = slices.Compact(w.needs)
	for _, folder := range w.needs {
		w.fail(l.manifest(folder).problem)
	}
	l.addRecipe(w)
	return w
}

// members lists the packages that the workspace names, plainly or by a glob.
func (l *layout) members(w *workspace) (members []string) {
	table := l.manifest(w.dir).table("workspace")
	for _, entry := range table.texts("members") {
		if !strings.ContainsAny(entry, "*?[") {
			members = append(members, l.follow(w.dir, entry, w)...)
			continue
		}
		if l.globMatches += len(l.tree.Named(manifestName)); l.globMatches > maxGlobMatches || strings.Count(entry, "*") > maxGlobWildcards {
			w.fail(fmt.Errorf("%s has too many wildcards in its members: name them", path.Join(w.dir, manifestName)))
			break
		}
		pattern := path.Join(globEscaper.Replace(w.dir), strings.NewReplacer("{", `\{`, "}", `\}`).Replace(entry))
		for _, name := range l.tree.Named(manifestName) {
			if matched, _ := doublestar.Match(pattern, path.Dir(name)); matched && !excludes(w.dir, table, path.Dir(name)) {
				members = append(members, path.Dir(name))
			}
		}
	}
	slices.Sort(members)
	return slices.Compact(members)
}

var globEscaper = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "]", `\]`, "{", `\{`, "}", `\}`)

// follow returns the package that a path from dir leads to. If there is none it tells w, unless that is nil.
func (l *layout) follow(dir, target string, w *workspace) []string {
	folder, inTree := project.Resolve(dir, target)
	if inTree && l.hasManifest(folder) {
		return []string{folder}
	}
	if w != nil && !path.IsAbs(target) { // an image may hold an absolute one
		w.fail(fmt.Errorf("%s names the path %q, which is not a package in this repository: move it in, or depend on a published version",
			path.Join(dir, manifestName), target))
	}
	return nil
}

// reach returns those packages and their path dependencies. For a workspace that
// is all of them. With a nil w it stops at packages whose own suites list the rest.
func (l *layout) reach(from []string, w *workspace) []string {
	var found []string
	seen := map[string]bool{}
	for queue := slices.Clone(from); len(queue) > 0; queue = queue[1:] {
		dir := queue[0]
		if seen[dir] {
			continue
		}
		seen[dir], found = true, append(found, dir)
		if w != nil && len(found) > maxPackages {
			w.fail(fmt.Errorf("%s needs over %d local packages: split it", path.Join(w.dir, manifestName), maxPackages))
			break
		}
		if w != nil || len(found) == 1 || project.IsForeign(path.Join(dir, manifestName)) {
			queue = append(queue, l.pathDependencies(dir, w)...)
		}
	}
	return found
}

func (l *layout) pathDependencies(dir string, w *workspace) (folders []string) {
	root := l.rootOf(dir)
	if w != nil && root != w.dir {
		w = nil // cargo does not read the dev-dependencies of an outsider, so one may be missing
	}
	shared := l.manifest(root).table("workspace").table("dependencies")
	for _, table := range l.manifest(dir).dependencyTables() {
		for _, name := range table.keys() {
			from, dependency := dir, table.table(name)
			if dependency.has("workspace") {
				from, dependency = root, shared.table(name)
			}
			if target := dependency.text("path"); target != "" {
				folders = append(folders, l.follow(from, target, w)...)
			}
		}
	}
	return folders
}
