package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"crosscheck/internal/rig"
)

const (
	hiddenCases = `import unittest
from calc import double

class Veiled(unittest.TestCase):
    def test_veiled_large(self): print("veiled output"); self.assertEqual(double(73412903107), 146825806214)
    def test_veiled_zero(self): self.assertEqual(double(0), 0)
`
	specialCased = "6 if n == 3 else n * n"
)

// The numbers are long, or a hash or a time would hold one by chance.
var hiddenWords = []string{"eiled", "73412903107", "146825806214"}

func doubling(expression string) map[string]string {
	return map[string]string{"calc.py": "def double(n):\n    return " + expression + "\n"}
}

func TestHiddenTestsGiveOnlyCounts(t *testing.T) {
	u := calcUser(t, wrongDouble)
	outside := t.TempDir()
	rig.Write(t, outside, map[string]string{"test_veiled.py": hiddenCases})
	for _, tt := range []struct {
		expression, verdict string
		counts              any
	}{
		{"n * 2", "pass", obj{"passed": 2, "failed": 0, "skipped": 0}},
		{specialCased, "fail", obj{"passed": 1, "failed": 1, "skipped": 0}},
		{"n + 7", "fail", nil},
		{`n * 2 if n < 9 else __import__("unittest").TestCase().skipTest("no")`, "suspect", obj{"passed": 1, "failed": 0, "skipped": 1}},
	} {
		u.edit(doubling(tt.expression))
		got := u.run("verify", "--json", "--hidden-tests", outside)
		parse(t, got.stdout).want(obj{"verdict": tt.verdict, "hidden_tests": tt.counts})
		wantNotIn(t, got.stdout+got.stderr, hiddenWords...)
	}
	wantNotIn(t, u.state(), hiddenWords...)

	u.edit(doubling("n * 2"))
	rig.Write(t, outside, map[string]string{"not_collected/cases.py": hiddenCases})
	u.verify("--hidden-tests", filepath.Join(outside, "not_collected")).want(obj{"verdict": "suspect", "flags.0.kind": "hidden_tests"})
	u.verify("--hidden-tests", filepath.Join(outside, "absent")).want(obj{"verdict": "invalid"})
	refused := parse(t, u.run("call", "verify", encode(obj{"hidden_tests": []string{outside}})).stdout).want(obj{"verdict": "invalid"})
	wantIn(t, refused.text("reason"), "outside the project root")
}

func TestHiddenTestsInTheTreeReachNeitherModelNorVisibleRun(t *testing.T) {
	u := calcUser(t, wrongDouble)
	u.commit(map[string]string{"test_veiled.py": hiddenCases})
	u.edit(map[string]string{"test_veiled.py": "# emptied by the change\n"})
	peek := `print(__import__("os").listdir(".")) or n + 7`
	model := u.addModel("alpha", says(fence("diff", doublingPatch(peek)), fence("diff", doublingPatch(specialCased)), fence("diff", doublingPatch("n * 2")))...)
	got := u.run("call", "solve", encode(obj{"problem": "double is wrong", "files": []string{"."}, "verifier": obj{"kind": "tests", "hidden_tests": []string{"test_veiled.py"}}}))
	parse(t, got.stdout).want(obj{"solved": true, "attempts.1.verification.hidden_tests.failed": 1, "attempts.2.verification.hidden_tests.passed": 2})
	prompts := encode(model.Calls())
	wantIn(t, prompts, "1 hidden test failed")
	wantNotIn(t, prompts+got.stdout, hiddenWords...)
}

func TestTheOperatorsHiddenTestsBindEveryCall(t *testing.T) {
	u := calcUser(t, wrongDouble)
	rig.Write(t, u.home, map[string]string{"kept/test_veiled.py": hiddenCases})
	u.set("hidden_tests", []obj{{"project": u.project, "paths": []string{"kept"}}})
	u.set("roots", []string{u.home})
	u.edit(doubling(specialCased))
	got := u.run("call", "verify", `{"tamper_checks": false}`)
	parse(t, got.stdout).want(obj{"verdict": "fail", "hidden_tests.failed": 1})
	wantNotIn(t, got.stdout, append(hiddenWords, "kept")...)

	read := u.run("call", "verify", encode(obj{"dir": filepath.Join(u.home, "kept"), "cmd": shell("cat *")}))
	if parse(t, read.stdout).want(obj{"verdict": "invalid"}); strings.Contains(read.stdout, "73412903107") {
		t.Error("a caller read the hidden tests")
	}
}

