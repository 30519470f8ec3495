package config

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

// Built in pieces, so that secret scanners stay quiet.
const (
	fakeKey       = "sk-" + "Fake0123456789" + "abcdefGHIJKL"
	prefixlessKey = "Fake0123456789" + "abcdefGHIJKLmnopqr"
)

type vars map[string]string

func (v vars) get(name string) string { return v[name] }

func writeFile(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func fixture(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func load(t *testing.T, config, dotenv string, env vars) (*Config, error) {
	t.Helper()
	home := t.TempDir()
	writeFile(t, filepath.Join(home, configName), config)
	writeFile(t, filepath.Join(home, dotenvName), dotenv)
	return Load(home, env.get)
}

func mustLoad(t *testing.T, config, dotenv string, env vars) *Config {
	t.Helper()
	c, err := load(t, config, dotenv, env)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func equal(t *testing.T, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %#v\nwant %#v", got, want)
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error, want one with %q", parts)
	}
	for _, part := range parts {
		if !strings.Contains(err.Error(), part) {
			t.Errorf("error %q lacks %q", err, part)
		}
	}
}

// asJSON returns the generic form of JSON text.
func asJSON(t *testing.T, text string) (value map[string]any) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatal(err)
	}
	return value
}

// settings returns every key of c, with paths relative to its home.
func settings(t *testing.T, c *Config) map[string]any {
	t.Helper()
	data, err := json.Marshal(c)
	if err != nil {
		t.Fatal(err)
	}
	return asJSON(t, strings.ReplaceAll(string(data), c.Home+"/", ""))
}

func TestMissingHomeGivesDefaultsAndStaysMissing(t *testing.T) {
	home := filepath.Join(t.TempDir(), "absent")
	c, err := Load(home, vars{}.get)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := os.Stat(home); err == nil {
		t.Error("Load created the home")
	}
	equal(t, []string{c.Home, c.File, c.StateDir}, []string{home, home + "/crosscheck.config.json", home + "/.crosscheck"})
	equal(t, []any{c.TokenCap, c.MaxTimeSeconds, c.Temperature}, []any{600000, 900.0, 0.4})
	equal(t, c.Sandbox, Sandbox{
		Backend: "auto", Pull: "missing", Pool: 2, PoolMB: 2048, BuildCache: true, TimeoutS: 600, MaxTimeoutS: 3600,
		MaxMemoryMB: 8192, CPUs: 4, MaxProcesses: 512, DiskMB: 1024, OutputMB: 16,
		Kubernetes: Kubernetes{Namespace: "crosscheck-jobs", ProbeImage: "busybox:1.37", Jobs: 16, CPURequest: 0.5, StartTimeoutS: 300},
	})
	equal(t, [][]string{c.Providers, c.ProviderAllowlist}, [][]string{nil, nil})
}

// A key added to Config fails this test until the fixture has it too.
func TestVersion1FileWithEveryKeyLoadsAsWritten(t *testing.T) {
	text := fixture(t, "version1.json")
	equal(t, settings(t, mustLoad(t, text, "", nil)), asJSON(t, text))
}

func TestCrosscheckAgentFileDiffersFromDefaultsOnlyInBudgetAndPanel(t *testing.T) {
	old := mustLoad(t, fixture(t, "crosscheck-agent.json"), "", nil)
	want := mustLoad(t, "", "", nil)
	want.TokenCap, want.MaxTimeSeconds, want.Providers = 60000, 180, []string{"anthropic", "openai", "xai"}
	want.Redaction.PatternsExtra, want.Fetch.URLAllowlist = []string{}, []string{}
	equal(t, settings(t, old), settings(t, want))
}

func TestFilesAsEditorsSaveThem(t *testing.T) {
	utf16 := func(order unicode.Endianness) func(string) string {
		return func(s string) string {
			encoded, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(s)
			return encoded
		}
	}
	config, dotenv := fixture(t, "version1.json"), "A=café\n# note\nB=\"two\nlines\"\n"
	for name, save := range map[string]func(string) string{
		"with a BOM":            func(s string) string { return "\ufeff" + s },
		"as UTF-16LE":           utf16(unicode.LittleEndian),
		"as UTF-16BE":           utf16(unicode.BigEndian),
		"with CRLF":             func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") },
		"with CR":               func(s string) string { return strings.ReplaceAll(s, "\n", "\r") },
		"between blank lines":   func(s string) string { return "\n \n" + s + "\n\t\n" },
		"with no final newline": strings.TrimSpace,
	} {
		t.Run(name, func(t *testing.T) {
			c := mustLoad(t, save(config), save(dotenv), nil)
			equal(t, settings(t, c), asJSON(t, config))
			equal(t, []string{c.Getenv("A"), c.Getenv("B")}, []string{"café", "two\nlines"})
		})
	}
}

