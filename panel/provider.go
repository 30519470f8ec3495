package panel

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/time/rate"

	"crosscheck/internal/lazy"
)

var defaultRateLimit = RateLimit{Capacity: 5, RefillPerSec: 5}

// A provider is a vendor with the operator's settings applied.
type provider struct {
	vendor
	keyEnv, key   string
	keyProblem    string // why the key cannot be used
	configProblem string // why the endpoints entry cannot be used
	limiter       *rate.Limiter
	program       *Program // nil for a server
}

// configure returns the built-in providers and then the added ones. It also
// returns every key it saw, since one that is not in use is still a secret.
func configure(o Options) (providers []*provider, keys []string) {
	for _, v := range vendors {
		pr := &provider{vendor: v, keyEnv: envName(v.name, "API_KEY")}
		pr.model = cmp.Or(modelFromEnv(v.name, o.Getenv), v.model)
		providers = append(providers, pr)
		keys = append(keys, o.Getenv(pr.keyEnv))
	}
	for _, entry := range slices.Sorted(maps.Keys(o.Endpoints)) {
		name := providerName(entry)
		pr := findProvider(providers, name)
		if pr == nil {
			pr = &provider{vendor: compatible}
			pr.name, pr.model = name, modelFromEnv(name, o.Getenv)
			providers = append(providers, pr)
		}
		pr.override(o.Endpoints[entry])
	}
	for _, pr := range providers {
		pr.configProblem = pr.checkConfig()
		pr.limiter = newLimiter(pr.name, o.RateLimits)
		if pr.keyEnv != "" {
			raw := o.Getenv(pr.keyEnv)
			keys = append(keys, raw)
			pr.key, pr.keyProblem = checkKey(pr.keyLabel(), raw)
			if raw == "" && o.WhyUnset != nil {
				if cause := o.WhyUnset(pr.keyEnv); cause != "" {
					pr.keyProblem = pr.keyLabel() + " is not set (" + cause + ")"
				}
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(o.Programs)) {
		pr := &provider{vendor: compatible, program: new(o.Programs[name]), limiter: newLimiter(name, o.RateLimits)}
		pr.name, pr.model = name, pr.program.Model
		providers = append(providers, pr)
	}
	return providers, keys
}

func findProvider(providers []*provider, name string) *provider {
	for _, pr := range providers {
		if pr.name == name {
			return pr
		}
	}
	return nil
}

func (pr *provider) override(e Endpoint) {
	pr.api = cmp.Or(strings.ToLower(strings.TrimSpace(e.API)), pr.api)
	pr.model = cmp.Or(strings.TrimSpace(e.Model), pr.model)
	if e.MaxOutputTokens > 0 {
		pr.maxOutput = e.MaxOutputTokens
	}
	if e.BaseURL != "" {
		// A vendor's key goes to another host only if the entry asks for it.
		pr.baseURL, pr.keyEnv = strings.TrimRight(strings.TrimSpace(e.BaseURL), "/"), ""
	}
	if e.KeyEnv != nil {
		pr.keyEnv = strings.TrimSpace(*e.KeyEnv)
	}
}

// checkConfig never quotes a value: a key may have been pasted into any of them.
func (pr *provider) checkConfig() string {
	entry := "endpoints." + pr.name
	base, err := url.Parse(pr.baseURL)
	switch {
	case pr.name == "" || strings.Contains(pr.name, ":"):
		return "an endpoint's name cannot be empty or hold ':' (rename it in endpoints)"
	case formats[pr.api] == nil:
		return entry + ".api is not a known format (set it to openai, anthropic or gemini)"
	case err != nil || base.Hostname() == "" || (base.Scheme != "http" && base.Scheme != "https"):
		return entry + ".base_url is not an http or https URL (set one such as http://127.0.0.1:11434/v1)"
	case base.User != nil || strings.ContainsAny(pr.baseURL, "?#"):
		return entry + ".base_url holds a login, a query or a fragment (remove it, and name any key with key_env)"
	}
	return ""
}

// problem says why model cannot be asked and how to fix that, or is empty.
func (pr *provider) problem(model string) string {
	if pr.program != nil {
		_, problem := pr.program.Check(model)
		return problem
	}
	if problem := cmp.Or(pr.configProblem, pr.keyProblem); problem != "" || model != "" {
		return problem
	}
	return fmt.Sprintf("no model is set (set endpoints.%s.model, or ask for %s:MODEL)", pr.name, pr.name)
}

var plainVariable = lazy.Regexp(`^[A-Z_][A-Z0-9_]*$`)

// keyLabel names the key's variable, unless key_env may hold the key itself.
func (pr *provider) keyLabel() string {
	if plainVariable.MatchString(pr.keyEnv) {
		return pr.keyEnv
	}
	return "the variable named by endpoints." + pr.name + ".key_env"
}

var notInVariable = lazy.Regexp(`[^A-Z0-9]`)

func envName(provider, suffix string) string {
	return notInVariable.ReplaceAllString(strings.ToUpper(provider), "_") + "_" + suffix
}

func modelFromEnv(provider string, getenv func(string) string) string {
	model := trimValue(getenv(envName(provider, "MODEL")))
	if unexpanded.MatchString(model) {
		return "" // an MCP host passes ${VAR} through when VAR is unset
	}
	return model
}

func newLimiter(provider string, limits map[string]RateLimit) *rate.Limiter {
	var own RateLimit
	for _, name := range slices.Sorted(maps.Keys(limits)) {
		if providerName(name) == provider {
			own = limits[name]
		}
	}
	limit := defaultRateLimit
	for _, layer := range []RateLimit{limits["default"], own} {
		if layer.Capacity > 0 {
			limit.Capacity = layer.Capacity
		}
		if layer.RefillPerSec > 0 {
			limit.RefillPerSec = layer.RefillPerSec
		}
	}
	return rate.NewLimiter(rate.Limit(limit.RefillPerSec), limit.Capacity)
}
