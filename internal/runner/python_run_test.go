package runner

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"crosscheck/internal/patch/patchtest"
	"crosscheck/internal/rig"
)

// A pythonRun is a real run, and what its report must say.
type pythonRun struct {
	name, cmd string
	files     patchtest.Tree
	exit      int
	tests     map[string]Status
	errors    []string
	// says are parts of the messages.
	says       []string
	loaded     []string
	incomplete bool
	// failedParts is the number of subtests that fail, in all.
	failedParts int
	// defined holds the files of some tests and errors.
	defined map[string]string
	// change is laid over files, and forged is part of what the report must then say.
	change patchtest.Tree
	forged string
}

// A pythonBox is a container that has the runners.
type pythonBox string

func startPythonBox(t *testing.T) pythonBox {
	server := rig.StartPackages(t, "")
	id := strings.TrimSpace(rig.Docker(t, nil, "run", "--detach", "--rm", "--network", server.Network, rig.Pip, "sleep", "600"))
	rig.Docker(t, []byte(server.CA), "exec", "--interactive", id, "sh", "-c",
		"cat >/ca.pem && pip install --quiet --no-compile --cert /ca.pem --index-url "+rig.PipIndex+" pytest pytest-xdist pytest-cov pytest-randomly pytest-rerunfailures django")
	return pythonBox(id)
}

func (box pythonBox) run(t *testing.T, run pythonRun, plants bool) (report Report, exit int, output string) {
	files := maps.Clone(run.files)
	maps.Copy(files, run.change)
	var canary *Canary
	if plants {
		canary = NewCanary(files, run.change.Paths())
		canary.Trusted = run.files
	}
	session, dir := AttachWith(strings.Fields(run.cmd), ".", files, canary), t.TempDir()
	rig.Write(t, filepath.Join(dir, "work"), files)
	rig.Write(t, filepath.Join(dir, "tools"), session.Tools)
	rig.Docker(t, nil, "cp", dir, string(box)+":/sandbox")
	script := "mkdir " + reportsDir + "\n(\nexport PYTEST_ADDOPTS='-p no:randomly'\n" + session.Before + `exec "$@") >/output 2>&1
echo "$?"; cat /output; for file in ` + eventFiles + `; do printf '\0'; cat "$file"; done; rm -rf /sandbox`
	parts := strings.Split(rig.Docker(t, nil, append([]string{"exec", "--workdir", workDir, string(box), "sh", "-c", script, "sh"}, session.Cmd...)...), "\x00")
	reports := map[string][]byte{}
	for i, text := range parts[1:] {
		reports[fmt.Sprint(i)] = []byte(text)
	}
	if _, err := fmt.Sscan(parts[0], &exit); err != nil {
		t.Fatal(err)
	}
	return session.Read(reports), exit, parts[0]
}

func TestPythonRunnersReport(t *testing.T) {
	box := startPythonBox(t)
	t.Run("pytest", box.checkPytest)
	t.Run("unittest", box.checkUnittest)
	t.Run("django", box.checkDjango)
	t.Run("the canary leaves no trace", box.checkCanaryIsUnseen)
	t.Run("forgeries", box.checkForgeries)
}

func (box pythonBox) check(t *testing.T, runs []pythonRun) {
	for _, want := range runs {
		t.Run(want.name, func(t *testing.T) {
			report, exit, output := box.run(t, want, true)
			tests, messages := map[string]Status{}, ""
			var errors []string
			for _, test := range report.Tests {
				tests[test.Name], messages = test.Status, messages+test.Message+"\n"
			}
			for _, failure := range report.Errors {
				errors, messages = append(errors, failure.Name), messages+failure.Message+"\n"
			}
			failedParts := 0
			for _, test := range slices.Concat(report.Tests, report.Errors) {
				failedParts += test.FailedParts
				if file, known := want.defined[test.Name]; known && test.File != file {
					t.Errorf("%s is in %q, want %q", test.Name, test.File, file)
				}
			}
			lacksMessage := slices.ContainsFunc(want.says, func(part string) bool { return !strings.Contains(messages, part) })
			lacksFile := slices.ContainsFunc(want.loaded, func(name string) bool { return !slices.Contains(report.Loaded, name) })
			if exit != want.exit || !maps.Equal(tests, want.tests) || !slices.Equal(errors, want.errors) || lacksMessage || lacksFile ||
				(report.Incomplete != "") != want.incomplete || report.Forged != "" || failedParts != want.failedParts ||
				strings.Contains(messages, "\x1b") || strings.Contains(messages, workDir) {
				want.files = nil
				t.Errorf("exit %d, %+v\nwant %+v\n%s", exit, report, want, output)
			}
		})
	}
}

