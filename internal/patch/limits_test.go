package patch_test

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"testing"

	"crosscheck/internal/patch"
)

func TestAPatchInAFormThatIsNotReadIsToldWhy(t *testing.T) {
	const plain = "--- a/f.txt\n+++ b/f.txt\n@@ -2 +2 @@\n-b\n+B\n"
	for _, clean := range []string{plain, "diff --git a/f.txt b/f.txt\n" + plain, "f.txt\n<<<<<<< SEARCH\nb\n=======\nB\n>>>>>>> REPLACE\n"} {
		for text, cause := range map[string]string{
			strings.ReplaceAll(clean, "\n", "\r"):                  "CR alone",
			strings.ReplaceAll("You wrote:\n"+clean, "\n", "\n> "): `quoted with ">"`,
			strings.ReplaceAll("\n"+clean, "\n", "\r\n>> "):        `quoted with ">"`,
			"> Is it done?\r\nNo.\r\n":                             "send a unified diff",
		} {
			if _, err := patch.Apply(text, abc, patch.Options{}); !errors.Is(err, patch.ErrNoPatch) || !strings.Contains(err.Error(), cause) {
				t.Errorf("Apply(%q) = %v, want %q", text, err, cause)
			}
		}
	}
}

// A zeroTree has zeros in its files, which share them.
type zeroTree struct {
	tree
	zeros []byte
}

func (z zeroTree) Read(name string) (patch.File, error) {
	switch z.tree[name] {
	case "large":
		return patch.File{Data: z.zeros, Mode: 0o644}, nil
	case "byte":
		return patch.File{Data: z.zeros[:1], Mode: 0o644}, nil
	}
	return patch.File{}, fs.ErrNotExist
}

func TestChangedFilesEndAtTheirLimit(t *testing.T) {
	const chmod = "diff --git a/f%[1]d b/f%[1]d\nold mode 100644\nnew mode 100755\n"
	files := zeroTree{tree{"f8": "byte"}, make([]byte, 32<<20)}
	for i := range 8 {
		files.tree[fmt.Sprint("f", i)] = "large"
	}
	_, err := patch.Apply(numbered(8, chmod), files, patch.Options{})
	must(t, err)
	if _, err := patch.Apply(numbered(9, chmod), files, patch.Options{}); !strings.Contains(fmt.Sprint(err), "over the limit of 256 MiB in all") {
		t.Errorf("error = %v", err)
	}
}
