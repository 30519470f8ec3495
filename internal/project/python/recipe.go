package python

import (
	"cmp"
	"embed"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"crosscheck/internal/jsondoc"
	"crosscheck/internal/project"
	"crosscheck/internal/shell"
)

//go:embed scripts/*.py scripts/*.sh
var scripts embed.FS

const (
	venvDir = "/sandbox/venv"
	// orderFile tells crosscheck_setup.py what to install.
	orderFile = "crosscheck-install.json"
	// A shell remembers where it found python3 before there was a venv.
	forgetPaths = "hash -r"
)

var tools = project.ToolsIn(scripts, "")

func runTool(name, argument string) string {
	return fmt.Sprintf("%s %s/%s %s", interpreter, project.ToolsDir, name, argument)
}

// An order is what set-up installs, in lines for pip.
type order struct {
	Options []string `json:"options,omitempty"`
	// Locked is installed first, as it stands. Requirements then add what is
	// lacking, within Constraints.
	Locked       []string `json:"locked,omitempty"`
	Requirements []string `json:"requirements,omitempty"`
	Constraints  []string `json:"constraints,omitempty"`
	// Build holds the requirements of each build back end.
	Build [][]string `json:"build,omitempty"`
	// Own names the packages that jobs install from the tree.
	Own []string `json:"own,omitempty"`
}

// readLock returns what the lock has for the selections, and the versions to keep to.
func (n *needs) readLock(manager, python string) (locked, pins []requirement) {
	var err error
	if manager == uv {
		locked, err = readUVLock(n.tree, n.root.dir, n.selections)
		pins = locked
	} else {
		locked, pins, err = readPoetryLock(n.tree, n.root.dir, cmp.Or(python, defaultPython), append([]string{"main"}, n.groupsOf(n.root)...))
	}
	n.fail(err)
	return locked, pins
}

func (n *needs) order(locked, pins []requirement) order {
	isLocked := map[string]requirement{}
	for _, r := range locked {
		isLocked[r.name] = r
	}
	var open []requirement
	for _, r := range n.remote {
		// pip would undo an override, and fetch a URL again.
		held, isHeld := isLocked[r.name]
		switch {
		case len(r.hashes) > 0:
			locked, pins = append(slices.Clip(locked), r), append(slices.Clip(pins), r)
		case !isHeld || held.url == "" && len(n.root.uv().Overrides) == 0:
			open = append(open, r)
		}
	}
	var constraints []requirement
	for _, r := range slices.Concat(n.constraints, pins) {
		if r.specifier != "" {
			constraints = append(constraints, requirement{name: r.name, specifier: r.specifier, marker: r.marker})
		}
	}
	o := order{Options: n.options, Locked: lines(locked), Requirements: lines(open), Constraints: lines(constraints)}
	for _, m := range n.manifests() {
		if m.isPackage() && m.name != "" {
			o.Own = append(o.Own, m.name)
		}
		if build := m.buildOrder(); m.isPackage() && len(build) > 0 && !slices.ContainsFunc(o.Build, func(known []string) bool { return slices.Equal(known, build) }) {
			o.Build = append(o.Build, build)
		}
	}
	return o
}

// recipe is empty, and needs no set-up, if paths alone will do.
func (n *needs) recipe(o order, python string, hasLauncher bool) project.Recipe {
	recipe := project.Recipe{
		Language: project.Python, Version: python, Dir: n.root.dir, Files: maps.Clone(n.files),
		// For the commands of a project that sets itself up.
		Env: map[string]string{"PIP_BREAK_SYSTEM_PACKAGES": "1"},
	}
	needsSetup := len(o.Locked)+len(o.Requirements) > 0 || slices.ContainsFunc(o.Options, func(line string) bool { return strings.HasPrefix(line, "--requirement") })
	needsVenv := hasLauncher
	for _, m := range n.manifests() {
		if m.isPackage() {
			needsVenv, needsSetup = true, needsSetup || !m.isPlain()
		}
		if m.file != "" && m.problem == nil {
			recipe.Files[m.at(pyprojectFile)] = textFile(m.outline())
			recipe.Files[m.at(outlineBackend+".py")] = textFile(tools[outlineBackend+".py"])
		}
	}
	if needsSetup = needsSetup || n.problem != nil; !needsSetup && !needsVenv {
		recipe.Files = nil
		return recipe
	}
	recipe.Tools, recipe.Path = maps.Clone(tools), []string{venvDir + "/bin"}
	delete(recipe.Tools, outlineBackend+".py")
	if needsSetup {
		recipe.Files[n.root.at(orderFile)] = textFile(string(jsondoc.Indent(o)))
		recipe.Env["VIRTUAL_ENV"], recipe.Env["UV_PROJECT_ENVIRONMENT"] = venvDir, venvDir
		recipe.Before = []string{runTool("crosscheck_setup.py", "begin"), forgetPaths}
		recipe.Install = []string{runTool("crosscheck_setup.py", "install")}
		recipe.After = []string{runTool("crosscheck_setup.py", "finish "+shell.Quote(path.Join(project.WorkDir, n.root.at(orderFile))))}
	}
	return recipe
}

const outlineBackend = "crosscheck_outline"

// outline is the manifest as set-up sees it: its dependencies, and a back end
// that needs no source, so that a project's own "pip install -e .[test]" works.
// Its version is above any minimum that another package asks of it.
// Each value is JSON on one line, for a Python that cannot read TOML.
func (m *manifest) outline() string {
	text := fmt.Sprintf("[build-system]\nrequires = []\nbuild-backend = %q\nbackend-path = [\".\"]\n", outlineBackend)
	text += fmt.Sprintf("\n[project]\nname = %s\nversion = \"999\"\ndependencies = %s\n", jsondoc.Encode(cmp.Or(m.name, "project")), jsondoc.Encode(lines(m.dependencies)))
	addTable := func(title string, table map[string][]requirement) {
		text += "\n[" + title + "]\n"
		for _, name := range sortedKeys(table) {
			text += fmt.Sprintf("%s = %s\n", jsondoc.Encode(name), jsondoc.Encode(lines(table[name])))
		}
	}
	addTable("project.optional-dependencies", m.extras)
	addTable("dependency-groups", m.groups)
	return text
}
