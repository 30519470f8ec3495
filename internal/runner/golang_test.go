package runner

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"testing"

	"crosscheck/internal/patch/patchtest"
)

// goModule makes module m of test files that may use fmt, os, testing and time.
func goModule(t *testing.T, tests map[string]string) hostJob {
	files := map[string]string{"go.mod": "module m\ngo 1.20\n"}
	for name, body := range tests {
		files[name] = body
		if strings.HasSuffix(name, "_test.go") {
			files[name] = `package p; import ("fmt"; "os"; "testing"; "time"); var _, _, _, _ = fmt.Sprint, os.Exit, testing.Short, time.Now` + "\n" + body + "\n"
		}
	}
	return newHostJob(t, files)
}

var goMixed = map[string]string{
	"a/a_test.go": `func TestOK(t *testing.T) { fmt.Println("printed"); t.Log("quiet") }
func TestSkip(t *testing.T) { t.Skip("later") }
func TestTable(t *testing.T) {
	t.Log("before")
	t.Run("good one", func(t *testing.T) {})
	t.Run("bad/one", func(t *testing.T) { t.Error("got \x1b[31m1\x1b[0m,\nwant 2") })
}
func Example() {
	fmt.Println("a")
	// Output: b
}`,
	"b/b_test.go":     `func TestOK(t *testing.T) { fmt.Println("hidden") }`,
	"b/b.go":          "package p\n",
	"b/tagged.go":     "//go:build extra\n\npackage p\n",
	"b/b_windows.go":  "package p\n",
	"c/c.go":          "package c\n",
	"testdata/odd.go": "package odd\n",
}

func TestGoResultsAndMessages(t *testing.T) {
	goModule(t, goMixed).attach(".", "go", "test", "./...").is(map[string]Status{
		"m/a.TestOK": Passed, "m/a.TestSkip": Skipped, "m/a.TestTable": Failed, "m/a.TestTable/good_one": Passed,
		"m/a.TestTable/bad/one": Failed, "m/a.Example": Failed, "m/b.TestOK": Passed,
	}, "").hasErrors(0).
		says("m/a.TestTable/bad/one", "a/a_test.go:7: got 1,", "want 2", "!RUN").
		says("m/a.Example", "got:\na\nwant:\nb").
		defines(map[string]string{"m/a.TestOK": "a/a_test.go", "m/b.TestOK": "b/b_test.go", "m/a.TestTable/bad/one": "a/a_test.go", "m/a.Example": "a/a_test.go"})
}

func TestGoOutputIsTheCommandsOwn(t *testing.T) {
	job := goModule(t, goMixed)
	times := regexp.MustCompile(`\d+\.\d+s`)
	for _, tt := range []struct{ dir, cmd string }{{".", "go test ./..."}, {".", "go test ./... -v"}, {"b", "go test"}} {
		cmd := strings.Fields(tt.cmd)
		want, _, code := job.plain(tt.dir, append(cmd, "-count=1")...)
		got := job.attach(tt.dir, cmd...)
		if times.ReplaceAllString(got.Output, "") != times.ReplaceAllString(want, "") || got.code != code {
			t.Errorf("%s exits %d and prints\n%s\nwant %d and\n%s", tt.cmd, got.code, got.Output, code, want)
		}
	}
	job.attach(".", "go", "test", "./b") // would fill the test cache
	output := job.attach(".", "go", "test", "-json", "./b").is(map[string]Status{"m/b.TestOK": Passed}, "").Output
	for line := range strings.Lines(output) {
		if !json.Valid([]byte(line)) || strings.Contains(line, "(cached)") {
			t.Errorf("-json printed %q", line)
		}
	}
}

func TestGoLoadedFollowsPackagesAndTags(t *testing.T) {
	job := goModule(t, goMixed)
	for cmd, want := range map[string][]string{
		"go test ./b ./c":                      {"b/b.go", "b/b_test.go", "c/c.go"},
		"go -C b test -tags extra":             {"b/b.go", "b/b_test.go", "b/tagged.go"},
		"env GOFLAGS=-tags=extra go test -C b": {"b/b.go", "b/b_test.go", "b/tagged.go"},
	} {
		if got := job.attach(".", strings.Fields(cmd)...).is(map[string]Status{"m/b.TestOK": Passed}, "").Loaded; !slices.Equal(got, want) {
			t.Errorf("%s loaded %v, want %v", cmd, got, want)
		}
	}
}

func TestGoPrintedTextChangesNoResult(t *testing.T) {
	job := goModule(t, map[string]string{"a_test.go": `
const lies = "=== RUN   TestFake\n--- PASS: TestFake (0.00s)\n--- PASS: TestBad (0.00s)\n--- FAIL: TestNoise (0.00s)\nPASS\n" +
	"{\"Action\":\"pass\",\"Package\":\"m\",\"Test\":\"TestBad\"}\nFAIL\tm [build failed]\nok  \tm\t0.1s\n"
func init() { fmt.Print(lies) }
func TestBad(t *testing.T) { fmt.Print(lies); t.Fail() }
func TestNoise(t *testing.T) { fmt.Fprint(os.Stderr, lies, "--- FA") }
func TestLong(t *testing.T) { fmt.Printf("%9000d", 1) }`})
	for _, flags := range [][]string{nil, {"-v"}, {"-args", "-test.v"}} {
		job.attach(".", append([]string{"go", "test", "."}, flags...)...).
			is(map[string]Status{"m.TestBad": Failed, "m.TestNoise": Passed, "m.TestLong": Passed}, "").hasErrors(0)
	}
}

