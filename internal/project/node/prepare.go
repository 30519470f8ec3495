package node

import (
	"slices"
	"strings"

	"crosscheck/internal/lazy"
	"crosscheck/internal/loose"
	"crosscheck/internal/shell"
)

// lifecycle are the scripts that an install runs for the project's own packages.
var lifecycle = []string{"preinstall", "install", "postinstall", "prepare"}

var (
	// needless matches a step that makes nothing that tests need, or that set-up has done.
	needless = lazy.Regexp(`husky|git-?hooks|lefthook|patch-package|only-allow|^(is-ci|pinst|git|echo|true|exit|test|\[|npm|npx|pnpm|yarn)( |$)`)
	// noGitHooks keeps the usual installers of git hooks from failing, since a job has no .git.
	noGitHooks = "HUSKY=0 LEFTHOOK=0 SKIP_INSTALL_SIMPLE_GIT_HOOKS=1"
)

// A preparation does in a job, on the changed source, what an install does on a
// developer's machine, and builds the packages that cannot be imported until then.
type preparation struct {
	*detection
	setup *setup
	// aliased is whether the runner's settings may map packages to their source.
	aliased bool
	// done are the scripts that have a line, or that the test command runs anyway.
	done    []scriptAt
	visited map[*manifest]bool
	lines   []string
}

func (d *detection) prepare(m *manifest, s *setup, chosen testCommand) []string {
	p := preparation{detection: d, setup: s, done: slices.Clone(chosen.trace.scripts), visited: map[*manifest]bool{nil: true}}
	root := s.workspace.root
	p.aliased = d.hasAliases(m) || d.hasAliases(root)
	p.refreshCopies()
	if m != root && !p.delegatesLifecycle(root) {
		p.runLifecycle(root, false)
	}
	for _, dir := range slices.Concat(s.workspace.overriddenPaths(), d.localDependencies(root, "devDependencies")) {
		p.visit(d.in(dir), true)
	}
	if m == root && chosen.argv != nil {
		for _, member := range s.workspace.members {
			p.visitDependencies(member)
		}
		for _, member := range s.workspace.members {
			p.visit(member, false)
		}
	}
	// The root's test script may build everything before it tests the members.
	rootBuilds := slices.ContainsFunc(s.commands[root].trace.scripts, func(script scriptAt) bool {
		return script.name == "build" && (script.dir == m.dir || script.dir == root.dir)
	})
	p.visit(m, m != root && rootBuilds)
	return p.lines
}

func (p *preparation) visitDependencies(m *manifest) {
	for _, dir := range p.localDependencies(m) {
		p.visit(p.in(dir), true)
	}
}

// visit prepares m after its dependencies. imported is whether tests reach it
// through its entry point.
func (p *preparation) visit(m *manifest, imported bool) {
	if p.visited[m] {
		return
	}
	p.visited[m] = true
	p.visitDependencies(m)

	unbuilt := p.lacksEntry(m)
	built := p.runLifecycle(m, unbuilt)
	if unbuilt && imported && !built {
		// With aliases the tests may never need the build, so the root's, of everything, is spared.
		if m.Scripts["build"] != "" || p.aliased {
			p.run(m, "build", !p.aliased)
		} else {
			p.run(p.workspaceOf(m).root, "build", true)
		}
	}
	// A package manager does this as it links a program.
	for _, bin := range m.bins() {
		if len(p.setup.locals) > 1 {
			p.add("chmod +x " + shell.Quote(inWorkDir(bin)) + " 2>/dev/null || true")
		}
	}
}

// runLifecycle reports whether it runs a prepare script. That must succeed if
// required. Otherwise a failure is left to the tests, since such scripts often
// want a network or git for something that tests do not need.
func (p *preparation) runLifecycle(m *manifest, required bool) (prepared bool) {
	for _, name := range lifecycle {
		hookOfInstall := (name == "preinstall" || name == "postinstall") && m.Scripts["install"] != ""
		makesSomething := slices.ContainsFunc(p.followScript(m, name).commands, func(argv []string) bool {
			return !needless.MatchString(strings.Join(argv, " "))
		})
		if makesSomething && !hookOfInstall {
			prepared = name == "prepare"
			p.run(m, name, required && prepared)
		}
	}
	return prepared
}

// delegatesLifecycle is whether the root's scripts work on every member, when one
// member's tests need only those that it depends on.
func (p *preparation) delegatesLifecycle(root *manifest) bool {
	return slices.ContainsFunc(lifecycle, func(name string) bool {
		return slices.ContainsFunc(p.followScript(root, name).scripts, func(script scriptAt) bool { return script.dir != root.dir })
	})
}

func (p *preparation) run(m *manifest, script string, required bool) {
	if m.Scripts[script] == "" || slices.Contains(p.done, scriptAt{m.dir, script}) {
		return
	}
	p.done = append(p.done, scriptAt{m.dir, script})
	tool := p.setup.manager.name
	if p.setup.workspace.byDir[m.dir] == nil {
		tool = npm
	}
	line := inFolder(m.dir, noGitHooks+" "+tool+" run "+script)
	if !required {
		line += " || echo " + shell.Quote("crosscheck: going on, though the "+script+" script of "+m.file()+" failed") + " >&2"
	}
	p.add(line)
	p.refreshCopies()
}

func (p *preparation) refreshCopies() {
	if p.setup.copies {
		p.add(toolCommand("copies.cjs", "refresh"))
	}
}

func (p *preparation) add(line string) { p.lines = append(p.lines, line) }

var aliasSetting = lazy.Regexp(`\b(alias|moduleNameMapper|tsconfigPaths|conditions)\b`)

func (p *packages) hasAliases(m *manifest) bool {
	return loose.At(m.fields, "jest", "moduleNameMapper") != nil || slices.ContainsFunc(settingsFiles, func(base string) bool {
		content, _ := p.tree.Text(m.join(base)) // an unreadable file has none
		return aliasSetting.MatchString(content)
	})
}

// lacksEntry is whether the tree lacks a file that m offers to other packages.
func (p *packages) lacksEntry(m *manifest) bool {
	return slices.ContainsFunc(loose.Leaves(m.fields["main"], m.fields["exports"], m.fields["bin"]), func(entry string) bool {
		if fixed, _, wild := strings.Cut(entry, "*"); wild {
			return len(p.tree.Under(m.join(fixed[:strings.LastIndex(fixed, "/")+1]))) == 0
		}
		file := m.join(entry)
		return !p.tree.Has(file) && !p.tree.Has(file+".js") && len(p.tree.Under(file)) == 0
	})
}
