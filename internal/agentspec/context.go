package agentspec

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
)

// The kinds of assignment, beside [Consultation].
const (
	SkillKind = "skill"
	// Ambiguous is the kind of one that the host could not place.
	Ambiguous = "ambiguous"
)

// A TaskContext says which task a call belongs to.
type TaskContext struct {
	RegistryPath   string   `json:"registry_path" jsonschema:"It has no effect: tasks are in crosscheck's database."`
	Repo           string   `json:"repo" jsonschema:"The repository that tasks and sessions belong to."`
	ConversationID string   `json:"conversation_id" jsonschema:"The calling conversation, whose task is used if nothing else names one."`
	CanonicalIssue string   `json:"canonical_issue" jsonschema:"The issue that the task is for."`
	ActiveTaskIDs  []string `json:"active_task_ids" jsonschema:"The tasks that the conversation has open."`
}

// A Context is what the host, and never a model, says of one call.
type Context struct {
	Host
	TaskContext       TaskContext     `json:"task_context" jsonschema:"Which task the call belongs to."`
	Workspace         string          `json:"workspace" jsonschema:"The folder to work on."`
	ArtifactRoot      string          `json:"artifact_root" jsonschema:"Where each run's folder goes."`
	TargetIdentity    json.RawMessage `json:"target_identity" jsonschema:"What the agents are told that they are looking at. By default the folder, its trusted commit and the snapshot's hash."`
	AssignmentKind    string          `json:"assignment_kind" jsonschema:"One of consultation, the default, and skill. With ambiguous or null, the result is USER_INPUT_REQUIRED."`
	Role              string          `json:"role" jsonschema:"One of consultation, review and execution."`
	Profile           string          `json:"profile" jsonschema:"One of read-only, execution (or no-network) and full."`
	InPlace           bool            `json:"in_place" jsonschema:"Let an executor edit the checkout itself."`
	Label             string          `json:"label" jsonschema:"A few words by which the status shows the run."`
	Answer            json.RawMessage `json:"answer" jsonschema:"The answer to the question that the session stopped with."`
	PriorDispositions json.RawMessage `json:"prior_dispositions" jsonschema:"What the host made of earlier findings. It goes into the brief."`
	Policy            *Policy         `json:"policy" jsonschema:"Takes the place of the config's policies. Its keys are those of an entry in agent.policies."`
}

// ParseContext reads a host context over the config's settings. Relative paths start at the working folder.
func ParseContext(data []byte, over Host) (Context, error) {
	c := Context{Host: over}
	c.OwnerContext = nil // decoding would write into the config's bytes
	if err := decodeFile(data, &c); err != nil {
		return c, err
	}
	if c.OwnerContext == nil {
		c.OwnerContext = over.OwnerContext
	}
	var written map[string]json.RawMessage
	if text, _ := Text(data); json.Unmarshal([]byte(text), &written) == nil && string(written["assignment_kind"]) == "null" {
		c.AssignmentKind = Ambiguous
	}
	if !isObject(c.TargetIdentity) {
		return c, errors.New("target_identity: it is no object; write it in braces, or leave it out")
	}
	if c.Policy != nil {
		if err := c.Policy.resolve(absolute); err != nil {
			return c, fmt.Errorf("policy.%w", err)
		}
	}
	for _, path := range []*string{&c.Workspace, &c.ArtifactRoot} {
		if resolved, err := absolute(*path); err == nil {
			*path = resolved
		}
	}
	return c, c.resolve(absolute)
}

func absolute(path string) (string, error) {
	if strings.TrimSpace(path) == "" {
		return "", errors.New("the path is empty; give one")
	}
	return filepath.Abs(path)
}

// Classify settles the kind, role and profile.
func (c *Context) Classify() error {
	if c.AssignmentKind = cmp.Or(folded(c.AssignmentKind), Consultation); c.AssignmentKind == "unclear" {
		c.AssignmentKind = Ambiguous
	}
	usual := ReadOnly
	if c.Role = cmp.Or(folded(c.Role), Consultation); c.Role == Execution {
		usual = Execution
	}
	c.Profile = cmp.Or(profileName(c.Profile), usual)
	err := cmp.Or(oneOf("assignment_kind", c.AssignmentKind, []string{Consultation, SkillKind, Ambiguous}), oneOf("role", c.Role, roles), oneOf("profile", c.Profile, profiles))
	switch {
	case err != nil:
		return err
	case (c.Role == Execution) == (c.Profile == ReadOnly):
		return fmt.Errorf("the role %s does not go with the profile %s: use %s", c.Role, c.Profile, usual)
	case c.InPlace && c.Role != Execution:
		return errors.New("in_place is for the role execution: set that, or leave it out")
	}
	return nil
}
