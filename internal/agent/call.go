package agent

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"crosscheck/internal/agentcli"
	"crosscheck/internal/agentspec"
	"crosscheck/internal/jsondoc"
	"crosscheck/internal/verify"
	"crosscheck/internal/workspace"
)

// A call is one request, with all that the operator has said about it.
type call struct {
	*Dispatcher
	in   Input
	host agentspec.Context
	// allowed is what is left of configured, by the layers in narrowedBy.
	allowed, configured agentspec.Allowlist
	narrowedBy          []string
	policies            []agentspec.Policy
	verifier            verify.Verifier
	registry            registry
	// dir is the workspace, and top its checkout, or dir again outside git.
	dir, top string
	// named is the session to resume, follow or take over from, or nil.
	named *session
	notes []string
}

func (d *Dispatcher) newCall(in Input, operator Operator) (c *call, err error) {
	c = &call{Dispatcher: d, in: in, verifier: *d.Verifier, registry: registry{d.Store, d.Lease}}
	if err := c.in.Request.Check(); err != nil {
		return nil, verify.BadInput(err)
	}
	for _, step := range []func(Operator) error{c.readContext, c.readAllowlist, c.locate, c.findNamed} {
		if err := step(operator); err != nil {
			return nil, err
		}
	}
	if err := c.host.Classify(); err != nil {
		return nil, verify.BadInput(err)
	}
	if in.Verify != nil && c.host.Role != agentspec.Execution {
		return nil, invalid("only an executor's change is tested: give the role execution, or leave out how to verify (the agent's own time limit is timeout_seconds)")
	}
	return c, nil
}

func (c *call) atTerminal() bool { return c.verifier.Operator.AtTerminal }

func (c *call) readContext(operator Operator) (err error) {
	h, in, outside := &c.host, c.in, agentcli.Env(c.Environ)
	if h.Host, c.policies = c.Settings.Host, c.Settings.Policies; operator.HostContext != nil {
		if *h, err = agentspec.ParseContext(operator.HostContext, h.Host); err != nil {
			return invalid("--host-context: %w", err)
		}
	}
	if h.Policy != nil {
		c.policies = []agentspec.Policy{*h.Policy}
	}
	if in.Role != "" {
		h.Role, h.Profile = in.Role, ""
	}
	h.Profile, h.AssignmentKind, h.Label = cmp.Or(in.Profile, h.Profile), cmp.Or(in.AssignmentKind, h.AssignmentKind), cmp.Or(in.Label, h.Label)
	if h.InPlace = h.InPlace || in.InPlace; in.Answer != "" {
		h.Answer = jsondoc.Encode(in.Answer)
	}
	if limit := in.TimeoutSeconds; limit != nil && in.Action != Wait {
		if *limit > h.TimeoutSeconds && !c.atTerminal() {
			return invalid("timeout_seconds is over the operator's limit of %v: give less, or have agent.timeout_seconds raised", h.TimeoutSeconds)
		}
		h.TimeoutSeconds = *limit
	}

	task := &h.TaskContext
	claude, codex := outside.Get("CLAUDE_CODE_SESSION_ID"), outside.Get("CODEX_THREAD_ID")
	task.ConversationID = cmp.Or(task.ConversationID, claude, codex, c.Lease.ID())
	task.CanonicalIssue = c.Redactor.Credentials(strings.TrimSpace(cmp.Or(in.Issue, task.CanonicalIssue)))
	switch {
	case h.HostFamily != "":
	case claude != "":
		h.HostFamily = agentspec.ClaudeCode
	case codex != "":
		h.HostFamily = agentspec.Codex
	}
	return nil
}

