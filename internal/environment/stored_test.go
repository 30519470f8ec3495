package environment

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"crosscheck/internal/rig"
)

func TestAStoredDemandForABuildCacheOpens(t *testing.T) {
	rig.EachRelease(t, func(t *testing.T, dir string) {
		b := &Builder{Dir: filepath.Join(dir, "home/.crosscheck/environments")}
		files, err := os.ReadDir(b.demands().Path)
		if err != nil || len(files) != 1 {
			t.Fatal(files, err)
		}
		name, _, _ := strings.Cut(files[0].Name(), ".")
		var got demand
		if _, err := b.demands().Get(name, &got); err != nil || got.Calls != 1 {
			t.Errorf("got %+v, %v", got, err)
		}
	})
}
