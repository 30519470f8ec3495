package node

import (
	"cmp"
	"embed"
	"maps"
	"path"
	"slices"
	"strings"

	"crosscheck/internal/loose"
	"crosscheck/internal/patch"
	"crosscheck/internal/project"
	"crosscheck/internal/shell"
)

//go:embed tools
var tools embed.FS

// toolPrefix keeps the tools' names apart from those of a runner's session.
const toolPrefix = "install-"

// A setup is what the packages of one workspace share.
type setup struct {
	*packages
	workspace *workspace
	manager   manager
	toolchain toolchain
	commands  map[*manifest]testCommand
	recipe    project.Recipe
	problem   error
	detected  []string

	// roots are the workspaces to install: this one, and those that it links to.
	roots []installRoot
	// locals are the manifests that an install reads. The value is whether some
	// dependency names it by its path.
	locals map[*manifest]bool
	// linked are the folders that dependencies name by path, other than members.
	linked []string
	// copies is whether the manager may install a copy of the project's own source.
	copies bool
	// packed are the folders that Yarn installs from an archive of its own making.
	packed []string
	// governing are the files that bear on every member.
	governing []string
}

type installRoot struct {
	*workspace
	manager manager
}

func (d *detection) setupOf(ws *workspace) *setup {
	if s := d.setups[ws]; s != nil {
		return s
	}
	s := &setup{packages: d.packages, workspace: ws, locals: map[*manifest]bool{}}
	d.setups[ws] = s
	var err error
	s.toolchain, err = d.chooseToolchain(ws)
	s.fail(err)
	s.recipe = project.Recipe{Language: project.Node, Version: s.toolchain.version}
	if s.toolchain.from != "" {
		s.detected = append(s.detected, "Node "+cmp.Or(s.toolchain.version, project.DefaultVersions[project.Node])+", from "+s.toolchain.from)
	}

	tool, unclear := d.chooseManager(ws, d.choices.Managers)
	given := d.givenCommands(ws)
	if d.needsInstall(ws, tool, given) {
		s.manager = tool
		s.fail(unclear)
		s.detected = append(s.detected, strings.TrimSpace(tool.name+" "+tool.version)+", from "+tool.from)
		s.install(d.choices.Managers)
	} else {
		s.manager = manager{name: npm}
		s.fail(cmp.Or(ws.root.problem, ws.problem))
	}
	s.installUnlisted(given)
	s.commands = d.chooseCommands(ws, s.manager)
	if len(d.hosted[ws]) > 1 {
		s.governing = slices.Concat(d.rootParts(ws), s.sharedInputs())
	}
	return s
}

func (s *setup) fail(err error) { s.problem = cmp.Or(s.problem, err) }

func (d *detection) givenCommands(ws *workspace) (traces []Trace) {
	for _, dir := range slices.Sorted(maps.Keys(d.choices.Cmds)) {
		if m := cmp.Or(d.nearest(dir), d.modules["."]); m != nil && d.hostOf(m) == ws {
			traces = append(traces, d.follow(dir, d.choices.Cmds[dir]))
		}
	}
	return traces
}

// needsInstall is also true where only the package manager is lacking.
func (d *detection) needsInstall(ws *workspace, tool manager, given []Trace) bool {
	if len(ws.members) > 0 || ws.root.hasDependencies() {
		return true
	}
	traces := append(slices.Clone(given), d.followScript(ws.root, "test"), d.followScript(ws.root, "prepare"))
	return tool.name != npm && slices.ContainsFunc(traces, func(t Trace) bool { return t.starts(tool.name) })
}

func (s *setup) install(choices []string) {
	s.begin()
	s.recipe.Files = map[string]patch.File{}
	s.addRoot(installRoot{s.workspace, s.manager}, choices)
	s.addManifests()
	for _, root := range slices.Backward(s.roots) {
		s.addSettings(root)
		s.addLock(root)
		s.addCommands(root)
	}
	if s.copies {
		s.recipe.After = append(s.recipe.After, toolCommand("copies.cjs", append([]string{"record"}, s.packed...)...))
	}
	// Last on PATH, so that a dependency on npm does not replace the image's.
	bin := inWorkDir(s.workspace.root.join("node_modules/.bin"))
	s.recipe.After = append(s.recipe.After, "printf '%s\\n' "+shell.Quote(`export PATH="$PATH":`+shell.Quote(bin))+" >>"+project.InstallDir+"/profile")
}

