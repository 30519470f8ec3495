package update

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/moby/sys/atomicwriter"

	"crosscheck/internal/jsondoc"
	"crosscheck/internal/phrase"
)

const (
	// cacheVersion is in the file. One without it is crosscheck-agent's, and a miss.
	cacheVersion  = 1
	cacheLifetime = 6 * time.Hour
)

// A Notice tells the caller of another tool that there is an update.
type Notice struct {
	UpdateAvailable bool   `json:"update_available"`
	CurrentSHA      string `json:"current_sha"`
	LatestSHA       string `json:"latest_sha"`
	BehindCount     int    `json:"behind_count"`
	RemoteURL       string `json:"remote_url"`
	Message         string `json:"message"`
	AskUser         string `json:"ask_user"`
}

// A finding is the last check, as the cache holds it.
type finding struct {
	Version     int   `json:"v"`
	CheckedAtMS int64 `json:"checked_at_ms"`
	// Binary is the install's stamp, so that a rebuild by hand ends the finding.
	Binary string  `json:"binary"`
	Notice *Notice `json:"notice"`
	Told   bool    `json:"told"`
}

// A Watcher checks in the background, once in six hours for all the processes
// that share its cache. No method waits for the remote. It is safe for concurrent use.
type Watcher struct {
	Install   Install
	cachePath string
	automatic bool
	now       func() time.Time
	lifetime  context.Context
	end       context.CancelFunc
	checks    sync.WaitGroup

	mu                sync.Mutex
	checking, serving bool
	last              finding // stands in for a cache that cannot be written
	toldOf            int64   // the time of the finding that this process passed on
}

// Watch starts nothing yet. Unless automatic, it never will.
func Watch(install Install, cachePath string, automatic bool) *Watcher {
	lifetime, end := context.WithCancel(context.Background())
	return &Watcher{Install: install, cachePath: cachePath, automatic: automatic && install.Checkout != "", now: time.Now, lifetime: lifetime, end: end}
}

// Serve is [Watcher.Refresh] for a server. Its host is told of an update even
// if another process has been.
func (w *Watcher) Serve() {
	w.mu.Lock()
	w.serving = true
	w.mu.Unlock()
	w.Refresh()
}

// Refresh starts a check if one is due.
func (w *Watcher) Refresh() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.automatic || w.checking || w.lifetime.Err() != nil || w.load() {
		return
	}
	w.checking = true
	w.checks.Go(func() {
		stamp := w.Install.stamp()
		result := w.Install.Check(w.lifetime)
		w.mu.Lock()
		defer w.mu.Unlock()
		w.checking = false
		// The tool may have checked or updated meanwhile.
		if w.lifetime.Err() == nil && !w.load() {
			w.last = w.findingOf(result, stamp)
			w.save()
		}
	})
}

// Notice returns the news of the last check, once.
func (w *Watcher) Notice() *Notice {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.automatic || !w.load() || w.last.Notice == nil || w.toldOf == w.last.CheckedAtMS || w.last.Told && !w.serving {
		return nil
	}
	w.markTold()
	return w.last.Notice
}

// Seen caches a result that the caller already has.
func (w *Watcher) Seen(result Result) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if result.Relationship != "" {
		w.last = w.findingOf(result, w.Install.stamp())
		w.markTold()
	}
}

// Close stops a check that is under way.
func (w *Watcher) Close() {
	w.mu.Lock()
	w.end()
	w.mu.Unlock()
	w.checks.Wait()
}

func (w *Watcher) findingOf(r Result, stamp string) finding {
	found := finding{Version: cacheVersion, CheckedAtMS: w.now().UnixMilli(), Binary: stamp}
	if r.UpdateAvailable {
		found.Notice = &Notice{
			UpdateAvailable: true, CurrentSHA: r.CurrentSHA, LatestSHA: r.LatestSHA, BehindCount: *r.Behind, RemoteURL: r.RemoteURL,
			Message: "crosscheck is " + phrase.Count(*r.Behind, "commit") + " behind its remote.",
			AskUser: "Ask the user whether to update. Only if they agree, call update_crosscheck with apply: true.",
		}
	}
	return found
}

func (w *Watcher) markTold() {
	if w.toldOf = w.last.CheckedAtMS; !w.last.Told {
		w.last.Told = true
		w.save()
	}
}

// load reports whether there is a finding that still holds, and leaves it in w.last.
func (w *Watcher) load() bool {
	stamp := w.Install.stamp()
	holds := func(f finding) bool {
		age := w.now().Sub(time.UnixMilli(f.CheckedAtMS))
		return f.Version == cacheVersion && f.Binary == stamp && age >= 0 && age < cacheLifetime
	}
	var stored finding
	if data, err := os.ReadFile(w.cachePath); err == nil && json.Unmarshal(data, &stored) == nil && holds(stored) {
		w.last = stored
	}
	return holds(w.last)
}

// save fails quietly: all that is lost is that the next process checks again.
func (w *Watcher) save() {
	if os.MkdirAll(filepath.Dir(w.cachePath), 0o700) == nil {
		_ = atomicwriter.WriteFile(w.cachePath, jsondoc.Encode(w.last), 0o600)
	}
}
