package pysource

import "strings"

// A Token is a word, a string with its quotes, or a sign.
type Token struct {
	Text  string
	Start int
}

// End is the offset after the token.
func (t Token) End() int { return t.Start + len(t.Text) }

// IsString reports whether the token is a string literal.
func (t Token) IsString() bool { return strings.ContainsAny(t.Text, `"'`) }

// Unquoted returns a string literal's text, with its escapes as they are written.
func (t Token) Unquoted() string {
	start := strings.IndexAny(t.Text, `"'`)
	if start < 0 {
		return t.Text
	}
	quote := openingQuote(t.Text[start:])
	return strings.TrimSuffix(t.Text[start+len(quote):], quote)
}

func openingQuote(text string) string {
	if triple := strings.Repeat(text[:1], 3); strings.HasPrefix(text, triple) {
		return triple
	}
	return text[:1]
}

func isWordByte(b byte) bool {
	return b == '_' || b >= 0x80 || '0' <= b && b <= '9' || 'a' <= b|0x20 && b|0x20 <= 'z'
}

// logicalLines splits text where Python does: at line ends outside brackets and strings.
func logicalLines(text string) (lines [][]Token) {
	var line []Token
	depth := 0
	for at := len(text) - len(strings.TrimPrefix(text, "\uFEFF")); at < len(text); {
		end := at + 1
		switch text[at] {
		case ' ', '\t', '\r', '\f':
		case '#':
			end = endOfLine(text, at)
			if text[end-1] == '\n' {
				end--
			}
		case '\\':
			end = endOfLine(text, at)
		case '\n':
			if depth == 0 && line != nil {
				lines, line = append(lines, line), nil
			}
		default:
			end = endOfToken(text, at)
			line = append(line, Token{text[at:end], at})
			depth = max(depth+Nesting(text[at:end]), 0)
		}
		at = end
	}
	if line != nil {
		lines = append(lines, line)
	}
	return lines
}

// Nesting is 1 for a bracket that opens, -1 for one that closes, and 0 for any other token.
func Nesting(token string) int {
	switch token {
	case "(", "[", "{":
		return 1
	case ")", "]", "}":
		return -1
	}
	return 0
}

func endOfLine(text string, at int) int {
	if length := strings.IndexByte(text[at:], '\n'); length >= 0 {
		return at + length + 1
	}
	return len(text)
}

func endOfToken(text string, start int) int {
	at := start
	for at < len(text) && isWordByte(text[at]) {
		at++
	}
	isPrefix := at-start <= 2 && strings.Trim(text[start:at], "rRbBuUfFtT") == ""
	switch {
	case isPrefix && at < len(text) && (text[at] == '"' || text[at] == '\''):
		return endOfString(text, at)
	case at > start:
		return at
	case strings.HasPrefix(text[at:], "==") || strings.HasPrefix(text[at:], "!="):
		return at + 2
	}
	return at + 1
}

func endOfString(text string, start int) int {
	quote := openingQuote(text[start:])
	for at := start + len(quote); at < len(text); at++ {
		switch {
		case strings.HasPrefix(text[at:], "\\\r\n"):
			at += 2
		case text[at] == '\\':
			at++
		case strings.HasPrefix(text[at:], quote):
			return at + len(quote)
		case text[at] == '\n' && len(quote) == 1:
			return at
		}
	}
	return len(text)
}
