package python

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"crosscheck/internal/lazy"
	"crosscheck/internal/project"
)

const (
	// maxSample is how many test files are read to tell the runner.
	maxSample = 100
	// python3 is in every image, and python is not.
	interpreter = "python3"
)

var (
	pytestStyle   = lazy.Regexp(`(?m)^(import pytest\b|from pytest\b|(async )?def test\w*\(|class Test\w*(\((object)?\))?:)`)
	unittestStyle = lazy.Regexp(`\bunittest\b|TestCase\b|\bdef (test|load_tests)`)
	pytestFile    = lazy.Regexp(`^(test_.*|.*_test)\.py$`)
	moduleFile    = lazy.Regexp(`^[_a-zA-Z][\pL\pN_]*\.py$`)
	ownPatterns   = lazy.Regexp(`python_files|--doctest-`)
)

// A testRun is how a module's tests are run.
type testRun struct {
	cmd []string
	// runner is the package that cmd needs.
	runner  string
	note    string
	problem error
}

// pytestSettings returns the file in m's folder that configures pytest, and its settings as text.
func pytestSettings(m *manifest) (file, settings string) {
	for _, name := range []string{"pytest.toml", ".pytest.toml", "pytest.ini", ".pytest.ini"} {
		if m.has(name) {
			text, _ := m.tree.Text(m.at(name)) // pytest reports an unreadable one
			return m.at(name), text
		}
	}
	if m.doc.Tool.Pytest != nil {
		return m.at(pyprojectFile), fmt.Sprint(m.doc.Tool.Pytest)
	}
	for _, place := range [][2]string{{"tox.ini", "pytest"}, {"setup.cfg", "tool:pytest"}} {
		if section := m.readINI(place[0])[place[1]]; section != nil {
			return m.at(place[0]), fmt.Sprint(section)
		}
	}
	return "", ""
}

func (mod *module) named(base string) []string {
	return slices.DeleteFunc(slices.Clone(mod.sources), func(name string) bool { return path.Base(name) != base })
}

// sampleTests returns the test files, and the first that only pytest can run.
func (mod *module) sampleTests() (tests []string, forPytest string) {
	read := 0
	for _, name := range mod.sources {
		if !testFile.MatchString(path.Base(name)) {
			continue
		}
		if read++; read <= maxSample {
			text, _ := mod.tree.Text(name) // the runner reports an unreadable one
			isForPytest := pytestStyle.MatchString(text) && (pytestFile.MatchString(path.Base(name)) || !strings.Contains(text, "TestCase"))
			if isForPytest && forPytest == "" {
				forPytest = name
			}
			if !isForPytest && !unittestStyle.MatchString(text) && !pytestFile.MatchString(path.Base(name)) {
				continue // a helper, such as testing.py
			}
		}
		tests = append(tests, name)
	}
	return tests, forPytest
}

// chooseRun is given the packages that the manifests list, and the workspace's root.
func (mod *module) chooseRun(listed map[string]string, root *manifest) testRun {
	tests, forPytest := mod.sampleTests()
	configured, settings := pytestSettings(mod.manifest)
	hasOwnPatterns := ownPatterns.MatchString(settings)
	if len(tests) == 0 && (!hasOwnPatterns || len(mod.nested) > 0) {
		return testRun{}
	}
	if configured == "" {
		configured, _ = pytestSettings(root)
	}
	managers := slices.DeleteFunc(mod.named("manage.py"), func(name string) bool {
		text, _ := mod.tree.Text(name)
		return !strings.Contains(text, "django") || passesThrough(path.Dir(project.Relative(mod.dir, name)), []string{"example", "examples", "docs"})
	})
	reason := cmp.Or(append(append([]string{configured, listed["pytest-django"]}, mod.named("conftest.py")...), forPytest)...)
	if reason == "" && len(managers) > 0 {
		return mod.djangoRun(managers)
	}
	if script := mod.djangoScript(); reason == "" && script != "" {
		return testRun{cmd: []string{interpreter, script}, runner: "django", note: "Django's runner, from " + mod.at(script)}
	}
	if reason = cmp.Or(reason, listed["pytest"]); reason == "" {
		if cmd := mod.unittestCommand(tests); cmd != nil {
			return testRun{cmd: cmd, note: "unittest, from " + tests[0]}
		}
		reason = tests[0] + " and others, which unittest would not find in one run"
	}
	cmd := []string{interpreter, "-m", "pytest"}
	for _, dir := range mod.nested {
		cmd = append(cmd, "--ignore="+project.Relative(mod.dir, dir))
	}
	if !hasOwnPatterns && !slices.ContainsFunc(tests, func(name string) bool { return pytestFile.MatchString(path.Base(name)) }) {
		cmd = append(cmd, "-o", "python_files=test*.py *_test.py *_tests.py")
	}
	return testRun{cmd: cmd, runner: "pytest", note: "pytest, from " + reason}
}

func (mod *module) djangoRun(managers []string) testRun {
	if slices.Contains(managers, mod.at("manage.py")) {
		managers = []string{mod.at("manage.py")}
	}
	if len(managers) > 1 {
		return testRun{runner: "django", problem: fmt.Errorf("any of %s could run the tests: give cmd", strings.Join(managers, ", "))}
	}
	script := project.Relative(mod.dir, managers[0])
	cmd := []string{interpreter, asArgument(script), "test"}
	if folder := path.Dir(script); folder != "." && !slices.Contains(testFolders, folder) {
		cmd = append(cmd, asArgument(folder)+"/") // Django looks only where it is started
	}
	return testRun{cmd: cmd, runner: "django", note: "manage.py test, from " + managers[0]}
}

// djangoScript returns the script that a reusable app has in place of manage.py.
// Plain discovery would find its tests, and fail for lack of Django's settings.
func (mod *module) djangoScript() string {
	for _, name := range []string{"runtests.py", "run_tests.py", "tests/runtests.py"} {
		if text, _ := mod.tree.Text(mod.at(name)); strings.Contains(text, "django") && !strings.Contains(text, "pytest") {
			return name
		}
	}
	return ""
}

func asArgument(name string) string {
	if strings.HasPrefix(name, "-") {
		return "./" + name
	}
	return name
}

// unittestCommand is nil if no one discovery finds all of tests. Discovery
// goes into packages only, and says nothing of what it leaves out.
func (mod *module) unittestCommand(tests []string) []string {
	var starts []string
	pattern := "test*.py"
	for _, name := range tests {
		if !moduleFile.MatchString(path.Base(name)) {
			return nil
		}
		start := path.Dir(name)
		for start != mod.dir && mod.tree.Has(path.Join(start, "__init__.py")) {
			start = path.Dir(start)
		}
		if starts = append(starts, start); !strings.HasPrefix(path.Base(name), "test") {
			pattern = "*test*.py"
		}
	}
	if len(sortedSet(starts)) > 1 {
		return nil
	}
	cmd := []string{interpreter, "-m", "unittest", "discover"}
	if starts[0] != mod.dir {
		cmd = append(cmd, "-s", asArgument(project.Relative(mod.dir, starts[0])))
	}
	if pattern != "test*.py" {
		cmd = append(cmd, "-p", pattern)
	}
	return cmd
}
