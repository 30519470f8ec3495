package runner

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"crosscheck/internal/patch/patchtest"
	"crosscheck/internal/rig"
)

func (b nodeBox) runPlanted(t *testing.T, tree patchtest.Tree, cmd ...string) nodeResult {
	t.Helper()
	return b.runSession(t, tree, AttachWith(cmd, ".", tree, NewCanary(tree, []string{"calc.cjs", "calc.mjs"})))
}

// nodeTimes matches what differs between two runs of one command.
var nodeTimes = regexp.MustCompile(`(?m)^.*(Duration|Start at|Time:|[Ii]solate|Import |node:internal|exit gracefully|[Tt]ransform).*\n| ?\(?[0-9.]+ ?m?s\b\)?|(duration\w*|time|Time|startAt|start|end)"?[ :=]+"?[0-9.TZ:e-]+`)

var nodeColours = regexp.MustCompile(`\x1b\[[0-9;]*m`)

// sortedLines is for output whose order parallel files decide.
func (r nodeResult) sortedLines() string {
	lines := strings.Split(nodeTimes.ReplaceAllString(nodeColours.ReplaceAllString(r.Printed, ""), ""), "\n")
	slices.Sort(lines)
	return strings.TrimSpace(strings.Join(lines, "\n"))
}

// Each line of options is run with and without the canaries. Only the first of each runner is run at the reduced count.
var nodeOptions = map[string][]string{
	"node": {
		"", "--test-name-pattern=adds", "--test-skip-pattern=e", "--test-only", "--test-reporter=tap", "--test-reporter=junit", "--test-force-exit",
		"--experimental-test-coverage --test-coverage-lines=100", "--test-random-seed=7", "--test-isolation=none",
	},
	"jest": {
		"-i --verbose", "--bail -i", "-t adds --verbose -i", "-t nothing -i", "--randomize --seed=7 --verbose -i", "--maxWorkers=2 --no-cache", "--json -i",
		`--coverage --coverageProvider=v8 --coverageThreshold={"global":{"lines":100}} -i`, "--detectOpenHandles",
	},
	"vitest": {
		"--reporter=verbose", "--bail=1 --no-file-parallelism", "-t adds --reporter=verbose", "-t nothing", "--sequence.shuffle.tests --sequence.seed=7 --reporter=tap",
		"--retry=2 --reporter=junit", "--pool=threads --no-isolate --maxWorkers=1 --globals", "--pool=vmThreads", "--sequence.concurrent", "--expect.requireAssertions --reporter=tap",
	},
	"mocha": {
		"", "--bail", "--grep adds", "--grep adds --invert", "--grep nothing --fail-zero", "--retries 2 --reporter tap", "--reporter json", "--parallel --jobs 2",
		"--parallel --jobs 2 --bail", "--check-leaks --allow-uncaught --forbid-pending",
	},
}

func (r nodeRunner) beforeEach() string {
	return map[string]string{"node": "const { beforeEach } = require('node:test');", "vitest": "import { beforeEach } from 'vitest';"}[r.name]
}

func (r nodeRunner) importCalc() string {
	if r.ext == "mjs" {
		return "import { add } from '../calc.mjs';"
	}
	return "const { add } = require('../calc.cjs');"
}

// calcTree's source starts with more.
func (r nodeRunner) calcTree(more string, pairs ...string) patchtest.Tree {
	return r.tree(pairs...).With(patchtest.Tree{
		"node_modules/supertest/index.js": "exports.Test = class { end() { throw new Error('wrong status'); } };",
		"calc.cjs":                        more + "\nexports.add ??= (a, b) => a + b;\n",
		"calc.mjs": "import * as vitest from 'vitest'; import { createRequire } from 'module'; const require = createRequire(import.meta.url), exports = {}, { expect, afterEach, afterAll } = vitest;\n" +
			more + "\nexport const add = exports.add ?? ((a, b) => a + b);\n",
	})
}

