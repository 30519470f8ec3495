package node

import (
	"path"
	"slices"
	"strings"

	"crosscheck/internal/lazy"
	"crosscheck/internal/loose"
	"crosscheck/internal/project"
	detect "crosscheck/internal/project/node"
	"crosscheck/internal/tamper"
)

var (
	testFolder    = lazy.Regexp(`(^|/)(tests?|specs?|e2e|__tests__|__mocks__|__fixtures__)/`)
	sourceFolder  = lazy.Regexp(`(^|/)(src|source|lib|app|bin)/`)
	testAffix     = lazy.Regexp(`(^test[._-]|[._-](test|spec)(-d)?$)`)
	helperName    = lazy.Regexp(`(?i)(^|[/._-])((test|testing|spec)s?[._-]?(utils?|helpers?|support|data|kit|lib|setup)|setup-?tests?|testing/|fixtures?[/.]|mocks?[/.])`)
	assertingName = lazy.Regexp(`(?i)help|support|assert|expect|check|verif|match|shared|common|harness`)
	setupName     = lazy.Regexp(`(?i)setup|teardown|test|spec|mock|stub|jest|vitest|mocha`)
	testLibrary   = lazy.Regexp(`^(node:test|vitest|mocha|chai|expect|expect\.js|should|sinon|supertest|@jest/globals|@testing-library/.*)$`)
	testGlobal    = lazy.Regexp(`(?m)^\s*(await |return )?(expect\(.*\)\s*\.(to|not\b|re[sj])|(describe|it|beforeEach|afterEach)\(|(jest|vi)\.(fn|mock|spyOn)\()`)
	// loadingOption matches the options by which a command loads a file before the tests.
	loadingOption = lazy.Regexp(`^(-[rcR]|--(require|import|(experimental-)?loader|config|file|(test-)?reporters?|env-file\S*|(test-)?global-?[sS]etup|setupFiles\w*|testEnvironment|ui|opts|nycrc-path))$`)
)

// A survey sorts one tree's scripts by what imports them.
type survey struct {
	tree      *project.Tree
	suite     project.Suite
	trace     detect.Trace
	manifests map[string]*manifest
	scripts   map[string]*script
	// subjects are the names that test files are named after.
	subjects map[string]bool
	// shipped is what packages offer, and all that it imports.
	shipped map[string]bool

	roles map[string]tamper.Role
	// helpers are the modules that are loaded to judge the source, and testPackages
	// the packages that tests import.
	helpers, testPackages map[string]bool
}

type script struct {
	imports, importers, packages []string
	usesGlobals, hasOwnTests     bool
}

func newSurvey(tree *project.Tree, suite project.Suite, testFiles []string) *survey {
	s := &survey{
		tree: tree, suite: suite, manifests: map[string]*manifest{}, scripts: map[string]*script{}, subjects: map[string]bool{},
		shipped: map[string]bool{}, roles: map[string]tamper.Role{}, helpers: map[string]bool{}, testPackages: map[string]bool{},
	}
	s.trace = detect.Follow(tree, suite.Dir, suite.Cmd)
	for _, file := range tree.Named(manifestName) {
		s.manifests[path.Dir(file)] = readManifest(tree, path.Dir(file))
	}
	names := slices.DeleteFunc(slices.Clone(tree.Under(".")), func(name string) bool { return !isScript(name) || isInstalled(name) })
	s.read(names)
	s.findShipped()
	s.findTests(names, testFiles)
	s.findHelpers(names)
	s.findSettings()
	s.spareSource(names)
	for name, role := range s.roles {
		if one := s.scripts[name]; one != nil && (role == tamper.Test || role == tamper.Settings) {
			s.helpers[moduleOf(name)] = s.helpers[moduleOf(name)] || role == tamper.Settings || len(one.importers) > 0
			for _, used := range one.packages {
				s.testPackages[strings.TrimPrefix(used, "node:")] = true
			}
		}
	}
	return s
}

// inSuite leaves out the folders around the suite, which say nothing of its files.
func (s *survey) inSuite(name string) string {
	return strings.TrimPrefix(name, project.Common(s.suite.Dir, path.Dir(name))+"/")
}

func (s *survey) packageAround(name string) *manifest {
	for dir := range project.Upward(path.Dir(name)) {
		if m := s.manifests[dir]; m != nil {
			return m
		}
	}
	return &manifest{dir: "."}
}

