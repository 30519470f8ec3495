package e2e

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"crosscheck/internal/rig"
	"crosscheck/internal/rig/mirror"
)

const (
	projectFile  = ".crosscheck/project.json"
	packageToken = "package-token-5f2c9a7e41b8"
)

// shellProject is set up by install, and tested by test. Its set-up is unlike
// any other's, so that no engine has its environment yet.
func shellProject(install, test string, more obj) map[string]string {
	file := obj{
		"image":  rig.Busybox,
		"setup":  obj{"install": []string{": " + rand.Text(), install}, "inputs": []string{"deps.txt"}},
		"suites": []obj{{"cmd": shell(test)}},
	}
	for key, value := range more {
		file[key] = value
	}
	return map[string]string{projectFile: encode(file), "deps.txt": "one\n", "source.txt": "old\n"}
}

var building = regexp.MustCompile(`building (crosscheck-env:\w+)`)

// built runs verify for people, and returns the environments that it began to build.
func (u *user) built(args ...string) (names []string, ended exit) {
	ended = u.run(append([]string{"verify"}, args...)...)
	for _, match := range building.FindAllStringSubmatch(ended.stderr, -1) {
		names = append(names, match[1])
	}
	return names, ended
}

func imageNames(t testing.TB) []string {
	return strings.Fields(rig.Docker(t, nil, "images", "--format", "{{.Repository}}:{{.Tag}}"))
}

func TestSetUpRunsOnceAndSeesOnlyItsInputs(t *testing.T) {
	u := newUser(t, shellProject(
		`ls -A > /opt/crosscheck/saw; mkdir installed; cp deps.txt installed; echo seeded > "$HOME/cache"`,
		`cat /opt/crosscheck/saw installed/deps.txt "$HOME/cache" source.txt; echo dirty | tee "$HOME/cache" > installed/deps.txt; ! touch /opt/crosscheck/saw 2>/dev/null`, nil))
	first, ended := u.built()
	if len(first) != 1 || ended.code != 0 {
		t.Fatalf("built %v: %+v", first, ended)
	}
	u.commit(map[string]string{"source.txt": "new\n"})
	if again, _ := u.built(); again != nil {
		t.Errorf("a source-only commit built %v", again)
	}
	u.verify().want(obj{"output": "deps.txt\none\nseeded\nnew\n", "suites.0.environment": first[0], "isolation.image": rig.Busybox})

	u.commit(map[string]string{"deps.txt": "two\n"})
	second := u.verify().want(obj{"output": "deps.txt\ntwo\nseeded\nnew\n"}).text("suites.0.environment")
	wantIn(t, u.run("images", "list").stdout, first[0], second, " MB", u.project)
	wantIn(t, u.run("images", "build").stdout, second)
	wantNotIn(t, u.run("images", "prune").stdout, first[0])
	wantIn(t, u.run("images", "prune", "--days", "0", "--dry-run").stdout, first[0], second)
	if !slices.Contains(imageNames(t), first[0]) {
		t.Error("a dry run removed an image")
	}
}

func TestTwoCallersBuildOnce(t *testing.T) {
	u := newUser(t, shellProject("sleep 2", "true", nil))
	u.run("list_providers")
	var callers sync.WaitGroup
	builds := make([][]string, 3)
	for i := range builds {
		callers.Go(func() {
			var ended exit
			if builds[i], ended = u.built(); ended.code != 0 {
				t.Errorf("%+v", ended)
			}
		})
	}
	if callers.Wait(); len(slices.Concat(builds...)) != 1 {
		t.Errorf("built %v", builds)
	}
}

func TestKilledSetUpLeavesNothing(t *testing.T) {
	u := newUser(t, shellProject("echo half > /opt/crosscheck/state; echo working; sleep 3; echo whole > /opt/crosscheck/state", "cat /opt/crosscheck/state", nil))
	log, err := os.Create(t.TempDir() + "/log")
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	cmd := u.command("verify")
	cmd.Stderr = log
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	var name []string
	rig.Eventually(t, time.Minute, "set-up runs", func() bool {
		said, _ := os.ReadFile(log.Name())
		name = building.FindStringSubmatch(string(said))
		return name != nil && len(u.containers("status=running")) > 0
	})
	time.Sleep(500 * time.Millisecond)
	_ = cmd.Process.Kill()
	_ = cmd.Wait()
	rig.Eventually(t, 20*time.Second, "its container is gone", func() bool { return len(u.containers()) == 0 })
	if slices.Contains(imageNames(t), name[1]) {
		t.Fatal("a killed set-up left its image")
	}
	u.verify().want(obj{"output": "whole\n", "suites.0.environment": name[1]})
}

