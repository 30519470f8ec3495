package panel

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"crosscheck/internal/seal"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func writeFile(t *testing.T, path string, data []byte) {
	t.Helper()
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
}

func entries(dir string) []string { return must(filepath.Glob(filepath.Join(dir, "*.answer*"))) }

// withClock gives c a clock that moves only by the returned function.
func withClock(c *cache) (advance func(time.Duration)) {
	now := time.Now()
	c.now = func() time.Time { return now }
	return func(d time.Duration) { now = now.Add(d) }
}

func TestACachedAnswerIsFreeInAnotherProcess(t *testing.T) {
	o := Options{CacheDir: t.TempDir()}
	first := play(t, o, chatUsing("served", "null")).ask("openai")
	r := play(t, o)
	r.budget = NewBudget(0, 0)
	a := r.ask("openai")
	a.ElapsedMS = 0
	wantJSON(t, a, `{"provider":"openai","model":"served","cache_hit":true,"elapsed_ms":0,"attempts":0,"response":"hello",`+
		`"tokens":{"input":0,"output":0},"cost_usd":0,"request_hash":"`+first.RequestHash+`"}`)
	wantText(t, show(r.budget.Report()), `"cache_hits":1,"provider_calls":1,"tokens_used":0,"cost_usd":0`)
}

func TestWhatShapesAnAnswerMissesTheCache(t *testing.T) {
	dir := t.TempDir()
	hit := func(o Options, member, system, prompt string) bool {
		o.CacheDir = dir
		r := play(t, o, hello)
		a := r.Ask(t.Context(), r.budget, parseMember(member), Request{System: system, Prompt: prompt})
		wantText(t, a.Response, "hello")
		return a.CacheHit
	}
	xai := func(e Endpoint) Options { return Options{Endpoints: map[string]Endpoint{"xai": e}} }
	hit(Options{}, "xai:m", "ab", "c")
	hit(Options{}, "openai", "ab", "c")
	for _, tt := range []struct {
		name      string
		got, want bool
	}{
		{"nothing", hit(Options{}, "grok:m", "ab", "c"), true},
		{"the key", hit(Options{Getenv: env(map[string]string{"XAI_API_KEY": fakeKey("new")})}, "xai:m", "ab", "c"), true},
		{"the output limit", hit(xai(Endpoint{MaxOutputTokens: 999}), "xai:m", "ab", "c"), true},
		{"a temperature that is not sent", hit(Options{Temperature: 1}, "openai", "ab", "c"), true},
		{"a temperature that is", hit(Options{Temperature: 1}, "xai:m", "ab", "c"), false},
		{"the provider", hit(Options{}, "groq:m", "ab", "c"), false},
		{"the model", hit(Options{}, "xai:n", "ab", "c"), false},
		{"the address", hit(xai(Endpoint{BaseURL: "http://127.0.0.1:1/v1"}), "xai:m", "ab", "c"), false},
		{"the system text", hit(Options{}, "xai:m", "", "c"), false},
		{"the prompt", hit(Options{}, "xai:m", "ab", "d"), false},
		{"where one ends and the other starts", hit(Options{}, "xai:m", "a", "bc"), false},
	} {
		if tt.got != tt.want {
			t.Errorf("changing %s: hit = %t, want %t", tt.name, tt.got, tt.want)
		}
	}
}

func TestFreshReplacesTheEntryAndAFailureDoesNot(t *testing.T) {
	r := play(t, Options{CacheDir: t.TempDir()}, hello, step{Text: "newer"}, step{Status: 500})
	fresh := func() Answer {
		return r.Ask(t.Context(), r.budget, Member{Provider: "openai"}, Request{Prompt: "hi", Fresh: true})
	}
	r.ask("openai")
	wantAnswer(t, fresh(), "newer", 1)
	wantFailure(t, fresh(), kindServer, 1, "HTTP 500")
	wantAnswer(t, r.ask("openai"), "newer", 0)
}

