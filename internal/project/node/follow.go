package node

import (
	"path"
	"slices"
	"strings"

	"crosscheck/internal/lazy"
	"crosscheck/internal/project"
	"crosscheck/internal/shell"
)

// The runners that report single tests.
const (
	nodeTest = "node:test"
	jest     = "jest"
	vitest   = "vitest"
	mocha    = "mocha"
)

// Scripts can call each other in a circle, or many times over.
const (
	maxDepth = 12
	maxSteps = 20_000
)

// A Run is one start of a known test runner.
type Run struct {
	Runner string
	// File is the argument of a "node FILE" that uses node:test with no --test.
	File string
	dir  string
}

// A Trace is what a command leads to, through package.json's scripts.
type Trace struct {
	Runs []Run
	// Branches is whether the command can succeed without making every run.
	Branches  bool
	scripts   []scriptAt
	commands  [][]string
	variables []string
}

type scriptAt struct{ dir, name string }

// Runners lists each runner once.
func (t Trace) Runners() []string {
	var names []string
	for _, run := range t.Runs {
		if !slices.Contains(names, run.Runner) {
			names = append(names, run.Runner)
		}
	}
	return names
}

// Scripts lists those of the package in dir that the command runs.
func (t Trace) Scripts(dir string) (names []string) {
	for _, script := range t.scripts {
		if script.dir == dir {
			names = append(names, script.name)
		}
	}
	return names
}

// Dirs lists the folders whose packages' scripts run.
func (t Trace) Dirs() (dirs []string) {
	for _, script := range t.scripts {
		if !slices.Contains(dirs, script.dir) {
			dirs = append(dirs, script.dir)
		}
	}
	return dirs
}

// Commands lists the words of each simple command on the way, and as if they
// were one more, the variables that those set.
func (t Trace) Commands() [][]string { return append(slices.Clone(t.commands), t.variables) }

func (t Trace) starts(program string) bool {
	return slices.ContainsFunc(t.commands, func(argv []string) bool { return programName(argv[0]) == program })
}

// Follow traces argv, started in dir. It leaves out a runner that is asked for
// something other than tests, such as its version.
func Follow(tree *project.Tree, dir string, argv []string) Trace {
	return newPackages(tree).follow(path.Clean(dir), argv)
}

func (p *packages) follow(dir string, argv []string) Trace {
	f := follower{packages: p}
	f.command(dir, argv)
	return f.Trace
}

func (p *packages) followScript(m *manifest, name string) Trace {
	f := follower{packages: p}
	f.script(m.dir, name, nil, true)
	return f.Trace
}

type follower struct {
	*packages
	Trace
	depth, steps int
}

var (
	assignment = lazy.Regexp(`^` + shell.VariablePattern + `=`)
	// runnerEntry matches a runner's script, as it is given to node.
	runnerEntry  = lazy.Regexp(`(?:^|/)(?:\.bin/|jest(?:-cli)?/bin/|vitest/|mocha/bin/)_?(jest|vitest|mocha)(?:\.m?js)?$`)
	usesNodeTest = lazy.Regexp(`(?:from|require\(|import\(?)\s*['"]node:test['"]`)
	// wrappers run the command that follows their own options.
	wrappers = []string{"env", "cross-env", "c8", "nyc", "dotenv", "dotenvx", "env-cmd", "corepack", "exec", "time", "nice", "timeout", "xvfb-run"}
	wrapped  = slices.Concat(wrappers, []string{"node", "tsx", "npm", "npx", "pnpm", "yarn", "react-scripts", "run-s", "npm-run-all", jest, vitest, mocha, "_mocha"})
	// notTests are the arguments with which a runner runs no test.
	notTests = map[string][]string{
		jest:   {"--version", "-v", "--help", "-h", "--listTests", "--showConfig", "--clearCache", "--init", "--collectTests"},
		vitest: {"--version", "-v", "--help", "-h", "--clearCache", "--list-tags", "--listTags"},
		mocha:  {"--version", "-V", "--help", "-h", "--list-reporters", "--list-interfaces", "--dry-run"},
	}
	valuedNodeOptions = []string{
		"-r", "--require", "--import", "--loader", "--experimental-loader", "-C", "--conditions", "--env-file", "--env-file-if-exists",
		"--disable-warning", "--unhandled-rejections", "--experimental-config-file", "--tsconfig", "--run", "--test-reporter", "--test-reporter-destination",
		"--test-name-pattern", "--test-skip-pattern", "--test-concurrency", "--test-timeout", "--test-shard", "--test-isolation",
	}
)

