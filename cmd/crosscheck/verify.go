package main

import (
	"github.com/spf13/cobra"

	"crosscheck/internal/tools"
	"crosscheck/internal/verify"
)

func (a *app) verifyCommand() *cobra.Command {
	var in tools.VerifyInput
	var patchFile patchFlag
	var operator verify.Operator
	command := &cobra.Command{
		Use: "verify [flags] [-- CMD...]", Short: "Run a project's tests in a sandbox, and say which a change fixed and broke",
		Long: "Runs a project's tests in a sandbox, and says which a change fixed and broke. No file of the project is edited.\n" +
			"CMD is the project's test command, which is detected if you give none.\n\n" +
			"Exit status: 0 pass, 1 fail or suspect, 2 bad input, 3 no verdict.",
		Example: "  crosscheck verify\n" +
			"  crosscheck verify --patch fix.diff -- python3 -m unittest\n" +
			"  git diff main | crosscheck verify --base main --patch - --image golang:1.26 -- go test ./...",
		Args: commandAfterDash,
	}
	flags := command.Flags()
	readRunFlags := addRunFlags(flags, &in.Input, &operator)
	patchFile.addTo(flags, "a `file` that holds the change to test, or - for stdin (default: test the working tree)")
	addAlias(flags, "patch-path", "patch")
	withOutput := flags.Bool("output", false, "print all that the detected tests printed, and not only their failures")
	a.addCallFlags(flags, &in.Tracking)
	a.addReceiptFlag(command)

	command.RunE = func(command *cobra.Command, args []string) (err error) {
		readRunFlags()
		in.Cmd = typedCommand(command, args)
		if err = a.typedPaths(&in.Dir, in.HiddenTests); err != nil {
			return err
		}
		if in.Patch, err = patchFile.read(command.Context()); err != nil {
			return err
		}
		return a.withService(tools.Options{Dir: in.Dir, Operator: operator, OneJob: true}, func(service *tools.Service) error {
			reply, err := service.Run(command.Context(), in, a.progress)
			return show(a, reply, err, func(result verify.Result) { printVerdict(result, *withOutput || in.Cmd != nil) })
		})
	}
	return command
}
