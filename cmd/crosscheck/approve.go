package main

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"crosscheck/internal/config"
	"crosscheck/internal/environment"
	"crosscheck/internal/tools"
	"crosscheck/internal/verify"
)

func (a *app) approveCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "approve HASH", Short: "Let set-up install what a change asks for", Args: cobra.ExactArgs(1),
		Long: "Shows what set-up would read and run, then lets it, with its network and tokens. At a terminal it asks first.\n" +
			"The approval covers exactly those dependencies, whatever else a change holds.",
	}
	showOnly := command.Flags().Bool("show", false, "only show what it would allow")
	revoke := command.Flags().Bool("revoke", false, "take the approval back")
	yes := command.Flags().BoolP("yes", "y", false, "do not ask")
	command.MarkFlagsMutuallyExclusive("show", "revoke")

	command.RunE = func(command *cobra.Command, args []string) error {
		return a.operate(tools.Options{}, func(v *verify.Verifier, _ func(string)) error {
			request, err := v.Approvals.Find(args[0])
			if err != nil {
				return err
			}
			if *revoke {
				if err = v.Approvals.Revoke(request); err == nil {
					printField("revoked", request.Hash)
				}
				return err
			}
			printRequest(request, v.Environments.Settings)
			if *showOnly {
				return nil
			}
			if isTerminal(os.Stdin) && !*yes && !confirm(command.Context(), "Approve?") {
				printField("declined", request.Hash)
				a.exitCode = 1
				return nil
			}
			if err = v.Approvals.Grant(request); err == nil {
				printField("approved", request.Hash+": verify the change again")
			}
			return err
		})
	}
	return command
}

func printRequest(request environment.Approval, settings config.SetUp) {
	for _, setUp := range request.SetUps {
		printQuoted("What set-up reads, against what it is trusted to", setUp.Diff)
		printQuoted("What it runs in "+quoteLines(setUp.Dir, "  "), strings.Join(setUp.Commands, "\n"))
		printField("image", setUp.Image)
	}
	printField("project", request.Project)
	printField("network", settings.Network+", for those commands and the install scripts of all that they fetch")
	printField("tokens", strings.Join(settings.TokenVariables(), ", "))
}

func confirm(ctx context.Context, question string) bool {
	fmt.Fprint(os.Stderr, question+" [y/N] ")
	line, _ := unlessInterrupted(ctx, func() (string, error) { return bufio.NewReader(os.Stdin).ReadString('\n') })
	word := strings.ToLower(strings.TrimSpace(line))
	return word == "y" || word == "yes"
}
