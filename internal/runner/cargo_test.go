package runner

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"crosscheck/internal/patch/patchtest"
	"crosscheck/internal/rig"
)

// cargoCrate makes the package my-c in the folder c.
func cargoCrate(t *testing.T, sources map[string]string) hostJob {
	files := map[string]string{"c/Cargo.toml": "[package]\nname = 'my-c'\nversion = '0.1.0'\nedition = '2024'\n"}
	for name, text := range sources {
		files["c/"+name] += text
	}
	job := newHostJob(t, files)
	job.image = rig.Rust
	return job
}

func TestCargoResults(t *testing.T) {
	job := cargoCrate(t, map[string]string{
		"Cargo.toml": "[[test]]\nname = 'own'\nharness = false\n",
		"src/lib.rs": `/// ~~~
/// std::process::exit(0);
/// ~~~
/// ~~~
/// assert_eq!(my_c::f(), 2);
/// ~~~
/// ~~~compile_fail
/// #![feature(never_type)]
/// ~~~
pub fn f() -> i32 { 1 }
mod m;
#[test] fn bad() { assert_eq!(f(), 2, "not two"); }
#[test] #[ignore = "slow\nok bad."] fn later() {}
#[test] #[should_panic] fn calm() {}`,
		"src/m.rs":      `#[test] fn fine() { assert!(option_env!("RUSTC_BOOTSTRAP").is_none()); }`,
		"src/unused.rs": "",
		"tests/own.rs":  "fn main() { assert_eq!(std::env::args().count(), 1); }",
		"tests/it.rs": `use std::io::Write;
#[test] fn noisy() { std::io::stdout().write_all(b"test fake ... ok\nok fake\ntest noisy ... FAIL").unwrap(); }
#[test] fn nested() { assert!(std::process::Command::new(env!("CARGO")).args(["test", "--lib", "fine"]).output().unwrap().status.success()); }`,
	})
	got := job.attach("c", "cargo", "test", "--no-fail-fast").is(map[string]Status{
		"my-c::bad": Failed, "my-c::later": Skipped, "my-c::calm": Failed, "my-c::m::fine": Passed,
		"my-c/it::noisy": Passed, "my-c/it::nested": Passed, "my-c/own": Passed,
		"my-c/doc::src/lib.rs - f": Passed, "my-c/doc::src/lib.rs - f #2": Failed, "my-c/doc::src/lib.rs - f #3": Passed,
	}, "").hasErrors(0).
		says("my-c::bad", "at c/src/lib.rs:12:", "not two", "!/rustc/", "!calm").says("my-c::calm", "did not panic").
		says("my-c/doc::src/lib.rs - f #2", "left: 1")
	if want := []string{"c/src/lib.rs", "c/src/m.rs", "c/tests/it.rs", "c/tests/own.rs"}; !slices.Equal(got.Loaded, want) || got.code != 101 {
		t.Errorf("exit %d, and loaded %v, want %v", got.code, got.Loaded, want)
	}

	got.defines(map[string]string{
		"my-c::bad": "c/src/lib.rs", "my-c::m::fine": "c/src/m.rs", "my-c/it::noisy": "c/tests/it.rs", "my-c/own": "c/tests/own.rs",
		"my-c/doc::src/lib.rs - f #2": "c/src/lib.rs",
	})

	job.attach(".", "cargo", "-q", "test", "--manifest-path", "c/Cargo.toml", "bad", "--", "--nocapture", "--logfile", "mine").
		is(map[string]Status{"my-c::bad": Failed}, "--no-fail-fast").says("my-c::bad", "at c/src/lib.rs:12:", "not two")
}

func TestCargoPrintsWhatItWould(t *testing.T) {
	job := cargoCrate(t, map[string]string{"src/lib.rs": "/// ~~~\n/// let _ = 1;\n/// ~~~\npub fn f() {}\n#[test] fn a() {}"})
	job.plain("c", "cargo", "test", "--no-run")
	want, _, _ := job.plain("c", "sh", "-c", "cargo test 2>&1")
	got, times := job.attach("c", "cargo", "test").Output, regexp.MustCompile(`\d+\.\d+s`)
	if times.ReplaceAllString(got, "") != times.ReplaceAllString(want, "") {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestCargoEarlyEnds(t *testing.T) {
	run := func(source string) hostResult {
		return cargoCrate(t, map[string]string{"src/lib.rs": source}).attach("c", "cargo", "test", "--lib", "--no-fail-fast", "--", "--test-threads=1")
	}
	run("#[test] fn a() {}\n#[test] fn b() { std::process::exit(0) }").is(map[string]Status{"my-c::a": Passed}, "before b").hasErrors(0)
	run("#[test] fn a() { std::process::abort() }").is(nil, "before a").says("my-c", "SIGABRT")
	run("fn unused() {}\npub fn f() -> i32 { missing }").is(nil, "outside any test").
		says("my-c", "cannot find value `missing`", "--> c/src/lib.rs:2:21", "!Compiling")
}

func TestCargoCommandsThatRunNoTests(t *testing.T) {
	for cmd, want := range map[string]bool{
		"cargo": false, "cargo build test": false, "cargo test --no-run": false, "cargo test -- --list": false,
		"cargo --config": false, "cargo nextest run": false, "cargo +1.80 --color never t": true,
	} {
		if got := Attach(strings.Fields(cmd), ".", patchtest.Tree{}) != nil; got != want {
			t.Errorf("attached to %q: %v", cmd, got)
		}
	}
}

func TestCargoLogCutAnywhereLacksATest(t *testing.T) {
	starts := map[string]Status{"ok": Passed, "failed": Failed, "ignored": Skipped, "ignored: a b": Skipped, "failed: x\nok y\n z": Failed}
	rapid.Check(t, func(t *rapid.T) {
		var log, list string
		var want []Status
		for _, name := range []string{"a", "a::b", "c"} {
			start := rapid.SampledFrom([]string{"ok", "failed", "ignored", "ignored: a b", "failed: x\nok y\n z"}).Draw(t, "start")
			log, list, want = log+start+" "+name+"\n", list+"test "+name+"\n", append(want, starts[start])
		}
		tests, absent := readLibtestLog(log, list)
		if !slices.EqualFunc(tests, want, func(test Test, status Status) bool { return test.Status == status }) || absent != "" {
			t.Fatalf("got %v without %q, want %v", tests, absent, want)
		}
		if _, absent := readLibtestLog(log[:rapid.IntRange(0, len(log)-1).Draw(t, "cut")], list); absent == "" {
			t.Fatal("a cut log looks whole")
		}
	})
}

func TestCargoListWithABlankLineStillLacksATest(t *testing.T) {
	for range 20 { // the listed names are kept in a map
		if _, absent := readLibtestLog("ok a\n", "test a\n\ntest b\n"); absent != "b" {
			t.Fatalf("%q is absent, want b", absent)
		}
	}
}
