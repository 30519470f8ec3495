package e2e

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"crosscheck/internal/scripted"
)

const rightAnswer = "the right answer"

var wireFormats = []string{"anthropic", "openai", "gemini"}

// A wireFault is what a provider sends in place of body, which holds the right answer.
type wireFault struct {
	name, errorKind, cause string
	sends                  func(body string) string
	// then is what becomes of the connection, unless it is closed.
	then func(*net.TCPConn)
}

func wireFaults() []wireFault {
	const ok, junk = "HTTP/1.1 200 OK\r\nConnection: close\r\n", "\x00\xff\x1b[2J\xfe<<"
	whole := func(body string) string { return fmt.Sprintf("%sContent-Length: %d\r\n\r\n%s", ok, len(body), body) }
	only := func(text string) func(string) string { return func(string) string { return text } }
	// The answer has come by then, so a reader that made do with a part would pass.
	half := func(body string) string { return body[:strings.Index(body, rightAnswer)+len(rightAnswer)+1] }
	begun := func(body string) string { return strings.TrimSuffix(whole(body), body) + half(body) }
	stall := func(conn *net.TCPConn) { _, _ = io.Copy(io.Discard, conn) }
	reset := func(conn *net.TCPConn) { _ = conn.SetLinger(0) }
	const outOfTime, failed, misshapen = "max_time_seconds", "the request to 127.0.0.1", "format"
	return []wireFault{
		{"stall-at-once", "budget", outOfTime, only(""), stall},
		{"stall-in-headers", "budget", outOfTime, only(ok), stall},
		{"stall-in-body", "budget", outOfTime, begun, stall},
		{"reset-at-once", "network", failed, only(""), reset},
		{"reset-in-body", "network", failed, begun, reset},
		{"close-in-body", "network", failed, begun, nil},
		{"close-in-unsized-body", "parse", misshapen, func(body string) string { return ok + "\r\n" + half(body) }, nil},
		{"junk-at-once", "network", failed, only(junk + "\r\n\r\n"), nil},
		{"junk-in-body", "parse", misshapen, func(body string) string { return whole(half(body) + junk + body[len(half(body)):]) }, nil},
		{"junk-after-body", "parse", misshapen, func(body string) string { return whole(body + junk) }, nil},
		{"junk-in-chunks", "network", failed, func(body string) string {
			return fmt.Sprintf("%sTransfer-Encoding: chunked\r\n\r\n%x\r\n%s\r\n%s\r\n", ok, len(body), body, junk)
		}, nil},
		{"false-gzip", "network", failed, func(body string) string { return ok + "Content-Encoding: gzip\r\n\r\n" + body }, nil},
		{"web-page", "parse", misshapen, only(whole("<html>" + rightAnswer + "</html>")), nil},
		{"other-json", "parse", misshapen, only(whole(`{"text": "` + rightAnswer + `"}`)), nil},
		{"no-body", "parse", misshapen, only(whole("")), nil},
		{"flood", "parse", "larger than", func(body string) string { return ok + "\r\n" + body + strings.Repeat(" ", 9<<20) }, nil},
	}
}

// serve has the fault until healed, and then answers well.
func (f wireFault) serve(t *testing.T, healed *atomic.Bool) (url string) {
	model := scripted.Func(always(scripted.Reply{Text: rightAnswer}))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if healed.Load() {
			model.ServeHTTP(w, r)
			return
		}
		good := httptest.NewRecorder()
		model.ServeHTTP(good, r)
		conn, _, err := http.NewResponseController(w).Hijack()
		if err != nil {
			t.Error(err)
			return
		}
		defer conn.Close()
		if _, _ = io.WriteString(conn, f.sends(good.Body.String())); f.then != nil {
			f.then(conn.(*net.TCPConn))
		}
	}))
	t.Cleanup(server.Close)
	return server.URL + "/v1"
}

var nextStepPattern = regexp.MustCompile(`\((check|raise) [^()]+\)$`)

func TestHardBadProvidersGiveErrorsAndThenWork(t *testing.T) {
	t.Parallel()
	u, faults := panelUser(t), wireFaults()
	u.set("max_time_seconds", atSize(6, 15)) // which ends a stall
	u.set("retries", obj{"max_attempts": 2, "backoff_base_s": 0.01})
	var healed atomic.Bool
	for _, f := range faults {
		url := f.serve(t, &healed)
		for _, api := range wireFormats {
			u.merge("endpoints", obj{f.name + "-" + api: obj{"api": api, "base_url": url, "model": "m", "key_env": "TEST_API_KEY"}})
		}
	}
	solve := func(provider string) obj {
		return obj{"problem": "p", "providers": []string{provider}, "max_attempts": 1, "verifier": obj{"kind": "regex_response", "pattern": rightAnswer}}
	}
	confer := func(f wireFault) obj {
		return obj{"question": "q", "providers": []string{f.name + "-anthropic", f.name + "-openai", f.name + "-gemini"}}
	}
	h := u.serve()
	resultOf := func(call pending) doc { return h.await(call).at("result.structuredContent") }
	var stalled []func()
	for _, f := range faults {
		wantClear := func(answer doc) {
			message := answer.want(obj{"error_kind": f.errorKind, "response": nil}).text("error")
			if !strings.Contains(message, f.cause) || !nextStepPattern.MatchString(message) || len(message) > 1000 || strings.ContainsAny(message, "\x00\x1b") {
				t.Errorf("%s gave %q, want %q and a next step", f.name, message, f.cause)
			}
		}
		panel, solves := h.begin("confer", confer(f)), []pending{}
		for _, api := range wireFormats {
			solves = append(solves, h.begin("solve", solve(f.name+"-"+api)))
		}
		check := func() {
			answers := resultOf(panel).at("answers")
			for i, call := range solves {
				wantClear(answers.at(fmt.Sprint(i)))
				result := resultOf(call).want(obj{"verdict": "error", "solved": false})
				wantClear(result.at("attempts.0"))
				wantIn(t, result.text("error"), f.cause)
			}
		}
		if f.errorKind == "budget" {
			stalled = append(stalled, check) // they wait together
		} else {
			check()
		}
	}
	for _, check := range stalled {
		check()
	}

	// The same questions, so a fault that reached the cache would show.
	healed.Store(true)
	for _, f := range faults {
		h.call("confer", confer(f)).want(obj{"degraded": nil, "answers.2.response": rightAnswer})
		for _, api := range wireFormats {
			h.call("solve", solve(f.name+"-"+api)).want(obj{"verdict": "pass", "attempts.0.cache_hit": false})
		}
	}
}
