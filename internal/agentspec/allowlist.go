package agentspec

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
)

const supported = "supported"

// capabilities rise from the weakest.
var capabilities = []string{"unavailable", "requires-live-probe", supported}

// ErrUnavailable is wrapped if an agent is not set up for the work, which is no fault of the request.
var ErrUnavailable = errors.New("unavailable")

type unavailable struct{ error }

func (unavailable) Unwrap() error { return ErrUnavailable }

// An Agent is what one family may run as.
type Agent struct {
	Models        map[string][]string `json:"models" jsonschema:"The efforts that each model may run at. By default claude-opus-5-5 and claude-fable-5-1, gpt-6.1-sol, or gemini-4-argon."`
	DefaultModel  string              `json:"default_model" jsonschema:"The model of a request that names none."`
	DefaultEffort string              `json:"default_effort" jsonschema:"The effort of a request that names none. By default, medium."`
	Profiles      []string            `json:"profiles" jsonschema:"Any of read-only, execution (or no-network) and full. By default, read-only."`
	Capabilities  map[string]string   `json:"capabilities" jsonschema:"By profile: supported, requires-live-probe or unavailable. Only supported runs, and it is the default."`
}

// An Allowlist holds the agents that may run, by family.
type Allowlist map[string]Agent

// Bundled is what cross-agent allows when it is given a host context and no config.
func Bundled() Allowlist {
	return Allowlist{
		ClaudeCode: Agent{}.completed(ClaudeCode),
		Codex:      Agent{Profiles: []string{ReadOnly, Execution}}.completed(Codex),
	}
}

// completed fills in what an entry of crosscheck's own config may leave out.
func (a Agent) completed(family string) Agent {
	if a.Models == nil {
		a.Models = map[string]map[string][]string{
			ClaudeCode:  {"claude-opus-5-5": efforts, "claude-fable-5-1": efforts},
			Codex:       {"gpt-6.1-sol": efforts[:3]},
			Antigravity: {"gemini-4-argon": efforts[:3]},
		}[family]
		if family == ClaudeCode {
			a.DefaultModel = cmp.Or(a.DefaultModel, "claude-opus-5-5")
		}
	}
	if ids := sorted(a.Models); len(ids) == 1 {
		a.DefaultModel = cmp.Or(a.DefaultModel, ids[0])
	}
	a.DefaultEffort = cmp.Or(a.DefaultEffort, a.EffortFor(a.DefaultModel))
	if a.Profiles == nil {
		a.Profiles = []string{ReadOnly}
	}
	if a.Capabilities == nil {
		a.Capabilities = map[string]string{}
		for _, profile := range a.Profiles {
			a.Capabilities[profile] = supported
		}
	}
	return a
}

// EffortFor is the default effort if the model has it, and else the model's first.
func (a Agent) EffortFor(model string) string {
	usual, allowed := cmp.Or(a.DefaultEffort, "medium"), a.Models[model]
	if len(allowed) == 0 || slices.Contains(allowed, usual) {
		return usual
	}
	return allowed[0]
}

// ParseAllowlist reads a config file of cross-agent's, in which every key is required.
func ParseAllowlist(data []byte) (Allowlist, error) {
	var file struct {
		SchemaVersion int       `json:"schema_version"`
		Agents        Allowlist `json:"agents"`
	}
	switch err := decodeFile(data, &file); {
	case err != nil:
		return nil, err
	case file.SchemaVersion != 1:
		return nil, errors.New("schema_version: it is missing or unknown; set it to 1")
	case file.Agents == nil:
		return nil, errors.New("agents: it is missing; write {} to allow none")
	}
	return file.Agents, file.Agents.resolve()
}

func (l Allowlist) resolve() error {
	for _, family := range sorted(l) {
		if err := oneOf("agents", family, families); err != nil {
			return err
		}
		agent := l[family]
		if err := cmp.Or(agent.checkModels(), agent.resolveProfiles()); err != nil {
			return fmt.Errorf("agents.%s.%w", family, err)
		}
		l[family] = agent
	}
	return nil
}

func (a *Agent) checkModels() error {
	if len(a.Models) == 0 {
		return errors.New(`models: it is empty; give each model's efforts, as in {"gpt-6.1-sol": ["medium"]}`)
	}
	for _, model := range sorted(a.Models) {
		if model == "" || model[0] == '-' || strings.ContainsFunc(model, func(c rune) bool { return unicode.IsSpace(c) || unicode.IsControl(c) }) {
			return fmt.Errorf("models: %.60q is no model's id; write one with no space and no leading -", model)
		}
		if err := checkList("models."+model, a.Models[model], efforts); err != nil {
			return err
		}
	}
	return cmp.Or(oneOf("default_model", a.DefaultModel, sorted(a.Models)), oneOf("default_effort", a.DefaultEffort, a.Models[a.DefaultModel]))
}

