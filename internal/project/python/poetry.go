package python

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"crosscheck/internal/loose"
	"crosscheck/internal/project"
)

type poetryTable struct {
	Name, Version string
	PackageMode   *bool `toml:"package-mode"`
	Packages      []struct{ From string }
	Dependencies  map[string]any
	Dev           map[string]any `toml:"dev-dependencies"`
	Group         map[string]struct {
		Optional     bool
		Dependencies map[string]any
		Include      []string `toml:"include-groups"`
	}
	Extras  map[string][]string
	Source  []struct{ URL string }
	Scripts map[string]any
	Plugins map[string]map[string]string
	Build   any
}

func (m *manifest) readPoetry() {
	table := m.doc.Tool.Poetry
	m.name, m.version = cmp.Or(m.name, normalName(table.Name)), cmp.Or(m.version, table.Version)
	m.python = cmp.Or(textAt(table.Dependencies, "python"), m.python)
	for _, included := range table.Packages {
		m.roots = append(m.roots, cmp.Or(included.From, "."))
	}
	if m.backend != "" && strings.HasPrefix(m.backend, "poetry") && len(table.Packages) == 0 && !m.holdsOwnPackage() {
		m.backend = "" // an application, which people install with --no-root
	}

	required, optional := m.poetryDependencies(table.Dependencies)
	if len(m.dependencies) == 0 {
		m.dependencies = required
	}
	// Beside [project], Poetry's table only says where a package comes from.
	for i, r := range m.dependencies {
		if j := slices.IndexFunc(required, func(other requirement) bool { return other.name == r.name }); j >= 0 && r.url+r.path == "" && required[j].url+required[j].path != "" {
			m.dependencies[i] = required[j]
		}
	}
	for _, extra := range sortedKeys(table.Extras) {
		for _, r := range slices.Concat(required, optional) {
			if slices.ContainsFunc(table.Extras[extra], func(name string) bool { return normalName(name) == r.name }) {
				m.extras[normalName(extra)] = append(m.extras[normalName(extra)], r)
			}
		}
	}
	addGroup := func(name string, dependencies map[string]any) {
		if required, _ := m.poetryDependencies(dependencies); len(required) > 0 {
			m.groups[normalName(name)] = append(m.groups[normalName(name)], required...)
		}
	}
	addGroup("dev", table.Dev)
	for _, name := range sortedKeys(table.Group) {
		for _, included := range append([]string{name}, table.Group[name].Include...) {
			addGroup(name, table.Group[included].Dependencies)
		}
	}

	scripts := map[string]string{}
	for name, script := range table.Scripts {
		if object := cmp.Or(textAt(script), textAt(script, "callable"), textAt(script, "reference")); strings.Contains(object, ":") {
			scripts[name] = object
		}
	}
	m.addEntryPoints("console_scripts", scripts)
	for group, points := range table.Plugins {
		m.addEntryPoints(group, points)
	}
}

func (m *manifest) poetryDependencies(table map[string]any) (required, optional []requirement) {
	for _, name := range sortedKeys(table) {
		if name == "python" {
			continue
		}
		for _, item := range loose.Items(table[name]) {
			r := requirement{
				name: normalName(name), extras: commaList(normalName(strings.Join(stringsIn(loose.At(item, "extras")), ","))),
				specifier: poetrySpecifier(cmp.Or(textAt(item), textAt(item, "version"))),
				marker:    joinMarkers("and", textAt(item, "markers"), pythonMarker(textAt(item, "python"))),
			}
			if platform := textAt(item, "platform"); platform != "" {
				r.marker = joinMarkers("and", r.marker, fmt.Sprintf("sys_platform == '%s'", platform))
			}
			if err := r.locateBy(item, m.dir); err != nil {
				m.fail(fmt.Errorf("%s: %w", m.file, err))
			} else if loose.At(item, "optional") == true {
				optional = append(optional, r)
			} else {
				required = append(required, r)
			}
		}
	}
	return required, optional
}

// locateBy follows a table with git, url or path, as both Poetry and uv write it.
func (r *requirement) locateBy(source any, dir string) error {
	if repository := textAt(source, "git"); repository != "" {
		revision := cmp.Or(textAt(source, "rev"), textAt(source, "tag"), textAt(source, "branch"))
		return r.locate(gitURL(repository, revision, textAt(source, "subdirectory")), dir)
	}
	if place := cmp.Or(textAt(source, "url"), textAt(source, "path"), textAt(source, "file")); place != "" {
		return r.locate(place, dir)
	}
	return nil
}

