package e2e

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"crosscheck/internal/rig"
)

// engineScript is process 1 of new namespaces, so its end takes every process and
// mount with it. Its own /run hides the machine's engine and containerd.
const engineScript = `
mount -t tmpfs -o size=256m tmpfs /run && ip link set lo up && echo '{}' >/run/daemon.json || exit
while read -r _; do
	dockerd -H "$1" --config-file /run/daemon.json --pidfile /run/pid --data-root /run/data --exec-root /run/exec \
		--storage-driver vfs --iptables=false --ip-forward=false --bridge=none >&2 &
	read -r signal || signal=TERM
	kill -s "$signal" $!
	wait $!
	echo stopped
done`

// An ownEngine may be stopped, as the rig's may not. It has only busybox.
type ownEngine struct {
	t         *testing.T
	host, log string
	orders    io.Writer
	reports   *bufio.Scanner
}

func newOwnEngine(t *testing.T) *ownEngine {
	needNamespaces(t, "dockerd", "ip")
	busybox := rig.Docker(t, nil, "save", rig.Busybox)
	dir, err := os.MkdirTemp("/tmp", "engine-") // a socket's path must be short
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(dir) })
	e := &ownEngine{t: t, host: "unix://" + dir + "/docker.sock", log: filepath.Join(dir, "log")}
	log, err := os.Create(e.log)
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	script := exec.Command("unshare", "--net", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc", "sh", "-c", engineScript, "engine", e.host)
	script.Env, script.Stderr = []string{"PATH=" + os.Getenv("PATH")}, log
	orders, _ := script.StdinPipe()
	reports, _ := script.StdoutPipe()
	if err := script.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		orders.Close()
		defer time.AfterFunc(time.Minute, func() { _ = script.Process.Kill() }).Stop()
		if _ = script.Wait(); t.Failed() {
			said := contentOf(t, e.log)
			t.Log("the engine's log ends: ", said[max(0, len(said)-3000):])
		}
	})
	e.orders, e.reports = orders, bufio.NewScanner(reports)
	e.start()
	if out, err := e.docker(busybox, "load"); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return e
}

func (e *ownEngine) docker(stdin string, args ...string) (string, error) {
	cmd := exec.Command("docker", args...)
	cmd.Env, cmd.Stdin = []string{"DOCKER_HOST=" + e.host, "DOCKER_CONFIG=/nonexistent"}, strings.NewReader(stdin)
	out, err := cmd.CombinedOutput()
	return string(bytes.TrimSpace(out)), err
}

func (e *ownEngine) start() {
	fmt.Fprintln(e.orders, "start")
	rig.Eventually(e.t, 2*time.Minute, "the engine answers", func() bool {
		_, err := e.docker("", "version")
		return err == nil
	})
}

func (e *ownEngine) stop(signal string) {
	if fmt.Fprintln(e.orders, signal); !e.reports.Scan() {
		e.t.Fatal("the engine's script has ended")
	}
}

// jobsRunning counts the containers in which the job sleeps.
func (e *ownEngine) jobsRunning() (count int) {
	ids, _ := e.docker("", "ps", "--quiet")
	for id := range strings.FieldsSeq(ids) {
		if processes, _ := e.docker("", "top", id); strings.Contains(processes, "sleep 597") {
			count++
		}
	}
	return count
}

func TestHardEngineRestartIsAnErrorAndThenWorks(t *testing.T) {
	t.Parallel()
	engine, load := newOwnEngine(t), newMixedLoad(t)
	load.env = append(load.env, "DOCKER_HOST="+engine.host)
	// However it is asked to end, it claims success.
	doomed := shell("trap 'exit 0' TERM HUP INT; sleep 597 & wait; exit 0")
	h := load.serve()
	errands := 0
	wantWorking := func() {
		t.Helper()
		h.complete(load.errand(errands))
		h.complete(load.errand(errands + 5))
		errands += errandKinds
	}
	wantClear := func(result doc, field string, parts ...string) {
		t.Helper()
		wantIn(t, result.want(obj{"verdict": "error"}).text(field), parts...)
	}
	wantWorking()
	for n := range atSize(2, 10) {
		signal, start := []string{"TERM", "KILL"}[n%2], time.Now()
		verify := h.begin("verify", obj{"cmd": doomed})
		solve := h.call("solve", obj{"problem": "p", "providers": []string{"gemini"}, "background": true, "verifier": obj{"kind": "shell", "cmd": doomed, "timeout_s": 500}})
		rig.Eventually(t, 2*time.Minute, "both jobs run", func() bool { return engine.jobsRunning() == 2 })
		stopped := time.Now()
		engine.stop(signal)
		wantClear(h.await(verify).at("result.structuredContent"), "reason", "the engine went away", "try again")
		wantClear(h.call("job", waitingFor(solve)).at("result").want(obj{"stop_reason": "sandbox_error"}), "error", "the engine went away", "try again")
		answered := time.Since(stopped)
		wantClear(h.call("verify", obj{"cmd": []string{"true"}}), "reason", "reach the Docker engine", "start it")

		engine.start()
		wantWorking()
		if left := engine.jobsRunning(); left > 0 {
			t.Errorf("%d jobs outlived a SIG%s", left, signal)
		}
		t.Logf("SIG%s: both calls had ended after %v, and the round after %v", signal, answered.Round(time.Millisecond), time.Since(start).Round(time.Millisecond))
	}
	wantNotIn(t, contentOf(t, engine.log), "failed to exit within 10") // seconds, by which it would hold up each restart
	h.hangUp()
	rig.Eventually(t, time.Minute, "no container is left", func() bool {
		ids, err := engine.docker("", "ps", "--all", "--quiet")
		return err == nil && ids == ""
	})
}
