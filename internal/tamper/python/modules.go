package python

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"crosscheck/internal/project"
	"crosscheck/internal/pysource"
)

// maxIndexedBytes bounds the source that is searched for imports.
const maxIndexedBytes = 128 << 20

// modules answers who imports what in one tree. It reads nothing until it is asked.
type modules struct {
	tree    *project.Tree
	imports map[string][]string
	// byPart lists the files that import something whose name has that part.
	byPart map[string][]string
	// cutShort is called if a file is left out of those two.
	cutShort func()
}

func newModules(tree *project.Tree, cutShort func()) *modules {
	return &modules{tree: tree, cutShort: cutShort}
}

func (m *modules) outline(name string) []*pysource.Statement {
	data, _ := m.tree.Read(name) // an unreadable file has nothing in it
	return pysource.Parse(string(data))
}

// moduleOf returns a file's path as an import would end, as in a/b for a/b/__init__.py.
func moduleOf(name string) string {
	return strings.TrimSuffix(strings.TrimSuffix(name, ".py"), "/__init__")
}

func (m *modules) index() {
	if m.imports != nil {
		return
	}
	m.imports, m.byPart = map[string][]string{}, map[string][]string{}
	room := maxIndexedBytes
	for _, name := range m.tree.Under(".") {
		if path.Ext(name) != ".py" {
			continue
		}
		data, err := m.tree.Read(name)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			m.cutShort()
		}
		if room -= len(data); room < 0 {
			m.cutShort()
			return
		}
		m.imports[name] = pysource.Imports(pysource.Parse(string(data)))
		parts := strings.Split(strings.Join(m.imports[name], "."), ".")
		slices.Sort(parts)
		for _, part := range slices.Compact(parts) {
			m.byPart[part] = append(m.byPart[part], name)
		}
	}
}

// hasImporter reports whether a file that fits, given its own imports, imports name.
func (m *modules) hasImporter(name string, fits func(importer string, imports []string) bool) bool {
	m.index()
	module := moduleOf(name)
	return m.tree.Has(name) && slices.ContainsFunc(m.byPart[path.Base(module)], func(importer string) bool {
		return importer != name && fits(importer, m.imports[importer]) &&
			slices.ContainsFunc(m.imports[importer], func(dotted string) bool { return m.leadsTo(importer, dotted, module) })
	})
}

// leadsTo reports whether an import loads module, itself or on the way to something in it.
func (m *modules) leadsTo(importer, dotted, module string) bool {
	rest := strings.TrimLeft(dotted, ".")
	slashed := strings.ReplaceAll(rest, ".", "/")
	if dots := len(dotted) - len(rest); dots > 0 {
		return project.Within(module, path.Join(importer, strings.Repeat("../", dots), slashed))
	}
	for root := range project.Upward(path.Dir(module)) {
		isRoot := root == "." || root == path.Dir(importer) || !m.tree.Has(path.Join(root, "__init__.py"))
		if isRoot && project.Within(module, path.Join(root, slashed)) {
			return true
		}
	}
	return false
}

// isPlugin reports whether a conftest.py lists name in pytest_plugins.
func (m *modules) isPlugin(name string) bool {
	for _, conftest := range m.tree.Named("conftest.py") {
		for _, st := range pysource.Walk(m.outline(conftest)) {
			if st.Tokens[0].Text == "pytest_plugins" && slices.ContainsFunc(st.Tokens, func(t pysource.Token) bool {
				return t.IsString() && m.leadsTo(conftest, t.Unquoted(), moduleOf(name))
			}) {
				return true
			}
		}
	}
	return false
}
