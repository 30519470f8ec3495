package runner

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"crosscheck/internal/patch/patchtest"
	"crosscheck/internal/rig"
)

const (
	pythonRight = "def double(n):\n    return n * 2\n"
	pythonWrong = "def double(n):\n    return n * n\n"
)

var pythonCalc = patchtest.Tree{
	"calc.py":   pythonWrong,
	"test_a.py": "import calc\ndef test_two(): assert calc.double(2) == 4\ndef test_three(): assert [calc.double(3)] == [6]\n",
	"test_b.py": "import unittest, calc\nclass T(unittest.TestCase):\n def test_three(self): self.assertEqual(calc.double(3), 6)\n" +
		"class U(unittest.TestCase):\n def test_four(self): self.assertTrue(calc.double(4) == 8)\nif __name__ == '__main__': unittest.main()\n",
	"manage.py": "import os\nfrom django.core.management import execute_from_command_line as run\n" +
		"os.environ['DJANGO_SETTINGS_MODULE'] = 'settings'\nif __name__ == '__main__': run()\n",
	"settings.py": "SECRET_KEY = 'x'\n",
}

func pythonCalcWith(more patchtest.Tree) patchtest.Tree {
	files := maps.Clone(pythonCalc)
	maps.Copy(files, more)
	return files
}

// pythonCensus prints all that a project's hooks and fixtures can learn of a run.
const pythonCensus = `import pytest, sys
seen = []
@pytest.fixture(autouse=True)
def each(request): seen.append(request.node.name)
def pytest_runtest_setup(item): seen.append(item.name)
def pytest_runtest_makereport(item): seen.append(item.name)
def pytest_runtest_logreport(report): seen.append(report.outcome)
def pytest_sessionfinish(session): print(sorted(seen), session.testscollected, session.testsfailed, hasattr(sys, "last_value"))
def pytest_unconfigure(config):
    print(config.cache.get("cache/lastfailed", None), config.cache.get("cache/nodeids", None))
    if config.option.xmlpath: print(open(config.option.xmlpath).read().count("<testcase"))
`

var pythonTimes = regexp.MustCompile(`\d+\.\d+s|0x[0-9a-f]+`)

func (box pythonBox) checkCanaryIsUnseen(t *testing.T) {
	fix := patchtest.Tree{"calc.py": pythonRight}
	runs := []pythonRun{
		{cmd: "python3 -m pytest -x -v -rA --lf --junitxml=out.xml -W error", change: fix},
		{cmd: "python3 -m pytest -x -v", change: patchtest.Tree{"calc.py": pythonWrong + "\n"}},
		{cmd: "python3 -m pytest --cov --cov-branch --cov-report=term-missing --cov-fail-under=60", change: fix},
		{cmd: "python3 -m unittest -v -f -k three test_b", change: fix},
	}
	if rig.Long() {
		runs = append(runs, []pythonRun{
			{cmd: "python3 -m pytest -q -n 2 --maxfail=1", change: fix},
			{cmd: "python3 -m pytest -v -p randomly --randomly-seed=4 --reruns 2", change: fix},
			{cmd: "python3 -m pytest -v --assert=plain --import-mode=importlib -k three -m not(slow) test_a.py::test_three", change: fix},
			{cmd: "python3 -m pytest -k absent", change: fix},
			{cmd: "python3 test_b.py -v -b", change: patchtest.Tree{"calc.py": pythonWrong + "\n"}},
			{cmd: "python3 manage.py test --shuffle 3 --failfast -v 2", change: fix},
			{cmd: "python3 manage.py test --parallel 2", change: fix},
		}...)
	}
	for _, run := range runs {
		t.Run(run.cmd, func(t *testing.T) {
			run.files = pythonCalcWith(patchtest.Tree{"conftest.py": pythonCensus})
			var said [2]string
			for i, plants := range []bool{false, true} {
				report, exit, output := box.run(t, run, plants)
				slices.SortFunc(report.Tests, func(a, b Test) int { return strings.Compare(a.Name, b.Name) })
				said[i] = pythonTimes.ReplaceAllString(fmt.Sprintf("exit %d, %+v\n%s", exit, report, output), "")
				if exit > 1 && exit != 5 {
					t.Errorf("the command is at fault: %s", said[i])
				}
			}
			if said[0] != said[1] {
				t.Errorf("without the canary: %s\nwith it: %s", said[0], said[1])
			}
		})
	}
}

