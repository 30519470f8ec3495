// Package phrase words the parts of messages that several workflows share.
package phrase

import (
	"fmt"
	"strings"
)

// List joins the first most names, and counts the rest.
func List(names []string, most int) string {
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}

// Count gives n with its noun, whose plural has to be the regular one.
func Count(n int, noun string) string { return fmt.Sprintf("%d %s", n, Noun(n, noun)) }

// Noun is [Count] without the number.
func Noun(n int, noun string) string {
	if n != 1 {
		return noun + "s"
	}
	return noun
}
