// Package config reads the operator's settings from the home folder.
//
// Find the folder with [Home] and read it with [Load]. A loaded [Config] is
// complete: defaults are filled in, values are in range, provider names are
// canonical and paths are absolute. Nothing is created, and no error repeats a
// value from .env.
//
// It checks form only. Whether a path exists or a key works shows on first use.
package config

import "crosscheck/internal/agentspec"

// Config is crosscheck.config.json, with the variables that go with it.
// Its tags are the reference in docs/config.md.
type Config struct {
	Home     string `json:"-"`
	File     string `json:"-"` // the config file, which need not exist
	StateDir string `json:"-"`

	Version        int     `json:"version" jsonschema:"The file's format, which is 1. It may be left out. A newer file is refused."`
	MaxRounds      int     `json:"max_rounds" jsonschema:"The rounds of a debate whose call gives no number, 1 to 100."`
	TokenCap       int     `json:"token_cap" jsonschema:"The most tokens for one tool call, prompts included."`
	MaxTimeSeconds float64 `json:"max_time_seconds" jsonschema:"How long one tool call may wait on models."`
	Temperature    float64 `json:"temperature" jsonschema:"From 0 to 2. It is sent only to models that accept it."`

	Providers         []string                     `json:"providers" jsonschema:"The providers that answer a call which names none. By default, each that has a key or is in endpoints."`
	Moderator         string                       `json:"moderator" jsonschema:"The provider that sums up a debate, unless the call names one."`
	Profile           string                       `json:"profile" jsonschema:"Which of its models each provider seats on a panel: flagship, balanced or cheap."`
	Profiles          map[string]map[string]string `json:"profiles" jsonschema:"Replaces a profile's built-in models. It maps a profile to a provider, and that to a model."`
	SelfSkip          string                       `json:"self_skip" jsonschema:"The provider that is itself the caller, and so is left off panels."`
	ProviderAllowlist []string                     `json:"provider_allowlist" jsonschema:"The only providers that may be called, in any role. An empty list blocks all. By default there is no restriction."`
	Endpoints         map[string]Endpoint          `json:"endpoints" jsonschema:"Adds a provider, or overrides some fields of a built-in one."`
	Prices            map[string]Price             `json:"prices" jsonschema:"Adds or overrides prices, by model id or provider:model, in US dollars per million tokens."`
	// RateLimits always has "default".
	RateLimits map[string]RateLimit `json:"rate_limits" jsonschema:"Limits the requests to each provider. An entry inherits what it leaves out from the entry named default."`
	Retries    Retries              `json:"retries" jsonschema:"How a failed request to a model is tried again."`
	Cache      Cache                `json:"cache" jsonschema:"The store of models' replies."`
	Spending   Spending             `json:"spending" jsonschema:"Caps on what models may cost."`

	Agent agentspec.Settings `json:"agent" jsonschema:"Delegation to Claude Code, Codex and Antigravity."`

	Roots      []string `json:"roots" jsonschema:"Folders that tools may use besides the project root."`
	AdmitFiles []string `json:"admit_files" jsonschema:"Files on the [deny-list](snapshots.md#the-deny-list) to let in: paths or globs, absolute or from the project root."`
	Sandbox    Sandbox  `json:"sandbox" jsonschema:"Where jobs run, and the ceilings that no caller can raise."`
	SetUp      SetUp    `json:"setup" jsonschema:"What [set-up](environments.md) may use while it installs a project's dependencies."`

	Analysis Analysis `json:"analysis" jsonschema:"The sandbox of [statistical analyses](analysis.md)."`

	Callers     Callers       `json:"callers" jsonschema:"What is imposed on MCP callers and on crosscheck call."`
	HiddenTests []HiddenTests `json:"hidden_tests" jsonschema:"[Hidden tests](tamper.md#hidden-tests) that every change to a project has to pass."`

	SessionDB      string    `json:"session_db" jsonschema:"The SQLite database."`
	EventsLog      string    `json:"events_log" jsonschema:"The event log."`
	LogTranscripts bool      `json:"log_transcripts" jsonschema:"Keep a redacted copy of each panel's result."`
	TranscriptDir  string    `json:"transcript_dir" jsonschema:"Where those copies go."`
	Redaction      Redaction `json:"redaction" jsonschema:"What stored records lose [besides credentials](#redaction)."`
	Receipts       Receipts  `json:"receipts" jsonschema:"The signed record of each verdict."`

	Delegation      Delegation `json:"delegation" jsonschema:"Quotas of the delegate tool."`
	Bench           Bench      `json:"bench" jsonschema:"Where goldens are."`
	Fetch           Fetch      `json:"fetch" jsonschema:"The fetching of [evidence](evidence.md)."`
	Update          Update     `json:"update" jsonschema:"The check for a newer crosscheck."`
	UpdateCachePath string     `json:"update_cache_path" jsonschema:"Where the result of the last check is kept."`

	getenv func(string) string
	dotenv dotenv
}

