package golden

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"crosscheck/internal/patch"
)

// A brokenFolder has a file of each size. Reading one fails, so that none is parsed.
type brokenFolder struct {
	folder
	sizes map[string]int
	zeros []byte
}

func (f brokenFolder) top() (names []string, _ error) {
	for name := range f.sizes {
		names = append(names, name)
	}
	return names, nil
}

func (f brokenFolder) read(name string) (patch.File, error) {
	return patch.File{Data: f.zeros[:f.sizes[name]]}, errors.New("broken")
}

func TestAFolderEndsAtItsLimits(t *testing.T) {
	zeros := make([]byte, maxFileBytes)
	for _, tt := range []struct {
		count, size int
		refusal     string
	}{
		{maxGoldens, 0, "100001 goldens, over the limit of 100000"},
		{maxTotalBytes / maxFileBytes, maxFileBytes, "over the limit of 512 MB in all"},
	} {
		f := brokenFolder{sizes: map[string]int{}, zeros: zeros}
		for i := range tt.count {
			f.sizes[fmt.Sprint(i, ".json")] = tt.size
		}
		for _, want := range []string{".json: broken", tt.refusal} {
			if err := (&Set{loader: &loader{folder: f}}).fill(t.Context()); !strings.Contains(fmt.Sprint(err), want) {
				t.Errorf("%d goldens: error = %.200v, want %q", len(f.sizes), err, want)
			}
			f.sizes["last.json"] = 1
		}
	}
}
