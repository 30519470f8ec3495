package consult

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
)

// FuzzParse covers the structured replies of every tool, which all go through parse.
func FuzzParse(f *testing.F) {
	for _, text := range []string{
		`{"reason": "r", "count": 3}`, "So:\n```json\n{\"reason\": \"{}\", \"count\": \"3\", \"side\": \"FOR\"}\n```\n",
		`Like {"a": 1}: {"reason": "r", "count": 3.0, "side": null}`, `{"reason": "r", "count": 1} No: {"reason": "cut`,
		`{'reason': 'r'} {"count": -1, "reason": ""}`, `{"x": {"reason": "r", "count": 1}`,
		`{"reason": "draft", "count": 1}` + strings.Repeat(" {", maxFalseStarts),
	} {
		f.Add(text, uint(20))
	}
	f.Fuzz(func(t *testing.T, text string, cut uint) {
		got, err := parseVote(text)
		if (got == nil) == (err == nil) {
			t.Fatalf("got %+v and %v", got, err)
		}
		if err != nil {
			return
		}
		if got.Count < 0 || !slices.Contains([]string{"", "for", "against"}, got.Side) {
			t.Fatalf("%+v is accepted", got)
		}
		other := *got
		other.Reason += " after all"
		rival, _ := json.Marshal(other)
		least := len(`{"reason"`)
		for _, later := range [][]byte{rival, rival[:least+int(cut%uint(len(rival)-least))]} {
			if taken, err := parseVote(text + "\n" + string(later)); err == nil {
				t.Fatalf("%+v is taken, though %s follows", taken, later)
			}
		}
	})
}