func TestNoCacheAndAnUnusableOneBothAnswer(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	writeFile(t, file, nil)
	for _, dir := range []string{"", filepath.Join(file, "cache")} {
		r := play(t, Options{CacheDir: dir}, hello, hello)
		wantAnswer(t, r.ask("openai"), "hello", 1)
		wantAnswer(t, r.ask("openai"), "hello", 1)
	}
}

func TestAnEntryExpiresHoweverOftenItIsUsed(t *testing.T) {
	r := play(t, Options{CacheDir: t.TempDir(), CacheTTL: time.Hour}, hello, step{Text: "newer"})
	advance := withClock(r.cache)
	r.ask("openai")
	advance(59 * time.Minute)
	wantAnswer(t, r.ask("openai"), "hello", 0)
	advance(2 * time.Minute)
	wantAnswer(t, r.ask("openai"), "newer", 1)
}

func TestZeroLiftsBothLimits(t *testing.T) {
	r := play(t, Options{CacheDir: t.TempDir()}, hello, hello)
	advance := withClock(r.cache)
	r.ask("openai")
	advance(10_000 * time.Hour)
	r.ask("groq")
	wantJSON(t, r.cache.sweep(), "2")
	wantAnswer(t, r.ask("openai"), "hello", 0)
}

func TestTheLeastRecentlyUsedGoesFirst(t *testing.T) {
	r := play(t, Options{CacheDir: t.TempDir(), CacheMaxEntries: 3}, slices.Repeat([]step{hello}, 9)...)
	advance := withClock(r.cache)
	var hits string
	for _, prompt := range strings.Split("abcadacdb", "") {
		advance(time.Minute)
		if r.askFor("openai", prompt).CacheHit {
			hits += prompt
		}
		if files := entries(r.cache.dir); len(files) > 3 {
			t.Fatalf("the cache holds %d entries", len(files))
		}
	}
	wantJSON(t, hits, `"aacd"`)
}

func TestTheBoundHoldsWhenEachProcessWritesOnce(t *testing.T) {
	dir := t.TempDir()
	for i := range 60 {
		c := &cache{dir: dir, maxEntries: 20, now: time.Now}
		c.put(identify(fmt.Sprint(i)), entry{Response: "hello"})
		if n := len(entries(dir)); n > 20 || n < min(i+1, 18) {
			t.Fatalf("%d entries after %d writes", n, i+1)
		}
	}
}

func TestAWriteDuringASweepStartsNoOther(t *testing.T) {
	const stored = 20
	var looks int // a sweep looks at the clock for each entry
	writer := &cache{dir: t.TempDir(), ttl: time.Hour, now: func() time.Time { looks++; return time.Now() }}
	for i := range stored {
		writer.put(identify(fmt.Sprint(i)), entry{})
	}
	looks = 0
	meanwhile := sync.OnceFunc(func() { writer.put(identify("meanwhile"), entry{}) })
	sweeper := &cache{dir: writer.dir, ttl: time.Hour, maxEntries: stored, now: func() time.Time { meanwhile(); return time.Now() }}
	if sweeper.countWrite(); looks == 0 || looks >= stored {
		t.Errorf("the write looked at the clock %d times", looks)
	}
}

func TestASweepRemovesOnlyItsOwnStaleFiles(t *testing.T) {
	c := &cache{dir: t.TempDir(), ttl: time.Hour}
	advance := withClock(c)
	name := "v9-" + strings.Repeat("a", 64) + ".answer"
	for _, file := range []string{name, name + ".1.tmp", "notes.json", name + ".2.tmp"} {
		writeFile(t, filepath.Join(c.dir, file), nil)
	}
	advance(2 * time.Hour)
	c.touch(filepath.Join(c.dir, name+".2.tmp")) // another process is writing it
	c.put(identify("new"), entry{})
	var left []string
	for _, file := range must(os.ReadDir(c.dir)) {
		left = append(left, file.Name())
	}
	wantJSON(t, left, show([]string{tallyFile, "notes.json", identify("new").file, name + ".2.tmp"}))
}

