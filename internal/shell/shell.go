// Package shell has the rules of a POSIX shell's words and variables.
package shell

import (
	"strings"

	"crosscheck/internal/lazy"
)

// VariablePattern matches a variable's name inside a larger expression.
const VariablePattern = `[A-Za-z_][A-Za-z0-9_]*`

var variable = lazy.Regexp(`^` + VariablePattern + `$`)

// IsVariable reports whether name can be that of a variable.
func IsVariable(name string) bool { return variable.MatchString(name) }

// Quote makes word one word of a command.
func Quote(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }

// Join makes a command of words, each quoted.
func Join(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = Quote(word)
	}
	return strings.Join(quoted, " ")
}
