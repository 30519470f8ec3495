package cargo

import (
	"maps"
	"path"
	"slices"
	"strings"

	"crosscheck/internal/project"
)

// anyVersion replaces the versions of local packages, so that a release is no change to the dependencies.
const anyVersion = "0.0.0"

// A cutter reduces a workspace's manifests and lock file to what bears on fetching.
type cutter struct {
	*layout
	w      *workspace
	locked bool
	// keepsVersions is set where they decide something: whether a patch applies, or which package a name means.
	keepsVersions bool
	// wanted are the features that a manifest turns on.
	wanted map[string]bool
	// fetches is whether any dependency is not a local one.
	fetches bool
}

func (l *layout) newCutter(w *workspace) *cutter {
	c := &cutter{layout: l, w: w, locked: l.tree.Has(path.Join(w.dir, "Cargo.lock")), keepsVersions: w.hasOverrides, wanted: map[string]bool{}}
	names := map[string]bool{}
	for _, dir := range w.needs {
		m := l.manifest(dir)
		name := m.table("package").text("name")
		c.keepsVersions, names[name] = c.keepsVersions || name != "" && names[name], true
		for _, table := range append(m.dependencyTables(), m.table("workspace").table("dependencies")) {
			for name := range table {
				c.want(table.table(name).texts("features"))
			}
		}
		for name := range m.table("features") {
			c.want(m.table("features").texts(name))
		}
	}
	return c
}

func (c *cutter) want(features []string) {
	for _, feature := range features {
		c.wanted[path.Base(feature)] = true
	}
}

func (c *cutter) cutManifest(dir string) document {
	m := c.manifest(dir)
	cut := m.only("cargo-features")
	if dir == c.w.dir {
		maps.Copy(cut, m.only("patch", "replace"))
	}
	if m.has("workspace") {
		cut["workspace"] = c.cutWorkspace(dir)
	}
	if !m.has("package") {
		return cut
	}
	cut["package"] = c.cutPackage(m.table("package"))
	shared := c.manifest(c.rootOf(dir)).table("workspace").table("dependencies")
	c.copyDependencies(cut, m.document, shared)
	platforms, features := document{}, document{}
	for platform := range m.table("target") {
		platforms.put(platform, c.copyDependencies(document{}, m.table("target").table(platform), shared))
	}
	cut.put("target", platforms)
	for name := range m.table("features") {
		// A feature that turns nothing on matters only if a manifest names it.
		if enables := m.table("features").texts(name); enables != nil || c.wanted[name] || c.w.hasOverrides {
			features[name] = sorted(enables)
		}
	}
	cut.put("features", features)
	return cut
}

func (c *cutter) cutPackage(table document) document {
	cut := table.only("name", "workspace")
	if cut["version"] = anyVersion; c.keepsVersions && table.has("version") {
		cut["version"] = table["version"]
	}
	if !c.locked { // these steer cargo's choice of versions
		maps.Copy(cut, table.only("edition", "resolver", "rust-version"))
	}
	return cut
}

func (c *cutter) cutWorkspace(dir string) document {
	table := c.manifest(dir).table("workspace")
	cut, shared := table.only("resolver"), c.cutPackage(table.table("package"))
	members := []string{}
	if dir == c.w.dir {
		for _, member := range c.w.members {
			members = append(members, project.Relative(dir, member))
		}
	}
	cut["members"], cut["exclude"], cut["package"] = members, sorted(table.texts("exclude")), shared
	cut.put("dependencies", c.cutDependencies(table.table("dependencies")))
	return cut
}

// copyDependencies adds the dependencies of from, which inherits from shared, to cut.
func (c *cutter) copyDependencies(cut, from, shared document) document {
	for _, kind := range dependencyKinds {
		table := from.table(kind)
		cut.put(kind, c.cutDependencies(table))
		for name := range table {
			c.fetches = c.fetches || !table.table(name).has("path") && (!table.table(name).has("workspace") || !shared.table(name).has("path"))
		}
	}
	return cut
}

func (c *cutter) cutDependencies(table document) document {
	cut := document{}
	for name, value := range table {
		dependency := maps.Clone(asDocument(value))
		if dependency == nil {
			dependency = document{"version": value}
		}
		if dependency.has("path") && !c.keepsVersions {
			delete(dependency, "version")
		}
		if dependency.has("features") {
			dependency["features"] = sorted(dependency.texts("features"))
		}
		cut[name] = dependency
	}
	return cut
}

// cutLock gives the local packages the version that their cut manifests have.
func (c *cutter) cutLock(lock document) document {
	if c.keepsVersions {
		return lock
	}
	local := map[string]bool{}
	for _, entry := range lock.list("package") {
		if p := asDocument(entry); p != nil && !p.has("source") {
			local[p.text("name")+" "+p.text("version")], p["version"] = true, anyVersion
		}
	}
	for _, entry := range lock.list("package") {
		dependencies := asDocument(entry).list("dependencies")
		for i, dependency := range dependencies {
			if id, _ := dependency.(string); local[id] {
				name, _, _ := strings.Cut(id, " ")
				dependencies[i] = name + " " + anyVersion
			}
		}
	}
	return lock
}

func sorted(texts []string) []string {
	return append([]string{}, slices.Sorted(slices.Values(texts))...)
}
