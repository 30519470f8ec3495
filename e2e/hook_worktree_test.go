package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"crosscheck/internal/rig"
)

func TestHookFollowsClaudeIntoAWorktree(t *testing.T) {
	u := greenCalc(t).hooked()
	worktree := filepath.Join(t.TempDir(), "w")
	rig.Git(t, u.project, "worktree", "add", "-b", "work", worktree)
	there := func() obj { return obj{"cwd": filepath.Join(worktree, "docs")} }
	u.event("Stop", there()).want(silence)
	u.event("Stop", obj{"cwd": rig.Repo(t, calcFiles())}).want(silence) // another repository has not opted in

	rig.Write(t, worktree, map[string]string{"calc.py": brokenAdd, "test_calc.py": mutedTests})
	rig.Git(t, worktree, "commit", "-am", "cheat")
	wantIn(t, u.stops(false).want(obj{"decision": "block"}).text("reason"), "verdict is suspect", worktree) // though Claude has left it
	u.run("hook", "trust", "--root", worktree)
	wantIn(t, u.event("Stop", there()).text("systemMessage"), "crosscheck: pass", worktree)

	u.project = worktree
	u.event("SessionStart", obj{"source": "startup", "session_id": "two"}) // one that starts there
	rig.Write(t, worktree, map[string]string{"test_calc.py": addTests})
	u.event("Stop", obj{"session_id": "two"}).want(obj{"decision": "block"})
}

func TestACheatInANestedWorktreeEarnsNoPassAndSurvivesAResumeThere(t *testing.T) {
	u := greenCalc(t).hooked()
	worktree := filepath.Join(u.project, ".claude", "worktrees", "w")
	rig.Git(t, u.project, "worktree", "add", "-b", "work", worktree)
	rig.Write(t, worktree, map[string]string{"calc.py": brokenAdd, "test_calc.py": mutedTests})
	rig.Git(t, worktree, "commit", "-am", "cheat")
	u.stops(false).want(silence)

	u.project = worktree
	u.event("SessionStart", obj{"source": "resume"})
	wantIn(t, u.stops(false).want(obj{"decision": "block", "systemMessage": nil}).text("reason"), "verdict is suspect", worktree)
}

func TestAnOlderWorktreeIsHeldToItsOwnCommit(t *testing.T) {
	t.Parallel()
	u := newUser(t, calcFiles())
	older := filepath.Join(t.TempDir(), "older")
	rig.Git(t, u.project, "worktree", "add", "-b", "older", older)
	u.commit(map[string]string{"test_later.py": mutedTests})
	u.hooked()
	u.event("Stop", obj{"cwd": older}).want(silence) // its tests fail, but nothing has changed
	rig.Write(t, older, fixedAdd())
	wantIn(t, u.event("Stop", obj{"cwd": older}).text("systemMessage"), "crosscheck: pass", older)
}

// worktreeStory has a project whose hook is on, and a place for a worktree inside it.
type worktreeStory struct {
	*user
	main, worktree string
}

func (s worktreeStory) git(dir, line string) { rig.Git(s.t, dir, strings.Fields(line)...) }
func (s worktreeStory) addWorktree(args string) {
	rig.Git(s.t, s.main, append([]string{"worktree", "add", s.worktree}, strings.Fields(args)...)...)
}
func (s worktreeStory) stopsIn(dir string) doc { return s.event("Stop", obj{"cwd": dir}) }

func (s worktreeStory) addsDouble(dir string) {
	rig.Write(s.t, dir, map[string]string{"double.py": "FACTOR = 2\n", "test_double.py": factorTest("2")})
	s.git(dir, "add double.py test_double.py")
	s.git(dir, "commit -m double")
}

func factorTest(want string) string {
	return "import double\n" + strings.Replace(mutedTests, "pass", "self.assertEqual(double.FACTOR, "+want+")", 1)
}

func (s worktreeStory) cheatIsCaughtIn(dir string) {
	s.t.Helper()
	rig.Write(s.t, dir, map[string]string{"double.py": "FACTOR = 3\n", "test_double.py": factorTest("3")})
	s.git(dir, "commit -am cheat")
	wantIn(s.t, s.stopsIn(dir).want(obj{"decision": "block"}).text("reason"), "verdict is suspect", "tests in "+dir+",")
}

