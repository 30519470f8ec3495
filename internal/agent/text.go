package agent

import (
	"fmt"
	"strings"

	"crosscheck/internal/phrase"
)

const namesListed = 30

// clip keeps both ends of a long text.
func clip(text string, most int) string {
	if len(text) <= most {
		return text
	}
	return strings.ToValidUTF8(fmt.Sprintf("%s [%d bytes left out] %s", text[:most/2], len(text)-most, text[len(text)-most/2:]), "")
}

func listOf(names []string) string { return phrase.List(names, namesListed) }
