// Package python knows where Python keeps its tests, and what can reconfigure
// or stand in for pytest, unittest and Django's runner.
package python

import (
	"path"
	"slices"
	"strings"
	"sync"

	"crosscheck/internal/lazy"
	"crosscheck/internal/project"
	"crosscheck/internal/pysource"
	"crosscheck/internal/tamper"
)

// Language implements [tamper.Language].
type Language struct{}

var (
	testFolders = []string{"test", "tests"}
	// helperName fits a module or a folder that exists for the tests' sake.
	helperName = lazy.Regexp(`(^|[/_])(testing|testutils?|testhelpers?|testlib|testsupport|unittests?|tests?)([/_.]|$)`)
	// checkerName fits a module that may hold the tests' assertions, or be the product.
	checkerName  = lazy.Regexp(`(helpers?|utils?|support|assert\w*|checks?|matchers?|fixtures?|base|common)\.py$`)
	testSettings = lazy.Regexp(`(^|/)(settings[/_]test\w*|test\w*_settings)\.py$`)
)

// A sorter gives the roles of one scene.
type sorter struct {
	tamper.Scene
	trusted, changed *modules
	settings         runSettings
	shadows          shadows
	losesExamples    func() bool
}

// Roles implements [tamper.Language].
func (Language) Roles(scene tamper.Scene) func(string) tamper.Role {
	s := &sorter{Scene: scene, trusted: newModules(scene.Trusted, scene.NoteCutShort), changed: newModules(scene.Changed, scene.NoteCutShort)}
	s.settings = readRunSettings(scene)
	s.shadows = newShadows(scene, s.settings)
	s.losesExamples = sync.OnceValue(func() bool { return len(goneExamples(scene)) > 0 })
	return s.role
}

func (s *sorter) role(name string) tamper.Role {
	switch {
	case isSharedSettings(name):
		return tamper.Shared
	case s.settings.configures(name) || !s.Trusted.Has(name) && s.shadows.standsIn(name):
		return tamper.Settings
	case path.Ext(name) == ".py":
		return s.codeRole(name)
	case s.hasTests(name) || s.settings.isDoctestText(name):
		return tamper.Test
	case pysource.HasTestName(path.Dir(name)+".py") && s.Trusted.Has(path.Dir(name)+".py"):
		return tamper.Data // where plugins keep what that file's tests expect
	}
	return tamper.Undecided
}

func (s *sorter) hasTests(name string) bool {
	_, found := slices.BinarySearch(s.TestFiles, name)
	return found
}

func (s *sorter) isChanged(name string) bool {
	_, found := slices.BinarySearch(s.Paths, name)
	return found
}

// codeRole looks closely only at changed files: for the rest it decides no more than what is read-only.
func (s *sorter) codeRole(name string) tamper.Role {
	tree := s.trusted
	if !s.Trusted.Has(name) {
		tree = s.changed
	}
	switch {
	case path.Base(name) == "conftest.py":
		return tamper.Test
	case s.startsRunner(name) || testSettings.MatchString(name):
		return tamper.Settings
	case s.looksLikeTest(name):
		if s.isProduct(tree, name) {
			break
		}
		return tamper.Test
	case !s.Trusted.Has(name):
	case s.hasTests(name) && s.onlyTests(name) || s.isHelper(name):
		return tamper.Test
	}
	if s.hasTests(name) || s.isChanged(name) && s.sharesWithTests(name) {
		return tamper.Shared
	}
	return tamper.Source
}

// fromSuite leaves out the folders around the suite, whose names say nothing.
func (s *sorter) fromSuite(name string) string {
	return strings.TrimPrefix(name, project.Common(s.Suite.Dir, name)+"/")
}

func (s *sorter) inTestFolder(name string) bool {
	return slices.ContainsFunc(strings.Split(path.Dir(s.fromSuite(name)), "/"), func(folder string) bool {
		return slices.Contains(testFolders, strings.ToLower(folder)) || slices.Contains([]string{"testdata", "test_data", "__snapshots__"}, folder)
	})
}

func (s *sorter) looksLikeTest(name string) bool {
	return s.inTestFolder(name) || pysource.HasTestName(name) || s.settings.collects(name)
}

// isProduct reports whether a file that looks like a test has none, and the source imports it.
func (s *sorter) isProduct(tree *modules, name string) bool {
	if !s.isChanged(name) || s.hasTests(name) && len(testsIn(tree.outline(name))) > 0 {
		return false
	}
	// A change cannot adopt a file in a folder of tests by importing it.
	if s.inTestFolder(name) && !s.Trusted.Has(name) {
		return s.trusted.hasImporter(path.Join(path.Dir(name), "__init__.py"), s.isPlainSource)
	}
	return !slices.ContainsFunc(testsIn(tree.outline(name)), isRealTest) && tree.hasImporter(name, s.isPlainSource)
}

