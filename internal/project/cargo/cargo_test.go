package cargo

import (
	"flag"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"crosscheck/internal/patch/patchtest"
	"crosscheck/internal/project"
	"crosscheck/internal/rig"
)

func init() { _ = flag.Set("rapid.seed", "1") }

type files patchtest.Tree

func treeOf(f files) *project.Tree { return project.NewTree(patchtest.Tree(f)) }

func (f files) with(more files) files {
	all := maps.Clone(f)
	maps.Copy(all, more)
	return all
}

// replacing changes the text in every file.
func (f files) replacing(old, text string) files {
	all := files{}
	for name := range f {
		all[name] = strings.ReplaceAll(f[name], old, text)
	}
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

var sample = files{
	"w/Cargo.toml": `[workspace]
members = ["crates/*"]
exclude = ["crates/apart"]
resolver = "2"
[workspace.package]
version = "0.3.1"
edition = "2021"
[workspace.dependencies]
base = { path = "crates/base", version = "0.3.1" }
dep = "1.2"
`,
	"w/Cargo.lock": `version = 4
[[package]]
name = "app"
version = "0.3.1"
dependencies = ["base 0.3.1", "dep"]
[[package]]
name = "base"
version = "0.3.1"
[[package]]
name = "dep"
version = "1.2.0"
source = "registry+https://packages.test/index"
checksum = "aa"
`,
	"w/crates/app/Cargo.toml": `[package]
name = "app"
description = "An app"
version.workspace = true
edition.workspace = true
[dependencies]
base = { workspace = true, features = ["fast"] }
dep.workspace = true
[target.'cfg(unix)'.dev-dependencies]
far = { path = "../../../far" }
[[bin]]
name = "app"
path = "main.rs"
`,
	"w/crates/app/main.rs":      "#[test] fn a() {}",
	"w/crates/base/Cargo.toml":  "[package]\nname = 'base'\nversion = '0.3.1'\nlinks = 'z'\n[features]\nfast = []\n",
	"w/crates/base/src/lib.rs":  "pub fn f() {}",
	"w/crates/apart/Cargo.toml": "[package]\nname = 'apart'\n",
	"w/crates/apart/tests/a.rs": "",
	"far/Cargo.toml":            "[package]\nname = 'far'\nversion = '2.0.0'\n",
}

func TestWorkspace(t *testing.T) {
	suites := sample.detect()
	app, test := suites["w/crates/app"], []string{"cargo", "test", "--no-fail-fast"}
	equal(t, "folders", slices.Sorted(maps.Keys(suites)), []string{"far", "w", "w/crates/apart", "w/crates/app", "w/crates/base"})
	equal(t, "the problem", app.RecipeProblem, nil)
	equal(t, "Cmd", app.Cmd, test)
	equal(t, "Detected", app.Detected, []string{"cargo test, from w/crates/app/Cargo.toml", "a workspace, from w/Cargo.toml", "cargo fetch, from w/Cargo.lock"})
	equal(t, "Uses", app.Uses, []string{"far", "w/Cargo.lock", "w/Cargo.toml", "w/crates/base"})
	for _, dir := range []string{"w", "w/crates/base"} {
		equal(t, dir+"'s recipe", suites[dir].Recipe, app.Recipe)
		equal(t, dir+"'s command", suites[dir].Cmd, []string(nil))
	}
	equal(t, "an excluded package's command", suites["w/crates/apart"].Cmd, test)
	equal(t, "an excluded package's recipe", suites["w/crates/apart"].Recipe, suites["far"].Recipe)
	equal(t, "with no dependencies, Install", suites["far"].Recipe.Install, []string(nil))

	tree := treeOf(sample.with(files{"w/docs/a.md": ""}))
	for dir, want := range map[string]string{"w/crates/base/src": ".", "w/crates/apart/tests": "w/crates/apart", "w/docs": "w/docs"} {
		equal(t, "the top of "+dir, Detector{}.Top(tree, dir), want)
	}
}

func TestCargoAcceptsTheCutManifests(t *testing.T) {
	unlocked := maps.Clone(sample)
	delete(unlocked, "w/Cargo.lock")
	for _, tree := range []files{sample, unlocked} {
		recipe, dir := tree.detect()["w"].Recipe, t.TempDir()
		for name, file := range recipe.Files {
			rig.Write(t, dir, files{name: string(file.Data)})
		}
		cargo := rig.Command(t, rig.Rust, dir, filepath.Join(dir, recipe.Dir), "cargo", "metadata", "--offline", "--no-deps", "--format-version=1")
		if out, err := cargo.CombinedOutput(); err != nil || !strings.Contains(string(out), `"req":"^1.2"`) {
			t.Errorf("%v: %s", err, out)
		}
	}
}

func TestWhatAltersTheRecipe(t *testing.T) {
	before := sample.detect()["w"].Recipe.Hash()
	for _, tt := range []struct {
		name   string
		tree   files
		alters bool
	}{
		{"a release", sample.replacing("0.3.1", "0.4.0"), false},
		{"a description", sample.replacing("An app", "The app"), false},
		{"CRLF and a BOM", sample.replacing("\n", "\r\n").replacing("[workspace]", "\ufeff[workspace]"), false},
		{"lints and a bare feature", sample.replacing("fast = []\n", "fast = []\nnew = []\n[lints.rust]\nunsafe_code = 'forbid'"), false},
		{"a longer spelling", sample.replacing(`dep = "1.2"`, `dep = { version = "1.2" }`), false},
		{"an alias", sample.with(files{".cargo/config.toml": "[alias]\nx = 'test'"}), false},
		{"a requirement", sample.replacing(`"1.2"`, `"1.3"`), true},
		{"a locked version", sample.replacing("1.2.0", "1.2.1"), true},
		{"a checksum", sample.replacing(`"aa"`, `"bb"`), true},
		{"a dependency's feature", sample.replacing("dep.workspace = true", "dep = { workspace = true, features = ['x'] }"), true},
		{"a dependency outside the workspace", sample.replacing("'2.0.0'", "'2.0.0'\n[dependencies]\nx = '1'"), true},
		{"a patch", sample.replacing(`dep = "1.2"`, "dep = '1.2'\n[patch.crates-io]\ndep = { git = 'https://packages.test/dep' }"), true},
		{"a registry", sample.with(files{".cargo/config.toml": "[registries.own]\nindex = 'sparse+https://packages.test/'"}), true},
		{"a toolchain", sample.with(files{"rust-toolchain": "1.80.1\n"}), true},
	} {
		suite := tt.tree.detect()["w"]
		equal(t, tt.name, suite.Recipe.Hash() != before, tt.alters)
		equal(t, tt.name, suite.RecipeProblem, nil)
	}
}

func TestOrderAndCommentsLeaveTheRecipeAlone(t *testing.T) {
	sections := []string{"[package]\nname = 'a'", "[dependencies.b]\nversion = '1'", "[dependencies.c]\ngit = 'x'", "[features]\nf = ['b/x', 'c/y']"}
	want := files{"Cargo.toml": strings.Join(sections, "\n")}.detect()["."].Recipe.Hash()
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.Permutation(sections).Draw(t, "sections"), rapid.SampledFrom([]string{"\n", " # why\r\n\r\n"}).Draw(t, "gap"))
		if (files{"Cargo.toml": text}).detect()["."].Recipe.Hash() != want {
			t.Fatalf("the recipe differs for %q", text)
		}
	})
}

