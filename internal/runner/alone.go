package runner

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"crosscheck/internal/lazy"
	"crosscheck/internal/patch"
	"crosscheck/internal/project"
	"crosscheck/internal/project/node"
)

var (
	pythonTestFileName = lazy.Regexp(`^(test\w*|\w+_tests?)\.py$`)
	nodeTestName       = lazy.Regexp(`([._-](test|spec)|(^|/)(test-[^/]*|(tests?|specs?|__tests__)/.*))\.[cm]?[jt]sx?$`)
	declaresInNode     = lazy.Regexp(`(?m)^\s*(await )?(describe|it|test|suite)(\.\w+)*\(`)

	// pytestChoosing are the options that choose tests, and pytestPaths those whose value may be a path.
	pytestChoosing = strings.Fields("-k -m --deselect --maxfail")
	pytestPaths    = strings.Fields("-c --config-file --rootdir --confcutdir --basetemp --ignore --cov --cov-config -p --ds --junitxml --junit-xml")
)

// IsTestFile reports whether a Go, Python or Node runner would take a file for tests by its name.
func IsTestFile(name string) bool {
	return isGoTestFile(name) || pythonTestFileName.MatchString(path.Base(name)) || nodeTestName.MatchString(name)
}

// Alone turns cmd into a command for the tests of one file in the tree, and keeps
// its other settings. If cmd is no known runner of that language, the toolchain's
// own stands in. Other tests may still run, unless the files in idle are emptied.
func Alone(cmd []string, dir string, tree patch.Tree, file string) (alone, idle []string) {
	c := splitCommand(cmd, dir, tree)
	switch project.SourceLanguage(file) {
	case project.Go:
		return c.with(c.goAlone(file)...), nil
	case project.Python:
		return c.with(c.pythonAlone(file)...), nil
	}
	for _, name := range tree.Paths() {
		if name != file && project.Within(dir, name) && nodeTestName.MatchString(name) && !project.IsForeign(name) {
			if other, _ := tree.Read(name); declaresInNode.Match(other.Data) {
				idle = append(idle, name)
			}
		}
	}
	return c.with(c.nodeAlone(file)...), idle
}

// pathFrom cannot be taken for an option or an import path.
func pathFrom(dir, name string) string {
	rel := project.Relative(dir, name)
	if rel == "." || strings.HasPrefix(rel, "../") {
		return rel
	}
	return "./" + rel
}

func (c command) goAlone(file string) []string {
	program := c.argv[0]
	args, isTest := parseGoTest(c.argv[1:])
	if c.program() != "go" || !isTest || args.runsNoTests() {
		program, args = "go", goTestArgs{}
	}
	source, _ := c.tree.Read(file) // the build reports an unreadable one
	argv := slices.Concat([]string{program, "test"}, args.chdir, args.loading)
	for _, name := range []string{"exec", "gcflags", "ldflags", "short", "vet"} {
		if value, given := args.flags[name]; given {
			argv = append(argv, "-"+name+"="+value)
		}
	}
	tests := strings.Join(parseGoFile(file, source.Data).tests, "|")
	return append(argv, "-run=^("+tests+")$", pathFrom(project.Locate(c.dir, args.flags["C"]), path.Dir(file)))
}

func (c command) pythonAlone(file string) []string {
	// upTo splits the command after the first word that names one of the programs.
	upTo := func(isProgram func(string) bool) (head, rest []string) {
		i := slices.IndexFunc(c.argv, func(word string) bool { return isProgram(strings.TrimPrefix(path.Base(word), "-m")) })
		for i > 0 && i+1 < len(c.argv) && slices.Contains(uvValued, c.argv[i-1]) { // uv run --with pytest pytest
			next := slices.IndexFunc(c.argv[i+1:], func(word string) bool { return isProgram(path.Base(word)) })
			if next < 0 {
				break
			}
			i += 1 + next
		}
		return slices.Clone(c.argv[:i+1]), c.argv[i+1:]
	}
	switch c.pythonRunner(c.argv) {
	case pytestRunner:
		head, rest := upTo(pytestProgram.MatchString)
		return slices.Concat(head, c.pytestSettings(rest), []string{"--maxfail=0", pathFrom(c.dir, file)})
	case djangoRunner:
		head, rest := upTo(func(word string) bool { return word == "test" })
		if len(head) == 0 {
			return c.argv // a script of the project's, whose arguments are unknown
		}
		if settings := optionValue(rest, "--settings"); settings != "" {
			head = append(head, "--settings="+settings)
		}
		return append(head, "--pattern="+path.Base(file), pathFrom(c.dir, path.Dir(file))+"/")
	case unittestRunner:
		if head, rest := upTo(func(word string) bool { return word == "unittest" }); len(head) > 0 {
			return append(head, c.discovery(file, rest)...)
		}
	}
	return append([]string{"python3", "-m", "unittest"}, c.discovery(file, nil)...)
}

// pytestSettings drops the arguments that choose tests.
func (c command) pytestSettings(args []string) (kept []string) {
	tree := project.NewTree(c.tree)
	for ; len(args) > 0; args = args[1:] {
		word := args[0]
		option, _, joined := strings.Cut(word, "=")
		target, _, _ := strings.Cut(word, "::")
		target = project.Locate(c.dir, target)
		switch {
		case slices.Contains(pytestChoosing, option):
			if !joined && len(args) > 1 {
				args = args[1:]
			}
		case slices.Contains(pytestPaths, word) && len(args) > 1:
			kept, args = append(kept, args[:2]...), args[1:]
		case word != "--" && !tree.Has(target) && len(tree.Under(target)) == 0:
			kept = append(kept, word)
		}
	}
	return kept
}

// discovery starts where the project's own does, if that leads to the file. It goes only into packages.
func (c command) discovery(file string, args []string) []string {
	tree, start := project.NewTree(c.tree), path.Dir(file)
	own := project.Locate(c.dir, optionValue(args, "-s", "--start-directory"))
	for start != own && start != c.dir && tree.Has(path.Join(start, "__init__.py")) {
		start = path.Dir(start)
	}
	argv := []string{"discover", "-s", pathFrom(c.dir, start), "-p", path.Base(file)}
	if top := optionValue(args, "-t", "--top-level-directory"); top != "" && start == own {
		argv = append(argv, "-t", top)
	}
	return argv
}

func optionValue(args []string, names ...string) string {
	for i, word := range args {
		if option, value, joined := strings.Cut(word, "="); slices.Contains(names, option) && (joined || i+1 < len(args)) {
			return cmp.Or(value, args[min(i+1, len(args)-1)])
		}
	}
	return ""
}

// nodeAlone keeps the project's script, for what it builds and sets first.
func (c command) nodeAlone(file string) []string {
	whole := path.Join(workDir, file) // a script may start in any folder
	tree := project.NewTree(c.tree)
	runs := node.Follow(tree, c.dir, c.argv).Runs
	if len(runs) == 0 || runs[0].File != "" {
		return []string{"node", "--test", whole}
	}
	argv := slices.Clone(c.argv)
	if (c.program() == "npm" || slices.Contains(argv, "--run") && c.program() == "node") && !slices.Contains(argv, "--") {
		argv = append(argv, "--")
	}
	argv = append(argv, whole)
	commands := node.Follow(tree, c.dir, argv).Commands()
	for _, words := range slices.Backward(commands) {
		if slices.Contains(words, whole) && len(node.Follow(tree, c.dir, words).Runs) == 0 {
			return c.argv // the script ends with another program, which would get the file
		}
	}
	return argv
}
