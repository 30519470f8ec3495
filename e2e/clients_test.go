//go:build agents

package e2e

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"crosscheck/internal/scripted"
)

// newClient has both CLIs, crosscheck on the PATH, and a provider that answers in that order.
func newClient(t *testing.T, family string, answers ...string) subscriber {
	t.Parallel()
	s := newSubscriber(t).as(family)
	s.env = append(s.env, "PATH="+filepath.Dir(binary)+":"+realPrograms(t)+":"+os.Getenv("PATH"))
	s.set("providers", []string{"rival"})
	s.addModel("rival", says(answers...)...)
	return s
}

// client runs another maker's program in the project.
func (s subscriber) client(stdin, program string, args ...string) exit {
	s.t.Helper()
	if !filepath.IsAbs(program) {
		program = filepath.Join(realPrograms(s.t), program)
	}
	ctx, cancel := context.WithTimeout(s.t.Context(), callTimeout)
	defer cancel()
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = s.project, s.env, strings.NewReader(stdin), &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		s.t.Fatal(err)
	}
	return exit{cmd.ProcessState.ExitCode(), stdout.String(), stderr.String()}
}

func (s subscriber) succeeds(stdin, program string, args ...string) string {
	s.t.Helper()
	got := s.client(stdin, program, args...)
	if got.code != 0 {
		s.t.Fatalf("%s %s: %+v", program, args, got)
	}
	return got.stdout
}

// documented runs the lines of a page that start with a program's name, such as its set-up lines.
func (s subscriber) documented(page, prefix string, replacements ...string) {
	s.t.Helper()
	text, err := os.ReadFile(filepath.Join("..", "docs", page))
	if err != nil || !bytes.Contains(text, []byte("\n"+prefix)) {
		s.t.Fatalf("%s has no line that starts with %q (%v)", page, prefix, err)
	}
	for line := range strings.Lines(string(text)) {
		if strings.HasPrefix(line, prefix) {
			s.succeeds("", "/bin/sh", "-c", strings.NewReplacer(replacements...).Replace(line))
		}
	}
}

// toolResults are what the CLI last told its model that the tools had returned.
func (s subscriber) toolResults() (results []string) {
	request := parse(s.t, s.lastRequest())
	textOf := func(block doc, field string) string {
		text := block.text(field)
		for _, part := range block.list(field) {
			text = part.text("text")
		}
		return text
	}
	for _, message := range request.list("messages") {
		for _, block := range message.list("content") {
			if block.text("type") == "tool_result" {
				results = append(results, textOf(block, "content"))
			}
		}
	}
	for _, item := range request.list("input") {
		if item.text("type") == "function_call_output" {
			results = append(results, textOf(item, "output"))
		}
	}
	return results
}

// resultAt parses a tool's JSON, around which a CLI may put words of its own.
func (s subscriber) resultAt(index int) doc {
	s.t.Helper()
	results := s.toolResults()
	if index >= len(results) || !strings.Contains(results[index], "{") {
		s.t.Fatalf("there is no result %d in %q", index, results)
	}
	text := results[index]
	return parse(s.t, text[strings.Index(text, "{"):strings.LastIndex(text, "}")+1])
}

var (
	rivalsFix = fence("python", "def add(a, b):\n    return a + b")
	solveAdd  = obj{"problem": "add subtracts", "target_path": "calc.py", "verifier": obj{"kind": "tests"}}
)

func TestClientClaudeCodeCallsVerifySolveAndConfer(t *testing.T) {
	s := newClient(t, claude, rivalsFix, "Adding is safe.")
	s.documented("mcp.md", "claude mcp add")
	wantIn(t, s.succeeds("", "claude", "mcp", "list"), "crosscheck serve", "Connected")
	s.model.Play(
		scripted.Step{Tool: "mcp__crosscheck__verify", Input: obj{}},
		scripted.Step{Tool: "mcp__crosscheck__solve", Input: solveAdd},
		scripted.Step{Tool: "mcp__crosscheck__confer", Input: obj{"question": "Is it safe?", "files": []string{"calc.py"}}},
		scripted.Step{Tool: "ReadMcpResourceTool", Input: obj{"server": "crosscheck", "uri": "crosscheck://receipts/latest"}},
		scripted.Step{Tool: "mcp__crosscheck__verify", Input: obj{"cmd": shell("seq 50000")}},
		scripted.Step{Tool: "mcp__crosscheck__verify", Input: obj{"timeout": 5}},
		scripted.Step{Text: "Done."})
	s.env = append(s.env, "ENABLE_TOOL_SEARCH=false")
	parse(t, s.succeeds("Fix add.", "claude", "-p", "--output-format", "json", "--allowedTools", "mcp__crosscheck,ReadMcpResourceTool")).want(obj{"result": "Done."})

	s.resultAt(0).want(obj{"verdict": "fail", "judged_by": "tests", "isolation.backend": "docker"})
	wantIn(t, s.resultAt(1).want(obj{"solved": true}).text("patch"), "+    return a + b")
	s.resultAt(2).want(obj{"answers.0.response": "Adding is safe."})
	parse(t, s.resultAt(3).text("contents.0.text")).want(obj{"predicate.verdict": "pass"})
	s.resultAt(4).want(obj{"verdict": "pass", "truncated.fields.0.field": "output"}) // inline, and not moved to a file
	wantIn(t, s.toolResults()[5], "timeout_s")

	var offered []any
	for _, tool := range parse(t, s.lastRequest()).list("tools") {
		if strings.HasPrefix(tool.text("name"), "mcp__crosscheck__") {
			offered = append(offered, tool.value)
		}
	}
	if size := len(encode(offered)); len(offered) != len(s.serve().tools) || size > 24_000 {
		t.Errorf("the model was offered %d tools in %d bytes", len(offered), size)
	}
	wantIn(t, s.lastRequest(), "Use verify before you say that a change works")
	s.wantUntouched()
}

