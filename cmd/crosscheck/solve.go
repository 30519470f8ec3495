package main

import (
	"cmp"

	"github.com/spf13/cobra"

	"crosscheck/internal/solve"
	"crosscheck/internal/strictjson"
	"crosscheck/internal/tools"
	"crosscheck/internal/verify"
)

func (a *app) solveCommand() *cobra.Command {
	var in tools.SolveInput
	var tests verify.Input
	var verifier string
	var operator verify.Operator
	command := &cobra.Command{
		Use: "solve --problem TEXT [flags] [-- CMD...]", Short: "Ask models for a solution until one passes a verifier",
		Long: "Asks models for a solution until one passes a verifier, and prints its patch. No file is edited.\n" +
			"CMD is the project's test command, which is detected if you give none. For a shell or regex_response verifier, give --verifier.\n\n" +
			"Exit status: 0 solved, 1 not solved, 2 bad input, 3 no verdict.",
		Example: "  crosscheck solve --problem 'median is wrong for even lengths' -- python3 -m unittest > ../fix.patch\n" +
			"  crosscheck solve --problem 'median is wrong for even lengths' --strategy best --providers anthropic,openai,gemini\n" +
			`  crosscheck solve --problem 'print 6*7' --verifier '{"kind": "shell", "cmd": ["python3", "-"], "expect_stdout_contains": "42"}'`,
		Args: commandAfterDash,
	}
	flags := command.Flags()
	flags.StringVar(&in.Problem, "problem", "", "what the model is to do")
	flags.StringVar(&verifier, "verifier", "", "the verifier as `JSON` (default: tests, with CMD and these flags)")
	flags.StringVar(&in.Context, "context", "", "more background for the model")
	flags.StringVar(&in.TargetPath, "target-path", "", "the one `file` that the model rewrites")
	flags.StringArrayVar(&in.Files, "files", nil, "a `path` or glob that the model sees; repeat it for more")
	flags.StringSliceVar(&in.Providers, "providers", nil, "who to ask, as `provider[:model],...` (default: the active ones)")
	flags.StringVar(&in.Strategy, "strategy", "", "rotate (default) asks in turn; race asks all at once, and takes the first pass; best compares all that pass")
	flags.BoolVar(&in.Fresh, "fresh", false, "ask the models again, even if the cache has their answers")
	attempts := flags.Int("max-attempts", 3, "how many answers to ask for, 1 to 20; in race and best, from each provider")
	mayRead := flags.Bool("may-read", true, "let a model ask for more of the project's files; if given, a large project may start with none")
	readRunFlags := addRunFlags(flags, &tests, &operator)
	a.addCallFlags(flags, &in.Tracking)
	a.addReceiptFlag(command)

	command.RunE = func(command *cobra.Command, args []string) (err error) {
		readRunFlags()
		tests.Cmd = typedCommand(command, args)
		in.MaxAttempts, in.MayRead = attempts, ifSet(flags, "may-read", mayRead)
		if in.Verifier, err = verifierOf(verifier, tests); err != nil {
			return err
		}
		if err = a.typedPaths(&in.Verifier.Dir, in.Verifier.HiddenTests); err != nil {
			return err
		}
		operator.Image = in.Verifier.Image
		return a.withService(tools.Options{Dir: in.Verifier.Dir, Operator: operator}, func(service *tools.Service) error {
			reply, err := service.Run(command.Context(), in, a.progress)
			return show(a, reply, err, printSolution)
		})
	}
	return command
}

// verifierOf lays the command and its flags over the JSON, if there is any.
func verifierOf(text string, flags verify.Input) (solve.Verifier, error) {
	v := solve.Verifier{Kind: solve.Tests}
	if text != "" {
		if err := strictjson.Decode([]byte(text), &v); err != nil {
			return v, badInput("--verifier: %w", err)
		}
	}
	if len(flags.Cmd) > 0 || v.Cmd == nil {
		v.Cmd = flags.Cmd
	}
	v.MustPass, v.IgnoreExistingFailures = append(v.MustPass, flags.MustPass...), cmp.Or(flags.IgnoreExistingFailures, v.IgnoreExistingFailures)
	v.AcceptTestChanges, v.HiddenTests = append(v.AcceptTestChanges, flags.AcceptTestChanges...), append(v.HiddenTests, flags.HiddenTests...)
	v.Dir, v.Base, v.Image, v.Strict = cmp.Or(flags.Dir, v.Dir), cmp.Or(flags.Base, v.Base), cmp.Or(flags.Image, v.Image), flags.Strict || v.Strict
	v.TimeoutS, v.MemoryMB, v.TamperChecks = cmp.Or(flags.TimeoutS, v.TimeoutS), cmp.Or(flags.MemoryMB, v.MemoryMB), cmp.Or(flags.TamperChecks, v.TamperChecks)
	return v, nil
}
