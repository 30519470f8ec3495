package python

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"testing"

	"crosscheck/internal/patch/patchtest"
	"crosscheck/internal/project"
)

func init() {
	_ = flag.Set("rapid.seed", "1") // a command-line seed still wins
}

type files patchtest.Tree

func treeOf(f files) *project.Tree { return project.NewTree(patchtest.Tree(f)) }

func (f files) and(more files) files {
	all := maps.Clone(f)
	maps.Copy(all, more)
	return all
}

func (f files) edit(name, old, replacement string) files {
	if !strings.Contains(f[name], old) {
		panic(name + " lacks " + old)
	}
	return f.and(files{name: strings.Replace(f[name], old, replacement, 1)})
}

func (f files) detect(choices project.Choices) []project.Suite {
	return Detector{}.Detect(treeOf(f), choices)
}

func (f files) only(t testing.TB) project.Suite {
	t.Helper()
	suites := f.detect(project.Choices{})
	if len(suites) != 1 || suites[0].RecipeProblem != nil {
		t.Fatalf("want one usable suite, got %s", summary(suites))
	}
	return suites[0]
}

func summary(suites []project.Suite) string {
	var all []string
	for _, suite := range suites {
		line := strings.TrimSpace(suite.Dir + ": " + strings.Join(suite.Cmd, " "))
		if len(suite.Uses) > 0 {
			line += fmt.Sprint(" uses ", suite.Uses)
		}
		for _, problem := range []error{suite.CmdProblem, suite.RecipeProblem} {
			if problem != nil {
				line += " " + problem.Error()
			}
		}
		all = append(all, line)
	}
	return strings.Join(all, "; ")
}

func ordered(t testing.TB, suite project.Suite) (o order) {
	t.Helper()
	if file, found := suite.Recipe.Files[path.Join(suite.Recipe.Dir, orderFile)]; found {
		if err := json.Unmarshal(file.Data, &o); err != nil {
			t.Fatal(err)
		}
	}
	return o
}

func wantList(t testing.TB, what string, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("%s = %q, want %q", what, got, want)
	}
}

const (
	unitTest   = "import unittest\nclass T(unittest.TestCase):\n    def test_a(self): pass\n"
	bareTest   = "def test_a(): pass\n"
	manage     = "from django.core import management\n"
	named      = "[project]\nname = 'app'\nversion = '1'\n"
	flitSystem = "[build-system]\nrequires = ['flit_core']\nbuild-backend = 'flit_core.buildapi'\n"
)

