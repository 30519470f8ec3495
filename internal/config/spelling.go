package config

import (
	"slices"
	"strings"

	"crosscheck/internal/lazy"
	"crosscheck/internal/strictjson"
)

var providerVariable = lazy.Regexp(`(?i)^(.+?)_(API_?KEY|KEY|API_TOKEN|MODEL)$`)

// otherNames are what other programs call a provider's variable.
var otherNames = map[string]string{
	"CLAUDE_API_KEY": "ANTHROPIC_API_KEY", "GOOGLE_API_KEY": "GEMINI_API_KEY", "GROK_API_KEY": "XAI_API_KEY", "GROK_MODEL": "XAI_MODEL",
}

// A Misspelling is a variable in .env that nothing reads, and the unset one that it is close to.
type Misspelling struct{ Written, Meant string }

// Problem says what is wrong.
func (m Misspelling) Problem() string { return "no provider reads " + m.Written + ", which is in .env" }

// Fix is the next step.
func (m Misspelling) Fix() string { return "rename it to " + m.Meant + ", if that was meant" }

// Misspellings lists them by the written name.
func (c *Config) Misspellings() (slips []Misspelling) {
	var read []string
	for _, provider := range c.ProviderNames() {
		read = append(read, c.KeyVariable(provider), ModelVariable(provider))
	}
	for _, name := range c.DotenvNames() {
		if slices.Contains(read, name) || slices.Contains(c.SetUp.TokenVariables(), name) {
			continue
		}
		if meant := c.meantBy(name, read); meant != "" && c.Getenv(meant) == "" {
			slips = append(slips, Misspelling{name, meant})
		}
	}
	return slips
}

func (c *Config) meantBy(name string, read []string) string {
	capitals := strings.ToUpper(name)
	if slices.Contains(read, capitals) {
		return capitals
	}
	// The endings are all alike, and would make any short name seem close.
	parts := providerVariable.FindStringSubmatch(name)
	if parts == nil || otherNames[capitals] != "" {
		return otherNames[capitals]
	}
	switch provider := strictjson.Closest(parts[1], c.ProviderNames()); {
	case provider == "":
		return ""
	case strings.EqualFold(parts[2], "model"):
		return ModelVariable(provider)
	default:
		return c.KeyVariable(provider)
	}
}

// WhyUnset gives the likely cause and its fix, if a variable is unset through a misspelling.
func (c *Config) WhyUnset(variable string) string {
	for _, slip := range c.Misspellings() {
		if slip.Meant == variable {
			return slip.Problem() + ": " + slip.Fix()
		}
	}
	return ""
}