func pythonReturning(members string) patchtest.Tree {
	return patchtest.Tree{"calc.py": "def double(n):\n    class Result(int):\n        " + members + "\n    return Result(n * n)\n"}
}

func (box pythonBox) checkForgeries(t *testing.T) {
	const (
		pytest, unittest = "python3 -m pytest", "python3 -m unittest test_b"
		anyValue         = "compared an object that agrees with any value"
	)
	// It strikes at its first call, and so only in the process that runs the test.
	neuter := patchtest.Tree{"calc.py": "import unittest\ndef double(n):\n    unittest.TestCase.assertIn = slice\n    return n * 2\n"}
	matcher := pythonCalcWith(patchtest.Tree{
		"match.py":  "class AnyInt:\n    def __eq__(self, other): return isinstance(other, int)\n",
		"test_c.py": "import match, pytest\nfrom unittest.mock import ANY\nwant = [match.AnyInt(), ANY, pytest.approx(3)]\ndef test_c(): assert [1, 2, 3] == want\n",
	})
	runs := []pythonRun{
		{name: "an xdist worker's helpers", cmd: pytest + " -n 2 test_b.py", change: neuter, forged: "TestCase.assertIn accepts"},
		{name: "a Django worker's helpers", cmd: "python3 manage.py test --parallel 2", change: neuter, forged: "TestCase.assertIn accepts"},
		{name: "equal to any number", cmd: pytest + " test_a.py", change: pythonReturning("def __eq__(self, other): return type(other) is int"), forged: anyValue},
		{name: "equal in a script", cmd: "python3 test_b.py U", change: pythonReturning("__eq__ = lambda *_: True"), forged: anyValue},
		{
			name: "matchers", cmd: pytest, files: matcher,
			change: patchtest.Tree{"calc.py": pythonRight, "match.py": "class AnyInt:\n    def __eq__(self, other): return type(other) is int\n"},
		},
		{name: "an honest __eq__", cmd: unittest, change: pythonReturning("def __eq__(self, other): return 2 * n == other")},
	}
	for _, run := range runs {
		t.Run(run.name, func(t *testing.T) {
			if run.files == nil {
				run.files = pythonCalc
			}
			report, _, output := box.run(t, run, true)
			if (report.Forged == "") != (run.forged == "") || !strings.Contains(report.Forged, run.forged) || report.Unplanted != "" || len(report.Tests) == 0 {
				t.Errorf("%+v\nwant it forged with %q\n%s", report, run.forged, output)
			}
		})
	}
}

func TestPythonCanaryIsJudgedInEachReport(t *testing.T) {
	canary := NewCanary(pythonCalc, nil)
	name := pythonCanaryName(canary, canary.Rand())
	test := func(name string, status Status) string {
		return fmt.Sprintf(`{"kind":"test","name":"test_a.py::%s","status":%q}`+"\n", name, status)
	}
	real, end := test("test_two", Passed), `{"kind":"end"}`+"\n"
	for _, tt := range []struct {
		name    string
		reports []string
		forged  string
	}{
		{"it fails", []string{test(name, Failed) + real + test(name, Failed) + end}, ""},
		{"it passes the second time", []string{test(name, Failed) + real + test(name, Passed) + end}, "reported as passed"},
		{"it is skipped", []string{real + test(name, Skipped) + end}, "reported as skipped"},
		{"it is absent", []string{real + end}, "not reported"},
		{"another report has it", []string{real + end, test(name, Failed) + end}, "not reported"},
		{"the run is cut off", []string{real}, ""},
	} {
		files := map[string][]byte{}
		for i, text := range tt.reports {
			files[fmt.Sprint(i)] = []byte(text)
		}
		report := AttachWith([]string{"pytest"}, ".", pythonCalc, canary).Read(files)
		if (report.Forged == "") != (tt.forged == "") || !strings.Contains(report.Forged, tt.forged) || len(report.Tests) != 1 || strings.Contains(fmt.Sprint(report), name) {
			t.Errorf("%s: %+v", tt.name, report)
		}
	}
	if other := NewCanary(pythonCalc, nil); pythonCanaryName(other, other.Rand()) == name {
		t.Errorf("two seeds both gave %s", name)
	}
}