func TestAcceptedSettings(t *testing.T) {
	const local = `"api": "openai", "base_url": "http://127.0.0.1:1/v1"`
	for _, tt := range []struct {
		name, config string
		got          func(*Config) any
		want         any
	}{
		{"a blank file is the defaults", "\ufeff \r\n", func(c *Config) any { return c.TokenCap }, 600000},
		{
			"comment keys are skipped at every depth", `{"//": 1, "//": 2, "_why": [], "endpoints": {"_note": "x"}, "cache": {"_c": 1}}`,
			func(c *Config) any { return len(c.Endpoints) }, 0,
		},
		{
			"names are canonical and models keep their case", `{"providers": [" OpenAI ", "Grok", "xai", "GROQ: Org/Model:Q4"]}`,
			func(c *Config) any { return c.Providers },
			[]string{"openai", "xai", "groq:Org/Model:Q4"},
		},
		{"an empty allowlist is not nil", `{"provider_allowlist": []}`, func(c *Config) any { return c.ProviderAllowlist }, []string{}},
		{"an empty image list is not nil", `{"sandbox": {"allowed_images": []}}`, func(c *Config) any { return c.Sandbox.AllowedImages }, []string{}},
		{"zero is a value", `{"temperature": 0}`, func(c *Config) any { return c.Temperature }, 0.0},
		{
			"a partial rate limit inherits from default", `{"rate_limits": {"Grok": {"capacity": 1}, "default": {"refill_per_sec": 9}}}`,
			func(c *Config) any { return c.RateLimits },
			map[string]RateLimit{"default": {5, 9}, "xai": {1, 9}},
		},
		{
			"a built-in endpoint may be partial", `{"endpoints": {"Grok": {"base_url": "http://127.0.0.1:1/v1/"}}}`,
			func(c *Config) any { return c.Endpoints },
			map[string]Endpoint{"xai": {BaseURL: "http://127.0.0.1:1/v1"}},
		},
		{
			"provider:model stands in for a model", `{"providers": ["Local:Qwen3"], "endpoints": {"local": {` + local + `}}}`,
			func(c *Config) any { return c.Providers },
			[]string{"local:Qwen3"},
		},
		{
			"a free model has a price", `{"prices": {"M": {"input": 0, "output": 0}}}`,
			func(c *Config) any { return c.Prices },
			map[string]Price{"M": {}},
		},
		{"a lower ceiling lowers the default timeout", `{"sandbox": {"max_timeout_s": 60}}`, func(c *Config) any { return c.Sandbox.TimeoutS }, 60.0},
	} {
		t.Run(tt.name, func(t *testing.T) { equal(t, tt.got(mustLoad(t, tt.config, "", nil)), tt.want) })
	}
}

func TestRefusedSettings(t *testing.T) {
	const local = `"api": "openai", "base_url": "http://127.0.0.1:1/v1"`
	for _, tt := range []struct{ name, config, want string }{
		{"a newer version is blamed before its keys", `{"novelty": 1, "version": 2}`, "upgrade crosscheck"},
		{"version zero never existed", `{"version": 0}`, "version: 0 is out of range; use 1"},
		{"a misspelt key gets a suggestion", `{"sandbox": {"backed": "local"}}`, `sandbox.backed: unknown key; did you mean "backend"?`},
		{"the home cannot be set from the file", `{"Home": "/"}`, "Home: unknown key"},
		{"a trailing comma is named", "{\r\n\"token_cap\": 1,\r\n}", "line 2, column 15: JSON allows no trailing comma"},
		{"UTF-16 without a BOM is not guessed", "{\x00}\x00", "save the text as UTF-8"},
		{"a huge file states the limit", strings.Repeat(" ", maxConfigBytes+1), "limit of 1024 KiB"},
		{"a range is stated", `{"sandbox": {"pool": 17}}`, "sandbox.pool: 17 is out of range; use 0 to 16"},
		{"a timeout must fit its ceiling", `{"sandbox": {"timeout_s": 4000}}`, "use 0.1 to 3600, or raise sandbox.max_timeout_s"},
		{"a back end must exist", `{"sandbox": {"backend": "podman"}}`, "use one of auto, docker, local"},
		{"pull has two values", `{"sandbox": {"pull": "always"}}`, "use one of missing, never"},
		{"an image needs a known language", `{"sandbox": {"default_images": {"pyton": "x"}}}`, `did you mean "python"?`},
		{"an image needs a name", `{"sandbox": {"allowed_images": [""]}}`, "sandbox.allowed_images[0]: the image name is empty"},
		{"providers must be known", `{"providers": ["openai", "antropic"]}`, `providers[1]: unknown provider "antropic"; did you mean "anthropic"?`},
		{"a brand leads to its provider", `{"moderator": "claude"}`, `moderator: unknown provider "claude"; did you mean "anthropic"?`},
		{"allowed providers must be known", `{"provider_allowlist": ["ollama"]}`, "add it to endpoints"},
		{"limited providers must be known", `{"rate_limits": {"defaulx": {}}}`, `did you mean "default"?`},
		{"a rate limit takes no model", `{"rate_limits": {"xai:m": {}}}`, "remove the model"},
		{"a zero capacity is not inherited away", `{"rate_limits": {"xai": {"capacity": 0}}}`, "rate_limits.xai.capacity: 0 is out of range"},
		{"a colon needs a model", `{"moderator": "xai:"}`, "no model follows the colon"},
		{"an alias cannot repeat an entry", `{"endpoints": {"xai": {}, "grok": {}}}`, `two entries name "xai"`},
		{"an endpoint's name has no colon", `{"endpoints": {"a:b": {}}}`, "cannot name a provider"},
		{"a new endpoint needs an api", `{"endpoints": {"local": {}}}`, "endpoints.local.api: a new provider needs one"},
		{"a new endpoint needs an address", `{"endpoints": {"local": {"api": "openai"}}}`, "endpoints.local.base_url: a new provider"},
		{"a new endpoint needs a model", `{"endpoints": {"local": {` + local + `}}}`, "endpoints.local.model: a new provider"},
		{"a bare use needs a model", `{"providers": ["local:m"], "moderator": "local", "endpoints": {"local": {` + local + `}}}`, "endpoints.local.model"},
		{"an api must be known", `{"endpoints": {"xai": {"api": "ollama"}}}`, "use one of openai, anthropic, gemini"},
		{"an address needs a scheme", `{"endpoints": {"xai": {"base_url": "localhost:1"}}}`, "not an http or https address"},
		{"key_env takes a bare name", `{"endpoints": {"xai": {"key_env": "${K}"}}}`, "bare name"},
		{"half a price is not free", `{"prices": {"m": {"input": 1}}}`, "prices.m: a price needs both"},
		{"an allowed URL needs a scheme", `{"fetch": {"url_allowlist": ["go.dev"]}}`, "fetch.url_allowlist[0]"},
		{"a pattern must compile", `{"redaction": {"patterns_extra": ["("]}}`, "redaction.patterns_extra[0]"},
		{"an empty root is not the home", `{"roots": [""]}`, "roots[0]: the path is empty"},
		{"a variable is not a folder", `{"session_db": "$HOME/db"}`, "session_db: variables in a path are not expanded"},
		{"a tilde needs HOME", `{"roots": ["~/a"]}`, "HOME is not set"},
		{"another user's tilde is not guessed", `{"roots": ["~bob/a"]}`, "not ~user"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			_, err := load(t, tt.config, "", nil)
			wantError(t, err, configName+": ", tt.want)
		})
	}
}

