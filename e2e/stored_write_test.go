package e2e

import (
	"flag"
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"crosscheck/internal/rig"
	"crosscheck/internal/scripted"
)

var releaseToStore = flag.String("store-release", "", "the absolute path of a released `program`, whose stored files become a new fixture")

// storedAt is where the program sees a fixture. Some records are found by their project's path.
const storedAt = "/srv/fixture"

// userAt runs program with dir at storedAt, as if it had been built in a checkout there.
func userAt(t *testing.T, dir, program string, isolation ...string) standIn {
	if runtime.GOOS != "linux" {
		t.Skip("it needs bubblewrap, and so Linux")
	}
	u := &user{t: t, binary: filepath.Join(t.TempDir(), "crosscheck"), home: dir + "/home", project: dir + "/project", config: obj{}, env: []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + storedAt + "/user", "CROSSCHECK_HOME=" + storedAt + "/home", "AGY_TEST=" + storedAt + "/stand-in", "DOCKER_HOST=" + rig.DockerHost(t),
	}}
	agent, _ := filepath.Abs("testdata/claude/claude")
	socket := strings.TrimPrefix(rig.DockerHost(t), "unix://")
	// Binding all of / would race with the engine, whose mounts come and go.
	script := fmt.Sprintf(`#!/bin/sh
exec bwrap %[4]s --ro-bind /usr /usr --ro-bind /etc /etc --ro-bind /bin /bin --ro-bind /lib /lib --ro-bind-try /lib64 /lib64 \
	--dev /dev --proc /proc --tmpfs /tmp --bind-try '%[6]s' '%[6]s' --bind '%[1]s' %[2]s --ro-bind '%[5]s' %[2]s/stand-in/claude \
	--ro-bind '%[3]s' %[2]s/checkout/bin/crosscheck --chdir %[2]s/project %[2]s/checkout/bin/crosscheck "$@"
`, dir, storedAt, program, strings.Join(isolation, " "), agent, socket)
	if err := os.WriteFile(u.binary, []byte(script), 0o755); err != nil {
		t.Fatal(err)
	}
	rig.Write(t, dir, map[string]string{"user/.keep": "", "stand-in/.keep": ""})
	return standIn{u, dir + "/stand-in"}
}

// printed wants a command's exit status, and returns its stdout.
func (u *user) printed(code int, args ...string) string {
	u.t.Helper()
	got := u.run(args...)
	if got.code != code {
		u.t.Fatalf("%q exited %d, want %d: %.3000s%s", args, got.code, code, got.stdout, got.stderr)
	}
	return got.stdout
}

func TestStoreRelease(t *testing.T) {
	if *releaseToStore == "" {
		t.Skip("it only adds a fixture: see docs/state.md")
	}
	dir := storeEverything(t, *releaseToStore)
	archive, err := os.OpenFile("../internal/rig/testdata/released/"+filepath.Base(*releaseToStore)+".tar.gz", os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		t.Fatalf("%v (a fixture is never rewritten)", err)
	}
	defer archive.Close()
	tar := exec.Command("tar", "-cz", "--sort=name", "--owner=0", "--group=0", "--numeric-owner", "--exclude=hooks", "-C", dir, "home", "project", "deps", "out")
	if tar.Stdout = archive; tar.Run() != nil {
		t.Fatal("tar failed")
	}
}