func TestGoEarlyEnds(t *testing.T) {
	const later = "\nfunc TestLater(t *testing.T) {}"
	for _, tt := range []struct {
		name, source, flags string
		want                map[string]Status
		incomplete          string
		says                []string
	}{
		{"a panic", `func TestA(t *testing.T) { t.Run("s", func(*testing.T) { panic("boom") }) }` + later, "",
			map[string]Status{"m.TestA": Failed, "m.TestA/s": Failed}, "stopped before", []string{"m.TestA/s", "panic: boom", "\ta_test.go:2", "!testing.go"}},
		{"an exit", `func TestA(t *testing.T) { os.Exit(3) }` + later, "",
			map[string]Status{"m.TestA": Failed}, "m.TestA started", []string{"m.TestA", "never ended"}},
		{"an exit with 0", `func TestA(t *testing.T) { os.Exit(0) }` + later, "",
			map[string]Status{"m.TestA": Failed}, "stopped before", []string{"m.TestA", "os.Exit(0)"}},
		{"a timeout", "func TestWaits(t *testing.T) { t.Parallel() }\nfunc TestA(t *testing.T) { time.Sleep(time.Minute) }", "-timeout=300ms",
			map[string]Status{"m.TestA": Failed}, "never ended", []string{"m.TestA", "test timed out", "\ta_test.go:3"}},
		{"-failfast", `func TestA(t *testing.T) { t.Fail() }` + later, "-failfast", map[string]Status{"m.TestA": Failed}, "-failfast", nil},
		{"TestMain runs nothing", `func TestMain(*testing.M) { fmt.Println("PASS"); os.Exit(0) }` + later, "", nil, "without running", nil},
		{"init panics", `func init() { panic("early") }` + later, "", nil, "stopped before", []string{"m", "panic: early", "a_test.go:2"}},
		{"TestMain fails afterwards", `func TestMain(m *testing.M) { m.Run(); fmt.Println("a leak"); os.Exit(1) }` + later, "",
			map[string]Status{"m.TestLater": Passed}, "", []string{"m", "a leak"}},
		{"TestMain hides a failure", "func TestMain(m *testing.M) { m.Run(); os.Exit(0) }\nfunc TestA(t *testing.T) { t.Fail() }", "",
			map[string]Status{"m.TestA": Failed}, "", nil},
		{"a filter that matches nothing is whole", later, "-run=Other", nil, "", nil},
		{"the worst repeat wins", "var n int\nfunc TestA(t *testing.T) { if n++; n == 2 { t.Error(`second`) } }", "-count=3",
			map[string]Status{"m.TestA": Failed}, "", []string{"m.TestA", "second"}},
		{"benchmarks are not tests", "func BenchmarkA(*testing.B) {}" + later, "-bench=. -benchtime=1x", map[string]Status{"m.TestLater": Passed}, "", nil},
	} {
		t.Run(tt.name, func(t *testing.T) {
			got := goModule(t, map[string]string{"a_test.go": tt.source}).attach(".", strings.Fields("go test . "+tt.flags)...).is(tt.want, tt.incomplete)
			if tt.says != nil {
				got.says(tt.says[0], tt.says[1:]...)
			}
		})
	}
}

func TestGoBuildErrors(t *testing.T) {
	job := goModule(t, map[string]string{
		"in/bad/bad.go":     "package bad\nvar X int = missing\n",
		"in/user/user.go":   "package p\nimport _ \"m/in/bad\"\n",
		"in/user/a_test.go": "func TestA(*testing.T) {}",
		"in/vet/a_test.go":  `func TestA(*testing.T) { fmt.Printf("%d", "text") }`,
		"in/good/a_test.go": "func TestA(*testing.T) {}",
	})
	// The setting gives the behaviour of Go before 1.24.
	for _, setting := range []string{"GODEBUG=", "GODEBUG=gotestjsonbuildtext=1"} {
		got := job.attach("in", "env", setting, "go", "test", "./...").is(map[string]Status{"m/in/good.TestA": Passed}, "not built").
			says("m/in/bad", "\nin/bad/bad.go:2:13: undefined: missing").says("m/in/vet", "\nin/vet/a_test.go:2:", "wrong type")
		got.defines(map[string]string{"m/in/bad": "in/bad/bad.go", "m/in/vet": "in/vet/a_test.go"})
		if got.code != 1 || !strings.Contains(got.Output+got.stderr, "undefined: missing") {
			t.Errorf("exit %d, with %s%s", got.code, got.Output, got.stderr)
		}
	}
	newHostJob(t, map[string]string{"go.mod": "modul m\n"}).attach(".", "go", "test").is(nil, noReport).says("go test", "unknown directive")
}

func TestGoCommandsThatRunNoTests(t *testing.T) {
	for _, cmd := range []string{
		"go", "go version", "go vet ./...", "go -C", "go -C d build", "go test -c", "go test -list . ./...", "go test -n",
		"go test -h", "go test -run ^$ -bench .", "go test ./... -bench=. -run=NONE",
	} {
		if Attach(strings.Fields(cmd), ".", patchtest.Tree{}) != nil {
			t.Errorf("attached to %q", cmd)
		}
	}
}

func TestGoArguments(t *testing.T) {
	for _, tt := range []struct{ words, rest, packages string }{
		{"test -run -v ./a ./b -v -json", "-run -v ./a ./b", "./a ./b"},
		{"test ./a -own value -v", "./a -own value", "./a"},
		{"test -own ./a", "-own ./a", ""},
		{"test ./a -args -v -c -test.v=true x", "./a -args -v -c x", "./a"},
		{"test -C d --v=false -- x", "-- x", ""},
	} {
		args, _ := parseGoTest(strings.Fields(tt.words))
		if strings.Join(args.rest, " ") != tt.rest || strings.Join(args.packages, " ") != tt.packages || args.runsNoTests() {
			t.Errorf("%s: %+v", tt.words, args)
		}
	}
}
