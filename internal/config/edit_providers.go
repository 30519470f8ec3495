package config

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"crosscheck/internal/shell"
)

// CleanKey undoes what copying leaves around a key: space, quotes and NAME=.
// An error never repeats it.
func CleanKey(pasted string) (string, error) {
	key := strings.TrimFunc(pasted, func(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) })
	if parts := assignment.FindStringSubmatch(key); parts != nil && secretName.MatchString(parts[2]) && parts[2] == strings.ToUpper(parts[2]) {
		key = strings.TrimSpace(key[len(parts[1]):])
	}
	switch key = strings.Trim(key, `"'`); {
	case key == "":
		return "", errors.New("it is empty; give the key")
	case unexpanded.MatchString(key):
		return "", errors.New("it is a reference to a variable; give the key itself")
	case strings.ContainsFunc(key, func(r rune) bool { return r <= ' ' || r > '~' || r == '\'' || r == '\\' }):
		return "", errors.New("it holds a space or another character that no key has; copy it again")
	}
	return key, nil
}

// AddEndpoint points a new or built-in provider at an address.
func (e *Edit) AddEndpoint(name, baseURL, api, model string) error {
	for _, field := range [][2]string{{"api", api}, {"base_url", baseURL}, {"model", model}} {
		if field[1] != "" {
			if err := e.setValue(field[1], "endpoints", canonicalName(name), field[0]); err != nil {
				return err
			}
		}
	}
	return nil
}

// SetKey saves a provider's key in .env, and names a variable for a provider that had none.
func (e *Edit) SetKey(c *Config, provider, key string) (variable string, err error) {
	if owner := c.ForeignKeyOwner(provider, key); owner != "" {
		return "", fmt.Errorf("that key starts as %s's do, and would be sent to %s; give it to %[1]s instead", owner, provider)
	}
	if variable = c.KeyVariable(provider); variable == "" {
		switch variable = usualVariable(provider, "API_KEY"); {
		case isBuiltin(provider):
			variable = usualVariable(provider, "ENDPOINT_API_KEY") // the vendor's own key must not reach another host
		case !shell.IsVariable(variable):
			variable = "KEY_" + variable // the name starts with a digit
		}
		if err := e.setValue(variable, "endpoints", provider, "key_env"); err != nil {
			return "", err
		}
	}
	return variable, e.setVariable(variable, key)
}

// SetModel sets a provider's default model in the place that decides it, and names that place.
func (e *Edit) SetModel(c *Config, provider, model string) (where string, err error) {
	if model == "" || looksLikeKey(model) || strings.ContainsFunc(model, unicode.IsSpace) {
		return "", fmt.Errorf("the model for %s is empty, holds a space or looks like a key; give a model's id", provider)
	}
	if isBuiltin(provider) && c.Endpoints[provider].Model == "" {
		return ModelVariable(provider), e.setVariable(ModelVariable(provider), model)
	}
	return "endpoints." + provider + ".model", e.setValue(model, "endpoints", provider, "model")
}

// Activate adds a canonical "provider" or "provider:model" to the providers
// setting. Without that setting, the providers that are ready are the active ones.
func (e *Edit) Activate(c *Config, ready []string, members ...string) error {
	list, changed := slices.Clone(c.Providers), false
	if list == nil {
		if !slices.ContainsFunc(members, func(member string) bool { return strings.Contains(member, ":") }) {
			return nil // a list would keep out the providers that get a key later
		}
		list = ready
	}
	for _, member := range members {
		if !slices.ContainsFunc(list, covered(member)) {
			list, changed = append(list, member), true
		}
	}
	if !changed {
		return nil
	}
	return e.setValue(list, "providers")
}

// Deactivate is the reverse of [Edit.Activate]. A provider goes with all its models.
func (e *Edit) Deactivate(c *Config, ready []string, members ...string) error {
	list := slices.Clone(c.Providers)
	if list == nil {
		list = ready
	}
	for _, member := range members {
		list = slices.DeleteFunc(list, covered(member))
	}
	if c.Providers != nil && len(list) == len(c.Providers) {
		return nil
	}
	return e.setValue(list, "providers")
}

func covered(member string) func(entry string) bool {
	return func(entry string) bool {
		provider, _, _ := strings.Cut(entry, ":")
		return entry == member || provider == member
	}
}
