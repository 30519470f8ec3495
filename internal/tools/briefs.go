package tools

// A brief stands in for a tool's descriptions in a list that has no room for them.
// All are in one file because they share one budget, [MaxListBytes].
type brief struct {
	// when tells a model when to choose the tool.
	when string
	// hints explain, by path, the arguments that a name and a type do not.
	hints map[string]string
}

const asConfer = " Other arguments as confer."

var briefs = map[string]brief{
	"verify": {
		"Run the project's tests on your edits, or on an untrusted patch, in a container with no network. Use before saying that a change works. " +
			"Needs no arguments for Go, Python, Node or Cargo. Verdicts: pass, fail, suspect (tests were edited or muted: show test_changes to the user), invalid, error. " +
			"The first call can take minutes.",
		map[string]string{
			"patch": "A diff. Default: the working tree", "base": "Trusted git revision. Default: HEAD. A patch is then tested on it, not on the working tree", "cmd": "argv, no shell. Default: detected",
			"timeout_s": "Default: 600", "memory_mb": "Default: 2048", "ignore_existing_failures": "Allow tests that already fail on base",
			"strict": "Refuse to repair the patch", "must_pass": "Test names", "tamper_checks": "Default: true",
			"accept_test_changes": "Paths. Only if the user accepts them", "hidden_tests": "Paths",
		},
	},
	"solve": {
		"Have other models fix something until a sandboxed verifier passes. Use when stuck on a testable problem. Returns a patch for git apply, and edits nothing. Costs tokens, and can take minutes.",
		map[string]string{
			"verifier.kind": "tests: a change, judged as by verify. shell: the answer is cmd's stdin. regex_response: it matches pattern",
			"target_path":   "File that the answer replaces", "files": "Paths or globs to show",
			"providers": "provider or provider:model. Default: all", "verifier.cmd": "argv. For tests, default: detected", "may_read": "Let models ask for more files. Default: true",
			"strategy": "rotate (default), race (quickest) or best (hardest to fool)",
		},
	},
	"review": {
		"Have other models review code. With prove they review the change since base, and each finding's test is run in a sandbox. Costs tokens. " +
			"With prove it takes verify's arguments and no snippet, diff, evidence, continue or quorum. Without, it takes confer's.",
		map[string]string{"snippet": "Without prove: the code, unless files or diff name it", "fail_on": "reproduced, a severity, or as reproduced:high", "paths": "Review only these changed files"},
	},
	"confer": {
		"Get second opinions: several models answer one question, each blind to the others. Name files instead of pasting. Costs tokens.",
		map[string]string{
			"providers": "provider or provider:model. Default: all", "profile": "flagship, balanced or cheap", "quorum": "Stop after this many answers",
			"files": "Paths or globs to show", "diff": "Git range to show. HEAD: uncommitted edits", "evidence": "Allowlisted URLs or snapshot hashes",
			"continue": "Show session_id's earlier turns", "fresh": "Skip the cache", "untrusted_input": "Fence question and context as data",
			"session_id": "Any name, to group calls",
		},
	},
	"ask_other_model": {"Ask the one model that the user named. Costs tokens." + asConfer, map[string]string{"model": "Provider, provider:model or model"}},
	"ask_the_panel":   {"As confer, with each provider's latency and cost. Prefer confer.", nil},
	"debate":          {"For a contested question: models rebut each other in rounds, and a moderator sums up. Slow, and costs more than confer." + asConfer, nil},
	"plan":            {"For a step-by-step plan: a debate on how to reach a goal. Slow, and costs tokens." + asConfer, nil},
	"coordinate":      {"To stress a proposal: one model proposes, critics vote, and another sums up as claims. Costs tokens." + asConfer, nil},
	"triangulate":     {"For a consensus with a minority report, from two or more models. Costs tokens." + asConfer, nil},
	"pick":            {"To choose among known options: models score each on weighted criteria. Costs tokens." + asConfer, nil},
	"delegate": {
		"Run confer or review on one provider, under a quota. Only when acting for another model.",
		map[string]string{"tool_call": "confer or review", "via": "Provider"},
	},
	"list_providers": {"See which model providers can be used, and what the others lack.", nil},
	"scoreboard":     {"See each provider's wins and losses, to decide whom to ask.", nil},
	"fetch": {
		"Read an allowlisted URL as Markdown, and store it by hash, for panels to quote as evidence.",
		map[string]string{"url": "Or a snapshot's hash"},
	},
	"claims": {
		"Look up the claims that panels and reviews stored, and what backs them.",
		map[string]string{"action": "list, search, show or export", "format": "json or mermaid", "kind": "consensus, support, dissent, open_question or finding"},
	},
	"bench": {
		"Score models on the project's goldens (stored tasks), to compare them or gate CI. Costs many tokens: use background.",
		map[string]string{"replay": "A recording's path", "resume": "A run_id", "baseline": "An earlier result's path", "min_score": "0 to 1", "fresh": "Do not resume an interrupted run"},
	},
	"agent": {
		"Hand a question, review or task to the user's Claude Code, Codex or Antigravity CLI, which runs outside the sandbox on a copy of the project. " +
			"Execution returns a patch: go by verdict, not COMPLETED. Slow: use background.",
		map[string]string{
			"agents.family": "claude-code, codex or antigravity", "role": "consultation (default), review or execution", "in_place": "Edit the user's files",
			"session_id": "Session to resume", "answer": "Reply to its handoff", "transfer": "Session that a new one takes over",
			"profile": "no-network (default) or full", "agents.effort": "low, medium, high, xhigh or max", "assignment_kind": "skill, if it starts with a skill's name",
		},
	},
	"verify_analysis": {
		"Check a statistical analysis by running it in Python and R, in containers, and comparing. On fail, fix the code, not the tolerances. Rewrites crossverify_out/.",
		map[string]string{"project_path": "Its project.yaml", "perturb": "Expose hard-coded results", "phases": "1 intake, 2 transforms, 3 consistency, 4 reproducibility, 5 R. Default: all"},
	},
	"validate_project": {"Check a project.yaml before verify_analysis. Runs no code.", nil},
	"scaffold_project": {"Start a verify_analysis project: writes stubs, and overwrites nothing.", nil},
	"inspect_dataset":  {"Describe a CSV file of any size, and where pandas or R would misread it.", nil},
	"job": {
		"Follow or cancel a background call, or page through a result that was cut.",
		map[string]string{"field": "For output: such as output or patch"},
	},
	"update_crosscheck": {"Check for a newer crosscheck. apply rebuilds it: ask the user first.", nil},
}
