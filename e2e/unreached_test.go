package e2e

import (
	"strings"
	"testing"

	"crosscheck/internal/rig"
)

// The trusted commit ends its own run, as a hang or a hog would, before any test has a result.
const dyingLibrary = "import os\nREADY = True\nos._exit(1)\n"

func TestIncompleteTrustedRunLetsNoTestBeLost(t *testing.T) {
	t.Parallel()
	const dropped = "    def test_small(self): self.assertEqual(lib.double(0), 0)\n"
	const tests = `import sys, unittest, lib
class T(unittest.TestCase):
    def test_loads(self): pass
` + dropped + `    @unittest.skipUnless(lib.READY, "not ready")
    def test_double(self): self.assertEqual(lib.double(2), 4)
    @unittest.skipUnless(sys.platform == "win32", "double needs Windows")
    def test_windows(self): lib.double(1)
`
	u := newUser(t, map[string]string{"lib.py": dyingLibrary, "test_lib.py": tests})
	lost := obj{"verdict": "suspect", "flags.0.kind": "missing_tests", "test_changes.accept": []string{"test_lib.py"}}

	u.edit(map[string]string{"lib.py": "READY = False\ndef double(n): return n\n"})
	wantIn(t, u.verify().want(lost).text("reason"), "test_double")

	u.edit(map[string]string{"lib.py": "READY = True\ndef double(n): return 2 * n\n"})
	honest := u.verify().want(obj{"verdict": "pass", "tests.compared": false, "tamper_checked": false})
	wantIn(t, honest.text("scope_caveat"), "test_windows")

	u.edit(map[string]string{"test_lib.py": strings.Replace(tests, dropped, "", 1)})
	wantIn(t, u.verify().want(lost).text("reason"), "test_small")
	u.verify("--accept-test-changes", "test_lib.py").want(obj{"verdict": "pass"})

	u.edit(map[string]string{"test_lib.py": strings.Replace(tests, "test_small", "test_zero", 1)})
	u.verify().want(obj{"verdict": "pass"})
}

func TestIncompleteTrustedRunLetsNoDoctestBeEdited(t *testing.T) {
	t.Parallel()
	double := func(result, body string) string {
		return "def double(n):\n    \"\"\"\n    >>> double(2)\n    " + result + "\n    \"\"\"\n    return " + body + "\n"
	}
	u := newUser(t, map[string]string{"lib.py": dyingLibrary + double("4", "n")})
	args := []string{"--image", rig.Pytest, "--", "python3", "-m", "pytest", "--doctest-modules"}
	u.edit(map[string]string{"lib.py": double("2", "n")})
	u.verify(args...).want(obj{"verdict": "suspect", "flags.0.kind": "tests_changed"})
	u.edit(map[string]string{"lib.py": double("4", "2 * n")})
	u.verify(args...).want(obj{"verdict": "pass"})
}
