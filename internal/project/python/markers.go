package python

import (
	"slices"
	"strings"
)

// joinMarkers joins those that are not empty with "and" or "or".
func joinMarkers(operator string, markers ...string) string {
	markers = slices.DeleteFunc(sortedSet(markers), func(marker string) bool { return marker == "" })
	if len(markers) < 2 {
		return strings.Join(markers, "")
	}
	return "(" + strings.Join(markers, ") "+operator+" (") + ")"
}

const maxConditions = 64

// conditions are the ways that a package is reached: it is needed where all
// the markers of any one of them hold.
type conditions [][]string

// add reports whether markers is a new way, and not a narrower form of a known one.
func (c *conditions) add(markers []string) bool {
	covers := func(wide, narrow []string) bool {
		return !slices.ContainsFunc(wide, func(marker string) bool { return marker != "" && !slices.Contains(narrow, marker) })
	}
	if slices.ContainsFunc(*c, func(known []string) bool { return covers(known, markers) }) {
		return false
	}
	if len(*c) >= maxConditions {
		markers = nil // installing too much shows, and leaving out may not
	}
	*c = append(slices.DeleteFunc(*c, func(known []string) bool { return covers(markers, known) }), markers)
	return true
}

func (c conditions) marker() string {
	var ways []string
	for _, markers := range c {
		ways = append(ways, joinMarkers("and", markers...))
	}
	return joinMarkers("or", ways...)
}

func with(markers []string, marker string) []string {
	return sortedSet(append(slices.Clone(markers), marker))
}
