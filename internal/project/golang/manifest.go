package golang

import (
	"cmp"
	"fmt"
	"go/version"
	"path"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	gomodule "golang.org/x/mod/module"
)

// A module is a go.mod. One that is absent or broken is empty.
type module struct {
	*modfile.File
	problem error
}

func (l *layout) module(dir string) *module {
	if l.modules[dir] == nil {
		name := path.Join(dir, "go.mod")
		file, err := parse(l, name, modfile.Parse)
		if err == nil && file.Module == nil && l.tree.Has(name) {
			err = fmt.Errorf("%s has no module line: add one", name)
		}
		l.modules[dir] = &module{file, err}
	}
	return l.modules[dir]
}

// parse reads a go.mod or a go.work, and returns an empty one with any error.
func parse[File any](l *layout, name string, read func(string, []byte, modfile.VersionFixer) (*File, error)) (*File, error) {
	text, err := l.tree.Text(name)
	if err != nil {
		return new(File), err
	}
	file, err := read(name, []byte(text), nil)
	if err != nil {
		first, _, _ := strings.Cut(err.Error(), "\n")
		return new(File), fmt.Errorf("%s: repair that file", first)
	}
	return file, nil
}

func (m *module) path() string {
	if m.Module == nil {
		return ""
	}
	return m.Module.Mod.Path
}

// atLeast reports whether the go line is that version or a later one.
func (m *module) atLeast(language string) bool {
	return m.Go != nil && version.Compare("go"+m.Go.Version, "go"+language) >= 0
}

// cut writes what bears on downloading, in a fixed order, with the requirements that keep accepts.
func (m *module) cut(keep func(gomodule.Version) bool) string {
	lines := replaceLines(m.Replace)
	for _, required := range m.Require {
		if keep(required.Mod) {
			lines = append(lines, "require "+spell(required.Mod))
		}
	}
	for _, excluded := range m.Exclude {
		lines = append(lines, "exclude "+spell(excluded.Mod))
	}
	// All that the go line decides here is whether the module graph is pruned.
	language := "1.16"
	if m.atLeast("1.17") {
		language = prunedLanguage
	}
	return "module " + modfile.AutoQuote(m.path()) + "\ngo " + language + "\n" + sortedLines(lines)
}

// prunedLanguage is the first version that has both pruning and workspaces.
const prunedLanguage = "1.18"

func replaceLines(replaces []*modfile.Replace) (lines []string) {
	for _, replace := range replaces {
		lines = append(lines, "replace "+spell(replace.Old)+" => "+spell(replace.New))
	}
	return lines
}

func spell(v gomodule.Version) string {
	return strings.TrimSpace(modfile.AutoQuote(v.Path) + " " + v.Version)
}

func sortedLines(lines []string) string {
	slices.Sort(lines)
	return strings.Join(append(slices.Compact(lines), ""), "\n")
}

// sums returns the entries of a go.sum or a go.work.sum.
func (l *layout) sums(name string) (lines []string, err error) {
	text, err := l.tree.Text(name)
	for line := range strings.Lines(text) {
		switch fields := strings.Fields(line); len(fields) {
		case 0:
		case 3:
			lines = append(lines, strings.Join(fields, " "))
		default:
			err = cmp.Or(err, fmt.Errorf("%s has the malformed line %.80q: run `go mod tidy`", name, strings.TrimSpace(line)))
		}
	}
	return lines, err
}
