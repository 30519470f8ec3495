package config

import (
	"cmp"
	"slices"

	"crosscheck/internal/lazy"
	"crosscheck/internal/shell"
)

var (
	secretName = lazy.Regexp(`(?i)(^|_)(API_?KEY|KEY|PASS|PAT|CREDENTIALS?)(_|$)|(TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE)(_|$)`)
	// A name such as TOKEN_FILE says where a secret is, and holds none.
	pointerName = lazy.Regexp(`(?i)_(FILE|PATH|DIR|URL|ENV|NAME|MODEL|CAP|LIMIT)$`)
	// Without braces only capitals count, since a password may start with $.
	unexpanded = lazy.Regexp(`^\$(\{` + shell.VariablePattern + `\}|[A-Z_]+)$`)
)

func holdsSecret(variable string) bool {
	return secretName.MatchString(variable) && !pointerName.MatchString(variable)
}

// Getenv returns a variable from the process environment, else from the home's
// .env. An empty value counts as unset.
func (c *Config) Getenv(name string) string {
	return cmp.Or(c.getenv(name), c.dotenv.get(name))
}

// Secrets returns the values to keep out of all output: every provider's key and
// set-up token, shadowed ones too, and the other values of .env whose names mark them secret.
// An unexpanded ${NAME} is left out, so that an error can name it.
func (c *Config) Secrets() []string {
	var names, secrets []string
	for _, provider := range builtinProviders {
		names = append(names, usualVariable(provider, "API_KEY"))
	}
	for _, endpoint := range c.Endpoints {
		if endpoint.KeyEnv != nil && *endpoint.KeyEnv != "" {
			names = append(names, *endpoint.KeyEnv)
		}
	}
	names = append(append(names, receiptKeyVariable), c.SetUp.TokenVariables()...)
	for name := range c.dotenv {
		if holdsSecret(name) {
			names = append(names, name)
		}
	}
	for _, name := range names {
		secrets = append(append(secrets, c.getenv(name)), c.dotenv[name]...)
	}
	for _, login := range c.SetUp.logins() {
		if token := c.Getenv(login.TokenEnv); login.TokenEnv != "" && token != "" {
			secrets = append(secrets, login.Basic(token))
		}
	}
	secrets = slices.DeleteFunc(secrets, func(value string) bool { return value == "" || unexpanded.MatchString(value) })
	slices.Sort(secrets)
	return slices.Compact(secrets)
}
