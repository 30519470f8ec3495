package strictjson

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode"
	"unicode/utf8"
)

const commentAdvice = "JSON allows no comment; remove it"

// checkText refuses empty input, and the bytes that encoding/json would
// silently turn into U+FFFD.
func checkText(data []byte) error {
	if len(bytes.Trim(data, whitespace)) == 0 {
		return errors.New("the input is empty; give a JSON object, such as {}")
	}
	if utf8.Valid(data) {
		return nil
	}
	for offset := 0; ; {
		r, size := utf8.DecodeRune(data[offset:])
		if r == utf8.RuneError && size == 1 {
			return errorAt(data, offset, "the text is not UTF-8; save it as UTF-8")
		}
		offset += size
	}
}

// syntaxError explains why the tokenizer failed on data.
func syntaxError(data []byte, cause error) error {
	if errors.Is(cause, io.EOF) || errors.Is(cause, io.ErrUnexpectedEOF) {
		end := len(bytes.TrimRight(data, whitespace))
		return errorAt(data, end, "the JSON ends too early; close every quote and bracket")
	}
	// The tokenizer's offsets skip bytes. Those of a whole scan do not.
	var syntax *json.SyntaxError
	if !errors.As(json.Unmarshal(data, new(json.RawMessage)), &syntax) {
		return fmt.Errorf("read JSON: %w", cause)
	}
	offset := max(int(syntax.Offset)-1, 0)
	before := bytes.TrimRight(data[:offset], whitespace)
	if strings.IndexByte("}]", data[offset]) >= 0 && bytes.HasSuffix(before, []byte(",")) {
		return errorAt(data, len(before)-1, "JSON allows no trailing comma; remove it")
	}
	return errorAt(data, offset, advise(data[offset:], syntax.Error()))
}

// advise names the usual mistake behind a scanner's complaint about the start of rest.
func advise(rest []byte, complaint string) string {
	r, _ := utf8.DecodeRune(rest)
	switch {
	case r == 0:
		return "unexpected NUL byte; save the text as UTF-8"
	case strings.Contains(complaint, "escape"):
		return `unknown escape in a string; write a backslash as \\`
	case strings.Contains(complaint, "in string literal"):
		return `a string holds a raw line break or control character; close its quote, or write \n or \t`
	case startsComment(rest):
		return commentAdvice
	case bytes.HasPrefix(rest, []byte("```")):
		return "this is a Markdown fence; keep only what is inside it"
	case unicode.In(r, unicode.Zs, unicode.Cf) && r != ' ':
		return fmt.Sprintf("unexpected invisible character %U, as in text copied from a page; retype it as a space", r)
	case strings.ContainsRune("'‘’“”", r):
		return fmt.Sprintf("unexpected quote mark %c; use straight double quotes", r)
	case strings.Contains(complaint, "after object key:value"), strings.Contains(complaint, "after array element"):
		return fmt.Sprintf("unexpected %q after a value; add a comma or the matching bracket", r)
	case strings.Contains(complaint, "after object key"):
		return fmt.Sprintf("unexpected %q after a key; add a colon", r)
	case strings.Contains(complaint, "object key"):
		return fmt.Sprintf("unexpected %q; write a key in double quotes", r)
	}
	return fmt.Sprintf("unexpected %q; write a string in double quotes, a number, true, false, null, an array or an object", r)
}

func trailingTextError(data []byte, offset int) error {
	switch {
	case startsComment(data[offset:]):
		return errorAt(data, offset, commentAdvice)
	case data[offset] == ',':
		return errorAt(data, offset, "trailing comma after the JSON value; give one object and nothing else")
	}
	return errorAt(data, offset, "trailing text after the JSON value; give one object and nothing else")
}

func startsComment(text []byte) bool {
	return bytes.HasPrefix(text, []byte("//")) || bytes.HasPrefix(text, []byte("/*")) || bytes.HasPrefix(text, []byte("#"))
}

// errorAt counts columns in characters, as editors do.
func errorAt(data []byte, offset int, message string) error {
	before := data[:offset]
	line := 1 + bytes.Count(before, []byte("\n"))
	column := 1 + utf8.RuneCount(before[bytes.LastIndexByte(before, '\n')+1:])
	return fmt.Errorf("line %d, column %d: %s", line, column, message)
}