func (a *Agent) resolveProfiles() error {
	var names []string
	for _, written := range a.Profiles {
		names = append(names, profileName(written))
	}
	if err := checkList("profiles", names, profiles); err != nil {
		return err
	}
	states := map[string]string{}
	for _, written := range sorted(a.Capabilities) {
		states[profileName(written)] = a.Capabilities[written]
		if err := cmp.Or(oneOf("capabilities", profileName(written), names), oneOf("capabilities."+written, a.Capabilities[written], capabilities)); err != nil {
			return err
		}
	}
	if len(states) != len(names) || len(a.Capabilities) != len(names) {
		return errors.New("capabilities: it does not match profiles; give one entry for each profile")
	}
	a.Profiles, a.Capabilities = names, states
	return nil
}

func checkList(key string, list, choices []string) error {
	if len(list) == 0 {
		return fmt.Errorf("%s: it is empty; list some of %s", key, strings.Join(choices, ", "))
	}
	for i, item := range list {
		if err := oneOf(key, item, choices); err != nil {
			return err
		}
		if slices.Contains(list[:i], item) {
			return fmt.Errorf("%s: %q is there twice; keep one", key, item)
		}
	}
	return nil
}

func sorted[V any](entries map[string]V) []string { return slices.Sorted(maps.Keys(entries)) }

// Narrowed returns what both allow, with the layer's defaults where they are
// left. excess names what only the layer allows.
func (l Allowlist) Narrowed(layer Allowlist) (both Allowlist, excess []string) {
	both = Allowlist{}
	for _, family := range sorted(layer) {
		wide, narrow := l[family], layer[family]
		kept := Agent{Models: map[string][]string{}, DefaultEffort: narrow.DefaultEffort, Capabilities: map[string]string{}}
		for _, model := range sorted(narrow.Models) {
			for _, effort := range narrow.Models[model] {
				if slices.Contains(wide.Models[model], effort) {
					kept.Models[model] = append(kept.Models[model], effort)
				} else {
					excess = append(excess, family+" "+model+" "+effort)
				}
			}
		}
		for _, profile := range narrow.Profiles {
			have, want := slices.Index(capabilities, wide.Capabilities[profile]), slices.Index(capabilities, narrow.Capabilities[profile])
			if want > have {
				excess = append(excess, family+" "+profile)
			}
			if have >= 0 {
				kept.Profiles, kept.Capabilities[profile] = append(kept.Profiles, profile), capabilities[min(have, want)]
			}
		}
		if kept.DefaultModel = narrow.DefaultModel; kept.Models[kept.DefaultModel] == nil {
			kept.DefaultModel = wide.DefaultModel
		}
		if len(kept.Models) > 0 {
			kept.DefaultEffort = kept.EffortFor(kept.DefaultModel)
			both[family] = kept
		}
	}
	return both, excess
}

// Others lists the families that support the profile, less the host's own.
func (l Allowlist) Others(hostFamily, profile string) (others []Recipient) {
	for _, family := range sorted(l) {
		if family != hostFamily && l.supports(family, profile) {
			others = append(others, Recipient{Family: family})
		}
	}
	return others
}

func (l Allowlist) supports(family, profile string) bool {
	return l[family].Capabilities[profile] == supported && (family != Antigravity || profile == ReadOnly)
}

// Admit fills in a recipient's defaults. It never puts one model in another's place.
func (l Allowlist) Admit(r Recipient, profile string) (Recipient, error) {
	agent, configured := l[r.Family]
	if !configured {
		return r, unavailable{fmt.Errorf("%s is not configured, and being installed allows nothing (the operator can run `crosscheck config set agent.agents.%[1]s '{}'`)", r.Family)}
	}
	r.Model, r.Effort = cmp.Or(r.Model, agent.DefaultModel), cmp.Or(r.Effort, agent.DefaultEffort)
	switch allowed := agent.Models[r.Model]; {
	case allowed == nil:
		return r, fmt.Errorf("the model %.60q is not allowed for %s: use one of %s", r.Model, r.Family, strings.Join(sorted(agent.Models), ", "))
	case !slices.Contains(allowed, r.Effort):
		return r, fmt.Errorf("the effort %s is not allowed for %s: name one of %s", r.Effort, r.Model, strings.Join(allowed, ", "))
	case r.Family == Antigravity && profile != ReadOnly:
		return r, unavailable{errors.New("antigravity is read-only (ask claude-code or codex to execute)")}
	case !l.supports(r.Family, profile):
		return r, unavailable{fmt.Errorf("the profile %s is not marked supported for %s (the operator can add it to its profiles and capabilities)", profile, r.Family)}
	}
	return r, nil
}
