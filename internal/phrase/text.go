package phrase

import (
	"fmt"
	"strings"
	"unicode"

	"crosscheck/internal/lazy"
)

var colourCode = lazy.Regexp("\x1b\\[[0-9;]*m")

// Uncoloured drops a terminal's colour codes.
func Uncoloured(text string) string {
	if !strings.Contains(text, "\x1b") {
		return text
	}
	return colourCode.ReplaceAllString(text, "")
}

// Inert spells out the characters with which text could redraw a terminal or
// reorder itself. JSON stays valid, and means the same.
func Inert(text string) string {
	var out strings.Builder
	for _, c := range text {
		if unicode.IsControl(c) && c != '\n' && c != '\t' || c > unicode.MaxLatin1 && unicode.Is(unicode.Bidi_Control, c) {
			fmt.Fprintf(&out, `\u%04x`, c)
		} else {
			out.WriteRune(c)
		}
	}
	return out.String()
}

// OneLine turns each run of white space into one space, and trims the ends.
func OneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// Shortened has at most mostChars characters, and ends in an ellipsis if text had more.
func Shortened(text string, mostChars int) string {
	chars := []rune(text)
	if len(chars) > mostChars {
		chars = append(chars[:mostChars-1], '…')
	}
	return string(chars)
}