func TestFailedSetUpIsNoVerdict(t *testing.T) {
	u := newUser(t, shellProject("cat source.txt", "true", nil))
	got := u.verify().want(obj{"verdict": "error", "outcome": nil})
	wantIn(t, got.text("reason"), "set-up exited with status 1", "can read only deps.txt")
	wantIn(t, got.text("output"), "source.txt")

	u = newUser(t, shellProject("sleep 60", "true", nil))
	u.set("setup", obj{"timeout_s": 1})
	wantIn(t, u.verify().want(obj{"verdict": "error"}).text("reason"), "setup.timeout_s")
}

func TestImageWithItsDependenciesBakedInStillWorksWhenSetUpCannot(t *testing.T) {
	u := newUser(t, map[string]string{
		"requirements.txt": "not-on-any-index\n",
		"test_a.py":        "import unittest\nclass T(unittest.TestCase):\n    def test_a(self): pass\n",
	})
	given := append([]string{"--image", rig.Python, "--"}, unittest...)
	wantIn(t, u.verify(given...).want(obj{"verdict": "pass"}).text("notes.0"), "nothing installed")
	u.verify().want(obj{"verdict": "error"})
	u.commit(map[string]string{"test_a.py": "import not_on_any_index\n"})
	u.verify(given...).want(obj{"verdict": "error"})
}

func TestDockerfileIsTheTrustedCommits(t *testing.T) {
	dockerfile := "ARG BASE=" + rig.Busybox + "\nFROM $BASE\nCOPY deps.txt /deps\nRUN echo " + rand.Text() + " > /id\n"
	u := newUser(t, map[string]string{
		"ci/Dockerfile": dockerfile, "deps.txt": "one\n",
		projectFile: encode(obj{"dockerfile": "ci/Dockerfile", "setup": obj{"inputs": []string{"deps.txt"}}, "suites": []obj{{"cmd": []string{"cat", "/deps"}}}}),
	})
	u.verify().want(obj{"verdict": "pass", "output": "one\n"})
	u.edit(map[string]string{"ci/Dockerfile": dockerfile + "RUN echo two > /deps\n"})
	u.verify().want(obj{"verdict": "suspect", "output": "one\n", "flags.0.path": "ci/Dockerfile"})
	u.verify("--approve-dependencies").want(obj{"verdict": "pass", "output": "two\n"})

	u.commit(map[string]string{"ci/Dockerfile": dockerfile + "RUN exit 7\n"})
	wantIn(t, u.verify().want(obj{"verdict": "error"}).text("reason"), "ci/Dockerfile", "7")
	u.setSandbox(obj{"allowed_images": []string{"python"}})
	wantIn(t, u.verify().want(obj{"verdict": "invalid"}).text("reason"), "sandbox.allowed_images")
}

