package verify

import (
	"context"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"crosscheck/internal/patch"
	"crosscheck/internal/project"
	"crosscheck/internal/workspace"
)

const (
	maxHiddenFiles = 10_000
	maxHiddenBytes = 256 << 20
)

// A hiddenPath is a file or folder of hidden tests. Both paths are real and absolute.
type hiddenPath struct {
	// over is the folder in which one that lies outside it belongs.
	name, over string
	// label is what errors call it, since a caller must not learn the operator's.
	label string
	// bound marks the operator's.
	bound bool
}

// A hiddenSet is the files of one hidden run, by their paths in the tree.
type hiddenSet map[string]patch.File

func (s hiddenSet) changes() (changes []patch.Change) {
	for _, name := range slices.Sorted(maps.Keys(s)) {
		changes = append(changes, patch.Change{Path: name, New: new(s[name])})
	}
	return changes
}

// hiddenSets keep what a caller brings away from the tests that it may not
// choose, which its own conftest.py could otherwise switch off.
type hiddenSets struct {
	// bound are the operator's, committed the trusted commit's that the caller hides, and given its others.
	bound, committed, given hiddenSet
}

func joined(sets ...hiddenSet) hiddenSet {
	all := hiddenSet{}
	for _, set := range sets {
		maps.Copy(all, set)
	}
	return all
}

func (h hiddenSets) all() []patch.Change { return joined(h.given, h.committed, h.bound).changes() }

// Hide adds hidden tests, by their paths in the folder under test, that bind as
// the operator's do. Call it before anything is judged.
func (p *Project) Hide(files map[string]patch.File) {
	p.hidden.bound = joined(p.hidden.bound)
	for name, file := range files {
		p.hidden.bound[path.Join(p.planner.Dir, name)] = file
	}
}

// hiddenPaths returns the caller's, and the operator's for the projects that dir overlaps.
func (v *Verifier) hiddenPaths(in Input, dir string) (paths []hiddenPath, err error) {
	for _, name := range in.HiddenTests {
		if strings.TrimSpace(name) == "" {
			return nil, invalid("hidden_tests holds an empty path: name a file or folder, or remove it")
		}
		if !filepath.IsAbs(name) {
			name = filepath.Join(v.Roots.Project, name)
		}
		if !v.Operator.AtTerminal {
			if _, err := v.Roots.Dir(name); err != nil {
				if _, err := v.Roots.ReadFile(name, maxHiddenBytes); err != nil {
					return nil, invalid("hidden_tests: %w", err)
				}
			}
		}
		resolved, err := filepath.EvalSymlinks(name)
		if err != nil {
			return nil, invalid("hidden_tests: %w (name a file or folder of tests)", err)
		}
		paths = append(paths, hiddenPath{resolved, dir, "hidden_tests " + name, false})
	}
	for _, hidden := range v.HiddenTests {
		root, err := filepath.EvalSymlinks(hidden.Project)
		if err != nil || !workspace.Holds(root, dir) && !workspace.Holds(dir, root) {
			continue
		}
		for _, name := range hidden.Paths {
			resolved, err := filepath.EvalSymlinks(name)
			if err != nil {
				return nil, invalid("a path under hidden_tests in the operator's configuration does not exist: correct it there")
			}
			paths = append(paths, hiddenPath{resolved, root, "a path under hidden_tests in the operator's configuration", true})
		}
	}
	for _, hidden := range paths {
		if workspace.Holds(hidden.name, dir) {
			return nil, invalid("%s holds the whole folder under test: name only the tests", hidden.label)
		}
	}
	return paths, nil
}

// Roots are the verifier's, with this call's hidden tests private too.
func (p *Project) Roots() workspace.Roots {
	roots := p.verifier.Roots
	roots.Private = slices.Concat(roots.Private, p.unseen)
	return roots
}

// withCopies returns the paths, and what Python and editors have made of those that are files.
func withCopies(paths []hiddenPath) (names []string) {
	for _, hidden := range paths {
		folder, base := filepath.Split(hidden.name)
		names = append(names, hidden.name, hidden.name+"~", hidden.name+".orig", hidden.name+".bak", folder+"."+base+".swp")
		compiled, _ := os.ReadDir(folder + "__pycache__") // most folders have none
		for _, entry := range compiled {
			if strings.HasPrefix(entry.Name(), strings.TrimSuffix(base, ".py")+".") {
				names = append(names, folder+"__pycache__/"+entry.Name())
			}
		}
	}
	return names
}

