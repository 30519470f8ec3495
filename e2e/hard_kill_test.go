package e2e

import (
	"cmp"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"crosscheck/internal/rig"
	"crosscheck/internal/store"
)

// A killing is a series of servers on one home, and what they returned before they died.
type killing struct {
	mixedLoad
	random   *rand.Rand
	errands  atomic.Int64
	database string

	mu sync.Mutex
	// returned holds each session's result, and handles those whose job_id was returned.
	returned map[string]doc
	handles  map[string]bool
	// unread holds the sessions whose results no later server has been asked for.
	unread []string
	// calls is what the last kill left in the database, by session.
	calls map[string]storedCall
}

type storedCall struct{ id, session, state, result string }

func TestHardKillsLoseNothingThatWasReturned(t *testing.T) {
	seed, err := strconv.ParseUint(cmp.Or(os.Getenv("CROSSCHECK_TEST_SEED"), "1"), 10, 64)
	if err != nil {
		t.Fatal(err)
	}
	k := &killing{mixedLoad: newMixedLoad(t), random: rand.New(rand.NewPCG(seed, 0)), returned: map[string]doc{}, handles: map[string]bool{}}
	k.database = filepath.Join(k.home, ".crosscheck", "sessions.sqlite3")
	kills, inMigration := atSize(10, 200), atSize(2, 20)
	var halfMigrated, atStart, interrupted int
	var slowestStop time.Duration
	for n := 0; n < kills && !t.Failed(); n++ {
		switch {
		case n < inMigration:
			k.killInMigration()
		case n%8 == 0:
			atStart++
			k.killAtStart()
		default:
			h := k.serve()
			interrupted += k.readBack(h)
			k.killUnderLoad(h)
		}
		died := time.Now()
		if !k.checkDatabase() {
			halfMigrated++
		}
		rig.Eventually(t, time.Minute, fmt.Sprint("no container runs after kill ", n), func() bool { return len(k.containers("status=running")) == 0 })
		slowestStop = max(slowestStop, time.Since(died))
	}
	if t.Failed() {
		return
	}

	// What a later kill or gc took from an earlier result shows here.
	k.unread = nil
	for session := range k.returned {
		k.unread = append(k.unread, session)
	}
	h := k.serve()
	interrupted += k.readBack(h)
	rig.Eventually(t, time.Minute, "the next server removes every container", func() bool { return len(k.containers()) == 0 })
	for n := range errandKinds {
		h.complete(k.errand(int(k.errands.Load()) + 1 + n))
	}
	k.exits(0, []string{"replay"})
	if interrupted == 0 || len(k.returned) == 0 {
		t.Error("the kills met no load")
	}
	t.Logf("seed %d: %d kills, %d at the first start (%d left it unmigrated) and %d at a later one; %d results read back, %d calls interrupted; no container ran after %v at most",
		seed, kills, inMigration, halfMigrated, atStart, len(k.returned), interrupted, slowestStop.Round(time.Millisecond))
}

func (k *killing) pause(most time.Duration) { time.Sleep(time.Duration(k.random.Int64N(int64(most)))) }

// spawn starts a command whose stdin stays open, and returns what kills it.
func (k *killing) spawn(args ...string) (kill func()) {
	var stderr strings.Builder
	cmd := k.command(args...)
	cmd.Stderr = &stderr
	_, _ = cmd.StdinPipe()
	if err := cmd.Start(); err != nil {
		k.t.Fatal(err)
	}
	return func() {
		_ = cmd.Process.Kill()
		if exit, failed := errors.AsType[*exec.ExitError](cmd.Wait()); failed && exit.Exited() {
			k.t.Errorf("%v had failed by itself: %s", args, &stderr)
		}
	}
}

// oldClaims makes the migration that indexes them last long enough to be hit.
const oldClaims = 2000

// killInMigration starts from crosscheck-agent's database, so it comes before any result.
func (k *killing) killInMigration() {
	rig.Write(k.t, filepath.Dir(k.database), map[string]string{filepath.Base(k.database): ""})
	_, _ = os.Remove(k.database+"-wal"), os.Remove(k.database+"-shm")
	db := k.user.database()
	_, err := db.Exec(`CREATE TABLE claims (id INTEGER PRIMARY KEY AUTOINCREMENT, session_id TEXT NOT NULL, text TEXT NOT NULL,
			provider TEXT, confidence REAL, citations_json TEXT, kind TEXT, created_at INTEGER NOT NULL);
		WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ?)
		INSERT INTO claims (session_id, text, kind, created_at) SELECT 'old', 'an old claim, number ' || i, 'support', i FROM n`, oldClaims)
	if err = errors.Join(err, db.Close()); err != nil {
		k.t.Fatal(err)
	}
	defer k.spawn("serve")()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(100 * time.Microsecond) {
		if _, err := os.Stat(k.database + "-wal"); err == nil {
			break
		} else if time.Now().After(deadline) {
			k.t.Fatal("the server never opened the database")
		}
	}
	k.pause(20 * time.Millisecond)
}

// killAtStart hits a server that may be recovering the last one's log, or removing its containers.
func (k *killing) killAtStart() {
	defer k.spawn("serve")()
	k.pause(150 * time.Millisecond)
}

