package runner

import (
	"cmp"
	"encoding/json"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"crosscheck/internal/patch/patchtest"
	"crosscheck/internal/project"
	"crosscheck/internal/rig"
)

// A nodeBox is one container that has the runners, in which cases take turns.
//
// To try other versions, set CROSSCHECK_TEST_NODE to a folder with bin/node, and
// CROSSCHECK_TEST_NODE_MODULES to a node_modules folder with the runners to use.
type nodeBox string

func newNodeBox(t *testing.T) nodeBox {
	packages := rig.StartPackages(t, "")
	args := []string{"run", "--detach", "--rm", "--network", packages.Network, "--env", "PATH=/node/bin:/usr/local/bin:/usr/bin:/bin:/node_modules/.bin"}
	modules := os.Getenv("CROSSCHECK_TEST_NODE_MODULES")
	for target, source := range map[string]string{"/node": os.Getenv("CROSSCHECK_TEST_NODE"), "/node_modules": modules} {
		if source != "" {
			args = append(args, "--mount", "type=bind,readonly,source="+source+",target="+target)
		}
	}
	id := strings.TrimSpace(rig.Docker(t, nil, append(args, rig.Node, "sleep", "3600")...))
	if modules == "" {
		rig.Docker(t, []byte(packages.CA), "exec", "--interactive", id, "sh", "-ec",
			"cat >/ca.pem; mkdir /runners; npm install --prefix /runners --cafile /ca.pem --no-audit --registry "+rig.NPMRegistry+
				" jest vitest mocha yarn; ln -s /runners/node_modules /node_modules")
	}
	return nodeBox(id)
}

func nodeScripts(scripts ...string) string {
	byName := map[string]string{}
	for pair := range slices.Chunk(scripts, 2) {
		byName[pair[0]] = pair[1]
	}
	data, _ := json.Marshal(map[string]any{"name": "app", "license": "MIT", "scripts": byName})
	return string(data)
}

type nodeResult struct {
	t *testing.T
	Report
	Code    int
	Printed string
}

// nodeDriver lays out a job, runs it and prints its outcome.
const nodeDriver = `
const fs = require('fs'), path = require('path');
const { files, script, cmd } = JSON.parse(fs.readFileSync(0, 'utf8'));
fs.rmSync('/sandbox', { recursive: true, force: true });
fs.mkdirSync('/sandbox/reports', { recursive: true });
for (const [name, content] of Object.entries(files)) {
  fs.mkdirSync(path.dirname(name), { recursive: true });
  fs.writeFileSync(name, content);
}
const run = require('child_process').spawnSync('sh', ['-c', 'exec 2>&1\n' + script + '\nexec "$@"', 'sh', ...cmd],
  { cwd: '/sandbox/work', encoding: 'utf8', timeout: 90000, killSignal: 'SIGKILL', stdio: ['ignore', 'pipe', 'pipe'] });
const reports = fs.readdirSync('/sandbox/reports').map((name) => [name, fs.readFileSync('/sandbox/reports/' + name, 'utf8')]);
console.log(JSON.stringify({ code: run.status ?? -1, printed: run.stdout, reports: Object.fromEntries(reports) }));`

func (b nodeBox) run(t *testing.T, tree patchtest.Tree, cmd ...string) nodeResult {
	t.Helper()
	session := Attach(cmd, ".", tree)
	if session == nil {
		t.Fatalf("%q gets no session", cmd)
	}
	return b.runSession(t, tree, session)
}

func (b nodeBox) runSession(t *testing.T, tree patchtest.Tree, session *Session) nodeResult {
	t.Helper()
	files := map[string]string{}
	for name, content := range tree {
		files[project.WorkDir+"/"+name] = content
	}
	for name, content := range session.Tools {
		files[project.ToolsDir+"/"+name] = content
	}
	job, _ := json.Marshal(map[string]any{"files": files, "script": session.Before, "cmd": session.Cmd})
	var outcome struct {
		Code    int
		Printed string
		Reports map[string]string
	}
	if err := json.Unmarshal([]byte(rig.Docker(t, job, "exec", "--interactive", string(b), "node", "-e", nodeDriver)), &outcome); err != nil {
		t.Fatal(err)
	}
	reports := map[string][]byte{}
	for name, content := range outcome.Reports {
		reports[reportsDir+"/"+name] = []byte(content)
	}
	return nodeResult{t, session.Read(reports), outcome.Code, outcome.Printed}
}

func (r nodeResult) failf(format string, args ...any) {
	r.t.Helper()
	r.t.Errorf(format+"\nreport: %+v\nexit %d: %.3000s", append(args, r.Report, r.Code, r.Printed)...)
}

func (r nodeResult) has(want map[string]Status) nodeResult {
	r.t.Helper()
	got := map[string]Status{}
	for _, test := range r.Tests {
		got[test.Name] = test.Status
	}
	if !maps.Equal(got, want) {
		r.failf("tests = %v, want %v", got, want)
	}
	return r
}

func (r nodeResult) whole(code, errors int) nodeResult {
	r.t.Helper()
	if r.Incomplete != "" || r.Code != code || len(r.Errors) != errors {
		r.failf("want a whole run, exit %d and %d errors", code, errors)
	}
	return r
}

// unclean wants a report that cannot be taken for a pass, whatever the exit status.
func (r nodeResult) unclean() {
	r.t.Helper()
	if r.Incomplete == "" && len(r.Errors) == 0 && !slices.ContainsFunc(r.Tests, func(test Test) bool { return test.Status == Failed }) {
		r.failf("the report looks clean")
	}
}

func (r nodeResult) incomplete(why string) {
	r.t.Helper()
	if r.Incomplete == "" || !strings.Contains(r.Incomplete, why) {
		r.failf("want it incomplete: %s", cmp.Or(why, "for any reason"))
	}
}

// says wants one of the failures whose names start with prefix to hold every part.
func (r nodeResult) says(prefix string, parts ...string) nodeResult {
	r.t.Helper()
	found := false
	for _, test := range slices.Concat(r.Tests, r.Errors) {
		lacks := func(part string) bool { return !strings.Contains(test.Message, part) }
		found = found || strings.HasPrefix(test.Name, prefix) && !slices.ContainsFunc(parts, lacks)
		if !lacks("\x1b") || !lacks(project.WorkDir) || !lacks("node:internal") {
			r.failf("%s has an untidy message", test.Name)
		}
	}
	if !found {
		r.failf("no failure of %q says %q", prefix, parts)
	}
	return r
}

func (r nodeResult) prints(parts ...string) {
	r.t.Helper()
	for _, part := range parts {
		if !strings.Contains(r.Printed, part) {
			r.failf("the output lacks %q", part)
		}
	}
}
