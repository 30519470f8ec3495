package golang

import (
	"cmp"
	"flag"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"crosscheck/internal/patch/patchtest"
	"crosscheck/internal/project"
)

func init() { _ = flag.Set("rapid.seed", "1") }

type files patchtest.Tree

func treeOf(f files) *project.Tree { return project.NewTree(patchtest.Tree(f)) }

func (f files) with(more files) files {
	all := maps.Clone(f)
	maps.Copy(all, more)
	return all
}

func (f files) detect() map[string]project.Suite {
	suites := map[string]project.Suite{}
	for _, suite := range (Detector{}).Detect(treeOf(f), project.Choices{}) {
		suites[suite.Dir] = suite
	}
	return suites
}

func equal(t *testing.T, what string, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s = %#v, want %#v", what, got, want)
	}
}

const (
	goMod = "module m\ngo 1.22\nrequire example.com/a v1.0.0\nrequire example.com/b v1.0.0\n"
	goSum = "example.com/a v1.0.0 h1:a=\nexample.com/a v1.0.0/go.mod h1:b=\n"
)

var (
	withDependencies = files{"go.mod": goMod, "go.sum": goSum, "m_test.go": "package m"}
	workspace        = files{
		"w/go.work":        "go 1.22\nuse (\n./lib\n./app\n./apart\n)\n",
		"w/lib/go.mod":     "module example.com/lib\n",
		"w/app/go.mod":     "module example.com/app\nrequire example.com/a v1.0.0\n",
		"w/app/a_test.go":  "package app\nimport _ \"example.com/lib/sub\"\n",
		"w/apart/go.mod":   "module example.com/apart\nreplace example.com/x => ../../x\n",
		"w/outside/go.mod": "module example.com/outside\n",
		"x/go.mod":         "module example.com/x\n",
	}
)

func TestModules(t *testing.T) {
	suites := files{
		"a/go.mod": "module a", "a/testdata/x_test.go": "", "a/testdata/go.mod": "", "a/_old/x_test.go": "",
		"a/nested/go.mod": "module n\ngo 1.12", "a/nested/p/x_test.go": "",
		"loose/x.go": "", "loose/deep/x_test.go": "", "node_modules/x/x_test.go": "",
	}.detect()
	equal(t, "folders", slices.Sorted(maps.Keys(suites)), []string{"a", "a/nested", "loose"})
	equal(t, "a module with no tests of its own", suites["a"].Cmd, []string(nil))
	equal(t, "Cmd", suites["a/nested"].Cmd, []string{"go", "test", "./..."})
	equal(t, "Detected", suites["a/nested"].Detected, []string{"go test, from a/nested/go.mod"})
	equal(t, "with no go.mod, GO111MODULE", suites["loose"].Env["GO111MODULE"], "auto")
	for dir, suite := range suites {
		equal(t, dir+"'s recipe", suite.Recipe, plainRecipe(""))
	}
}

func TestNothingToInstall(t *testing.T) {
	for name, tree := range map[string]files{
		"vendored":          withDependencies.with(files{"vendor/modules.txt": "# example.com/a v1.0.0"}),
		"replaced locally":  {"go.mod": "module m\nrequire x v0.0.0\nreplace x => ./x", "x/go.mod": "module x"},
		"only members":      {"go.work": "use .\nuse ./x", "go.mod": "module m\nrequire x v0.0.0", "x/go.mod": "module x"},
		"workspace vendors": withDependencies.with(files{"go.work": "use .", "vendor/modules.txt": "## workspace\n"}),
	} {
		equal(t, name, tree.detect()["."].Recipe, plainRecipe(""))
		equal(t, name, tree.detect()["."].RecipeProblem, nil)
	}
}

func TestWhatAltersTheRecipe(t *testing.T) {
	before := withDependencies.detect()["."].Recipe.Hash()
	for _, tt := range []struct {
		name   string
		edit   files
		alters bool
	}{
		{"source", files{"m.go": "package m"}, false},
		{"CRLF and a BOM", files{"go.mod": "\ufeff" + strings.ReplaceAll(goMod, "\n", "\r\n"), "go.sum": strings.ReplaceAll(goSum, "\n", "\r\n")}, false},
		{"a later language", files{"go.mod": strings.Replace(goMod, "1.22", "1.25.1", 1)}, false},
		{"lines that download nothing", files{"go.mod": goMod + "retract v0.1.0\ntool example.com/a/cmd\ngodebug panicnil=1\n"}, false},
		{"a version", files{"go.mod": strings.Replace(goMod, "a v1.0.0", "a v1.0.1", 1)}, true},
		{"a replacement", files{"go.mod": goMod + "replace example.com/a => example.com/c v1.0.0\n"}, true},
		{"an exclusion", files{"go.mod": goMod + "exclude example.com/c v1.0.0\n"}, true},
		{"an unpruned graph", files{"go.mod": strings.Replace(goMod, "1.22", "1.16", 1)}, true},
		{"a checksum", files{"go.sum": strings.Replace(goSum, "h1:a", "h1:c", 1)}, true},
		{"a toolchain", files{".go-version": "1.23.1"}, true},
	} {
		equal(t, tt.name, withDependencies.with(tt.edit).detect()["."].Recipe.Hash() != before, tt.alters)
	}
}

