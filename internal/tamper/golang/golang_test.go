package golang

import (
	"flag"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"crosscheck/internal/patch/patchtest"
	"crosscheck/internal/project"
	"crosscheck/internal/runner"
	"crosscheck/internal/tamper"
)

func init() { _ = flag.Set("rapid.seed", "1") }

type files = patchtest.Tree

func sceneOf(f, change files) tamper.Scene {
	changed := f.With(change)
	return tamper.Scene{Trusted: project.NewTree(f), Changed: project.NewTree(changed), Paths: change.Paths(), Suite: project.Suite{Dir: "."}}
}

func importing(paths ...string) string {
	return "package p\nimport (\"" + strings.Join(paths, `"; "`) + "\")\n"
}

const (
	takesT   = "package p\nimport \"testing\"\nfunc F(t *testing.T) {}\n"
	manifest = "module m\n\ngo 1.22\n\nrequire (\n\ta.test/assert v1.0.0\n\ta.test/lib v1.0.0\n)\n"
)

var sample = files{
	"go.mod": manifest,
	"a.go":   importing("a.test/lib", "m/internal/used", "m/mocks/live", "m/testdata/live"),
	"a_test.go": importing("testing", "a.test/assert", "a.test/lib/sub", "m/internal/check", "m/internal/must", "m/internal/calc", "m/hooks/test", "m/mocks", "m/leaf") +
		"func TestA(t *testing.T) { check.Equal(t, len(calc.X), helper()) }\nfunc helper() int { return 0 }\n",
	"testing.go": takesT, "latest.go": "package p\nimport \"testing\"\nvar b = testing.Testing()\n",
	"internal/check/a.go": "package check", "internal/must/a.go": takesT, "internal/must/a_test.go": takesT,
	"internal/calc/a.go": "package calc", "internal/used/a.go": takesT, "leaf/a.go": "package leaf", "leaf/a.s": "",
	"hooks/test/a.go": takesT, "hooks/test/a_test.go": takesT, "mocks/a.go": "package mocks", "mocks/live/a.go": "package live",
	"pkg/testutil/a.go": "package testutil", "tests/steps.go": "package tests", "tests/a_test.go": takesT,
	"testdata/a.go": "package a", "testdata/live/a.go": "package live", "notes.txt": "",
	"vendor/modules.txt": "", "vendor/a.test/assert/a.go": "", "vendor/a.test/lib/sub/a.go": "",
}

func TestRoles(t *testing.T) {
	role := Language{}.Roles(sceneOf(sample, files{
		"b.go": importing("m/internal/must", "a.test/assert"), "internal/check/new.go": "package check",
		"_old/a.go": "package p", "tests/go.mod": "module t", "tool/go.mod": "module t", "tool/a.go": "package main", "internal/testhelpers/a.go": "package p",
	}))
	for want, names := range map[tamper.Role]string{
		tamper.Test: `a_test.go testing.go internal/check/a.go internal/check/new.go internal/must/a.go mocks/a.go pkg/testutil/a.go
			tests/steps.go vendor/a.test/assert/a.go internal/testhelpers/a.go`,
		tamper.Source: `a.go b.go latest.go internal/calc/a.go internal/used/a.go leaf/a.go leaf/a.s hooks/test/a.go mocks/live/a.go
			testdata/live/a.go vendor/a.test/lib/sub/a.go vendor/modules.txt tool/a.go`,
		tamper.Data: "testdata/a.go _old/a.go", tamper.Settings: "tests/go.mod", tamper.Shared: "go.mod tool/go.mod", tamper.Undecided: "notes.txt",
	} {
		for _, name := range strings.Fields(names) {
			if got := role(name); got != want {
				t.Errorf("%s has role %d, want %d", name, got, want)
			}
		}
	}
}

func TestRestore(t *testing.T) {
	for _, tt := range []struct{ name, file, text, want string }{
		{"a new version needs nothing", "go.mod", strings.ReplaceAll(manifest, "v1.0.0", "v1.1.0"), ""},
		{"a later Go needs nothing", "go.mod", strings.Replace(manifest, "1.22", "1.24", 1), ""},
		{"the source's library can be replaced", "go.mod", manifest + "replace a.test/lib => ./fork\nignore node_modules\n", ""},
		{"the tests' cannot", "go.mod", manifest + "\nreplace a.test/assert => ./fork\n", manifest},
		{"tests cannot be ignored", "go.mod", manifest + "\nignore ./tests\n", manifest},
		{"loops keep their variables", "go.mod", strings.Replace(manifest, "1.22", "1.21", 1), manifest},
		{"a workspace can be added", "go.work", "go 1.22\n\nuse .\n", ""},
		{"but no member for the tests' library", "go.work", "go 1.22\n\nuse .\n\nuse ./fork\n", "go 1.22\n\nuse .\n"},
		{"a builtin that tests use is renamed", "b.go", "package p\nfunc len(s S) int { return S{len: len(s)}.len }", "package p\nfunc len_ofSource(s S) int { return S{len: len_ofSource(s)}.len }"},
		{"so is a helper of theirs", "b.go", "package p\nvar helper, max = 1, 2", "package p\nvar helper_ofSource, max = 1, 2"},
		{"a local name is no clash", "b.go", "package p\nfunc f(len int) int { return len }", ""},
	} {
		t.Run(tt.name, func(t *testing.T) {
			got, differs := Language{}.Restore(sceneOf(sample, files{tt.file: tt.text, "fork/go.mod": "module a.test/assert"}), tt.file)
			if differs != (tt.want != "") || differs && string(got) != tt.want {
				t.Errorf("got %v and\n%s", differs, got)
			}
		})
	}
}

const located = "package p\n// Doc.\nfunc TestA(t *testing.T) { a() }\nfunc (s *S) TestM() { m() }\nfunc Example_b() {}\n"

func TestLocate(t *testing.T) {
	for name, want := range map[string]string{
		"a.test/Tests.v2/p.TestA": "func TestA(t *testing.T) { a() }", "m.TestA/x.Example_b": "func TestA(t *testing.T) { a() }",
		"m.TestA/TestM/x": "func (s *S) TestM() { m() }", "m.Example_b": "func Example_b() {}", "m.TestAB": "", "m.TestM": "", "m": "",
	} {
		if span, found := (Language{}).Locate([]byte(located), runner.Test{Name: name}); found != (want != "") || located[span.Start:span.End] != want {
			t.Errorf("%s: %v, %q", name, found, located[span.Start:span.End])
		}
	}
}

func TestDamagedFilesAreRead(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		name := rapid.SampledFrom([]string{"a_test.go", "a.go", "go.mod"}).Draw(t, "name")
		cut := rapid.IntRange(0, len(sample[name])).Draw(t, "cut")
		text := sample[name][:cut] + rapid.StringOfN(rapid.RuneFrom([]rune("(){}\"\n/*a")), 0, 4, -1).Draw(t, "damage")
		scene := sceneOf(sample, files{name: text})
		if role := (Language{}).Roles(scene); role("a_test.go") != tamper.Test || role("internal/check/a.go") != tamper.Test {
			t.Fatal("a change decided a trusted file's role")
		}
		Language{}.Restore(scene, name)
		if span, _ := (Language{}).Locate([]byte(text), runner.Test{Name: "m.TestA"}); span.Start > span.End || span.End > len(text) {
			t.Fatalf("%v is outside the text", span)
		}
	})
}
