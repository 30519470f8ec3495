package cargo

import (
	"fmt"
	"maps"
	"path"
	"slices"
)

const (
	manifestName = "Cargo.toml"
	maxDepth     = 32
)

var dependencyKinds = []string{"dependencies", "dev-dependencies", "build-dependencies", "dev_dependencies", "build_dependencies"}

// A document is a TOML table. A key of the wrong type reads as absent, and is left for cargo to report.
type document map[string]any

func asDocument(value any) document {
	table, _ := value.(map[string]any)
	return table
}

func (d document) table(key string) document { return asDocument(d[key]) }

func (d document) has(key string) bool { return d[key] != nil }

func (d document) keys() []string { return slices.Sorted(maps.Keys(d)) }

func (d document) text(key string) string {
	text, _ := d[key].(string)
	return text
}

func (d document) list(key string) []any {
	list, _ := d[key].([]any)
	return list
}

func (d document) texts(key string) (texts []string) {
	for _, item := range d.list(key) {
		if text, ok := item.(string); ok {
			texts = append(texts, text)
		}
	}
	return texts
}

// only returns a copy with those keys.
func (d document) only(keys ...string) document {
	kept := document{}
	for _, key := range keys {
		if d.has(key) {
			kept[key] = d[key]
		}
	}
	return kept
}

// put sets a table, unless it is empty.
func (d document) put(key string, table document) {
	if len(table) > 0 {
		d[key] = table
	}
}

// read returns an empty document for a file that is absent or broken.
func (l *layout) read(name string) (document, error) {
	var d map[string]any
	if err := l.tree.TOML(name, &d); err != nil {
		return nil, err
	}
	if !fitsDepth(d, maxDepth) {
		return nil, fmt.Errorf("%s nests over %d levels: repair that file", name, maxDepth)
	}
	return d, nil
}

func fitsDepth(value any, levels int) bool {
	items, _ := value.([]any)
	if table := asDocument(value); table != nil {
		items = slices.Collect(maps.Values(table))
	}
	return levels >= 0 && !slices.ContainsFunc(items, func(item any) bool { return !fitsDepth(item, levels-1) })
}

// A manifest is a Cargo.toml.
type manifest struct {
	document
	problem error
}

func (l *layout) hasManifest(dir string) bool { return l.tree.Has(path.Join(dir, manifestName)) }

func (l *layout) manifest(dir string) *manifest {
	if l.manifests[dir] == nil {
		name := path.Join(dir, manifestName)
		d, err := l.read(name)
		if err == nil && !d.has("workspace") && d.table("package").text("name") == "" {
			err = fmt.Errorf("%s has neither a package's name nor a workspace: add one", name)
		}
		l.manifests[dir] = &manifest{d, err}
	}
	return l.manifests[dir]
}

// dependencyTables lists the package's tables of dependencies, for every platform.
func (m *manifest) dependencyTables() (tables []document) {
	holders := []document{m.document}
	for _, platform := range m.table("target").keys() {
		holders = append(holders, m.table("target").table(platform))
	}
	for _, holder := range holders {
		for _, kind := range dependencyKinds {
			tables = append(tables, holder.table(kind))
		}
	}
	return tables
}

// overridePaths lists the folders in a manifest's or a configuration's [patch] and [replace].
func (d document) overridePaths() (paths []string) {
	tables := []document{d.table("replace")}
	for _, source := range d.table("patch").keys() {
		tables = append(tables, d.table("patch").table(source))
	}
	for _, table := range tables {
		for _, name := range table.keys() {
			if target := table.table(name).text("path"); target != "" {
				paths = append(paths, target)
			}
		}
	}
	return paths
}
