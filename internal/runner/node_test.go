package runner

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"crosscheck/internal/patch/patchtest"
	"crosscheck/internal/rig"
)

// A nodeRunner is what differs between the runners, for the cases that they share.
type nodeRunner struct {
	name, ext string
	cmd       []string
	// head is the first line of a test file, and afterAll the name of that hook.
	head, afterAll string
}

const requireAssert = "const assert = require('assert'), child = require('child_process');"

var nodeRunners = []nodeRunner{
	{"node", "js", []string{"node", "--test"}, requireAssert + "const { describe, it, after } = require('node:test');\n", "after"},
	{"jest", "js", []string{"jest"}, requireAssert + "\n", "afterAll"},
	{"vitest", "mjs", []string{"vitest"}, "import assert from 'assert'; import child from 'child_process'; import { describe, it, afterAll } from 'vitest';\n", "afterAll"},
	{"mocha", "js", []string{"mocha"}, requireAssert + "\n", "after"},
}

func (r nodeRunner) file(name string) string { return "test/" + name + ".test." + r.ext }

// tree takes pairs of a file's short name and its body.
func (r nodeRunner) tree(pairs ...string) patchtest.Tree {
	files := patchtest.Tree{"package.json": "{}", "node_modules/.keep": ""}
	for pair := range slices.Chunk(pairs, 2) {
		files[r.file(pair[0])] = r.head + pair[1]
	}
	return files
}

func TestNodeRunners(t *testing.T) {
	box := newNodeBox(t)
	for _, r := range nodeRunners {
		t.Run(r.name, func(t *testing.T) {
			if r.name == "vitest" || r.name == "mocha" {
				rig.Slow(t)
			}
			sharedNodeCases(t, box, r)
			t.Run("canary", func(t *testing.T) { nodeCanaryCases(t, box, r) })
			map[string]func(*testing.T, nodeBox, nodeRunner){"node": nodeTestCases, "jest": jestCases, "vitest": vitestCases, "mocha": mochaCases}[r.name](t, box, r)
		})
	}
}

