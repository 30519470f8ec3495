package config

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"crosscheck/internal/shell"
)

var mirrorKinds = []string{"go", "pip", "npm", "cargo", "cran"}

// SetUp is what the step that installs a project's dependencies may use.
type SetUp struct {
	Network     string            `json:"network" jsonschema:"The engine's network for set-up. With none, set-up has only what the image holds."`
	Mirrors     map[string]Mirror `json:"mirrors" jsonschema:"A mirror for any of go, pip, npm, cargo and cran. R uses no login."`
	Proxy       string            `json:"proxy" jsonschema:"The address of an HTTP proxy. For one that needs a login, list HTTPS_PROXY in setup.tokens instead."`
	NoProxy     string            `json:"no_proxy" jsonschema:"Hosts to reach without the proxy."`
	CAFile      string            `json:"ca_file" jsonschema:"PEM certificates to trust besides the image's. Java does not read them."`
	Env         map[string]string `json:"env" jsonschema:"Variables that are no secret. Every set-up gets them."`
	Tokens      []string          `json:"tokens" jsonschema:"The names of secret variables to pass on as they are, such as one that a project's .npmrc uses."`
	Logins      map[string]Login  `json:"logins" jsonschema:"A login by host, for git and any other registry. It is given through netrc and npmrc."`
	TrustedRefs []string          `json:"trusted_refs" jsonschema:"The refs whose set-up gets tokens with no approval. main is a local branch, origin/main a remote's, and refs/... any ref; * matches within a name. By default origin/HEAD, else origin/main or origin/master."`
	TimeoutS    float64           `json:"timeout_s" jsonschema:"The time limit of one set-up."`
	MemoryMB    int               `json:"memory_mb" jsonschema:"The memory limit of one set-up."`
}

// A Login names the variable that holds a token.
type Login struct {
	TokenEnv string `json:"token_env" jsonschema:"The name of the variable that holds the token."`
	Username string `json:"username" jsonschema:"The user name that goes with the token, if it needs one."`
}

// A Mirror stands in for a language's public registry.
type Mirror struct {
	URL string `json:"url" jsonschema:"The mirror's address."`
	Login
}

// User is the name that goes with the token.
func (l Login) User() string { return cmp.Or(l.Username, "__token__") }

// Basic is the login as HTTP's basic scheme sends it, and as an npmrc holds it.
func (l Login) Basic(token string) string {
	return base64.StdEncoding.EncodeToString([]byte(l.User() + ":" + token))
}

func (s SetUp) logins() []Login {
	logins := slices.Collect(maps.Values(s.Logins))
	for _, mirror := range s.Mirrors {
		logins = append(logins, mirror.Login)
	}
	return logins
}

// TokenVariables lists the names of all of set-up's tokens, sorted.
func (s SetUp) TokenVariables() []string {
	names := slices.Clone(s.Tokens)
	for _, login := range s.logins() {
		names = append(names, login.TokenEnv)
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == "" })
}

func (c *Config) resolveSetUp() error {
	s := &c.SetUp
	errs := []error{inRange("setup.timeout_s", s.TimeoutS, 1, 7*day), inRange("setup.memory_mb", s.MemoryMB, 64, 1<<22)}
	if s.Network = strings.TrimSpace(s.Network); s.Network == "" {
		errs = append(errs, errors.New("setup.network: the name is empty; give one of the engine's networks, or remove the key"))
	}
	if s.Proxy != "" {
		errs = append(errs, checkAddress("setup.proxy", s.Proxy, "http://proxy.example:3128", "setup.tokens, with the whole address as HTTPS_PROXY"))
	}
	for _, kind := range sortedKeys(s.Mirrors) {
		key, mirror := "setup.mirrors."+kind, s.Mirrors[kind]
		if !slices.Contains(mirrorKinds, kind) {
			return notOneOf("setup.mirrors", kind, mirrorKinds)
		}
		errs = append(errs, checkAddress(key+".url", mirror.URL, "https://mirror.example/"+kind, "token_env"))
		if mirror.TokenEnv != "" {
			errs = append(errs, checkVariable(key+".token_env", mirror.TokenEnv))
		}
	}
	for _, host := range sortedKeys(s.Logins) {
		if host == "" || strings.ContainsAny(host, "/@ \t\n") {
			return fmt.Errorf("setup.logins: %s is not a host; write one such as git.example.com", quote(host))
		}
		errs = append(errs, checkVariable("setup.logins."+host+".token_env", s.Logins[host].TokenEnv))
	}
	for i, name := range s.Tokens {
		errs = append(errs, checkVariable(item("setup.tokens", i), name))
	}
	for _, name := range sortedKeys(s.Env) {
		if errs = append(errs, checkVariable("setup.env", name)); holdsSecret(name) {
			return fmt.Errorf("setup.env.%s: any commit's set-up would get this; put it in .env, and list it in setup.tokens", name)
		}
	}
	for i, pattern := range c.AdmitFiles {
		if pattern == "" || !doublestar.ValidatePattern(pattern) {
			return fmt.Errorf("%s: not a pattern; write one such as testdata/*.key", item("admit_files", i))
		}
	}
	return cmp.Or(errs...)
}

func checkVariable(key, name string) error {
	if !shell.IsVariable(name) || looksLikeKey(name) {
		return fmt.Errorf("%s: give a variable's name, such as NPM_TOKEN, and put its value in .env", key)
	}
	return nil
}