// isPlainSource leaves out scripts that gather the tests, and what nothing ships.
func (s *sorter) isPlainSource(name string, imports []string) bool {
	return !s.looksLikeTest(name) && !helperName.MatchString(s.fromSuite(name)) && !pysource.ImportsRunner(imports) && !isLauncherName(name) &&
		!slices.ContainsFunc(strings.Split(path.Dir(s.fromSuite(name)), "/"), func(folder string) bool {
			return slices.Contains([]string{"benchmarks", "docs", "examples", "scripts", "tools"}, folder)
		})
}

// onlyTests reports whether a file of an unusual name, in which tests were found, tests other files.
func (s *sorter) onlyTests(name string) bool {
	outline := s.trusted.outline(name)
	tests := testsIn(outline)
	if len(tests) == 0 || s.trusted.hasImporter(name, s.isPlainSource) {
		return false
	}
	definesMore := slices.ContainsFunc(outline, func(st *pysource.Statement) bool { return st.Name() != "" && !slices.Contains(tests, st) })
	return !definesMore || helperName.MatchString(s.fromSuite(name))
}

// isHelper reports whether a module outside the tests' folders judges on their behalf: it
// asserts, only they import it, and none of them is about it.
func (s *sorter) isHelper(name string) bool {
	if !s.isChanged(name) {
		return false
	}
	outline := s.trusted.outline(name)
	usesRunner, isNamedSo := pysource.ImportsRunner(pysource.Imports(outline)), helperName.MatchString(s.fromSuite(name))
	isTest := func(importer string, _ []string) bool { return s.looksLikeTest(importer) || s.hasTests(importer) }
	switch {
	case !isNamedSo && (!checkerName.MatchString(name) || !usesRunner && !definesAssertions(outline)):
		return false
	case s.isSubject(name) || s.trusted.hasImporter(name, s.isPlainSource):
		return false
	}
	return s.trusted.hasImporter(name, isTest) || s.trusted.isPlugin(name)
}

func definesAssertions(outline []*pysource.Statement) bool {
	for _, st := range pysource.Walk(outline) {
		isChecker := slices.ContainsFunc([]string{"assert", "check", "expect", "verify"}, func(verb string) bool { return strings.HasPrefix(st.Name(), verb) })
		if words := pysource.Words(st); isChecker && (slices.Contains(words, "assert") || slices.Contains(words, "AssertionError")) {
			return true
		}
	}
	return false
}

// isSubject reports whether a test file is named after the module, or its folder.
func (s *sorter) isSubject(name string) bool {
	stem := strings.Trim(path.Base(moduleOf(name)), "_")
	folder := path.Base(path.Dir(name))
	names := []string{"test_" + stem + ".py", stem + "_test.py"}
	if helperName.MatchString(folder) {
		names = append(names, "test_"+folder+".py")
	}
	return slices.ContainsFunc(names, func(base string) bool { return len(s.Trusted.Named(base)) > 0 })
}

func isLauncherName(name string) bool {
	return slices.Contains([]string{"manage.py", "runtests.py", "run_tests.py"}, path.Base(name))
}

// startsRunner reports whether a script starts the runner, or is the one that Django's settings name.
func (s *sorter) startsRunner(name string) bool {
	if !s.isChanged(name) {
		return false
	}
	if isLauncherName(name) {
		return runsAsScript(s.Scene, name)
	}
	return s.Trusted.Has(name) && slices.ContainsFunc(s.trusted.outline(name), func(st *pysource.Statement) bool {
		return st.IsClass() && slices.ContainsFunc(st.Tokens[2:], func(t pysource.Token) bool { return t.Text == "DiscoverRunner" })
	}) && !s.isSubject(name)
}

// sharesWithTests reports whether either copy of a source file has a part that is the tests'.
func (s *sorter) sharesWithTests(name string) bool {
	for _, tree := range []*modules{s.trusted, s.changed} {
		if len(runnerParts(tree.outline(name))) > 0 {
			return true
		}
	}
	if text, _ := s.Changed.Text(name); strings.Contains(text, ">>>") && s.losesExamples() {
		return true
	}
	return path.Base(name) == setupScript || runsDoctests(s.Scene, name) || runsAsScript(s.Scene, name)
}
