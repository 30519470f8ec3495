package runner

import (
	"path"
	"slices"
	"strings"

	"crosscheck/internal/lazy"
	"crosscheck/internal/project"
)

var (
	// makeWord is a path in a rule for make, where a backslash keeps a space.
	makeWord     = lazy.Regexp(`(?:\\ |\S)+`)
	rustFunction = lazy.Regexp(`\bfn\s+(\w+)`)
)

// definer returns a function that gives the file of one of a run's tests. That is
// empty unless the file is in its module's usual place, and spells the function out.
func (r cargoReader) definer(run string, docs bool) func(test string) string {
	root := r.root()
	if docs {
		return func(test string) string {
			name, _, _ := strings.Cut(test, " - ")
			if _, err := r.tree.Read(project.Locate(root, name)); err != nil {
				return ""
			}
			return project.Locate(root, name)
		}
	}
	rule, _ := r.file(run + ".sources")
	_, list, _ := strings.Cut(rule, ": ")
	// The first is the crate's root.
	sources := makeWord.FindAllString(list, -1)
	for i, name := range sources {
		sources[i] = project.Locate(root, strings.ReplaceAll(name, `\ `, " "))
	}
	functions := map[string][]string{}
	return func(test string) string {
		if sources == nil {
			return ""
		}
		parts := strings.Split(test, "::")
		file, module := sources[0], path.Dir(sources[0])
		for _, part := range parts[:len(parts)-1] {
			module = path.Join(module, part)
			if i := slices.IndexFunc(sources, func(name string) bool { return name == module+".rs" || name == module+"/mod.rs" }); i >= 0 {
				file = sources[i]
			}
		}
		if _, read := functions[file]; !read {
			source, _ := r.tree.Read(file)
			functions[file] = nil
			for _, match := range rustFunction.FindAllSubmatch(source.Data, -1) {
				functions[file] = append(functions[file], string(match[1]))
			}
		}
		if !slices.Contains(functions[file], parts[len(parts)-1]) {
			return ""
		}
		return file
	}
}