// killUnderLoad counts replies and not only time, so that a slow machine gets as far as a quick one.
func (k *killing) killUnderLoad(h *host) {
	const callers, mostReplies = 5, 3 * errandKinds
	replies := make(chan struct{})
	var calling sync.WaitGroup
	for range callers {
		calling.Go(func() {
			for k.runErrand(h) {
				select {
				case replies <- struct{}{}:
				case <-h.ended:
				}
			}
		})
	}
	killGC := k.spawn("gc")
	for range k.random.IntN(mostReplies) {
		select {
		case <-replies:
		case <-h.ended:
			k.t.Error("the server ended by itself")
		case <-time.After(callTimeout):
			k.t.Error("the server did not answer")
		}
	}
	k.pause(50 * time.Millisecond)
	_ = h.process.Process.Kill()
	killGC()
	calling.Wait()
}

// runErrand notes what the next errand returns, and reports whether the server lived to return it.
func (k *killing) runErrand(h *host) bool {
	e := k.errand(int(k.errands.Add(1)))
	session, _ := e.arguments["session_id"].(string)
	result, returned := h.callUnlessKilled(e.tool, e.arguments)
	if returned && e.inBackground() {
		k.mu.Lock()
		k.handles[session] = true
		k.mu.Unlock()
		result, returned = h.callUnlessKilled("job", waitingFor(result))
		result = result.at("result")
	}
	if !returned {
		return false
	}
	if result.want(e.want); session != "" {
		k.mu.Lock()
		defer k.mu.Unlock()
		k.returned[session], k.unread = result, append(k.unread, session)
	}
	return true
}

func (h *host) callUnlessKilled(tool string, arguments obj) (result doc, returned bool) {
	var reply doc
	call := h.begin(tool, arguments)
	select {
	case reply = <-call.reply:
	case <-h.ended:
		if len(call.reply) == 0 {
			return doc{}, false
		}
		reply = <-call.reply // its last words count too
	}
	return reply.want(obj{"result.isError": nil}).at("result.structuredContent"), true
}

// checkDatabase works on a copy, which leaves the recovery of the real one to the next server.
func (k *killing) checkDatabase() (wasMigrated bool) {
	must := func(err error) {
		if k.t.Helper(); err != nil {
			k.t.Fatal(err)
		}
	}
	dir := k.t.TempDir()
	defer os.RemoveAll(dir)
	for _, suffix := range []string{"", "-wal", "-journal"} {
		if data, err := os.ReadFile(k.database + suffix); !errors.Is(err, fs.ErrNotExist) {
			must(errors.Join(err, os.WriteFile(filepath.Join(dir, "copy"+suffix), data, 0o600)))
		}
	}
	var found, latest, claims int
	var integrity string
	raw, err := sql.Open("sqlite", filepath.Join(dir, "copy"))
	must(err)
	must(errors.Join(raw.QueryRow("PRAGMA user_version").Scan(&found), raw.Close()))
	copied, err := store.Open(filepath.Join(dir, "copy"))
	must(err)
	defer copied.Close()
	must(copied.DB().QueryRow(`SELECT integrity_check, user_version, (SELECT COUNT(*) FROM claim_search('old')) FROM pragma_integrity_check, pragma_user_version`).Scan(&integrity, &latest, &claims))
	if integrity != "ok" || claims != oldClaims {
		k.t.Errorf("the integrity check says %q, and %d of %d old claims are found", integrity, claims, oldClaims)
	}

	calls, err := store.Collect(copied.DB(), func(row *sql.Rows, c *storedCall) error { return row.Scan(&c.id, &c.session, &c.state, &c.result) },
		`SELECT id, session_id, state, COALESCE(result, 'null') FROM calls`)
	must(err)
	k.calls = map[string]storedCall{}
	for _, call := range calls {
		k.calls[call.session] = call
	}
	for session := range k.handles {
		if k.calls[session].id == "" {
			k.t.Errorf("the job of %s is gone", session)
		}
	}
	for session, result := range k.returned {
		if call := k.calls[session]; call.state != "done" {
			k.t.Errorf("%s was returned, and is now %+v", session, call)
		} else {
			parse(k.t, call.result).want(substanceOf(result))
		}
	}
	return found == latest
}

// substanceOf leaves out the fields that a record's redaction may change.
func substanceOf(result doc) obj {
	fields := obj{}
	for _, path := range []string{"tool", "verdict", "receipt", "output", "final_proposal", "sha256", "text", "answers.0.response", "synthesis_structured", "session"} {
		fields[path] = result.at(path).value
	}
	return fields
}

// readBack asks a new server for what the dead ones returned, and for what they left unfinished.
func (k *killing) readBack(h *host) (interrupted int) {
	for _, call := range k.calls {
		if call.state == "running" {
			h.call("job", obj{"job_id": call.id}).want(obj{"state": "interrupted"})
			interrupted++
		}
	}
	for _, session := range k.unread {
		result, id := k.returned[session], k.calls[session].id
		h.call("job", obj{"job_id": id}).want(obj{"state": "done"}).at("result").want(substanceOf(result))
		switch tool := result.text("tool"); {
		case tool == "verify" || result.at("isolation").value != nil:
			k.exits(0, receipt("check", result.text("receipt"), "--verdict", result.text("verdict")), "HOLDS")
		case tool == "fetch":
			h.call("fetch", obj{"url": result.text("sha256"), "max_chars": 0}).want(obj{"accepted": true, "bytes": result.at("bytes").value})
		case tool == "coordinate":
			wantIn(k.t, encode(h.call("claims", obj{"session_id": session}).value), "Queues absorb bursts")
			fallthrough
		case tool == "confer":
			parse(k.t, contentOf(k.t, result.text("transcript_path"))).want(obj{"call_id": id})
		}
	}
	k.unread = nil
	return interrupted
}
