package config

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/joho/godotenv"

	"crosscheck/internal/lazy"
	"crosscheck/internal/shell"
)

const maxDotenvBytes = 64 << 10

// godotenv replaces any $NAME that it does not know with nothing, even in the
// middle of a key. So dollar signs pass through it as these two control
// characters, which the file itself may not hold.
const (
	maskedDollar  = "\x00"
	escapedDollar = "\x01"
)

var (
	inlineComment   = lazy.Regexp(`[ \t]#.*`)
	maskedReference = lazy.Regexp(`\x00\{` + shell.VariablePattern + `\}|^\x00` + shell.VariablePattern + `$`)
)

// A dotenv holds every value given to each name, in the file's order.
type dotenv map[string][]string

func (d dotenv) get(name string) string {
	if values := d[name]; len(values) > 0 {
		return values[len(values)-1]
	}
	return ""
}

// readDotenv parses one assignment at a time, so that an error can give a line
// number in place of godotenv's own message, which quotes the file.
func readDotenv(path string, getenv func(string) string) (dotenv, error) {
	text, err := readText(path, maxDotenvBytes)
	if err != nil {
		return nil, err
	}
	env := dotenv{}
	lookup := func(name string) string { return cmp.Or(getenv(name), env.get(name)) }
	for line := 1; text != ""; {
		statement := firstStatement(text)
		name, value, err := parseStatement(statement, lookup)
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", line, err)
		}
		// A template's blank line must not undo a key pasted above it.
		if value != "" {
			env[name] = append(env[name], value)
		}
		line += strings.Count(statement, "\n") + 1
		text = strings.TrimPrefix(text[len(statement):], "\n")
	}
	return env, nil
}

// firstStatement returns the first line of text, and those that its quote spans.
func firstStatement(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	_, value, _ := strings.Cut(line, "=")
	value = strings.TrimSpace(value)
	if isBlankOrComment(line) || !isQuoted(value) {
		return line
	}
	open := strings.Index(line, "=")
	open += strings.IndexByte(line[open:], value[0])
	for i := open + 1; i < len(text); i++ {
		if text[i] == value[0] && text[i-1] != '\\' {
			rest, _, _ := strings.Cut(text[i:], "\n")
			return text[:i+len(rest)]
		}
	}
	return line
}

func isBlankOrComment(line string) bool {
	line = strings.TrimSpace(line)
	return line == "" || line[0] == '#'
}

func isQuoted(value string) bool { return strings.IndexAny(value, `"'`) == 0 }

func parseStatement(statement string, lookup func(string) string) (name, value string, err error) {
	if strings.ContainsAny(statement, maskedDollar+escapedDollar) {
		return "", "", errors.New("the line holds a NUL or control byte; save the file as UTF-8")
	}
	if isBlankOrComment(statement) {
		return "", "", nil
	}
	head, written, found := strings.Cut(statement, "=")
	if !found {
		return "", "", errors.New("expected NAME=value; add the name and =, or start the line with #")
	}
	start := strings.TrimSpace(written)
	if !isQuoted(start) {
		// godotenv cuts at the last comment, and takes "KEY= # note" for a value.
		written = inlineComment.ReplaceAllString(written, "")
	}
	switch {
	case !utf8.ValidString(written):
		return "", "", errors.New("the value is not UTF-8; save the file as UTF-8")
	case strings.IndexAny(start, "“”‘’") == 0:
		return "", "", errors.New("the value starts with a curly quote; use straight quotes, or none")
	case !strings.HasPrefix(start, "'"):
		written = strings.NewReplacer(`\$`, escapedDollar, "$", maskedDollar).Replace(written)
	}
	parsed, err := godotenv.Unmarshal(head + "=" + written + "\n")
	if err == nil && len(parsed) == 1 {
		for name, value := range parsed {
			if name != "" && !strings.ContainsAny(name, " \t") {
				value, err = expand(value, lookup)
				return name, value, err
			}
		}
	}
	return "", "", errors.New("expected NAME=value; use letters, digits and _ in the name, and end a quoted value at its closing quote")
}

// expand fills in each ${NAME}, or a value that is just $NAME, and unmasks the
// other dollar signs. A reference to an unset variable stays as written.
func expand(value string, lookup func(string) string) (string, error) {
	size := len(value)
	value = maskedReference.ReplaceAllStringFunc(value, func(reference string) string {
		filled := cmp.Or(lookup(strings.Trim(reference, maskedDollar+"{}")), reference)
		if size += len(filled) - len(reference); size > maxDotenvBytes {
			return ""
		}
		return filled
	})
	if size > maxDotenvBytes {
		return "", fmt.Errorf("the value expands to over %d KiB; shorten it", maxDotenvBytes>>10)
	}
	return strings.NewReplacer(maskedDollar, "$", escapedDollar, "$").Replace(value), nil
}