func (s *setup) begin() {
	s.recipe.Dir, s.recipe.Tools = s.workspace.root.dir, project.ToolsIn(tools, toolPrefix)
	s.recipe.Path = []string{project.InstallDir + "/node/bin"}
	s.recipe.Before = []string{". " + project.ToolsDir + "/" + toolPrefix + "env.sh"}
}

func (s *setup) addCommands(root installRoot) {
	tool := root.manager
	lock := ""
	if tool.lock != "" {
		lock = project.Relative(root.root.dir, tool.lock)
	}
	dirs := []string{"."}
	for _, m := range root.members {
		dirs = append(dirs, project.Relative(root.root.dir, m.dir))
	}
	baked := toolCommand("baked.cjs", slices.Concat([]string{tool.name, lock}, dirs)...)

	kind := tool.name
	if tool.berry() {
		kind = "berry"
		// Plug'n'Play reads packages from there, in jobs too.
		s.recipe.Env = map[string]string{"YARN_GLOBAL_FOLDER": project.InstallDir + "/yarn"}
	}
	before := []string{"configure_" + kind}
	if tool.name == pnpm && !tool.pinned && !s.hasBuildPolicy(root) {
		before = append(before, "allow_pnpm_builds")
	}
	if tool.version != "" && (root.workspace == s.workspace || tool.name != s.manager.name) {
		before = append(before, toolCommand("manager.cjs", slices.Concat([]string{tool.name, tool.version, s.yarnPath(root), lock}, dirs)...))
	}
	if lock != "" && !tool.berry() {
		before = append(before, toolCommand("mirror.cjs", lock))
	}
	install := tool.install()
	if !tool.berry() { // which runs nothing that it did not install itself
		install = baked + " || " + install
	}
	if root.workspace == s.workspace {
		s.recipe.Before, s.recipe.Install = append(s.recipe.Before, before...), append(s.recipe.Install, install)
	} else {
		s.recipe.Install = append(s.recipe.Install, inFolder(root.root.dir, strings.Join(append(before, "{ "+install+"; }"), " && ")))
	}
	for _, m := range root.all() {
		s.addPatchPackage(root, m)
	}
}

// hasBuildPolicy is whether the project says which dependencies may run scripts.
// One that does not, and pins no pnpm, may date from when all could.
func (s *setup) hasBuildPolicy(root installRoot) bool {
	return slices.ContainsFunc([]string{
		"onlyBuiltDependencies", "onlyBuiltDependenciesFile", "neverBuiltDependencies", "ignoredBuiltDependencies", "allowBuilds", "dangerouslyAllowAllBuilds",
	}, func(key string) bool {
		return root.settings[key] != nil || loose.At(root.root.fields, "pnpm", key) != nil
	})
}

// installUnlisted installs a runner that a given command starts and no manifest
// lists. It goes above the tree, where Node looks last.
func (s *setup) installUnlisted(given []Trace) {
	for _, name := range []string{jest, mocha, vitest} {
		listed := slices.ContainsFunc(s.workspace.all(), func(m *manifest) bool { return m.dependsOn(name) })
		if listed || !slices.ContainsFunc(given, func(t Trace) bool { return len(t.scripts) == 0 && t.starts(name) }) {
			continue
		}
		if s.recipe.Tools == nil {
			s.begin()
		}
		s.recipe.Install = append(s.recipe.Install, "install_unlisted "+name)
	}
}

func (s *setup) jobEnv() map[string]string {
	// With no network, a package manager should give up at once.
	env := map[string]string{"npm_config_fetch_retries": "0", "npm_config_update_notifier": "false"}
	switch {
	case s.manager.name == pnpm:
		// pnpm would otherwise install again, as the manifests are not those that it saw.
		env["pnpm_config_verify_deps_before_run"], env["pnpm_config_pm_on_fail"] = "false", "ignore"
		env["npm_config_verify_deps_before_run"], env["npm_config_manage_package_manager_versions"] = "false", "false"
	case s.manager.berry():
		env["YARN_ENABLE_TELEMETRY"], env["YARN_ENABLE_NETWORK"] = "0", "0"
	}
	return env
}

func inWorkDir(name string) string { return path.Join(project.WorkDir, name) }

func inFolder(dir, command string) string {
	return "(cd " + shell.Quote(inWorkDir(dir)) + " && " + command + ")"
}

func toolCommand(name string, args ...string) string {
	return "node " + project.ToolsDir + "/" + toolPrefix + name + " " + shell.Join(args...)
}