func TestOrderAndCommentsLeaveTheRecipeAlone(t *testing.T) {
	want := withDependencies.detect()["."].Recipe.Hash()
	rapid.Check(t, func(t *rapid.T) {
		text := ""
		for _, line := range rapid.Permutation(strings.Split(goMod, "\n")).Draw(t, "lines") {
			text += line + rapid.SampledFrom([]string{"\n", " // indirect\n", "\n\n// why\n", "\r\n"}).Draw(t, "end")
		}
		if withDependencies.with(files{"go.mod": text}).detect()["."].Recipe.Hash() != want {
			t.Fatalf("the recipe differs for %q", text)
		}
	})
}

func TestWorkspace(t *testing.T) {
	suites := workspace.detect()
	app := suites["w/app"]
	equal(t, "a member's recipe", suites["w/lib"].Recipe, app.Recipe)
	equal(t, "files", slices.Sorted(maps.Keys(app.Recipe.Files)), []string{"w/apart/go.mod", "w/app/go.mod", "w/go.work", "w/lib/go.mod", "x/go.mod"})
	equal(t, "Uses", app.Uses, []string{"w/apart/go.mod", "w/go.work", "w/go.work.sum", "w/lib", "w/lib/go.mod", "x"})
	equal(t, "an unlisted module's GOWORK", suites["w/outside"].Env["GOWORK"], "off")
	equal(t, "an unlisted module's recipe", suites["w/outside"].Recipe, plainRecipe(""))
	edited := workspace.with(files{"x/go.mod": "module example.com/x\nrequire example.com/b v1.0.0"}).detect()
	equal(t, "a replacement's dependency alters the recipe", edited["w/app"].Recipe.Hash() != app.Recipe.Hash(), true)
}

func TestTop(t *testing.T) {
	tree := treeOf(workspace.with(files{"w/outside/p/p.go": "", "w/outside/docs/a.md": "", "x/x.go": ""}))
	for dir, want := range map[string]string{"w/app": ".", "w/outside/p": "w/outside", "w/outside/docs": "w/outside/docs", "x": "x"} {
		equal(t, "the top of "+dir, Detector{}.Top(tree, dir), want)
	}
}

func TestToolchain(t *testing.T) {
	for _, tt := range []struct{ lines, file, text, want string }{
		{"go 1.19", "", "", ""},
		{"go 1.26.3", "", "", ""},
		{"go 1.99.2", "", "", "1.99"},
		{"go 1.99rc1", "", "", "1.99rc1"},
		{"go 1.22\ntoolchain go1.23.4", "", "", "1.23.4"},
		{"go 1.22\ntoolchain default", "", "", ""},
		{"go 1.22.5\ntoolchain go1.23.4", ".go-version", "1.22\r\n", "1.22"},
		{"go 1.22", ".tool-versions", "nodejs 20\ngolang 1.24.1", "1.24.1"},
		{"go 1.23.0", ".go-version", "1.21.1", "1.23"},
		{"go 1.22", ".go-version", "latest", ""},
	} {
		tree := files{"m/go.mod": "module m\n" + tt.lines, cmp.Or(tt.file, "README"): tt.text}
		equal(t, tt.lines+" with "+tt.text, tree.detect()["m"].Recipe.Version, tt.want)
	}
}

func TestProblemsNameTheirCause(t *testing.T) {
	for want, edit := range map[string]files{
		"go.mod:5: unknown directive": {"go.mod": goMod + "requir x"},
		"go.mod has no module line":   {"go.mod": ""},
		"go.sum has the malformed":    {"go.sum": "<<<<<<< HEAD\n"},
		"go.work:1":                   {"go.work": "uses ."},
		`uses "../other"`:             {"go.work": "use .\nuse ../other"},
		`with "../a"`:                 {"go.mod": goMod + "replace example.com/a => ../a"},
		"not a release":               {".go-version": "1.22@sha256:00"},
	} {
		if err := withDependencies.with(edit).detect()["."].RecipeProblem; err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the problem is %v, want %q", err, want)
		}
	}
}
