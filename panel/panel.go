// Package panel asks language models for answers, within a budget.
//
// Make a [Panel] with [New], choose members with [Panel.Select], and call
// [Panel.Ask] with one [Budget] for each tool call. A key goes only to its own
// endpoint, in a header, and is removed from prompts, replies and errors. An
// answer without an error is complete: it was not empty, refused or cut off.
// That says nothing of whether it is right, so treat it as untrusted data.
package panel

import (
	"net"
	"net/http"
	"sync"
	"time"
)

// An Endpoint adds a provider, or overrides the set fields of a built-in one.
type Endpoint struct {
	API     string // "openai" (the default), "anthropic" or "gemini"
	BaseURL string
	Model   string // wins over <NAME>_MODEL
	// KeyEnv names the variable that holds the key; "" means no key. If nil, a
	// built-in provider keeps its key, unless BaseURL is set.
	KeyEnv *string
	// MaxOutputTokens is the most output that one request may ask for.
	MaxOutputTokens int
}

// A Price is in US dollars for a million tokens.
type Price struct {
	Input, Output float64
	CachedInput   *float64 // nil means the same as Input
}

// A RateLimit is a token bucket of requests. A field left zero takes the default.
type RateLimit struct {
	Capacity     int
	RefillPerSec float64
}

// Options configure a [Panel]. The zero value has no keys, cache or retries.
type Options struct {
	Endpoints  map[string]Endpoint
	Programs   map[string]Program   // by name
	Prices     map[string]Price     // by "provider:model", or by model
	RateLimits map[string]RateLimit // by provider, or "default"

	// Active is who answers when a call names nobody. Nil means every usable provider.
	Active []string
	// Allowlist holds "provider" or "provider:model" entries. Nil allows
	// everything, and an empty list nothing.
	Allowlist []string

	Temperature float64       // sent only to models that accept it
	MaxAttempts int           // tries in all, for failures that may pass
	Backoff     time.Duration // the first wait between tries, which then doubles

	CacheDir        string        // "" disables the cache
	CacheTTL        time.Duration // 0 means no expiry
	CacheMaxEntries int           // 0 means no limit

	// Getenv supplies keys and <NAME>_MODEL. It is called only by [New].
	Getenv func(string) string
	// WhyUnset, if given, may name a likely cause for a key's variable that has
	// no value, such as a misspelling. It is called only by [New].
	WhyUnset func(variable string) string
	// Scrub removes credentials from each prompt and error text. The panel
	// removes its own keys whatever Scrub does.
	Scrub func(string) string
}

// A Panel is a set of providers. It is safe for concurrent use.
type Panel struct {
	providers []*provider
	active    []Member // nil means every usable provider
	allowlist []Member // nil means no restriction
	prices    map[string]Price

	temperature float64
	maxAttempts int
	backoff     time.Duration

	// A bare transport follows no redirect, so none can carry a key elsewhere.
	transport http.RoundTripper
	cache     *cache
	censor    *censor
	dialects  sync.Map // Member to the dialect that its server has taught us
}

// New returns a panel. It does no I/O and cannot fail: a provider that is set
// up wrongly is reported by [Panel.Providers], and when it is asked for.
func New(o Options) *Panel {
	if o.Getenv == nil {
		o.Getenv = func(string) string { return "" }
	}
	providers, keys := configure(o)
	return &Panel{
		providers:   providers,
		active:      parseMembers(o.Active),
		allowlist:   parseMembers(o.Allowlist),
		prices:      normalisePrices(o.Prices),
		temperature: o.Temperature,
		maxAttempts: max(o.MaxAttempts, 1),
		backoff:     max(o.Backoff, 0),
		transport:   newTransport(),
		cache:       &cache{dir: o.CacheDir, ttl: o.CacheTTL, maxEntries: o.CacheMaxEntries, now: time.Now},
		censor:      newCensor(keys, o.Scrub),
	}
}

// newTransport sets no limit on the wait for a reply: a reasoning model may
// think for minutes, and the budget bounds that.
func newTransport() *http.Transport {
	return &http.Transport{
		Proxy:                  http.ProxyFromEnvironment,
		DialContext:            (&net.Dialer{Timeout: 30 * time.Second}).DialContext,
		ForceAttemptHTTP2:      true,
		TLSHandshakeTimeout:    15 * time.Second,
		IdleConnTimeout:        90 * time.Second,
		MaxIdleConnsPerHost:    8,
		MaxResponseHeaderBytes: 1 << 20,
	}
}