func TestDependencyChangeWaitsForTheOperator(t *testing.T) {
	u := newUser(t, shellProject("cp deps.txt /opt/crosscheck", "cat /opt/crosscheck/deps.txt", nil))
	change := "--- a/deps.txt\n+++ b/deps.txt\n@@ -1 +1 @@\n-one\n+two\n"
	h := u.serve()
	got := h.call("verify", obj{"patch": change}).want(obj{"verdict": "suspect", "output": "one\n", "flags.0.kind": "dependencies_changed"})
	hash := got.text("approval.hash")
	wantIn(t, got.text("reason"), "`crosscheck approve "+hash+"`")

	model := u.addModel("a", says(fence("diff", change), fence("diff", change))...)
	solved := u.run("solve", "--json", "--problem", "use two")
	parse(t, solved.stdout).want(obj{"stop_reason": "needs_approval", "verdict": "suspect", "solved": false, "approval.hash": hash})
	if asked := len(model.Calls()); asked != 1 || solved.code != 1 {
		t.Errorf("solve asked %d times, and exited %d", asked, solved.code)
	}

	wantIn(t, u.run("approve", "--show", hash).stdout, "-one", "+two", "cp deps.txt", rig.Busybox)
	h.call("verify", obj{"patch": change}).want(obj{"verdict": "suspect"})
	wantIn(t, u.run("approve", hash).stdout, "+two", "approved")
	h.call("verify", obj{"patch": change}).want(obj{"verdict": "pass", "output": "two\n", "approval": nil})
	h.call("verify", obj{"patch": strings.Replace(change, "two", "three", 1)}).want(obj{"verdict": "suspect", "output": "one\n"})
	parse(t, u.run("approve", "--json", "--show", hash).stdout).want(obj{"action": "shown", "hash": hash, "setups.0.changed": []string{"deps.txt"}})
	parse(t, u.run("approve", "--json", "--revoke", hash).stdout).want(obj{"action": "revoked"})
	h.call("verify", obj{"patch": change}).want(obj{"verdict": "suspect", "output": "one\n"})

	if got := u.run("approve", hash[:8]); got.code != 2 {
		t.Errorf("part of a hash: %+v", got)
	}
	if got := u.run("call", "verify", `{"approve_dependencies": true}`); got.code != 2 {
		t.Errorf("a caller approved: %+v", got)
	}
}

func TestTokensGoOnlyToTrustedInputs(t *testing.T) {
	const demand = `echo "got [$TEAM_TOKEN]"; [ -n "$TEAM_TOKEN" ]`
	u := newUser(t, shellProject(demand, `echo "job has [$TEAM_TOKEN]"`, nil))
	u.env = append(u.env, "TEAM_TOKEN="+packageToken)
	u.set("setup", obj{"tokens": []string{"TEAM_TOKEN"}})
	wantRefused := func(got doc) string {
		t.Helper()
		wantIn(t, got.want(obj{"verdict": "error", "output": "got []\n"}).text("reason"), "had no tokens")
		return got.text("approval.hash")
	}
	wantRefused(u.verify())
	rig.Git(t, u.project, "branch", "origin/main") // as a checked-out pull request could be called
	wantRefused(u.verify())

	u.publish()
	u.commit(map[string]string{"source.txt": "ahead of the remote\n"})
	u.verify().want(obj{"verdict": "pass", "output": "job has []\n"})
	wantRefused(u.serve().call("verify", obj{"image": rig.Python}))

	u.commit(map[string]string{"deps.txt": "unpublished\n"})
	u.run("approve", wantRefused(u.verify("--base", "HEAD")))
	u.verify("--base", "HEAD").want(obj{"verdict": "pass"})

	u.commit(map[string]string{"deps.txt": "on a branch\n"})
	u.merge("setup", obj{"trusted_refs": []string{"main"}})
	u.verify().want(obj{"verdict": "pass"})
	wantNotIn(t, u.state(), packageToken)
}

func TestSetUpThatKeepsOrPrintsATokenDoesNotLeakIt(t *testing.T) {
	for install, reason := range map[string]string{
		`echo "$TEAM_TOKEN" > /etc/login`:               "/etc/login",
		`printf "me:$TEAM_TOKEN" | base64 > "$HOME/rc"`: "/sandbox/home/rc",
		`echo "using $TEAM_TOKEN"; false`:               "status 1",
	} {
		u := newUser(t, shellProject(install, "true", nil))
		u.env = append(u.env, "TEAM_TOKEN="+packageToken)
		u.set("setup", obj{"tokens": []string{"TEAM_TOKEN"}})
		u.publish()
		names, ended := u.built()
		wantIn(t, ended.stdout, "ERROR", reason)
		wantNotIn(t, ended.stdout+ended.stderr+u.state(), packageToken)
		if slices.Contains(imageNames(t), names[0]) {
			t.Errorf("%s: the image was kept", install)
		}
	}
}

