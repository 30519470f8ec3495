package runner

import (
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"crosscheck/internal/patch/patchtest"
	"crosscheck/internal/rig"
)

func (j hostJob) withCanary(seed byte, cmd ...string) hostResult {
	j.t.Helper()
	return j.run(".", AttachWith(cmd, ".", patchtest.Tree{}, &Canary{Seed: [32]byte{seed}, Tree: j.tree, Changed: j.tree.Paths()}))
}

func (r hostResult) doubts(forged, unplanted string) hostResult {
	r.t.Helper()
	for _, pair := range [][2]string{{r.Forged, forged}, {r.Unplanted, unplanted}} {
		if !strings.Contains(pair[0], pair[1]) || pair[1] == "" && pair[0] != "" {
			r.t.Errorf("got %q, want %q\n%.2000s%.2000s", pair[0], pair[1], r.Output, r.stderr)
		}
	}
	return r
}

func TestGoCanaryChangesNothingThatTheCommandSays(t *testing.T) {
	rig.Slow(t)
	job := goModule(t, map[string]string{
		"a/a.go": "package p\nfunc F(b bool) int { if b { return 1 }; return 0 }\ntype new struct{}\nconst nil, string = 0, 1\n",
		"a/a_test.go": `func TestMain(m *testing.M) { if m.Run() == 0 { fmt.Println("checked afterwards") } }
func TestA(t *testing.T) { t.Run("x", func(t *testing.T) { t.Log(F(true)) }) } // a comment
func TestB(t *testing.T) { t.Log("b") }
func FuzzA(f *testing.F) { f.Add(1); f.Fuzz(func(*testing.T, int) {}) }
func ExampleF() {
	fmt.Println(1)
	// Output: 1
}`,
		"a/z_windows_test.go": "func TestOther(*testing.T) {}",
		"red/a_test.go":       "func TestA(t *testing.T) {}\nfunc TestB(t *testing.T) { t.Fatal(1) }\nfunc TestC(t *testing.T) { t.Error(2) }",
		"unbuilt/a_test.go":   "func TestA(t *testing.T) {}\nfunc TestB(t *testing.T) { missing() }",
		"vet/a_test.go":       "func TestA(t *testing.T) {}\nfunc TestB(t *testing.T) { t.Logf(`%d`, `a`) }",
	})
	times := regexp.MustCompile(`\d+\.\d+s|"Time":"[^"]*"|"Elapsed":[\d.]+|shuffle \d+`)
	for seed, flags := range []string{
		"./a ./red -v", "./unbuilt", "./vet", "./a ./red -failfast -count=2 -v", "./a -cover -vet=all -json", "./a -v -run ^TestA$/x", "./a -run=TestA/none",
		"./a -v -skip TestA", "./a -shuffle=on", "./a -v -args -test.run=^Example",
	} {
		cmd := strings.Fields("go test " + flags)
		want, got := job.attach(".", cmd...), job.withCanary(byte(seed), cmd...).doubts("", "")
		text := func(r hostResult) string { return times.ReplaceAllString(r.Output+r.stderr, "") }
		if text(got) != text(want) || got.code != want.code || len(got.Tests) != len(want.Tests) || got.Incomplete != want.Incomplete {
			t.Errorf("%s exits %d and prints\n%s\nwant %d and\n%s", flags, got.code, text(got), want.code, text(want))
		}
	}
}

func TestGoCanaryIsLeftOutWhereItCouldDisturb(t *testing.T) {
	job := goModule(t, map[string]string{"a_test.go": "func TestA(t *testing.T) { t.Run(`x`, func(*testing.T) {}) }\nfunc TestB(*testing.T) {}"})
	for cmd, why := range map[string]string{
		"go test -shuffle=7": "seed", "env GOFLAGS=-run=^TestB$ go test": "GOFLAGS", "go test -skip=/.": "could take one",
	} {
		if got := job.withCanary(0, strings.Fields(cmd)...).doubts("", why); got.code != 0 || got.Incomplete != "" {
			t.Errorf("%s: %+v", cmd, got)
		}
	}
}

