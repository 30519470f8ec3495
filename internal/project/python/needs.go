package python

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"crosscheck/internal/lazy"
	"crosscheck/internal/loose"
)

// The package managers, and their lock files.
const (
	pip, uv, poetry    = "pip", "uv", "poetry"
	uvLock, poetryLock = "uv.lock", "poetry.lock"
)

// A selection is the parts of a manifest that its tests need.
type selection struct {
	*manifest
	extras, groups []string
}

// needs is what some modules need, with the packages in the tree replaced by
// what those need in turn.
type needs struct {
	*listing
	survey *survey
	root   *manifest
	// remote is what comes from outside the tree, and listed the file that first names each.
	remote []requirement
	listed map[string]string
	local  map[string]*manifest
	// reached is keyed by folder and extra.
	reached    map[[2]string]conditions
	selections []selection
	from       []string
	problem    error
}

func (s *survey) newNeeds(root *manifest) *needs {
	return &needs{
		listing: newListing(s.tree, root.dir), survey: s, root: root,
		listed: map[string]string{}, local: map[string]*manifest{}, reached: map[[2]string]conditions{},
	}
}

func (n *needs) fail(err error) { n.problem = cmp.Or(n.problem, err) }

// manager returns the package manager of a workspace, and the lock file if it has one.
func (s *survey) manager(root *manifest, launcher string) (name, lock string, err error) {
	locks := map[string]string{uv: uvLock, poetry: poetryLock}
	chosen := slices.DeleteFunc(slices.Clone(s.choices.Managers), func(name string) bool { return name != pip && locks[name] == "" })
	isUV, isPoetry := root.has(uvLock), root.has(poetryLock)
	switch {
	case !root.has(pyprojectFile) || len(chosen) == 1 && chosen[0] == pip:
		return pip, "", nil
	case isUV && isPoetry:
		settled := slices.DeleteFunc(chosen, func(name string) bool { return name == pip })
		if len(settled) != 1 && launcher == "" {
			return pip, "", fmt.Errorf(`both %s and %s are here, so it could be uv or poetry: delete one, or name the package manager in .crosscheck/project.json`,
				root.at(uvLock), root.at(poetryLock))
		}
		if name = launcher; len(settled) == 1 {
			name = settled[0]
		}
	case isUV:
		name = uv
	case isPoetry || root.doc.Tool.Poetry != nil:
		name = poetry
	case root.doc.Tool.UV != nil || launcher == uv:
		name = uv
	default:
		return pip, "", nil
	}
	if root.has(locks[name]) {
		lock = root.at(locks[name])
	}
	return name, lock, nil
}

func withPurpose(purpose string, table map[string][]requirement) []string {
	return slices.DeleteFunc(sortedKeys(table), func(name string) bool { return listPurpose[name] != purpose })
}

// addModule takes what is meant for tests, or failing that for development.
func (n *needs) addModule(m *manifest, manager, lock string, given givenCommand) {
	chosen := selection{manifest: m}
	var lists map[string][]string
	if lock == "" && manager != poetry { // else they are exports of the same
		lists = n.survey.lists[m.dir]
	}
	files := slices.Clone(lists["base"])
	isServed := false
	for _, purpose := range []string{"test", "dev"} {
		if !isServed {
			chosen.extras, chosen.groups = withPurpose(purpose, m.extras), withPurpose(purpose, m.groups)
			files = append(files, lists[purpose]...)
			isServed = len(chosen.extras)+len(chosen.groups)+len(lists[purpose]) > 0
		}
	}
	switch manager {
	case uv:
		chosen.groups = append(chosen.groups, m.uvGroups()...)
	case poetry:
		chosen.groups = append(chosen.groups, m.poetryGroups()...)
	}
	chosen.extras, chosen.groups = slices.Concat(chosen.extras, given.extras), slices.Concat(chosen.groups, given.groups)
	if slices.Contains(given.extras, everything) {
		chosen.extras = sortedKeys(m.extras)
	}
	if slices.Contains(given.groups, everything) {
		chosen.groups = sortedKeys(m.groups)
	}
	if m.file != "" {
		n.from = append(n.from, m.file)
	}
	for _, name := range files {
		n.addListed(m, name, func() error { return n.readFile(name, false, 0) })
	}
	if !isServed && manager == pip {
		n.addTox(&chosen)
	}
	n.selections = append(n.selections, chosen)
	n.addLocal(m, chosen.extras, nil, 0)
	for _, group := range chosen.groups {
		n.add(m, m.file, m.groups[group], nil, 0)
	}
}

// addListed takes the requirements that read adds to the listing.
func (n *needs) addListed(m *manifest, file string, read func() error) {
	known := len(n.requirements)
	n.dir, n.from = m.dir, append(n.from, file)
	n.fail(read())
	n.add(m, file, n.requirements[known:], nil, 0)
}

var (
	toxReference = lazy.Regexp(`\{\[([^\]]+)\]deps\}`)
	// toxConditional matches a line for some environments only, or with a substitution.
	toxConditional = lazy.Regexp(`(?m)^([\w!,{}.-]+ *: .*|.*\{.*)$`)
	toxRoot        = strings.NewReplacer("{toxinidir}", ".", "{tox_root}", ".", "{/}", "/")
)

