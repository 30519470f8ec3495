package project

import (
	"encoding/json"
	"flag"
	"io/fs"
	"maps"
	"os"
	"path"
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"crosscheck/internal/patch/patchtest"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	os.Exit(m.Run())
}

type files = patchtest.Tree

// found is a detector that has made up its mind.
type found []Suite

func (f found) Detect(*Tree, Choices) []Suite  { return f }
func (f found) Top(_ *Tree, dir string) string { return dir }

func module(language, dir string, uses ...string) Suite {
	return Suite{
		Name: dir, Dir: dir, Language: language, Uses: uses, Cmd: []string{language, "test"},
		Recipe: Recipe{Language: language, Dir: dir, Install: []string{"install"}},
	}
}

func names(suites []Suite) string {
	var all []string
	for _, s := range suites {
		all = append(all, s.Name)
	}
	return strings.Join(all, " ")
}

func TestChangeReachesItsModulesAndTheirDependents(t *testing.T) {
	flat := []Suite{module(Go, "lib"), module(Go, "api", "lib"), module(Go, "cli", "api", "go.work"), module(Node, "web")}
	nested := []Suite{module(Go, "."), module(Go, "tools"), module(Node, "web"), module(Node, "web/inner")}
	for _, tt := range []struct {
		suites        []Suite
		changed, want string
	}{
		{flat, "lib/a.go", "lib api cli"},
		{flat, "api/testdata/a.py", "api cli"},
		{flat, "go.work", "cli"},
		{flat, "web/a.js README.md", "web"},
		{flat, "web/a.js shared/data.json", "lib api cli web"},
		{flat, "library/a.go", "lib api cli web"},
		{nested, "tools/a.go", "tools"},
		{nested, "web/a.js", "web"},
		{nested, "web/page.html", ". web"},
		{nested, "web/inner/a.js", "web web/inner"},
	} {
		if got := names(Affected(tt.suites, strings.Fields(tt.changed))); got != tt.want {
			t.Errorf("%s: got %q, want %q", tt.changed, got, tt.want)
		}
	}
}

func TestAffectedHoldsTheOwnerAndAllThatUseIt(t *testing.T) {
	dir := rapid.StringMatching(`[abc](/[ab])?`)
	rapid.Check(t, func(t *rapid.T) {
		var suites []Suite
		dirs := rapid.SliceOfNDistinct(dir, 1, 6, rapid.ID).Draw(t, "dirs")
		for _, d := range dirs {
			suites = append(suites, module(rapid.SampledFrom([]string{Go, Node}).Draw(t, "language"), d, rapid.SliceOfN(rapid.SampledFrom(dirs), 0, 2).Draw(t, "uses")...))
		}
		owner := rapid.SampledFrom(dirs).Draw(t, "owner")
		got := strings.Fields(names(Affected(suites, []string{owner + "/f" + rapid.SampledFrom([]string{".go", ".js", ".md"}).Draw(t, "kind")})))
		for _, s := range suites {
			needed := s.Dir == owner || slices.ContainsFunc(s.Uses, func(used string) bool { return slices.Contains(got, used) })
			if needed && !slices.Contains(got, s.Name) {
				t.Fatalf("%s is not among %v", s.Name, got)
			}
		}
	})
}

