package python

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"crosscheck/internal/lazy"
	"crosscheck/internal/loose"
	"crosscheck/internal/pyini"
)

var (
	importsSetup     = lazy.Regexp(`\b(setuptools|distutils|skbuild)\b`)
	requirementsName = lazy.Regexp(`["']([\w./-]*requirements[\w./-]*\.(?:txt|in))["']`)
	notForRunning    = lazy.Regexp(`test|dev|doc|lint`)
)

// readINI returns a table for each section. A value keeps its lines.
func (m *manifest) readINI(name string) map[string]any {
	text, err := m.tree.Text(m.at(name))
	m.fail(err)
	sections := map[string]any{}
	for _, section := range pyini.Parse(text) {
		table := map[string]any{}
		for _, entry := range section.Entries {
			table[entry.Key] = entry.Value
		}
		sections[section.Title] = table
	}
	return sections
}

func (m *manifest) readSetupCfg() {
	sections := m.readINI("setup.cfg")
	options, _ := sections["options"].(map[string]any)
	if options == nil && loose.At(sections, "metadata", "name") == nil {
		return
	}
	arguments := map[string]any{
		"name": loose.At(sections, "metadata", "name"), "version": loose.At(sections, "metadata", "version"),
		"extras_require": sections["options.extras_require"], "entry_points": sections["options.entry_points"],
	}
	for _, key := range sortedKeys(options) {
		arguments[strings.ReplaceAll(key, "-", "_")] = options[key]
	}
	arguments["package_dir"] = map[string]any{"": assignments(arguments["package_dir"])[""]}
	m.takeSetupArguments("setup.cfg", arguments)
}

func (m *manifest) readSetupPy() {
	text, err := m.tree.Text(m.at("setup.py"))
	m.fail(err)
	if !importsSetup.MatchString(text) {
		return
	}
	arguments, isWhole := setupArguments(text)
	m.takeSetupArguments("setup.py", arguments)
	if m.leavesOpen("dependencies") && (isComputed(arguments["install_requires"]) || !isWhole && strings.Contains(text, "install_requires")) {
		var mentioned []string
		for _, match := range requirementsName.FindAllStringSubmatch(text, -1) {
			mentioned = append(mentioned, match[1])
		}
		m.guessDependencies(m.at("setup.py"), slices.DeleteFunc(mentioned, notForRunning.MatchString))
	}
	if m.leavesOpen("optional-dependencies") && isComputed(arguments["extras_require"]) {
		m.notes = append(m.notes, fmt.Sprintf("%s computes some extras, which are not installed", m.at("setup.py")))
	}
}

// takeSetupArguments reads the arguments of setup(), as either file gives them.
func (m *manifest) takeSetupArguments(file string, arguments map[string]any) {
	m.file = cmp.Or(m.file, m.at(file))
	m.useSetuptools()
	list := func(value any) []requirement {
		text := textAt(value)
		if names, isFile := strings.CutPrefix(strings.TrimSpace(text), "file:"); isFile {
			return m.parseFiles(commaList(strings.ReplaceAll(names, "\n", ",")))
		}
		return m.parse(file, logicalLines(text))
	}
	m.name = cmp.Or(m.name, normalName(textAt(arguments, "name")))
	m.version = cmp.Or(m.version, releasePart.FindString(textAt(arguments, "version")))
	m.python = cmp.Or(m.python, textAt(arguments, "python_requires"))
	m.roots = append(m.roots, stringsIn(loose.At(arguments, "package_dir", ""))...)
	m.buildRequires = append(m.buildRequires, list(arguments["setup_requires"])...)
	if tests := list(arguments["tests_require"]); len(tests) > 0 {
		m.groups["test"] = append(m.groups["test"], tests...)
	}
	if m.leavesOpen("dependencies") {
		m.dependencies = append(m.dependencies, list(arguments["install_requires"])...)
	}
	extras, _ := arguments["extras_require"].(map[string]any)
	for _, key := range sortedKeys(extras) {
		extra, marker, _ := strings.Cut(key, ":")
		for _, r := range list(extras[key]) {
			if r.marker = joinMarkers("and", r.marker, marker); extra == "" {
				m.dependencies = append(m.dependencies, r)
			} else {
				m.extras[normalName(extra)] = append(m.extras[normalName(extra)], r)
			}
		}
	}
	groups, _ := arguments["entry_points"].(map[string]any)
	for group, points := range groups {
		m.addEntryPoints(group, assignments(points))
	}
}

// assignments reads lines such as "name = value".
func assignments(value any) map[string]string {
	all := map[string]string{}
	for line := range strings.Lines(textAt(value)) {
		if name, value, found := strings.Cut(line, "="); found {
			all[strings.TrimSpace(name)] = strings.TrimSpace(value)
		}
	}
	return all
}
