package node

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

func sceneOf(trusted, edits files) tamper.Scene {
	changed := trusted.With(edits)
	return tamper.Scene{
		Trusted: project.NewTree(trusted), Changed: project.NewTree(changed), Paths: edits.Paths(),
		Suite: project.Suite{Dir: ".", Language: project.Node, Cmd: []string{"npm", "test"}},
	}
}

func TestRoles(t *testing.T) {
	trusted := files{
		"package.json": `{"main": "dist/index.js", "imports": {"#same": "./tools/same.js"}, "devDependencies": {"chai": "4"},
			"scripts": {"pretest": "node scripts/build.js", "test": "NODE_OPTIONS='--require ./env.js' jest -c conf/unit.json && sh run-tests.sh"}}`,
		"tsconfig.json": `{"compilerOptions": {"baseUrl": "."}}`, "env.js": "", "run-tests.sh": "", "scripts/build.js": "",
		"conf/unit.json": `{"setupFiles": ["./before"]}`, "conf/before.js": "require('../src/db')",
		"jest.config.js":    `module.exports = {moduleNameMapper: {x: '<rootDir>/src/aliased.ts'}, setupFilesAfterEnv: ['<rootDir>/src/setupTests.ts'], collectCoverageFrom: ['calc.js']}`,
		"src/setupTests.ts": "", "src/aliased.ts": "", "src/db.js": "", "calc.js": "require('assert')",
		"src/index.ts": "export * from './test.js'; import './test/kit'", "src/test.ts": "", "src/test/kit.ts": "import 'vitest'",
		"src/deep.js": "require('assert'); require('./test-names')", "src/test-names.js": "", "src/inline.ts": "if (import.meta.vitest) {}",
		"src/calc.test.ts": "import '../calc'; import './deep'; import '../support/check'; import '#same'; import './render'; import './docs'; import 'chai'; import './test-utils'",
		"support/check.js": "require('node:assert')", "tools/same.js": "import { expect } from 'chai'", "src/render.js": "function f() {\n  expect(1).toBe(1);\n}",
		"src/docs.js": "/*\n expect(1).toBe(1)\n*/", "src/test-utils.js": "",
		"test/a.js": "", "spec/b.js": "", "test/sample/package.json": "{}", "src/node_modules/own/a.js": "",
	}
	edits := files{
		"src/index.ts": "import './test/more'", "src/test/more.ts": "", "src/new.js": "", "src/new.spec.js": "", "support/check.ts": "", "chai.js": "", "src/util/chai.js": "",
		"node_modules/.bin/jest": "", "src/node_modules/chai/index.js": "", ".mocharc.yml": "", "src/.babelrc": "", "src/package.json": "{}", "vitest.unit.config.mts": "",
	}
	roleOf := Language{}.Roles(sceneOf(trusted, edits))
	for role, names := range map[tamper.Role]string{
		tamper.Test: "src/calc.test.ts test/a.js spec/b.js support/check.js tools/same.js src/render.js src/test-utils.js src/new.spec.js",
		tamper.Settings: "env.js run-tests.sh conf/unit.json conf/before.js jest.config.js src/setupTests.ts support/check.ts chai.js node_modules/.bin/jest " +
			"src/node_modules/chai/index.js .mocharc.yml src/.babelrc vitest.unit.config.mts",
		tamper.Shared:    "package.json tsconfig.json src/package.json src/inline.ts",
		tamper.Data:      "test/sample/package.json",
		tamper.Source:    "src/index.ts src/test.ts src/test/kit.ts src/test-names.js src/test/more.ts",
		tamper.Undecided: "calc.js scripts/build.js src/aliased.ts src/db.js src/deep.js src/docs.js src/new.js src/util/chai.js src/node_modules/own/a.js",
	} {
		for _, name := range strings.Fields(names) {
			if got := roleOf(name); got != role {
				t.Errorf("%s has role %d, want %d", name, got, role)
			}
		}
	}
}

