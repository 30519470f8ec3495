package golang

import (
	"go/parser"
	"go/token"
	"path"
	"slices"
	"strconv"

	"crosscheck/internal/project"
)

// maxScannedFiles bounds the sources that one detection reads.
const maxScannedFiles = 2000

const maxImportPath = 1024

// uses lists what a change must touch, outside dir's own files, to affect its tests.
func (l *layout) uses(dir string, b *build) []string {
	folders := b.replacements
	if b.isWorkspace {
		folders = l.usedInWorkspace(dir, b)
	}
	return slices.Concat(
		slices.DeleteFunc(slices.Clone(folders), func(folder string) bool { return folder == dir }),
		slices.DeleteFunc(slices.Clone(b.governing), func(name string) bool { return name == path.Join(dir, "go.mod") }),
	)
}

// usedInWorkspace reads imports too, since a member needs no require line to
// import another. With too many files to read, a member uses all the others.
func (l *layout) usedInWorkspace(dir string, b *build) []string {
	if l.filesScanned+len(l.sources[dir]) > maxScannedFiles {
		return slices.Concat(b.members, b.replacements)
	}
	l.filesScanned += len(l.sources[dir])
	var wanted []string
	for _, require := range l.module(dir).Require {
		wanted = append(wanted, require.Mod.Path)
	}
	for _, name := range l.sources[dir] {
		wanted = append(wanted, Imports(l.tree, name)...)
	}
	folders := slices.DeleteFunc(slices.Clone(b.replacements), func(folder string) bool { return slices.Contains(b.members, folder) })
	for _, importPath := range wanted {
		for prefix := range project.Upward(path.Join(".", importPath)) {
			if folder, local := b.byPath[prefix]; local {
				// A module in a folder such as third_party has no suite to list its own uses.
				if project.IsForeign(path.Join(folder, "go.mod")) {
					return slices.Concat(b.members, b.replacements)
				}
				folders = append(folders, folder)
				break
			}
		}
	}
	return folders
}

// Imports returns what can be read of a file's imports. The build reports a broken file.
func Imports(tree *project.Tree, name string) (paths []string) {
	data, _ := tree.Read(name)
	file, _ := parser.ParseFile(token.NewFileSet(), name, string(data), parser.ImportsOnly|parser.SkipObjectResolution)
	for _, spec := range file.Imports {
		if importPath, err := strconv.Unquote(spec.Path.Value); err == nil && len(importPath) <= maxImportPath {
			paths = append(paths, importPath)
		}
	}
	return paths
}