func TestEveryNumberHasARange(t *testing.T) {
	root := asJSON(t, fixture(t, "version1.json"))
	var visit func(path string, object map[string]any)
	visit = func(path string, object map[string]any) {
		for key, value := range object {
			switch value := value.(type) {
			case map[string]any:
				visit(path+key+".", value)
			case float64:
				for _, bad := range []float64{-1, 2e9} {
					object[key] = bad
					text, _ := json.Marshal(root)
					_, err := load(t, string(text), "", nil)
					wantError(t, err, configName+": "+path+key+": ")
				}
				object[key] = value
			}
		}
	}
	visit("", root)
}

func TestMisplacedKeyIsRefusedWithoutEcho(t *testing.T) {
	for _, config := range []string{
		`{"endpoints": {"xai": {"key_env": "KEY"}}}`,
		`{"endpoints": {"xai": {"base_url": "https://user:KEY@example.test"}}}`,
		`{"endpoints": {"xai": {"base_url": "https://example.test/?key=KEY"}}}`,
		`{"endpoints": {"xai": {"base_url": "KEY"}}}`,
		`{"endpoints": {"xai": {"api": "KEY"}}}`,
		`{"endpoints": {"xai": {"api_key": "KEY"}}}`,
		`{"endpoints": {"xai": "KEY"}}`,
		`{"providers": ["KEY"]}`,
		`{"redaction": {"patterns_extra": ["(KEY"]}}`,
	} {
		for _, key := range []string{fakeKey, prefixlessKey} {
			_, err := load(t, strings.Replace(config, "KEY", key, 1), "", nil)
			if err == nil || strings.Contains(err.Error(), "0123456789") {
				t.Errorf("%s: error = %v, want one without the key", config, err)
			}
		}
	}
	_, err := load(t, `{"moderator": "Open-Sesame"}`, "XAI_API_KEY=Open-Sesame", nil)
	wantError(t, err, `unknown provider "[REDACTED_TOKEN]"`)
}

func TestUnreadableFileIsNotTakenForAbsent(t *testing.T) {
	for name, create := range map[string]func(path string) error{
		"make it a readable file": func(path string) error { return os.Mkdir(path, 0o700) },
		"link to a missing file":  func(path string) error { return os.Symlink("gone", path) },
	} {
		home := t.TempDir()
		if err := create(filepath.Join(home, configName)); err != nil {
			t.Fatal(err)
		}
		_, err := Load(home, vars{}.get)
		wantError(t, err, configName, name)
	}
}

func TestRetiredSessionDirHasNoEffect(t *testing.T) {
	c := mustLoad(t, `{"session_dir": "old/sessions", "max_rounds": 2}`, "", nil)
	equal(t, c.MaxRounds, 2)
	equal(t, c.SessionDB, filepath.Join(c.StateDir, "sessions.sqlite3"))
}
