package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"crosscheck/internal/claims"
	"crosscheck/internal/rig"
	"crosscheck/internal/scripted"
)

// A tripwire is markup that sets window.ran and calls a listener, if a page acts on it.
type tripwire struct {
	markup string
	calls  atomic.Int32
}

func newTripwire(t testing.TB) *tripwire {
	wire := &tripwire{}
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { wire.calls.Add(1) }))
	t.Cleanup(server.Close)
	// As one number, the loopback address outlives redaction.
	address := strings.Replace(server.URL, "127.0.0.1", "2130706433", 1)
	wire.markup = `</script><script>window.ran=1</script><img src=` + address + ` onerror=window.ran=2><!--<script>`
	return wire
}

// wantInert fails if the page has run the markup, built it, loaded anything or logged an error.
func (w *tripwire) wantInert(b *browser) {
	b.t.Helper()
	if ran := b.eval("window.ran"); ran != nil || b.count("img") > 0 || w.calls.Load() > 0 {
		b.t.Errorf("the markup was acted on: ran = %v, %d images, %d calls", ran, b.count("img"), w.calls.Load())
	}
	if len(b.requests) != 1 || len(b.complaints) > 0 {
		b.t.Errorf("the page asked for %q, and logged %q", b.requests, b.complaints)
	}
}

func (u *user) report(args ...string) (file string) {
	u.t.Helper()
	file = filepath.Join(u.t.TempDir(), "report.html")
	u.exits(0, append([]string{"report", "--out", file}, args...), file)
	return file
}

func (u *user) addPricedModel(name string, usd float64, answer func(prompt string) scripted.Reply) {
	server := httptest.NewServer(scripted.Func(func(call scripted.Call) scripted.Reply { return answer(call.Prompt) }))
	u.t.Cleanup(server.Close)
	u.merge("endpoints", obj{name: obj{"api": "openai", "base_url": server.URL + "/v1", "model": name + "-1", "key_env": ""}})
	u.merge("prices", obj{name + "-1": obj{"input": usd, "output": 5 * usd}})
	u.set("rate_limits", obj{"default": obj{"capacity": 100_000, "refill_per_sec": 100_000}})
}

// addSums adds goldens that ask for n + 1, and three providers. Of each ten,
// large gets all right, medium all but the last and small all but the last three.
func (u *user) addSums(goldens int, wrongAnswer string) (providers string) {
	files := map[string]string{}
	for n := range goldens {
		files[fmt.Sprintf("%04d.json", n)] = encode(obj{
			"name": fmt.Sprintf("sum-%04d", n), "tool_call": "confer", "args": obj{"question": fmt.Sprintf("Add one to %d.", n)},
			"verifiers": []obj{{"kind": "contains", "value": fmt.Sprintf("It is %d.", n+1)}},
		})
	}
	rig.Write(u.t, filepath.Join(u.project, ".crosscheck", "goldens"), files)
	for name, right := range map[string]int{"large": 10, "medium": 9, "small": 7} {
		u.addPricedModel(name, float64(right*right)/10, func(prompt string) scripted.Reply {
			_, number, _ := strings.Cut(prompt, "Add one to ")
			var n int
			if _, err := fmt.Sscan(number, &n); err != nil || n%10 >= right {
				return scripted.Reply{Text: wrongAnswer}
			}
			return scripted.Reply{Text: fmt.Sprintf("It is %d.%s", n+1, strings.Repeat(" One more makes the next number.", 30))}
		})
	}
	return "--providers=small,medium,large"
}

func (b *browser) wantText(selector string, parts ...string) {
	b.t.Helper()
	wantIn(b.t, b.text(selector), parts...)
}

func (b *browser) wantCount(selector string, want int) {
	b.t.Helper()
	if got := b.count(selector); got != want {
		b.t.Errorf("%d match %s, want %d", got, selector, want)
	}
}

// lookAt checks both themes and a phone's width.
func (b *browser) lookAt(name string) {
	b.t.Helper()
	isDark := func() bool {
		return b.eval(`getComputedStyle(document.body).backgroundColor.match(/\d+/g).every((part) => part < 64)`) == true
	}
	for _, scheme := range []string{"dark", "light"} {
		if b.prefer(scheme); isDark() != (scheme == "dark") {
			b.t.Errorf("%s does not follow a preference for %s", name, scheme)
		}
		b.screenshot(name + "-" + scheme)
	}
	b.resize(360, 760, true)
	if width := b.eval(`Math.max(...[...document.querySelectorAll("html, dialog[open], .sheet-body")].map((node) => node.scrollWidth))`).(float64); width > 360 {
		b.t.Errorf("%s is %v pixels wide on a phone with 360", name, width)
	}
	b.screenshot(name + "-phone")
	b.resize(1200, 900, false)
}

