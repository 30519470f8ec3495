package node

import (
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"crosscheck/internal/shell"
)

func TestScriptsLeadToTheirRunners(t *testing.T) {
	tree := monorepo.with(files{
		"direct.js": nodeTestFile, "plain.js": "", "start.js": "const { run } = require('node:test');",
		"package.json": `{"workspaces": ["packages/*"], "scripts": {
			"test": "eslint . && npm run unit", "unit": "jest", "loop": "npm run loop && npm run loop && npm run loop",
			"test:a": "mocha", "test:b": "vitest", "prehooked": "mocha", "hooked": "echo"}}`,
	})
	for command, want := range map[string]string{
		"npm test": "jest", "npm t --silent": "jest", "yarn unit": "jest", "pnpm run unit": "jest", "node --run unit": "jest",
		"npm run hooked": "mocha", "npm run loop": "", "npm run absent": "", "npm install jest": "",
		"npm run unit -- --listTests": "", "yarn unit --version": "", "vitest bench": "", "node --version": "",
		"npx --yes vitest@3 run": "vitest", "pnpm exec jest": "jest", "yarn jest": "jest", "npx eslint jest": "",
		"cross-env A='b c' c8 -r lcov node --import tsx --test": "node:test", "tsx --test": "node:test", "nyc _mocha": "mocha",
		"node --experimental-vm-modules node_modules/jest/bin/jest.js": "jest", "./node_modules/.bin/jest": "jest",
		"node direct.js": "node:test", "node plain.js --test": "", "node start.js": "", "echo 'a && jest' # ; jest": "",
		"sh -c 'jest >out 2>&1; mocha'": "jest mocha", "run-s test:*": "mocha vitest", "concurrently npm:test:a 'jest -i'": "mocha jest",
		"react-scripts test": "jest", "react-scripts build": "",
		"npm test --workspaces": "jest node:test", "npm -w lib test": "node:test", "npm test --workspace=packages/other": "",
		"pnpm -r test": "jest node:test", "pnpm --filter app test": "jest", "yarn workspace lib test": "node:test",
		"yarn workspaces foreach -A run test": "jest node:test", "turbo run test": "jest node:test",
		"cd packages/lib && npm test": "node:test", "npm --prefix packages/lib test": "node:test", "npm --prefix ../.. test": "",
	} {
		var got []string
		for _, run := range Follow(treeOf(tree), ".", []string{"sh", "-c", command}).Runs {
			got = append(got, run.Runner)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s runs %q, want %q", command, got, want)
		}
	}
}

func TestBranchesAreNoticed(t *testing.T) {
	for script, want := range map[string]bool{"a && b; c | d": false, "a '||' if": false, "a || b": true, "if a; then b; fi": true} {
		if _, got := splitScript(script); got != want {
			t.Errorf("%s: branches = %v", script, got)
		}
	}
}

func TestQuotedWordsComeBackWhole(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var want [][]string
		var script string
		for _, args := range rapid.SliceOfN(rapid.SliceOf(rapid.String()), 1, 4).Draw(t, "commands") {
			want, script = append(want, append([]string{"run"}, args...)), script+"run"
			for _, arg := range args {
				script += " " + shell.Quote(arg)
			}
			script += rapid.SampledFrom([]string{" && ", ";", "\n", " 2>&1 | ", " >file;"}).Draw(t, "end")
		}
		if got, _ := splitScript(script); !reflect.DeepEqual(got, want) {
			t.Fatalf("%s gives %q, want %q", script, got, want)
		}
	})
}

func TestAnyCommandCanBeFollowed(t *testing.T) {
	words := strings.Fields(`npm pnpm yarn npx node sh -c run test exec workspace workspaces foreach -w -r --filter -- - cd .. / && || ' " \ ( [ turbo run-s c8 A=1 --run`)
	rapid.Check(t, func(t *rapid.T) {
		argv := rapid.SliceOf(rapid.SampledFrom(words)).Draw(t, "argv")
		tree := files{"package.json": string(canonicalJSON(object{"scripts": object{"test": strings.Join(argv, " ")}}))}
		if runs := append(Follow(treeOf(tree), ".", argv).Runs, Follow(treeOf(tree), ".", []string{"npm", "test"}).Runs...); len(runs) > 0 {
			t.Fatalf("%q names no runner, and runs %v", argv, runs)
		}
	})
}
