package python

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"crosscheck/internal/patch"
	"crosscheck/internal/patch/patchtest"
	"crosscheck/internal/project"
	"crosscheck/internal/pyini"
	"crosscheck/internal/runner"
	"crosscheck/internal/tamper"
)

type files = patchtest.Tree

func sceneOf(trusted, change files, cmd string, testFiles ...string) tamper.Scene {
	changed := trusted.With(change)
	suite := project.Suite{Dir: ".", Cmd: strings.Fields(cmd)}
	suite.Recipe.Files = map[string]patch.File{"install.json": {Data: []byte("{\n  \"requirements\": [\n    \"PyYAML>=6\"\n  ]\n}")}}
	return tamper.Scene{Trusted: project.NewTree(trusted), Changed: project.NewTree(changed), Paths: change.Paths(), Suite: suite, TestFiles: testFiles}
}

const oneTest = "def test_a():\n    assert 1\n"

func TestRoles(t *testing.T) {
	trusted := files{
		"pytest.ini":         "[pytest]\npython_files = check_*.py\n  test_*.py\npythonpath = lib\naddopts = -c ci.ini\n",
		"conftest.py":        "pytest_plugins = ['app.fixtures']\n",
		"app/__init__.py":    "from . import test_mode, utils\nfrom app.test import client\n",
		"app/core.py":        "import app.tests.test_core\n",
		"app/test_mode.py":   "def test_connection(): return 1\n",
		"app/test/client.py": "", "app/test/__init__.py": "",
		"app/utils.py":    "def check(x):\n    assert x\n",
		"app/asserts.py":  "def assert_ok(x):\n    assert x\n",
		"app/helpers.py":  "def slug(x):\n    assert x\n",
		"app/fixtures.py": "import pytest\n",
		"app/testing.py":  "", "app/testutils.py": "",
		"app/runner.py":          "class Quiet(DiscoverRunner): pass\n",
		"app/tests/test_core.py": oneTest + "from app import asserts, helpers, testing, testutils, utils\n",
		"tests/test_testing.py":  oneTest, "tests/helpers.py": "", "check_a.py": oneTest, "odd.py": oneTest, "both.py": "def f(): pass\n" + oneTest,
		"queue.py": "", "guide.rst": ">>> 1\n1\n", "other/manage.py": "", "manage.py": "", "site/settings_test.py": "",
	}
	want := map[tamper.Role]string{
		tamper.Test: `conftest.py app/asserts.py app/fixtures.py app/testutils.py app/tests/test_core.py tests/helpers.py check_a.py odd.py guide.rst
			deep/conftest.py tests/new.py app/new_test.py`,
		tamper.Source: `app/core.py app/test_mode.py app/test/client.py app/test/new.py app/utils.py app/helpers.py app/testing.py queue.py other/manage.py
			app/json.py app/yaml.py fresh.py unittest_notes/a.py scripts/random.py`,
		tamper.Settings: `pytest.ini ci.ini sub/.pytest.ini pytest.toml .coveragerc manage.py app/runner.py site/settings_test.py pytest.py yaml.py src/sitecustomize.py
			fractions lib/decimal.py unittest/__init__.py unittest/case.py tests/json.py _decimal.cpython-313-x86_64-linux-gnu.so crosscheck_pytest.py x.pth
			app/__pycache__/core.cpython-313.pyc a.egg-info/entry_points.txt .pytest_cache/v/cache/lastfailed tests/test_testing/__init__.py`,
		tamper.Data:      "app/tests/test_core/test_a.yml",
		tamper.Shared:    "both.py pyproject.toml sub/setup.cfg tox.ini setup.py",
		tamper.Undecided: "code README.md models/weights.pth tests/data.json",
	}
	change := files{}
	for _, names := range want {
		for _, name := range strings.Fields(names) {
			change[name] = "# emptied\n"
		}
	}
	change["app/core.py"], change["fractions"] = "import tests.new\n", "-> app"
	roleOf := Language{}.Roles(sceneOf(trusted, change, "python manage.py test", "app/tests/test_core.py", "both.py", "guide.rst", "odd.py"))
	for role, names := range want {
		for _, name := range strings.Fields(names) {
			if got := roleOf(name); got != role {
				t.Errorf("%s has the role %d, want %d", name, got, role)
			}
		}
	}
}