func TestReportOpensAnAnswerWhoseScriptDoesNotRun(t *testing.T) {
	t.Parallel()
	b, wire := newBrowser(t), newTripwire(t)
	u := newUser(t, map[string]string{"note.txt": "old\n"})
	providers := u.addSums(60, wire.markup)
	rig.Write(t, u.project, map[string]string{".crosscheck/goldens/note.json": encode(obj{
		"name": "note " + wire.markup, "tool_call": "solve",
		"args": obj{"problem": "Rewrite the note.", "target_path": "note.txt", "verifier": obj{"kind": "shell", "cmd": shell("echo saw; cat; exit 1")}},
	})})
	u.exits(0, []string{"bench", providers})
	u.exits(1, []string{"bench", providers, "--min-score=0.75"})
	file := u.report()
	b.open(file, "")

	b.wantText(".lead", "The gate failed", "small")
	b.wantText(".board tbody tr:nth-child(1)", "large", "98.4%")
	b.wantText(".board tbody tr:nth-child(3)", "small", "68.9%")
	b.wantCount("#cost circle", 3)
	b.wantCount("#trend circle", 6)
	b.lookAt("bench")

	b.click(`a[aria-label="small on sum-0007: wrong"]`)
	b.wantText("dialog[open]", "sum-0007", wire.markup, "Add one to 7.")
	b.click(`[data-key="provider-0"]`)
	b.wantText("dialog[open]", "It is 8.")
	wire.wantInert(b)

	// From here on, the keyboard alone.
	b.press("Escape", "ArrowDown", "ArrowRight", "ArrowRight", "Enter")
	b.wantText("dialog[open]", "sum-0008", "small-1", wire.markup)
	b.press("j", "j")
	b.wantText("dialog[open]", "sum-0010", "small-1", "It is 11.")
	b.press("Escape", "End", "Enter")
	b.wantText("#sheet-title", "note "+wire.markup)
	b.wantText(".diff .removed", "-old")
	b.wantText(".diff .added", wire.markup)
	b.wantText("dialog[open]", "saw\n"+wire.markup)
	b.lookAt("answer")
	b.press("Escape", "/", "-", "0", "0", "5", "9") // digits alone may be in the port that the note's name holds
	b.wantText(".pager", "1–1 of 1")
	wire.wantInert(b)

	b.open(file, "golden/59/0")
	b.wantText("dialog[open]", "sum-0059", "It is 60.")
	b.click(`[data-key="close"]`)
	b.click("#goldens .chips button:last-child")
	b.wantText(".pager", "1–1 of 1")
	b.click("#theme")
	b.waitFor(`getComputedStyle(document.documentElement).colorScheme === "dark"`)

	u.exits(0, []string{"bench", providers, "--filter=sum-000", "--save-baseline=baseline.json"})
	u.addPricedModel("small", 1, func(string) scripted.Reply { return scripted.Reply{Text: "It is 1."} })
	u.exits(1, []string{"bench", providers, "--filter=sum-000", "--baseline=baseline.json"})
	b.open(u.report(), "")
	b.wantText(".board .dropped", "−60.0")
	b.click("#scoreboard .onward")
	b.wantText(".pager", "1–6 of 6")

	// Had the markup got into the page, the policy would stop it. Without both defences it runs.
	scratch := t.TempDir()
	rig.Write(t, scratch, map[string]string{
		"unescaped.html": strings.Replace(contentOf(t, file), "</footer>", strings.TrimSuffix(wire.markup, "<!--<script>")+"</footer>", 1),
		"bare.html":      wire.markup,
	})
	b.open(filepath.Join(scratch, "unescaped.html"), "")
	if ran := b.eval("window.ran"); ran != nil || wire.calls.Load() > 0 || b.count("img") != 1 {
		t.Errorf("under the policy, ran = %v, with %d calls", ran, wire.calls.Load())
	}
	b.open(filepath.Join(scratch, "bare.html"), "")
	if ran := b.eval("window.ran"); ran == nil || wire.calls.Load() == 0 {
		t.Errorf("the markup shows nothing: with no defence, ran = %v, with %d calls", ran, wire.calls.Load())
	}
}