func TestVendored(t *testing.T) {
	suites := sample.with(files{
		"w/.cargo/config.toml":              "[source.crates-io]\nreplace-with = 'v'\n[source.v]\ndirectory = 'copies'",
		"w/copies/dep/Cargo.toml":           "[package]\nname = 'dep'",
		"w/copies/dep/.cargo-checksum.json": "{}",
	}).detect()
	equal(t, "the recipe", suites["w/crates/app"].Recipe, suites["far"].Recipe)
	equal(t, "uses the copies", slices.Contains(suites["w/crates/app"].Uses, "w/copies"), true)
	equal(t, "suites", len(suites), len(sample.detect()))
}

func TestToolchain(t *testing.T) {
	for _, tt := range []struct{ file, text, version, install string }{
		{"rust-toolchain.toml", "[toolchain]\nchannel = '1.80'\ncomponents = ['clippy']", "1.80", ""},
		{"rust-toolchain", "[toolchain]\nchannel = 'stable'", "", ""},
		{"far/rust-toolchain", "1.75.0-x86_64-unknown-linux-gnu\r\n", "1.75.0", ""},
		{"rust-toolchain", "nightly-2025-01-02", "", "install_toolchain 'nightly-2025-01-02'"},
		{".tool-versions", "rust 1.81.0", "1.81.0", ""},
		{"far/Cargo.toml", "[package]\nname = 'far'\nrust-version = '1.60'", "", ""},
	} {
		recipe := sample.with(files{tt.file: tt.text}).detect()["far"].Recipe
		equal(t, tt.text, []string{recipe.Version, strings.Join(recipe.Install, "")}, []string{tt.version, tt.install})
	}
}

func TestProblemsNameTheirCause(t *testing.T) {
	for want, tree := range map[string]files{
		"w/Cargo.toml:4":         sample.replacing(`resolver = "2"`, "resolver"),
		"w/Cargo.lock:1":         sample.replacing("version = 4", "<<<<<<< HEAD"),
		"neither a package":      sample.with(files{"w/crates/base/Cargo.toml": "package = 1"}),
		`path "../../../../far"`: sample.replacing("../far", "../../far"),
		`path "gone"`:            sample.replacing(`"crates/*"`, `"crates/*", "gone"`),
		"nests over":             sample.replacing("dep.workspace", strings.Repeat("dep.", 100)+"workspace"),
		"asks for Rust":          sample.with(files{"rust-toolchain": "1.80; true"}),
	} {
		if err := tree.detect()["w/crates/app"].RecipeProblem; err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the problem is %v, want %q", err, want)
		}
	}
}