// An Endpoint adds a provider, or overrides the fields that it sets of a built-in one.
type Endpoint struct {
	API string `json:"api" jsonschema:"The wire format: openai, anthropic or gemini. A new provider needs it."`
	// BaseURL has no final slash.
	BaseURL         string  `json:"base_url" jsonschema:"An http or https address, with no credentials or query. A new provider needs it."`
	Model           string  `json:"model" jsonschema:"The default model. A new provider needs it, unless this file names that provider only as provider:model."`
	KeyEnv          *string `json:"key_env" jsonschema:"The name of the variable that holds the key, never the key itself. With a base_url and no key_env, no key is sent, even for a built-in provider. An empty string also means no key."`
	MaxOutputTokens int     `json:"max_output_tokens" jsonschema:"The limit on one reply."`
}

// A Price is in US dollars per million tokens.
type Price struct {
	Input       float64  `json:"input" jsonschema:"The price of the prompt. It is required."`
	Output      float64  `json:"output" jsonschema:"The price of the reply, reasoning included. It is required."`
	CachedInput *float64 `json:"cached_input" jsonschema:"The price of input that the vendor had cached. By default, that of other input."`
}

// A RateLimit is a token bucket of requests.
type RateLimit struct {
	Capacity     int     `json:"capacity" jsonschema:"How many requests may go at once after a pause."`
	RefillPerSec float64 `json:"refill_per_sec" jsonschema:"How many may go each second after that."`
}

// Retries governs failed model calls.
type Retries struct {
	MaxAttempts  int     `json:"max_attempts" jsonschema:"Tries for each request, 1 to 20."`
	BackoffBaseS float64 `json:"backoff_base_s" jsonschema:"The first wait, which then doubles."`
}

// Cache governs stored model replies. Zero lifts either limit.
type Cache struct {
	Enabled    bool   `json:"enabled" jsonschema:"Reuse the stored reply to an identical request."`
	TTLSeconds int    `json:"ttl_seconds" jsonschema:"How long a reply is kept. 0 is for ever."`
	MaxEntries int    `json:"max_entries" jsonschema:"How many replies are kept. 0 is no limit."`
	Dir        string `json:"dir" jsonschema:"Where they are kept."`
}

