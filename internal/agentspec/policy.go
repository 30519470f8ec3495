package agentspec

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

const (
	writeWorkspace = "write-workspace"
	orchestrate    = "orchestrate"
	writeInPlace   = "write-in-place"
	network        = "network"
)

// A Policy is the operator's word that one family may execute in one repository.
type Policy struct {
	Family            string   `json:"family" jsonschema:"The family that may execute."`
	Repo              string   `json:"repo" jsonschema:"The folder or checkout in which it may."`
	FreshEvidence     string   `json:"fresh_evidence" jsonschema:"Your note of why this is safe. Any text will do, and it is required."`
	ResumeEvidence    string   `json:"resume_evidence" jsonschema:"The same, required to resume a session."`
	LocalActions      []string `json:"local_actions" jsonschema:"What is allowed. write-workspace is always needed, orchestrate for Claude Code, write-in-place to edit the checkout itself, and network for the profile full."`
	DelegationBlocked bool     `json:"delegation_blocked" jsonschema:"It has to be true: your word that the agent may not delegate in turn."`
	ConfigIsolated    bool     `json:"config_isolated" jsonschema:"It has to be true for Codex."`
}

// A Grant is what an executor needs to be allowed.
type Grant struct {
	Family, Profile string
	// Folders are the workspace and its checkout, as real paths. A policy may name either.
	Folders         []string
	InPlace, Resume bool
}

func (p *Policy) resolve(resolvePath func(string) (string, error)) (err error) {
	if Family(p.Family) == "" {
		return oneOf("family", p.Family, families)
	}
	p.Family = Family(p.Family)
	if p.Repo, err = resolvePath(p.Repo); err != nil {
		return fmt.Errorf("repo: %w", err)
	}
	return checkList("local_actions", p.LocalActions, []string{"read", writeWorkspace, orchestrate, writeInPlace, network})
}

// Permit says what the policies lack, in an error that wraps [ErrUnavailable].
func Permit(policies []Policy, g Grant) error {
	lack := fmt.Errorf("no policy lets %s execute in %s (the operator can add one to agent.policies, or to the host context)", g.Family, g.Folders[0])
	for _, p := range policies {
		if repo, _ := filepath.EvalSymlinks(p.Repo); p.Family != g.Family || !slices.Contains(g.Folders, repo) {
			continue
		}
		missing := p.lacks(g)
		if len(missing) == 0 {
			return nil
		}
		lack = errors.New("the policy for " + g.Family + " lacks " + strings.Join(missing, ", ") + " (only the operator can add that)")
	}
	return unavailable{lack}
}

func (p Policy) lacks(g Grant) (missing []string) {
	blank := func(text string) bool { return strings.TrimSpace(text) == "" }
	for _, need := range []struct {
		applies     bool
		key, action string
	}{
		{!p.DelegationBlocked, "delegation_blocked: true", ""},
		{blank(p.FreshEvidence), "fresh_evidence", ""},
		{g.Resume && blank(p.ResumeEvidence), "resume_evidence", ""},
		{g.Family == Codex && !p.ConfigIsolated, "config_isolated: true", ""},
		{true, "", writeWorkspace},
		{g.Family == ClaudeCode, "", orchestrate},
		{g.InPlace, "", writeInPlace},
		{g.Profile == Full, "", network},
	} {
		if need.applies && !slices.Contains(p.LocalActions, need.action) {
			missing = append(missing, cmp.Or(need.key, need.action+" in local_actions"))
		}
	}
	return missing
}
