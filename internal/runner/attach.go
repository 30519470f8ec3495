package runner

import (
	"path"
	"slices"
	"strings"

	"crosscheck/internal/lazy"
	"crosscheck/internal/patch"
	"crosscheck/internal/shell"
)

// A command is a test command, split where the program of interest starts.
type command struct {
	// wrapper is a start such as "env A=1 timeout 60", and argv is the rest.
	wrapper, argv []string
	dir           string
	tree          patch.Tree
	// canary is nil if none is to be planted.
	canary *Canary
}

func (c command) program() string { return path.Base(c.argv[0]) }

// with returns the whole command, with argv in place of its own.
func (c command) with(argv ...string) []string { return slices.Concat(c.wrapper, argv) }

var wrapperWord = lazy.Regexp(`^(env|timeout|nice|` + shell.VariablePattern + `=.*|[0-9.]+[smh]?)$`)

// splitCommand gives a command that is all wrapper one empty word, which is no runner's.
func splitCommand(cmd []string, dir string, tree patch.Tree) command {
	start := slices.IndexFunc(cmd, func(word string) bool { return !wrapperWord.MatchString(strings.TrimPrefix(word, "/usr/bin/")) })
	if start < 0 {
		return command{argv: []string{""}, dir: dir, tree: tree}
	}
	return command{wrapper: cmd[:start], argv: cmd[start:], dir: dir, tree: tree}
}

// Attach returns nil unless cmd, started in dir, runs tests with a known
// runner. tree is where it looks up scripts such as package.json's.
func Attach(cmd []string, dir string, tree patch.Tree) *Session {
	return AttachWith(cmd, dir, tree, nil)
}

// AttachWith also plants the canary, if there is one and the runner takes it.
func AttachWith(cmd []string, dir string, tree patch.Tree, canary *Canary) *Session {
	c := splitCommand(cmd, dir, tree)
	c.canary = canary
	for _, attach := range []func(command) *Session{attachGo, attachPython, attachNode, attachCargo} {
		if session := attach(c); session != nil {
			return session
		}
	}
	return nil
}

// jobTree is what the job runs on, where that is known. c.tree may be the trusted commit.
func (c command) jobTree() patch.Tree {
	if c.canary != nil {
		return c.canary.Tree
	}
	return c.tree
}

// savingOutput is shell that writes cmd's stdout to file, and never fails.
func savingOutput(cmd []string, file string) string {
	return shell.Join(cmd...) + " </dev/null >" + file + " 2>/dev/null || :"
}

// runningThrough is shell that hands the command to a script. Session.Cmd then
// still starts with the program that the image has to supply.
func runningThrough(tool string) string { return "set -- /bin/sh " + toolsDir + "/" + tool + ` "$@"` }

func holdsAnyWord(words []string, wanted ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(wanted, word) })
}
