package e2e

import (
	"runtime"
	"strconv"
	"testing"

	"crosscheck/internal/rig"
)

// Each hog has a bound of its own, so that a missing limit fails the test and
// spares the machine.
func TestHogsEndWithTheirOutcomeAndLeaveTheServerSmall(t *testing.T) {
	u := newUser(t, nil)
	u.setSandbox(obj{"disk_mb": 16, "max_processes": 40})
	h := u.serve()
	floodBytes := 60_000_000
	if rig.Long() {
		floodBytes = 1_000_000_000
	}
	python := func(script string) []string { return []string{"python3", "-c", script} }
	for _, tt := range []struct {
		name            string
		arguments       obj
		outcome, reason string
	}{
		{"loop", obj{"cmd": python("import time\nend = time.time() + 20\nwhile time.time() < end: pass"), "timeout_s": 1}, "timeout", "timeout_s"},
		{"memory", obj{"cmd": python("held = [b'x' * (4 << 20) for _ in range(64)]"), "memory_mb": 64}, "oom", "memory_mb"},
		{"forks", obj{"cmd": shell("for i in $(seq 200); do sleep 20 & done; wait")}, "exited", "sandbox.max_processes"},
		{"flood", obj{"cmd": shell("yes | head -c " + strconv.Itoa(floodBytes))}, "output_limit", "sandbox.output_mb"},
		{"binary flood", obj{"cmd": shell("head -c " + strconv.Itoa(floodBytes) + " /dev/zero")}, "output_limit", "sandbox.output_mb"},
		{"random flood", obj{"cmd": shell("head -c " + strconv.Itoa(floodBytes) + " /dev/urandom")}, "output_limit", "sandbox.output_mb"},
		{"disk", obj{"cmd": shell("head -c 64000000 /dev/zero >big")}, "disk_full", "sandbox.disk_mb"},
		{"137", obj{"cmd": shell("exit 137")}, "exited", "status 137"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			wantIn(t, h.call("verify", tt.arguments).want(obj{"verdict": "fail", "outcome": tt.outcome}).text("reason"), tt.reason)
		})
	}
	var floods []pending
	for range 8 {
		floods = append(floods, h.begin("verify", obj{"cmd": shell("head -c 40000000 /dev/zero")}))
	}
	for _, flood := range floods {
		wantIn(t, h.await(flood).want(obj{"result.structuredContent.outcome": "output_limit"}).text("result.structuredContent.output"), "262144 control characters")
	}
	h.call("verify", obj{"cmd": []string{"true"}}).want(obj{"verdict": "pass"})

	if runtime.GOOS != "linux" {
		return
	}
	peakMB := memoryMB(h.process, "VmHWM") // rusage would count the peak of this process, which started it
	if t.Logf("the server's peak was %.0f MB", peakMB); peakMB == 0 || peakMB >= 100 {
		t.Fail()
	}
}
