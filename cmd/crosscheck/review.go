package main

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"crosscheck/internal/review"
	"crosscheck/internal/tools"
	"crosscheck/internal/verify"
)

func init() { commands = append(commands, (*app).reviewCommand) }

var reviewFormats = []string{"terminal", "markdown", "json", "sarif"}

func (a *app) reviewCommand() *cobra.Command {
	in := tools.ReviewInput{Prove: true}
	var operator verify.Operator
	var patchFile patchFlag
	var format string
	command := &cobra.Command{
		Use: "review [--base REV] [flags] [-- CMD...]", Short: "Have models review a change, and run the tests that would prove their findings",
		Long: "Has models review a change, and runs the tests that would prove their findings. No file of the project is edited.\n\n" +
			"Exit status: 0 reviewed, 1 a finding meets --fail-on, 2 bad input, 3 the review is incomplete.\n" +
			"CMD is the project's test command, which is detected if you give none.",
		Example: "  crosscheck review --base main\n" +
			"  crosscheck review --base origin/main --fail-on reproduced --markdown comment.md --sarif review.sarif",
		Args: commandAfterDash,
	}
	flags := command.Flags()
	flags.StringVar(&in.Base, "base", "", "the trusted git `revision` (default HEAD, which reviews uncommitted edits)")
	flags.StringVar(&in.Dir, "dir", "", "the project `folder` (default: the project root)")
	patchFile.addTo(flags, "a `file` that holds the change, or - for stdin (default: the working tree)")
	flags.StringVar(&in.Intent, "intent", "", "what the change is meant to do")
	flags.StringArrayVar(&in.Paths, "paths", nil, "review only the changed files in this `path` or glob; repeat it for more")
	flags.StringArrayVar(&in.Exclude, "exclude", nil, "a `path` or glob to leave out; repeat it for more")
	flags.StringArrayVar(&in.Files, "files", nil, "a `path` or glob to show beside the change; repeat it for more")
	flags.StringSliceVar(&in.Providers, "providers", nil, "who to ask, as `provider[:model],...` (default: the active ones)")
	flags.StringVar(&in.Profile, "profile", "", "flagship, balanced or cheap: the `profile` that picks a model for each provider named without one")
	flags.BoolVar(&in.Fresh, "fresh", false, "ask the models again, even if the cache has their answers")
	flags.StringSliceVar(&in.FailOn, "fail-on", nil, "exit 1 for a finding that meets a `rule`: reproduced, a lowest severity (critical, high, medium, low), or both as in reproduced:high")
	flags.StringVar(&format, "format", "terminal", "what to print: "+strings.Join(reviewFormats, ", "))
	flags.StringVar(&in.Image, "image", "", "the container `image` (default: the project's own, else its language's)")
	timeoutS := flags.Float64("timeout-s", 0, "each run's time limit in `seconds` (default 600, and 120 for a reviewer's test)")
	memoryMB := flags.Int("memory-mb", 0, "each run's memory limit in `MB` (default 2048)")
	files := addReviewFiles(flags)
	addOperatorFlags(flags, &operator)
	a.addCallFlags(flags, &in.Tracking)

	ask := func(command *cobra.Command, args []string) (reply tools.Reply, err error) {
		if err := refuseEmpty(flags, "base"); err != nil {
			return reply, err
		}
		in.Cmd, in.TimeoutS, in.MemoryMB = typedCommand(command, args), ifSet(flags, "timeout-s", timeoutS), ifSet(flags, "memory-mb", memoryMB)
		if in.Dir, err = a.typedDir(in.Dir); err != nil {
			return reply, err
		}
		if in.Patch, err = patchFile.read(command.Context()); err != nil {
			return reply, err
		}
		operator.Image = in.Image
		err = a.withService(tools.Options{Dir: in.Dir, Operator: operator}, func(service *tools.Service) (err error) {
			reply, err = service.Run(command.Context(), in, a.progress)
			return err
		})
		return reply, err
	}
	command.RunE = func(command *cobra.Command, args []string) error {
		switch {
		case !slices.Contains(reviewFormats, format):
			return badInput("--format is %q: give one of %s", format, strings.Join(reviewFormats, ", "))
		case a.asJSON && flags.Changed("format") && format != "json":
			return badInput("--json and --format %s both say what to print: keep one (--markdown and --sarif write files beside it)", format)
		}
		a.asJSON = a.asJSON || format == "json"
		if err := files.prepare(); err != nil {
			return err
		}
		var result reviewed
		reply, err := ask(command, args)
		if err == nil {
			err = json.Unmarshal(reply.JSON, &result)
		}
		if err != nil {
			result.Result = review.Unreviewed(err)
		}
		a.exitCode = reviewExitCode(result.Result, in.FailOn != nil)
		switch {
		case format == "markdown":
			printExact(result.Markdown())
		case format == "sarif":
			printJSON(result.SARIF(version()))
		case err != nil:
		case a.asJSON:
			printJSON(reply.JSON)
		default:
			printReview(result, in.FailOn != nil)
		}
		if !files.write(result.Result) && a.exitCode == 0 {
			a.exitCode = verify.Error.ExitCode()
		}
		if err == nil && !result.Complete() && (format == "markdown" || format == "sarif") {
			warn(result.Summary)
		}
		return err
	}
	return command
}

// reviewExitCode lets findings fail the command only if it was asked to gate.
func reviewExitCode(result review.Result, gates bool) int {
	switch {
	case gates || result.Verdict != verify.Fail:
		return result.Verdict.ExitCode()
	case !result.Complete():
		return verify.Error.ExitCode()
	}
	return 0
}
