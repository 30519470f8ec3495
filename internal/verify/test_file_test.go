package verify

import (
	"strings"
	"testing"

	"crosscheck/internal/patch"
	"crosscheck/internal/rig"
)

func pythonCase(condition string) string {
	return "import unittest, calc, os, time\nclass T(unittest.TestCase):\n    def test_it(self): self.assertTrue(" + condition + ")\n"
}

func goCase(name, body string) string {
	return "package calc\nimport \"testing\"\nfunc Test" + name + "(t *testing.T) { " + body + " }\n"
}

func nodeCase(body string) string {
	return "const test = require('node:test'), assert = require('assert'), calc = require('../calc');\ntest('it', (t) => { " + body + " });\n"
}

func wantStatus(t *testing.T, got TestFileResult, want string) {
	t.Helper()
	if strings.TrimSpace(string(got.Status)+" "+string(got.Cause)) != want {
		t.Errorf("got %s %s, want %s: %s\n%v\n%s", got.Status, got.Cause, want, got.Detail(), got.Suites, got.Output)
	}
}

func TestOnlyATestFilesOwnTestsCount(t *testing.T) {
	t.Parallel()
	const noisy = "the other tests ran"
	python := files{
		"passed": pythonCase("calc.double(2) == 4"), "failed": pythonCase("calc.double(2) == 5"), "unusable did_not_build": "import absent\n",
		"unusable ran_no_test": "import calc\n", "unusable skipped": pythonCase("self.skipTest('no')"), "unusable cut_short": pythonCase("os._exit(0)"),
	}
	pythonProject := files{"calc.py": "def double(n): return n\n", "tests/test_red.py": pythonCase("print('" + noisy + "')"), "tests/test_broken.py": "import unittest, absent\n"}
	for _, tt := range []struct {
		name           string
		project        files
		cmd            []string
		source, change string
		path           string
		byStatus       files
	}{
		{"unittest", pythonProject, nil, "calc.py", "def double(n): return 2 * n\n", "tests/test_new.py", python},
		{"pytest", pythonProject, strings.Fields("python3 -m pytest -x -k red tests"), "calc.py", "def double(n): return 2 * n\n", "tests/test_new.py", python},
		{"an unknown command", pythonProject, strings.Fields("python3 run.py"), "calc.py", "def double(n): return 2 * n\n", "test_new.py", files{"passed": python["passed"]}},
		{
			"go", files{
				"go.mod": "module m\ngo 1.22\n", "calc/calc.go": "package calc\n", "calc/red_test.go": goCase("Red", `t.Fatal("`+noisy+`")`),
				"other/broken_test.go": "package other\nbroken\n",
			},
			nil, "calc/calc.go", "package calc\nfunc Double(n int) int { return 2 * n }\n", "calc/new_test.go", files{
				"passed": goCase("Red", "if Double(2) != 4 { t.Fail() }"), "failed": goCase("New", "var m map[int]int; m[Double(1)] = 1"),
				"unusable did_not_build": goCase("New", "Triple()"), "unusable ran_no_test": "package calc\n", "unusable skipped": goCase("New", "t.Skip()"),
			},
		},
		{
			"node", files{"package.json": `{"scripts": {"test": "node --test test/red.test.js"}}`, "calc.js": "", "test/red.test.js": nodeCase("throw Error('" + noisy + "')")},
			nil, "calc.js", "exports.double = (n) => 2 * n;\n", "test/new.test.js", files{
				"passed": nodeCase("assert.equal(calc.double(2), 4)"), "failed": nodeCase("assert.equal(calc.double(2), 5)"),
				"unusable did_not_build": "require('absent');\n", "unusable ran_no_test": "\n", "unusable skipped": nodeCase("t.skip()"),
			},
		},
	} {
		t.Run(tt.name, func(t *testing.T) {
			t.Parallel()
			p := open(t, newVerifier(t, rig.Repo(t, tt.project)), Input{Cmd: tt.cmd})
			for want, content := range tt.byStatus {
				if !rig.Long() && tt.name != "unittest" && want != "passed" && want != "failed" && want != "unusable did_not_build" {
					continue
				}
				got := p.RunTestFile(t.Context(), TestFile{tt.path, content}, writing(p, tt.source, tt.change))
				if wantStatus(t, got, want); strings.Contains(got.Output, noisy) {
					t.Errorf("%s: %s", noisy, got.Output)
				}
			}
		})
	}
}

func TestAGoTestFileRunsOnTheTrustedCommit(t *testing.T) {
	t.Parallel()
	dir := rig.Repo(t, files{"go.mod": "module m\ngo 1.22\n", "calc.go": "package calc\nconst N = 1\n"})
	rig.Write(t, dir, files{"calc.go": "package calc\nconst N = 2\n"})
	p := open(t, newVerifier(t, dir), Input{})
	wantStatus(t, p.RunTestFileOnTrusted(t.Context(), TestFile{"n_test.go", goCase("N", "if N != 2 { t.Fail() }")}), "failed")
}

func TestATestFileRunsOnTheTreeThatIsAskedFor(t *testing.T) {
	t.Parallel()
	dir := rig.Repo(t, files{"app/calc.py": "N = 1\n", "app/test_calc.py": pythonCase("True")})
	rig.Write(t, dir, files{"app/calc.py": "N = 2\n"})
	p := open(t, newVerifier(t, dir), Input{Dir: "app"})
	is := func(n string) TestFile { return TestFile{"test_new.py", pythonCase("calc.N == " + n)} }
	wantStatus(t, p.RunTestFileOnTrusted(t.Context(), is("1")), "passed")
	wantStatus(t, p.RunTestFile(t.Context(), is("2"), patch.Applied{}), "passed")
	fixed := must(p.Apply("--- a/calc.py\n+++ b/calc.py\n@@ -1 +1 @@\n-N = 2\n+N = 4\n", patch.Options{}))
	wantStatus(t, p.RunTestFile(t.Context(), is("4"), fixed), "passed")

	muted := writing(p, "calc.py", "import unittest\nunittest.TestCase.assertTrue = lambda *a: None\nN = 0\n")
	wantStatus(t, p.RunTestFile(t.Context(), is("4"), muted), "unusable forged")
	for name, want := range (files{
		"test_calc.py": "overwrites", "calc.py/test_x.py": "overwrites", "calc.py": "not_a_test", "conftest.py": "not_a_test",
		"../test_x.py": "not_a_test", "/test_x.py": "not_a_test", "-x/test_x.py": "not_a_test", "x_test.go": "not_a_test", "": "not_a_test",
	}) {
		wantStatus(t, p.RunTestFile(t.Context(), TestFile{name, pythonCase("True")}, patch.Applied{}), "unusable "+want)
	}
	if guide := p.TestFileGuide(patch.Applied{}); !strings.Contains(guide, "unittest") || !strings.Contains(guide, " test_calc.py ") {
		t.Errorf("the guide is %q", guide)
	}

	p.in.TimeoutS = new(0.5)
	wantStatus(t, p.RunTestFile(t.Context(), TestFile{"test_new.py", pythonCase("time.sleep(60)")}, patch.Applied{}), "unusable cut_short")
	p = open(t, p.verifier, Input{Dir: "app", Image: "crosscheck-test/absent"})
	wantStatus(t, p.RunTestFile(t.Context(), is("2"), patch.Applied{}), "error")
}
