package runner

import (
	"strings"

	"crosscheck/internal/lazy"
)

const maxMessageChars = 2000

var terminalCodes = lazy.Regexp("\x1b\\[[0-9;]*[A-Za-z]")

// plainText has no colours, and its paths start at the top of the tree.
func plainText(text string) string {
	return strings.ReplaceAll(terminalCodes.ReplaceAllString(text, ""), workDir+"/", "")
}

// trimMessage keeps both ends, and cuts between words, since half a secret
// would get past redaction.
func trimMessage(text string) string {
	const gap, half = "\n[...]\n", maxMessageChars/2 - 4
	text = strings.TrimSpace(text)
	if len(text) > maxMessageChars {
		head, tail := text[:half], text[len(text)-half:]
		tail = strings.TrimLeftFunc(tail, func(c rune) bool { return c != ' ' && c != '\n' })
		text = head[:max(strings.LastIndexAny(head, " \n"), 0)] + gap + tail
	}
	return strings.ToValidUTF8(text, "\uFFFD")
}
