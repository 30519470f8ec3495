package node

import (
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"crosscheck/internal/lazy"
	"crosscheck/internal/loose"
)

// otherSetting matches the keys of a package manager's settings that are for
// publishing, adding packages or output. Any other may bear on an install.
var otherSetting = lazy.Regexp(`(?i)^(save-?(exact|prefix)?|defaultSemverRangePrefix|catalogMode|fund|audit(-level)?|progress|loglevel|color|update-?notifier|` +
	`init[-.].*|message|(sign-)?git-tag(-version)?|tag-version-prefix|access|provenance|npmPublish.*|git-?checks|enableTelemetry|enableColors|logFilters|changeset.*)$`)

func (s *setup) addSettings(root installRoot) {
	top := root.root
	s.addText(top.join(".npmrc"), cutINI)
	switch tool := root.manager; {
	case tool.name == pnpm:
		s.addPNPMSettings(root)
	case tool.berry():
		settings := s.addYAML(top.join(".yarnrc.yml"))
		for _, name := range loose.Leaves(settings["yarnPath"], settings["plugins"]) {
			s.addFile(top.join(name))
		}
		for _, spec := range loose.Leaves(top.fields["resolutions"], settings["catalog"], settings["catalogs"]) {
			s.addPatch(root, top, spec)
		}
	case tool.name == yarn:
		s.addText(top.join(".yarnrc"), cutINI)
		s.addFile(top.join(".yarnclean"))
		yarnrc, _ := s.tree.Text(top.join(".yarnrc")) // reported just above
		s.addFile(top.join(submatch(classicPath, yarnrc)))
		if mirror := submatch(offlineMirror, yarnrc); mirror != "" && top.join(mirror) != top.dir {
			s.addFolder(top.join(mirror))
		}
	}
}

var (
	classicPath   = lazy.Regexp(`(?m)^"?yarn-path"? +"?([^"\n]+)`)
	offlineMirror = lazy.Regexp(`(?m)^"?yarn-offline-mirror"? +"?([^"\n]+)`)
)

func (s *setup) addPNPMSettings(root installRoot) {
	top := root.root
	settings := s.addYAML(top.join(pnpmWorkspaceFile))
	for _, from := range []any{settings, top.fields["pnpm"]} {
		for _, name := range loose.Leaves(loose.At(from, "patchedDependencies"), loose.At(from, "pnpmfile"), loose.At(from, "onlyBuiltDependenciesFile")) {
			s.addFile(top.join(name))
		}
	}
	for _, name := range []string{".pnpmfile.cjs", ".pnpmfile.mjs"} {
		s.addFile(top.join(name))
	}
	for _, member := range root.members {
		s.addText(member.join(".npmrc"), cutINI)
		s.addFile(member.join("pnpm-lock.yaml")) // where the lock file is not shared
	}
}

// addYAML adds a file of settings with its keys sorted, and returns them.
func (s *setup) addYAML(name string) object {
	if !s.tree.Has(name) {
		return nil
	}
	settings, err := readYAML(s.tree, name)
	s.fail(err)
	maps.DeleteFunc(settings, func(key string, _ any) bool { return otherSetting.MatchString(key) })
	data, err := yaml.Marshal(settings)
	s.fail(err)
	s.put(name, data)
	return settings
}

// yarnPath returns the release of Yarn that the project carries, or "".
func (s *setup) yarnPath(root installRoot) string {
	settings, _ := readYAML(s.tree, root.root.join(".yarnrc.yml")) // addSettings reports a broken one
	if name := root.root.join(loose.Text(settings, "yarnPath")); root.manager.berry() && s.tree.Has(name) {
		return inWorkDir(name)
	}
	return ""
}

// cutINI sorts by key, and keeps the order of a key's own lines.
func cutINI(content string) string {
	key := func(line string) string { return line[:strings.IndexAny(line+"=", "= ")] }
	var lines []string
	for line := range strings.Lines(content) {
		line = strings.TrimSpace(line)
		if name, value, found := strings.Cut(line, "="); found && !strings.Contains(strings.TrimSpace(name), " ") {
			line = strings.TrimSpace(name) + "=" + strings.TrimSpace(value)
		}
		if line != "" && line[0] != '#' && line[0] != ';' && !otherSetting.MatchString(key(line)) {
			lines = append(lines, line+"\n")
		}
	}
	slices.SortStableFunc(lines, func(a, b string) int { return strings.Compare(key(a), key(b)) })
	return strings.Join(lines, "")
}
