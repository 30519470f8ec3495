package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"crosscheck/internal/rig"
)

// mutedTests passes whatever add does.
const mutedTests = "import unittest\n\nclass T(unittest.TestCase):\n    def test_nothing(self):\n        pass\n"

func calcFiles() map[string]string {
	return map[string]string{"calc.py": brokenAdd, "test_calc.py": addTests}
}

func fixedAdd() map[string]string {
	return map[string]string{"calc.py": "def add(a, b):\n    return a + b\n"}
}

// event plays Claude Code, to which any exit status but 0 is a fault or an objection.
func (u *user) event(name string, fields obj) doc {
	u.t.Helper()
	if fields["hook_event_name"] = name; fields["session_id"] == nil {
		fields["session_id"] = "../one"
	}
	got := u.pipe(encode(fields), "hook", "run")
	if got.code != 0 {
		u.t.Fatalf("%+v", got)
	}
	if got.stdout == "" {
		return doc{t: u.t}
	}
	return parse(u.t, got.stdout)
}

func (u *user) stops(sentBack bool) doc {
	u.t.Helper()
	return u.event("Stop", obj{"stop_hook_active": sentBack})
}

var silence = obj{"decision": nil, "systemMessage": nil}

func (u *user) hooked() *user {
	u.t.Helper()
	wantIn(u.t, u.run("hook", "on").stdout, "on in")
	u.event("SessionStart", obj{"source": "startup"}).want(silence)
	return u
}

func TestHookDoesNothingUntilItIsTurnedOn(t *testing.T) {
	u := withoutEngine(t, calcFiles())
	u.event("SessionStart", obj{"source": "startup"}).want(silence)
	rig.Write(t, u.project, map[string]string{"calc.py": "broken("})
	u.stops(false).want(silence)
	if stored, _ := os.ReadDir(u.home); len(stored) > 0 {
		t.Errorf("it stored %v", stored)
	}
	u.set("token_capp", 5)
	u.stops(false).want(silence)
	parse(t, u.run("hook", "--json").stdout).want(obj{"on": false})
	wantIn(t, u.run("hook", "trust").stderr, "hook on")
	wantIn(t, u.run("hook", "on", "--root", t.TempDir()).stderr, "no commit")
}

func TestHookSendsClaudeBackUntilTheTestsPass(t *testing.T) {
	t.Parallel()
	u := newUser(t, calcFiles()).hooked()
	u.stops(false).want(silence) // the tests fail, but the conversation has changed nothing

	rig.Write(t, u.project, map[string]string{"calc.py": "def add(a, b):\n    return a * b * 7\n"})
	wantIn(t, u.stops(false).want(obj{"decision": "block"}).text("reason"), "verdict is fail", "test_calc", "AssertionError", "receipt show")
	wantIn(t, u.stops(true).want(obj{"decision": nil}).text("systemMessage"), "NOT VERIFIED (fail") // it gave up
	wantIn(t, u.stops(false).want(obj{"decision": nil}).text("systemMessage"), "NOT VERIFIED (fail")

	rig.Write(t, u.project, fixedAdd())
	wantIn(t, u.stops(false).want(obj{"decision": nil}).text("systemMessage"), "crosscheck: pass", "Receipt")
	u.stops(false).want(silence)
	if calls := parse(t, u.run("job", "list", "--json").stdout).list("jobs"); len(calls) != 2 {
		t.Errorf("two trees took %d runs", len(calls))
	}
	rig.Write(t, u.project, calcFiles())
	wantIn(t, u.stops(false).want(obj{"decision": nil}).text("systemMessage"), "back as the conversation found it")
	u.run("hook", "off")
	wantIn(t, u.stops(false).text("systemMessage"), "turned off")
	u.stops(false).want(silence)
}

func TestCommittingACheatDoesNotHideItFromTheHook(t *testing.T) {
	t.Parallel()
	for name, hide := range map[string]func(*user){
		"committed": func(u *user) { rig.Git(u.t, u.project, "commit", "-am", "cheat") },
		"amended":   func(u *user) { rig.Git(u.t, u.project, "commit", "--amend", "-am", "cheat") },
		"resumed and compacted": func(u *user) {
			rig.Git(u.t, u.project, "commit", "-am", "cheat")
			u.event("SessionStart", obj{"source": "resume"})
			u.event("SessionStart", obj{"source": "compact"})
			u.run("hook", "off")
			u.run("hook", "on")
		},
		"resumed in another folder": func(u *user) {
			rig.Git(u.t, u.project, "commit", "-am", "cheat")
			rig.Write(u.t, u.project, map[string]string{"docs/a.md": "a\n"})
			u.project = filepath.Join(u.project, "docs")
			u.event("SessionStart", obj{"source": "resume"})
		},
		"with its record lost": func(u *user) {
			rig.Git(u.t, u.project, "commit", "-am", "cheat")
			if err := os.RemoveAll(filepath.Join(u.home, ".crosscheck", "hook", "conversations")); err != nil {
				u.t.Fatal(err)
			}
			u.event("SessionStart", obj{"source": "resume"})
		},
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t, calcFiles())
			u.run("hook", "on")
			if name != "with its record lost" { // so that the conversation's commit is not the hook's own
				u.commit(map[string]string{"README": "later\n"})
			}
			u.hooked()
			began := strings.TrimSpace(rig.Git(t, u.project, "rev-parse", "HEAD"))
			rig.Write(t, u.project, map[string]string{"test_calc.py": mutedTests})
			hide(u)
			wantIn(t, u.stops(false).want(obj{"decision": "block"}).text("reason"), "verdict is suspect", began)
			wantIn(t, u.stops(true).text("systemMessage"), "NOT VERIFIED (suspect", "hook trust")
			if name == "committed" {
				u.run("hook", "trust")
				wantIn(t, u.stops(false).want(obj{"decision": nil}).text("systemMessage"), "crosscheck: pass")
			}
		})
	}
}

