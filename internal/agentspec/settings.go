package agentspec

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"crosscheck/internal/shell"
)

// MaxTimeoutSeconds is a week.
const MaxTimeoutSeconds = 7 * 24 * 60 * 60

const maxGraceSeconds = 60

// Settings are the agent section of crosscheck's config.
type Settings struct {
	// Agents is nil if the operator has said nothing.
	Agents   Allowlist         `json:"agents" jsonschema:"The agents that may run, by family: claude-code, codex or antigravity. By default, none. An empty object gives a family its defaults."`
	Policies []Policy          `json:"policies" jsonschema:"Which family may [execute](agents.md#execution) in which repository."`
	Programs map[string]string `json:"programs" jsonschema:"The path of each family's CLI. By default it is looked for on PATH."`
	Readable []string          `json:"readable" jsonschema:"More folders that a read-only Codex may see, such as its own if a wrapper starts it."`
	Host
}

// A Host is what both the config and a host context can set.
type Host struct {
	HostFamily          string           `json:"host_family" jsonschema:"The family that is itself the caller, and so is left out when a call names nobody. By default it is detected."`
	TimeoutSeconds      float64          `json:"timeout_seconds" jsonschema:"The time limit of one run. An MCP caller can only lower it."`
	KillGraceSeconds    float64          `json:"kill_grace_seconds" jsonschema:"The wait between TERM and KILL, up to 60."`
	PassEnv             []string         `json:"pass_env" jsonschema:"The names of more variables for the CLI to inherit."`
	InstalledSkills     map[string]Skill `json:"installed_skills" jsonschema:"The [skills](agents.md#skills-and-owner-adapters) that an assignment may name."`
	Integration         *Integration     `json:"integration" jsonschema:"An [owner adapter](agents.md#skills-and-owner-adapters): a program that has a say before and after each run."`
	IntegrationRequired bool             `json:"integration_required" jsonschema:"Refuse to run without an adapter."`
	OwnerContext        json.RawMessage  `json:"owner_context" jsonschema:"Any object. It is passed to the adapter."`
}

// A Skill is a set of installed files that go into the brief.
type Skill struct {
	Origin              string   `json:"origin" jsonschema:"Where the skill came from, as the agent is told."`
	Base                string   `json:"base" jsonschema:"The folder that holds its files."`
	Instructions        string   `json:"instructions" jsonschema:"Its main file. By default, SKILL.md."`
	Resources           []string `json:"resources" jsonschema:"Its other files."`
	IntegrationRequired bool     `json:"integration_required" jsonschema:"Refuse this skill without an adapter."`
}

// An Integration is an owner's adapter: a program that has a say before and after a run.
type Integration struct {
	OwnerID         string   `json:"owner_id" jsonschema:"The owner's name, which each reply has to repeat."`
	AdapterID       string   `json:"adapter_id" jsonschema:"The adapter's name, which each reply has to repeat."`
	ContractVersion int      `json:"contract_version" jsonschema:"It has to be 1."`
	ProtocolVersion int      `json:"protocol_version" jsonschema:"It has to be 1."`
	Capabilities    []string `json:"capabilities" jsonschema:"The three stages: prepare, validate and intake."`
	InstalledRoot   string   `json:"installed_root" jsonschema:"The absolute path of the folder that holds the entrypoint."`
	Interpreter     string   `json:"interpreter" jsonschema:"The absolute path of the program that runs it."`
	Entrypoint      string   `json:"entrypoint" jsonschema:"The absolute path of the adapter."`
}

// Defaults allow no agent.
func Defaults() Settings { return Settings{Host: Host{TimeoutSeconds: 600, KillGraceSeconds: 1}} }

// Resolve completes and checks the settings. An error starts with the key at fault.
func (s *Settings) Resolve(resolvePath func(string) (string, error)) (err error) {
	for family, agent := range s.Agents {
		s.Agents[family] = agent.completed(family)
	}
	for i := range s.Policies {
		if err := s.Policies[i].resolve(resolvePath); err != nil {
			return fmt.Errorf("policies[%d].%w", i, err)
		}
	}
	for _, family := range sorted(s.Programs) {
		if err := oneOf("programs", family, families); err != nil {
			return err
		}
		if s.Programs[family], err = resolvePath(s.Programs[family]); err != nil {
			return fmt.Errorf("programs.%s: %w", family, err)
		}
	}
	for i := range s.Readable {
		if s.Readable[i], err = resolvePath(s.Readable[i]); err != nil {
			return fmt.Errorf("readable[%d]: %w", i, err)
		}
	}
	if a := s.Integration; a != nil && a.ContractVersion != 1 {
		return errors.New("integration.contract_version: it is missing or unknown; set it to 1")
	} else if a != nil && a.ProtocolVersion != 1 {
		return errors.New("integration.protocol_version: it is missing or unknown; set it to 1")
	}
	return cmp.Or(s.Agents.resolve(), s.resolve(resolvePath))
}

func (h *Host) resolve(resolvePath func(string) (string, error)) (err error) {
	switch {
	case h.HostFamily != "" && Family(h.HostFamily) == "":
		return oneOf("host_family", h.HostFamily, families)
	case h.TimeoutSeconds <= 0 || h.TimeoutSeconds > MaxTimeoutSeconds:
		return fmt.Errorf("timeout_seconds: %v is out of range; use more than 0, up to %d", h.TimeoutSeconds, MaxTimeoutSeconds)
	case h.KillGraceSeconds <= 0 || h.KillGraceSeconds > maxGraceSeconds:
		return fmt.Errorf("kill_grace_seconds: %v is out of range; use more than 0, up to %d", h.KillGraceSeconds, maxGraceSeconds)
	case slices.ContainsFunc(h.PassEnv, func(name string) bool { return !shell.IsVariable(name) }):
		return errors.New("pass_env: an entry is no variable's name; give bare names, such as GOFLAGS")
	case !isObject(h.OwnerContext):
		return errors.New("owner_context: it is no object; write it in braces")
	}
	h.HostFamily = Family(h.HostFamily)
	skills := h.InstalledSkills
	if skills != nil {
		h.InstalledSkills = map[string]Skill{} // the old map may be the config's
	}
	for _, name := range sorted(skills) {
		skill := skills[name]
		if skill.Base, err = resolvePath(skill.Base); err != nil {
			return fmt.Errorf("installed_skills.%s.base: %w", name, err)
		}
		h.InstalledSkills[name] = skill
	}
	return nil
}

// isObject also accepts nothing at all.
func isObject(raw json.RawMessage) bool {
	return len(raw) == 0 || bytes.HasPrefix(bytes.TrimSpace(raw), []byte("{"))
}