// storeEverything has the program write each format that it has, and returns the folder.
func storeEverything(t *testing.T, program string) string {
	dir := t.TempDir()
	s := userAt(t, dir, program)
	commit := func(folder, message string, files map[string]string) {
		folder = filepath.Join(dir, folder)
		rig.Write(t, folder, files)
		rig.Git(t, folder, "init", "--quiet")
		rig.Git(t, folder, "add", "--all")
		rig.Git(t, folder, "commit", "--message", message)
	}
	keep := func(name string, code int, args ...string) doc {
		text := s.printed(code, args...)
		rig.Write(t, dir, map[string]string{"out/" + name + ".json": text})
		return parse(t, text)
	}
	const tests = "import unittest\nfrom twice import twice\n\nclass T(unittest.TestCase):\n    def test_two(self):\n        self.assertEqual(twice(2), 4)\n"
	commit("project", "Start", map[string]string{"twice.py": "def twice(n):\n    return n + 2\n", "test_twice.py": tests})
	commit("project", "Make twice double every number, and not only two", map[string]string{
		"twice.py": "def twice(n):\n    return n * 2\n", "test_twice.py": tests + "\n    def test_five(self):\n        self.assertEqual(twice(5), 10)\n",
	})
	site := httptest.NewServer(fetchedPage("text/html; charset=utf-8", "<h1>Queues</h1><p>A queue absorbs bursts of work."))
	defer site.Close()
	model := httptest.NewServer(scripted.Func(storedMind))
	defer model.Close()

	s.set("sandbox", obj{"pull": "never", "default_images": obj{"shell": rig.Busybox, "python": rig.Python, "go": rig.Go}})
	s.set("analysis", obj{"python_image": rig.Pandas})
	s.set("fetch", obj{"url_allowlist": []string{site.URL}, "allow_private": true})
	s.set("agent", obj{"agents": obj{"claude-code": obj{"profiles": []string{"execution"}}}, "programs": obj{"claude-code": storedAt + "/stand-in/claude"}, "pass_env": []string{"AGY_TEST"}})
	s.mayExecuteIn(storedAt + "/project")
	for _, name := range []string{"one", "two"} {
		if got := s.pipe(fakeKey, "setup", "--provider", name, "--base-url", model.URL+"/v1", "--model", "m", "--key-stdin"); got.code != 0 {
			t.Fatalf("%+v", got)
		}
	}
	s.printed(0, "config", "set", "cache.ttl_seconds", "0", "retries.max_attempts", "1", "update.check", "false", "prices.m", `{"input": 1, "output": 4}`, "spending.max_day_usd", "20")

	s.printed(0, append([]string{"init", "--"}, unittest...)...)
	s.printed(0, append([]string{"bench", "mine", "--"}, unittest...)...)
	task := obj{"task_id": "Sums/0", "prompt": "def total(numbers):\n", "entry_point": "total", "test": "def check(f):\n    assert f([1, 2]) == 3\n", "canonical_solution": "    return sum(numbers)\n"}
	s.pipe(encode(task), "bench", "import", "humaneval", "-", "--out", ".crosscheck/goldens")
	rule := func(name, question string) string {
		return encode(obj{"name": name, "tool_call": "confer", "args": obj{"question": question}, "verifiers": []obj{{"kind": "contains", "value": "queue"}}})
	}
	commit("project", "Add goldens", map[string]string{".crosscheck/goldens/rule.json": rule("rule", "What absorbs bursts?"), "slow/1.json": rule("quick", "And spikes?"), "slow/2.json": rule("stalls", "Stall")})
	keep("bench", 0, "bench", "--json", "--providers", "one", "--record", "../out/answers.ndjson", "--save-baseline", "../out/baseline.json", "--out", "../out/run.ndjson")
	s.leaveJournal()

	s.printed(0, "hook", "on")
	commit("project", "Add a sum", pythonProject)
	s.event("SessionStart", obj{"source": "startup"})
	rig.Write(t, dir, map[string]string{"out/fix.patch": pythonFix("+")})
	keep("verify", 0, "verify", "--json", "--patch", "../out/fix.patch", "--receipt", "../out/receipt.json")
	s.printed(0, "receipt", "export", "../out/receipt.json", "-o", "../out/bundle.tar")
	rig.Write(t, dir, map[string]string{"out/signer.pub": s.printed(0, "receipt", "pubkey")})
	job := keep("job", 0, "call", "solve", encode(obj{
		"problem": "Name an address", "providers": []string{"one"}, "verifier": obj{"kind": "regex_response", "pattern": "@"}, "session_id": "kept", "background": true,
	}))
	s.printed(0, "job", "wait", job.text("job_id"))

	page := keep("fetch", 0, "call", "fetch", encode(obj{"url": site.URL + "/queues"}))
	keep("ask", 0, "call", "ask_other_model", `{"question": "What absorbs bursts?", "model": "one:m"}`)
	keep("debate", 0, "call", "debate", encode(obj{"topic": "Queue or table?", "max_rounds": 1, "structured": true, "evidence": []string{page.text("sha256")}, "session_id": "kept"}))
	s.printed(0, "call", "delegate", `{"tool_call": "confer", "via": "two", "requested_by": "one", "args": {"question": "Why?"}, "session_id": "kept"}`)

	s.works(fixAdd)
	keep("agent", 0, "agent", "--role", "execution", "--label", "the sum", "claude [Fix it]")

	writeStudy(t, dir, "")
	s.run(storedAnalysis...)

	commit("deps", "Start", map[string]string{"deps.txt": "old\n", ".crosscheck/project.json": encode(obj{
		"version": 1, "image": rig.Busybox, "setup": obj{"install": []string{"true"}, "inputs": []string{"deps.txt"}}, "env": obj{"GREETING": "hello"}, "suites": []obj{{"cmd": shell("echo $GREETING")}},
	})})
	rig.Write(t, dir, map[string]string{"deps/deps.txt": "new\n"})
	s.printed(0, "approve", keep("approval", 1, "verify", "--root", "../deps", "--json").text("approval.hash"))

	commit("go", "Start", map[string]string{"go.mod": "module m\n\ngo 1.26\n", "m_test.go": "package m\n\nimport \"testing\"\n\nfunc TestM(*testing.T) {}\n"})
	s.printed(0, "verify", "--root", "../go")

	commit("checkout", "Start", map[string]string{"go.mod": "module crosscheck\n", "cmd/crosscheck/main.go": "package main\n", ".gitignore": "/bin\n"})
	rig.Git(t, dir, "clone", "--quiet", "checkout", "remote")
	rig.Git(t, dir+"/checkout", "remote", "add", "origin", storedAt+"/remote")
	publishMain(t, dir+"/remote", "")
	s.printed(0, "update")
	return dir
}

