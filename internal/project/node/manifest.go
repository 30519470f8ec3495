package node

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"maps"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"crosscheck/internal/jsondoc"
	"crosscheck/internal/loose"
	"crosscheck/internal/project"
)

type object = map[string]any

var dependencyFields = []string{"dependencies", "devDependencies", "optionalDependencies", "peerDependencies"}

// A manifest is a package.json.
type manifest struct {
	Name    string
	Scripts map[string]string
	dir     string
	fields  object
	// problem says why the file could not be read.
	problem error
}

func readManifest(tree *project.Tree, dir string) *manifest {
	m := &manifest{dir: dir}
	m.fields, m.problem = readJSON(tree, m.file())
	m.Name, m.Scripts = loose.Text(m.fields, "name"), texts(m.fields, "scripts")
	return m
}

func (m *manifest) file() string { return m.join("package.json") }

func (m *manifest) join(name string) string { return path.Join(m.dir, name) }

// dependencies yields each name and what is asked for, in a fixed order.
func (m *manifest) dependencies(fields ...string) iter.Seq2[string, string] {
	if len(fields) == 0 {
		fields = dependencyFields
	}
	return func(yield func(string, string) bool) {
		for _, field := range fields {
			specs := texts(m.fields, field)
			for _, name := range slices.Sorted(maps.Keys(specs)) {
				if !yield(name, specs[name]) {
					return
				}
			}
		}
	}
}

func (m *manifest) hasDependencies() bool {
	for range m.dependencies() {
		return true
	}
	return false
}

func (m *manifest) dependsOn(name string) bool {
	return slices.ContainsFunc(dependencyFields, func(field string) bool { return loose.At(m.fields, field, name) != nil })
}

// testScript is empty for the placeholder that "npm init" writes.
func (m *manifest) testScript() string {
	if script := m.Scripts["test"]; !strings.Contains(script, "no test specified") {
		return strings.TrimSpace(script)
	}
	return ""
}

// bins lists the package's programs, from the top of the tree.
func (m *manifest) bins() (files []string) {
	for _, name := range loose.Leaves(m.fields["bin"]) {
		if file := m.join(name); project.Within(m.dir, file) && file != m.dir && !outside(file) {
			files = append(files, file)
		}
	}
	return files
}

func outside(name string) bool { return name == ".." || strings.HasPrefix(name, "../") }

func readJSON(tree *project.Tree, name string) (object, error) {
	content, err := tree.Text(name)
	if err != nil {
		return nil, err
	}
	var fields object
	if err := json.Unmarshal([]byte(content), &fields); err != nil || fields == nil {
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			name = fmt.Sprintf("%s:%d", name, 1+strings.Count(content[:min(int(syntax.Offset), len(content))], "\n"))
		}
		return nil, fmt.Errorf("%s is not a JSON object: %w (repair it)", name, cmp.Or(err, errors.New("it is null")))
	}
	return fields, nil
}

// canonicalJSON sorts keys.
func canonicalJSON(value any) []byte { return append(jsondoc.Encode(value), '\n') }

func texts(value any, keys ...string) map[string]string {
	fields := loose.Table(value, keys...)
	found := make(map[string]string, len(fields))
	for key, field := range fields {
		if s, ok := field.(string); ok {
			found[key] = s
		}
	}
	return found
}

func readYAML(tree *project.Tree, name string) (object, error) {
	content, err := tree.Text(name)
	if err != nil {
		return nil, err
	}
	var fields object
	if err := yaml.Unmarshal([]byte(content), &fields); err != nil {
		return nil, fmt.Errorf("%s is not a YAML mapping: %w (repair it)", name, err)
	}
	return fields, nil
}