func (c *call) readAllowlist(operator Operator) error {
	c.allowed = c.Settings.Agents
	if operator.Config == nil {
		if c.allowed == nil && operator.HostContext != nil {
			c.allowed = agentspec.Bundled()
		}
		c.configured = c.allowed
		return nil
	}
	layer, err := agentspec.ParseAllowlist(operator.Config)
	if err != nil {
		return invalid("--config: %w", err)
	}
	if c.allowed != nil {
		if _, excess := c.allowed.Narrowed(layer); excess != nil {
			return invalid("--config may only narrow agent.agents in crosscheck's config, and adds %s: remove that, or allow it there", listOf(excess))
		}
	}
	c.configured, c.allowed, c.narrowedBy = c.allowed, layer, []string{"--config"}
	return nil
}

func (c *call) locate(Operator) (err error) {
	roots, task := &c.verifier.Roots, &c.host.TaskContext
	if c.host.Workspace != "" {
		roots.Extra = append(slices.Clip(roots.Extra), c.host.Workspace)
	}
	if c.dir, err = roots.Dir(cmp.Or(c.in.Dir, c.host.Workspace)); err != nil {
		return err
	}
	c.top = cmp.Or(workspace.Checkout(c.dir), c.dir)
	if resolved, err := filepath.EvalSymlinks(task.Repo); err == nil && filepath.IsAbs(task.Repo) {
		task.Repo = resolved
	}
	task.Repo = cmp.Or(task.Repo, c.dir)
	if c.host.ArtifactRoot = cmp.Or(c.host.ArtifactRoot, c.runsDir()); workspace.Holds(c.host.ArtifactRoot, c.dir) {
		return invalid("artifact_root holds the workspace: give it a folder of its own")
	}
	roots.Private = append(slices.Clip(roots.Private), c.host.ArtifactRoot) // one agent's answer must not reach the next
	return nil
}

// findNamed lets a session supply the agent and the role, where the call names none.
func (c *call) findNamed(Operator) (err error) {
	id := cmp.Or(c.in.SessionID, c.in.Transfer)
	if id == "" {
		return nil
	}
	if c.named, err = c.registry.session(id); err != nil {
		return err
	}
	if c.named != nil && c.named.Repo != c.host.TaskContext.Repo && c.named.Workspace != c.dir {
		c.named = nil
	}
	if c.named != nil && c.in.Agents == nil {
		c.in.Agents = []agentspec.Recipient{c.named.Recipient}
	}
	if c.named != nil && c.host.Role == "" {
		c.host.Role, c.host.Profile, c.host.InPlace = c.named.Role, cmp.Or(c.host.Profile, c.named.Profile), c.host.InPlace || c.named.InPlace
	}
	if c.named != nil && len(c.in.Agents) == 1 && c.in.Agents[0] == (agentspec.Recipient{Family: c.named.Family}) {
		c.in.Agents[0] = c.named.Recipient
	}
	return nil
}

func (c *call) errNoSession() error {
	return refuse(Blocked, "UNKNOWN_SESSION", "%s has no session %.80q (status lists them)", c.host.TaskContext.Repo, cmp.Or(c.in.SessionID, c.in.Transfer))
}

// checkNotIgnored keeps from a caller the files that no snapshot of a root would hold.
func (c *call) checkNotIgnored(ctx context.Context) error {
	if c.atTerminal() {
		return nil
	}
	nearest := ""
	for _, root := range append([]string{c.verifier.Roots.Project}, c.verifier.Roots.Extra...) {
		if root = realPath(root); workspace.Holds(root, c.dir) && len(root) > len(nearest) {
			nearest = root
		}
	}
	ignored, err := workspace.IgnoredIn(ctx, nearest, c.dir)
	if ignored {
		return invalid("git ignores %s, so no agent gets its files: name another dir, or have the operator add it to roots", c.dir)
	}
	return err
}

func (c *call) keyFor(r agentspec.Recipient) key {
	return key{r, c.host.Role, c.host.Profile, c.host.InPlace}
}

func (c *call) env(family string) agentcli.Env {
	return agentcli.Environment(c.Environ, family, c.host.PassEnv)
}