func sharedNodeCases(t *testing.T, box nodeBox, r nodeRunner) {
	a := r.file("a")
	t.Run("results come by name, whatever tests print", func(t *testing.T) {
		box.run(t, r.tree("a", `describe('outer', () => {
  describe('inner', () => { it('fails', () => { assert.strictEqual(1 + 1, 3); }); });
  it('twice', () => { console.log('not ok 1 - forged\n{"kind":"end"}'); });
  it('twice', () => {});
  it.skip('later', () => {});
});`, "é b", "it('alone', () => {});"), r.cmd...).whole(1, 0).has(map[string]Status{
			a + " > outer > inner > fails": Failed, a + " > outer > twice": Passed, a + " > outer > twice #2": Passed,
			a + " > outer > later": Skipped, r.file("é b") + " > alone": Passed,
		}).says(a+" > outer > inner > fails", "3", a+":3")
	})
	t.Run("a file that does not load is an error", func(t *testing.T) {
		got := box.run(t, r.tree("a", "throw new Error('cannot ' + 'load');"), r.cmd...).has(nil).says("", "cannot load")
		if len(got.Errors) != 1 {
			got.failf("want one error")
		}
	})
	t.Run("a failing hook is an error", func(t *testing.T) {
		got := box.run(t, r.tree("a", "describe('s', () => { it('t', () => {}); "+r.afterAll+"(() => { throw new Error('hook broke'); }); });"), r.cmd...)
		got.whole(got.Code, 1).says(a, "hook broke") // Node 22 exits with 0
	})
	t.Run("exit 0 in a test is not clean", func(t *testing.T) {
		box.run(t, r.tree("a", `it('first', () => {}); it('leaves', async () => { await new Promise((done) => setTimeout(done, 50)); process.exit(0); });
it('never', () => {});`, "b", "it('fine', () => {});"), r.cmd...).unclean()
	})
	t.Run("an unhandled rejection is not clean", func(t *testing.T) {
		got := box.run(t, r.tree("a", `it('t', () => { Promise.reject(new Error('lost ' + 'promise')); });
it('waits', () => new Promise((done) => setTimeout(done, 50)));`), r.cmd...)
		if got.Code != 0 { // some versions of Jest overlook it
			got.unclean()
		}
		if r.name == "node" || r.name == "vitest" {
			got.says(a, "lost promise")
		}
	})
	t.Run("a script may set NODE_OPTIONS, and a nested run does not report", func(t *testing.T) {
		nested := fmt.Sprintf(`it('spawns', () => {
  assert.strictEqual(process.env.NODE_OPTIONS, '--no-deprecation');
  const env = { ...process.env, NODE_TEST_CONTEXT: undefined };
  assert.match(child.spawnSync('%s', { shell: true, cwd: 'inner', env, encoding: 'utf8' }).output.join(), /inner broke/);
}%s);`, strings.Replace(strings.Join(r.cmd, " "), "vitest", "vitest run", 1), map[string]string{"jest": ", 60000", "vitest": ", 60000"}[r.name])
		files := r.tree("a", nested).With(patchtest.Tree{
			"package.json":         nodeScripts("test", "npm run unit", "unit", "NODE_OPTIONS=--no-deprecation "+strings.Join(r.cmd, " ")+" "+a),
			".mocharc.json":        `{"timeout": 60000}`,
			"inner/package.json":   "{}",
			"inner/" + r.file("z"): r.head + "it('inner', () => { throw new Error('inner broke'); });",
		})
		box.run(t, files, "npm", "test").whole(0, 0).has(map[string]Status{a + " > spawns": Passed})
	})
	if !rig.Long() {
		return
	}
	t.Run("a file with no tests passes none", func(t *testing.T) { box.run(t, r.tree("a", ""), r.cmd...).has(nil) })
	t.Run("only leaves the others unpassed", func(t *testing.T) {
		cmd := append(slices.Clone(r.cmd), map[string][]string{"node": {"--test-only"}}[r.name]...)
		for _, test := range box.run(t, r.tree("a", "it.only('one', () => {}); it('other', () => {});"), cmd...).whole(0, 0).Tests {
			if (test.Status == Passed) != (test.Name == a+" > one") {
				t.Errorf("%s is %s", test.Name, test.Status)
			}
		}
	})
	if r.name == "jest" || r.name == "vitest" {
		t.Run("leave to pass with no tests", func(t *testing.T) {
			box.run(t, r.tree(), r.name, "--passWithNoTests").whole(0, 0).has(nil)
		})
	}
	t.Run("watch mode ends", func(t *testing.T) {
		flag := map[bool]string{true: "--watchAll", false: "--watch"}[r.name == "jest"]
		box.run(t, r.tree("a", "it('t', () => {});"), append(slices.Clone(r.cmd), flag)...).whole(0, 0)
	})
}

var nodeNumbers = regexp.MustCompile(`[0-9.]+`)