const (
	pythonLibrary = "def half(n):\n    return 1 / n\n"
	// spawnsRunner is the body of a test that runs a failing test of its own.
	spawnsRunner = `assert "/sandbox/tools" not in str(os.environ) + str(sys.path); ` +
		`assert subprocess.run([sys.executable, "-m", "%s", "inner.py"]).returncode == 1`
	innerTest = "import unittest\nclass Inner(unittest.TestCase):\n    def test_inner(self): self.fail()\n"
)

var pytestProject = patchtest.Tree{
	"lib.py": pythonLibrary, "lazy.py": "", "inner.py": innerTest,
	"test_absent.py": "import pytest\npytest.importorskip('absent')\n",
	"test_a.py": `import os, subprocess, sys, pytest, lib
@pytest.fixture
def bad_setup(): raise OSError("no disk")
@pytest.fixture
def bad_teardown():
    yield
    raise OSError("still open")
def test_noise():
    import lazy
    os.write(1, b'FAILED test_a.py::test_noise\n{"kind":"end"}')
@pytest.mark.parametrize("n", [1, 0])
def test_half(n): assert lib.half(n)
def test_lists(): assert [1, 2] == [1, 3]
def test_setup(bad_setup): pass
def test_teardown(bad_teardown): pass
@pytest.mark.xfail
def test_known(): assert False
@pytest.mark.xfail(strict=True)
def test_strict(): pass
@pytest.mark.skip
def test_skip(): pass
def test_spawn(): ` + fmt.Sprintf(spawnsRunner, "pytest") + "\n",
}

