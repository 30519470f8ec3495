package patch

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"

	"crosscheck/internal/lazy"
)

var driveLetter = lazy.Regexp(`^[A-Za-z]:[/\\]`)

// checkPath refuses a name that could reach outside the tree, or into git's
// own files, on any system that the changes may later be written to.
func checkPath(name string) error {
	refuse := func(why string) error { return fmt.Errorf("%s: the path %s", show(name), why) }
	switch {
	case len(name) > maxPathBytes:
		return refuse(fmt.Sprintf("is too long, at over %d bytes (shorten it)", maxPathBytes))
	case strings.Contains(name, "\x00"):
		return refuse("holds a NUL byte (remove it)")
	case hasAnyPrefix(name, "/", `\`) || driveLetter.MatchString(name):
		return refuse("is absolute, so it is outside the tree (make it relative to `dir`)")
	}
	for part := range strings.SplitSeq(name, "/") {
		if len(part) > maxNameBytes {
			return refuse(fmt.Sprintf("has a name that is too long, at over %d bytes (shorten it)", maxNameBytes))
		}
	}
	for part := range strings.SplitSeq(strings.ReplaceAll(name, `\`, "/"), "/") {
		if part == ".." {
			return refuse("goes outside the tree through .. (keep paths inside `dir`)")
		}
		if namesGitFolder(part) {
			return refuse("is inside .git, which a patch may not change (leave it out)")
		}
	}
	return nil
}

// namesGitFolder knows the spellings that NTFS and HFS+ take for ".git".
func namesGitFolder(part string) bool {
	part, _, _ = strings.Cut(part, ":")
	part = strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Cf, r) {
			return -1
		}
		return r
	}, part)
	part = strings.TrimRight(part, ". ")
	return strings.EqualFold(part, ".git") || strings.EqualFold(part, "git~1")
}

// cleanPath drops "./" and doubled slashes.
func cleanPath(name string) string {
	if name = path.Clean(name); name == "." {
		return ""
	}
	return name
}

// A listing answers questions about the names in the unchanged tree.
type listing struct {
	paths  func() []string
	prefix string
}

func (l listing) has(name string) bool {
	_, found := slices.BinarySearch(l.paths(), name)
	return found
}

// knows reports whether name is a file, counted from the tree or from its repository.
func (l listing) knows(name string) bool {
	return l.has(name) || l.has(strings.TrimPrefix(name, l.prefix+"/"))
}

// under returns the paths inside a folder.
func (l listing) under(folder string) []string {
	from, _ := slices.BinarySearch(l.paths(), folder+"/")
	to, _ := slices.BinarySearch(l.paths(), folder+"0") // the byte after '/'
	return l.paths()[from:max(from, to)]
}

// similar returns up to three paths with the same base name as a missing one.
func (l listing) similar(name string) []string {
	var found []string
	for _, candidate := range l.paths() {
		if len(found) < 3 && candidate != name && strings.EqualFold(path.Base(candidate), path.Base(name)) {
			found = append(found, show(candidate))
		}
	}
	return found
}