func (f *follower) command(dir string, argv []string) {
	for len(argv) > 0 && assignment.MatchString(argv[0]) {
		f.variables, argv = append(f.variables, argv[0]), argv[1:]
	}
	if f.steps++; len(argv) == 0 || f.depth > maxDepth || f.steps > maxSteps {
		return
	}
	f.depth++
	defer func() { f.depth-- }()
	f.commands = append(f.commands, argv)

	switch program, args := programName(argv[0]), argv[1:]; program {
	case jest, vitest, mocha, "_mocha":
		f.runner(dir, strings.TrimPrefix(program, "_"), args)
	case "react-scripts", "craco", "react-app-rewired":
		if len(args) > 0 && args[0] == "test" {
			f.runner(dir, jest, args[1:])
		}
	case "node", "nodejs", "tsx":
		f.node(dir, args)
	case "sh", "bash", "cross-env-shell":
		if len(args) > 1 && strings.HasPrefix(args[0], "-") && strings.HasSuffix(args[0], "c") {
			f.shell(dir, args[1], nil)
		} else if program == "cross-env-shell" {
			f.shell(dir, strings.Join(args, " "), nil)
		}
	case "npx", "pnpx":
		_, rest := leadingOptions(args, "-p", "--package")
		f.command(dir, afterDashes(rest))
	case npm, pnpm, yarn:
		f.manager(dir, program, args)
	case "run-s", "run-p", "npm-run-all", "npm-run-all2", "concurrently":
		f.several(dir, program, args)
	case "turbo", "lerna", "nx":
		f.taskRunner(dir, args)
	default:
		start := slices.IndexFunc(args, func(word string) bool { return slices.Contains(wrapped, programName(word)) })
		if start >= 0 && slices.Contains(wrappers, program) {
			f.command(dir, args[start:])
		}
	}
}

func programName(word string) string {
	if match := runnerEntry.FindStringSubmatch(word); match != nil {
		return match[1]
	}
	name, _, _ := strings.Cut(path.Base(word), "@")
	return name
}

func (f *follower) runner(dir, name string, args []string) {
	otherVerb := name != jest && len(args) > 0 && hasAny(args[:1], "init", "list", "bench", "complete")
	if !otherVerb && !hasAny(args, notTests[name]...) {
		f.Runs = append(f.Runs, Run{Runner: name, dir: dir})
	}
}

func (f *follower) node(dir string, args []string) {
	options, rest := leadingOptions(args, valuedNodeOptions...)
	rest = afterDashes(rest)
	tests := false
	for _, option := range options {
		switch option[0] {
		case "-v", "--version", "-h", "--help", "-c", "--check", "-e", "--eval", "-p", "--print":
			return
		case "--run":
			f.script(dir, option[1], rest, false)
			return
		case "--test":
			tests = true
		}
	}
	switch {
	case tests:
		f.Runs = append(f.Runs, Run{Runner: nodeTest, dir: dir})
	case len(rest) == 0:
	case runnerEntry.MatchString(rest[0]):
		f.command(dir, rest)
	case f.declaresTests(path.Join(dir, rest[0])):
		f.Runs = append(f.Runs, Run{Runner: nodeTest, File: rest[0], dir: dir})
	}
}

// declaresTests is false for a program that starts tests with run(), since that
// has reporters of its own.
func (p *packages) declaresTests(file string) bool {
	text, _ := p.tree.Text(file) // an unreadable file declares none
	return usesNodeTest.MatchString(text) && !startsTests.MatchString(text)
}

var startsTests = lazy.Regexp(`\brun\b[^;]*?\}\s*(?:from|=\s*require\()\s*['"]node:test['"]|\btest\.run\(|node:test/reporters`)

// shell gives args to the script's last command, as package managers do.
func (f *follower) shell(dir, script string, args []string) {
	commands, branches := splitScript(script)
	f.Branches = f.Branches || branches
	for i, words := range commands {
		if i == len(commands)-1 {
			words = append(words, args...)
		}
		if len(words) == 2 && words[0] == "cd" {
			dir = path.Join(dir, words[1])
		}
		f.command(dir, words)
	}
}

// script follows a script of the nearest package, and reports whether it has one.
func (f *follower) script(dir, name string, args []string, withHooks bool) bool {
	pkg := f.nearest(dir)
	if pkg == nil || pkg.Scripts[name] == "" {
		return false
	}
	f.scripts = append(f.scripts, scriptAt{pkg.dir, name})
	if withHooks {
		f.shell(pkg.dir, pkg.Scripts["pre"+name], nil)
	}
	f.shell(pkg.dir, pkg.Scripts[name], args)
	if withHooks {
		f.shell(pkg.dir, pkg.Scripts["post"+name], nil)
	}
	return true
}
