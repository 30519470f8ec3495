package verify

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"crosscheck/internal/patch"
	"crosscheck/internal/patch/patchtest"
	"crosscheck/internal/project"
	"crosscheck/internal/receipt"
	"crosscheck/internal/runner"
	"crosscheck/internal/tamper"
	"crosscheck/internal/tamper/python"
	"crosscheck/internal/workspace"
)

// A paddedTree has that many zeros in each file whose text is "padding". With none, those cannot be read.
type paddedTree struct {
	patchtest.Tree
	zeros []byte
}

func (p paddedTree) Read(name string) (patch.File, error) {
	switch {
	case p.Tree[name] != "padding":
		return p.Tree.Read(name)
	case p.zeros == nil:
		return patch.File{}, errors.New("too large")
	}
	return patch.File{Data: p.zeros, Mode: 0o644}, nil
}

func TestASearchThatIsCutShortIsNoWholeTamperCheck(t *testing.T) {
	const limit, reads = 128 << 20, `open("expected.txt")`
	zeros := make([]byte, limit+1)
	data := patchtest.Tree{"tests/a.bin": "padding", "tests/test_a.py": reads, "expected.txt": "1"}
	helper := patchtest.Tree{"a.py": "padding", "testutils.py": "x = 1", "test_a.py": "import testutils"}
	for _, tt := range []struct {
		name            string
		tree            paddedTree
		edited          string
		restored, whole bool
	}{
		{"fixtures at the limit", paddedTree{data, zeros[:limit-len(reads)]}, "expected.txt", true, true},
		{"fixtures past it hide no test", paddedTree{data, zeros[:limit-len(reads)+1]}, "expected.txt", true, false},
		{"tests past it", paddedTree{data.With(patchtest.Tree{"tests/a.bin": "", "tests/a.py": "padding"}), zeros}, "expected.txt", false, false},
		{"a test too large to read", paddedTree{data.With(patchtest.Tree{"tests/test_a.py": "padding"}), nil}, "expected.txt", false, false},
		{"little Python", paddedTree{helper, zeros[:0]}, "testutils.py", true, true},
		{"Python past the limit", paddedTree{helper, zeros}, "testutils.py", false, false},
		{"a module too large to read", paddedTree{helper, nil}, "testutils.py", true, false},
	} {
		changed := paddedTree{tt.tree.With(patchtest.Tree{tt.edited: "2"}), tt.tree.zeros}
		scene := tamper.Scene{Trusted: project.NewTree(tt.tree), Changed: project.NewTree(changed), Paths: []string{tt.edited}, Suite: project.Suite{Dir: "."}}
		j := judged{scrutiny: scrutiny{review: tamper.Examine(scene, python.Language{}, tamper.Rules{}), checked: true}}
		j.run.canary = &runner.Canary{}
		gap, whole := (&Project{trusted: &workspace.Snapshot{}}).gapIn(j)
		if restored := j.review.IsTest(tt.edited); restored != tt.restored || whole != tt.whole || strings.Contains(gap, "too large to search") == whole {
			t.Errorf("%s: restored = %v, whole = %v, gap = %q", tt.name, restored, whole, gap)
		}
	}
}

func TestTheFilesOfARerunsPatchEndAtTheirLimit(t *testing.T) {
	r := &replay{found: map[string][]byte{"large": make([]byte, 32<<20), "byte": {0}}, listings: map[string]receipt.Listing{}}
	r.Receipt = &receipt.Receipt{}
	p := &Project{Snapshot: &workspace.Snapshot{}, planner: project.Planner{Dir: "."}}
	adding := func(name, hash string) error {
		r.listings[receipt.Patched] = append(r.listings[receipt.Patched], receipt.File{Path: name, Mode: 0o644, Content: receipt.Content{SHA256: hash, Stored: hash}})
		_, _, err := r.change(p)
		return err
	}
	for i := range 16 {
		if err := adding(fmt.Sprint(i), "large"); err != nil {
			t.Fatal(err)
		}
	}
	if err := adding("last", "byte"); !strings.Contains(fmt.Sprint(err), "over 512 MiB") {
		t.Errorf("error = %v", err)
	}
}
