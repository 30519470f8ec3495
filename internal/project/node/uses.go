package node

import (
	"path"
	"slices"
	"strings"

	"crosscheck/internal/lazy"
	"crosscheck/internal/project"
)

var (
	settingsFiles = []string{
		"tsconfig.json", "jsconfig.json", "jest.config.js", "jest.config.cjs", "jest.config.mjs", "jest.config.ts", "jest.config.json",
		"vitest.config.js", "vitest.config.mjs", "vitest.config.ts", "vitest.config.mts", "vite.config.js", "vite.config.ts", "babel.config.js", ".babelrc",
	}
	wayUp = lazy.Regexp(`['"](?:<rootDir>/)?(\.\./[^'"*\n]*)`)
)

func (d *detection) uses(m *manifest, s *setup, chosen testCommand) []string {
	ws := s.workspace
	uses := slices.Concat(d.localDependencies(m), d.inheritedSettings(m), ws.overriddenPaths())
	switch {
	case m != ws.root:
		// Every member can import the root's tools, such as shared test settings.
		uses = slices.Concat(uses, d.localDependencies(ws.root, "devDependencies"), s.governing)
	case chosen.argv != nil:
		for _, member := range ws.members {
			uses = append(uses, member.dir)
		}
	}
	uses = append(uses, s.linked...)
	if d.tree.Has(s.toolchain.from) && !project.Within(m.dir, s.toolchain.from) {
		uses = append(uses, s.toolchain.from)
	}
	slices.Sort(uses)
	return slices.DeleteFunc(slices.Compact(uses), func(name string) bool { return name == m.dir })
}

// rootParts lists what members may share by a relative path: the files beside a
// workspace's manifest, and its folders of source that hold no module.
func (d *detection) rootParts(ws *workspace) (parts []string) {
	holdsModule := map[string]bool{}
	for dir := range d.modules {
		first, _, _ := strings.Cut(project.Relative(ws.root.dir, dir), "/")
		holdsModule[first] = true
	}
	for _, file := range d.tree.Under(ws.root.dir) {
		first, _, inFolder := strings.Cut(project.Relative(ws.root.dir, file), "/")
		if inFolder && isSource(file) && !holdsModule[first] || !inFolder && !isDocument(file) {
			parts = append(parts, ws.root.join(first))
		}
	}
	return slices.Compact(parts)
}

func isDocument(name string) bool {
	return slices.Contains([]string{"", ".md", ".txt", ".gitignore", ".gitattributes"}, strings.ToLower(path.Ext(name)))
}

// inheritedSettings lists what m's settings name outside it, as the "extends" of
// a tsconfig.json does. A folder around m is left out, since it holds everything.
func (p *packages) inheritedSettings(m *manifest) (names []string) {
	for _, base := range settingsFiles {
		content, _ := p.tree.Text(m.join(base)) // an unreadable file names nothing
		for _, match := range wayUp.FindAllStringSubmatch(content, 100) {
			for _, suffix := range []string{"", ".json", ".js", ".ts"} {
				name := m.join(match[1]) + suffix
				if p.tree.Has(name) || !project.Within(name, m.dir) && len(p.tree.Under(name)) > 0 {
					names = append(names, name)
				}
			}
		}
	}
	return names
}

func (ws *workspace) overriddenPaths() (names []string) {
	for _, spec := range ws.overridden() {
		if target, _, _ := localPath(ws.root.dir, spec); !outside(target) {
			names = append(names, target)
		}
	}
	return names
}
