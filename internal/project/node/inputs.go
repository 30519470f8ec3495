package node

import (
	"fmt"
	"io/fs"
	"maps"
	"net/url"
	"path"
	"slices"
	"strings"

	"crosscheck/internal/loose"
	"crosscheck/internal/patch"
	"crosscheck/internal/project"
	"crosscheck/internal/shell"
)

// addRoot takes in a workspace, and all that its packages name by path.
func (s *setup) addRoot(root installRoot, choices []string) {
	s.roots = append(s.roots, root)
	s.fail(root.problem)
	for _, m := range root.all() {
		s.addLocal(root, m, choices)
	}
	for _, spec := range root.overridden() {
		s.addTarget(root, root.root, spec, choices)
	}
	npmrc, _ := s.tree.Text(root.root.join(".npmrc")) // addSettings reports one that is unreadable
	s.copies = s.copies || root.settings["injectWorkspacePackages"] == true || strings.Contains(npmrc, "inject-workspace-packages")
}

func (s *setup) addLocal(root installRoot, m *manifest, choices []string) {
	if _, known := s.locals[m]; known {
		return
	}
	s.locals[m] = false
	s.fail(m.problem)
	for name, spec := range m.dependencies() {
		s.copies = s.copies || loose.At(m.fields, "dependenciesMeta", name, "injected") == true
		s.addTarget(root, m, spec, choices)
		s.addPatch(root, m, spec)
	}
}

func (s *setup) addTarget(root installRoot, from *manifest, spec string, choices []string) {
	target, protocol, local := localPath(from.dir, spec)
	switch {
	case !local:
		return
	case outside(target):
		s.fail(fmt.Errorf("%s depends on %.100q, which is outside the tree (move it in, or name an image that has it)", from.file(), spec))
		return
	case s.tree.Has(target):
		s.addFile(target)
		return
	}
	if root.byDir[target] == nil && from != root.byDir[from.dir] {
		s.linked = append(s.linked, target)
	}
	if protocol == "file" && root.manager.berry() {
		// Yarn packs the folder and locks its checksum, so its source is a dependency.
		s.addFolder(target)
		s.packed = append(s.packed, target)
	}
	m := s.in(target)
	if m == nil {
		return
	}
	s.copies = s.copies || protocol == "file"

	// npm installs the dependencies of a linked folder only if it lies under the root.
	own := s.workspaceOf(m)
	served := root.manager.name == npm && project.Within(root.root.dir, target)
	if !served && m.hasDependencies() && !slices.ContainsFunc(s.roots, func(r installRoot) bool { return r.workspace == own }) {
		tool, err := s.chooseManager(own, choices)
		s.fail(err)
		s.addRoot(installRoot{own, tool}, choices)
	}
	s.addLocal(root, m, choices)
	s.locals[m] = true
}

// addPatch takes the files of a spec such as "patch:left-pad@1.0.0#./fix.patch".
func (s *setup) addPatch(root installRoot, from *manifest, spec string) {
	if !strings.HasPrefix(spec, "patch:") {
		return
	}
	_, names, _ := strings.Cut(spec, "#")
	names, _, _ = strings.Cut(names, "::")
	names, _ = url.PathUnescape(names) // a bad escape names nothing
	for name := range strings.SplitSeq(names, "&") {
		if rest, found := strings.CutPrefix(name, "~/"); found {
			s.addFile(root.root.join(rest))
		} else {
			s.addFile(from.join(name))
		}
	}
}

// addFile adds a file byte for byte, if the tree has it.
func (s *setup) addFile(name string) {
	if s.tree.Has(name) {
		data, err := s.tree.Read(name)
		s.fail(err)
		s.put(name, data)
	}
}

func (s *setup) addFolder(dir string) {
	for _, name := range s.tree.Under(dir) {
		if !strings.Contains("/"+name, "/node_modules/") {
			s.addFile(name)
		}
	}
}

// addText adds what cut keeps of a file, if the tree has it.
func (s *setup) addText(name string, cut func(string) string) {
	if !s.tree.Has(name) {
		return
	}
	content, err := s.tree.Text(name)
	s.fail(err)
	if content = cut(content); content != "" {
		s.put(name, []byte(content))
	}
}

func (s *setup) put(name string, data []byte) {
	s.recipe.Files[name] = patch.File{Data: data, Mode: fs.FileMode(0o644)}
}

// addPatchPackage does in set-up what a lifecycle script would, since those
// patches alter what is installed.
func (s *setup) addPatchPackage(root installRoot, m *manifest) {
	for _, name := range lifecycle {
		for _, argv := range s.followScript(m, name).commands {
			if programName(argv[0]) != "patch-package" {
				continue
			}
			dir := "patches"
			options, _ := leadingOptions(argv[1:], "--patch-dir")
			for _, option := range options {
				if option[0] == "--patch-dir" {
					dir = option[1]
				}
			}
			patches := slices.DeleteFunc(slices.Clone(s.tree.Under(m.join(dir))), func(file string) bool { return path.Ext(file) != ".patch" })
			for _, file := range patches {
				s.addFile(file)
			}
			if len(patches) > 0 {
				bins := shell.Quote(inWorkDir(m.join("node_modules/.bin")) + ":" + inWorkDir(root.root.join("node_modules/.bin")))
				s.recipe.After = append(s.recipe.After, inFolder(m.dir, "PATH="+bins+`:"$PATH" patch-package --error-on-fail --patch-dir `+shell.Quote(dir)))
			}
			return
		}
	}
}

// sharedInputs lists the recipe's files that belong to no one member.
func (s *setup) sharedInputs() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s.recipe.Files)), func(name string) bool {
		m := s.nearest(path.Dir(name))
		return m != s.workspace.root || !s.tree.Has(name)
	})
}