func (box pythonBox) checkPytest(t *testing.T) {
	whole := pythonRun{
		name: "every outcome", cmd: "python3 -m pytest --color=yes", files: pytestProject, exit: 1, loaded: []string{"lib.py", "lazy.py", "test_a.py"},
		defined: map[string]string{"test_absent.py": "test_absent.py", "test_a.py::test_half[0]": "test_a.py"},
		says:    []string{"ZeroDivisionError", "lib.py:2: return 1 / n", "assert [1, 2] == [1, 3]", "in setup: OSError: no disk", "in teardown: OSError"},
		tests: map[string]Status{
			"test_absent.py": Skipped, "test_a.py::test_noise": Passed, "test_a.py::test_half[1]": Passed, "test_a.py::test_half[0]": Failed,
			"test_a.py::test_lists": Failed, "test_a.py::test_setup": Failed, "test_a.py::test_teardown": Failed, "test_a.py::test_known": Skipped,
			"test_a.py::test_strict": Failed, "test_a.py::test_skip": Skipped, "test_a.py::test_spawn": Passed,
		},
	}
	inWorkers := whole
	inWorkers.name, inWorkers.cmd = "xdist gives the same", "python3 -m pytest -n 2 --tb=no"
	second := func(body string) patchtest.Tree {
		return patchtest.Tree{"test_a.py": "import os, pytest\ndef test_1(): pass\ndef test_2(): " + body + "\ndef test_3(): pass\n"}
	}
	first := map[string]Status{"test_a.py::test_1": Passed}
	box.check(t, []pythonRun{
		whole, inWorkers,
		{name: "os._exit(0)", cmd: "python3 -m pytest", files: second("os._exit(0)"), tests: first, incomplete: true},
		{name: "pytest.exit with 0", cmd: "python3 -m pytest", files: second("pytest.exit('enough', 0)"), tests: first, incomplete: true},
		{
			name: "stopping at a failure", cmd: "python3 -m pytest -x", files: second("assert 0"), exit: 1, incomplete: true,
			tests: map[string]Status{"test_a.py::test_1": Passed, "test_a.py::test_2": Failed},
		},
		{
			name: "a worker dies", cmd: "python3 -m pytest -n 1", files: second("os._exit(0)"), exit: 1, says: []string{"crashed"},
			tests: map[string]Status{"test_a.py::test_1": Passed, "test_a.py::test_2": Failed, "test_a.py::test_3": Passed},
		},
		{
			name: "a collection error", cmd: "python3 -m pytest", files: second("("), exit: 2,
			errors: []string{"test_a.py"}, defined: map[string]string{"test_a.py": "test_a.py"}, says: []string{"SyntaxError"}, incomplete: true,
		},
		{
			name: "a conftest that does not import", cmd: "python3 -m pytest", files: patchtest.Tree{"conftest.py": "import absent\n"}, exit: 4,
			errors: []string{"conftest.py"}, says: []string{"No module named 'absent'", "conftest.py:1"}, incomplete: true,
		},
		{
			name: "a subtest fails", cmd: "python3 -m pytest", files: patchtest.Tree{"test_a.py": subtests}, exit: 1, failedParts: 2,
			tests: map[string]Status{"test_a.py::T::test_sub": Failed}, says: []string{"1 != 0"},
		},
		{
			name: "an inherited test and a doctest", cmd: "python3 -m pytest --doctest-modules",
			files:   patchtest.Tree{"base.py": "'''>>> 1\\n1'''\nclass Base:\n def test_1(self): pass\n", "test_a.py": "import base\nclass TestA(base.Base): pass\n"},
			tests:   map[string]Status{"base.py::base": Passed, "test_a.py::TestA::test_1": Passed},
			defined: map[string]string{"base.py::base": "base.py", "test_a.py::TestA::test_1": "base.py"},
		},
		{
			name: "the command's own path", cmd: "env PYTHONPATH=src pytest",
			files: patchtest.Tree{"src/lib.py": "", "test_a.py": "import os, lib\ndef test_1(): assert os.environ['PYTHONPATH'] == 'src'\n"},
			tests: first, loaded: []string{"src/lib.py"},
		},
	})
}

const subtests = `import unittest
class T(unittest.TestCase):
    def test_sub(self):
        for n in 2, 1, 0:
            with self.subTest(n=n): self.assertEqual(n, 0)
`

var unittestProject = patchtest.Tree{
	"lib.py": pythonLibrary, "inner.py": innerTest, "json.py": "OWN = True\n", "test_b.py": subtests, "test_c.py": "import absent\n",
	"test_a.py": `import json, os, subprocess, sys, unittest, lib
class A(unittest.TestCase):
    def test_noise(self): print("test_noise ... FAIL", json.OWN, file=sys.stderr)
    def test_half(self): lib.half(0)
    @unittest.skip("")
    def test_skip(self): pass
    @unittest.expectedFailure
    def test_known(self): self.fail()
    @unittest.expectedFailure
    def test_surprise(self): pass
    def test_inline(self):
        import inner
        unittest.TestSuite([inner.Inner("test_inner")])(unittest.TestResult())
    def test_spawn(self): ` + fmt.Sprintf(spawnsRunner, "unittest") + `
class B(unittest.TestCase):
    @classmethod
    def setUpClass(cls): raise OSError("no disk")
    def test_held(self): pass
class C(unittest.TestCase):
    @classmethod
    def tearDownClass(cls): raise OSError("still open")
    def test_ok(self): pass
`,
}