func TestGivenPartsReplaceOnlyThemselves(t *testing.T) {
	tree := NewTree(files{"api/a.go": "", "api/sub/b.go": "", "web/a.js": "", "extra.txt": "-> web/a.js"})
	modules := found{module(Go, "api"), module(Node, "web")}
	plan := func(p Planner, file string) Suite {
		var err error
		if p.File, err = ParseFile(FileName, []byte(file)); err != nil {
			t.Fatal(err)
		}
		p.Detectors = []Detector{modules}
		return p.Plan(tree)[0]
	}
	if s := plan(Planner{Dir: "api/sub", Cmd: []string{"go", "vet"}}, ""); s.Dir != "api/sub" || s.Cmd[1] != "vet" || s.Recipe.Hash() != modules[0].Recipe.Hash() {
		t.Errorf("a command in a module's folder: %+v", s)
	}
	if s := plan(Planner{Dir: ".", Cmd: []string{"sh", "-c", "cd web && npm test"}}, ""); s.Recipe.Dir != "web" {
		t.Errorf("a command above its one module: %+v", s)
	}
	if s := plan(Planner{Dir: ".", Image: "mine"}, `{"image": "theirs"}`); s.Recipe.Image != "mine" || s.Cmd[0] != Go || s.Recipe.Install == nil {
		t.Errorf("an image: %+v", s)
	}
	s := plan(Planner{Dir: "."}, `{"env": {"A": "1", "B": "1"}, "setup": {"after": ["more"], "inputs": ["*.txt"]}, "suites": [{"dir": "web", "env": {"B": "2"}}]}`)
	if s.Cmd[0] != Node || !maps.Equal(s.Env, map[string]string{"A": "1", "B": "2"}) || !slices.Equal(s.Recipe.Install, []string{"install", "more"}) || !s.Recipe.Files["extra.txt"].Mode.IsRegular() || len(s.Recipe.Files) != 1 {
		t.Errorf("a declared suite: %+v", s)
	}
}

const everyKey = `{
  "version": 1, "image": "a", "package_managers": ["UV"], "include": ["data"], "timeout_s": 5, "memory_mb": 64,
  "setup": {"before": ["b"], "install": ["i"], "after": ["a"], "inputs": ["x"]}, "prepare": ["p"], "env": {"A": "1"},
  "services": {"db": {"image": "d", "cmd": ["c"], "env": {"B": "2"}, "port": 1, "ready": "r", "writable": ["/w"], "memory_mb": 32}},
  "suites": [{"name": "n", "dir": "sub\\dir/", "cmd": ["c"], "report": "out/*.xml", "uses": ["../lib"], "dockerfile": "D"}],
  "must_pass": ["t"], "ignore_existing_failures": true, "reruns": 0, "flaky": "Pass"
}`

func TestFileAsEditorsSaveIt(t *testing.T) {
	want, err := ParseFile("app/"+FileName, []byte(everyKey))
	if s := want.Suites; err != nil || s[0].Dir != "app/sub/dir" || s[0].Uses[0] != "lib" || s[0].Report[0] != "out/*.xml" || s[0].Dockerfile != "app/D" || want.Flaky != "pass" {
		t.Fatalf("%+v, %v", want, err)
	}
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(everyKey)
	for _, text := range []string{"\ufeff" + everyKey, strings.ReplaceAll(everyKey, "\n", "\r\n"), wide, "\n\n" + everyKey + "\n\n"} {
		if got, err := ParseFile("app/"+FileName, []byte(text)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%.20q: %+v, %v", text, got, err)
		}
	}
}

func TestNoPathInAFileLeavesTheTree(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		name := rapid.StringMatching(`/?((a|\.|\.\.)[/\\]){0,4}(a|\.\.)`).Draw(t, "path")
		text, _ := json.Marshal(map[string]any{"suites": []any{map[string]any{"dir": name}}})
		file, err := ParseFile("app/"+FileName, text)
		inside := !path.IsAbs(name) && fs.ValidPath(path.Join("app", strings.ReplaceAll(name, `\`, "/")))
		if (err == nil) != inside || err == nil && !fs.ValidPath(file.Suites[0].Dir) {
			t.Fatalf("%+v, %v", file.Suites, err)
		}
	})
}

func TestDraftIsAFileThatKeepsItsSuites(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := module(Go, "app/"+rapid.StringMatching(`[a-z "é]{1,5}`).Draw(t, "dir"))
		s.Cmd, s.Detected = append(s.Cmd, rapid.String().Draw(t, "argument")), rapid.SliceOf(rapid.String()).Draw(t, "detected")
		file, err := ParseFile("app/"+FileName, Draft([]Suite{s}, "app", ""))
		if err != nil || file.Suites[0].Dir != s.Dir || !slices.Equal(file.Suites[0].Cmd, s.Cmd) {
			t.Fatalf("%+v, %v", file, err)
		}
	})
}