// Sandbox says where jobs run, and sets the ceilings that no caller can raise.
type Sandbox struct {
	Backend       string            `json:"backend" jsonschema:"The [back end](sandbox.md#back-ends): auto, docker, local or kubernetes."`
	Runtime       string            `json:"runtime" jsonschema:"A container runtime, such as runsc. By default, the engine's own."`
	Pull          string            `json:"pull" jsonschema:"When to pull an image: missing or never."`
	AllowedImages []string          `json:"allowed_images" jsonschema:"The only images that may run, as patterns such as python:*. An empty list allows none. With no list, [other rules](sandbox.md#images) apply."`
	DefaultImages map[string]string `json:"default_images" jsonschema:"Replaces the [default image](sandbox.md#images) for any of python, go, node, rust and shell. {version} stands for the toolchain's version."`
	Pool          int               `json:"pool" jsonschema:"How many started containers a server keeps ready for each kind of job, 0 to 16."`
	PoolMB        int               `json:"pool_mb" jsonschema:"The most that those [waiting containers](performance.md#waiting-containers) hold of projects' files. With 0 they hold none."`
	BuildCache    bool              `json:"build_cache" jsonschema:"Keep [Go build caches](performance.md#go-build-caches) as images."`
	// TimeoutS is never above MaxTimeoutS.
	TimeoutS     float64    `json:"timeout_s" jsonschema:"The time limit of a verify that gives none. The default falls with max_timeout_s."`
	MaxTimeoutS  float64    `json:"max_timeout_s" jsonschema:"The longest time limit that a caller may ask for."`
	MaxMemoryMB  int        `json:"max_memory_mb" jsonschema:"The most memory that a caller may ask for."`
	CPUs         float64    `json:"cpus" jsonschema:"The cores that one job may use."`
	MaxProcesses int        `json:"max_processes" jsonschema:"The processes that one job may have."`
	DiskMB       int        `json:"disk_mb" jsonschema:"What one job may write to each scratch folder."`
	OutputMB     int        `json:"output_mb" jsonschema:"What one job may print."`
	LocalMounts  []string   `json:"local_mounts" jsonschema:"More host paths for the local back end to show, read-only."`
	Kubernetes   Kubernetes `json:"kubernetes" jsonschema:"The settings of [that back end](kubernetes.md)."`
}

// Redaction governs what stored records lose besides credentials.
type Redaction struct {
	Enabled       bool     `json:"enabled" jsonschema:"Remove emails, IPv4 addresses, card numbers and matches of patterns_extra. Credentials are removed whatever this says."`
	PatternsExtra []string `json:"patterns_extra" jsonschema:"More patterns to remove, in the syntax of Python's re."`
}

// Delegation holds the quotas of delegated calls.
type Delegation struct {
	MaxPerSession   int `json:"max_per_session" jsonschema:"Accepted calls for one session_id."`
	MaxPerRequester int `json:"max_per_requester" jsonschema:"Accepted calls for one requested_by."`
}

// Spending caps what models may cost, in US dollars. Nil means no cap.
type Spending struct {
	MaxCallUSD *float64 `json:"max_call_usd" jsonschema:"US dollars for one tool call. By default there is no cap."`
	MaxDayUSD  *float64 `json:"max_day_usd" jsonschema:"US dollars for one UTC day, over all processes that share this home. By default there is no cap."`
}

// Bench locates the goldens.
type Bench struct {
	GoldensDir string `json:"goldens_dir" jsonschema:"The goldens of a [bench](bench.md) that names no folder, in a project that has none."`
}

// Fetch governs the fetching of evidence.
type Fetch struct {
	Enabled      bool     `json:"enabled" jsonschema:"With false, every URL is refused."`
	URLAllowlist []string `json:"url_allowlist" jsonschema:"The only [URLs that may be fetched](evidence.md#the-allowlist). By default, none."`
	AllowPrivate bool     `json:"allow_private" jsonschema:"Also connect to loopback and private addresses."`
	EvidenceDir  string   `json:"evidence_dir" jsonschema:"Where fetched pages are stored."`
	MaxBytes     int64    `json:"max_bytes" jsonschema:"The largest page."`
	TimeoutS     float64  `json:"timeout_s" jsonschema:"The time for one fetch, redirects included."`
}

// Update governs the check for a newer release.
type Update struct {
	Check      bool `json:"check" jsonschema:"Look for a newer commit in the background."`
	AllowApply bool `json:"allow_apply" jsonschema:"Let an update fast-forward the checkout and rebuild the binary."`
}