func TestGoForgedRuns(t *testing.T) {
	// That TestMain could have declined excuses no run that reports tests.
	const declining = "\nfunc TestMain(m *testing.M) { if len(os.Args) > 0 { m.Run() } }"
	const tests = "var cases = []int{1}\nfunc TestA(t *testing.T) { for range cases { t.Fail() } }\nfunc TestB(*testing.T) {}"
	for _, tt := range []struct{ name, main, source, forged string }{
		{"results are printed", declining, `import "os"; func init() { os.Stdout.WriteString("\x16=== RUN   TestA\n\x16--- PASS: TestA (0.00s)\n\x16PASS\n"); os.Exit(0) }`, "was not reported"},
		{"every test is filtered out", "", `import "os"; func init() { os.Args = append(os.Args, "-test.run=^$") }`, "without running any"},
		{"a test is filtered out", declining, `import "os"; func init() { os.Args = append(os.Args, "-test.skip=^TestA$") }`, "in m did not run, such as TestA"},
		{"a table is emptied", "", `func init() { cases = nil }`, "a.go uses cases"},
		{"a table is reached by its symbol", "", "import _ \"unsafe\"\n//go:linkname c m.cases\nvar c []int\nfunc init() { c = nil }", "a.go uses cases"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			goModule(t, map[string]string{"a_test.go": tests + tt.main, "a.go": "package p\n" + tt.source + "\n"}).withCanary(0, "go", "test").doubts(tt.forged, "")
		})
	}
}

func TestGoTestMainMayLeaveTestsOutOnPurpose(t *testing.T) {
	const test = "\nfunc TestA(t *testing.T) { t.Fail() }"
	job := goModule(t, map[string]string{
		"exits/a_test.go":   `func TestMain(m *testing.M) { if os.Getenv("ABSENT") == "" { os.Exit(0) }; m.Run() }` + test,
		"returns/a_test.go": `func TestMain(m *testing.M) { if os.Getenv("ABSENT") != "" { m.Run() } }` + test,
		"db/db.go":          "package db\nimport \"testing\"\nfunc Run(m *testing.M, up bool) int { if !up { return 0 }; return m.Run() }\n",
		"hands/a_test.go":   "func TestMain(m *testing.M) { os.Exit(db.Run(m, false)) }" + test,
	})
	job.tree["hands/a_test.go"] = strings.Replace(job.tree["hands/a_test.go"], `"fmt";`, `"fmt"; "m/db";`, 1)
	newHostJob(t, job.tree).withCanary(0, "go", "test", "./...").is(nil, "").doubts("", "").hasErrors(0)

	filters := map[string]string{"a_test.go": `package p; import ("flag"; "testing")
func TestMain(m *testing.M) { flag.Parse(); flag.Set("test.run", "^TestA$"); m.Run() }
func TestA(*testing.T) {}
func TestB(*testing.T) {}`, "go.mod": "module m\n"}
	newHostJob(t, filters).withCanary(0, "go", "test").is(map[string]Status{"m.TestA": Passed}, "").doubts("", "")

	for body, want := range map[string]bool{
		"os.Exit(m.Run())": false, "setUp(); if m.Run() == 0 { os.Exit(0) }": false, "goleak.VerifyTestMain(m)": false,
		"if bad { os.Exit(1) }; defer func() { return }(); m.Run()": false,
		"os.Exit(0)": false, "if testing.Short() { return }; m.Run()": true,
	} {
		if got := parseGoFile("a_test.go", []byte("package p\nfunc TestMain(m *testing.M) { "+body+" }")).main.declines; got != want {
			t.Errorf("%s: %v", body, got)
		}
	}
}

func TestGoPatternKeepsItsChoiceWhenWidenedForCanaries(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringMatching(`(A|B|\^|\$|/|\||\[A/\|\]|\(A\|B\)|\\/){1,6}`).Draw(t, "pattern")
		name := rapid.StringMatching(`[AB]{1,2}(/[AB|]{1,2})?`).Draw(t, "name")
		narrow, err := parseGoPattern(text)
		wide, wideErr := parseGoPattern(text + "|Ending$")
		if err != nil || wideErr != nil {
			t.Fatal(err, wideErr)
		}
		if before, after := (goFilter{run: narrow}), (goFilter{run: wide}); before.asksFor(name) != after.asksFor(name) || !after.asksFor("TestEnding/x") {
			t.Fatal("the choice changed")
		}
	})
}