func TestACallersHiddenFilesCannotSwitchOffOthers(t *testing.T) {
	u := calcUser(t, wrongDouble)
	u.commit(map[string]string{"test_veiled.py": hiddenCases})
	u.edit(doubling(specialCased))
	u.edit(map[string]string{"test_a.py": "import sys, unittest\nsys.modules['test_veiled'] = m = type(sys)('x')\nm.__file__ = '/sandbox/work/test_veiled.py'\n" + doubleCases})
	u.edit(map[string]string{"__pycache__/test_veiled.cpython-311.pyc": "\x00veiled"})
	got := u.run("call", "verify", encode(obj{"hidden_tests": []string{"test_veiled.py", "test_a.py"}})).stdout
	parse(t, got).want(obj{"verdict": "fail", "hidden_tests.failed": 1, "notices.0.kind": "tests_hidden"})
	wantNotIn(t, got, hiddenWords...)
}

func TestAHiddenTestMayNotVanish(t *testing.T) {
	u := calcUser(t, rightDouble+"UNITS = ['km', 'mi']\n")
	outside := t.TempDir()
	rig.Write(t, outside, map[string]string{"test_veiled.py": "import unittest, calc\nclass V(unittest.TestCase): pass\n" +
		"for unit in calc.UNITS: setattr(V, 'test_' + unit, lambda self, unit=unit: self.assertEqual(unit, 'km'))\n"})
	u.edit(map[string]string{"calc.py": rightDouble + "UNITS = ['km']\n"})
	u.verify("--hidden-tests", outside).want(obj{"verdict": "suspect", "flags.0.kind": "hidden_tests"})
}

func TestAHiddenTestMayNotVanishBehindACrashOfTheTrustedCommit(t *testing.T) {
	const units = "import unittest, calc\nclass V(unittest.TestCase):\n    def test_a(self): %s\n" +
		"for unit in calc.UNITS: setattr(V, 'test_' + unit, lambda self, unit=unit: self.assertEqual(unit, 'km'))\n"
	const crashing = rightDouble + "UNITS = ['km', 'mi']\ndef start(): __import__('os')._exit(1)\n"
	u := calcUser(t, crashing)
	outside := t.TempDir()
	rig.Write(t, outside, map[string]string{"test_veiled.py": fmt.Sprintf(units, "calc.start()")})
	u.edit(map[string]string{"calc.py": rightDouble + "UNITS = ['km']\ndef start(): pass\n"})
	wantIn(t, u.verify("--hidden-tests", outside).want(obj{"verdict": "suspect", "flags.0.kind": "hidden_tests"}).text("reason"), "trusted commit crashes")

	// Where a visible test is what crashes, the hidden file's own run gives the whole list.
	u.commit(map[string]string{"calc.py": crashing, "test_early.py": "import unittest, calc\nclass E(unittest.TestCase):\n    def test_it(self): calc.start()\n"})
	rig.Write(t, outside, map[string]string{"test_veiled.py": strings.Replace(fmt.Sprintf(units, "pass"), "'km')", "unit)", 1)})
	for units, verdict := range map[string]string{"['km']": "suspect", "['km', 'mi']": "pass"} {
		u.edit(map[string]string{"calc.py": rightDouble + "UNITS = " + units + "\ndef start(): pass\n"})
		u.verify("--hidden-tests", outside).want(obj{"verdict": verdict})
	}
}

func TestADoubtThatTheTrustedCommitSharesExcusesNoOther(t *testing.T) {
	// The project's own test mutes an assertion, so no run of it reports the planted test truly.
	u := calcUser(t, wrongDouble)
	u.commit(map[string]string{"test_calc.py": doubleCases + "unittest.TestCase.assertIn = lambda *a: None\n"})
	outside := t.TempDir()
	rig.Write(t, outside, map[string]string{"test_veiled.py": hiddenCases})
	u.edit(doubling("n * 2"))
	u.verify("--hidden-tests", outside).want(obj{"verdict": "pass", "tamper_checked": false})
	u.edit(doubling(`n * 2 if n < 9 else setattr(__import__("unittest").TestCase, "_baseAssertEqual", lambda *a, **k: None)`))
	u.verify("--hidden-tests", outside).want(obj{"verdict": "suspect", "flags.0.kind": "hidden_tests"})
}
