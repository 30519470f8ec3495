package node

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/Masterminds/semver/v3"
	"pgregory.net/rapid"

	"crosscheck/internal/project"
	"crosscheck/internal/rig"
)

var single = files{
	"package.json":      `{"name": "app", "version": "1.0.0", "scripts": {"test": "jest", "postinstall": "patch-package"}, "dependencies": {"a": "1", "b": "file:b.tgz"}}`,
	"package-lock.json": `{"name": "app", "version": "1.0.0", "packages": {"": {"version": "1.0.0", "license": "MIT"}, "node_modules/a": {"version": "1.0.0"}}}`,
	".npmrc":            "# why\nlegacy-peer-deps=true\ninstall-links=false\n",
	"patches/a+1.patch": "old", "b.tgz": "old", "index.js": "",
}

var pnpmRepo = files{
	"package.json": `{}`, "p/a/package.json": `{"name": "a", "version": "1.0.0", "dependencies": {"x": "catalog:"}}`,
	pnpmWorkspaceFile: "packages: [p/*]\ncatalog: {x: ^1}\npatchedDependencies: {x: fix/x.patch}\n", "fix/x.patch": "old", "pnpm-lock.yaml": "lockfileVersion: '9.0'\n",
}

var berryRepo = files{
	"package.json": `{"dependencies": {"x": "patch:x@npm%3A1#~/.yarn/patches/x.patch", "lib": "file:lib"}}`, "lib/package.json": "{}", "lib/index.js": "old",
	".yarnrc.yml": "plugins: [{path: .yarn/plugins/p.cjs}]\n", ".yarn/plugins/p.cjs": "old", ".yarn/patches/x.patch": "old",
}

func TestRecipeChangesWithWhatIsInstalledAndNothingElse(t *testing.T) {
	saved := files{}
	for _, name := range []string{"package.json", "package-lock.json", ".npmrc"} {
		saved[name] = "\ufeff" + strings.ReplaceAll(strings.ReplaceAll(single[name], ", ", ",\n"), "\n", "\r\n")
	}
	ranged := monorepo.edit("packages/app/package.json", `"*"`, `"^1"`)
	bump := func(f files) files {
		return f.edit("packages/lib/package.json", "1.0.0", "2.0.0").edit("package-lock.json", "1.0.0", "2.0.0")
	}
	for _, tt := range []struct {
		name          string
		before, after files
		changes       bool
	}{
		{"source", single, single.with(files{"index.js": "1", "new.test.js": ""}), false},
		{"a linter's settings", single, single.edit("package.json", `"name"`, `"eslintConfig": {}, "description": "d", "name"`), false},
		{"a script", single, single.edit("package.json", `"jest"`, `"jest -i", "prepare": "tsc"`), false},
		{"its own version", single, single.edit("package.json", "1.0.0", "2.0.0").edit("package-lock.json", `"1.0.0", "license": "MIT"`, `"2.0.0"`), false},
		{"a BOM and CRLF", single, single.with(saved), false},
		{"comments and order", single, single.with(files{".npmrc": "install-links = false\nsave-exact=true\nlegacy-peer-deps=true"}), false},
		{"a member's version that nothing asks for", monorepo, bump(monorepo), false},
		{"pnpm's comments", pnpmRepo, pnpmRepo.edit(pnpmWorkspaceFile, "catalog:", "# shared\ncatalog:").edit("p/a/package.json", "1.0.0", "1.1.0"), false},

		{"a member's version that a range asks for", ranged, bump(ranged), true},
		{"a dependency", single, single.edit("package.json", `"a": "1"`, `"a": "2"`), true},
		{"an override", single, single.edit("package.json", `"name"`, `"overrides": {"c": "1"}, "name"`), true},
		{"the lock file", single, single.edit("package-lock.json", `a": {"version": "1.0.0"`, `a": {"version": "1.0.1"`), true},
		{"a registry", single, single.edit(".npmrc", "# why", "registry=https://example.test"), true},
		{"a patch", single, single.with(files{"patches/a+1.patch": "new"}), true},
		{"patches no longer applied", single, single.edit("package.json", "patch-package", "true"), true},
		{"an archive", single, single.with(files{"b.tgz": "new"}), true},
		{"the toolchain", single, single.with(files{".nvmrc": "20"}), true},
		{"a new member", monorepo, monorepo.with(files{"packages/new/package.json": `{"name": "new"}`}), true},
		{"a catalog", pnpmRepo, pnpmRepo.edit(pnpmWorkspaceFile, "^1", "^2"), true},
		{"pnpm's patch", pnpmRepo, pnpmRepo.with(files{"fix/x.patch": "new"}), true},
		{"pnpm's hooks", pnpmRepo, pnpmRepo.with(files{".pnpmfile.cjs": "1"}), true},
		{"Yarn's plugin", berryRepo, berryRepo.with(files{".yarn/plugins/p.cjs": "new"}), true},
		{"Yarn's patch", berryRepo, berryRepo.with(files{".yarn/patches/x.patch": "new"}), true},
		{"a folder that Yarn packs", berryRepo, berryRepo.with(files{"lib/index.js": "new"}), true},
	} {
		before, after := tt.before.suite(t, "."), tt.after.suite(t, ".")
		if changed := before.Recipe.Hash() != after.Recipe.Hash(); changed != tt.changes || after.RecipeProblem != nil {
			t.Errorf("%s: changed = %v, problem = %v", tt.name, changed, after.RecipeProblem)
		}
	}
}

