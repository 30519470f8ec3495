package config

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"crosscheck/internal/lazy"
	"crosscheck/internal/shell"
)

var providerName = lazy.Regexp(`^[a-z0-9][a-z0-9._-]*$`)

func (c *Config) resolveEndpoints() (err error) {
	if c.Endpoints, err = canonicalKeys("endpoints", c.Endpoints); err != nil {
		return err
	}
	for _, name := range sortedKeys(c.Endpoints) {
		if !providerName.MatchString(name) || name == defaultRateLimit {
			return fmt.Errorf("endpoints: %s cannot name a provider; use letters, digits, ., _ and -, and any name but %q",
				quote(name), defaultRateLimit)
		}
		endpoint := c.Endpoints[name]
		if err := endpoint.resolve(isBuiltin(name)); err != nil {
			return fmt.Errorf("endpoints.%s.%w", name, err)
		}
		c.Endpoints[name] = endpoint
	}
	return nil
}

// resolve tidies and checks e. An error starts with the key at fault.
func (e *Endpoint) resolve(builtin bool) error {
	e.BaseURL = strings.TrimRight(strings.TrimSpace(e.BaseURL), "/")
	e.Model = strings.TrimSpace(e.Model)
	switch {
	case !builtin && e.API == "":
		return errors.New("api: a new provider needs one; set it to openai, anthropic or gemini")
	case !builtin && e.BaseURL == "":
		return errors.New("base_url: a new provider needs one; set it to an address such as http://127.0.0.1:11434/v1")
	}
	if e.API != "" {
		if err := choose("api", &e.API, "openai", "anthropic", "gemini"); err != nil {
			return err
		}
	}
	if e.BaseURL != "" {
		if err := checkAddress("base_url", e.BaseURL, "http://127.0.0.1:11434/v1", "key_env"); err != nil {
			return err
		}
	}
	return cmp.Or(checkKeyEnv(e.KeyEnv), inRange("max_output_tokens", e.MaxOutputTokens, 0, billion))
}

// checkAddress never quotes the address, which may hold a credential.
func checkAddress(key, address, example, keyForSecret string) error {
	parsed, err := url.Parse(address)
	switch {
	case err != nil, parsed.Scheme != "http" && parsed.Scheme != "https", parsed.Hostname() == "":
		return fmt.Errorf("%s: not an http or https address; write one such as %s", key, example)
	case parsed.User != nil:
		return fmt.Errorf("%s: it holds credentials; put the key in .env and name its variable in %s", key, keyForSecret)
	case strings.ContainsAny(address, "?#"):
		return fmt.Errorf("%s: it holds a query or fragment; remove that, and name any key's variable in %s", key, keyForSecret)
	}
	return nil
}

func checkKeyEnv(name *string) error {
	switch {
	case name == nil || *name == "":
		return nil
	case strings.HasPrefix(*name, "$"):
		return errors.New("key_env: it starts with $; give the variable's bare name, such as MY_API_KEY")
	case !shell.IsVariable(*name) || looksLikeKey(*name):
		return errors.New("key_env: it must name a variable, and this looks like a key; put MY_API_KEY=the key in .env, and set key_env to MY_API_KEY")
	}
	return nil
}

// looksLikeKey spots a long unbroken run that no one would type as a name.
// Some vendors' keys have no prefix, and are valid variable names.
func looksLikeKey(text string) bool {
	const minRun = 20
	for run := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune("_-./: ", r) }) {
		if len(run) >= minRun && (run != strings.ToUpper(run) || strings.ContainsAny(run, "0123456789")) {
			return true
		}
	}
	return false
}

// checkModels lets a new provider omit its model only where the file itself
// names it as provider:model.
func (c *Config) checkModels() error {
	used := slices.Concat(c.Providers, []string{c.Moderator})
	for _, name := range sortedKeys(c.Endpoints) {
		if c.Endpoints[name].Model != "" || isBuiltin(name) {
			continue
		}
		withModel := func(entry string) bool { return strings.HasPrefix(entry, name+":") }
		if slices.Contains(used, name) || !slices.ContainsFunc(slices.Concat(used, c.ProviderAllowlist), withModel) {
			return fmt.Errorf("endpoints.%s.model: a new provider needs one; set it, or write \"%[1]s:MODEL\" in providers", name)
		}
	}
	return nil
}
