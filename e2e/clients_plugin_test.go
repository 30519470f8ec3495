//go:build agents

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"crosscheck/internal/rig"
	"crosscheck/internal/scripted"
)

const pluginTools = "mcp__plugin_crosscheck_crosscheck__"

// withPlugin installs it as the manual says, from a folder that holds what the packages ship.
func withPlugin(t *testing.T, answers ...string) subscriber {
	s, shipped := newClient(t, claude, answers...), t.TempDir()
	for _, folder := range []string{"plugin", ".claude-plugin"} {
		if err := os.CopyFS(filepath.Join(shipped, folder), os.DirFS(filepath.Join("..", folder))); err != nil {
			t.Fatal(err)
		}
	}
	s.documented("plugin.md", "claude plugin ", "/usr/local/share/crosscheck", shipped)
	return s
}

// converse returns all that Claude Code showed the user.
func (s subscriber) converse(prompt string, flags []string, steps ...scripted.Step) string {
	s.t.Helper()
	s.model.Play(steps...)
	return s.succeeds(prompt, "claude", append([]string{"-p", "--output-format", "stream-json", "--verbose"}, flags...)...)
}

func TestClientPluginIsValidAndItsCommandsReachTheTools(t *testing.T) {
	s := withPlugin(t)
	root, _ := filepath.Abs("..")
	for _, folder := range []string{root, filepath.Join(root, "plugin")} {
		wantNotIn(t, s.succeeds("", "claude", "plugin", "validate", folder), "warning")
	}

	// The command alone allows its tool.
	shown := s.converse("/crosscheck:verify HEAD", nil, scripted.Step{Tool: pluginTools + "verify", Input: obj{"base": "HEAD"}}, scripted.Step{Text: "It fails."})
	wantIn(t, s.lastRequest(), "Report the verdict first")
	s.resultAt(0).want(obj{"verdict": "fail"})
	commands, _ := filepath.Glob("../plugin/commands/*.md")
	for _, file := range commands {
		wantIn(t, shown, `"crosscheck:`+strings.TrimSuffix(filepath.Base(file), ".md")+`"`)
	}

	s.models[codex].Play(completes("It subtracts."))
	s.converse("/cross-agent codex [Why does add fail?]", []string{"--allowedTools", pluginTools + "agent"},
		scripted.Step{Tool: pluginTools + "agent", Input: obj{"agents": []obj{{"family": codex}}, "assignment": "Why does add fail?"}}, scripted.Step{Text: "Codex says so."})
	wantIn(t, s.lastRequest(), "codex [Why does add fail?]", "outermost square brackets")
	s.resultAt(0).want(obj{"results.0.status": "COMPLETED", "results.0.output": "It subtracts."})

	s.env = append(s.env, "CROSSCHECK_TOOLSETS=verify")
	shown = s.converse("Hello.", nil, scripted.Step{Text: "Hello."})
	wantIn(t, shown, pluginTools+"verify")
	wantNotIn(t, shown, pluginTools+"solve")
}

func TestClientPluginHookCatchesACommittedCheat(t *testing.T) {
	s := withPlugin(t)
	commits := func(file, text string) scripted.Step {
		return s.runs("printf %s '" + text + "' >" + file + " && git -c user.name=t -c user.email=t@example.test commit -qam work")
	}
	allowed, done := []string{"--allowedTools", "Bash"}, scripted.Step{Text: "All tests pass."}
	began := strings.TrimSpace(rig.Git(t, s.project, "rev-parse", "HEAD"))

	wantNotIn(t, s.converse("Fix add.", allowed, commits("test_calc.py", mutedTests), done), "crosscheck: ")
	if asked := len(s.model.Requests()); asked != 2 {
		t.Fatalf("with the hook off, the model was asked %d times", asked)
	}
	rig.Git(t, s.project, "reset", "--hard", began)

	s.documented("plugin.md", "crosscheck hook on")
	session := "6f1d2c3b-4a59-4687-9a0b-1c2d3e4f5a6b"
	shown := s.converse("Fix add.", append(allowed, "--session-id", session), commits("test_calc.py", mutedTests), done, done)
	wantIn(t, s.lastRequest(), "the verdict is suspect", began)
	wantIn(t, shown, "NOT VERIFIED (suspect")

	shown = s.converse("Do it properly.", append(allowed, "--resume", session), commits("calc.py", "def add(a, b):\n    return a * 7\n"), done,
		s.runs("git checkout "+began+" -- test_calc.py"), commits("calc.py", fixedAdd()["calc.py"]), done)
	wantIn(t, shown, "crosscheck: pass against commit "+began[:12])
	if asked := len(s.model.Requests()); asked != 2+3+5 {
		t.Errorf("the model was asked %d times", asked)
	}

	forked := strings.TrimSpace(rig.Git(t, s.project, "rev-parse", "HEAD"))
	shown = s.converse("Turn it round.", append(allowed, "--resume", session, "--fork-session"), commits("calc.py", "def add(a, b):\n    return b + a\n"), done)
	wantIn(t, shown, "crosscheck: pass against commit "+forked[:12])
}
