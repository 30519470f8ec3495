package e2e

import (
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"crosscheck/internal/rig"
	"crosscheck/internal/scripted"
)

// A returner is back, with today's program, at what a release stored. Its models and its site are gone.
type returner struct {
	standIn
	top string
}

func eachReturner(t *testing.T, test func(r returner)) {
	t.Parallel()
	rig.EachRelease(t, func(t *testing.T, dir string) {
		// Copies with one path and one group would sweep away each other's containers.
		if err := os.Remove(filepath.Join(dir, "home/.crosscheck/leases/group")); err != nil {
			t.Fatal(err)
		}
		test(returner{userAt(t, dir, binary, "--unshare-net"), dir})
		wantFixtures(t, kindsIn(t, dir))
	})
}

// then is what a command printed at the time.
func (r returner) then(name string) doc { return parse(r.t, textOf(r.top, "out", name+".json")) }

func (r returner) now(code int, args ...string) doc {
	r.t.Helper()
	return parse(r.t, r.printed(code, args...))
}

func TestStoredSettingsAndCallsOpen(t *testing.T) {
	eachReturner(t, func(r returner) {
		r.now(0, "config", "show", "--json").want(obj{
			"moderator": "one", "endpoints.two.key_env": "TWO_API_KEY", "prices.m.output": 4, "spending.max_day_usd": 20, "agent.policies.0.family": "claude-code", "sandbox.pull": "never",
		})
		// The address is redacted in the database, and exact only in the sealed copy.
		id := r.then("job").text("job_id")
		r.now(0, "job", "status", id, "--json").want(obj{"state": "done", "result.winning_provider": "one", "result.attempts.0.proposal": "someone@example.invalid"})
		row, _, _ := strings.Cut(id, "-")
		r.now(0, "job", "status", row, "--json").want(obj{"result.attempts.0.proposal": "[REDACTED_EMAIL]"})
		r.now(0, "call", "scoreboard").want(obj{
			"providers.0.provider": "one", "providers.0.by_source.bench.wins": 3, "providers.0.by_source.solve.wins": 1, "providers.1.delegations_accepted": 1,
			"totals.sessions": 1, "totals.claims": 4, "totals.claim_links": 3,
		})
		parse(r.t, r.printed(0, "replay", "--jsonl", "--tool", "solve", "--kind", "provider_call")).want(obj{"call_id": row, "provider": "one", "session_id": "kept", "tokens.output": 6})

		kept := obj{}
		for _, kind := range r.now(0, "gc", "--dry-run", "--json", "--days", "30000").list("kinds") {
			kept[kind.text("kind")] = kind.at("kept").value
		}
		doc{r.t, kept}.want(obj{"receipts": 6, "snapshots": 1, "cache": 6, "transcripts": 3, "bench_runs": 1, "bench_journals": 1, "agent_runs": 1, "agent_sessions": 1})
	})
}

func TestStoredAnswersClaimsAndSnapshotsOpen(t *testing.T) {
	eachReturner(t, func(r returner) {
		page := r.then("fetch")
		r.now(0, "call", "fetch", encode(obj{"url": page.text("url")})).want(obj{"cached": true, "sha256": page.text("sha256"), "text": "# Queues\n\nA queue absorbs bursts of work."})
		r.now(0, "claims", "search", "bursts", "--json").want(obj{"total": 1, "claims.0.id": 2, "claims.0.standing": "quoted", "claims.0.session_id": "kept"})
		r.now(0, "call", "ask_other_model", `{"question": "What absorbs bursts?", "model": "one:m"}`).want(obj{"cache_hit": true, "answer": "I hold a queue"})
		wantIn(r.t, r.printed(0, "report", "--session-id", "kept", "--out", "-"), "Queue or table?", "A table is enough")

		model := scripted.New(says("Yes")...)
		server := httptest.NewServer(model)
		defer server.Close()
		r.printed(0, "config", "set", "endpoints.one.base_url", server.URL+"/v1")
		r.standIn = userAt(r.t.(*testing.T), r.top, binary)
		r.now(0, "call", "ask_other_model", `{"question": "Still?", "model": "one:m", "session_id": "kept", "continue": true}`).want(obj{"session.calls": 6})
		wantIn(r.t, lastPrompt(model), "Queue or table?", "Use a queue")
		if key := model.Calls()[0].Header.Get("Authorization"); key != "Bearer "+fakeKey {
			r.t.Errorf("the key in .env became %q", key)
		}
	})
}

