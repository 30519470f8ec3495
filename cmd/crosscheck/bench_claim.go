package main

import (
	"cmp"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"crosscheck/internal/bench"
)

// claimingOutputs keeps a command that is refused from leaving an earlier run's pass behind.
func claimingOutputs(command *cobra.Command) *cobra.Command {
	checkArgs := command.Args
	command.Args = func(c *cobra.Command, args []string) error {
		if claimOutputs(os.Args[1:]); checkArgs == nil {
			return nil
		}
		return checkArgs(c, args)
	}
	command.SetFlagErrorFunc(func(c *cobra.Command, err error) error {
		if c == command { // subcommands inherit this, and their --out is a folder
			claimOutputs(os.Args[1:])
		}
		return suggestFlag(c, err)
	})
	return command
}

// claimOutputs reads the words itself, since the parser stops at the first bad one.
func claimOutputs(args []string) {
	var words []string
	for _, arg := range args {
		if flag, value, joined := strings.Cut(arg, "="); joined && strings.HasPrefix(flag, "--") {
			words = append(words, flag, value)
		} else {
			words = append(words, arg)
		}
	}
	values := map[string]string{}
	for i := 1; i < len(words); i++ {
		if !strings.HasPrefix(words[i], "-") {
			values[words[i-1]] = words[i]
		}
	}
	typed, uses := &app{root: values["--root"]}, map[string]int{}
	for _, word := range words {
		path, _ := typed.typedDir(word)
		uses[path]++
	}
	pathOf := func(flag string) string {
		if path, err := typed.typedDir(values[flag]); err == nil && uses[path] == 1 {
			return path
		}
		return "" // one that is named twice may be an input
	}
	_ = bench.Outputs{Out: pathOf("--out"), JUnit: pathOf("--junit"), Markdown: cmp.Or(pathOf("--summary"), pathOf("--markdown"))}.Claim() // the run claims them again, and reports a failure
}
