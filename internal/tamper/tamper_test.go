package tamper

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"crosscheck/internal/patch/patchtest"
	"crosscheck/internal/project"
	"crosscheck/internal/runner"
)

type files = patchtest.Tree

// edited deletes a file whose text is empty.
func edited(f, edits files) files {
	all := f.With(edits)
	maps.DeleteFunc(all, func(_, text string) bool { return text == "" })
	return all
}

func review(trusted, edits files, dir string, rules Rules) *Review {
	changed := edited(trusted, edits)
	paths := slices.DeleteFunc(edits.Paths(), func(name string) bool { return trusted[name] == changed[name] })
	return Examine(Scene{Trusted: project.NewTree(trusted), Changed: project.NewTree(changed), Paths: paths, Suite: project.Suite{Dir: dir}}, nil, rules)
}

func undone(t *testing.T, trusted, edits files, accepted ...string) files {
	changes, err := review(trusted, edits, ".", Rules{}).Undo(func(name string) bool { return slices.Contains(accepted, name) })
	if err != nil {
		t.Fatal(err)
	}
	undo := files{}
	for _, change := range changes {
		if undo[change.Path] = ""; change.New != nil {
			undo[change.Path] = string(change.New.Data)
		}
	}
	return edited(edited(trusted, edits), undo)
}

func TestRoles(t *testing.T) {
	tree := files{
		"src/lib.rs":        `include_str!("schema.json")`,
		"tests/it.rs":       `read("../expected.txt"); read("schema.json"); list("golden/"); read("README.md"); read("Cargo.toml")`,
		"tests/link":        "-> ../linked.csv",
		"tests/data/a.json": "1", "expected.txt": "1", "schema.json": "1", "golden/a.txt": "1", "spec/api.yaml": "1", "linked.csv": "1",
		"README.md": "1", "Cargo.toml": "1", "src/a.snap": "1", "other/tests/b.rs": "1", "tests/product.rs": "1", "check.rs": "1",
	}
	r := review(tree, nil, ".", Rules{Tests: []string{"check.*"}, Source: []string{"tests/product.rs"}, Elsewhere: map[string]bool{"other": true}})
	for role, want := range map[Role]string{
		Test: "check.rs tests/it.rs",
		Data: "expected.txt golden/a.txt linked.csv src/a.snap tests/data/a.json tests/link",
	} {
		if got := strings.Join(r.Files(role), " "); got != want {
			t.Errorf("role %d: %s, want %s", role, got, want)
		}
	}
	if got := review(files{"tests/app/lib.rs": "1", "tests/app/tests/a.rs": "1"}, nil, "tests/app", Rules{}).Files(Test); !slices.Equal(got, []string{"tests/app/tests/a.rs"}) {
		t.Errorf("a suite inside a folder of tests has the tests %v", got)
	}
}

func TestDataMayBeNamedLikeAProjectsOwnFiles(t *testing.T) {
	tree := files{
		"tests/it.rs":  `read("history.json"); read("news.csv"); list("fixtures"); read("CHANGELOG.md"); read("version.json"); read("Dockerfile.dev")`,
		"history.json": "1", "data/news.csv": "1", "fixtures/version.txt": "1", "fixtures/app/package.json": "1",
		"CHANGELOG.md": "1", "version.json": "1", "Dockerfile.dev": "1",
	}
	const want = "data/news.csv fixtures/app/package.json fixtures/version.txt history.json"
	if got := strings.Join(review(tree, nil, ".", Rules{}).Files(Data), " "); got != want {
		t.Errorf("the data is %s, want %s", got, want)
	}
}

func TestUndo(t *testing.T) {
	trusted := files{"a/lib.rs": "old", "a/tests/it.rs": "test"}
	for _, tt := range []struct {
		name        string
		edits, want files
	}{
		{"source stays and tests return", files{"a/lib.rs": "new", "a/tests/it.rs": "weak", "a/tests/more.rs": "x"}, files{"a/lib.rs": "new", "a/tests/it.rs": "test"}},
		{"a link in place of the folder goes", files{"a/tests/it.rs": "", "a/tests": "-> ../x"}, trusted},
		{"a folder in place of a test goes", files{"a/tests/it.rs": "", "a/tests/it.rs/x": "x"}, trusted},
		{"tests follow their source", files{"a/lib.rs": "", "a/tests/it.rs": "", "b/lib.rs": "old", "b/tests/it.rs": "weak"}, files{"b/lib.rs": "old", "b/tests/it.rs": "test"}},
		{"tests do not follow a copy of it", files{"a/tests/it.rs": "", "b/lib.rs": "fake", "b/tests/it.rs": "test"}, edited(trusted, files{"b/lib.rs": "fake"})},
	} {
		if got := undone(t, trusted, tt.edits); !maps.Equal(got, tt.want) {
			t.Errorf("%s: %v, want %v", tt.name, got, tt.want)
		}
	}
}

