package config

import (
	"fmt"
	"strings"

	"crosscheck/internal/lazy"
)

var (
	rawLine    = lazy.Regexp(`[^\r\n]*(\r\n|\r|\n)|[^\r\n]+`)
	plainValue = lazy.Regexp(`^[\w./:+=@,-]*$`)
	// The groups are all before the value, the name, and a comment after it.
	assignment = lazy.Regexp(`(?s)^(\s*(?:export\s+)?([\w.]+)\s*=)(?:\s*"(?:\\"|[^"])*"|\s*'(?:\\'|[^'])*'|.*?)([ \t]+#[^\n]*)?\s*$`)
)

// setVariable gives name a value in .env. Every line that sets it is rewritten,
// so that no old key stays behind. An empty value unsets it.
func (e *Edit) setVariable(name, value string) error {
	if err := checkVariable(dotenvName, name); err != nil {
		return err
	}
	if strings.ContainsAny(value, `'\`) || strings.ContainsFunc(value, func(r rune) bool { return r < ' ' }) {
		return fmt.Errorf("the value for %s holds a quote, a backslash or a control character; copy it again, or write it in .env by hand", name)
	}
	if !plainValue.MatchString(value) {
		value = "'" + value + "'"
	}

	f := e.variables
	var edited strings.Builder
	lines, rest, found := rawLine.FindAllString(f.text, -1), lineEnd.ReplaceAllString(f.text, "\n"), false
	for rest != "" {
		statement := firstStatement(rest)
		spanned := strings.Count(statement, "\n") + 1
		if parts := assignment.FindStringSubmatch(statement); parts != nil && parts[2] == name {
			edited.WriteString(parts[1] + value + parts[3] + lineEnd.FindString(lines[spanned-1]))
			found = true
		} else {
			edited.WriteString(strings.Join(lines[:spanned], ""))
		}
		lines, rest = lines[spanned:], strings.TrimPrefix(rest[len(statement):], "\n")
	}
	if !found && value != "" {
		if f.text != "" && !strings.ContainsAny(f.text[len(f.text)-1:], "\r\n") {
			edited.WriteString(f.newline())
		}
		if strings.HasPrefix(f.text, "export ") || strings.Contains(f.text, "\nexport ") {
			edited.WriteString("export ") // such a file is sourced by a shell too
		}
		edited.WriteString(name + "=" + value + f.newline())
	}
	f.replace(edited.String())
	if f.mode != 0o600 {
		f.mode, f.changed = 0o600, true
	}
	return nil
}
