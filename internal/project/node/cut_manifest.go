package node

import (
	"maps"
	"slices"
	"strings"

	"crosscheck/internal/lazy"
	"crosscheck/internal/loose"
)

// installFields are the parts of package.json that bear on what is installed.
var installFields = slices.Concat(dependencyFields, []string{
	"peerDependenciesMeta", "dependenciesMeta", "bundleDependencies", "bundledDependencies", "overrides", "resolutions",
	"workspaces", "pnpm", "installConfig", "allowScripts", "flat", "os", "cpu", "libc",
})

// anyVersion stands in for a package's own version where nothing depends on that.
const anyVersion = "0.0.0"

// sourceField marks a cut manifest, so that copies.cjs can find installed copies.
const sourceField = "crosscheckSource"

func pick(fields object, keys ...string) object {
	kept := object{}
	for _, key := range keys {
		if value, found := fields[key]; found {
			if inner, isObject := value.(object); !isObject || len(inner) > 0 {
				kept[key] = value
			}
		}
	}
	return kept
}

// addManifests leaves out scripts, so that set-up runs only those of dependencies.
func (s *setup) addManifests() {
	ranged := s.rangedNames()
	for m, byPath := range s.locals {
		if _, whole := s.recipe.Files[m.file()]; whole || m.fields == nil {
			continue
		}
		cut := pick(m.fields, installFields...)
		// No one refers to a lone package, except Yarn's own lock file.
		if len(s.locals) > 1 || byPath || s.manager.berry() {
			maps.Copy(cut, pick(m.fields, "name", "version", "private", "bin"))
			if version := loose.Text(m.fields, "version"); version != "" && !byPath && !ranged(m.Name) && !strings.Contains(version, "-") {
				cut["version"] = anyVersion
			}
			s.addPlaceholders(m)
		}
		if linkedFolder := pick(loose.Table(m.fields, "publishConfig"), "directory", "linkDirectory"); len(linkedFolder) > 0 {
			cut["publishConfig"] = linkedFolder
		}
		if s.manager.berry() { // which writes a loader for ES modules only if some package is one
			maps.Copy(cut, pick(m.fields, "type"))
		}
		if s.copies {
			cut[sourceField] = m.dir
		}
		s.put(m.file(), canonicalJSON(cut))
	}
}

// addPlaceholders lets a package's programs be linked before they exist.
func (s *setup) addPlaceholders(m *manifest) {
	for _, bin := range m.bins() {
		_, taken := s.recipe.Files[bin]
		if !taken && !strings.HasSuffix(bin, "package.json") && len(s.tree.Under(bin)) == 0 {
			s.put(bin, nil)
		}
	}
}

var (
	anyRange = lazy.Regexp(`^(workspace:)?[*^~]?$|^workspace:\.|^(file|link|portal):`)
	// yarnDependency matches a line under "dependencies" in either form of yarn.lock.
	yarnDependency = lazy.Regexp(`(?m)^    "?([^\s":]+)"?:? "?([^"\n]*)"?$`)
)

// rangedNames tells whether anything asks for a package by a range of versions,
// which decides between a member and the registry's package of that name.
func (s *setup) rangedNames() func(name string) bool {
	if len(s.locals) == 1 {
		return func(string) bool { return false }
	}
	ranged := map[string]bool{}
	note := func(name, spec string) {
		if alias, found := strings.CutPrefix(spec, "workspace:"); found && strings.LastIndex(alias, "@") > 0 {
			name, spec = alias[:strings.LastIndex(alias, "@")], alias[strings.LastIndex(alias, "@")+1:]
		}
		ranged[name] = ranged[name] || !anyRange.MatchString(spec)
	}
	for m := range s.locals {
		for name, spec := range m.dependencies() {
			note(name, spec)
		}
	}
	switch lock := s.manager.lock; {
	case s.manager.name == pnpm:
	case lock == "": // so what the dependencies ask for is not known
		return func(string) bool { return true }
	case s.manager.name == npm:
		fields, _ := readJSON(s.tree, lock) // addLock reports a broken one
		for _, entry := range loose.Table(fields, "packages") {
			for name, spec := range (&manifest{fields: loose.Table(entry)}).dependencies() {
				note(name, spec)
			}
		}
	default:
		content, _ := s.tree.Text(lock)
		for _, match := range yarnDependency.FindAllStringSubmatch(content, -1) {
			note(match[1], match[2])
		}
	}
	return func(name string) bool { return ranged[name] }
}

func (s *setup) addLock(root installRoot) {
	switch lock := root.manager.lock; {
	case lock == "":
	case root.manager.name == npm:
		s.addNPMLock(root)
	case root.manager.berry(): // which compares it, comments too, with what it would write
		s.addText(lock, func(content string) string { return content })
	default:
		s.addText(lock, func(content string) string {
			return dropLines(content, func(line string) bool { return strings.HasPrefix(line, "#") }) + "\n"
		})
	}
}

// addNPMLock cuts what the lock file repeats from the project's own manifests.
func (s *setup) addNPMLock(root installRoot) {
	lock, err := readJSON(s.tree, root.manager.lock)
	if err != nil {
		s.fail(err)
		return
	}
	delete(lock, "name")
	delete(lock, "version")
	entries := loose.Table(lock, "packages")
	for dir, entry := range entries {
		if strings.Contains("/"+dir, "/node_modules/") {
			continue
		}
		cut := pick(loose.Table(entry), installFields...)
		if dir != "" {
			maps.Copy(cut, pick(loose.Table(entry), "name", "version", "bin", "dev", "optional", "devOptional", "peer", "extraneous"))
		}
		if strings.Contains(string(s.recipe.Files[root.root.join(dir+"/package.json")].Data), `"version":"`+anyVersion+`"`) && dir != "" {
			cut["version"] = anyVersion
		}
		entries[dir] = cut
	}
	s.put(root.manager.lock, canonicalJSON(lock))
}

// dropLines drops blank lines too.
func dropLines(content string, drop func(line string) bool) string {
	return strings.Join(slices.DeleteFunc(strings.Split(content, "\n"), func(line string) bool {
		return strings.TrimSpace(line) == "" || drop(line)
	}), "\n")
}
