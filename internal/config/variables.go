package config

import (
	"slices"
	"strings"

	"crosscheck/internal/lazy"
)

var notInVariable = lazy.Regexp(`[^A-Z0-9]`)

// ProviderNames lists the built-in providers, and then the added ones.
func (c *Config) ProviderNames() []string {
	return slices.Concat(builtinProviders, slices.DeleteFunc(sortedKeys(c.Endpoints), isBuiltin))
}

// isBuiltin reports whether a canonical name is a built-in provider's.
func isBuiltin(provider string) bool { return slices.Contains(builtinProviders, provider) }

// Provider returns the canonical form of a typed "provider" or "provider:model".
// An error starts with where, and never repeats what looks like a key.
func (c *Config) Provider(where, typed string) (string, error) {
	return c.canonicalProvider(where, typed)
}

// KeyVariable names the variable that holds a provider's key, or is empty if it is sent none.
func (c *Config) KeyVariable(provider string) string {
	switch endpoint := c.Endpoints[provider]; {
	case endpoint.KeyEnv != nil:
		return *endpoint.KeyEnv
	case endpoint.BaseURL != "" || c.IsAgent(provider):
		return ""
	}
	return usualVariable(provider, "API_KEY")
}

var keyPrefixes = map[string]string{"sk-ant-": "anthropic", "sk-proj-": "openai", "xai-": "xai", "gsk_": "groq", "AIza": "gemini"}

// ForeignKeyOwner names the vendor whose key this seems to be, if the provider is another vendor.
func (c *Config) ForeignKeyOwner(provider, key string) string {
	for prefix, owner := range keyPrefixes {
		if strings.HasPrefix(key, prefix) && owner != provider && c.Endpoints[provider].BaseURL == "" {
			return owner
		}
	}
	return ""
}

// ModelVariable names the variable that sets a provider's model.
func ModelVariable(provider string) string { return usualVariable(provider, "MODEL") }

func usualVariable(provider, suffix string) string {
	return notInVariable.ReplaceAllString(strings.ToUpper(provider), "_") + "_" + suffix
}

// Variable returns a variable's value in each place. The first wins.
func (c *Config) Variable(name string) (inEnvironment, inDotenv string) {
	return c.getenv(name), c.dotenv.get(name)
}

// DotenvNames lists the variables that .env gives a value.
func (c *Config) DotenvNames() []string { return sortedKeys(c.dotenv) }