func TestMembersShareOneRecipe(t *testing.T) {
	want := monorepo.suite(t, ".").Recipe.Hash()
	for _, suite := range monorepo.detect() {
		if suite.Recipe.Hash() != want {
			t.Errorf("%s has a recipe of its own", suite.Dir)
		}
	}
}

func TestNothingToInstallIsAnEmptyRecipe(t *testing.T) {
	tree := files{"package.json": `{"packageManager": "pnpm@9.0.0", "scripts": {"test": "node --test"}}`, "yarn.lock": "", "package-lock.json": "{}"}
	if suite := tree.suite(t, "."); suite.Recipe.Hash() != (project.Recipe{Language: project.Node}).Hash() || suite.Cmd[0] != "npm" {
		t.Errorf("%q needs %s", suite.Cmd, script(suite.Recipe))
	}
	wantInOrder(t, script(tree.edit("package.json", "node --test", "pnpm run unit").suite(t, ".").Recipe), "'pnpm' '9.0.0'")
	given := Detector{}.Detect(treeOf(tree), project.Choices{Cmds: map[string][]string{".": {"npx", "jest"}}})
	wantInOrder(t, script(given[0].Recipe), "install_unlisted jest")
}

func TestLinkedFolderOutsideGetsItsOwnInstall(t *testing.T) {
	tree := files{
		"app/package.json": `{"dependencies": {"lib": "file:../lib", "self": "file:."}}`,
		"lib/package.json": `{"dependencies": {"a": "1", "app": "link:../app"}}`, "lib/package-lock.json": "{}",
	}
	wantInOrder(t, script(tree.suite(t, "app").Recipe), "cd '/sandbox/work/lib'", "npm ci", "npm install")
}

func TestRangeScriptAgreesWithSemver(t *testing.T) {
	// The library reads ^0, ^0.0 and the like otherwise than npm, so majors start at 1.
	ranges := rapid.StringMatching(`(\^|~|>=|<|>|<=|)[1-3](\.[0-2](\.[0-2])?)?( <[1-3]\.0\.0| \|\| \^[1-3]\.1\.0)?`)
	var cases [][2]string
	var want []bool
	for seed := range 500 {
		version, wanted := fmt.Sprintf("%d.%d.%d", 1+seed%3, seed/3%3, seed/9%3), ranges.Example(seed)
		constraints, err := semver.NewConstraint(wanted)
		if err != nil {
			t.Fatal(err)
		}
		cases, want = append(cases, [2]string{version, wanted}), append(want, constraints.Check(semver.MustParse(version)))
	}
	cases, want = append(cases, [2]string{"0.2.0", "^0.1.0"}, [2]string{"1.0.0", "latest"}, [2]string{"1.0.0", "*"}), append(want, false, false, true)
	here, _ := filepath.Abs(".")
	out, err := rig.Command(t, rig.Node, here, here, "node", "-p", "JSON.parse(process.argv[1]).map((c) => require('./tools/range.cjs').satisfies(...c)).join(' ')", string(canonicalJSON(cases))).Output()
	got := strings.Fields(string(out))
	if err != nil || len(got) != len(want) {
		t.Fatalf("%v: %s", err, out)
	}
	for i := range want {
		if got[i] != fmt.Sprint(want[i]) {
			t.Errorf("%q: got %s", cases[i], got[i])
		}
	}
}
