package sandbox_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"crosscheck/internal/rig"
	"crosscheck/sandbox"
)

// Every hog here has a bound of its own, a few times the limit under test, so
// that a missing limit fails the test and spares the machine.

func TestCase10EndlessLoopTimesOutAndKeepsItsOutput(t *testing.T) {
	eachBackend(t, func(t *testing.T, s subject) {
		const spin = `while [ "$(date +%s)" -lt "$end" ]; do :; done`
		script := `trap '' TERM INT; end=$(($(date +%s) + 20)); echo before; ` + spin + ` & ` + spin
		got := s.run(t, limited(shell(script), sandbox.Limits{Timeout: time.Second}))
		wantOutcome(t, got, sandbox.Timeout)
		if got.Stdout != "before\n" || got.ExitCode != -1 || got.Elapsed < time.Second || got.Elapsed > 8*time.Second {
			t.Errorf("got %+v", got)
		}
	})
}

func TestMemoryHogIsOutOfMemory(t *testing.T) {
	const hog = "import time\nheld = []\nfor _ in range(64):\n    held.append(b'x' * (4 << 20))\n    time.sleep(0.005)"
	withPython(t, func(t *testing.T, s subject) {
		wantOutcome(t, s.run(t, limited(python(hog), sandbox.Limits{MemoryMB: 64})), sandbox.OutOfMemory)
		hidden := sandbox.Job{Cmd: []string{"sh", "-c", `python3 -c "$0"; exit 0`, hog}}
		wantOutcome(t, s.run(t, limited(hidden, sandbox.Limits{MemoryMB: 64})), sandbox.OutOfMemory)
		wantExit(t, s.run(t, limited(python(hog), sandbox.Limits{MemoryMB: 400})), 0, "")
	})
}

func TestExit137IsNotOutOfMemory(t *testing.T) {
	eachBackend(t, func(t *testing.T, s subject) {
		wantExit(t, s.run(t, shell("exit 137")), 137, "")
		wantExit(t, s.run(t, shell("kill -9 $$")), 137, "")
	})
}

func TestForkLoopMeetsTheProcessLimit(t *testing.T) {
	withPython(t, func(t *testing.T, s subject) {
		if rig.OnCluster() { // only a kubelet can set that limit
			if got := s.run(t, shell("true")).Isolation; !slices.Contains(got.Unenforced, "processes") {
				t.Errorf("the result does not say that the limit is missing: %+v", got)
			}
			return
		}
		got := s.run(t, limited(python(`
import os, time
for made in range(200):
    try:
        if os.fork() == 0:
            time.sleep(20)
            os._exit(0)
    except BlockingIOError:
        print("refused", made < 40, flush=True)
        time.sleep(20)
`), sandbox.Limits{Processes: 40, Timeout: 2 * time.Second}))
		wantOutcome(t, got, sandbox.Timeout)
		if got.Stdout != "refused True\n" || s.image != "" && !got.HitProcessLimit {
			t.Errorf("got %+v", got)
		}
	})
}

func TestCase12OutputFloodIsCutWhileStreaming(t *testing.T) {
	eachBackend(t, func(t *testing.T, s subject) {
		got := s.run(t, limited(shell("echo first; yes | head -c 30000000; sleep 20"), sandbox.Limits{OutputMB: 2}))
		wantOutcome(t, got, sandbox.OutputLimit)
		if !strings.HasPrefix(got.Stdout, "first\ny\n") || len(got.Stdout) > 1<<20 || got.Elapsed > 10*time.Second {
			t.Errorf("kept %d bytes from %.20q after %v", len(got.Stdout), got.Stdout, got.Elapsed)
		}
	})
}

func TestLongOutputKeepsItsHeadAndTail(t *testing.T) {
	eachBackend(t, func(t *testing.T, s subject) {
		got := s.run(t, shell("echo first; yes | head -c 3000000; echo last"))
		wantOutcome(t, got, sandbox.Exited)
		if !strings.HasPrefix(got.Stdout, "first\n") || !strings.HasSuffix(got.Stdout, "y\nlast\n") || !strings.Contains(got.Stdout, "bytes of output dropped") {
			t.Errorf("got %.50q ... %q", got.Stdout, got.Stdout[max(0, len(got.Stdout)-50):])
		}
	})
}

func TestCase13DiskFillerIsDiskFull(t *testing.T) {
	eachBackend(t, func(t *testing.T, s subject) {
		for _, script := range []string{
			"head -c 64000000 /dev/zero >big",
			"head -c 64000000 /dev/zero >/tmp/big; exit 0",
			"head -c 64000000 /dev/zero | cat >big; sleep 0.1; rm big; exit 1",
		} {
			wantOutcome(t, s.run(t, limited(shell(script), sandbox.Limits{DiskMB: 16})), sandbox.DiskFull)
		}
		wantExit(t, s.run(t, shell("echo No space left on device; exit 1")), 1, "No space left on device\n")
	})
}

func TestReportsPastTheirLimitAreRefused(t *testing.T) {
	rig.Slow(t)
	s := targets(t)[0].open(t, sandbox.Options{})
	// The archive's headers count too, so 64 MiB of content is just past.
	job := shell("head -c 67108864 /dev/zero >" + sandbox.ReportsDir + "/big.xml")
	job.Image, job.Limits.Timeout, job.Reports = s.image, 2*time.Minute, []string{sandbox.ReportsDir + "/*"}
	if _, err := s.Run(t.Context(), job); err == nil || !strings.Contains(err.Error(), "over 64 MB") {
		t.Errorf("error = %v", err)
	}
}