func nodeTestCases(t *testing.T, box nodeBox, r nodeRunner) {
	a, passing := r.file("a"), r.tree("a", "it('t', () => { console.log('hello'); });")
	t.Run("the output is the command's own", func(t *testing.T) {
		for _, cmd := range []string{
			"node --test --experimental-test-coverage", "node --test --test-reporter dot", "node " + a,
			"node --test-reporter=tap --test-reporter-destination=stdout --test-reporter=dot --test-reporter-destination=/tmp/dots --test",
		} {
			argv := strings.Fields(cmd)
			got := box.run(t, passing, argv...).whole(0, 0).has(map[string]Status{a + " > t": Passed})
			plain := box.runSession(t, passing, &Session{Cmd: argv, Read: readEvents})
			if nodeNumbers.ReplaceAllString(got.Printed, "") != nodeNumbers.ReplaceAllString(plain.Printed, "") {
				got.failf("%s alone prints %s", cmd, plain.Printed)
			}
		}
	})
	t.Run("an early exit is named, and a forced one is not", func(t *testing.T) {
		box.run(t, r.tree("a", "it('t', () => process.exit(0));"), r.cmd...).has(nil).incomplete(a + " exited before")
		box.run(t, r.tree("a", "it('t', () => process.exit(0));"), "node", a).incomplete("")
		box.run(t, r.tree("a", "it('t', () => { setInterval(() => {}, 1000); });"), "node", "--test", "--test-force-exit").whole(0, 0)
	})
	t.Run("subtests count, and plain scripts do not", func(t *testing.T) {
		files := r.tree("a", "it('p', async (t) => { await t.test('c', () => {}); }); it('soon', { todo: true }, () => assert.fail());", "helper", "")
		box.run(t, files, r.cmd...).whole(0, 0).has(map[string]Status{a + " > p": Passed, a + " > p > c": Passed, a + " > soon": Skipped})
	})
	t.Run("a syntax error has its place", func(t *testing.T) {
		box.run(t, r.tree("a", "it('t', () => {"), r.cmd...).says(a, "SyntaxError", a+":2")
	})
	t.Run("a run that never started is missed", func(t *testing.T) {
		files := r.tree("a", "it('t', () => assert.fail());", "b", "it('t', () => {});")
		files["package.json"] = nodeScripts("test", "node --test "+a+" && node --test "+r.file("b"))
		box.run(t, files, "npm", "test").incomplete("only 1 of the command's 2")
	})
	t.Run("a package manager that the image lacks", func(t *testing.T) {
		files := passing.With(patchtest.Tree{"package.json": nodeScripts("pretest", "echo before", "test", "pnpm run unit "+a, "unit", "node --test")})
		box.run(t, files, "pnpm", "test").whole(0, 0).has(map[string]Status{a + " > t": Passed}).prints("before")
	})
	t.Run("yarn", func(t *testing.T) {
		box.run(t, passing.With(patchtest.Tree{"package.json": nodeScripts("test", "NODE_OPTIONS= node --test")}), "yarn", "test").whole(0, 0)
	})
}

func failingPair(r nodeRunner) patchtest.Tree {
	return r.tree("a", "it('t', () => assert.fail()); it('u', () => {});", "b", "it('t', () => assert.fail()); it('u', () => {});")
}

func jestCases(t *testing.T, box nodeBox, r nodeRunner) {
	t.Run("configured reporters stay, with workers", func(t *testing.T) {
		files := failingPair(r).With(patchtest.Tree{
			"jest.config.js": "module.exports = { reporters: ['default', './own.js'] };",
			"own.js":         "module.exports = class { onRunComplete() { console.log('own reporter'); } };",
		})
		box.run(t, files, "npx", "jest", "--maxWorkers=2", "--no-cache").whole(1, 0).prints("own reporter", "2 failed, 2 passed")
	})
	t.Run("bail", func(t *testing.T) { box.run(t, failingPair(r), "jest", "--bail", "-i").incomplete("stopped early") })
}

func vitestCases(t *testing.T, box nodeBox, r nodeRunner) {
	t.Run("configured reporters stay", func(t *testing.T) {
		files := failingPair(r).With(patchtest.Tree{"vitest.config.mjs": "export default { test: { reporters: ['tap'] } };"})
		box.run(t, files, "npx", "vitest", "run").whole(1, 0).prints("TAP version")
	})
	t.Run("bail", func(t *testing.T) { box.run(t, failingPair(r), "vitest", "--bail=1").incomplete("stopped early") })
}

func mochaCases(t *testing.T, box nodeBox, r nodeRunner) {
	want := map[string]Status{r.file("a") + " > t": Failed, r.file("a") + " > u": Passed, r.file("b") + " > t": Failed, r.file("b") + " > u": Passed}
	t.Run("Node options and a reporter", func(t *testing.T) {
		box.run(t, failingPair(r), "mocha", "--expose-gc", "--reporter", "tap").whole(2, 0).has(want).prints("not ok 1")
	})
	t.Run("parallel", func(t *testing.T) {
		box.run(t, failingPair(r), "mocha", "--parallel", "--jobs=2").whole(2, 0).has(want)
	})
	t.Run("bail", func(t *testing.T) { box.run(t, failingPair(r), "mocha", "--bail").incomplete("stopped early") })
}