func TestModulesAndCommands(t *testing.T) {
	const discover, pytest = "python3 -m unittest discover", "python3 -m pytest"
	for _, tt := range []struct {
		name string
		tree files
		want string
	}{
		{"no Python", files{"go.mod": "", "docs/requirements.txt": "sphinx"}, ""},
		{"source alone", files{"tools/a.py": ""}, "tools:"},
		{"unittest beside the source", files{"a.py": "", "test_a.py": unitTest}, ".: " + discover},
		{"tests that are no package", files{"a.py": "", "tests/test_a.py": unitTest}, ".: " + discover + " -s tests"},
		{"another pattern", files{"pkg/__init__.py": "", "pkg/a_test.py": unitTest}, ".: " + discover + " -p *test*.py"},
		{"tests that one discovery would miss", files{"tests/test_a.py": unitTest, "tests/more/test_b.py": unitTest}, ".: " + pytest},
		{"an accent in a name", files{"test_café.py": unitTest}, ".: " + discover},
		{"a name that unittest would pass over", files{"test_a.py": unitTest, "test_a b.py": unitTest}, ".: " + pytest},
		{"one bare function needs pytest", files{"test_a.py": unitTest, "test_b.py": bareTest}, ".: " + pytest},
		{"a file that pytest would not collect", files{"tests.py": bareTest}, ".: " + pytest + " -o python_files=test*.py *_test.py *_tests.py"},
		{"settings choose pytest", files{"test_a.py": unitTest, "tox.ini": "[pytest]\n"}, ".: " + pytest},
		{"Django", files{"manage.py": manage, "shop/tests.py": unitTest, "requirements.txt": "pytest"}, ".: python3 manage.py test"},
		{"a reusable Django app", files{"runtests.py": manage, "tests/test_a.py": unitTest, "requirements.txt": ""}, ".: python3 runtests.py"},
		{"Django with pytest", files{"manage.py": manage, "shop/test_a.py": unitTest, "requirements.txt": "pytest_django"}, ".: " + pytest},
		{"Django in a folder", files{"site/manage.py": manage, "site/shop/tests.py": unitTest, "requirements.txt": ""}, ".: python3 site/manage.py test site/"},
		{
			"two Django sites", files{"a/manage.py": manage, "b/manage.py": manage, "a/tests.py": unitTest, "requirements.txt": ""},
			".: any of a/manage.py, b/manage.py could run the tests: give cmd",
		},
		{
			"loose folders", files{"a/test_a.py": unitTest, "b/tests/test_b.py": bareTest, "lib/c.py": ""},
			"a: " + discover + " uses [lib]; b: " + pytest + " uses [lib]; lib:",
		},
		{
			"samples and tools are no modules",
			files{
				"pyproject.toml": named, "test_a.py": bareTest, "docs/requirements.txt": "", "docs/conf.py": "", "scripts/requirements.txt": "",
				"scripts/x.py": "", "tests/sample/pyproject.toml": named, "pkg/setup.py": "def setup(): pass",
			},
			".: " + pytest,
		},
		{
			"path dependencies",
			files{
				"pyproject.toml": named, "test_a.py": bareTest, "libs/core/pyproject.toml": "[project]\nname='core'", "common.txt": "",
				"api/requirements.txt": "-e ../libs/core\n-r ../common.txt", "api/test_api.py": bareTest,
			},
			".: " + pytest + " --ignore=api --ignore=libs/core; api: " + pytest + " uses [common.txt libs/core]; libs/core:",
		},
	} {
		if got := summary(tt.tree.detect(project.Choices{})); got != tt.want {
			t.Errorf("%s:\n got %s\nwant %s", tt.name, got, tt.want)
		}
	}
}

