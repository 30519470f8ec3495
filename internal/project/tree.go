package project

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"crosscheck/internal/patch"
)

const maxLinks = 8

// A Tree is the files that detection reads.
type Tree struct {
	source patch.Tree
	paths  []string
	// byName is made on first use.
	byName func() map[string][]string
}

// NewTree indexes source.
func NewTree(source patch.Tree) *Tree {
	t := &Tree{source: source, paths: source.Paths()}
	t.byName = sync.OnceValue(func() map[string][]string {
		byName := make(map[string][]string, len(t.paths))
		for i, name := range t.paths {
			base := path.Base(name)
			if others := byName[base]; others != nil {
				byName[base] = append(others, name)
			} else {
				byName[base] = t.paths[i : i+1 : i+1]
			}
		}
		return byName
	})
	return t
}

// Has reports whether name is a file or a symlink.
func (t *Tree) Has(name string) bool {
	_, found := slices.BinarySearch(t.paths, path.Clean(name))
	return found
}

// Under lists the files in dir, at any depth, sorted. Do not change the list.
func (t *Tree) Under(dir string) []string {
	if dir == "." {
		return t.paths
	}
	start, _ := slices.BinarySearch(t.paths, dir+"/")
	end, _ := slices.BinarySearch(t.paths, dir+"0") // the byte after the slash
	return t.paths[start:end]
}

// Named lists the files called base, sorted, in foreign folders too. Do not change the list.
func (t *Tree) Named(base string) []string { return t.byName()[base] }

// Nearest returns the first folder, at or above dir, that holds name.
func (t *Tree) Nearest(dir, name string) (folder string, found bool) {
	for folder := range Upward(dir) {
		if t.Has(path.Join(folder, name)) {
			return folder, true
		}
	}
	return "", false
}

// Read returns a file's bytes, through symlinks that stay in the tree. The
// error for an absent file matches fs.ErrNotExist.
func (t *Tree) Read(name string) ([]byte, error) {
	for at, links := path.Clean(name), 0; links < maxLinks; links++ {
		if !t.Has(at) {
			return nil, &fs.PathError{Op: "read", Path: name, Err: fs.ErrNotExist}
		}
		file, err := t.source.Read(at)
		if err != nil || file.Mode&fs.ModeSymlink == 0 {
			return file.Data, err
		}
		at = path.Join(path.Dir(at), string(file.Data))
	}
	return nil, fmt.Errorf("%s is a loop of symlinks: repair it", name)
}

// File returns an entry as it is, a symlink too.
func (t *Tree) File(name string) (patch.File, error) { return t.source.Read(name) }

// Text returns a file as UTF-8 with Unix line ends. An absent file is empty.
func (t *Tree) Text(name string) (string, error) {
	data, err := t.Read(name)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	return decodeText(data)
}

// TOML decodes a file. An absent one is empty.
func (t *Tree) TOML(name string, into any) error {
	text, err := t.Text(name)
	if err != nil {
		return err
	}
	if err = toml.Unmarshal([]byte(text), into); err == nil {
		return nil
	}
	if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := syntax.Position()
		name = fmt.Sprint(name, ":", line)
	}
	return fmt.Errorf("%s: %w: repair that file", name, err)
}

func decodeText(data []byte) (string, error) {
	text, _, err := transform.String(unicode.BOMOverride(transform.Nop), string(data))
	return strings.ReplaceAll(text, "\r\n", "\n"), err
}

// Pinned returns the toolchain version that the nearest version file at or
// above dir gives, and that file. ownFiles hold only a version, as .nvmrc does,
// and tools are the language's names in .tool-versions.
func (t *Tree) Pinned(dir string, ownFiles []string, tools ...string) (version, from string) {
	for folder := range Upward(dir) {
		for _, base := range append(slices.Clone(ownFiles), ".tool-versions") {
			name := path.Join(folder, base)
			text, _ := t.Text(name) // an unreadable file pins nothing
			for line := range strings.Lines(text) {
				line, _, _ = strings.Cut(line, "#")
				switch words := strings.Fields(line); {
				case len(words) > 0 && base != ".tool-versions":
					return words[0], name
				case len(words) > 1 && slices.Contains(tools, words[0]):
					return words[1], name
				}
			}
		}
	}
	return "", ""
}
