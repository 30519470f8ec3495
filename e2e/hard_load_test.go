package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"

	"crosscheck/internal/rig"
	"crosscheck/internal/scripted"
)

// atSize picks a count for CI, or for make test-long.
func atSize(reduced, full int) int {
	if rig.Long() {
		return full
	}
	return reduced
}

// needNamespaces skips a test that cannot make its own, or fails it in CI.
func needNamespaces(t *testing.T, programs ...string) {
	t.Helper()
	err := exec.Command("unshare", "--mount", "true").Run()
	for _, program := range programs {
		if err == nil {
			_, err = exec.LookPath(program)
		}
	}
	if err != nil && os.Getenv("CI") != "" {
		t.Fatal(err)
	} else if err != nil {
		t.Skipf("it needs root on Linux, and %v: %v", programs, err)
	}
}

// A mixedLoad is a user with two panelists, a solver, a provider that is down, and a site.
type mixedLoad struct {
	*user
	site string
}

func newMixedLoad(t *testing.T) mixedLoad {
	u := newUser(t, map[string]string{"note.txt": "old\n"})
	rig.Write(t, u.home, map[string]string{".env": "TEST_API_KEY=" + fakeKey + "\n"})
	u.set("retries", obj{"max_attempts": 1})
	u.set("rate_limits", obj{"default": obj{"capacity": 10000, "refill_per_sec": 10000}})
	u.set("spending", obj{"max_day_usd": 10_000})
	u.seatAll("anthropic", "openai")
	u.seat("gemini", always(scripted.Reply{Text: "echo solved"}))
	u.seat("xai", always(scripted.Reply{Status: http.StatusServiceUnavailable}))
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, strings.Repeat("This is the page "+r.URL.Path+".\n", 20))
	}))
	t.Cleanup(site.Close)
	u.set("fetch", obj{"url_allowlist": []string{site.URL}, "allow_private": true})
	return mixedLoad{u, site.URL}
}

// An errand is one call, and the fields that its result must have.
type errand struct {
	tool            string
	arguments, want obj
}

// errandKinds is how many kinds the load has. Two of them run a container.
const errandKinds = 10

// errand differs for each n, so that no cache answers it. If it is stored, n names its session.
func (l mixedLoad) errand(n int) errand {
	name, panel, odd := fmt.Sprint("errand-", n), []string{"anthropic", "openai"}, n/errandKinds%2 == 1
	solve := func(provider string, verifier obj, background bool) obj {
		return obj{"problem": name, "providers": []string{provider}, "max_attempts": 1, "verifier": verifier, "background": background}
	}
	regex := obj{"kind": "regex_response", "pattern": "solved"}
	verdict, sought := "pass", name
	if odd {
		verdict, sought = "fail", "absent"
	}
	e := [errandKinds]errand{
		{"verify", obj{"patch": "--- a/note.txt\n+++ b/note.txt\n@@ -1 +1 @@\n-old\n+" + name + "\n", "cmd": []string{"grep", sought, "note.txt"}},
			obj{"verdict": verdict, "isolation.backend": "docker"}},
		{"confer", obj{"question": name, "providers": panel}, obj{"answers.1.response": "I hold " + viewOf("openai")}},
		{"fetch", obj{"url": l.site + "/" + name, "max_chars": 100}, obj{"accepted": true, "text_error": nil}},
		{"solve", solve("gemini", regex, true), obj{"verdict": "pass"}},
		{"claims", obj{"query": "queues", "limit": 3}, obj{"tool": "claims"}},
		{"solve", solve("gemini", obj{"kind": "shell", "cmd": []string{"sh"}, "expect_stdout_contains": "solved"}, odd), obj{"verdict": "pass", "isolation.backend": "docker"}},
		{"coordinate", obj{"topic": name, "providers": panel}, obj{"degraded": nil}},
		{"solve", solve("xai", regex, false), obj{"verdict": "error", "attempts.0.error_kind": "server"}},
		{"verify", obj{"patch": "no patch in " + name, "cmd": []string{"true"}}, obj{"verdict": "invalid"}},
		{"job", obj{"action": "list"}, obj{"tool": "job"}},
	}[n%errandKinds]
	if e.tool != "claims" && e.tool != "job" {
		e.arguments["session_id"] = name
	}
	return e
}

func (e errand) inBackground() bool { return e.arguments["background"] == true }

func waitingFor(handle doc) obj {
	return obj{"job_id": handle.text("job_id"), "action": "wait", "timeout_s": callTimeout.Seconds()}
}

// complete runs an errand to its end, and checks its result.
func (h *host) complete(e errand) {
	h.t.Helper()
	result := h.call(e.tool, e.arguments)
	if e.inBackground() {
		result = h.call("job", waitingFor(result)).at("result")
	}
	result.want(e.want)
}