func TestADamagedEntryIsAMissAndIsReplaced(t *testing.T) {
	for name, damage := range map[string]func([]byte) []byte{
		"empty":             func([]byte) []byte { return nil },
		"torn":              func(b []byte) []byte { return b[:len(b)/2] },
		"one bit":           func(b []byte) []byte { b[len(b)/2] ^= 1; return b },
		"planted":           func([]byte) []byte { return []byte(`{"response":"planted"}`) },
		"another request's": func([]byte) []byte { return seal.Seal(identify("other").secret, []byte(`{"response":"other"}`)) },
	} {
		t.Run(name, func(t *testing.T) {
			r := play(t, Options{CacheDir: t.TempDir()}, hello, step{Text: "again"})
			r.ask("openai")
			path := entries(r.cache.dir)[0]
			writeFile(t, path, damage(must(os.ReadFile(path))))
			wantAnswer(t, r.ask("openai"), "again", 1)
			wantAnswer(t, r.ask("openai"), "again", 0)
		})
	}
}

func TestProcessesShareACacheWithoutMixingEntries(t *testing.T) {
	dir := t.TempDir()
	var processes sync.WaitGroup
	for p := range 6 {
		processes.Go(func() {
			c := &cache{dir: dir, maxEntries: 10, now: time.Now}
			for i := range 40 {
				prompt := fmt.Sprint((i + p) % 15)
				want := strings.Repeat(prompt, 2000)
				if e, ok := c.get(identify(prompt)); ok && e.Response != want {
					t.Errorf("prompt %s got %.20q", prompt, e.Response)
				}
				c.put(identify(prompt), entry{Response: want})
			}
		})
	}
	processes.Wait()
	c := &cache{dir: dir, maxEntries: 10, now: time.Now}
	c.put(identify("last"), entry{})
	if files := entries(dir); len(files) == 0 || len(files) > 10 {
		t.Errorf("the cache holds %v", files)
	}
}

func TestNothingInTheCacheIsReadable(t *testing.T) {
	const private = "ann@example.test 10.1.2.3 4111111111111111"
	dir := filepath.Join(t.TempDir(), "cache")
	r := play(t, Options{CacheDir: dir}, step{Text: private})
	hash := r.askFor("openai", private).RequestHash
	wantAnswer(t, r.askFor("openai", private), private, 0)

	paths := must(filepath.Glob(filepath.Join(dir, "*")))
	for _, path := range append(paths, dir) {
		if mode := must(os.Stat(path)).Mode(); mode.Perm()&0o077 != 0 {
			t.Errorf("%s has mode %s", path, mode)
		}
	}
	for _, path := range paths {
		data, name := must(os.ReadFile(path)), filepath.Base(path)
		for _, word := range append(strings.Fields(private), "gpt-6", hash, fakeKey("openai")) {
			if strings.Contains(name+string(data), word) {
				t.Errorf("%s shows %q", name, word)
			}
		}
		// The request hash is in the event log, and the name is on the disk.
		for _, known := range []string{hash, name, strings.TrimSuffix(strings.TrimPrefix(name, "v1-"), ".answer")} {
			if _, err := seal.Open(known, data); err == nil {
				t.Errorf("%q opens %s", known, name)
			}
		}
	}
}

// If this fails, old entries are orphaned or misread: change cacheVersion.
func TestTheVersion1FormatIsStable(t *testing.T) {
	dir := t.TempDir()
	writeFile(t, filepath.Join(dir, "v1-a0b395fd99cc4a13d481f01093fb267f1b8da4eabef5f582caae6a9da57ff9f3.answer"),
		seal.Seal("0720f85c5b60b30709b1473e996337ac640b491e24ae4a699f75c1b96f883257",
			[]byte(`{"stored":"2026-12-01T00:00:00Z","model":"served","response":"kept"}`)))
	a := play(t, Options{CacheDir: dir, Endpoints: local(), Temperature: 0.4}).ask("local")
	wantAnswer(t, a, "kept", 0)
	wantJSON(t, a.Model, `"served"`)
}
