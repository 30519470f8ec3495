package golang

import (
	"maps"
	"path"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"crosscheck/internal/project"
	detect "crosscheck/internal/project/golang"
)

// A graph is a tree's packages and who imports them. Vendored ones are left out.
type graph struct {
	tree *project.Tree
	// imports are by file.
	imports map[string][]string
	// packages are by folder.
	packages map[string]*pkg
	// folders are those of the modules in the tree, by each path that leads to them.
	folders map[string]string
	// required are the paths of the modules that a go.mod requires.
	required []string
	// forTests and forSource are the modules that each imports from.
	forTests, forSource map[string]bool
}

type pkg struct {
	folder         string
	sources, tests []string
	// importers are files of other folders.
	importers              []string
	isHelper, usedBySource bool
}

func newGraph(tree *project.Tree) *graph { return (&graph{}).after(tree, nil) }

// after returns the graph of a tree that differs from g's only at the sorted paths.
func (g *graph) after(tree *project.Tree, paths []string) *graph {
	next := &graph{
		tree: tree, imports: map[string][]string{}, packages: map[string]*pkg{}, folders: map[string]string{},
		forTests: map[string]bool{}, forSource: map[string]bool{},
	}
	next.readManifests()
	for _, name := range tree.Under(".") {
		if _, _, vendored := cutVendor(next, next, name); vendored || path.Ext(name) != ".go" {
			continue
		}
		imports, known := g.imports[name]
		if _, changed := slices.BinarySearch(paths, name); changed || !known {
			imports = detect.Imports(tree, name)
		}
		next.add(name, imports)
	}
	for _, name := range slices.Sorted(maps.Keys(next.imports)) {
		for _, imported := range next.imports[name] {
			if p := next.resolve(imported); p != nil && p.folder != path.Dir(name) {
				p.importers = append(p.importers, name)
			}
		}
	}
	next.findHelpers()
	next.sortModules()
	return next
}

func (g *graph) add(name string, imports []string) {
	folder := path.Dir(name)
	if g.packages[folder] == nil {
		g.packages[folder] = &pkg{folder: folder}
	}
	if p := g.packages[folder]; isTestFile(name) {
		p.tests = append(p.tests, name)
	} else {
		p.sources = append(p.sources, name)
	}
	g.imports[name] = imports
}

func (g *graph) readManifests() {
	for _, name := range g.tree.Named("go.mod") {
		file := parseModule(g.tree, name)
		if file.Module != nil && (g.folders[file.Module.Mod.Path] == "" || !project.IsForeign(name)) {
			g.folders[file.Module.Mod.Path] = path.Dir(name)
		}
		for _, require := range file.Require {
			g.required = append(g.required, require.Mod.Path)
		}
		for _, replace := range file.Replace {
			if replace.New.Version == "" && !project.IsForeign(name) {
				g.folders[replace.Old.Path] = path.Join(path.Dir(name), replace.New.Path)
			}
		}
	}
	slices.Sort(g.required)
}

// parseModule returns an empty file for one that is absent or broken.
func parseModule(tree *project.Tree, name string) *modfile.File {
	data, _ := tree.Read(name)
	if file, err := modfile.Parse(name, data, nil); err == nil {
		return file
	}
	return &modfile.File{}
}

// moduleOf returns the longest known module path that an import path starts with, or "".
func (g *graph) moduleOf(imported string) string {
	for end := len(imported); end > 0; end = strings.LastIndexByte(imported[:end], '/') {
		if _, found := slices.BinarySearch(g.required, imported[:end]); found || g.folders[imported[:end]] != "" {
			return imported[:end]
		}
	}
	return ""
}

// resolve returns nil for a package from outside the tree.
func (g *graph) resolve(imported string) *pkg {
	module := g.moduleOf(imported)
	if g.folders[module] == "" {
		return nil
	}
	return g.packages[path.Join(g.folders[module], imported[len(module):])]
}

// sortModules counts a module of the tree as the source's, unless tests import only helpers from it.
func (g *graph) sortModules() {
	for name, imports := range g.imports {
		byTests := g.isTestCode(name)
		for _, imported := range imports {
			if p := g.resolve(imported); byTests && (p == nil || p.isHelper) {
				g.forTests[g.moduleOf(imported)] = true
			} else {
				g.forSource[g.moduleOf(imported)] = true
			}
		}
	}
}

func (g *graph) servesOnlyTests(module string) bool {
	return module != "" && g.forTests[module] && !g.forSource[module]
}

func (g *graph) isTestCode(name string) bool {
	return isTestFile(name) || g.packages[path.Dir(name)].isHelper || g.isHelperFile(name)
}