func TestStoredReceiptsOpen(t *testing.T) {
	eachReturner(t, func(r returner) {
		id := r.then("verify").text("receipt")
		wantIn(r.t, r.printed(0, "receipt", "pubkey"), textOf(r.top, "out/signer.pub"))
		r.printed(0, "receipt", "check", id, "--verdict", "pass", "--require", "result.tests.passed=3")
		wantIn(r.t, r.printed(0, "receipt", "show", id, "--patch"), "+    return a + b")
		if r.printed(0, "receipt", "export", id, "-o", "-") != textOf(r.top, "out/bundle.tar") {
			r.t.Error("the stored inputs no longer make the same bundle")
		}
		r.printed(0, "receipt", "check", "../out/bundle.tar", "--key", "../out/signer.pub", "--verdict", "pass")
		if !rig.Long() {
			return
		}
		r.printed(0, "receipt", "rerun", "../out/bundle.tar", "--key", "../out/signer.pub")
	})
}

func TestStoredBenchFilesOpen(t *testing.T) {
	eachReturner(t, func(r returner) {
		for _, run := range []string{r.then("bench").text("run_id"), "../out/run.ndjson"} {
			wantIn(r.t, r.printed(0, "report", "--run", run, "--out", "-"), "I hold a queue", "return sum(numbers)")
		}
		journals, _ := filepath.Glob(filepath.Join(r.home, ".crosscheck/bench/*.journal.*"))
		for _, journal := range journals {
			_ = os.Chtimes(journal, time.Time{}, time.Now()) // it is resumed only within a day
		}
		r.now(3, stalledBench...).want(obj{"resumed": 1, "results_by_provider.one.passed": 1, "results_by_provider.one.errored": 1})

		replay := []string{"bench", "--json", "--providers", "one", "--replay", "../out/answers.ndjson"}
		r.now(0, append(replay, "--filter", "rule")...).want(obj{"results_by_provider.one.passed": 1})
		if !rig.Long() {
			return
		}
		r.now(0, append(replay, "--baseline", "../out/baseline.json")...).want(obj{"results_by_provider.one.passed": 3})
		r.printed(0, "bench", "check")
	})
}

func TestStoredAgentSessionsAndBaselinesOpen(t *testing.T) {
	eachReturner(t, func(r returner) {
		run := r.then("agent").at("results.0")
		id := run.text("session_id")
		r.agent(0, "--status").want(obj{"sessions.0.session_id": id, "sessions.0.label": "the sum"})
		wantIn(r.t, r.printed(0, "agent", "--wait", id), run.text("receipt"), "return a + b")

		r.works(listsFiles)
		resumed := r.ask(0, "--session", id, "[Go on]").want(obj{"selection_reason": "resumed", "verdict": "pass", "patch": run.text("patch"), "usage.session_total.runs": 2})
		wantIn(r.t, r.saw("files"), "return a + b")
		wantIn(r.t, resumed.text("verification.suites.0.detected.0"), "project.json")

		// A baseline is named after the image's id, which differs between machines.
		baselines, _ := filepath.Glob(filepath.Join(r.home, ".crosscheck/baselines/*"))
		slices.SortFunc(baselines, func(a, b string) int { return modified(r.t, a).Compare(modified(r.t, b)) })
		stored := textOf(baselines[slices.IndexFunc(baselines, func(name string) bool { return strings.Contains(textOf(name), "test_add") })])
		rig.Write(r.t, "/", map[string]string{baselines[len(baselines)-1]: stored})
		r.now(0, "verify", "--json", "--patch", "../out/fix.patch").want(obj{"suites.0.baseline": "cached", "tests.fixed": []string{"test_calc.T.test_add"}})
	})
}

func TestStoredHookRecordsOpen(t *testing.T) {
	eachReturner(t, func(r returner) {
		if strings.HasSuffix(r.t.Name(), "/91ee45d") {
			r.now(0, "hook", "--json").want(obj{"on": false}) // it had no hook
			return
		}
		r.now(0, "hook", "--json").want(obj{"on": true})
		r.stops(false).want(silence) // a test fails, but the conversation began with this tree
	})
}

func modified(t testing.TB, name string) time.Time {
	info, err := os.Stat(name)
	if err != nil {
		t.Fatal(err)
	}
	return info.ModTime()
}

func TestStoredApprovalsAndTolerancesOpen(t *testing.T) {
	eachReturner(t, func(r returner) {
		wantIn(r.t, r.printed(0, "approve", r.then("approval").text("approval.hash"), "--show"), "deps.txt", "+new")
		if !rig.Long() {
			return
		}
		r.now(0, "verify", "--root", "../deps", "--json").want(obj{"output": "hello\n", "approval": nil})

		writeStudy(r.t, r.top, "tolerance: {default_atol: 0.5}\n")
		wantIn(r.t, r.run(append(storedAnalysis, "--json")...).stdout, `"tolerance.default_atol"`)
	})
}
