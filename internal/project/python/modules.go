package python

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"crosscheck/internal/lazy"
	"crosscheck/internal/project"
)

// A module is a folder with its own dependencies or tests.
type module struct {
	*manifest
	// sources are its Python files, less those of the modules in nested.
	sources []string
	nested  []string
	// isLoose is set if no manifest or requirements file marks it.
	isLoose bool
}

// A survey is one reading of a tree.
type survey struct {
	tree      *project.Tree
	choices   project.Choices
	manifests map[string]*manifest
	modules   map[string]*module
	// lists are the usual requirements files, by module and purpose.
	lists map[string]map[string][]string
	// workspaces holds the modules that share an environment, by their root's folder.
	workspaces map[string][]*module
	// remainder, if set, gathers the source that no other module holds.
	remainder *module
}

var (
	testFolders = []string{"test", "tests", "testing"}
	// A manifest under one of these is a sample or a tool's, if it is inside a module.
	sideFolders = append([]string{"doc", "docs", "example", "examples", "benchmarks", "ci"}, testFolders...)
	testFile    = lazy.Regexp(`^(test.*|.*_tests?)\.py$`)
	listName    = lazy.Regexp(`(?:^|/)(?:(?:(tests?)/|(\w+)[-_.])?requirements|requirements[-_./](\w+))\.txt$`)
	listPurpose = map[string]string{
		"": "base", "base": "base", "common": "base", "main": "base", "default": "base",
		"test": "test", "tests": "test", "testing": "test", "dev": "dev", "develop": "dev", "development": "dev", "local": "dev",
	}
)

func passesThrough(dir string, folders []string) bool {
	return slices.ContainsFunc(strings.Split(dir, "/"), func(folder string) bool { return slices.Contains(folders, folder) })
}

func newSurvey(tree *project.Tree, choices project.Choices) *survey {
	s := &survey{
		tree: tree, choices: choices, manifests: map[string]*manifest{}, modules: map[string]*module{},
		lists: map[string]map[string][]string{}, workspaces: map[string][]*module{},
	}
	var sources []string
	marked := map[string]bool{}
	for _, name := range tree.Under(".") {
		switch base := path.Base(name); {
		case base == pyprojectFile || base == "setup.cfg" || base == "setup.py":
			marked[path.Dir(name)] = true
		case strings.HasSuffix(base, ".txt"):
			s.noteList(name)
		}
		if strings.HasSuffix(name, ".py") && !project.IsForeign(name) {
			sources = append(sources, name)
		}
	}
	for dir := range s.lists {
		marked[dir] = true
	}
	// A folder sorts before those in it, but for the top.
	for _, dir := range slices.SortedFunc(maps.Keys(marked), func(a, b string) int { return strings.Compare(path.Join("/", a), path.Join("/", b)) }) {
		if s.isModule(dir) {
			s.modules[dir] = &module{manifest: s.manifest(dir)}
		}
	}
	s.addLoose(slices.DeleteFunc(slices.Clone(sources), func(name string) bool { return s.owner(path.Dir(name)) != nil }))
	for _, name := range sources {
		owner := s.owner(path.Dir(name))
		owner.sources = append(owner.sources, name)
	}
	for _, dir := range sortedKeys(s.modules) {
		if outer := s.owner(path.Dir(dir)); outer != nil && dir != "." {
			outer.nested = append(outer.nested, dir)
		}
		root := s.workspace(dir).dir
		s.workspaces[root] = append(s.workspaces[root], s.modules[dir])
	}
	return s
}

func (s *survey) noteList(name string) {
	match := listName.FindStringSubmatch(name)
	if match == nil {
		return
	}
	if purpose := listPurpose[match[1]+match[2]+match[3]]; purpose != "" {
		dir := path.Clean(strings.TrimSuffix(name, match[0]))
		if s.lists[dir] == nil {
			s.lists[dir] = map[string][]string{}
		}
		s.lists[dir][purpose] = append(s.lists[dir][purpose], name)
	}
}

func (s *survey) manifest(dir string) *manifest {
	if s.manifests[dir] == nil {
		s.manifests[dir] = readManifest(s.tree, dir)
	}
	return s.manifests[dir]
}

// owner returns the module at or above dir, if there is one.
func (s *survey) owner(dir string) *module {
	for folder := range project.Upward(dir) {
		if found := s.modules[folder]; found != nil {
			return found
		}
	}
	return nil
}

// workspace returns the root of the uv workspace that dir is in, or dir's own manifest.
func (s *survey) workspace(dir string) *manifest {
	if s.tree.Has(path.Join(dir, pyprojectFile)) {
		for folder := range project.Upward(dir) {
			if folder != dir && s.tree.Has(path.Join(folder, pyprojectFile)) && s.manifest(folder).hasMember(dir) {
				return s.manifest(folder)
			}
		}
	}
	return s.manifest(dir)
}

// member returns the package called name in the workspace of m, if there is one.
func (s *survey) member(m *manifest, name string) *manifest {
	for _, mod := range s.workspaces[s.workspace(m.dir).dir] {
		if mod.name == name {
			return mod.manifest
		}
	}
	return nil
}

// isModule needs the modules above dir to be known.
func (s *survey) isModule(dir string) bool {
	outer := s.owner(dir)
	switch {
	case project.IsForeign(path.Join(dir, pyprojectFile)):
		return s.tree.Has(path.Join(dir, pyprojectFile)) && s.workspace(dir).dir != dir
	case s.workspace(dir).dir != dir:
		return true
	case outer != nil && passesThrough(project.Relative(outer.dir, dir), sideFolders):
		return false
	case s.manifest(dir).file != "":
		return true
	case s.lists[dir] == nil || path.Base(dir) == "docs" || path.Base(dir) == "doc":
		return false
	}
	// A bare list inside a module is for a script, unless there are tests beside it.
	return slices.ContainsFunc(s.tree.Under(dir), func(name string) bool {
		return testFile.MatchString(path.Base(name)) || outer == nil && strings.HasSuffix(name, ".py")
	})
}

// addLoose makes modules of source that no manifest covers.
func (s *survey) addLoose(sources []string) {
	tested, homes := map[string]bool{}, map[string]bool{}
	for _, name := range sources {
		if base := path.Base(name); testFile.MatchString(base) || base == "manage.py" || base == "conftest.py" {
			tested[path.Dir(name)] = true
		}
	}
	for dir := range tested {
		homes[s.home(dir)] = true
	}
	for home := range homes {
		if home == "." || !slices.ContainsFunc(slices.Collect(project.Upward(path.Dir(home))), func(above string) bool { return homes[above] }) {
			s.modules[home] = &module{manifest: s.manifest(home), isLoose: true}
		}
	}
	var rest string
	for _, name := range sources {
		if dir := path.Dir(name); s.owner(dir) == nil {
			rest = project.Common(cmp.Or(rest, dir), dir)
		}
	}
	if rest != "" {
		s.remainder = &module{manifest: s.manifest(rest), isLoose: true}
		s.modules[rest] = s.remainder
	}
}

// home returns the folder that the tests in dir are run from.
func (s *survey) home(dir string) string {
	for folder := range project.Upward(dir) {
		if file, _ := pytestSettings(s.manifest(folder)); file != "" {
			return folder
		}
	}
	for dir != "." && (passesThrough(dir, testFolders) || s.tree.Has(path.Join(dir, "__init__.py"))) {
		dir = path.Dir(dir)
	}
	return dir
}