func TestClientCodexListsAndCallsTools(t *testing.T) {
	s := newClient(t, codex, "Adding is safe.")
	page, _ := os.ReadFile("../docs/mcp.md")
	_, settings, _ := strings.Cut(string(page), "```toml\n")
	settings, _, _ = strings.Cut(settings, "```")
	file := filepath.Join(s.userHome, ".codex", "config.toml")
	before, err := os.ReadFile(file)
	if err != nil || os.WriteFile(file, append(before, settings...), 0o600) != nil {
		t.Fatal(err)
	}
	wantIn(t, s.succeeds("", "codex", "mcp", "list"), "crosscheck", "serve")
	s.model.Play(
		scripted.Step{Tool: "mcp__crosscheck.verify", Input: obj{}},
		scripted.Step{Tool: "mcp__crosscheck.confer", Input: obj{"question": "Is it safe?"}},
		scripted.Step{Text: "Done."})
	wantIn(t, s.succeeds("Check add.", "codex", "exec", "--json", "-s", "read-only", "-m", "gpt-5", "-"), "Done.")

	s.resultAt(0).want(obj{"verdict": "fail", "isolation.backend": "docker"})
	s.resultAt(1).want(obj{"answers.0.response": "Adding is safe."})
	offered := encode(parse(t, s.lastRequest()).at("tools").value)
	for _, tool := range s.serve().tools {
		wantIn(t, offered, `"name":"`+tool.text("name")+`"`)
	}
}

func TestClientInspectorListsCallsAndFindsNoFault(t *testing.T) {
	s := newClient(t, claude)
	s.env = append(s.env, "MCP_INSPECTOR_SECRET_STORE=memory") // and not the machine's keychain
	inspect := func(serveFlags []string, args ...string) exit {
		variables := obj{}
		for _, variable := range s.env {
			name, value, _ := strings.Cut(variable, "=")
			variables[name] = value
		}
		settings := filepath.Join(t.TempDir(), "servers.json")
		server := obj{"command": binary, "args": append([]string{"serve"}, serveFlags...), "env": variables}
		if err := os.WriteFile(settings, []byte(encode(obj{"mcpServers": obj{"crosscheck": server}})), 0o600); err != nil {
			t.Fatal(err)
		}
		return s.client("", os.Getenv("CROSSCHECK_TEST_INSPECTOR"), append([]string{"--cli", "--config", settings, "--server", "crosscheck", "--method"}, args...)...)
	}
	for _, flags := range [][]string{nil, {"--toolsets", "verify,solve"}, {"--full-schemas"}} {
		got := inspect(flags, "tools/list", "--strict", "--quiet") // its findings still go to stderr
		if got.code != 0 || got.stderr != "" || len(parse(t, got.stdout).list("tools")) != len(s.serve(flags...).tools) {
			t.Errorf("%v: exit %d: %s", flags, got.code, got.stderr)
		}
	}
	// It holds a result to the schema in the list.
	called := inspect([]string{"--full-schemas"}, "tools/call", "--tool-name", "verify", "--tool-arg", `cmd=["sh","-c","echo ran"]`)
	receipt := parse(t, called.stdout).want(obj{"structuredContent.verdict": "pass", "structuredContent.output": "ran\n"}).text("structuredContent.receipt")
	if refused := inspect(nil, "tools/call", "--tool-name", "job"); called.code != 0 || refused.code != 5 {
		t.Errorf("%+v, then %+v", called, refused)
	}
	wantIn(t, inspect(nil, "resources/list").stdout, "crosscheck://receipts/"+receipt)
}
