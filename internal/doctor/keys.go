package doctor

import (
	"fmt"
	"net/netip"
	"net/url"
	"os"
	"slices"
	"strings"

	"crosscheck/internal/lazy"
	"crosscheck/panel"
)

var placeholder = lazy.Regexp(`(?i)\.\.\.|^<.*>$|your[-_].*key|changeme|x{8}$`)

func (e *exam) checkKeys() {
	c := e.Config
	if info, err := os.Stat(c.DotenvFile()); err == nil && info.Mode().Perm()&0o077 != 0 && len(c.DotenvNames()) > 0 {
		e.add(Warn, fmt.Sprintf("%s has mode %o, which opens it to other users", c.DotenvFile(), info.Mode().Perm()), "run `chmod 600` on it")
	}
	providers := e.Panel.Providers()
	for _, provider := range providers {
		e.checkKey(provider)
	}
	if !slices.ContainsFunc(providers, func(p panel.Provider) bool { return p.Available }) {
		e.add(Warn, "no provider is ready, so no model can be asked; verify needs none", "run "+typed("setup"))
	}
	for _, slip := range c.Misspellings() {
		e.add(Warn, slip.Problem(), slip.Fix())
	}
}

func (e *exam) checkKey(provider panel.Provider) {
	c, name := e.Config, provider.Name
	variable := c.KeyVariable(name)
	inEnvironment, inDotenv := c.Variable(variable)
	key, replace := c.Getenv(variable), "run "+typed("setup --provider "+name+" --key-stdin")
	if inEnvironment != "" {
		replace = "correct or unset " + variable + " in the environment, which wins over .env"
	}
	_, hasEndpoint := c.Endpoints[name]
	listed := slices.ContainsFunc(c.Providers, func(member string) bool { return providerOf(member) == name })
	switch owner := c.ForeignKeyOwner(name, key); {
	case c.IsAgent(name) && !provider.Available:
		e.add(Warn, name+": "+provider.Problem, "do that, or run "+typed("config unset agent.agents."+name))
	case c.IsAgent(name):
		e.ok(name + " is installed, and uses its own sign-in")
	case variable == "":
		e.ok(name + " is sent no key")
	case key == "" && listed:
		e.add(Warn, name+" is in providers, but "+variable+" is not set", replace+", or "+typed("providers disable "+name))
	case key == "" && hasEndpoint:
		e.add(Warn, name+" is in endpoints, but "+variable+" is not set", replace)
	case key == "":
	case !provider.Available && strings.Contains(provider.Problem, variable):
		e.add(Fail, name+": "+provider.Problem, replace)
	case owner != "":
		e.add(Fail, variable+" starts as "+owner+"'s keys do, and would be sent to "+name, replace)
	case placeholder.MatchString(key):
		e.add(Warn, variable+" looks like a template's placeholder", replace+", or remove it")
	case inEnvironment != "" && inDotenv != "" && inEnvironment != inDotenv:
		e.add(Warn, variable+" in the environment differs from the one in .env, and wins", "unset it, or save it with "+typed("setup --from-env"))
	case inClearText(c.Endpoints[name].BaseURL):
		e.add(Warn, variable+" goes to another machine over plain http", "run "+typed("config set endpoints."+name+".base_url https://..."))
	case inDotenv == "":
		e.ok(name + " has " + variable + " from this environment only, which an MCP host may not pass on")
	default:
		e.ok(name + " has " + variable + " in .env")
	}
}

func providerOf(member string) string {
	provider, _, _ := strings.Cut(member, ":")
	return provider
}

func inClearText(baseURL string) bool {
	address, err := url.Parse(baseURL)
	if err != nil || address.Scheme != "http" {
		return false
	}
	ip, _ := netip.ParseAddr(address.Hostname())
	return !ip.IsLoopback() && address.Hostname() != "localhost"
}
