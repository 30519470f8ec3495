package review

import (
	"strings"
	"testing"
)

// FuzzCite wants a finding's place to exist, however its reviewer wrote it.
func FuzzCite(f *testing.F) {
	for _, name := range []string{"src/a.py", "`a.py:2-3`", `b\src\a.py#L1`, "/sandbox/work/old.py", "gone.py:1:5", "../src/a.py", "empty", ""} {
		f.Add(name, 0)
		f.Add(name, 1)
	}
	before := files{"src/a.py": "a\n", "old.py": "m\nn\n", "gone.py": "g\n", "lib/b.py": "b\n"}
	after := files{"src/a.py": "a\nb\nc\n", "new.py": "m\nn\n", "empty": "", "lib/b.py": "b\n"}
	c := changeOf(before, after)
	f.Fuzz(func(t *testing.T, name string, line int) {
		at, err := c.cite(name, line)
		if err != nil {
			if len(err.Error()) > 5*maxTitleBytes {
				t.Fatalf("the error has %d bytes", len(err.Error()))
			}
			return
		}
		text, exists := after[at.File]
		if at.Deleted {
			text, exists = before[at.File]
		}
		lines := strings.Split(strings.TrimSuffix(text, "\n"), "\n")
		if !exists || line != 0 && at.Line != line || at.Line < 1 || at.Line > len(lines) || lines[at.Line-1] != at.code {
			t.Fatalf("it cites %+v", at)
		}
	})
}