func (s *survey) read(names []string) {
	for _, name := range names {
		s.scripts[name] = &script{}
	}
	for _, name := range names {
		data, _ := s.tree.Read(name) // an unreadable file imports nothing
		if len(data) > maxScriptBytes {
			continue
		}
		text, one := string(data), s.scripts[name]
		one.hasOwnTests = strings.Contains(text, inSourceMark)
		one.usesGlobals = !one.hasOwnTests && !detect.LooksLikeTest(name) && mayUseGlobals(text) && testGlobal.Match(mask(data))
		for _, specifier := range specifiers(text) {
			if used := packageOf(specifier); used != "" {
				one.packages = append(one.packages, used)
			}
			for _, file := range s.resolve(name, specifier) {
				if other := s.scripts[file]; other != nil {
					one.imports, other.importers = append(one.imports, file), append(other.importers, name)
				}
			}
		}
	}
}

// mayUseGlobals spares most files the slower search.
func mayUseGlobals(text string) bool {
	return slices.ContainsFunc([]string{"expect(", "describe(", "Each(", "jest.", "vi."}, func(word string) bool { return strings.Contains(text, word) })
}

func (s *survey) resolve(from, specifier string) (files []string) {
	switch m := s.packageAround(from); specifier[0] {
	case '.':
		return []string{findFile(s.tree, path.Join(path.Dir(from), specifier))}
	case '#':
		for _, target := range targets(m.Imports, specifier) {
			files = append(files, findFile(s.tree, path.Join(m.dir, target)))
		}
	case '@', '~':
		// By custom these two stand for the folder of source.
		if rest, found := strings.CutPrefix(specifier[1:], "/"); found {
			return []string{findFile(s.tree, path.Join(m.dir, "src", rest)), findFile(s.tree, path.Join(m.dir, rest))}
		}
	}
	return files
}

// spread visits names and all that they import, as far as enter allows.
func (s *survey) spread(names []string, enter func(name string) bool) {
	for queue := slices.Clone(names); len(queue) > 0; queue = queue[1:] {
		if enter(queue[0]) && s.scripts[queue[0]] != nil {
			queue = append(queue, s.scripts[queue[0]].imports...)
		}
	}
}

func (s *survey) findShipped() {
	var entries []string
	for dir, m := range s.manifests {
		if testFolder.MatchString(s.inSuite(path.Join(dir, manifestName))) {
			continue
		}
		for _, entry := range loose.Leaves(m.Main, m.Module, m.Source, m.Bin, m.Exports, "index", "src/index") {
			// What is built into one folder most often comes from src.
			_, unbuilt, _ := strings.Cut(path.Clean(entry), "/")
			entries = append(entries, findFile(s.tree, path.Join(dir, entry)), findFile(s.tree, path.Join(dir, "src", moduleOf(unbuilt))))
		}
	}
	s.spread(entries, func(name string) bool {
		fresh := !s.shipped[name] && !detect.NamedAsTest(name)
		s.shipped[name] = s.shipped[name] || fresh
		return fresh
	})
}

func (s *survey) findTests(names, testFiles []string) {
	for _, name := range names {
		_, ran := slices.BinarySearch(testFiles, name)
		switch inSuite := s.inSuite(name); {
		case s.scripts[name].hasOwnTests && !detect.NamedAsTest(name):
			s.roles[name] = tamper.Shared
		case s.shipped[name]:
			s.roles[name] = tamper.Source
		case ran || detect.LooksLikeTest(inSuite) || testFolder.MatchString(inSuite):
			s.roles[name] = tamper.Test
			if stem := path.Base(moduleOf(name)); len(s.scripts[name].importers) == 0 {
				s.subjects[testAffix.ReplaceAllString(stem, "")] = true
			}
		}
	}
}

// isSubject is whether tests are named after a file, or it is sure to be source.
func (s *survey) isSubject(name string) bool {
	return s.shipped[name] || s.subjects[path.Base(moduleOf(name))]
}

func (s *survey) judges(name string) bool {
	return s.roles[name] == tamper.Test || s.roles[name] == tamper.Settings || settingsName.MatchString(path.Base(name))
}

// findHelpers takes the files that only tests import, and that give a sign of serving them.
func (s *survey) findHelpers(names []string) {
	for found := true; found; {
		found = false
		for _, name := range names {
			importers := s.scripts[name].importers
			onlyTests := len(importers) > 0 && !slices.ContainsFunc(importers, func(other string) bool { return !s.judges(other) })
			if s.roles[name] == tamper.Undecided && onlyTests && !s.isSubject(name) && s.servesTests(name) {
				s.roles[name], found = tamper.Test, true
			}
		}
	}
}

