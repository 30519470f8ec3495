package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"crosscheck/internal/reference"
)

const referenceIntro = `# Commands

<!-- Written by "make docs" from the commands' definitions. -->

This is what ` + "`--help`" + ` says of each command. [The CLI](cli.md) covers exit statuses, paths and output.
`

func TestReferenceMatchesTheCommands(t *testing.T) {
	root := (&app{}).rootCommand()
	var page strings.Builder
	page.WriteString(referenceIntro)
	rows := [][]string{{"Command", "Does"}}
	for _, command := range root.Commands() {
		if command.IsAvailableCommand() {
			rows = append(rows, []string{fmt.Sprintf("[`%s`](#%[1]s)", command.Name()), command.Short})
		}
	}
	page.WriteString(reference.Table(rows) + "\nEvery command takes:\n" + flagTable(root.PersistentFlags()))
	describeCommands(&page, root, "##")
	reference.WantFile(t, "../../docs/commands.md", page.String())
}

func describeCommands(page *strings.Builder, parent *cobra.Command, level string) {
	for _, command := range parent.Commands() {
		if !command.IsAvailableCommand() {
			continue
		}
		flags := flagTable(command.NonInheritedFlags())
		fmt.Fprintf(page, "\n%s %s\n\n```text\n%s\n\n%s\n```\n%s", level, strings.TrimPrefix(command.CommandPath(), "crosscheck "),
			command.UseLine(), strings.TrimSpace(cmp.Or(command.Long, command.Short)), flags)
		if command.Example != "" {
			fmt.Fprintf(page, "\n```sh\n%s\n```\n", strings.TrimSpace(strings.ReplaceAll(command.Example, "\n  ", "\n")))
		}
		describeCommands(page, command, level+"#")
	}
}

func flagTable(flags *pflag.FlagSet) string {
	if !flags.HasAvailableFlags() {
		return ""
	}
	rows := [][]string{{"Flag", "Default", "Meaning"}}
	flags.VisitAll(func(flag *pflag.Flag) {
		if flag.Hidden {
			return
		}
		value, meaning := pflag.UnquoteUsage(flag)
		name, byDefault := "`"+strings.TrimSpace("--"+flag.Name+" "+strings.ToUpper(value))+"`", ""
		if flag.Shorthand != "" {
			name = "`-" + flag.Shorthand + "`, " + name
		}
		if !slices.Contains([]string{"", "0", "0s", "false", "[]"}, flag.DefValue) {
			byDefault = "`" + flag.DefValue + "`"
		}
		rows = append(rows, []string{name, byDefault, meaning})
	})
	return reference.Table(rows)
}