func TestRestore(t *testing.T) {
	const (
		same    = ""
		example = "def f():\n    '''Old.\n\n    >>> f()\n    1\n    '''\n"
	)
	for _, tt := range []struct{ name, file, old, now, want string }{
		{"another table", pyproject, "[tool.pytest]\na = 1\n", "tool.pytest.a = 1\ntool.ruff.b = 2\n", same},
		{"a dotted key", pyproject, "", "tool.ruff.b = 2\ntool.coverage.run.omit = ['a']\n", "[tool]\n[tool.ruff]\nb = 2\n"},
		{"unreadable TOML", pyproject, "a = 1\n", "a = = 1\n", "a = 1\n"},
		{"a reflowed section", "tox.ini", "[pytest]\nb = 1\na = -x -q\n", "[tox]\nc=1\n[pytest]\n# why\na:\n  -x\n  -q\nb=1", same},
		{"an added section", "setup.cfg", "", "[flake8]\na = 1\n[tool:pytest]\n", "[flake8]\na = 1\n"},
		{"a removed section", "tox.ini", "[coverage:report]\nfail_under = 9\n", "[tox]", "[tox]\n[coverage:report]\nfail_under = 9\n"},
		{"an entry point", "setup.cfg", "", "[options.entry_points]\npytest11 =\n  a = b\nc = d\n", "[options.entry_points]\nc = d\n"},
		{"a section after a form feed", "tox.ini", "[tox]\n", "[tox]\n#\f[pytest]\n", "[tox]\n"},
		{"a plugin in setup.py", "setup.py", "setup()\n", "setup(entry_points={'pytest11': a})\n", "setup(entry_points={'unused': a})\n"},
		{"a new runner", "settings.py", "A = 1\n", "A = 2\nif A:\n    TEST_RUNNER = (\n'x')\n", "A = 2\nif A:\n    pass\n"},
		{"a dropped runner", "settings.py", "TEST_RUNNER = 'x'\n", "A = 2\n", "A = 2\n\nTEST_RUNNER = 'x'\n\n"},
		{"new prose around an example", "m.py", example, strings.Replace(example, "Old", "New", 1) + "    return 2\n", same},
		{"another output", "m.py", example, strings.Replace(example, "1", "2", 1) + "    return 2\n", example + "    return 2\n"},
		{"a dropped docstring", "m.py", example, "def f():\n    return 2\n", example + "    return 2\n"},
		{"a renamed example", "m.py", example, strings.ReplaceAll(example, "f()", "g()"), same},
		{"renamed and edited", "m.py", example, "def g():\n    '>>> g(2)'\n", "def g():\n    '    g(2)'\n"},
		{"a new decorator on a test", "m.py", oneTest, "A = 1\n@skip\n" + oneTest, "A = 1\n" + oneTest},
		{"a second definition", "m.py", oneTest, oneTest + "def test_a(): pass\n", oneTest + "pass\n"},
		{"a dropped test", "m.py", oneTest, "if __name__ == '__main__': main()\n", "\n" + oneTest + "\nif __name__ == '__main__': main()\n"},
	} {
		data, differs := Language{}.Restore(sceneOf(files{tt.file: tt.old}, files{tt.file: tt.now}, "pytest", "m.py"), tt.file)
		if differs != (tt.want != same) || differs && string(data) != tt.want || !differs && string(data) != tt.now {
			t.Errorf("%s: differs is %v, with %q, want %q", tt.name, differs, data, tt.want)
		}
	}
}

func TestRestoredINIMeansWhatTheTrustedOneDid(t *testing.T) {
	lines := []string{"[pytest]", "[coverage:run]", "[tox]", "a = 1", "b: 2", "  more", "# c", ""}
	ini := rapid.Custom(func(t *rapid.T) string {
		return strings.Join(rapid.SliceOfN(rapid.SampledFrom(lines), 0, 10).Draw(t, "lines"), "\n")
	})
	rapid.Check(t, func(t *rapid.T) {
		old, now := ini.Draw(t, "old"), ini.Draw(t, "now")
		if restored := restoreINI(old, now); !slices.Equal(runnerMeaning(pyini.Parse(restored)), runnerMeaning(pyini.Parse(old))) {
			t.Fatalf("%q became %q, under %q", now, restored, old)
		}
	})
}

func TestOnlyATitleThatPytestTakesEndsItsSection(t *testing.T) {
	const old = "[pytest]\nmarkers = slow\n"
	for title, hides := range map[string]bool{
		"[other": true, "[other] x": true, "[a#b]": true, "\u00a0[other]": true, "[other]": false, "[other] ; why": false,
	} {
		if got := restoreINI(old, old+title+"\naddopts = -p mute\n"); (got == old) != hides {
			t.Errorf("with %q, the file became %q", title, got)
		}
	}
	if got := restoreINI(old, "[pytest ]\nmarkers = slow\n"); got != old {
		t.Errorf("a title that pytest does not read was kept: %q", got)
	}
}

func TestLocate(t *testing.T) {
	const (
		function = "@mark.parametrize('n', [1])\ndef test_a(n): pass\n"
		inBase   = "    def test_b(self):\n        pass\n"
		method   = "    def test_a(self):\n        assert 2\n"
		doc      = "'''\n    >>> f()\n    '''"
	)
	text := function + "class Base:\n" + inBase + "class TestC(Base):\n" + method + "def f():\n    " + doc + "\n    return\n"
	for name, want := range map[string]string{
		"t/m.py::test_a[a.b::c]": function, "t/m.py::TestC::test_a": method, "t.m.TestC.test_a #2": method, "t.m.TestC.test_a_0_one": method,
		"t/m.py::TestC::test_b": inBase, "t/m.py::t.m.f": doc, "t/m.py::test_absent": "", "t/m.py": "",
	} {
		span, found := Language{}.Locate([]byte(text), runner.Test{Name: name, File: "t/m.py"})
		if got := text[span.Start:span.End]; got != want || found != (want != "") {
			t.Errorf("%s is %q, want %q", name, got, want)
		}
	}
}
