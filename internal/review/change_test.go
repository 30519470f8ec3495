package review

import (
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"crosscheck/internal/patch"
)

type files map[string]string

func (f files) Paths() []string { return slices.Sorted(maps.Keys(f)) }

func (f files) Read(name string) (patch.File, error) {
	if text, ok := f[name]; ok {
		return patch.File{Data: []byte(text), Mode: 0o644}, nil
	}
	return patch.File{}, fs.ErrNotExist
}

func changeOf(before, after files) *change {
	paths := slices.Compact(slices.Sorted(slices.Values(append(before.Paths(), after.Paths()...))))
	c := must(readChange(after, before, slices.DeleteFunc(paths, func(name string) bool { return before[name] == after[name] })))
	c.hide = func(text string) string { return text }
	return c
}

func everything(string) bool { return true }

func TestEveryListedNumberCitesItsOwnLine(t *testing.T) {
	lines := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "c", "", "```"}), 0, 30)
	rapid.Check(t, func(t *rapid.T) {
		ending := rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "ending")
		start := rapid.SampledFrom([]string{"", "\uFEFF"}).Draw(t, "mark")
		now := append(lines.Draw(t, "new"), "last")
		text := start + strings.Join(now, ending) + rapid.SampledFrom([]string{"", ending}).Draw(t, "end")
		c := changeOf(files{"f.py": strings.Join(lines.Draw(t, "old"), ending) + ending}, files{"f.py": text})
		listing := c.view(everything, rapid.SampledFrom([]int{0, maxShownBytes}).Draw(t, "room")).listings[0].text
		listed := 0
		for line := range strings.Lines(listing) {
			var number int
			if _, err := fmt.Sscan(line, &number); err == nil {
				if at, err := c.cite("f.py", number); err != nil || at.code != now[number-1] || line[8:] != at.code+"\n" {
					t.Fatalf("%q is cited as %q (%v)", line, at.code, err)
				}
				listed++
			}
		}
		if _, err := c.cite("f.py", len(now)+1); err == nil || listed == 0 {
			t.Fatalf("the line after the last exists, or none is listed in %s", listing)
		}
	})
}

func TestCitationsFollowTheChange(t *testing.T) {
	c := changeOf(files{"old.py": "a\nb\nc\n", "gone.py": "x\ny\n"}, files{"new.py": "a\nb\nc\nd\n"})
	c.prefix = "app/"
	for cited, want := range map[Place]string{
		{File: "old.py", Line: 4}: "new.py:4", {File: "app/new.py", Line: 1}: "new.py:1", {File: "b/new.py", Line: 1}: "new.py:1",
		{File: "gone.py", Line: 2}: "gone.py:2 (deleted)", {File: "gone.py", Line: 3}: ":0", {File: "", Line: 1}: ":0",
	} {
		if at, _ := c.cite(cited.File, cited.Line); at.String() != want {
			t.Errorf("%s is %s, want %s", cited, at, want)
		}
	}
}

func TestSourceThatIsNotShownIsAGap(t *testing.T) {
	huge := strings.Repeat("line\n", maxShownBytes/5)
	c := changeOf(files{"gone.py": huge}, files{
		"huge.py": strings.ToUpper(huge), "nul.py": "# \x00\nhidden()\n", "logo.png": "\x00", "go.sum": "x\n", "gen/big.py": strings.ToUpper(huge) + "x\n",
	})
	v := c.view(must(Input{Options: Options{Exclude: []string{"gen/"}}}.wanted(c)), maxShownBytes)
	if len(v.listings) != 1 || !strings.Contains(v.listings[0].text, "hidden()") || !slices.Equal(v.unseen, []string{"huge.py"}) || len(v.leftOut) != 5 {
		t.Errorf("%d listings, unseen %v, left out %v", len(v.listings), v.unseen, v.leftOut)
	}
}

func TestARenameTakesNoSourceOutOfTheReview(t *testing.T) {
	const guard = "def allowed(user):\n    return user.is_admin\n"
	for to, text := range map[string]string{"guard.lock": guard, "guard.bin": guard + "# \x00\n"} {
		v := changeOf(files{"guard.py": text}, files{to: text}).view(everything, maxShownBytes)
		if len(v.listings) != 1 || !strings.Contains(v.listings[0].text, `renamed from "guard.py"`) {
			t.Errorf("%s: %d listings, left out %v", to, len(v.listings), v.leftOut)
		}
	}
	padded := guard + strings.Repeat("x\n", maxShownBytes/4)
	if v := changeOf(files{"guard.py": guard}, files{"guard.md": padded}).view(everything, maxShownBytes); !slices.Equal(v.unseen, []string{"guard.md"}) {
		t.Errorf("unseen %v, left out %v", v.unseen, v.leftOut)
	}
}

