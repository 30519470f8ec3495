package main

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"crosscheck/internal/golden"
	"crosscheck/internal/golden/mine"
	"crosscheck/internal/phrase"
	"crosscheck/internal/tools"
	"crosscheck/internal/verify"
)

func init() { benchCommands = append(benchCommands, (*app).benchMineCommand) }

func (a *app) benchMineCommand() *cobra.Command {
	var opt mine.Options
	command := &cobra.Command{
		Use: "mine [flags] [-- CMD...]", Short: "Make goldens of the commits whose tests fail before and pass after", Args: commandAfterDash,
		Long: "Makes goldens of the commits whose tests fail before and pass after, newest first. It asks no model, and keeps only those that check.\n" +
			"CMD is the project's test command, which is detected if you give none. Run it again for more.\n\n" +
			"Exit status: 0 there are goldens, 1 there are none, 2 bad input, 3 the sandbox failed.",
		Example: "  crosscheck bench mine\n  crosscheck bench mine --limit 20 --from v2.0 --image python:3.13 -- python3 -m unittest",
	}
	flags, v := command.Flags(), &opt.Verifier
	flags.StringVar(&opt.Out, "out", "", "the `folder` to write to (default: the project's "+golden.ProjectDir+")")
	flags.IntVar(&opt.Limit, "limit", 10, "stop after writing this many goldens")
	flags.IntVar(&opt.Commits, "commits", 500, "read at most this many commits")
	flags.StringVar(&opt.From, "from", "", "the newest git `revision` to read (default HEAD)")
	flags.StringArrayVar(&opt.Tests, "tests", nil, "a `path` or glob of more files that are tests; repeat it for more")
	flags.StringVar(&v.Dir, "dir", "", "the `folder` under test (default: the project root)")
	flags.StringVar(&v.Image, "image", "", "the container `image` (default: the project's own, else its language's)")
	timeoutS := flags.Float64("timeout-s", 0, "the command's time limit in `seconds` (default 600)")
	memoryMB := flags.Int("memory-mb", 0, "the command's memory limit in `MB` (default 2048)")
	a.addJSONFlag(flags)

	command.RunE = func(command *cobra.Command, args []string) error {
		v.Cmd, v.TimeoutS, v.MemoryMB = typedCommand(command, args), ifSet(flags, "timeout-s", timeoutS), ifSet(flags, "memory-mb", memoryMB)
		if err := a.placeMining(&opt); err != nil {
			return err
		}
		return a.operate(tools.Options{Operator: verify.Operator{AtTerminal: true, Image: v.Image}}, func(verifier *verify.Verifier, progress func(string)) error {
			result, err := mine.Run(command.Context(), verifier, opt, progress)
			if err != nil {
				return err
			}
			a.exitCode = result.Verdict.ExitCode()
			printResult(a, result, printMined)
			return nil
		})
	}
	return command
}

// placeMining makes Out absolute, and the folder under test relative to the project root, as a golden states it.
func (a *app) placeMining(opt *mine.Options) error {
	project, err := a.located(tools.Options{})
	if err != nil {
		return err
	}
	if opt.Out == "" {
		opt.Out = filepath.Join(project.Root, golden.ProjectDir)
	}
	if opt.Out, err = a.typedDir(opt.Out); err != nil || opt.Verifier.Dir == "" {
		return err
	}
	dir, err := a.typedDir(opt.Verifier.Dir)
	if err == nil {
		opt.Verifier.Dir, err = filepath.Rel(project.Root, dir)
	}
	return err
}

func printMined(result mine.Result) {
	for _, commit := range result.Rejected {
		printField("rejected", fmt.Sprintf("%.10s %s\n%s", commit.ID, commit.Subject, commit.Reason))
	}
	for _, commit := range result.Errored {
		printField("error", fmt.Sprintf("%.10s %s\n%s", commit.ID, commit.Subject, commit.Reason))
	}
	for _, commit := range result.Kept {
		printField("kept", commit.File)
	}
	printField(strings.ToUpper(string(result.Verdict)), fmt.Sprintf("wrote %s to %s", phrase.Count(len(result.Kept), "golden"), result.Dir))
	printField("read", fmt.Sprintf("%s: %d kept, %d rejected, %d errored, %d mined before, %d that do not change both tests and code",
		phrase.Count(result.Read, "commit"), len(result.Kept), len(result.Rejected), len(result.Errored), result.AlreadyMined, result.Unsuited))
	for _, note := range result.Notes {
		printField("note", note)
	}
}