func TestWhatIsInstalled(t *testing.T) {
	for _, tt := range []struct {
		name string
		tree files
		want string
	}{
		{"the runner", files{"test_b.py": bareTest}, "pytest"},
		{
			"includes, and test lists before dev lists",
			files{
				"requirements.txt": "-r deps/a.txt\nA_b >= 1, <2  # why\n", "deps/a.txt": "-r ../requirements.txt\nc[X] ; os_name == \"posix\"",
				"tests/requirements.txt": "d", "requirements-dev.txt": "ruff", "requirements-docs.txt": "sphinx",
			},
			"a-b<2,>=1|c[x] ; os_name == 'posix'|d",
		},
		{"dev lists", files{"requirements/base.txt": "a", "requirements/local.txt": "b"}, "a|b"},
		{
			"extras, groups and their references",
			files{"pyproject.toml": named + "dependencies = ['a']\n[project.optional-dependencies]\nTests = ['app[cli]']\ncli = ['b']\ndocs = ['no']\n" +
				"[dependency-groups]\ntest = [{include-group = 'Cover'}]\ncover = ['c', {include-group = 'test'}]\ndev = ['no']"},
			"a|b|c",
		},
		{
			"a path's dependencies, under its marker",
			files{"requirements.txt": "./fixtures/lib[x] ; os_name == 'nt'\nlib", "fixtures/lib/setup.cfg": "[metadata]\nname = lib\n[options.extras_require]\nx = a"},
			"a ; os_name == 'nt'",
		},
		{
			"setup.cfg",
			files{"setup.cfg": "[metadata]\nname = app\n[options]\ninstall_requires =\n  a>=1\n  # no\n  b; os_name == 'nt'\n[options.extras_require]\ntest = file: t.in", "t.in": "c"},
			"a>=1|b ; os_name == 'nt'|c",
		},
		{
			"setup.py",
			files{"setup.py": "from setuptools import setup\nBASE = ['a', # it's\n 'b' '>1']\nsetup(name='app', long_description=open('x').read(),\n" +
				"  install_requires=BASE + ['c'], extras_require={'test': [*BASE, 'd'], ':os_name==\"nt\"': 'e'})"},
			"a|b>1|c|d|e ; os_name==\"nt\"",
		},
		{
			"a setup.py that reads a list",
			files{"setup.py": "import setuptools\nsetuptools.setup(install_requires=open('requirements/run.in').readlines())", "requirements/run.in": "a"},
			"a",
		},
		{
			"tox",
			files{
				"pyproject.toml": named + "[project.optional-dependencies]\ncli = ['c']", "x.txt": "b",
				"tox.ini": "[base]\ndeps = a\n[testenv]\nextras = cli\ndeps =\n  {[base]deps}\n  -r{toxinidir}/x.txt\n  py38: no\n",
			},
			"a|b|c",
		},
		{
			"Poetry without a lock",
			files{"pyproject.toml": "[tool.poetry]\nname = 'app'\n[tool.poetry.dependencies]\npython = '^3.9'\na = '^0.2.3'\nb = {version = '~1.2', python = '<3.11'}\n" +
				"c = {git = 'https://git.test/c', tag = 'v1'}\nno = {version = '*', optional = true}\n[tool.poetry.group.dev.dependencies]\nd = '1.*'\n" +
				"[tool.poetry.group.docs]\noptional = true\ndependencies = {no = '*'}"},
			"a<0.3,>=0.2.3|b<1.3,>=1.2 ; python_version < '3.11'|c @ git+https://git.test/c@v1|d==1.*",
		},
		{"an archive in the tree", files{"requirements.txt": "wheels/a-1-py3-none-any.whl", "wheels/a-1-py3-none-any.whl": ""}, "file:///sandbox/work/wheels/a-1-py3-none-any.whl"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			got := ordered(t, tt.tree.and(files{"test_a.py": unitTest}).only(t))
			wantList(t, "requirements", got.Requirements, strings.Split(tt.want, "|")...)
		})
	}
}

func TestNoSetUpWithoutDependencies(t *testing.T) {
	for _, tree := range []files{{}, {"requirements.txt": "# none"}, {"pyproject.toml": named + flitSystem, "src/app/__init__.py": ""}} {
		if recipe := tree.and(files{"test_a.py": unitTest}).only(t).Recipe; len(recipe.Before)+len(recipe.Install)+len(recipe.After) > 0 {
			t.Errorf("%v has a set-up: %q", tree, recipe.Install)
		}
	}
}

func TestAGivenCommandChoosesTheRunner(t *testing.T) {
	tree := files{"test_a.py": bareTest, "pyproject.toml": named + "[dependency-groups]\nslow = ['a']"}
	for cmd, want := range map[string]string{
		"python3 test_a.py": "", "python3 -c import pytest": "", "make test": "pytest", "coverage run -m pytest -n 2": "coverage pytest pytest-xdist",
		"uv run --group slow --with b python -m unittest": "a b", "sh -c python gen.py && pytest": "pytest",
	} {
		suites := tree.detect(project.Choices{Cmds: map[string][]string{".": strings.Fields(cmd)}})
		wantList(t, cmd, ordered(t, suites[0]).Requirements, strings.Fields(want)...)
	}
}