func (n *needs) addTox(chosen *selection) {
	sections := chosen.readINI("tox.ini")
	names := func(key string) []string {
		text := toxConditional.ReplaceAllString(textAt(sections, "testenv", key), "")
		return commaList(normalName(strings.ReplaceAll(text, "\n", ",")))
	}
	chosen.extras, chosen.groups = append(chosen.extras, names("extras")...), append(chosen.groups, names("dependency_groups")...)
	deps := toxReference.ReplaceAllStringFunc(textAt(sections, "testenv", "deps"), func(reference string) string {
		return textAt(sections, toxReference.FindStringSubmatch(reference)[1], "deps")
	})
	if deps = toxConditional.ReplaceAllString(toxRoot.Replace(deps), ""); strings.TrimSpace(deps) == "" {
		return
	}
	n.addListed(chosen.manifest, chosen.at("tox.ini"), func() error {
		if _, err := n.readText(deps, chosen.dir, false, 0); err != nil {
			return fmt.Errorf("%s: %w", chosen.at("tox.ini"), err)
		}
		return nil
	})
}

func (n *needs) addLocal(m *manifest, extras, markers []string, depth int) {
	n.local[m.dir] = m
	n.fail(m.problem)
	if depth > maxDepth {
		n.fail(fmt.Errorf("%s is reached through more than %d packages: shorten the chain, %s", m.file, maxDepth, ownSetup))
		return
	}
	for _, extra := range append([]string{""}, extras...) {
		key := [2]string{m.dir, extra}
		if ways := n.reached[key]; ways.add(markers) {
			if n.reached[key] = ways; extra == "" {
				n.add(m, m.file, m.dependencies, markers, depth+1)
			}
			n.add(m, m.file, m.extras[extra], markers, depth+1)
		}
	}
}

// add takes requirements that file, of owner, lists.
func (n *needs) add(owner *manifest, file string, requirements []requirement, markers []string, depth int) {
	for _, listed := range requirements {
		for _, r := range n.locate(owner, listed) {
			switch {
			case r.path != "" && !n.tree.Has(r.path):
				if m := n.survey.manifest(r.path); m.file == "" {
					n.fail(fmt.Errorf("%s needs %s, where there is no Python package: correct the path", file, r.path))
				} else {
					n.addLocal(m, r.extras, with(markers, r.marker), depth)
				}
				continue
			case r.path != "":
				n.fail(n.addArchive(r.path))
			}
			r.marker = joinMarkers("and", with(markers, r.marker)...)
			n.remote, n.listed[r.name] = append(n.remote, r), cmp.Or(n.listed[r.name], file)
		}
	}
}

// locate says where r comes from, which may differ by marker.
func (n *needs) locate(owner *manifest, r requirement) (located []requirement) {
	if r.name == "" || r.path != "" {
		return []requirement{r}
	}
	if inTree := cmp.Or(n.survey.member(owner, r.name), owner); inTree.name == r.name {
		r.specifier, r.url, r.path = "", "", inTree.dir
		return []requirement{r}
	}
	sources, dir := uvSource(r.name, owner, n.survey.workspace(owner.dir))
	for _, source := range sources {
		placed := r
		placed.marker = joinMarkers("and", r.marker, textAt(source, "marker"))
		if loose.At(source, "workspace") == true {
			n.fail(fmt.Errorf("%s takes %s from the workspace, which has no such member: correct tool.uv.workspace", owner.file, r.name))
		}
		n.fail(placed.locateBy(source, dir))
		if placed.url+placed.path != "" {
			located = append(located, placed)
		}
	}
	if located == nil {
		return []requirement{r}
	}
	return located
}

// addByName follows requirements that name a package which another line gives by path.
func (n *needs) addByName() {
	for settled := 0; settled < len(n.local); {
		settled = len(n.local)
		byName := map[string]*manifest{}
		for _, m := range n.manifests() {
			byName[m.name] = m
		}
		delete(byName, "")
		remote := n.remote
		n.remote = nil
		for _, r := range remote {
			if m := byName[r.name]; m != nil && m.isPackage() {
				n.addLocal(m, r.extras, []string{r.marker}, 0)
			} else {
				n.remote = append(n.remote, r)
			}
		}
	}
}

func (n *needs) groupsOf(m *manifest) []string {
	for _, chosen := range n.selections {
		if chosen.manifest == m {
			return chosen.groups
		}
	}
	return nil
}

func (n *needs) manifests() []*manifest {
	return slices.SortedFunc(maps.Values(n.local), func(a, b *manifest) int { return strings.Compare(a.dir, b.dir) })
}

// addIndexes takes the indexes that the root names for uv and for Poetry.
func (n *needs) addIndexes() {
	table := n.root.uv()
	indexes, links := append([]string{table.IndexURL}, table.ExtraIndexes...), slices.Clone(table.FindLinks)
	for _, index := range table.Index {
		if index.Format == "flat" {
			links = append(links, index.URL)
		} else {
			indexes = append(indexes, index.URL)
		}
	}
	if table := n.root.doc.Tool.Poetry; table != nil {
		for _, source := range table.Source {
			indexes = append(indexes, source.URL)
		}
	}
	for _, index := range indexes {
		if index != "" {
			n.addOption("--extra-index-url " + index)
		}
	}
	for _, place := range links {
		n.fail(n.findLinks(place, n.root.dir))
	}
	n.constraints = append(n.constraints, n.root.parse(pyprojectFile, table.Constraints)...)
}
