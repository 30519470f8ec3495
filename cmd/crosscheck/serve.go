package main

import (
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"crosscheck/internal/tools"
	"crosscheck/mcp"
)

// startDelay is how long a server leaves the home shut, unless a call comes first.
const startDelay = 30 * time.Millisecond

func (a *app) serveCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "serve", Short: "Serve the tools over MCP on stdio", Args: cobra.NoArgs,
		Example: "  claude mcp add crosscheck -- crosscheck serve\n" +
			"  codex mcp add crosscheck -- crosscheck serve --toolsets verify,solve",
	}
	toolsets := command.Flags().StringSlice("toolsets", []string{"all"}, "the `groups` of tools to offer, with commas: "+strings.Join(tools.Toolsets(), ", "))
	full := command.Flags().Bool("full-schemas", false, "list every description and each result's schema, for a program: that is too long for a model")
	cobra.CheckErr(command.RegisterFlagCompletionFunc("toolsets", cobra.FixedCompletions(tools.Toolsets(), cobra.ShellCompDirectiveNoFileComp)))

	command.RunE = func(command *cobra.Command, _ []string) error {
		listing, err := tools.Choose(*toolsets)
		if err != nil {
			return badInput("--toolsets: %w", err)
		}
		listing.Full = *full
		return a.withService(tools.Options{Serving: true, Listing: listing}, func(service *tools.Service) error {
			// The host is waiting for the tool list.
			defer time.AfterFunc(startDelay, func() {
				if err := service.Start(); err != nil {
					warn(err.Error()) // each call says so too, where a model can read it
				}
			}).Stop()
			return mcp.Serve(command.Context(), service, version(), os.Stdin, os.Stdout)
		})
	}
	return command
}
