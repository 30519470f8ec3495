package node

import (
	"slices"
	"strings"
	"testing"

	"crosscheck/internal/project"
)

func TestCommands(t *testing.T) {
	const members = "packages/app: npm test; packages/lib: npm test; packages/other: npm test"
	rootScript := func(script string) files { return monorepo.edit("package.json", "npm test --workspaces", script) }
	for _, tt := range []struct {
		name string
		tree files
		want string
	}{
		{"no Node, no module", files{"main.go": "", "vendor/a/b.js": ""}, ""},
		{"the test script comes first", files{"package.json": `{"scripts": {"test": "tap"}, "devDependencies": {"jest": "1"}}`, "yarn.lock": ""}, ".: yarn test"},
		{"the placeholder is no script", files{"package.json": `{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}`}, ".:"},
		{"the one runner", files{"package.json": `{"devDependencies": {"vitest": "1"}}`, "pnpm-lock.yaml": ""}, ".: pnpm exec vitest run"},
		{"test files with no manifest", files{"a.test.js": nodeTestFile}, ".: node --test"},
		{"files that Node would miss are named", files{"src/a.spec.js": nodeTestFile}, ".: node --test ./src/a.spec.js"},
		{"another module's files are left out", files{"a.test.js": nodeTestFile, "web/package.json": "{}", "web/b.test.js": ""}, ".: node --test ./a.test.js; web:"},
		{"source alone is a module with no tests", files{"static/app.js": "", "static/app.test.js": ""}, ".:"},
		{"markers and samples are no modules", files{"package.json": "{}", "esm/package.json": `{"type": "module"}`, "test/bad/package.json": "{"}, ".:"},
		{"a root that only delegates", monorepo, ".:; " + members},
		{"a root runner with only members' tests", rootScript("vitest"), ".:; " + members},
		{"a root runner with tests of its own", rootScript("vitest").with(files{"test/a.js": ""}), ".: npm test; " + members},
		{"a root that runs members and more", rootScript("mocha && npm test -ws"), ".: npm test; packages/app:; packages/lib:; packages/other:"},
		{"a root runner for members with no script", files{
			"package.json": `{"workspaces": ["p/*"], "devDependencies": {"jest": "1"}}`, "p/a/package.json": "{}", "p/a/a.test.js": "",
		}, ".: npx jest; p/a:"},
		{"a pattern that would never finish", files{"package.json": `{"workspaces": ["` + strings.Repeat("{,}", 60) + `x"]}`, "a/package.json": "{}"}, ".:"},
		{"pnpm's patterns", files{
			pnpmWorkspaceFile: "packages: ['./p/**', '!p/no']", "p/a/b/package.json": "{}", "p/a/b/a.test.js": nodeTestFile, "p/no/package.json": "{}",
		}, ".:; p/a/b: node --test"},
	} {
		if got := tt.tree.commands(); got != tt.want {
			t.Errorf("%s: got %q, want %q", tt.name, got, tt.want)
		}
	}
	wantProblem(t, files{"package.json": `{"devDependencies": {"jest": "1", "vitest": "1"}}`}.suite(t, ".").CmdProblem, "jest or vitest")
}

func TestManagers(t *testing.T) {
	manifest := func(more string) string { return `{` + more + `"dependencies": {"a": "1"}}` }
	base := files{"package.json": manifest("")}
	for _, tt := range []struct {
		tree files
		want []string
	}{
		{files{}, []string{"npm install"}},
		{files{"package-lock.json": "{}"}, []string{"npm ci"}},
		{files{"pnpm-lock.yaml": "lockfileVersion: '6.0'\n"}, []string{"'pnpm' '8'", "pnpm install --frozen-lockfile"}},
		{files{"pnpm-lock.yaml": "lockfileVersion: '9.0'\n", "package.json": manifest(`"engines": {"pnpm": "^9"},`)}, []string{"'pnpm' '9'"}},
		{files{"yarn.lock": "# yarn lockfile v1\n"}, []string{"'yarn' '1'", "yarn install --frozen-lockfile"}},
		{files{"yarn.lock": "__metadata:\n  version: 8\n"}, []string{"'yarn' '4'", "yarn install --immutable"}},
		{files{".yarnrc.yml": "yarnPath: .yarn/y.cjs", ".yarn/y.cjs": ""}, []string{"/sandbox/work/.yarn/y.cjs", "--no-immutable"}},
		{files{"package.json": manifest(`"packageManager": "pnpm@9.1.0+sha512.ab",`), "yarn.lock": "", "package-lock.json": "{}"}, []string{"'pnpm' '9.1.0'", "--no-frozen-lockfile"}},
		{files{"package.json": manifest(`"packageManager": "yarn@https://example.test/y.js",`)}, []string{"'yarn' '1'"}},
	} {
		suite := base.with(tt.tree).suite(t, ".")
		if suite.RecipeProblem != nil {
			t.Errorf("%v: %v", tt.tree, suite.RecipeProblem)
		}
		wantInOrder(t, script(suite.Recipe), tt.want...)
	}

	both := base.with(files{"package-lock.json": "{}", "yarn.lock": ""})
	wantProblem(t, both.suite(t, ".").RecipeProblem, "npm or yarn", "package-lock.json and yarn.lock")
	chosen := Detector{}.Detect(treeOf(both), project.Choices{Managers: []string{"uv", "yarn"}})[0]
	if chosen.RecipeProblem != nil || !strings.Contains(script(chosen.Recipe), "yarn install") {
		t.Errorf("the choice of yarn gives %v and %s", chosen.RecipeProblem, script(chosen.Recipe))
	}
}