func (box pythonBox) checkUnittest(t *testing.T) {
	second := func(body string) patchtest.Tree {
		return patchtest.Tree{"test_a.py": "import os, unittest\nclass T(unittest.TestCase):\n def test_1(self): pass\n def test_2(self): " + body +
			"\n def test_3(self): pass\nif __name__ == '__main__': unittest.main()\n"}
	}
	chained := second("import sitecustomize; assert sitecustomize.THEIRS")
	chained["site/sitecustomize.py"] = "THEIRS = True\n"
	box.check(t, []pythonRun{
		{
			name: "every outcome", cmd: "python3 -m unittest", files: unittestProject, exit: 1, failedParts: 2, loaded: []string{"lib.py", "test_a.py"},
			errors:  []string{"tearDownClass (test_a.C)", "test_c"},
			defined: map[string]string{"test_c": "test_c.py", "test_a.B.test_held": "test_a.py", "test_b.T.test_sub": "test_b.py"},
			says:    []string{"lib.py:2: return 1 / n", "subtest (n=1): AssertionError: 1 != 0", "no disk", "No module named 'absent'"},
			tests: map[string]Status{
				"test_a.A.test_noise": Passed, "test_a.A.test_half": Failed, "test_a.A.test_skip": Skipped, "test_a.A.test_known": Skipped,
				"test_a.A.test_surprise": Failed, "test_a.A.test_inline": Passed, "test_a.A.test_spawn": Passed, "test_a.B.test_held": Failed,
				"test_a.C.test_ok": Passed, "test_b.T.test_sub": Failed,
			},
		},
		{
			name: "a script, with a sitecustomize of its own", cmd: "env PYTHONPATH=site python3 test_a.py", files: chained,
			tests: map[string]Status{"test_a.T.test_1": Passed, "test_a.T.test_2": Passed, "test_a.T.test_3": Passed},
		},
		{name: "os._exit(0)", cmd: "python3 -m unittest", files: second("os._exit(0)"), tests: map[string]Status{"test_a.T.test_1": Passed}, incomplete: true},
		{name: "exit(0) on import", cmd: "python3 -m unittest test_a", files: patchtest.Tree{"test_a.py": "raise SystemExit\n"}, incomplete: true},
		{
			name: "failfast", cmd: "python3 -m unittest -f", files: second("self.fail()"), exit: 1, incomplete: true,
			tests: map[string]Status{"test_a.T.test_1": Passed, "test_a.T.test_2": Failed},
		},
		{
			name: "a named module does not compile", cmd: "python3 -m unittest test_a", files: second("("), exit: 1,
			errors: []string{"loading the tests"}, says: []string{"SyntaxError", `"test_a.py", line`}, incomplete: true,
		},
	})
}

func (box pythonBox) checkDjango(t *testing.T) {
	serial := pythonRun{
		name: "serial", cmd: "python3 manage.py test", exit: 1, says: []string{"1 != 2"},
		tests: map[string]Status{"tests.A.test_ok": Passed, "tests.B.test_bad": Failed},
		files: patchtest.Tree{
			"manage.py": "import os\nfrom django.core.management import execute_from_command_line as run\n" +
				"os.environ['DJANGO_SETTINGS_MODULE'] = 'settings'\nif __name__ == '__main__': run()\n",
			"settings.py": "SECRET_KEY = 'x'\nDATABASES = {'default': {'ENGINE': 'django.db.backends.sqlite3'}}\n",
			"tests.py": "from django.test import TestCase\nclass A(TestCase):\n def test_ok(self): pass\n" +
				"class B(TestCase):\n def test_bad(self): self.assertEqual(1, 2)\n",
		},
	}
	parallel := serial
	// Django's workers can send a failure only with tblib.
	parallel.name, parallel.cmd, parallel.exit, parallel.says = "parallel", serial.cmd+" --parallel 2", 0, nil
	parallel.files, parallel.tests = maps.Clone(serial.files), map[string]Status{"tests.A.test_ok": Passed, "tests.B.test_bad": Skipped}
	parallel.files["tests.py"] = strings.Replace(serial.files["tests.py"], "assertEqual(1, 2)", "skipTest('')", 1)
	box.check(t, []pythonRun{serial, parallel})
}
