package python

import (
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"

	"crosscheck/internal/lazy"
	"crosscheck/internal/project"
)

// A requirement is one thing to install. Two spellings of it are equal.
type requirement struct {
	// name is empty for a bare URL or path.
	name   string
	extras []string
	// At most one of specifier, url and path is set. path is in the tree.
	specifier, url, path string
	marker               string
	hashes               []string
}

var (
	nameSeparators = lazy.Regexp(`[-_.]+`)
	namedPattern   = lazy.Regexp(`^([A-Za-z0-9][\w.-]*)\s*(?:\[([\w\s,.-]*)\])?\s*(?:@\s*(\S+)|\(?\s*((?:[<>]|[=!~]=)[\w\s,.*+!<>=~-]*?)\s*\)?)?$`)
	locatedPattern = lazy.Regexp(`^(.*?)(?:\[([\w\s,.-]*)\])?$`)
	urlScheme      = lazy.Regexp(`^[A-Za-z][\w+.-]*://`)
	urlMarker      = lazy.Regexp(`\s;|;\s`)
	// localPrefix covers how pip, Hatch and PDM write a place beside the manifest.
	localPrefix = lazy.Regexp(`^(\{root:uri\}/?|file:/*\$\{(PROJECT_ROOT|PWD)\}/?|file:(//\./)?)`)
	archiveName = lazy.Regexp(`\.(whl|zip|tar|tgz|tar\.(gz|bz2|xz))$`)
)

func normalName(name string) string {
	return strings.ToLower(nameSeparators.ReplaceAllString(strings.TrimSpace(name), "-"))
}

func sortedSet(items []string) []string { return slices.Compact(slices.Sorted(slices.Values(items))) }

func commaList(text string) []string {
	return sortedSet(strings.FieldsFunc(strings.Join(strings.Fields(text), ""), func(c rune) bool { return c == ',' }))
}

// parseRequirement reads PEP 508, and the URLs and paths that pip takes too.
// Paths start at dir.
func parseRequirement(text, dir string) (r requirement, err error) {
	body, marker, _ := strings.Cut(text, ";")
	if strings.Contains(body, "://") { // a URL may hold a semicolon
		parts := append(urlMarker.Split(text, 2), "")
		body, marker = parts[0], parts[1]
	}
	body, r.marker = strings.TrimSpace(body), strings.Join(strings.Fields(strings.ReplaceAll(marker, `"`, "'")), " ")
	var place string
	switch named := namedPattern.FindStringSubmatch(body); {
	case named != nil && (named[3] != "" || !archiveName.MatchString(body)):
		r.name, r.extras, place = normalName(named[1]), commaList(normalName(named[2])), named[3]
		r.specifier = strings.Join(commaList(named[4]), ",")
	case strings.ContainsAny(body, "\r\n") || strings.HasPrefix(body, "-"):
		return r, fmt.Errorf("%q is not a requirement: write one such as name>=1.0", text)
	case urlScheme.MatchString(body) && !strings.HasPrefix(body, "file:"):
		place = body
	case strings.Contains(body, "/") || strings.HasPrefix(body, ".") || localPrefix.MatchString(body) || archiveName.MatchString(body):
		located := locatedPattern.FindStringSubmatch(body)
		place, r.extras = located[1], commaList(normalName(located[2]))
	default:
		return r, fmt.Errorf("%q is not a requirement: write one such as name>=1.0", text)
	}
	if place != "" {
		err = r.locate(place, dir)
	}
	return r, err
}

// locate makes r come from a URL, or from a path that starts at dir.
func (r *requirement) locate(place, dir string) error {
	r.specifier, r.url, r.path = "", "", ""
	if urlScheme.MatchString(place) && !strings.HasPrefix(place, "file:") {
		r.url = place
		return nil
	}
	relative, _, _ := strings.Cut(localPrefix.ReplaceAllString(place, ""), "#")
	r.path = path.Join(dir, relative)
	if path.IsAbs(relative) || project.Within("..", r.path) {
		return fmt.Errorf("%s is outside the project: give a relative path to a copy inside it", place)
	}
	return nil
}

// String is a line for pip.
func (r requirement) String() string {
	var extras string
	if len(r.extras) > 0 {
		extras = "[" + strings.Join(r.extras, ",") + "]"
	}
	place := r.url
	if r.path != "" {
		place = (&url.URL{Scheme: "file", Path: path.Join(project.WorkDir, r.path)}).String()
	}
	line := r.name + extras + r.specifier
	switch {
	case r.name == "":
		line = place + extras
	case place != "":
		line += " @ " + place
	}
	if r.marker != "" {
		line += " ; " + r.marker
	}
	for _, hash := range sortedSet(r.hashes) {
		line += " --hash=" + hash
	}
	return line
}

func lines(requirements []requirement) []string {
	all := []string{}
	for _, r := range requirements {
		all = append(all, r.String())
	}
	return append(all[:0], sortedSet(all)...)
}
