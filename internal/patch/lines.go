package patch

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

const bom = "\xef\xbb\xbf"

// splitLines keeps each line's ending, so the pieces join back into text.
func splitLines(text string) []string {
	return slices.AppendSeq(make([]string, 0, strings.Count(text, "\n")+1), strings.Lines(text))
}

// ending returns "\r\n", "\n", or "" for a last line that has none.
func ending(line string) string {
	switch {
	case strings.HasSuffix(line, "\r\n"):
		return "\r\n"
	case strings.HasSuffix(line, "\n"):
		return "\n"
	}
	return ""
}

func chomp(line string) string { return line[:len(line)-len(ending(line))] }

// visible is a line as an editor shows it: no ending and no byte order mark.
func visible(line string) string { return strings.TrimPrefix(chomp(line), bom) }

func isSpace(c byte) bool { return c == ' ' || c == '\t' || c == '\r' || c == '\n' }

func trimRight(line string) string {
	for line != "" && isSpace(line[len(line)-1]) {
		line = line[:len(line)-1]
	}
	return line
}

func isBlank(line string) bool { return trimRight(line) == "" }

func indentOf(line string) string {
	n := 0
	for n < len(line) && (line[n] == ' ' || line[n] == '\t') {
		n++
	}
	return line[:n]
}

// stripped is a line without the whitespace at either end.
func stripped(line string) string {
	line = trimRight(strings.TrimPrefix(line, bom))
	return line[len(indentOf(line)):]
}

// dedent removes indent from each line that has it, and empties shorter blank lines.
func dedent(lines []string, indent string) []string {
	if indent == "" {
		return lines
	}
	out := make([]string, len(lines))
	for i, line := range lines {
		rest, ok := strings.CutPrefix(line, indent)
		if !ok && isBlank(line) {
			rest = ending(line)
		}
		out[i] = rest
	}
	return out
}

func hasAnyPrefix(s string, prefixes ...string) bool {
	for _, prefix := range prefixes {
		if strings.HasPrefix(s, prefix) {
			return true
		}
	}
	return false
}

// show makes untrusted text short and safe to print in a message.
func show(text string) string {
	text = shortened(text)
	unprintable := func(r rune) bool { return r != '\t' && !unicode.IsPrint(r) }
	if !utf8.ValidString(text) || strings.ContainsFunc(text, unprintable) {
		return strconv.Quote(text)
	}
	return text
}

func shortened(text string) string {
	const limit = 160
	if len(text) > limit {
		end := limit
		for end > limit-utf8.UTFMax && !utf8.RuneStart(text[end]) {
			end--
		}
		// Half a secret would get past redaction.
		if wordStart := strings.LastIndexAny(text[:end], " \t\"'") + 1; wordStart > 0 {
			end = wordStart
		}
		text = text[:end] + "..."
	}
	return text
}