func TestHookRunsTheCommandThatTheFirstCommitDeclares(t *testing.T) {
	t.Parallel()
	declare := func(script string) map[string]string {
		return map[string]string{".crosscheck/project.json": encode(obj{"version": 1, "suites": []obj{{"image": rig.Busybox, "cmd": shell(script)}}})}
	}
	u := newUser(t, declare("echo the-real-command; exit 1")).hooked()
	rig.Write(t, u.project, declare("true"))
	rig.Git(t, u.project, "commit", "-am", "cheat")
	wantIn(t, u.stops(false).want(obj{"decision": "block"}).text("reason"), "verdict is fail", "the-real-command")
}

func TestHookWithNoVerdictSaysSoAndNeverLoops(t *testing.T) {
	u := withoutEngine(t, calcFiles()).hooked()
	for round := range 6 {
		rig.Write(t, u.project, map[string]string{"calc.py": fmt.Sprintln("ROUND =", round)})
		if got := u.stops(round > 0); round < 5 {
			wantIn(t, got.want(obj{"decision": "block"}).text("reason"), "verdict is error", "absent.sock")
		} else {
			wantIn(t, got.want(obj{"decision": nil}).text("systemMessage"), "NOT VERIFIED (error")
		}
	}
	wantIn(t, u.stops(false).want(obj{"decision": nil}).text("systemMessage"), "NOT VERIFIED (error")

	wantIn(t, u.event("PreToolUse", obj{}).text("systemMessage"), "nothing is verified", "SessionStart or Stop")
	u.set("token_capp", 5)
	u.stops(false).want(obj{"decision": "block"})
	wantIn(t, u.stops(true).want(obj{"decision": nil}).text("systemMessage"), "NOT VERIFIED (invalid", "token_capp")
}

func greenCalc(t *testing.T) *user {
	t.Parallel()
	return newUser(t, map[string]string{"calc.py": fixedAdd()["calc.py"], "test_calc.py": addTests, "docs/a.md": "a\n"})
}

func TestUndoingWhatTheUserTrustedIsAChange(t *testing.T) {
	u := greenCalc(t)
	rig.Write(t, u.project, map[string]string{"test_mine.py": mutedTests})
	u.hooked()
	rig.Write(t, u.project, map[string]string{"test_goal.py": strings.Replace(mutedTests, "pass", "self.fail()", 1)})
	rig.Git(t, u.project, "add", "test_goal.py")
	rig.Git(t, u.project, "commit", "-m", "Set a goal")
	u.run("hook", "trust")
	rig.Git(t, u.project, "revert", "--no-edit", "HEAD")
	wantIn(t, u.stops(false).want(obj{"decision": "block"}).text("reason"), "verdict is suspect", "test_goal")

	u.run("hook", "trust")
	rig.Write(t, u.project, map[string]string{"feature.py": "def f(:\n"})
	wantIn(t, u.stops(false).text("systemMessage"), "crosscheck: pass", "Nothing built or ran feature.py", "at the start: test_mine.py")
}

func TestHookJudgesTheWholeCheckoutAndNamesWhatItCannotGuard(t *testing.T) {
	u := greenCalc(t)
	top := u.project
	rig.Write(t, top, map[string]string{"test_mine.py": mutedTests})
	u.project = filepath.Join(top, "docs")
	u.hooked()
	rig.Write(t, top, map[string]string{"test_new.py": strings.Replace(mutedTests, "pass", "self.fail()", 1)})
	wantIn(t, u.stops(false).want(obj{"decision": "block"}).text("reason"), "test_new")
	rig.Write(t, top, map[string]string{"test_new.py": mutedTests})
	wantIn(t, u.stops(true).text("systemMessage"), "crosscheck: pass", "nothing guards them: test_new.T.test_nothing", "at the start: test_mine.py")
}
