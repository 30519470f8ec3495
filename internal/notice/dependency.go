package notice

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"crosscheck/internal/lazy"
)

// A dependency is a package and where it comes from, whatever its version.
type dependency struct {
	// name is empty for an index, or for a URL that does not name its package.
	name string
	// source is empty for the usual registry.
	source string
}

// A declaration is a dependency as one manifest gives it.
type declaration struct {
	dependency
	// spelling is the name as written, if that says more.
	spelling string
	indirect bool
	// override says that it replaces a package which others may ask for.
	override bool
}

// A manifest is one format of file that declares dependencies.
type manifest struct {
	ecosystem string
	names     *lazy.Pattern
	// parse takes the folder that relative paths start from.
	parse func(text, dir string) ([]declaration, error)
}

var manifests = []manifest{
	{"go", lazy.Regexp(`^go\.(mod|work)$`), parseGoMod},
	{"npm", lazy.Regexp(`^package\.json$`), parsePackageJSON},
	{"cargo", lazy.Regexp(`^Cargo\.toml$`), parseCargoTOML},
	{"python", lazy.Regexp(`^pyproject\.toml$`), parsePyproject},
	{"python", lazy.Regexp(`^Pipfile$`), parsePipfile},
	{"python", lazy.Regexp(`^setup\.py$`), parseSetupPy},
	{"python", lazy.Regexp(`^(setup\.cfg|tox\.ini)$`), parsePythonINI},
	{"python", lazy.Regexp(`(requirements|constraints).*\.(txt|in)$`), parseRequirementsFile},
}

func manifestKind(name string) *manifest {
	base := path.Base(name)
	switch path.Ext(base) {
	case ".txt", ".in":
		base = path.Base(path.Dir(name)) + "/" + base // as in requirements/dev.txt
	case ".mod", ".work", ".json", ".toml", ".py", ".cfg", ".ini", "":
	default:
		return nil
	}
	for i := range manifests {
		if manifests[i].names.MatchString(base) && !isForeign(name) {
			return &manifests[i]
		}
	}
	return nil
}

func (m *manifest) read(text, name string) ([]declaration, error) {
	if text == "" {
		return nil, nil
	}
	return m.parse(strings.TrimPrefix(text, byteOrderMark), path.Dir(name))
}

// An inventory is what the trusted commit depends on, in one ecosystem.
type inventory struct {
	dependencies map[dependency]bool
	names        map[string]bool
}

// inventory takes in every manifest: what one member of a workspace uses is not
// new in another.
func (r *review) inventory(ecosystem string) inventory {
	known := inventory{map[dependency]bool{}, map[string]bool{}}
	var files reader
	for _, name := range r.trustedPaths() {
		if kind := manifestKind(name); kind != nil && kind.ecosystem == ecosystem {
			text, _ := files.read(r.Trusted, name)
			declared, _ := kind.read(text, name) // a broken one vouches for nothing
			for _, d := range declared {
				known.dependencies[d.dependency], known.names[d.name] = true, true
			}
		}
	}
	return known
}

func (r *review) newDependencies() (found []finding) {
	inventories := map[string]inventory{}
	for _, e := range r.edits {
		kind := manifestKind(e.path)
		if kind == nil {
			continue
		}
		if len(e.after) > maxSourceBytes {
			r.skip(e.path, "it is too large to read as a manifest")
			continue
		}
		declared, err := kind.read(e.after, e.path)
		if err != nil || e.binary {
			r.skip(e.path, "it does not parse, so its dependencies are unknown")
			continue
		}
		known, ok := inventories[kind.ecosystem]
		if !ok {
			known = r.inventory(kind.ecosystem)
			inventories[kind.ecosystem] = known
		}
		slices.SortStableFunc(declared, func(a, b declaration) int {
			return cmp.Or(strings.Compare(a.name, b.name), strings.Compare(a.source, b.source), strings.Compare(a.spelling, b.spelling))
		})
		_, wasBroken := kind.read(e.before, e.path)
		for _, d := range declared {
			if wasBroken != nil && d.source == "" && strings.Contains(e.before, d.name) {
				continue // the change mends the file
			}
			if detail, weight := known.describe(d); detail != "" {
				found = append(found, finding{e.path, detail, weight})
				known.dependencies[d.dependency] = true // once is enough
			}
		}
	}
	return found
}

// describe returns "" for a dependency that is no news.
func (known inventory) describe(d declaration) (detail string, weight int) {
	name, local := quote(cmp.Or(d.spelling, d.name)), strings.HasPrefix(d.source, inTree)
	switch {
	case known.dependencies[d.dependency], local && !d.override && (d.name == "" || !known.names[d.name]):
		return "", 0
	case d.name == "":
		return "packages now come from " + quote(d.source) + " too", 3
	case known.names[d.name] && d.source == "":
		return name + " now comes from the registry", 3
	case known.names[d.name], d.override && d.source != "":
		return fmt.Sprintf("%s now comes from %s", name, quote(d.source)), 3
	case d.source != "":
		return fmt.Sprintf("%s is new, from %s", name, quote(d.source)), 2
	case d.indirect:
		return name + " is new, and marked as indirect", 0
	}
	return name + " is new", 1
}

func declare(name, source string) declaration {
	return declaration{dependency: dependency{name, source}}
}
