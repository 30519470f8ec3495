package python

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"crosscheck/internal/loose"
	"crosscheck/internal/project"
)

const (
	pyprojectFile = "pyproject.toml"
	// ownSetup ends a problem that detection cannot get past.
	ownSetup = `or give "setup" commands in .crosscheck/project.json`
)

// A manifest is what a folder's pyproject.toml, setup.cfg and setup.py say.
type manifest struct {
	tree *project.Tree
	// file is the first of them that declares anything. It is empty if none does.
	dir, file     string
	name, version string
	// python is the range of Python versions.
	python         string
	dependencies   []requirement
	extras, groups map[string][]requirement
	// entryPoints maps a group and a name to an object.
	entryPoints map[string]map[string]string
	// roots are the folders, from dir, that hold the packages.
	roots         []string
	backend       string
	buildRequires []requirement
	// inputs are the other files that were read.
	inputs  []string
	notes   []string
	problem error
	doc     pyproject
}

type pyproject struct {
	BuildSystem *struct {
		Requires []string
		Backend  string   `toml:"build-backend"`
		Path     []string `toml:"backend-path"`
	} `toml:"build-system"`
	Project *struct {
		Name, Version         string
		Python                string `toml:"requires-python"`
		Dependencies, Dynamic []string
		Extras                map[string][]string `toml:"optional-dependencies"`
		Scripts               map[string]string
		GUIScripts            map[string]string            `toml:"gui-scripts"`
		EntryPoints           map[string]map[string]string `toml:"entry-points"`
	}
	Groups map[string][]any `toml:"dependency-groups"`
	Tool   struct {
		UV                        *uvTable
		Poetry                    *poetryTable
		Setuptools, Hatch, Pytest map[string]any
	}
}

func readManifest(tree *project.Tree, dir string) *manifest {
	m := &manifest{
		tree: tree, dir: dir,
		extras: map[string][]requirement{}, groups: map[string][]requirement{}, entryPoints: map[string]map[string]string{},
	}
	m.readPyproject()
	if m.doc.Tool.Poetry != nil {
		m.readPoetry()
	}
	m.readSetupCfg()
	m.readSetupPy()
	if m.isDynamic("dependencies") && len(m.dependencies)+len(m.inputs) == 0 && m.doc.Tool.Poetry == nil && !m.has("setup.py") && !m.has("setup.cfg") {
		m.guessDependencies(m.file, nil)
	}
	return m
}

func (m *manifest) at(name string) string { return path.Join(m.dir, name) }
func (m *manifest) has(name string) bool  { return m.tree.Has(m.at(name)) }
func (m *manifest) fail(err error)        { m.problem = cmp.Or(m.problem, err) }

func (m *manifest) isDynamic(field string) bool {
	return m.doc.Project != nil && slices.Contains(m.doc.Project.Dynamic, field)
}

// leavesOpen reports whether a file other than pyproject.toml may give field.
func (m *manifest) leavesOpen(field string) bool { return m.doc.Project == nil || m.isDynamic(field) }

func (m *manifest) parse(file string, texts []string) (all []requirement) {
	for _, text := range texts {
		r, err := parseRequirement(text, m.dir)
		if err != nil {
			m.fail(fmt.Errorf("%s: %w", m.at(file), err))
			continue
		}
		all = append(all, r)
	}
	return all
}

func (m *manifest) parseFiles(names []string) []requirement {
	l := newListing(m.tree, m.dir)
	for _, name := range names {
		m.fail(l.readFile(m.at(name), false, 0))
	}
	m.inputs = slices.AppendSeq(m.inputs, maps.Keys(l.files))
	return l.requirements
}

// guessDependencies is for a list that only running file would give.
func (m *manifest) guessDependencies(file string, mentioned []string) {
	names := append(slices.Clone(mentioned), "requirements.txt")
	i := slices.IndexFunc(names, m.has)
	if i < 0 {
		m.fail(fmt.Errorf("%s computes its dependencies, and set-up cannot run it: list them in %s, %s", file, m.at("requirements.txt"), ownSetup))
		return
	}
	m.dependencies = append(m.dependencies, m.parseFiles(names[i:i+1])...)
	m.notes = append(m.notes, fmt.Sprintf("%s computes its dependencies, so %s stands for them", file, m.at(names[i])))
}

