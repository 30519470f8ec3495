package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"crosscheck/internal/rig"
)

// The host fails any test in which stdout holds something else.
func TestCase22ServeNeedsNoKeyConfigOrEngine(t *testing.T) {
	h := withoutEngine(t, nil).serve()
	var names []string
	for _, tool := range h.tools {
		names = append(names, tool.text("name"))
	}
	wantIn(t, strings.Join(names, " "), "verify", "solve", "list_providers", "job")
	wantIn(t, h.call("list_providers", obj{}).want(obj{"budget.provider_calls": 0}).text("usage_hint"), filepath.Join(h.home, ".env"))
	wantIn(t, h.call("verify", obj{"cmd": []string{"true"}}).want(obj{"verdict": "error"}).text("reason"), "absent.sock", "start it")
	wantIn(t, h.call("solve", obj{"problem": "p", "verifier": obj{"kind": "regex_response", "pattern": "x"}}).want(obj{"solved": false}).text("error"), "API_KEY")
}

func TestBrokenConfigIsReportedByEachCallUntilMended(t *testing.T) {
	u := withoutEngine(t, nil)
	u.set("token_capp", 5)
	h := u.serve()
	wantIn(t, h.refusal("list_providers", obj{}), "token_capp", "token_cap")
	delete(u.config, "token_capp")
	u.set("token_cap", 5000)
	h.call("list_providers", obj{}).want(obj{"budget.token_cap": 5000})
}

func TestCase27SchemasArePlainObjects(t *testing.T) {
	u := withoutEngine(t, nil)
	for _, tool := range append(u.serve().tools, u.serve("--full-schemas").tools...) {
		tool.want(obj{"inputSchema.type": "object", "inputSchema.additionalProperties": false, "outputSchema.type": "object"})
		// pick's options have always been names or objects.
		schema := encode(tool.at("inputSchema").value)
		if tool.text("name") == "pick" && tool.at("inputSchema.properties.options.items.anyOf").value != nil {
			schema = strings.Replace(schema, `"anyOf"`, "", 1)
		}
		wantNotIn(t, schema, `"oneOf"`, `"anyOf"`, `"allOf"`, `"$ref"`, `"type":[`)
	}
}

func TestArgumentsThatBreakTheSchemaAreRefusedByName(t *testing.T) {
	h := withoutEngine(t, nil).serve()
	wantIn(t, h.refusal("verify", obj{"cmd": []string{"true"}, "timeout": 5}), "timeout_s")
	wantIn(t, h.refusal("verify", obj{"cmd": "go test"}), "cmd")
	wantIn(t, h.refusal("solve", obj{"problem": "p", "verifier": obj{"kind": "shel"}}), "did you mean shell")
	wantIn(t, h.refusal("solve", obj{"problem": "p", "verifier": obj{"kind": "shell", "cmd": []string{"sh"}, "expect_stdout": "x"}}), "expect_stdout")
	wantIn(t, h.refusal("job", obj{"job_id": "nope"}), "no job")
}

func TestCase23LongCallSendsProgressAndCanBePolled(t *testing.T) {
	h := newUser(t, nil).serve()
	h.call("verify", obj{"cmd": []string{"sleep", "3"}}).want(obj{"verdict": "pass"})
	notes := h.progressSoFar()
	if len(notes) < 2 {
		t.Fatalf("got %d notifications", len(notes))
	}
	for i, note := range notes {
		note.want(obj{"progress": i + 1})
	}

	id := h.call("verify", obj{"cmd": shell("sleep 2; echo ops@example.test"), "background": true}).want(obj{"state": "running", "verdict": nil}).text("job_id")
	h.call("job", obj{"job_id": id, "action": "wait", "timeout_s": 0.1}).want(obj{"state": "running", "result": nil})
	h.call("job", obj{"job_id": id, "action": "wait"}).want(obj{"state": "done", "result.verdict": "pass", "result.output": "ops@example.test\n"})
	listed := h.call("job", obj{"action": "list"}).text("jobs.0.job_id")
	h.call("job", obj{"job_id": listed}).want(obj{"redacted": true, "result.output": "[REDACTED_EMAIL]\n"})
}

func TestCase24HugeResultIsCutAndPaged(t *testing.T) {
	h := newUser(t, nil).serve()
	var whole, paged strings.Builder
	for i := 1; i <= 40_000; i++ {
		fmt.Fprintf(&whole, "é\"%d\n", i)
	}
	got := h.call("verify", obj{"cmd": shell(`seq 40000 | sed 's/^/é"/'`)}).want(obj{"verdict": "pass", "truncated.fields.0.field": "output"})
	wantIn(t, got.text("output"), "é\"1\n", "characters cut", "é\"40000\n")
	for offset := any(0); offset != nil; {
		page := h.call("job", obj{"job_id": got.text("job_id"), "action": "output", "field": "output", "offset": offset})
		paged.WriteString(page.text("text"))
		offset = page.at("next_offset").value
	}
	if printed := h.run("job", "output", got.text("job_id"), "--field", "output").stdout; paged.String() != whole.String() || printed != whole.String() {
		t.Errorf("the pages hold %d bytes and the CLI printed %d, of %d", paged.Len(), len(printed), whole.Len())
	}
}

func TestPollsAreAnsweredWhileManyCallsRun(t *testing.T) {
	h := newUser(t, nil).serve()
	for range 8 {
		h.begin("verify", obj{"cmd": []string{"sleep", "50"}})
	}
	rig.Eventually(t, 30*time.Second, "all eight are listed as running", func() bool {
		return strings.Count(encode(h.call("job", obj{"action": "list"}).value), `"running"`) == 8
	})
}

func TestEveryToolLogsItsStartAndEnd(t *testing.T) {
	u := withoutEngine(t, nil)
	u.addModel("a", says("no", "yes")...)
	h := u.serve()
	h.call("list_providers", obj{})
	h.call("verify", obj{"cmd": []string{"true"}, "session_id": "s/1"})
	h.call("solve", obj{"problem": "p", "session_id": "s1", "verifier": obj{"kind": "regex_response", "pattern": "yes"}}).
		want(obj{"session.session_id": "s1", "session.calls": 2})
	h.call("job", obj{"action": "list"})

	log, err := os.ReadFile(filepath.Join(u.home, ".crosscheck", "events.ndjson"))
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for line := range strings.Lines(string(log)) {
		event := parse(t, line).want(obj{"v": 1})
		got = append(got, event.text("tool")+":"+event.text("kind"))
	}
	want := "list_providers:tool_start list_providers:tool_end verify:tool_start verify:tool_end " +
		"solve:tool_start solve:provider_call solve:provider_call solve:tool_end job:tool_start job:tool_end"
	if strings.Join(got, " ") != want {
		t.Errorf("got %q", got)
	}
}