// unlisted leaves hidden tests out of a list of the tree's withheld files.
func (p *Project) unlisted(withheld []string) []string {
	return slices.DeleteFunc(slices.Clone(withheld), func(name string) bool {
		return slices.ContainsFunc(p.unseen, func(hidden string) bool { return workspace.Holds(hidden, filepath.Join(p.whole.Dir, name)) })
	})
}

// readHidden sets p.hidden, with paths from the top of the tree.
func (p *Project) readHidden(ctx context.Context) error {
	if len(p.hiddenPaths) == 0 {
		return nil // a rerun may have read its own
	}
	p.hidden = hiddenSets{hiddenSet{}, hiddenSet{}, hiddenSet{}}
	total := 0
	for _, hidden := range p.hiddenPaths {
		source, from, err := p.openHidden(ctx, hidden)
		if err != nil {
			return invalid("%s cannot be read: check its permissions and its size", hidden.label)
		}
		if snapshot, ok := source.(*workspace.Snapshot); ok {
			defer snapshot.Close()
		}
		names := slices.DeleteFunc(source.Paths(), func(name string) bool { return !workspace.Holds(hidden.name, filepath.Join(from, name)) })
		if len(names) == 0 {
			return invalid("%s holds no file, or only ones that git ignores or the deny-list withholds: name the tests themselves", hidden.label)
		}
		if workspace.Holds(hidden.over, hidden.name) || workspace.Holds(p.whole.Dir, hidden.name) {
			hidden.over = from
		}
		files := p.hidden.given
		if _, committed := source.(*workspace.Commit); hidden.bound {
			files = p.hidden.bound
		} else if committed {
			files = p.hidden.committed
		}
		for _, name := range names {
			file, err := source.Read(name)
			if total += len(file.Data); err != nil || total > maxHiddenBytes || len(files) >= maxHiddenFiles {
				return invalid("%s cannot be read, or is over the limits of %d files, %d MiB in all and 32 MiB each: hide fewer", hidden.label, maxHiddenFiles, maxHiddenBytes>>20)
			}
			if place, _ := filepath.Rel(p.whole.Dir, filepath.Join(hidden.over, name)); project.Within(p.planner.Dir, place) && filepath.IsLocal(place) {
				files[place] = file
			}
		}
	}
	return nil
}

// openHidden returns a tree that has the hidden files, and the folder at which
// its paths start. The trusted commit's copy comes first: a change may have edited the one on disk.
func (p *Project) openHidden(ctx context.Context, hidden hiddenPath) (source patch.Tree, from string, err error) {
	private := slices.DeleteFunc(slices.Clone(p.verifier.Roots.Private), func(name string) bool {
		resolved, _ := filepath.EvalSymlinks(name)
		return resolved != "" && workspace.Holds(resolved, hidden.name)
	})
	if inTree, _ := filepath.Rel(p.whole.Dir, hidden.name); filepath.IsLocal(inTree) {
		commit, err := p.whole.Unfiltered(ctx, private)
		if err != nil || commit != nil && slices.ContainsFunc(commit.Paths(), func(name string) bool { return project.Within(inTree, name) }) {
			return commit, p.whole.Dir, err
		}
	}
	if info, err := os.Stat(hidden.name); err == nil && !info.IsDir() {
		from = filepath.Dir(hidden.name)
		data, err := workspace.Roots{Project: from, Private: private}.ReadFile(hidden.name, maxHiddenBytes)
		return oneFile{path.Base(hidden.name), patch.File{Data: data, Mode: 0o644 | info.Mode()&0o111}}, from, err
	}
	snapshot, err := workspace.Take(ctx, hidden.name, workspace.Options{Private: private})
	return snapshot, hidden.name, err
}

type oneFile struct {
	name string
	file patch.File
}

func (f oneFile) Paths() []string { return []string{f.name} }

func (f oneFile) Read(name string) (patch.File, error) {
	if name != f.name {
		return patch.File{}, fs.ErrNotExist
	}
	return f.file, nil
}