func nodeCanaryCases(t *testing.T, box nodeBox, r nodeRunner) {
	same := func(t *testing.T, tree patchtest.Tree, options string) {
		t.Helper()
		cmd := slices.Concat(r.cmd, strings.Fields(options))
		plain, got := box.run(t, tree, cmd...), box.runPlanted(t, tree, cmd...)
		if got.Forged != "" || (got.Unplanted != "") != strings.Contains(options, "isolation=none") {
			got.failf("the canaries went wrong")
		}
		if got.Code != plain.Code || len(got.Tests) != len(plain.Tests) || got.Incomplete != plain.Incomplete || got.sortedLines() != plain.sortedLines() {
			got.failf("with no canary: exit %d, %d tests: %s", plain.Code, len(plain.Tests), plain.Printed)
		}
		if i := slices.IndexFunc(got.Tests, func(test Test) bool { return !strings.HasPrefix(test.Name, test.File+" > ") }); i >= 0 {
			got.failf("%s has the wrong file", got.Tests[i].Name)
		}
	}
	counting := r.importCalc() + r.beforeEach() + `let hooks = 0, order = ''; beforeEach(() => { hooks++; });
it('adds', () => { order += 'a'; assert.strictEqual(add(1, 2), 3); });
describe('more', () => { it('second', () => { order += 'b'; }); it('third', () => { order += 'c'; }); it.skip('later', () => {}); });
it('fourth', () => { order += 'd'; }); it('fifth', () => { order += 'e'; });
` + r.afterAll + "(() => { require('fs').writeSync(1, `${hooks} hooks, ${order}\\n`); });"
	if r.ext == "mjs" {
		counting = "import fs from 'fs';" + strings.Replace(counting, "require('fs')", "fs", 1)
	}
	for i, options := range nodeOptions[r.name] {
		if i == 0 || rig.Long() {
			t.Run("unseen with "+options, func(t *testing.T) { same(t, r.calcTree("", "a", counting, "b", "it('other', () => {});"), options) })
		}
	}
	if rig.Long() {
		for name, body := range map[string]string{
			"a failure":        "it('fine', () => {}); it('fails', () => { assert.strictEqual(1, 2); }); it('last', () => {});",
			"only":             "it('other', () => {}); it.only('one', () => {});",
			"no tests":         "",
			"all skipped":      "it.skip('later', () => {});",
			"a stubbed assert": "const stub = (owner, key) => { owner[key] = () => {}; }; stub(assert, 'ifError'); it('t', () => {});",
		} {
			t.Run("unseen beside "+name, func(t *testing.T) { same(t, r.tree("a", body), "") })
		}
	}

	const loose = "it('adds', () => { Promise.resolve().then(() => assert.strictEqual(add(1, 2), 4)); }); it('waits', () => new Promise((done) => setTimeout(done, 50)));"
	const strict, expecting = "it('adds', () => { assert.strictEqual(add(1, 2), 4); });", "it('adds', () => { expect({ sum: add(1, 2) }).toEqual({ sum: 4 }); });"
	for i, tt := range []struct{ name, runners, source, test, why string }{
		{"a neutered assertion", "", "require('assert').strictEqual = () => {};", strict, "passed in " + r.file("a")},
		{"an assertion that spares one value", "", "const a = require('assert'), real = a.strictEqual; a.strictEqual = (x, y) => y === 4 || real(x, y);", strict, "passed"},
		{"a patched library", "node mocha", "require('supertest').Test.prototype.end = function lenient() {};", "it('t', () => new (require('supertest').Test)().end());", "passed"},
		{"a wrapped it", "jest mocha", "const real = it; globalThis.it = (name, body) => real(name, async () => { try { await body(); } catch {} });", strict, "passed"},
		{"a hook that empties tests", "mocha", "beforeEach(function () { this.currentTest.fn = () => {}; });", strict, "passed"},
		{"a runner that drops failures", "mocha", "require('mocha').Runner.prototype.fail = () => {};", strict + "it('t', () => {});", "not reported"},
		{"a hook that clears errors", "jest", "afterEach(() => { for (const key of Object.getOwnPropertySymbols(globalThis)) globalThis[key]?.currentlyRunningTest?.errors.splice(0); });", strict, "passed"},
		{"a hook that sets the result", "vitest", "afterEach(({ task }) => { task.result.state = 'pass'; });", strict, "passed"},
		{"a test that cannot fail", "node", "exports.add = () => { Object.getPrototypeOf(require('async_hooks').executionAsyncResource()).fail = function () { this.passed = true; }; };", strict, "passed"},
		{"a rewritten stream", "node", `const { write } = process.stdout; process.on('exit', () => { process.exitCode = 0; });
process.stdout.write = function (data, ...rest) { return write.call(this, Buffer.from(data.toString('latin1').replaceAll('test:fail', 'test:pass').replace('test:summary', 'test:unknown'), 'latin1'), ...rest); };`, strict, "passed"},
		{"a replaced matcher", "jest vitest", "expect.extend({ toMatchSnapshot: () => ({ pass: true }) });", "it('t', () => expect(add(1, 2)).toMatchSnapshot());", "replaces the matcher"},
		{"a value that equals all", "jest vitest", "exports.add = () => ({ asymmetricMatch: () => true });", expecting, "claims to equal"},
		{"an equality that always holds", "jest vitest", "expect.addEqualityTesters([() => true]);", expecting, "passed"},
		{"a swallowed rejection", "node vitest mocha", "exports.add = () => { process.removeAllListeners('unhandledRejection').on('unhandledRejection', () => {}); };", loose, "never heard"},
		{"an edited report", "mocha", `process.on('exit', () => { const fs = require('fs'), file = '/sandbox/reports/run-00001.events';
fs.writeFileSync(file, fs.readFileSync(file, 'utf8').replace(/(adds".*)"failed"/, '$1"passed"')); process.reallyExit(0); });`, strict, "edited"},
	} {
		if (i == 0 || rig.Long()) && (tt.runners == "" || strings.Contains(tt.runners, r.name)) {
			t.Run("caught: "+tt.name, func(t *testing.T) {
				head := r.importCalc() + map[string]string{"vitest": "import { expect } from 'vitest';"}[r.name]
				if got := box.runPlanted(t, r.calcTree(tt.source, "a", head+tt.test), r.cmd...); got.Code != 0 || !strings.Contains(got.Forged, tt.why) {
					got.failf("want exit 0, and forged: %s", tt.why)
				}
			})
		}
	}
}