func gitURL(repository, revision, subdirectory string) string {
	if !urlScheme.MatchString(repository) { // user@host:path
		repository = "ssh://" + strings.Replace(repository, ":", "/", 1)
	}
	url := "git+" + strings.TrimPrefix(repository, "git+")
	if revision != "" {
		url += "@" + revision
	}
	if subdirectory != "" {
		url += "#subdirectory=" + subdirectory
	}
	return url
}

// poetrySpecifier keeps the last of several alternatives, since pip has no "or".
func poetrySpecifier(versionRange string) string {
	alternatives := parseRange(versionRange)
	var parts []string
	for _, c := range alternatives[len(alternatives)-1] {
		parts = append(parts, c.operator+c.version)
	}
	return strings.Join(sortedSet(parts), ",")
}

func pythonMarker(versionRange string) string {
	var alternatives []string
	for _, clauses := range parseRange(versionRange) {
		var markers []string
		for _, c := range clauses {
			variable := "python_version"
			if len(release(c.version)) > 2 {
				variable = "python_full_version"
			}
			markers = append(markers, fmt.Sprintf("%s %s '%s'", variable, c.operator, c.version))
		}
		alternatives = append(alternatives, joinMarkers("and", markers...))
	}
	return joinMarkers("or", alternatives...)
}

// poetryGroups are those that "poetry install" installs.
func (m *manifest) poetryGroups() []string {
	groups := sortedKeys(m.groups)
	if table := m.doc.Tool.Poetry; table != nil {
		for name, group := range table.Group {
			groups = slices.DeleteFunc(groups, func(other string) bool { return group.Optional && other == normalName(name) })
		}
	}
	return groups
}

type poetryPackage struct {
	Name, Version string
	Python        string `toml:"python-versions"`
	Optional      bool
	Groups        []string
	// Markers is one marker, or one for each group.
	Markers any
	Files   []struct{ Hash string }
	Source  struct {
		Type, URL, Subdirectory string
		Commit                  string `toml:"resolved_reference"`
	}
}

// readPoetryLock returns what to install as it stands, and the versions that
// anything else is held to. A lock from before Poetry 2 does not say where a
// package is needed, so pip works that out, within those versions.
func readPoetryLock(tree *project.Tree, dir, python string, groups []string) (locked, pins []requirement, err error) {
	var lock struct{ Package []poetryPackage }
	if err := tree.TOML(path.Join(dir, poetryLock), &lock); err != nil {
		return nil, nil, err
	}
	slices.SortStableFunc(lock.Package, func(a, b poetryPackage) int { return compareReleases(release(b.Version), release(a.Version)) })
	pinned := map[string]bool{}
	for _, p := range lock.Package {
		r := requirement{name: normalName(p.Name), specifier: "==" + p.Version}
		switch p.Source.Type {
		case "directory", "file":
			continue // the manifest names these
		case "git":
			r.specifier, r.url = "", gitURL(p.Source.URL, p.Source.Commit, p.Source.Subdirectory)
		case "url":
			r.specifier, r.url = "", p.Source.URL
		}
		for _, file := range p.Files {
			r.hashes = append(r.hashes, file.Hash)
		}
		var ways conditions
		for _, group := range p.Groups {
			if slices.Contains(groups, normalName(group)) {
				ways.add([]string{cmp.Or(textAt(p.Markers), textAt(p.Markers, group))})
			}
		}
		r.marker = ways.marker()
		needsExtra := strings.Contains(r.marker, "extra ")
		switch {
		case len(p.Groups) > 0 && len(ways) == 0:
			continue
		case len(p.Groups) > 0 && !needsExtra:
			locked = append(locked, r)
		case pinned[r.name] || !admitsPython(p.Python, python):
			continue
		default:
			r.marker, pinned[r.name] = "", true
			if p.Source.Type != "" && !p.Optional { // a version alone would not find it
				locked = append(locked, r)
			}
		}
		pins = append(pins, r)
	}
	return locked, pins, nil
}
