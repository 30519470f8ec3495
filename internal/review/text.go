package review

import (
	"strings"
	"unicode"

	"crosscheck/internal/phrase"
)

// listOf joins the first few names, and counts the others.
func listOf(names []string) string { return phrase.List(names, 5) }

// clip keeps the start of a text, and says if there was more.
func clip(text string, mostBytes int) string {
	if len(text) <= mostBytes {
		return text
	}
	return strings.ToValidUTF8(text[:mostBytes], "") + " [cut]"
}

// tail keeps the end of an output, where programs say what went wrong.
func tail(text string) string {
	const mostBytes = 1_000
	return strings.ToValidUTF8(text[max(len(text)-mostBytes, 0):], "")
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\u2028", `\u2028`, "\u2029", `\u2029`)

// visible is [phrase.Inert] for Markdown, in which more characters can end a line.
func visible(text string) string { return phrase.Inert(lineEnds.Replace(text)) }

// capitalised is for our own sentences, which start in ASCII.
func capitalised(text string) string {
	if text == "" || text[0] > unicode.MaxASCII {
		return text
	}
	return strings.ToUpper(text[:1]) + text[1:]
}