func (m *manifest) addEntryPoints(group string, points map[string]string) {
	if len(points) > 0 {
		m.entryPoints[group] = points
	}
}

func (m *manifest) readPyproject() {
	if !m.has(pyprojectFile) {
		return
	}
	m.fail(m.tree.TOML(m.at(pyprojectFile), &m.doc))
	doc := m.doc
	if m.problem != nil || doc.Project != nil || doc.BuildSystem != nil || doc.Groups != nil || doc.Tool.UV != nil || doc.Tool.Poetry != nil {
		m.file = m.at(pyprojectFile)
	}
	if build := doc.BuildSystem; build != nil {
		m.backend, m.buildRequires = cmp.Or(build.Backend, legacyBackend), m.parse(pyprojectFile, build.Requires)
	}
	if p := doc.Project; p != nil {
		m.name, m.version, m.python = normalName(p.Name), p.Version, p.Python
		m.dependencies = m.parse(pyprojectFile, p.Dependencies)
		for _, extra := range sortedKeys(p.Extras) {
			m.extras[normalName(extra)] = m.parse(pyprojectFile, p.Extras[extra])
		}
		maps.Copy(m.entryPoints, p.EntryPoints)
		m.addEntryPoints("console_scripts", p.Scripts)
		m.addEntryPoints("gui_scripts", p.GUIScripts)
	}
	m.readGroups()
	if doc.Tool.Setuptools != nil {
		m.readSetuptoolsTable(doc.Tool.Setuptools)
	}
}

func (m *manifest) readGroups() {
	groups := map[string][]any{}
	for _, name := range sortedKeys(m.doc.Groups) {
		groups[normalName(name)] = m.doc.Groups[name]
	}
	for _, name := range sortedKeys(groups) {
		var texts []string
		included := []string{name}
		for i := 0; i < min(len(included), maxDepth); i++ {
			for _, item := range groups[included[i]] {
				if other := normalName(textAt(item, "include-group")); other != "" && !slices.Contains(included, other) {
					included = append(included, other)
				}
				texts = append(texts, stringsIn(item)...)
			}
		}
		m.groups[name] = m.parse(pyprojectFile, texts)
	}
	if uv := m.doc.Tool.UV; uv != nil && len(uv.Dev) > 0 {
		m.groups["dev"] = append(m.groups["dev"], m.parse(pyprojectFile, uv.Dev)...)
	}
}

func (m *manifest) readSetuptoolsTable(table map[string]any) {
	m.useSetuptools()
	m.roots = slices.Concat(stringsIn(loose.At(table, "package-dir", "")), stringsIn(loose.At(table, "packages", "find", "where")))
	m.dependencies = append(m.dependencies, m.parseFiles(stringsIn(loose.At(table, "dynamic", "dependencies", "file")))...)
	extras, _ := loose.At(table, "dynamic", "optional-dependencies").(map[string]any)
	for _, extra := range sortedKeys(extras) {
		m.extras[normalName(extra)] = m.parseFiles(stringsIn(loose.At(extras, extra, "file")))
	}
}

const legacyBackend = "setuptools.build_meta:__legacy__"

func (m *manifest) useSetuptools() {
	if m.backend == "" {
		m.backend, m.buildRequires = legacyBackend, []requirement{{name: "setuptools"}}
	}
}

// stringsIn returns a string, or those in a list.
func stringsIn(value any) (all []string) {
	for _, item := range loose.Items(value) {
		if text, ok := item.(string); ok {
			all = append(all, text)
		}
	}
	return all
}

func textAt(value any, keys ...string) string {
	return strings.Join(stringsIn(loose.At(value, keys...)), "\n")
}

func sortedKeys[V any](table map[string]V) []string { return slices.Sorted(maps.Keys(table)) }
