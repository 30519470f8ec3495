package node

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"crosscheck/internal/lazy"
	"crosscheck/internal/loose"
	"crosscheck/internal/project"
)

// sampledFiles bounds how many test files are read, to see if they use node:test.
const sampledFiles = 20

var (
	testFile = lazy.Regexp(`(^|/)(tests?|__tests__)/|([._-](test|spec)|(^|/)test(-[^/]*)?)\.\w+$`)
	testName = lazy.Regexp(`\.(test|spec)(-d)?\.[cm]?[jt]sx?$`)
	// foundByNode matches what "node --test" runs when it is given no files.
	foundByNode = lazy.Regexp(`((^|/)test/.*|[._-]test|(^|/)test(-[^/]*)?)\.[cm]?[jt]s$`)
	runsInNode  = lazy.Regexp(`\.[cm]?[jt]s$`)
)

// NamedAsTest reports whether a file's own name marks it as a test, as a.test.js does.
func NamedAsTest(name string) bool { return testName.MatchString(name) }

// LooksLikeTest also takes any script in a folder of tests.
func LooksLikeTest(name string) bool {
	return sourceFile.MatchString(name) && testFile.MatchString(name)
}

// A testCommand has no argv for a package that is not tested on its own.
type testCommand struct {
	argv     []string
	detected string
	problem  error
	trace    Trace
}

func (c testCommand) exists() bool { return c.argv != nil || c.problem != nil }

// chooseCommands covers a workspace's tests once, by its members' own commands
// where they have them, since then a change runs only what it bears on.
func (d *detection) chooseCommands(ws *workspace, tool manager) map[*manifest]testCommand {
	root := ws.root
	commands := map[*manifest]testCommand{root: d.scriptCommand(root, tool)}
	rootTests, uncovered := commands[root].exists(), len(d.testFiles[root.dir]) > 0
	delegates := d.onlyDelegates(ws, commands[root].trace)
	for _, m := range d.hosted[ws] {
		switch {
		case m == root:
		case ws.byDir[m.dir] == nil:
			commands[m] = d.scriptCommand(m, manager{name: npm}) // Yarn refuses a package that is not a member
		case m.testScript() != "":
			commands[m] = d.scriptCommand(m, tool)
		case len(d.testFiles[m.dir]) == 0:
		case rootTests && !delegates, len(listedRunners(m)) == 0 && len(listedRunners(root)) > 0:
			uncovered = true
		default:
			commands[m] = d.impliedCommand(m, tool)
		}
	}
	switch {
	case !rootTests && (uncovered || len(ws.members) == 0):
		commands[root] = d.impliedCommand(root, tool)
	case rootTests:
		d.shareWithRoot(ws, commands, uncovered)
	}
	return commands
}

// shareWithRoot drops the root's script if its members' commands do all that it
// does, or else the commands of the members that it runs.
func (d *detection) shareWithRoot(ws *workspace, commands map[*manifest]testCommand, uncovered bool) {
	trace := commands[ws.root].trace
	membersTest := slices.ContainsFunc(ws.members, func(m *manifest) bool { return commands[m].exists() })
	rootOnly := !slices.ContainsFunc(trace.Runs, func(run Run) bool { return run.dir != ws.root.dir })
	delegates := d.onlyDelegates(ws, trace)
	if membersTest && (delegates && !d.mayTestOwnFiles(ws.root, trace) || !uncovered && rootOnly && len(trace.Runs) > 0) {
		commands[ws.root] = testCommand{trace: trace}
		return
	}
	for _, script := range trace.scripts {
		if m := ws.byDir[script.dir]; m != ws.root && script.name == "test" {
			delete(commands, m)
		}
	}
}

// mayTestOwnFiles is whether a script that delegates has room to run the root's
// own tests too, with a runner that is not known.
func (d *detection) mayTestOwnFiles(root *manifest, trace Trace) bool {
	commands, _ := splitScript(root.testScript())
	inRoot := slices.DeleteFunc(slices.Clone(trace.scripts), func(script scriptAt) bool { return script.dir != root.dir })
	return len(d.testFiles[root.dir]) > 0 && (len(commands) > 1 || len(inRoot) > 1 || root.Scripts["pretest"]+root.Scripts["posttest"] != "")
}

// onlyDelegates is whether the known runners in trace all come from members' test scripts.
func (p *packages) onlyDelegates(ws *workspace, trace Trace) bool {
	reached, theirs := false, 0
	for _, script := range trace.scripts {
		if m := ws.byDir[script.dir]; m != nil && m != ws.root && script.name == "test" {
			reached, theirs = true, theirs+len(p.followScript(m, "test").Runs)
		}
	}
	return reached && len(trace.Runs) <= theirs
}

func (d *detection) scriptCommand(m *manifest, tool manager) testCommand {
	if m.testScript() == "" {
		return testCommand{}
	}
	c := testCommand{argv: []string{tool.name, "test"}, trace: d.followScript(m, "test")}
	c.detected = strings.Join(c.argv, " ")
	if runners := c.trace.Runners(); len(runners) > 0 {
		c.detected += " (" + strings.Join(runners, ", ") + ")"
	}
	c.detected += ", from " + m.file()
	return c
}

func listedRunners(m *manifest) []string {
	return slices.DeleteFunc([]string{jest, mocha, vitest}, func(name string) bool {
		return loose.At(m.fields, "devDependencies", name) == nil && loose.At(m.fields, "dependencies", name) == nil
	})
}

// impliedCommand is for a package that has no test script.
func (d *detection) impliedCommand(m *manifest, tool manager) testCommand {
	switch runners := listedRunners(m); {
	case len(runners) > 1:
		return testCommand{problem: fmt.Errorf("%s has no test script, and its runner could be %s (add the script, or give cmd)", m.file(), strings.Join(runners, " or "))}
	case len(runners) == 0:
		return d.nodeTestCommand(m)
	case runners[0] == vitest:
		return testCommand{argv: tool.exec(vitest, "run"), detected: "vitest, from " + m.file()}
	default:
		return testCommand{argv: tool.exec(runners[0]), detected: runners[0] + ", from " + m.file()}
	}
}

// nodeTestCommand names the files only where Node's own search would go wrong:
// by missing some, or by taking in another module's.
func (d *detection) nodeTestCommand(m *manifest) testCommand {
	var named, others []string
	for _, file := range d.testFiles[m.dir] {
		switch {
		case !runsInNode.MatchString(file):
		case testFile.MatchString(path.Base(file)):
			named = append(named, file)
		default:
			others = append(others, file)
		}
	}
	files := slices.Concat(named, others)
	user := slices.IndexFunc(files[:min(len(files), sampledFiles)], d.declaresTests)
	if user < 0 {
		return testCommand{}
	}
	c := testCommand{argv: []string{"node", "--test"}, detected: "node --test, from " + files[user]}
	missed := func(file string) bool { return !foundByNode.MatchString(project.Relative(m.dir, file)) }
	search := !missed(files[user]) && !slices.ContainsFunc(named, missed)
	for dir := range d.testFiles {
		search = search && (dir == m.dir || !project.Within(m.dir, dir))
	}
	if !search {
		for _, file := range files {
			c.argv = append(c.argv, "./"+project.Relative(m.dir, file))
		}
	}
	return c
}
