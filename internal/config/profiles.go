package config

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
)

// flagship is the profile in which each provider answers with its default model.
const flagship = "flagship"

// ProfileNames lists the profiles.
var ProfileNames = []string{flagship, "balanced", "cheap"}

var builtinProfiles = map[string]map[string]string{
	"balanced": {"anthropic": "claude-sonnet-5-5", "openai": "gpt-6.1-terra", "gemini": "gemini-3.8-flash"},
	"cheap":    {"anthropic": "claude-haiku-4-5", "openai": "gpt-6-luna", "gemini": "gemini-3.8-flash"},
}

func (c *Config) resolveProfiles() (err error) {
	for _, name := range sortedKeys(c.Profiles) {
		key := "profiles." + name
		if name != flagship && builtinProfiles[name] == nil {
			return notOneOf("profiles", name, ProfileNames)
		}
		if c.Profiles[name], err = canonicalKeys(key, c.Profiles[name]); err != nil {
			return err
		}
		for _, provider := range sortedKeys(c.Profiles[name]) {
			if err := c.checkKnown(key, provider); err != nil {
				return err
			}
		}
	}
	if c.SelfSkip = canonicalName(c.SelfSkip); c.SelfSkip != "" {
		err = c.checkKnown("self_skip", c.SelfSkip)
	}
	return cmp.Or(err, choose("profile", &c.Profile, ProfileNames...))
}

// ModelIn returns the model of a provider in a profile, or "" for its default.
func (c *Config) ModelIn(profile, provider string) string {
	provider = canonicalName(provider)
	chosen := strings.TrimSpace(c.Profiles[profile][provider])
	if moved := c.Endpoints[provider]; moved.BaseURL != "" && moved.Model != "" {
		return chosen // that server need not have the vendor's models
	}
	return cmp.Or(chosen, builtinProfiles[profile][provider])
}

// Seating is how panels are made up: the config's settings, under the variables
// that mcp-second-opinion reads.
type Seating struct {
	Profile, SelfSkip string
	// TimeoutS and MaxTokens bound each answer of ask_other_model and ask_the_panel.
	TimeoutS  float64
	MaxTokens int // 0 means the provider's own limit
	// Warning names a self-skip that is no provider.
	Warning string
}

// Seating reads the variables. Only the panel tools need them to be right.
func (c *Config) Seating() (Seating, error) {
	const prefix = "MCP_SECOND_OPINION_"
	variable := func(name string) string {
		if value := strings.TrimSpace(c.Getenv(prefix + name)); !unexpanded.MatchString(value) {
			return value
		}
		return ""
	}
	s := Seating{Profile: cmp.Or(variable("PROFILE"), c.Profile), SelfSkip: c.SelfSkip}
	if self := variable("SELF_SKIP"); self != "" {
		if err := c.checkKnown(prefix+"SELF_SKIP", self); err != nil {
			s.Warning = err.Error()
		} else {
			s.SelfSkip = canonicalName(self)
		}
	}
	var err error
	if s.TimeoutS, err = strconv.ParseFloat(cmp.Or(variable("TIMEOUT"), "30"), 64); err != nil {
		return s, fmt.Errorf("%sTIMEOUT is not a number: give seconds, such as 30", prefix)
	}
	if s.MaxTokens, err = strconv.Atoi(cmp.Or(variable("MAX_TOKENS"), "0")); err != nil {
		return s, fmt.Errorf("%sMAX_TOKENS is not a whole number: give one such as 16000", prefix)
	}
	err = cmp.Or(
		choose(prefix+"PROFILE", &s.Profile, ProfileNames...),
		inRange(prefix+"TIMEOUT", s.TimeoutS, 0.001, 7*day), inRange(prefix+"MAX_TOKENS", s.MaxTokens, 0, billion),
	)
	return s, err
}
