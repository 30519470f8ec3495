package e2e

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"crosscheck/internal/rig"
)

var (
	idInFolder    = regexp.MustCompile(`\b([0-9a-f-]{8,}|[0-9a-f]{2})\b`)
	versionInName = regexp.MustCompile(`\bv\d+\b`)
	// These hold nothing once their processes have ended.
	holdsNoFormat = regexp.MustCompile(`(\.lock|\.lease|-wal|-shm)$`)
	namedInState  = regexp.MustCompile(`(?:[sS]tateDir, "|stateName \+ "/)([\w.-]+)`)
)

// kindsIn lists the entries of a home's state folder, less what differs between two of one format.
func kindsIn(t *testing.T, dir string) map[string]bool {
	kinds, state := map[string]bool{}, os.DirFS(filepath.Join(dir, "home/.crosscheck"))
	err := fs.WalkDir(state, ".", func(name string, entry fs.DirEntry, err error) error {
		switch folder, base := path.Split(name); {
		case err != nil, holdsNoFormat.MatchString(name):
		case name == "sessions.sqlite3":
			const lastByteOfUserVersion = 63
			kinds[fmt.Sprintf("%s of version %d", name, textOf(dir, "home/.crosscheck", name)[lastByteOfUserVersion])], kinds[name] = true, true
		case folder == "":
			kinds[name] = true
		case !entry.IsDir():
			kinds[idInFolder.ReplaceAllString(folder, "*")+"*"+versionInName.FindString(base)+path.Ext(base)] = true
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return kinds
}

func wantFixtures(t *testing.T, kinds map[string]bool) {
	rig.EachRelease(t, func(t *testing.T, dir string) {
		stored := kindsIn(t, dir)
		maps.DeleteFunc(kinds, func(kind string, _ bool) bool { return stored[kind] })
	})
	for kind := range kinds {
		t.Errorf("the state folder has %s, and no fixture does: see \"Changing a format\" in docs/state.md", kind)
	}
}

func TestEachNameInTheStateFolderHasAFixtureAndIsDocumented(t *testing.T) {
	sources, _ := filepath.Glob("../internal/*/*.go")
	kinds := map[string]bool{}
	for _, source := range sources {
		for _, found := range namedInState.FindAllStringSubmatch(textOf(source), -1) {
			if !strings.HasSuffix(source, "_test.go") && found[1] != "goldens" { // which the user writes
				kinds[found[1]] = true
				wantIn(t, textOf("../docs/state.md"), "| `"+found[1])
			}
		}
	}
	if !kinds["baselines"] || !kinds["cache"] {
		t.Fatalf("the source no longer names its state as this test expects: found %v", kinds)
	}
	wantFixtures(t, kinds)
}

func TestAllThatTodaysProgramStoresHasAFixture(t *testing.T) {
	rig.Slow(t)
	t.Parallel()
	wantFixtures(t, kindsIn(t, storeEverything(t, binary)))
}
