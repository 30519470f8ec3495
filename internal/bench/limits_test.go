package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"crosscheck/internal/rig"
	"crosscheck/internal/verify"
	"crosscheck/internal/workspace"
)

func TestABaselinePastItsLimitIsRefused(t *testing.T) {
	root := t.TempDir()
	name := filepath.Join(root, "baseline.json")
	rig.Write(t, root, map[string]string{"baseline.json": ""})
	if err := os.Truncate(name, maxInputBytes+1); err != nil {
		t.Fatal(err)
	}
	refused := func(t *testing.T, by verify.Operator, want string) {
		r := &Runner{Verifier: &verify.Verifier{Roots: workspace.Roots{Project: root}, Operator: by}}
		if _, err := r.loadBaseline(t.Context(), Gate{Baseline: name}, workspace.Revision{}); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("error = %v, want %q", err, want)
		}
	}
	refused(t, verify.Operator{}, "over the limit of 268435456")
	t.Run("at a terminal, where it is read", func(t *testing.T) {
		rig.Slow(t)
		refused(t, verify.Operator{AtTerminal: true}, "over the limit of 256 MB")
	})
}