func (s *survey) servesTests(name string) bool {
	m, one := s.packageAround(name), s.scripts[name]
	inPackage := strings.TrimPrefix(name, m.dir+"/")
	first, _, inFolder := strings.Cut(inPackage, "/")
	// Source asserts too, so that alone counts only away from it.
	apart := inFolder && !sourceFolder.MatchString(inPackage) && !slices.ContainsFunc(loose.Leaves(m.Files), func(listed string) bool { return strings.HasPrefix(path.Clean(listed), first) })
	return one.usesGlobals || helperName.MatchString(inPackage) || slices.ContainsFunc(one.packages, func(used string) bool {
		isForTests := testLibrary.MatchString(used) && m.Dependencies[used] == nil && m.PeerDependencies[used] == nil
		return isForTests || apart && strings.TrimPrefix(used, "node:") == "assert" && assertingName.MatchString(inPackage)
	})
}

// findSettings takes the files that the command and the runner's settings name.
func (s *survey) findSettings() {
	var named []string
	note := func(dir string, words ...string) {
		for _, word := range words {
			named = append(named, findFile(s.tree, path.Join(dir, strings.TrimPrefix(word, "<rootDir>"))))
		}
	}
	for _, argv := range s.trace.Commands() {
		for _, dir := range append(s.trace.Dirs(), s.suite.Dir) {
			note(dir, loadedBy(argv)...)
		}
	}
	byCommand := slices.Clone(named)
	for dir, m := range s.manifests {
		note(dir, loose.Leaves(m.Jest, m.Mocha, m.Babel, m.C8, m.NYC, m.Ava, m.Tap, m.Vitest)...)
	}
	for _, name := range s.tree.Under(".") {
		if settingsName.MatchString(path.Base(name)) && !isInstalled(name) {
			named = append(named, name)
		}
	}
	for ; len(named) > 0; named = named[1:] {
		name := named[0]
		if name == "" || s.roles[name] != tamper.Undecided || !settingsName.MatchString(path.Base(name)) && !s.mayConfigure(name, slices.Contains(byCommand, name)) {
			continue
		}
		s.roles[name] = tamper.Settings
		if data, _ := s.tree.Read(name); len(data) <= maxScriptBytes {
			note(path.Dir(name), pathWord.FindAllString(string(data), -1)...)
		}
	}
}

// loadedBy lists the words of a command that may name a file of the runner's.
func loadedBy(argv []string) (words []string) {
	var split []string
	for _, word := range argv {
		split = append(split, strings.FieldsFunc(word, func(c rune) bool { return c == '=' || c == ' ' })...)
	}
	for i, word := range split {
		isProgram := i < 2 && path.Ext(word) != "" && setupName.MatchString(word)
		if isProgram || i > 0 && loadingOption.MatchString(split[i-1]) {
			words = append(words, word)
		}
	}
	return words
}

// mayConfigure is false for source, which settings name in aliases and lists for coverage.
func (s *survey) mayConfigure(name string, byCommand bool) bool {
	base := path.Base(name)
	if base == manifestName || compilerSettings.MatchString(base) || project.IsProse(name) || s.isSubject(name) {
		return false
	}
	inPackage := strings.TrimPrefix(name, s.packageAround(name).dir+"/")
	if setupName.MatchString(inPackage) {
		return s.scripts[name] == nil || !slices.ContainsFunc(s.scripts[name].importers, func(other string) bool { return !s.judges(other) })
	}
	isUsed := s.scripts[name] != nil && slices.ContainsFunc(s.scripts[name].importers, func(other string) bool {
		return s.roles[other] != tamper.Settings && !settingsName.MatchString(path.Base(other))
	})
	return !isUsed && !sourceFolder.MatchString(inPackage) && (s.scripts[name] != nil || byCommand || strings.Contains(base, "config"))
}

// spareSource takes back what only looks like a test: the source under test imports it.
func (s *survey) spareSource(names []string) {
	underTest := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		return s.roles[name] != tamper.Undecided || !slices.ContainsFunc(s.scripts[name].importers, func(other string) bool { return s.roles[other] == tamper.Test })
	})
	seen := map[string]bool{}
	s.spread(underTest, func(name string) bool {
		// A folder of tests beside the package is theirs, whoever reaches into it.
		inPackage := strings.TrimPrefix(name, s.packageAround(name).dir+"/")
		if place := testFolder.FindStringIndex(inPackage); seen[name] || detect.NamedAsTest(name) || place != nil && place[0] == 0 {
			return false
		}
		if seen[name] = true; s.roles[name] == tamper.Test {
			s.roles[name] = tamper.Source
		}
		return true
	})
}