func TestBadInputIsNamed(t *testing.T) {
	wantProblem(t, files{"package.json": "{\n,}"}.suite(t, ".").RecipeProblem, "package.json:2", "repair it")
	wantProblem(t, monorepo.with(files{"packages/other/package.json": "[]"}).suite(t, "packages/lib").RecipeProblem, "packages/other/package.json")
	wantProblem(t, monorepo.with(files{"package-lock.json": "<<<<<<<"}).suite(t, ".").RecipeProblem, "package-lock.json:1")
	wantProblem(t, files{pnpmWorkspaceFile: "packages: ["}.suite(t, ".").RecipeProblem, pnpmWorkspaceFile)
	wantProblem(t, files{"package.json": `{"dependencies": {"a": "file:../a"}}`}.suite(t, ".").RecipeProblem, "outside the tree")
	wantProblem(t, files{"package.json": "{}", ".nvmrc": "22/../evil"}.suite(t, ".").RecipeProblem, ".nvmrc", "not a version")
}

func TestToolchains(t *testing.T) {
	engines := func(wanted string) files { return files{"package.json": `{"engines": {"node": "` + wanted + `"}}`} }
	for _, tt := range []struct {
		tree files
		want string
	}{
		{files{".nvmrc": "\ufeffv20.11.1\r\n"}, "20.11.1"}, {files{".node-version": "lts/Iron"}, "20"}, {files{".nvmrc": "lts/*"}, ""},
		{files{".tool-versions": "python 3\nnodejs 22.1.0"}, "22.1.0"}, {files{"package.json": `{"volta": {"node": "18.2.0"}}`}, "18.2.0"},
		{engines(">=18"), ""}, {engines("^18.17 || ^20"), "20"}, {engines("22.x"), "22"}, {engines("~20.9.0"), "20.9"},
		{engines("21.1.0"), "21.1.0"}, {engines(">= 25"), "26"}, {engines("nonsense"), ""}, {engines("20").with(files{".nvmrc": "22"}), "22"},
	} {
		if got := (files{"package.json": "{}"}).with(tt.tree).suite(t, ".").Recipe.Version; got != tt.want {
			t.Errorf("%v gives Node %q, want %q", tt.tree, got, tt.want)
		}
	}
}

func TestUses(t *testing.T) {
	tree := monorepo.with(files{"packages/lib/tsconfig.json": `{"extends": "../../config/base"}`, "config/base.json": "", "shared/a.js": "", "docs/a.md": ""})
	for dir, want := range map[string][]string{
		"packages/app": {"package-lock.json", "package.json", "packages/lib", "shared", "tsconfig.base.json"},
		"packages/lib": {"config/base.json", "package-lock.json", "package.json", "shared", "tsconfig.base.json"},
	} {
		if got := tree.suite(t, dir).Uses; !slices.Equal(got, want) {
			t.Errorf("%s uses %q, want %q", dir, got, want)
		}
	}
}

func TestDependenciesAreBuiltFirstWhereTheyLackAnEntry(t *testing.T) {
	if lines := monorepo.suite(t, "packages/app").Prepare; len(lines) > 0 {
		t.Errorf("with nothing to build, Prepare = %q", lines)
	}
	tree := monorepo.with(files{
		"package.json":                `{"workspaces": ["packages/*"], "scripts": {"prepare": "husky install"}}`,
		"packages/app/package.json":   `{"name": "app", "main": "dist/a.js", "dependencies": {"lib": "*"}, "scripts": {"build": "tsc", "postinstall": "node make.js"}}`,
		"packages/lib/package.json":   `{"name": "lib", "exports": {".": "./dist/a.js"}, "dependencies": {"other": "*"}, "scripts": {"build": "tsc"}}`,
		"packages/other/package.json": `{"name": "other", "bin": "dist/cli.js", "dependencies": {"app": "*"}, "scripts": {"prepare": "tsc", "build": "tsc"}}`,
	})
	lines := tree.suite(t, "packages/app").Prepare
	wantInOrder(t, strings.Join(lines, "\n"), "other'", "run prepare)\n", "chmod +x", "lib'", "run build)\n", "app'", "run postinstall) || echo")
	if len(lines) != 4 {
		t.Errorf("Prepare = %q, want four lines", lines)
	}
}

func TestTheRootBuildsMembersUnlessTestsUseAliases(t *testing.T) {
	tree := monorepo.edit("package.json", `"test"`, `"build": "tsc -b", "test"`).edit("packages/lib/package.json", "index.js", "dist/index.js")
	wantInOrder(t, strings.Join(tree.suite(t, "packages/app").Prepare, "\n"), "cd '/sandbox/work' ", "npm run build")
	if lines := tree.with(files{"vitest.config.ts": "export default { resolve: { alias } }"}).suite(t, "packages/app").Prepare; len(lines) > 0 {
		t.Errorf("with aliases, Prepare = %q", lines)
	}
}

func TestTop(t *testing.T) {
	tree := files{
		"repo/js/package.json": `{"workspaces": ["p/*"]}`, "repo/js/p/a/package.json": "{}", "repo/js/p/a/src/a.js": "", "repo/js/docs/a.md": "",
		"x/app/package.json": `{"dependencies": {"lib": "file:../lib"}}`, "x/lib/package.json": "{}", "alone/package.json": "{}",
	}
	for dir, want := range map[string]string{"repo/js/p/a": "repo/js", "repo/js/p/a/src": "repo/js", "repo/js/docs": "repo/js/docs", "x/app": "x", "x/lib": "x/lib", "alone": "alone"} {
		if got := (Detector{}).Top(treeOf(tree), dir); got != want {
			t.Errorf("Top(%s) = %s, want %s", dir, got, want)
		}
	}
}
