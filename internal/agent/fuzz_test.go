package agent

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
)

func FuzzReply(f *testing.F) {
	for _, text := range []string{
		`{"schema_version": 1, "status": "` + string(Completed) + `", "output": "done"}`,
		"```json\r\n" + `{"schema_version": 1, "status": "` + string(Blocked) + `", "output": "no key\nmore"}` + "\n```",
		`{"schema_version": 1, "status": "` + string(UserInputRequired) + `", "output": "", "handoff": {"question": "Which?", "options": [], "evidence": [], "consultants": []}}`,
		`Done: {"schema_version": 1, "status": "FAILED", "status": "COMPLETED"}`,
	} {
		f.Add(text, uint(30))
	}
	f.Fuzz(func(t *testing.T, text string, cut uint) {
		var o Outcome
		if o.takeReply(text) != nil {
			if o.Status != "" {
				t.Fatalf("an invalid reply left the status %s", o.Status)
			}
			return
		}
		var written map[string]any
		end := strings.LastIndexByte(text, '}')
		if err := json.Unmarshal([]byte(text[strings.IndexByte(text, '{'):end+1]), &written); err != nil {
			t.Fatal(err)
		}
		if !slices.Contains(statuses, o.Status) || written["status"] != string(o.Status) || written["output"] != o.Output {
			t.Fatalf("got %s and %q from %v", o.Status, o.Output, written)
		}
		if short := text[:cut%uint(end+1)]; new(Outcome).takeReply(short) == nil {
			t.Fatalf("%q is accepted", short)
		}
	})
}