func TestOnlyDependenciesAlterTheRecipe(t *testing.T) {
	base := files{
		"pyproject.toml":   named + "dependencies = ['a>=1,<2', 'b']\n" + flitSystem,
		"requirements.txt": "-c pins.txt\nc==1 \\\n  --hash=sha256:aa\nd\n", "pins.txt": "e==1\n", "app.py": "", "test_a.py": bareTest,
	}
	windows := files{}
	for name, text := range base {
		windows[name] = "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n")
	}
	for name, tt := range map[string]struct {
		tree    files
		differs bool
	}{
		"CRLF and BOM":       {windows, false},
		"a linter's setting": {base.and(files{"pyproject.toml": base["pyproject.toml"] + "[tool.ruff]\nline-length = 99\n"}), false},
		"its own version":    {base.edit("pyproject.toml", "'1'", "'2'\ndescription = 'new'\nscripts = {app = 'app:main'}"), false},
		"order and spelling": {base.edit("pyproject.toml", "'a>=1,<2', 'b'", "'B', 'a <2, >=1'"), false},
		"a comment":          {base.edit("requirements.txt", "d\n", "# why\nd # this\n"), false},
		"the docs' list":     {base.and(files{"docs/requirements.txt": "sphinx"}), false},
		"a dependency":       {base.edit("pyproject.toml", "'b'", "'b', 'z'"), true},
		"a build tool":       {base.edit("pyproject.toml", "'flit_core'", "'flit_core<4'"), true},
		"a constraint":       {base.edit("pins.txt", "1", "2"), true},
		"a hash":             {base.edit("requirements.txt", "aa", "bb"), true},
		"an index":           {base.edit("requirements.txt", "d\n", "d\n-i https://index.test\n"), true},
		"the toolchain":      {base.and(files{".python-version": "3.11"}), true},
	} {
		if differs := tt.tree.only(t).Recipe.Hash() != base.only(t).Recipe.Hash(); differs != tt.differs {
			t.Errorf("%s: the recipe differs = %v", name, differs)
		}
	}
}

func TestProblemsNameTheFileAndAWayOn(t *testing.T) {
	for want, tree := range map[string]files{
		"pyproject.toml:2: ":                                 {"pyproject.toml": "[project]\nname = \n"},
		`requirements.txt: "a = 1" is not a requirement`:     {"requirements.txt": "a = 1"},
		"requirements.txt: gone.txt is not in the project":   {"requirements.txt": "-r gone.txt"},
		"../lib is outside the project":                      {"requirements.txt": "-e ../lib"},
		"needs lib, where there is no Python package":        {"requirements.txt": "./lib"},
		"setup.py computes its dependencies, and set-up can": {"setup.py": "from setuptools import setup\nX = ['a']\nif 1:\n  X.append('b')\nsetup(install_requires=X)"},
		"both uv.lock and poetry.lock":                       {"pyproject.toml": named, "uv.lock": "version = 1", "poetry.lock": ""},
	} {
		if got := summary(tree.and(files{"test_a.py": unitTest}).detect(project.Choices{})); !strings.Contains(got, want) {
			t.Errorf("%q lacks %q", got, want)
		}
	}
}

func TestToolchain(t *testing.T) {
	for versionRange, want := range map[string]string{
		">=3.8": "", "<3.12": "3.11", "~=3.9.0": "3.9", "==3.10.*": "3.10", ">=3.14": "3.14", "==3.11.4": "3.11.4", ">=3.9,!=3.13.*,<3.14": "3.12",
		"^3.9": "", "~3.10 || ~3.11": "3.11", ">=3.13.2": "", "<3": "",
	} {
		if got := (files{"pyproject.toml": named + "requires-python = '" + versionRange + "'"}).only(t).Recipe.Version; got != want {
			t.Errorf("%s gives %q, want %q", versionRange, got, want)
		}
	}
	for pin, want := range map[string]string{"3.12.1\r\n": "3.12.1", "cpython-3.10": "3.10", "3.12; rm": "", "my-venv": "", defaultPython: ""} {
		if got := (files{"a.py": "", ".python-version": pin}).only(t).Recipe.Version; got != want {
			t.Errorf("%q gives %q, want %q", pin, got, want)
		}
	}
}

func TestTop(t *testing.T) {
	tree := treeOf(files{
		"py/api/requirements.txt": "../core", "py/api/tests/test_a.py": bareTest, "py/core/pyproject.toml": named, "py/core/app/a.py": "",
		"py/core/web/a.js": "", "loose/test_a.py": unitTest, "script.py": "",
	})
	for dir, want := range map[string]string{"py/api/tests": "py", "py/core/app": "py/core", "py/core/web": "py/core/web", "loose": "loose"} {
		if got := (Detector{}).Top(tree, dir); got != want {
			t.Errorf("Top(%s) = %s, want %s", dir, got, want)
		}
	}
}
