package project

import (
	"path"
	"slices"
	"strings"
)

// InScope returns the suites in dir, or else those of the module around it. If
// none has tests, it adds those around dir that use them, as a workspace's root does.
func InScope(suites []Suite, dir string) []Suite {
	scope := slices.DeleteFunc(slices.Clone(suites), func(s Suite) bool { return !Within(dir, s.Dir) })
	if len(scope) == 0 {
		scope = innermost(suites, dir)
	}
	if slices.ContainsFunc(scope, Suite.hasCommand) {
		return scope
	}
	covering := slices.DeleteFunc(slices.Clone(suites), func(outer Suite) bool {
		return !outer.hasCommand() || !slices.ContainsFunc(scope, func(s Suite) bool { return slices.Contains(outer.Uses, s.Dir) })
	})
	return append(innermost(covering, dir), scope...)
}

func (s Suite) hasCommand() bool { return s.Cmd != nil || s.CmdProblem != nil }

// innermost returns the suites of the nearest folder, at or above dir, that has any.
func innermost(suites []Suite, dir string) []Suite {
	for folder := range Upward(dir) {
		if here := slices.DeleteFunc(slices.Clone(suites), func(s Suite) bool { return s.Dir != folder }); len(here) > 0 {
			return here
		}
	}
	return nil
}

// Reach returns all that a suite uses, through other modules too.
func Reach(suites []Suite, from Suite) []string {
	uses := slices.Clone(from.Uses)
	for i := 0; i < len(uses); i++ {
		for _, s := range suites {
			if s.Dir != uses[i] || s.Language != from.Language {
				continue
			}
			for _, more := range s.Uses {
				if !slices.Contains(uses, more) {
					uses = append(uses, more)
				}
			}
		}
	}
	return uses
}

// Affected returns the suites that the changed files bear on: those whose
// modules hold one, and those that depend on these. A file that belongs to no
// module could bear on any, unless it is prose.
func Affected(suites []Suite, changed []string) []Suite {
	byDir, users := map[string][]int{}, map[string][]int{}
	for i, s := range suites {
		byDir[s.Dir] = append(byDir[s.Dir], i)
		for _, used := range s.Uses {
			users[used] = append(users[used], i)
		}
	}
	touched := make([]bool, len(suites))
	var touch func(i int)
	touch = func(i int) {
		if !touched[i] {
			touched[i] = true
			for _, user := range users[suites[i].Dir] {
				touch(user)
			}
		}
	}
	for _, name := range changed {
		placed := false
		var inner []Suite
		for at := range Upward(name) {
			outOfReach := func(i int) bool {
				return slices.ContainsFunc(inner, func(in Suite) bool { return in.keeps(name, suites[i]) })
			}
			for _, i := range slices.Concat(byDir[at], users[at]) {
				if placed = true; !outOfReach(i) {
					touch(i)
				}
			}
			for _, i := range byDir[at] {
				inner = append(inner, suites[i])
			}
		}
		if !placed && !IsProse(name) {
			return suites
		}
	}
	var affected []Suite
	for i, s := range suites {
		if touched[i] {
			affected = append(affected, s)
		}
	}
	return affected
}

// keeps reports whether a file in this module is surely none of the business of
// a suite whose folder is around it. Only Go and Cargo fence their modules.
func (s Suite) keeps(name string, outer Suite) bool {
	switch {
	case outer.Declared:
		return false
	case s.Language == outer.Language:
		return s.Language == Go || s.Language == Rust
	}
	return SourceLanguage(name) == s.Language
}

// IsProse reports whether a file is a document by its name.
func IsProse(name string) bool {
	base := strings.ToUpper(path.Base(name))
	switch path.Ext(base) {
	case ".MD", ".RST", ".ADOC":
		return true
	case "", ".TXT": // license.py is code
		return strings.HasPrefix(base, "LICENSE") || base == "README"
	}
	return false
}