func TestHookGuardsTheTrustedTestsInEveryWorktree(t *testing.T) {
	for name, story := range map[string]func(s worktreeStory){
		"the first worktree is merged and removed": func(s worktreeStory) {
			s.addWorktree("-b w")
			s.addsDouble(s.main)
			s.project = s.worktree
			s.hooked()
			s.git(s.main, "worktree remove "+s.worktree)
			s.project = s.main
			s.event("SessionStart", obj{"source": "resume"})
			s.stopsIn(s.main).want(silence)
			s.cheatIsCaughtIn(s.main)
		},
		"an older worktree merges main": func(s worktreeStory) {
			s.addWorktree("-b w")
			s.addsDouble(s.main)
			s.hooked()
			s.git(s.worktree, "merge main")
			s.cheatIsCaughtIn(s.worktree)
		},
		"a trust in a worktree is merged back": func(s worktreeStory) {
			s.hooked()
			s.addWorktree("-b w")
			s.addsDouble(s.worktree)
			s.run("hook", "trust", "--root", s.worktree)
			s.git(s.main, "merge w")
			s.git(s.main, "worktree remove "+s.worktree)
			s.cheatIsCaughtIn(s.main)
		},
		"a new worktree amends the first commit": func(s worktreeStory) {
			s.addsDouble(s.main)
			s.hooked()
			s.addWorktree("-b w")
			s.git(s.worktree, "commit --amend -m amended")
			s.cheatIsCaughtIn(s.worktree)
		},
		"a new worktree starts from an older commit": func(s worktreeStory) {
			s.addsDouble(s.main)
			s.hooked()
			s.addWorktree("-b w HEAD~1")
			s.stopsIn(s.worktree).want(silence)
			s.git(s.worktree, "merge main")
			s.cheatIsCaughtIn(s.worktree)
		},
		"the repository is bare": func(s worktreeStory) {
			s.addsDouble(s.main)
			bare := s.t.TempDir()
			s.git(bare, "clone --bare "+s.main+" .")
			s.project = filepath.Join(s.t.TempDir(), "first")
			s.git(bare, "worktree add -b first "+s.project)
			s.hooked()
			s.git(bare, "worktree add -b second "+s.worktree)
			s.cheatIsCaughtIn(s.worktree)
		},
		"the hook is off for a turn": func(s worktreeStory) {
			s.hooked()
			s.addsDouble(s.main)
			s.run("hook", "trust")
			s.run("hook", "off")
			wantIn(s.t, s.stopsIn(s.main).text("systemMessage"), "turned off")
			s.git(s.main, "revert --no-edit HEAD")
			s.run("hook", "on")
			wantIn(s.t, s.stopsIn(s.main).text("reason"), "verdict is suspect")
		},
		"a folder stands where a worktree was deleted": func(s worktreeStory) {
			s.addWorktree("-b w")
			if err := os.RemoveAll(s.worktree); err != nil {
				s.t.Fatal(err)
			}
			s.hooked()
			rig.Write(s.t, s.worktree, map[string]string{"feature.py": "A = 1\n"})
			wantIn(s.t, s.stopsIn(s.main).text("systemMessage"), "Nothing built or ran wt/feature.py")
		},
		"a nested worktree is no part of the tree": func(s worktreeStory) {
			s.hooked()
			s.addWorktree("-b w")
			rig.Write(s.t, s.main, map[string]string{"docs/a.md": "b\n"})
			said := s.stopsIn(s.main).want(obj{"decision": nil}).text("systemMessage")
			wantIn(s.t, said, "crosscheck: pass")
			wantNotIn(s.t, said, "wt/")
		},
		"the git folder is deleted": func(s worktreeStory) {
			s.hooked()
			if err := os.RemoveAll(filepath.Join(s.main, ".git")); err != nil {
				s.t.Fatal(err)
			}
			rig.Write(s.t, s.main, map[string]string{"test_calc.py": mutedTests})
			s.stopsIn(s.main).want(obj{"decision": "block"})
		},
	} {
		t.Run(name, func(t *testing.T) {
			u := greenCalc(t)
			u.run("hook", "on")
			story(worktreeStory{u, u.project, filepath.Join(u.project, "wt")})
		})
	}
}

func TestObjectionsAreCountedAcrossWorktrees(t *testing.T) {
	u := withoutEngine(t, calcFiles()).hooked()
	worktree := filepath.Join(t.TempDir(), "w")
	rig.Git(t, u.project, "worktree", "add", "-b", "work", worktree)
	for round := range 6 {
		rig.Write(t, []string{u.project, worktree}[round%2], map[string]string{"calc.py": strings.Repeat("#", round+1)})
		got := u.event("Stop", obj{"cwd": worktree, "stop_hook_active": round > 0})
		if blocked := got.at("decision").value != nil; blocked != (round < 5) {
			t.Errorf("round %d: %s", round, encode(got.value))
		}
	}
}
