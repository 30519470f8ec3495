package main

import (
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"crosscheck/internal/config"
	"crosscheck/internal/solve"
	"crosscheck/internal/tools"
)

// choices are what may follow a command, or a command's flag.
func choices() map[string][]string {
	return map[string][]string{
		"agent --assignment-kind": {"skill"},
		"agent --profile":         {"no-network", "full"},
		"agent --role":            {"consultation", "review", "execution"},
		"claims":                  {"list", "search", "show", "export"},
		"claims --format":         {"json", "mermaid"},
		"claims --kind":           {"consensus", "support", "dissent", "open_question", "finding"},
		"job":                     {"list", "status", "wait", "output", "cancel"},
		"receipt check --verdict": {"pass", "fail", "suspect", "invalid", "error"},
		"replay --kind":           {"tool_start", "provider_call", "tool_end"},
		"replay --tool":           toolNames(),
		"review --fail-on":        {"reproduced", "critical", "high", "medium", "low"},
		"review --format":         reviewFormats,
		"review --profile":        config.ProfileNames,
		"setup --api":             {"openai", "anthropic", "gemini"},
		"setup --profile":         config.ProfileNames,
		"solve --strategy":        {solve.Rotate, solve.Race, solve.Best},
	}
}

func toolNames() (names []string) {
	for _, tool := range tools.All() {
		names = append(names, tool.Name)
	}
	return names
}

// addCompletionCommand adds cobra's, which by itself would succeed for a shell that it does not know.
func addCompletionCommand(root *cobra.Command) {
	root.InitDefaultCompletionCmd()
	completion, _, _ := root.Find([]string{"completion"})
	completion.RunE = func(command *cobra.Command, _ []string) error { return command.Help() }
}

// addCompletions tells the shells what each flag takes, under command and its subcommands.
func addCompletions(command *cobra.Command, choices map[string][]string) {
	path := strings.TrimPrefix(command.CommandPath(), "crosscheck ")
	if words := choices[path]; words != nil {
		command.ValidArgs = words
	}
	command.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		if flag.NoOptDefVal == "" {
			// It fails only if the command has a completion of its own, which then stays.
			_ = command.RegisterFlagCompletionFunc(flag.Name, cobra.FixedCompletions(choices[path+" --"+flag.Name], pathsFor(flag)))
		}
	})
	if command.DisableFlagParsing {
		command.ValidArgsFunction = completeLastFlag
	}
	for _, sub := range command.Commands() {
		addCompletions(sub, choices)
	}
}

// completeLastFlag does for a command that parses its own flags what cobra does for the others.
func completeLastFlag(command *cobra.Command, args []string, word string) ([]string, cobra.ShellCompDirective) {
	if len(args) > 0 {
		if name, isFlag := strings.CutPrefix(args[len(args)-1], "--"); isFlag {
			if complete, found := command.GetFlagCompletionFunc(name); found {
				return complete(command, args, word)
			}
		}
	}
	return nil, cobra.ShellCompDirectiveNoFileComp
}

// pathsFor goes by the word in backquotes in the flag's help.
func pathsFor(flag *pflag.Flag) cobra.ShellCompDirective {
	switch takes, usage := pflag.UnquoteUsage(flag); {
	case takes == "file", takes == "path", strings.Contains(usage, "a file or"):
		return cobra.ShellCompDirectiveDefault
	case takes == "folder", strings.Contains(usage, "this folder"):
		return cobra.ShellCompDirectiveFilterDirs
	}
	return cobra.ShellCompDirectiveNoFileComp
}
