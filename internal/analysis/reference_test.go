package analysis

import (
	"maps"
	"os"
	"regexp"
	"slices"
	"testing"
)

// project.yaml is read node by node, and has no type from which to write its page.
func TestManualNamesEveryKeyAndKind(t *testing.T) {
	page, err := os.ReadFile("../../docs/analysis-project.md")
	if err != nil {
		t.Fatal(err)
	}
	words := slices.Concat(topKeys, spotOps)
	for _, kinds := range []map[string][]string{statKinds, groupKinds, transformKinds} {
		words = slices.Concat(slices.AppendSeq(words, maps.Keys(kinds)), slices.Concat(slices.Collect(maps.Values(kinds))...))
	}
	for _, word := range words {
		if !regexp.MustCompile("(?m)(^ *|`[^` ]*|`kind: )\\b" + word + "[`:.]").Match(page) {
			t.Errorf("docs/analysis-project.md lacks `%s`", word)
		}
	}
}
