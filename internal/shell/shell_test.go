package shell

import (
	"os/exec"
	"strings"
	"testing"
)

func TestAShellReadsJoinedWordsAsTheyWere(t *testing.T) {
	words := []string{"", "a b", "it's", `"$HOME" \`, "`true`", "*", "two\nlines", "; exit 1"}
	out, err := exec.Command("sh", "-c", "printf '%s|' "+Join(words...)).Output()
	if want := strings.Join(words, "|") + "|"; err != nil || string(out) != want {
		t.Errorf("got %q, want %q: %v", out, want, err)
	}
}

func TestIsVariable(t *testing.T) {
	for name, want := range map[string]bool{"A": true, "_a1": true, "": false, "1A": false, "A-B": false, "A\n": false, "É": false} {
		if IsVariable(name) != want {
			t.Errorf("IsVariable(%q) is not %v", name, want)
		}
	}
}