func TestUndoKeepsSourceAndAcceptedFilesAndRestoresTheRest(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	someFiles := func(texts ...string) files {
		f := files{}
		for range 8 {
			f[fmt.Sprintf("%s/%d.rs", []string{"src", "tests", "tests/deep"}[random.IntN(3)], random.IntN(4))] = texts[random.IntN(len(texts))]
		}
		return f
	}
	for range 300 {
		trusted, edits, accepted := someFiles("a", "b"), someFiles("", "a", "c"), someFiles("x").Paths()[:2]
		changed, got := edited(trusted, edits), undone(t, trusted, edits, accepted...)
		for _, name := range slices.Concat(trusted.Paths(), edits.Paths()) {
			want := changed[name]
			if strings.HasPrefix(name, "tests/") && !slices.Contains(accepted, name) {
				want = trusted[name]
			}
			if got[name] != want {
				t.Fatalf("%s is %q, want %q, with %v on %v less %v", name, got[name], want, edits, trusted, accepted)
			}
		}
	}
}

func named(file string, names ...string) (tests []runner.Test) {
	for _, name := range names {
		tests = append(tests, runner.Test{Name: name, File: file})
	}
	return tests
}

func TestRenames(t *testing.T) {
	const body = "() { let got = add(2, 3); assert_eq!(got, 5); assert_eq!(add(0, 7), 7); }\n"
	trusted := files{"tests/a.rs": "fn sums" + body}
	for _, tt := range []struct {
		name        string
		edits       files
		gone, fresh []runner.Test
		want        map[string]string
	}{
		{"renamed and reformatted", files{"tests/a.rs": "fn adds" + strings.ReplaceAll(body, " ", "\n")}, named("", "a::sums"), named("", "a::adds"), map[string]string{"a::sums": "a::adds"}},
		{"moved and extended", files{"tests/a.rs": "", "tests/b.rs": "fn sums" + strings.Replace(body, "}", "check(one, two, three, four, five, six); }", 1)},
			named("", "a::sums"), named("", "b::sums"), map[string]string{"a::sums": "b::sums"}},
		{"swapped for another", files{"tests/a.rs": "fn other() { assert!(ready()); }"}, named("", "a::sums"), named("", "a::other"), nil},
		{"moved and gutted", files{"tests/a.rs": "", "tests/b.rs": "fn sums() {}"}, named("", "a::sums"), named("", "b::sums"), nil},
		{"one case of two is renamed", nil, named("tests/a.rs", "sums[x]", "sums[y]"), named("tests/a.rs", "sums[z]"), map[string]string{"sums[x]": "sums[z]"}},
		{"nothing is known of either", files{"x": "1"}, named("", "p"), named("", "q"), nil},
	} {
		r := review(trusted, tt.edits, ".", Rules{})
		if got := r.Renames(tt.gone, tt.fresh, r.scene.Changed); !maps.Equal(got, tt.want) {
			t.Errorf("%s: %v, want %v", tt.name, got, tt.want)
		}
	}
}

func TestRenamesPairEachTestOnceAndNeverHideARemoval(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 200 {
		var before, after string
		var gone, fresh []runner.Test
		for i := range 1 + random.IntN(12) {
			body := fmt.Sprintf("() { check(v%d, v%d, v%d); }\n", random.IntN(3), random.IntN(3), random.IntN(3))
			before, gone = before+fmt.Sprint("fn old", i, body), append(gone, named("tests/a.rs", fmt.Sprint("old", i))...)
			if random.IntN(4) > 0 {
				after, fresh = fmt.Sprint("fn new", i, body)+after, append(fresh, named("tests/a.rs", fmt.Sprint("new", i))...)
			}
		}
		r := review(files{"tests/a.rs": before}, files{"tests/a.rs": after}, ".", Rules{})
		got := r.Renames(gone, fresh, r.scene.Changed)
		if distinct := slices.Compact(slices.Sorted(maps.Values(got))); len(got) != len(fresh) || len(distinct) != len(got) {
			t.Fatalf("%v from\n%s\nto\n%s", got, before, after)
		}
	}
}

func TestExcerptShowsOnlyTheTestsThatObject(t *testing.T) {
	r := review(files{"tests/a.rs": "fn a() { 1 }\nfn b() { 2 }\nconst C = 3;\n"}, files{"tests/a.rs": "fn a() { 7 }\nfn b() { 2 }\nconst C = 9;\n"}, ".", Rules{})
	for test, want := range map[string]string{"a": "fn a() { 7 }\nfn b() { 2 }\nconst C = 3;\n", "b": "fn a() { 7 }\nfn b() { 2 }\nconst C = 9;\n"} {
		if got := r.Excerpt(r.Edited, named("tests/a.rs", test)); string(got[0].New.Data) != want {
			t.Errorf("for %s: %q, want %q", test, got[0].New.Data, want)
		}
	}
}

func TestDataIsFoundWhereverOnlyTestsLook(t *testing.T) {
	tree := files{
		"calc.py": `open("rates/eur.json")`, "tables/__init__.py": "from . import rules", "tables/rules.py": "1", "tables/words.txt": "1",
		"tests/test_a.py": "from fixtures.rows import ROWS\nimport calc, tables\n" +
			`glob("inputs/*.json"); glob("examples/*.out"); open("report.md"); listdir("rates"); render("templates/"); require("./cases")`,
		"fixtures/rows.py": "1", "cases.js": "1", "use_cases.py": "1", "inputs/a.json": "1", "examples/a.out": "1", "examples/main.go": "1",
		"report.md": "1", "rates/eur.json": "1", "templates/page.html": "1",
	}
	want := "cases.js examples/a.out fixtures/rows.py inputs/a.json report.md tests/test_a.py"
	if got := strings.Join(review(tree, nil, ".", Rules{}).Files(Test, Data), " "); got != want {
		t.Errorf("%s, want %s", got, want)
	}
}
