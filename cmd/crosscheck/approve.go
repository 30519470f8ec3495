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
	"crosscheck/internal/jsondoc"
	"crosscheck/internal/tools"
	"crosscheck/internal/verify"
)

// An approvalResult is what `approve --json` prints.
type approvalResult struct {
	Action string `json:"action"`
	environment.Approval
	Network string   `json:"network"`
	Tokens  []string `json:"token_variables"`
}

func (a *app) approveCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "approve HASH", Short: "Let set-up install what a change asks for", Args: cobra.ExactArgs(1),
		Long: "Shows what set-up would read and run, then lets it, with its network and tokens. At a terminal it asks first.\n" +
			"The approval covers exactly those dependencies, whatever else a change holds.",
	}
	showOnly := command.Flags().Bool("show", false, "only show what it would allow")
	revoke := command.Flags().Bool("revoke", false, "take the approval back")
	yes := command.Flags().BoolP("yes", "y", false, "do not ask")
	a.addJSONFlag(command.Flags())
	command.MarkFlagsMutuallyExclusive("show", "revoke")

	command.RunE = func(command *cobra.Command, args []string) error {
		mustAsk := isTerminal(os.Stdin) && !*yes && !*showOnly && !*revoke
		if mustAsk && a.asJSON {
			return badInput("--json cannot ask you: read the request with --show, then approve it with --yes")
		}
		return a.operate(tools.Options{}, func(v *verify.Verifier, _ func(string)) error {
			request, err := v.Approvals.Find(args[0])
			if err != nil {
				return err
			}
			settings := v.Environments.Settings
			if !*revoke && !a.asJSON {
				printRequest(request, settings)
			}
			done := approvalResult{Action: "shown", Approval: request, Network: settings.Network, Tokens: append([]string{}, settings.TokenVariables()...)}
			switch {
			case *showOnly:
			case *revoke:
				done.Action, err = "revoked", v.Approvals.Revoke(request)
			case mustAsk && !confirm(command.Context(), "Approve?"):
				done.Action, a.exitCode = "declined", 1
			default:
				done.Action, err = "approved", v.Approvals.Grant(request)
			}
			if err == nil {
				a.printApproval(done)
			}
			return err
		})
	}
	return command
}

func (a *app) printApproval(done approvalResult) {
	switch {
	case a.asJSON:
		printJSON(jsondoc.Encode(done))
	case done.Action == "approved":
		printField(done.Action, done.Hash+": verify the change again")
	case done.Action != "shown":
		printField(done.Action, done.Hash)
	}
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
