package solve

import (
	"path"
	"slices"
	"strings"
	"testing"

	"crosscheck/internal/patch"
)

func FuzzReply(f *testing.F) {
	for _, reply := range []string{
		"Use:\n```python\ndef add(a, b):\n    return a + b\n```\nRun:\n```sh\n$ python a.py\n```\n",
		"Here it is.\nimport math\n\ndef add(a, b):\n    '''Sum.\nThat is all.'''\n    return a + b\nThat should do.\n",
		"```py\nimport os\n```\nThen ```python\r\n    return a + b```\n", "````md\n```\n````\n~~~\nopen",
		"```diff\n--- a/a.py\n+++ b/a.py\n@@\n-a\n+b\n```\n```diff\n+++ b/b.py\n```\n```diff\n+++ b/a.py\n@@\n+c\n```\n",
		"1. **READ: `src/../a.py`**\nREAD: /sandbox/work/b\n", "**GIVE UP:** it cannot be done", "",
	} {
		f.Add(reply)
	}
	file := &target{path: "a.py", old: &patch.File{Data: []byte("a\n")}}
	python, tests := Verifier{Kind: Shell, Cmd: []string{"python3", "-"}}, Verifier{Kind: Tests}
	problems := []*Problem{
		{in: Input{Problem: "Write add(a, b).", Verifier: python}, judge: &textJudge{spec: python}},
		{judge: &textJudge{}},
		{judge: &textJudge{target: &target{path: "README.md"}}},
		{in: Input{Verifier: tests}, judge: &testsJudge{target: file}},
		{in: Input{Verifier: tests}, judge: &testsJudge{}},
	}
	f.Fuzz(func(t *testing.T, reply string) {
		for i, p := range problems {
			usual := p.judge.candidates(reply)
			for _, found := range [][]candidate{usual, p.finalCandidates(reply)} {
				if len(found) == 0 || len(found) > maxCandidates {
					t.Fatalf("problem %d has %d candidates", i, len(found))
				}
			}
			for _, c := range usual {
				for word := range strings.FieldsSeq(c.text) {
					if !c.isPatch && !strings.Contains(reply, word) {
						t.Fatalf("problem %d would run %q, which the model never wrote", i, word)
					}
				}
			}
		}
		wanted := wantedFiles(reply)
		if _, gaveUp := givesUp(reply); len(wanted) > maxWanted || len(wanted) > 0 && (gaveUp || !strings.Contains(reply, "READ")) ||
			slices.ContainsFunc(wanted, func(name string) bool { return name != path.Clean(name) || len(name) > maxPathBytes }) {
			t.Fatalf("it is taken to ask for %q", wanted)
		}
	})
}
