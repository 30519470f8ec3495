package python

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"crosscheck/internal/loose"
	"crosscheck/internal/project"
)

type uvTable struct {
	Package       *bool
	Dev           []string `toml:"dev-dependencies"`
	DefaultGroups any      `toml:"default-groups"`
	Constraints   []string `toml:"constraint-dependencies"`
	Overrides     []string `toml:"override-dependencies"`
	FindLinks     []string `toml:"find-links"`
	IndexURL      string   `toml:"index-url"`
	ExtraIndexes  []string `toml:"extra-index-url"`
	Index         []struct{ URL, Format string }
	Sources       map[string]any
	Workspace     *struct{ Members, Exclude []string }
}

func (m *manifest) uv() *uvTable { return cmp.Or(m.doc.Tool.UV, &uvTable{}) }

// hasMember reports whether m is a workspace that lists dir, which lies below it.
func (m *manifest) hasMember(dir string) bool {
	workspace := m.uv().Workspace
	matches := func(pattern string) bool {
		return doublestar.MatchUnvalidated(path.Clean(pattern), project.Relative(m.dir, dir))
	}
	return workspace != nil && slices.ContainsFunc(workspace.Members, matches) && !slices.ContainsFunc(workspace.Exclude, matches)
}

// uvGroups are those that "uv sync" installs.
func (m *manifest) uvGroups() []string {
	switch listed := m.uv().DefaultGroups; {
	case listed == nil:
		return []string{"dev"}
	case textAt(listed) == "all":
		return sortedKeys(m.groups)
	default:
		return commaList(normalName(strings.Join(stringsIn(listed), ",")))
	}
}

// uvSource returns where the first of manifests that has a source for name puts it.
func uvSource(name string, manifests ...*manifest) (sources []any, dir string) {
	for _, m := range manifests {
		for _, key := range sortedKeys(m.uv().Sources) {
			if normalName(key) == name {
				return loose.Items(m.uv().Sources[key]), m.dir
			}
		}
	}
	return nil, ""
}

type uvEdge struct {
	Name, Version, Marker string
	Source                map[string]string
	Extra                 []string
}

type uvPackage struct {
	Name, Version string
	Source        map[string]string
	Forks         []string `toml:"resolution-markers"`
	Dependencies  []uvEdge
	Extras        map[string][]uvEdge `toml:"optional-dependencies"`
	Groups        map[string][]uvEdge `toml:"dev-dependencies"`
	Sdist         struct{ Hash string }
	Wheels        []struct{ Hash string }
}

// requirement is false for a package in the tree, which the manifests name.
func (p *uvPackage) requirement() (r requirement, isRemote bool) {
	r.name = p.Name
	for _, file := range append(slices.Clone(p.Wheels), p.Sdist) {
		if file.Hash != "" {
			r.hashes = append(r.hashes, file.Hash)
		}
	}
	switch source := p.Source; {
	case source["registry"] != "":
		r.specifier = "==" + p.Version
	case source["url"] != "":
		r.url = source["url"]
	case source["git"] != "":
		address, commit, _ := strings.Cut(source["git"], "#")
		address, query, _ := strings.Cut(address, "?")
		values, _ := url.ParseQuery(query) // what it could read
		r.url = gitURL(address, commit, values.Get("subdirectory"))
	default:
		return r, false
	}
	return r, true
}

// readUVLock returns the locked packages that the selections lead to, each
// with the marker that says where it is needed.
func readUVLock(tree *project.Tree, dir string, selections []selection) ([]requirement, error) {
	name := path.Join(dir, uvLock)
	var lock struct {
		Version int
		Package []*uvPackage
	}
	if err := tree.TOML(name, &lock); err != nil {
		return nil, err
	}
	if lock.Version != 1 {
		return nil, fmt.Errorf("%s has version %d, and only 1 is known: run uv lock, %s", name, lock.Version, ownSetup)
	}
	byName := map[string][]*uvPackage{}
	for _, p := range lock.Package {
		byName[p.Name] = append(byName[p.Name], p)
	}

	type step struct {
		edge    uvEdge
		markers []string
	}
	var queue []step
	follow := func(edges []uvEdge, markers []string) {
		for _, edge := range edges {
			queue = append(queue, step{edge, with(markers, edge.Marker)})
		}
	}
	for _, s := range selections {
		follow([]uvEdge{{Name: s.name, Extra: s.extras}}, nil)
		for _, p := range byName[s.name] {
			for _, group := range s.groups {
				follow(p.Groups[group], nil)
			}
		}
		if s.name == "" { // a workspace whose root is no project
			for _, group := range s.groups {
				for _, r := range s.manifest.groups[group] {
					follow([]uvEdge{{Name: r.name, Extra: r.extras, Marker: r.marker}}, nil)
				}
			}
		}
	}

	type node struct {
		*uvPackage
		extra string
	}
	reached := map[node]conditions{}
	for i := 0; i < len(queue); i++ {
		if i > maxSteps*10 {
			return nil, fmt.Errorf("%s is too tangled to follow: export it to requirements.txt, %s", name, ownSetup)
		}
		edge, markers := queue[i].edge, queue[i].markers
		for _, p := range byName[edge.Name] {
			if edge.Version != "" && edge.Version != p.Version || edge.Source != nil && !maps.Equal(edge.Source, p.Source) {
				continue
			}
			own := markers
			if edge.Version == "" && len(byName[edge.Name]) > 1 {
				own = with(markers, joinMarkers("or", p.Forks...))
			}
			for _, extra := range append([]string{""}, edge.Extra...) {
				if ways := reached[node{p, extra}]; ways.add(own) {
					if reached[node{p, extra}] = ways; extra == "" {
						follow(p.Dependencies, own)
					}
					follow(p.Extras[extra], own)
				}
			}
		}
	}
	var locked []requirement
	for _, p := range lock.Package {
		if r, isRemote := p.requirement(); isRemote && reached[node{p, ""}] != nil {
			r.marker = reached[node{p, ""}].marker()
			locked = append(locked, r)
		}
	}
	return locked, nil
}