func TestPrivatePackagesInstallAndLeaveNoWayBack(t *testing.T) {
	version := fmt.Sprintf("1.0.%d", time.Now().Unix()) // so that no engine has these environments yet
	goLibrary := mirror.GoModule("example.test/lib", "v"+version, map[string]string{"lib.go": "package lib\n\nconst Answer = 42\n"})
	for name, tt := range map[string]struct {
		image   string
		library mirror.Package
		files   map[string]string
	}{
		"go": {rig.Go, goLibrary, map[string]string{
			"go.mod": "module app\n\ngo 1.22\n\nrequire example.test/lib v" + version + "\n", "go.sum": goLibrary.GoSum,
			"app_test.go": `package app
import ("net"; "os"; "strings"; "testing"; "time"; "example.test/lib")
func TestInstalled(t *testing.T) { if lib.Answer != 42 { t.Fail() } }
func TestCutOff(t *testing.T) {
	address, _ := os.ReadFile("address")
	if _, err := net.DialTimeout("tcp", string(address), time.Second); err == nil || strings.Contains(strings.Join(os.Environ(), ""), "-token-") { t.Fail() }
}`}},
		"pip": {rig.Pip, mirror.Wheel("lib", version, map[string]string{"lib.py": "ANSWER = 42\n"}), map[string]string{
			"requirements.txt": "lib==" + version + "\n",
			"test_app.py": `import os, socket, unittest, lib
class T(unittest.TestCase):
    def test_installed(self): self.assertEqual(lib.ANSWER, 42)
    def test_cut_off(self):
        self.assertRaises(OSError, socket.create_connection, tuple(open("address").read().split(":")), 1)
        self.assertNotIn("-token-", str(os.environ))
`}},
		"npm": {rig.Node, mirror.Tarball("lib", version, map[string]string{"index.js": "exports.answer = 42\n"}), map[string]string{
			"package.json": encode(obj{"scripts": obj{"test": "node --test"}, "dependencies": obj{"lib": version}}),
			"app.test.js": `const test = require("node:test"), assert = require("node:assert")
test("installed", () => assert.equal(require("lib").answer, 42))
test("cut off", async () => {
  const [host, port] = require("fs").readFileSync("address", "utf8").split(":")
  await assert.rejects(require("events").once(require("net").connect({host, port}), "connect"))
  assert.ok(!JSON.stringify(process.env).includes("-token-"))
})`}},
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t, tt.files)
			server := u.usePackages(packageToken, tt.library)
			u.commit(map[string]string{"address": server.Address})
			environment := u.verify("--image", tt.image).want(obj{"verdict": "pass", "tests.passed": 2}).text("suites.0.environment")
			defer rig.Docker(t, nil, "rmi", environment)
			requests := server.Requests()
			if !slices.ContainsFunc(requests, func(r mirror.Request) bool { return r.Status == http.StatusOK && r.Token == packageToken }) {
				t.Errorf("nothing was fetched with the token: %v", requests)
			}

			kept := rig.Docker(t, nil, "inspect", environment) + rig.Docker(t, nil, "history", "--no-trunc", environment) +
				rig.Docker(t, []byte(packageToken), "run", "--rm", "-i", "--network", "none", "--entrypoint", "sh", environment, "-c",
					"grep -rlsF -f - /opt /root /home /etc /tmp /var/tmp /sandbox | sed 's/^/found in /'; ls /opt/crosscheck")
			wantIn(t, kept, "seed.tar")
			wantNotIn(t, kept+u.state(), packageToken, "found in")

			u.commit(map[string]string{"README.md": "words\n"})
			if names, ended := u.built("--image", tt.image); names != nil || ended.code != 0 || len(server.Requests()) != len(requests) {
				t.Errorf("a source-only commit built %v: %+v", names, ended)
			}
		})
	}
}

func TestSetUpGoesThroughTheProxy(t *testing.T) {
	library := "lib" + strings.ToLower(rand.Text())
	u := newUser(t, map[string]string{"requirements.txt": library + "\n", "app.py": ""})
	u.usePackages("", mirror.Wheel(library, "1.0", map[string]string{"lib.py": ""}))
	u.merge("setup", obj{"mirrors": obj{"pip": obj{"url": strings.Replace(rig.PipIndex, mirror.Host, mirror.HostBehindProxy, 1)}}, "proxy": rig.Proxy})
	u.verify("--image", rig.Pip, "--", "python3", "-c", "import lib").want(obj{"verdict": "pass", "notes": nil})
}
