package agentspec

import (
	"reflect"
	"slices"
	"strings"
	"testing"
)

func FuzzRequest(f *testing.F) {
	for _, text := range []string{
		"codex high [Why?]", "/cross-agent claude opus max codex --task new [a [b] \\] \"c\" $(d)\r\n]", "[x] --session 's 1'",
		`antigravity "a\"b" low --transfer t --new`, "codex [a] [b]", "codex [\xff\\", "--task [a] t",
	} {
		f.Add(text, " run `this`; 'and' ] \\ --new\n")
	}
	f.Fuzz(func(t *testing.T, text, assignment string) {
		r, err := ParseRequest(text, nil)
		if err != nil {
			return
		}
		if r.Assignment != "" && !strings.Contains(text, "["+r.Assignment+"]") {
			t.Fatalf("the assignment %q is not in the request", r.Assignment)
		}
		if r.Assignment == "" && strings.TrimSpace(assignment) != "" {
			wantOnlyAssignmentAdded(t, r, text, assignment)
		}
		if r.Check() != nil {
			return
		}
		for _, agent := range r.Agents {
			if !slices.Contains(families, agent.Family) || agent.Effort != "" && !slices.Contains(efforts, agent.Effort) || strings.HasPrefix(agent.Model, "-") {
				t.Fatalf("%+v is accepted", agent)
			}
		}
		if again := r; again.Check() != nil || !reflect.DeepEqual(again, r) {
			t.Fatalf("a second check makes %+v of %+v", again, r)
		}
	})
}

// wantOnlyAssignmentAdded shows that no text in an assignment can name an agent or a flag.
func wantOnlyAssignmentAdded(t *testing.T, want Request, text, assignment string) {
	want.Assignment = assignment
	if got, err := ParseRequest(text, &assignment); err != nil || !reflect.DeepEqual(got, want) {
		t.Fatalf("from a file: got %+v (%v), want %+v", got, err, want)
	}
	want.Assignment = strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`).Replace(assignment)
	if got, err := ParseRequest("["+want.Assignment+"]"+text, nil); err != nil || !reflect.DeepEqual(got, want) {
		t.Fatalf("in brackets: got %+v (%v), want %+v", got, err, want)
	}
}
