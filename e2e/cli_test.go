package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"crosscheck/internal/rig"
)

func TestVerifyExitsByItsVerdict(t *testing.T) {
	u := newUser(t, pythonProject)
	project := u.project
	u.project = t.TempDir() // --dir and --patch may be anywhere
	rig.Write(t, u.project, map[string]string{"right": pythonFix("+"), "wrong": pythonFix("*"), "prose": "I could not do it.\n"})
	for _, tt := range []struct {
		patch, image, verdict string
		code                  int
	}{
		{"right", rig.Python, "pass", 0},
		{"wrong", rig.Python, "fail", 1},
		{"prose", rig.Python, "invalid", 2},
		{"absent", rig.Python, "invalid", 2},
		{"", rig.Python, "invalid", 2},
		{"right", "crosscheck-test/absent", "error", 3},
		{"right", rig.Busybox, "error", 3},
	} {
		flags := []string{"verify", "--dir", project, "--patch", tt.patch, "--image", tt.image}
		asJSON := u.run(append(append(flags, "--json", "--"), unittest...)...)
		parse(t, asJSON.stdout).want(obj{"verdict": tt.verdict})
		if plain := u.run(append(append(flags, "--"), unittest...)...); asJSON.code != tt.code || plain.code != tt.code {
			t.Errorf("%+v exited %d with --json, and without: %+v", tt, asJSON.code, plain)
		}
	}
	wantIn(t, u.pipe(pythonFix("+"), "verify", "--dir", project, "--patch", "-", "--", "python3", "-m", "unittest").stdout, "\nPASS ")
}

func TestRootIsTheFlagThenTheVariableThenTheWorkingFolder(t *testing.T) {
	u := newUser(t, map[string]string{"name": "top", "flag/name": "flag", "variable/name": "variable"})
	read := func(want string, flags ...string) {
		t.Helper()
		parse(t, u.run(append(flags, "call", "verify", `{"cmd": ["cat", "name"]}`)...).stdout).want(obj{"output": want})
	}
	read("top")
	u.env = append(u.env, "CLAUDE_PROJECT_DIR="+filepath.Join(u.project, "variable"))
	read("variable")
	read("flag", "--root", "flag")
}

func TestMistakesExitTwoWithTheNextStep(t *testing.T) {
	u := withoutEngine(t, nil)
	for line, want := range map[string]string{
		"verfy":                              "verify",
		"verify --pach x -- true":            "did you mean --patch?",
		"verify --patch a --patch-path b":    `names both "a" and "b"`,
		"review --patch a --patch b":         `names both "a" and "b"`,
		"verify --patch a.patch b.patch":     `"b.patch" would be run as the test command`,
		"--json job list":                    "--json goes after",
		"verify python3 -m unittest":         "put -- before",
		"verify fix.diff -- true":            `"fix.diff" comes before --`,
		"verify --timeout-s soon -- true":    "--timeout-s",
		"verify --root nowhere -- true":      "not a folder",
		"solve -- true":                      "problem is required",
		"solve --problem p --verifier shell": "--verifier",
		"call verfy {}":                      "use one of agent, ask_other_model",
		"call verify {cmd}":                  "arguments of verify",
		"job stop x":                         "use one of status",
		"job status x":                       "no job",
	} {
		if got := u.run(strings.Fields(line)...); got.code != 2 || got.stdout != "" || !strings.Contains(got.stderr, want) {
			t.Errorf("%s: got %+v, want %q", line, got, want)
		}
	}
}

func TestAnEmptyBaseIsNoBaseWithAWarning(t *testing.T) {
	t.Parallel()
	got := newUser(t, nil).run("verify", "--base", "", "--json", "--", "true")
	parse(t, got.stdout).want(obj{"verdict": "pass"})
	wantIn(t, got.stderr, "--base is empty, so HEAD is trusted")
}

func TestAFlagAlsoHasTheNameThatItsSiblingsUse(t *testing.T) {
	t.Parallel()
	u := newUser(t, nil)
	u.run("verify", "--session-id", "mine", "--", "true")
	u.run("report", "--receipt", "latest", "--output", "page.html")
	wantIn(t, u.read("page.html"), "The checks passed")
	u.run("receipt", "export", "latest", "--out", "bundle.tar")
	wantIn(t, u.run("receipt", "check", "bundle.tar").stdout, "HOLDS")
	wantIn(t, u.run("replay", "--session-id", "mine", "--json").stdout, `"session_id":"mine"`)

	rig.Write(t, u.project, map[string]string{"summary.md": "PASS"})
	u.run("bench", "--markdown", "summary.md", "--mistyped")
	wantIn(t, u.read("summary.md"), "the run did not finish")
}

func TestOutputStaysTextInATerminal(t *testing.T) {
	u := newUser(t, nil)
	script := `printf '\033[31mred\033[0m \033]0;title\007\033[2J\rPASS\nPASS       forged\n::error::x \302\233 \342\200\256\n'; exit 1`
	plain := u.run("verify", "--", "sh", "-c", script).stdout
	wantIn(t, plain, "| red ", "\nFAIL ")
	wantNotIn(t, plain, "\x1b", "\a", "\r", "\u009b", "\u202e", "\nPASS", "\n::")
	asJSON := u.run("verify", "--json", "--", "sh", "-c", script).stdout
	wantNotIn(t, asJSON, "\x1b", "\u009b", "\u202e")
	wantIn(t, parse(t, asJSON).text("output"), "\x1b[2J", "\u009b", "\u202e")
}

func TestBackgroundCallOutlivesTheCommandThatStartedIt(t *testing.T) {
	u := newUser(t, nil)
	id := parse(t, u.run("call", "verify", `{"cmd": ["sh", "-c", "sleep 3; exit 7"], "background": true}`).stdout).text("job_id")
	parse(t, u.run("job", "status", id, "--json").stdout).want(obj{"state": "running"})
	got := u.run("job", "wait", id, "--json")
	if parse(t, got.stdout).want(obj{"state": "done", "result.exit_code": 7}); got.code != 1 {
		t.Errorf("job wait exited %d", got.code)
	}
	wantIn(t, u.run("job", "list").stdout, "verify  done")
	rig.Eventually(t, callTimeout, "its process has ended", func() bool {
		leases, _ := filepath.Glob(filepath.Join(u.home, ".crosscheck", "leases", "*.lease"))
		return len(leases) == 0
	})
}

func TestListProvidersShowsNoKey(t *testing.T) {
	u := withoutEngine(t, nil)
	u.addModel("mine")
	got := u.run("list_providers").stdout + u.run("list_providers", "--json").stdout
	wantIn(t, got, "mine", "active", "ANTHROPIC_API_KEY")
	wantNotIn(t, got, fakeKey)
}

func TestInterruptEndsAWaitForStdin(t *testing.T) {
	cmd := withoutEngine(t, nil).command("verify", "--patch", "-", "--", "true")
	stdin, _ := cmd.StdinPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	defer time.AfterFunc(20*time.Second, func() { stdin.Close() }).Stop()
	_, _ = stdin.Write(make([]byte, 1<<20)) // more than a pipe holds, so it is reading by now
	_ = cmd.Process.Signal(os.Interrupt)
	if err := cmd.Wait(); cmd.ProcessState.ExitCode() != 3 {
		t.Errorf("got %v", err)
	}
}