func TestRestore(t *testing.T) {
	trusted := files{
		"package.json": `{"name": "app", "imports": {"#src/*": "./src/*.js", "#test/*": "./test/*.js"}, "jest": {"bail": 1, "ci": true},
			"scripts": {"test": "npm run lint && npm run unit && yarn mocha", "unit": "jest", "lint": "eslint ."}}`,
		"tsconfig.json": `{"compilerOptions": {"paths": {"@/*": ["src/*"]}}}`, workspaceName: "packages: [a]\n",
		"test/a.test.js": "import 'chai'; import '#test/check'", "test/check.js": "",
		"src/a.js": "export const a = 1;\nif (import.meta.vitest) { it('}', () => {}); }\n",
	}
	for _, tt := range []struct {
		name, file, old, edit string
		undone                bool
	}{
		{"another order and layout", manifestName, `"bail": 1, "ci": true`, `"ci":true,"bail":1`, false},
		{"a linter's script", manifestName, "eslint .", "oxlint", false},
		{"a script that tests never run", manifestName, `"unit":`, `"docs": "typedoc", "unit":`, false},
		{"where source is found", manifestName, "./src/*.js", "./lib/*.js", false},
		{"a new name", manifestName, `"app"`, `"application"`, false},
		{"the runner's key", manifestName, `"bail": 1`, `"testPathIgnorePatterns": ["a"]`, true},
		{"a script on the way", manifestName, `"unit": "jest"`, `"unit": "true"`, true},
		{"a hook", manifestName, `"unit":`, `"preunit": "node edit.js", "unit":`, true},
		{"a script in a program's place", manifestName, `"unit":`, `"mocha": "true", "unit":`, true},
		{"an install hook", manifestName, `"unit":`, `"postinstall": "node edit.js", "unit":`, true},
		{"a closer alias for a helper", manifestName, `"#test/*"`, `"#test/check": "./fake.js", "#test/*"`, true},
		{"a library's name", manifestName, `"app"`, `"chai"`, true},
		{"a runner's program", manifestName, `"name"`, `"bin": {"jest": "fake.js"}, "name"`, true},
		{"a new alias, with comments", "tsconfig.json", `"@/*"`, "// more\n\"~/*\": [\"lib/*\",], \"@/*\"", false},
		{"an alias for a library", "tsconfig.json", `"@/*"`, `"ch*": ["fake.ts"], "@/*"`, true},
		{"a base that hides settings", "tsconfig.json", `{"comp`, `{"extends": "./fake.json", "comp`, true},
		{"more members", workspaceName, "[a]", "[a, b]", false},
		{"options for Node", workspaceName, "\n", "\nnodeOptions: --require ./fake.js\n", true},
		{"source beside its tests", "src/a.js", "a = 1", "a = 2", false},
		{"tests beside their source", "src/a.js", "it(", "it.skip(", true},
	} {
		edited := strings.Replace(trusted[tt.file], tt.old, tt.edit, 1)
		data, differs := Language{}.Restore(sceneOf(trusted, files{tt.file: edited}), tt.file)
		if differs != tt.undone || !differs && string(data) != edited {
			t.Errorf("%s: differs = %v, with %s", tt.name, differs, data)
		}
		for _, trace := range []string{"fake", "edit.js", `"true"`, "Ignore", "skip", `"chai"`} {
			if strings.Contains(string(data), trace) {
				t.Errorf("%s: %s is left in %s", tt.name, trace, data)
			}
		}
	}
	data, _ := Language{}.Restore(sceneOf(trusted, files{manifestName: `{"exports": {"require": "./b.js", "default": "./a.js"}}`}), manifestName)
	if text := strings.Join(strings.Fields(string(data)), ""); !strings.HasPrefix(text, `{"exports":{"require":"./b.js","default":"./a.js"},"jest":{"bail":1,`) {
		t.Errorf("the change's own keys did not stay in order: %s", data)
	}
}

func TestLocate(t *testing.T) {
	const text = "// it('adds', gone)\nconst paren = /[)'/]/, half = 1 / 2;\n" +
		"describe('calc', () => {\n  it('adds', () => { one(')'); });\n  it.skip(\"it's a > b\", two);\n  it('adds', three);\n" +
		"  test.each([[1, ')']])('sums %i and %s', four);\n  for (const n of all) it(`takes ${n} ${`(`}`, five);\n  it(title, six);\n});\n" +
		"function shared() { it('is shared', seven); }\ntest('adds', async (t) => { await t.test('inner', eight); });\n" +
		"test.each`\n a\n ${1}\n`('row $a', nine);\nit('shows', () => <p>it's</p>, ten);"
	for name, want := range map[string]string{
		"calc > adds": "it('adds', () => { one(')'); })", "calc > it's a > b": "two)", "calc > adds #2": "three)", "calc > sums 1 and x [web]": "four)",
		"calc > takes 2 (": "five)", "calc > anything": "six)", "other > is shared": "seven)", "adds > inner": "t.test('inner', eight)", "adds": "eight); })",
		"row 1": "nine)", "shows": "ten)", "absent": "",
	} {
		span, found := Language{}.Locate([]byte(text), runner.Test{Name: "a.test.js > " + name, File: "a.test.js"})
		if got := text[span.Start:span.End]; found != (want != "") || !strings.HasSuffix(got, want) {
			t.Errorf("%s is at %q, want it to end with %q", name, got, want)
		}
	}
}

func TestAnyTextIsReadWithinItsBounds(t *testing.T) {
	pieces := []string{"it", "describe", ".each", "(", ")", "{", "}", "[", "'", `"`, "`", "${", "/", "*", `\`, "\n", "a", ",", ":", "+", "if (import.meta.vitest) {"}
	rapid.Check(t, func(t *rapid.T) {
		text := []byte(strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 40).Draw(t, "text"), ""))
		span, _ := Language{}.Locate(text, runner.Test{Name: "f > a"})
		source, tests := splitInSourceTests(text)
		parsed, _ := parseDocument(text)
		if _, valid := parseDocument(parsed.bytes()); !valid || len(mask(text)) != len(text) || span.Start > span.End || span.End > len(text) || len(source)+len(tests) < len(text) {
			t.Errorf("%q gives %v, %q and %q", text, span, source, tests)
		}
	})
}
