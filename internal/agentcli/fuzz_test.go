package agentcli

import (
	"bytes"
	"encoding/json"
	"slices"
	"testing"

	"crosscheck/internal/agentspec"
)

// FuzzStdout gives the same text to each CLI's reader.
func FuzzStdout(f *testing.F) {
	const id = "0199a213-81c0-7800-8aa1-bbab2a035a53"
	const result = `{"type": "result", "result": "ok", "is_error": false, "session_id": "` + id + `", "total_cost_usd": 0.1, "modelUsage": {"m": {"inputTokens": 3, "outputTokens": 1, "cacheReadInputTokens": 2}}}`
	for _, stdout := range []string{
		result, `[{"type": "system"}, ` + result + `]`, result[:40], `[]`, `null`, `"text"`,
		`{"type": "thread.started", "thread_id": "` + id + `"}` + "\n" + `{"item": {"type": "agent_message", "text": "ok"}}` + "\n" +
			`{"type": "turn.completed", "usage": {"input_tokens": 3, "output_tokens": 1}}` + "\n",
		`{"status": "SUCCESS", "response": "ok", "conversation_id": "../x", "usage": {"input_tokens": -3, "output_tokens": 1}}`,
	} {
		f.Add([]byte(stdout))
	}
	f.Fuzz(func(t *testing.T, stdout []byte) {
		for _, family := range []string{agentspec.ClaudeCode, agentspec.Codex, agentspec.Antigravity} {
			r := Launch{Recipient: agentspec.Recipient{Family: family, Model: "m"}, Ephemeral: true}.Read(stdout)
			whole := json.Valid(stdout) || family == agentspec.Codex && slices.ContainsFunc(bytes.Split(stdout, []byte("\n")), json.Valid)
			switch {
			case r.Failure == "" && !whole:
				t.Fatalf("%s succeeded without whole JSON: %+v", family, r)
			case r.ID != "" && !IsID(r.ID): // it goes into paths and arguments
				t.Fatalf("%s has the id %q", family, r.ID)
			case r.Tokens != nil && r.Tokens.Since(Tokens{}) == nil, r.CostUSD != nil && *r.CostUSD < 0:
				t.Fatalf("%s used less than nothing: %+v", family, r)
			}
		}
	})
}