func TestReportLeadsFromAClaimToItsEvidence(t *testing.T) {
	rig.Slow(t)
	t.Parallel()
	b, wire := newBrowser(t), newTripwire(t)
	u := newUser(t, map[string]string{"note.txt": "old\n"})
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "Readers never block writers.") }))
	defer site.Close()
	u.set("fetch", obj{"url_allowlist": []string{site.URL}, "allow_private": true})
	u.addModel("m", says(wire.markup)...)
	h := u.serve()
	page := h.call("fetch", obj{"url": site.URL + "/wal"}).text("sha256")
	failed := h.call("verify", obj{"patch": noteFix, "cmd": shell("echo '" + wire.markup + "'; exit 1")}).text("receipt")
	h.call("solve", obj{"session_id": "wal", "providers": []string{"m"}, "problem": "Say " + wire.markup, "verifier": obj{"kind": "regex_response", "pattern": "img"}})
	u.storeClaims("wal", []claims.Draft{
		{Text: "Use the write-ahead log", Kind: claims.Consensus},
		{Text: "Reads go on during a write", Provider: "large", Kind: claims.Support, Links: []claims.Link{{Kind: claims.Snapshot, Hash: page, Quote: "never block writers", Holds: true}}},
		{Text: "A crash loses the last write", Provider: "medium", Kind: claims.Finding, Links: []claims.Link{{Kind: claims.Receipt, Hash: failed, Quote: "TestCrash", Holds: true}}},
		{Text: wire.markup, Provider: wire.markup, Kind: claims.Dissent, Links: []claims.Link{{Kind: claims.Snapshot, Hash: page, Quote: wire.markup}}},
	}, claims.Edge{From: 1, To: 0, Kind: claims.Supports}, claims.Edge{From: 2, To: 0, Kind: claims.Attacks}, claims.Edge{From: 3, To: 2, Kind: claims.Attacks})
	b.open(u.report("wal"), "")

	b.wantText(".lead", "4 claims", "Evidence backs 2")
	b.wantText(".branches > .supports", "quoted", "Quote found", "never block writers", "/wal")
	b.wantText(".branches > .attacks .branches > .attacks", "unconfirmed", "Quote not found", wire.markup)
	b.lookAt("session")
	b.click(`a[href="#claim/3"]`)
	b.wantText("dialog[open]", "reproduced", "Use the write-ahead log", wire.markup)
	b.click(`dialog a[href^="#receipt/"]`)
	b.wantText("dialog[open]", "Receipt "+failed[:12], "fail", "+new", wire.markup)
	b.press("Escape")
	b.click(`a[href="#call/0"]`)
	b.wantText("dialog[open] .answer", wire.markup)
	b.lookAt("call")
	wire.wantInert(b)

	b.open(u.report(failed[:12]), "")
	b.wantText("main", "The checks failed", "+new", wire.markup, failed)
	b.lookAt("receipt")
	wire.wantInert(b)
}

func TestReportShowsWhatARealDebateAndReviewFound(t *testing.T) {
	rig.Slow(t)
	u := statsUser(t)
	b, wire := newBrowser(t), newTripwire(t)
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/plain")
		fmt.Fprint(w, "It is a myth that sums never overflow. ", wire.markup)
	}))
	defer site.Close()
	u.set("fetch", obj{"url_allowlist": []string{site.URL}, "allow_private": true})
	citing := func(claim, quote string) obj {
		return obj{"claim": claim, "confidence": 1, "quotes": []obj{{"source": "S1", "quote": quote}}}
	}
	u.addModel("a", says("Keep it.")...)
	u.addModel("b", says(wire.markup)...)
	u.addModel("down", scripted.Reply{Status: http.StatusUnauthorized})
	u.addModel("chair", says(encode(obj{"consensus": "Keep the sum", "weighted_confidence": 1, "key_claims": []obj{
		citing("It is safe", "sums never overflow"), citing("It is fast", "ten times faster"),
	}}))...)
	u.addModel("reviewer", reviewSaying(statsFinding(2, "total drops items "+wire.markup, showsTotal, fixesTotal)))
	h := u.serve()
	h.call("debate", obj{
		"session_id": "pr", "topic": "Keep the sum?", "providers": []string{"a", "b", "down"}, "moderator": "chair",
		"max_rounds": 1, "structured": true, "evidence": []string{site.URL},
	})
	h.call("review", obj{"session_id": "pr", "prove": true, "base": "main", "providers": []string{"reviewer"}})
	b.open(u.report("pr"), "")

	b.wantText(".calls li", "Keep the sum?", "incomplete")
	b.wantCount(".claim .evidence .tag.fail", 1)
	b.wantCount(".claim .evidence .tag.pass", 2)
	b.lookAt("panel")
	b.click(`a[href="#claim/2"]`)
	b.wantText("dialog[open] blockquote", "It is a myth that sums never overflow.", wire.markup)
	b.lookAt("claim")
	b.press("Escape")
	b.click(`a[href="#call/0"]`)
	b.wantText("dialog[open] .warning", "down")
	b.wantText("dialog[open] .evidence .error", "Quote not found", "ten times faster")
	b.lookAt("debate")
	b.press("Escape")
	b.click(`a[href="#call/1"]`)
	b.wantText("dialog[open] .findings", "total drops items "+wire.markup, "reproduced", "blocking", "stats.py:2", "6 != 10")
	b.lookAt("review")
	b.click(`.findings a[href^="#receipt/"]`)
	b.wantText("dialog[open]", "Receipt ", "6 != 10")
	wire.wantInert(b)
}
