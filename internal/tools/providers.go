package tools

import (
	"context"
	"slices"
	"time"

	"crosscheck/internal/config"
	"crosscheck/internal/redact"
	"crosscheck/panel"
)

var _ = define[listProvidersInput, providerList](Tool{
	Title:       "List the model providers",
	Description: "Lists the model providers, which of them can be used, and what each of the others lacks. It calls no model.",
	ReadOnly:    true,
})

type listProvidersInput struct{}

type providerList struct {
	Providers        []panel.Provider `json:"providers" jsonschema:"available: it has its key, address and model. active: it answers a call that names nobody. problem: what it lacks."`
	ModeratorDefault string           `json:"moderator_default"`
	UsageHint        string           `json:"usage_hint"`
}

func (listProvidersInput) tool() string { return "list_providers" }

func (listProvidersInput) run(_ context.Context, c *call) (any, int, error) {
	list := providerList{
		Providers: c.panel.Providers(), ModeratorDefault: c.config.Moderator,
		UsageHint: `Pass "providers": ["name"] or ["name:model"] to choose. Leave it out to use the active ones.`,
	}
	if !slices.ContainsFunc(list.Providers, func(p panel.Provider) bool { return p.Available }) {
		list.UsageHint = "No provider is ready. Run `crosscheck setup`, or put a key such as ANTHROPIC_API_KEY=... in " + c.config.DotenvFile() +
			", and restart the server. verify needs none."
	}
	return list, 0, nil
}

// PanelOf says who could be asked under a config. It is for looking, not for asking.
func PanelOf(cfg *config.Config) *panel.Panel { return newPanel(cfg, nil) }

func newPanel(cfg *config.Config, redactor *redact.Redactor) *panel.Panel {
	options := panel.Options{
		Endpoints:  convert(cfg.Endpoints, func(e config.Endpoint) panel.Endpoint { return panel.Endpoint(e) }),
		Prices:     convert(cfg.Prices, func(p config.Price) panel.Price { return panel.Price(p) }),
		RateLimits: convert(cfg.RateLimits, func(r config.RateLimit) panel.RateLimit { return panel.RateLimit(r) }),
		Active:     cfg.Providers, Allowlist: cfg.ProviderAllowlist, Temperature: cfg.Temperature,
		MaxAttempts: cfg.Retries.MaxAttempts, Backoff: seconds(cfg.Retries.BackoffBaseS),
		CacheTTL: seconds(float64(cfg.Cache.TTLSeconds)), CacheMaxEntries: cfg.Cache.MaxEntries,
		Getenv: cfg.Getenv, WhyUnset: cfg.WhyUnset,
	}
	if redactor != nil {
		options.Scrub = redactor.Credentials
	}
	if len(cfg.Agent.Agents) > 0 {
		options.Programs = newLauncher(cfg, redactor).Members()
	}
	if cfg.Cache.Enabled {
		options.CacheDir = cfg.Cache.Dir
	}
	return panel.New(options)
}

func convert[From, To any](from map[string]From, each func(From) To) map[string]To {
	to := make(map[string]To, len(from))
	for key, value := range from {
		to[key] = each(value)
	}
	return to
}

func seconds(s float64) time.Duration { return time.Duration(s * float64(time.Second)) }
