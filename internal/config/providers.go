package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"crosscheck/internal/agentspec"
	"crosscheck/internal/strictjson"
)

var builtinProviders = []string{"anthropic", "openai", "xai", "gemini", "mistral", "groq", "deepseek"}

// brandOwners maps the names that people know to the providers behind them.
var brandOwners = map[string]string{"claude": "anthropic", "chatgpt": "openai", "gpt": "openai", "google": "gemini"}

func canonicalName(name string) string {
	name = strings.ToLower(strings.TrimSpace(name))
	if name == "grok" {
		return "xai"
	}
	return name
}

// SplitProvider reads "provider" or "provider:model". It does not check that either exists.
func SplitProvider(written string) (provider, model string) {
	provider, model, _ = strings.Cut(written, ":")
	return canonicalName(provider), strings.TrimSpace(model)
}

// canonicalKeys returns entries under their canonical provider names.
func canonicalKeys[V any](key string, entries map[string]V) (map[string]V, error) {
	if entries == nil {
		return entries, nil
	}
	renamed := make(map[string]V, len(entries))
	for _, written := range sortedKeys(entries) {
		name := canonicalName(written)
		if _, taken := renamed[name]; taken {
			return nil, fmt.Errorf("%s: two entries name %s; keep one", key, quote(name))
		}
		renamed[name] = entries[written]
	}
	return renamed, nil
}

func sortedKeys[V any](entries map[string]V) []string { return slices.Sorted(maps.Keys(entries)) }

func (c *Config) resolveProviders() (err error) {
	if c.Providers, err = c.canonicalList("providers", c.Providers); err != nil {
		return err
	}
	if c.ProviderAllowlist, err = c.canonicalList("provider_allowlist", c.ProviderAllowlist); err != nil {
		return err
	}
	c.Moderator, err = c.canonicalProvider("moderator", c.Moderator)
	return err
}

// canonicalList drops repeats, and keeps a nil list apart from an empty one.
func (c *Config) canonicalList(key string, written []string) ([]string, error) {
	list := written[:0:0]
	for i, entry := range written {
		provider, err := c.canonicalProvider(item(key, i), entry)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(list, provider) {
			list = append(list, provider)
		}
	}
	return list, nil
}

// canonicalProvider accepts "provider" and "provider:model".
func (c *Config) canonicalProvider(key, written string) (string, error) {
	name, model, hasModel := strings.Cut(written, ":")
	if err := c.checkKnown(key, name); err != nil {
		return "", err
	}
	name, model = canonicalName(name), strings.TrimSpace(model)
	if !hasModel {
		return name, nil
	}
	if model == "" {
		return "", fmt.Errorf("%s: no model follows the colon; write %q or \"%[2]s:MODEL\"", key, name)
	}
	return name + ":" + model, nil
}

// checkKnown refuses a name that is no provider and not one of also.
func (c *Config) checkKnown(key, written string, also ...string) error {
	name := canonicalName(written)
	known := slices.Concat(builtinProviders, sortedKeys(c.Endpoints), sortedKeys(c.Agent.Agents), also)
	if slices.Contains(known, name) {
		return nil
	}
	if agentspec.Family(name) == name && name != "" {
		return fmt.Errorf("%s: the agent %s is not configured; add it to agent.agents", key, name)
	}
	near := brandOwners[name]
	if near == "" {
		near = strictjson.Closest(name, known)
	}
	if near != "" {
		return fmt.Errorf("%s: unknown provider %s; did you mean %q?", key, quote(written), near)
	}
	slices.Sort(known)
	return fmt.Errorf("%s: unknown provider %s; add it to endpoints, or use one of %s",
		key, quote(written), strings.Join(slices.Compact(known), ", "))
}
