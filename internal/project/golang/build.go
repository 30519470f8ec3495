package golang

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"crosscheck/internal/project"
)

const maxMembers = 500

// A build is the modules that go resolves together: a workspace, or one module.
type build struct {
	dir         string
	isWorkspace bool
	work        *modfile.WorkFile
	// members and replacements are folders. byPath has both, by module path.
	members, replacements []string
	byPath                map[string]string
	// governing are the files and folders that bear on every member.
	governing []string

	recipe   project.Recipe
	detected []string
	problem  error
}

func (b *build) fail(err error) { b.problem = cmp.Or(b.problem, err) }

func (l *layout) buildOf(dir string) *build {
	if above, found := l.tree.Nearest(dir, "go.work"); found {
		// A go.work that cannot be read stops every module below it.
		if workspace := l.workspace(above); workspace.work.Syntax == nil || slices.Contains(workspace.members, dir) {
			return workspace
		}
	}
	return l.complete(&build{dir: dir, members: []string{dir}, work: &modfile.WorkFile{}})
}

func (l *layout) workspace(dir string) *build {
	if l.workspaces[dir] != nil {
		return l.workspaces[dir]
	}
	name := path.Join(dir, "go.work")
	b := &build{dir: dir, isWorkspace: true, detected: []string{"a workspace, from " + name}, governing: []string{name, name + ".sum"}}
	b.work, b.problem = parse(l, name, modfile.ParseWork)
	if len(b.work.Use) > maxMembers {
		b.work, b.problem = &modfile.WorkFile{}, fmt.Errorf("%s lists over %d modules: split it", name, maxMembers)
	}
	for _, use := range b.work.Use {
		if member, inTree := project.Resolve(dir, use.Path); inTree && l.tree.Has(path.Join(member, "go.mod")) {
			b.members = append(b.members, member)
			// Any member can raise the version of a dependency for all of them.
			b.governing = append(b.governing, path.Join(member, "go.mod"))
		} else {
			b.fail(fmt.Errorf("%s uses %q, which is not a module in this repository: add it, or run `go work use`", name, use.Path))
		}
	}
	slices.Sort(b.members)
	l.workspaces[dir] = l.complete(b)
	return b
}

func (l *layout) complete(b *build) *build {
	b.byPath = map[string]string{}
	vendored := l.isVendored(b)
	required := map[string]bool{}
	for _, member := range b.members {
		b.fail(l.module(member).problem)
		for _, require := range l.module(member).Require {
			required[require.Mod.Path] = !vendored
		}
	}
	for _, member := range b.members {
		l.addReplacements(b, path.Join(member, "go.mod"), l.module(member).Replace, required)
	}
	l.addReplacements(b, path.Join(b.dir, "go.work"), b.work.Replace, required)
	slices.Sort(b.replacements)
	b.replacements = slices.Compact(b.replacements)
	for _, member := range b.members {
		b.byPath[l.module(member).path()] = member
	}
	b.recipe = plainRecipe(l.toolchain(b))
	if vendored {
		b.detected = append(b.detected, "vendored modules, from "+path.Join(b.dir, "vendor/modules.txt"))
		b.governing = append(b.governing, path.Join(b.dir, "vendor"))
	} else {
		l.addDownload(b)
	}
	return b
}

// addReplacements notes the folders that stand in for modules. go minds a
// missing one only if that module is required.
func (l *layout) addReplacements(b *build, manifest string, replaces []*modfile.Replace, required map[string]bool) {
	for _, replace := range replaces {
		if replace.New.Version != "" {
			continue
		}
		folder, inTree := project.Resolve(path.Dir(manifest), replace.New.Path)
		switch {
		case inTree && l.tree.Has(path.Join(folder, "go.mod")):
			b.replacements = append(b.replacements, folder)
			b.byPath[replace.Old.Path] = folder
		case required[replace.Old.Path] && !path.IsAbs(replace.New.Path): // an image may hold an absolute one
			b.fail(fmt.Errorf("%s replaces %s with %q, which is not a module in this repository: move it in, or run `go mod vendor`",
				manifest, replace.Old.Path, replace.New.Path))
		}
	}
}

// isVendored follows go, which before 1.14 did not use vendor unless asked.
func (l *layout) isVendored(b *build) bool {
	name := path.Join(b.dir, "vendor/modules.txt")
	if !l.tree.Has(name) {
		return false
	}
	text, _ := l.tree.Text(name) // go itself reports one that is unreadable
	if forWorkspace := strings.HasPrefix(text, "## workspace"); forWorkspace || b.isWorkspace {
		return forWorkspace && b.isWorkspace
	}
	return l.module(b.dir).atLeast("1.14")
}
