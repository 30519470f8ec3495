package project

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"crosscheck/internal/patch/patchtest"
)

func TestEachNameFindsEveryQuotedWordAndUpwardPath(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for range 200 {
		var text strings.Builder
		var want, got []string
		for range random.IntN(10) {
			word := []string{"lib", "@scope/a", "../b/c.js"}[random.IntN(3)]
			quote := []string{"", `"`, "'", "`"}[random.IntN(4)]
			text.WriteString(quote + word + quote + []string{" ", "\n", ", ", "="}[random.IntN(4)])
			if quote != "" || word[0] == '.' {
				want = append(want, word)
			}
		}
		eachName([]byte(text.String()), func(word string, _ bool) { got = append(got, word) })
		if !slices.Equal(got, want) {
			t.Fatalf("%q holds %q, want %q", text.String(), got, want)
		}
	}
}

func TestAChangeReachesTheSuitesThatNameIt(t *testing.T) {
	suites := []Suite{module(Node, "."), module(Node, "apps/web"), module(Node, "libs/a"), module(Node, "libs/b")}
	for _, tt := range []struct{ name, file, text, changed, want string }{
		{"another module", "apps/web/x.js", `require("../../libs/a/x")`, "libs/a/y.js", ". apps/web libs/a"},
		{"not that module's neighbour", "apps/web/x.js", `require("../../libs/a/x")`, "libs/b/y.js", ". libs/b"},
		{"from a file with lock in its name", "apps/web/clock.test.js", `require("../../libs/a/x")`, "libs/a/y.js", ". apps/web libs/a"},
		{"not from a lock file", "apps/web/package-lock.json", `"../../libs/a"`, "libs/a/y.js", ". libs/a"},
		{"a folder of the module around it", "apps/web/x.js", `require("../../shared/x")`, "shared/y.js", ". apps/web"},
		{"a file of that module", "apps/web/x.js", `require("../../util")`, "util.js", ". apps/web"},
		{"a file that is named as it is compiled", "apps/web/x.ts", `import "../../util.js"`, "util.ts", ". apps/web"},
		{"not the rest of that module", "apps/web/x.js", `require("../../util"); chdir("../..")`, "other.js", "."},
	} {
		tree := NewTree(patchtest.Tree{tt.file: tt.text, tt.changed: ""})
		if got := names(Affected(WithUndeclaredUses(tree, suites), []string{tt.changed})); got != tt.want {
			t.Errorf("%s: got %q, want %q", tt.name, got, tt.want)
		}
	}
}