func TestCallersAndTestsAreShownBesideTheChange(t *testing.T) {
	before := files{"lib/calc.py": "def double(n):\n    return n\n", "app/main.py": "double(2)\n", "tests/test_calc.py": "pass\n", "app/other.py": "pass\n"}
	after := maps.Clone(before)
	after["lib/calc.py"] = "def double(n):\n    return 2 * n\n"
	c := changeOf(before, after)
	shown := strings.Join(c.related(c.view(everything, maxShownBytes), func(string) bool { return false }, maxShownBytes), "")
	if !strings.Contains(shown, "app/main.py") || !strings.Contains(shown, "tests/test_calc.py") || strings.Contains(shown, "other.py") {
		t.Error(shown)
	}
}

func TestAClashingTestGetsNewNames(t *testing.T) {
	c := changeOf(nil, files{"p/a_test.go": "package p\nfunc TestA() {}\nvar want = 1\n", "q/a_test.go": "package q\nfunc TestB() {}\n"})
	added := []patch.Change{{Path: "p/b_test.go", New: &patch.File{Data: []byte("package p\nfunc TestA2() {}\n")}}, {Path: "x/c.test.js", New: &patch.File{}}}
	name, code := c.unclashed("p/b_test.go", "package p\nvar want = 2\nfunc TestA() { _ = want }\nfunc TestB() {}\n", added)
	if name != "p/b_2_test.go" || code != "package p\nvar want2 = 2\nfunc TestA3() { _ = want2 }\nfunc TestB() {}\n" {
		t.Errorf("%s: %s", name, code)
	}
	if name, _ := c.unclashed("y/c.test.js", "", added); name != "y/c_2.test.js" {
		t.Error(name)
	}
}

func TestAPathIsFoundHoweverItIsSpelled(t *testing.T) {
	before := files{"svc/stats.py": "a\nb\n", "x/util.py": "a\nb\n", "y/util.py": "a\nb\n", "x/main.py": "a\nb\n", "y/main.py": "a\nb\n", "lib/only.py": "a\nb\n"}
	after := maps.Clone(before)
	after["svc/stats.py"], after["y/main.py"] = "a\nc\n", "a\nc\n"
	c := changeOf(before, after)
	for want, names := range map[string][]string{
		"svc/stats.py:2": {
			"/work/svc/stats.py", "/sandbox/work/svc/stats.py", "/svc/stats.py", "svc/stats.py:2", "svc/stats.py:2:7", "svc/stats.py#L2-L3",
			`"svc/stats.py"`, "`svc/stats.py:2`", `"stats.py":2`, `svc\stats.py`, "stats.py", "./stats.py",
		},
		"lib/only.py:2": {"only.py"},
		"y/main.py:2":   {"main.py"},
		":0":            {"util.py", "tats.py", "../svc/stats.py", "/usr/lib/stats.py", "other/stats.py", "svc"},
	} {
		for _, name := range names {
			if at, _ := c.cite(name, 2); at.String() != want {
				t.Errorf("%s is %s, want %s", name, at, want)
			}
		}
	}
}

func TestOneNULHidesNoScript(t *testing.T) {
	c := changeOf(files{"Makefile": "all:\n", "logo.png": "\x00a"}, files{"Makefile": "all:\n# \x00\n", "deploy": "#!/bin/sh\n# \x00\n", "logo.png": "\x00b"})
	if v := c.view(everything, maxShownBytes); len(v.listings) != 2 || !slices.Equal(v.leftOut, []Omission{{"logo.png", binaryFile}}) {
		t.Errorf("%d listings, left out %v", len(v.listings), v.leftOut)
	}
	for _, name := range []string{"Makefile", "deploy"} {
		if _, err := c.cite(name, 2); err != nil {
			t.Error(err)
		}
	}
}

func TestTheHeadlineSaysWhatWasNotJudged(t *testing.T) {
	for want, r := range map[string]Result{
		"nothing reviewed":        {},
		"no findings":             {Panel: []Reviewer{{}}},
		"no findings, 2 rejected": {Panel: []Reviewer{{}}, Rejected: []Rejection{{}, {}}},
	} {
		if got := r.summarised().headline(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
