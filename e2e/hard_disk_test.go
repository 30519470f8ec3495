package e2e

import (
	"bufio"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"crosscheck/internal/rig"
	"crosscheck/internal/scripted"
)

const smallDiskMB = 16

// A smallDisk is a tmpfs that only one user's commands see.
type smallDisk struct {
	t *testing.T
	// dir is its path for the test.
	dir string
}

// mountSmallDisk keeps what dir holds.
func mountSmallDisk(t *testing.T, u *user, dir string) smallDisk {
	needNamespaces(t, "nsenter")
	holder := exec.Command("unshare", "--mount", "sh", "-ec", `mkdir -p "$1"; cd "$1"; mount -t tmpfs -o "size=$2m" tmpfs "$1"; cp -a . "$1"; echo; read -r _`, "disk", dir, fmt.Sprint(smallDiskMB))
	stdin, _ := holder.StdinPipe()
	stdout, _ := holder.StdoutPipe()
	if err := holder.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { stdin.Close(); _ = holder.Wait() })
	if !bufio.NewScanner(stdout).Scan() {
		t.Fatal("the disk was not mounted")
	}
	entering := filepath.Join(t.TempDir(), "crosscheck")
	// A child writes it: a file that we held open while another test forks could not be run.
	write := exec.Command("sh", "-c", `cat >"$0" && chmod +x "$0"`, entering)
	write.Stdin = strings.NewReader(fmt.Sprintf("#!/bin/sh\nexec nsenter --target %d --mount env --chdir \"$PWD\" '%s' \"$@\"\n", holder.Process.Pid, u.binary))
	if err := write.Run(); err != nil {
		t.Fatal(err)
	}
	u.binary = entering
	return smallDisk{t, fmt.Sprintf("/proc/%d/root%s", holder.Process.Pid, dir)}
}

// fill may be called again, to take what has been freed since.
func (d smallDisk) fill() {
	file, err := os.OpenFile(d.dir+"/filler", os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err == nil {
		defer file.Close()
		_, err = file.Write(make([]byte, (smallDiskMB+1)<<20))
	}
	if !errors.Is(err, syscall.ENOSPC) {
		d.t.Errorf("the disk did not fill: %v", err)
	}
}

func (d smallDisk) free() {
	if err := os.Remove(d.dir + "/filler"); err != nil {
		d.t.Fatal(err)
	}
}

func (d smallDisk) leaveRoomForPartOfAnEvent() {
	const room = 10
	log, page := contentOf(d.t, d.dir+"/events.ndjson"), os.Getpagesize()
	rig.Write(d.t, d.dir, map[string]string{"events.ndjson": strings.Repeat(" ", page-(len(log)+room)%page) + log})
}

// wantFullDisk takes a failed call, or a result that holds nothing but the error.
func wantFullDisk(t *testing.T, what string, reply doc) {
	t.Helper()
	message, result := reply.text("result.content.0.text"), reply.at("result.structuredContent")
	if result.text("tool") == "job" {
		result = result.at("result")
	}
	refused := reply.at("result.isError").value == true || result.text("verdict") == "error" || result.at("accepted").value == false
	if !refused || !strings.Contains(message, "the disk is full") || !strings.Contains(message, "free some space") {
		t.Errorf("%s on a full disk gave %.1500s", what, message)
	}
}

// The database reuses its log, and so may have room on a disk that has none. Each side is therefore also filled alone.
func TestHardFullDiskIsAnErrorAndThenWorks(t *testing.T) {
	t.Parallel()
	for _, tt := range []struct{ name, full, database string }{
		{"all state", ".crosscheck", ".crosscheck"},
		{"all but the database", ".crosscheck", "elsewhere"},
		{"only the database", "elsewhere", "elsewhere"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			load := newMixedLoad(t)
			load.set("session_db", filepath.Join(load.home, tt.database, "sessions.sqlite3"))
			load.setSandbox(obj{"pool": 0})
			load.containers() // names the home's containers, the same on both sides of the mount
			disk := mountSmallDisk(t, load.user, filepath.Join(load.home, tt.full))
			filler := load.seat("groq", func(call scripted.Call) scripted.Reply {
				disk.fill()
				return scripted.Reply{Text: "true"}
			})
			site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				disk.fill()
				fmt.Fprint(w, "a page")
			}))
			defer site.Close()
			load.merge("fetch", obj{"url_allowlist": []string{load.site, site.URL}})

			disk.fill()
			h := load.serve()
			errands := 0
			wantRefusals := func() {
				t.Helper()
				for n := range errandKinds {
					if e := load.errand(n); e.arguments["session_id"] != nil {
						wantFullDisk(t, "a new "+e.tool, h.await(h.begin(e.tool, e.arguments)))
					}
				}
				wantFullDisk(t, "a question", h.await(h.begin("confer", obj{"question": "q", "providers": []string{"groq"}})))
				if asked := len(filler.Calls()); asked > 0 {
					t.Errorf("%d answers were paid for that could not be kept", asked)
				}
				load.exits(3, []string{"verify", "--", "true"}, "the disk is full", "free some space")
			}
			recovers := func(kind int) {
				t.Helper()
				disk.free()
				errands += errandKinds
				h.complete(load.errand(errands + kind))
			}
			wantRefusals() // at the first start
			recovers(0)
			if tt.full == ".crosscheck" {
				disk.leaveRoomForPartOfAnEvent()
			}
			disk.fill()
			wantRefusals()
			h.call("job", obj{"action": "list"}).want(obj{"jobs.0.state": "done"}) // what is stored can still be read
			recovers(1)

			// The disk fills while each call is under way.
			fillInMidJob := func(background bool) doc {
				rig.Eventually(t, time.Minute, "the last job's container is gone", func() bool { return len(load.containers()) == 0 })
				call := h.begin("verify", obj{"cmd": shell("sleep 97 & until [ -e /tmp/go ]; do sleep 0.05; done"), "background": background})
				job := load.awaitJob()
				disk.fill()
				rig.Docker(t, nil, "exec", "--detach", job, "touch", "/tmp/go")
				return h.await(call)
			}
			wantFullDisk(t, "verify", fillInMidJob(false))
			recovers(0)

			handle := fillInMidJob(true).at("result.structuredContent")
			wantFullDisk(t, "a background verify", h.await(h.begin("job", waitingFor(handle))))
			recovers(3)
			// It has a pass only where its receipt had room, and only now that it is stored.
			verdict := map[string]string{".crosscheck": "error", "elsewhere": "pass"}[tt.full]
			parse(t, load.run("job", "wait", handle.text("job_id"), "--json").stdout).want(obj{"state": "done", "result.verdict": verdict})

			wantFullDisk(t, "solve", h.await(h.begin("solve", obj{"problem": "p", "providers": []string{"groq"}, "verifier": obj{"kind": "shell", "cmd": []string{"sh"}}})))
			recovers(5)
			wantFullDisk(t, "fetch", h.await(h.begin("fetch", obj{"url": site.URL})))
			recovers(2)
			reply := h.await(h.begin("confer", obj{"question": "paid for", "providers": []string{"groq"}}))
			wantFullDisk(t, "confer", reply)
			recovers(6)
			_, kept, _ := strings.Cut(reply.text("result.content.0.text"), "job_id ")
			h.call("job", obj{"job_id": kept}).want(obj{"state": "done", "result.answers.0.response": "true"})

			wantNotIn(t, encode(h.call("job", obj{"action": "list"}).value), `"running"`)
			wantNotIn(t, load.exits(0, []string{"replay"}).stderr, "damaged")
		})
	}
}