var (
	stalledBench   = []string{"bench", "--json", "--providers", "one", "--goldens-dir", "slow"}
	storedAnalysis = []string{"analysis", "--root", "../study", "--project", "../study/project.yaml", "--out", "../study/out"}
)

func writeStudy(t testing.TB, dir, moreYAML string) {
	rig.Write(t, dir+"/study", map[string]string{
		"project.yaml": "data: data.csv\npython: {module: analysis.py}\n" + moreYAML, "data.csv": studyData(), "analysis.py": inPython(`"mean": df.y.mean()`),
	})
}

// leaveJournal kills a bench that has one of its two answers.
func (u *user) leaveJournal() {
	bench := u.command(stalledBench...)
	bench.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := bench.Start(); err != nil {
		u.t.Fatal(err)
	}
	defer func() {
		_ = syscall.Kill(-bench.Process.Pid, syscall.SIGKILL)
		_ = bench.Wait()
	}()
	rig.Eventually(u.t, time.Minute, "an answer is stored", func() bool { return u.judgedSoFar() == 1 })
}

func storedMind(call scripted.Call) scripted.Reply {
	for asked, reply := range map[string]scripted.Reply{
		"Stall":           {Delay: time.Hour},
		"def total":       {Text: fence("python", "def total(numbers):\n    return sum(numbers)")},
		"Make twice":      {Text: fence("diff", "--- a/twice.py\n+++ b/twice.py\n@@ -1,2 +1,2 @@\n def twice(n):\n-    return n + 2\n+    return n + n")},
		"Name an address": {Text: "someone@example.invalid"},
	} {
		if strings.Contains(call.Prompt, asked) {
			return reply
		}
	}
	reply := holding("a queue")(call)
	reply.Text = strings.Replace(reply.Text, "Queues absorb bursts", `Queues help: \"absorbs bursts of work\" [S1]`, 1)
	return reply
}
