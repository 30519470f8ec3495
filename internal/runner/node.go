package runner

import (
	"cmp"
	"embed"
	"fmt"
	"path"
	"slices"
	"strings"

	"crosscheck/internal/project"
	"crosscheck/internal/project/node"
	"crosscheck/internal/shell"
)

//go:embed nodetools
var nodeTools embed.FS

// nodeShim is where node-before.sh puts node-shim.sh.
const nodeShim = "/sandbox/node-shim/node"

func attachNode(c command) *Session {
	trace := node.Follow(project.NewTree(c.tree), c.dir, c.argv)
	if len(trace.Runs) == 0 {
		return nil
	}
	var files []string
	for _, run := range trace.Runs {
		if run.File != "" {
			files = append(files, run.File)
		}
	}
	session := &Session{
		Runner:  strings.Join(trace.Runners(), ", "),
		Cmd:     c.with(c.argv...),
		Tools:   project.ToolsIn(nodeTools, ""),
		Reports: []string{eventFiles},
		Read:    func(files map[string][]byte) Report { return readNodeEvents(files, trace) },
	}
	if c.canary != nil {
		plan := newNodePlan(c)
		session.Planted, session.Tools["node-plan.cjs"] = true, plan.script()
		session.Read = func(files map[string][]byte) Report {
			files, forged := plan.takeCanaries(files)
			report := readNodeEvents(files, trace)
			report.Forged = forged
			return report
		}
	}
	program, managers, argv := "node", "", c.argv
	switch c.program() {
	case "node", "nodejs":
		program, argv = argv[0], slices.Concat([]string{nodeShim}, argv[1:])
	case "npm", "npx", "pnpm", "yarn":
		managers = "npm npx " + c.program()
	}
	// A sandbox refuses a Cmd whose program the image lacks. That must be asked of
	// Node, since Before stands in for a package manager, and then sets the real command.
	if managers != "" && len(c.wrapper) == 0 {
		session.Cmd = []string{program}
	}
	session.Before = fmt.Sprintf("cc_node=%s cc_managers=%s\n. %s/node-before.sh\n", shell.Quote(program), shell.Quote(managers), toolsDir)
	if len(files) > 0 {
		session.Before += "export CROSSCHECK_NODE_FILES=" + shell.Quote(strings.Join(files, "\n")) + "\n"
	}
	session.Before += "set -- " + shell.Join(c.with(argv...)...)
	return session
}

// readNodeEvents also notices a runner that never started, as the second in
// "a && b" does not once the first has failed.
func readNodeEvents(files map[string][]byte, trace node.Trace) Report {
	report := readEvents(files)
	started := 0
	for name := range files {
		if strings.HasPrefix(path.Base(name), "run-") {
			started++
		}
	}
	if started < len(trace.Runs) && (report.hasFailures() || !trace.Branches) {
		report.Incomplete = cmp.Or(report.Incomplete, fmt.Sprintf("only %d of the command's %d test runs started", started, len(trace.Runs)))
	}
	return report
}
