package main

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"crosscheck/internal/patch"
	"crosscheck/internal/tools"
	"crosscheck/internal/verify"
)

func commandAfterDash(command *cobra.Command, args []string) error {
	if dash := command.ArgsLenAtDash(); dash > 0 {
		return fmt.Errorf("%q comes before --, and belongs to no flag", args[0])
	} else if dash < 0 && len(args) > 0 && slices.Contains([]string{".patch", ".diff"}, filepath.Ext(args[0])) {
		return fmt.Errorf("%q would be run as the test command: give one patch, after --patch", args[0])
	}
	return nil
}

// typedCommand is empty and not nil after a bare --, as from an unset variable,
// which must not pass for a wish to have the command detected.
func typedCommand(command *cobra.Command, args []string) []string {
	if len(args) == 0 && command.ArgsLenAtDash() < 0 {
		return nil
	}
	return append([]string{}, args...)
}

// addRunFlags adds the flags that say how tests run. Call read once they are parsed.
func addRunFlags(flags *pflag.FlagSet, in *verify.Input, operator *verify.Operator) (read func()) {
	flags.StringVar(&in.Dir, "dir", "", "the project `folder` (default: the project root)")
	flags.StringVar(&in.Base, "base", "", "the trusted git `revision`; a patch is tested on it")
	flags.StringVar(&in.Image, "image", "", "the container `image` (default: the project's own, else its language's)")
	flags.BoolVar(&in.Strict, "strict", false, "refuse a patch that needs any repair")
	timeoutS := flags.Float64("timeout-s", 0, "the command's time limit in `seconds` (default 600)")
	memoryMB := flags.Int("memory-mb", 0, "the command's memory limit in `MB` (default 2048)")
	tamperChecks := flags.Bool("tamper-checks", true, "=false judges the change by its own tests, and checks nothing else")
	flags.StringArrayVar(&in.AcceptTestChanges, "accept-test-changes", nil, "a `path` or glob whose changes to tests you have read and accept; repeat it for more")
	flags.StringArrayVar(&in.HiddenTests, "hidden-tests", nil, "a file or `folder` of tests that run apart, and of which only counts are shown; repeat it for more")
	flags.StringArrayVar(&in.MustPass, "must-pass", nil, "a `test` that has to run and pass; repeat it for more")
	ignoreExisting := flags.Bool("ignore-existing-failures", false, "let tests fail that fail on the trusted commit too")
	flags.BoolVar(&operator.EverySuite, "all-suites", false, "run every suite, and not only those that the change bears on")
	addOperatorFlags(flags, operator)
	return func() {
		in.IgnoreExistingFailures, operator.Image = ifSet(flags, "ignore-existing-failures", ignoreExisting), in.Image
		in.TimeoutS, in.MemoryMB = ifSet(flags, "timeout-s", timeoutS), ifSet(flags, "memory-mb", memoryMB)
		in.TamperChecks = ifSet(flags, "tamper-checks", tamperChecks)
		if flags.Changed("base") && in.Base == "" { // as from a variable that only some builds set
			warn("--base is empty, so HEAD is trusted, and its own commits are not checked for tampering")
		}
	}
}

// addOperatorFlags adds what no tool has an argument for.
func addOperatorFlags(flags *pflag.FlagSet, operator *verify.Operator) {
	operator.AtTerminal = true
	flags.BoolVar(&operator.UseProjectFile, "use-project-file", false, "use .crosscheck/project.json as it is on disk, and not as the trusted commit has it")
	flags.BoolVar(&operator.ApproveDependencies, "approve-dependencies", false, "install what the change asks for, with set-up's network and tokens")
	flags.StringArrayVar(&operator.Admit, "admit", nil, "a withheld `file`, folder or pattern to let into the sandbox; repeat it for more")
}

func (a *app) addCallFlags(flags *pflag.FlagSet, tracking *tools.Tracking) {
	flags.StringVar(&tracking.SessionID, "session-id", "", "add this call to the totals of a `session`")
	a.addJSONFlag(flags)
}

func (a *app) addJSONFlag(flags *pflag.FlagSet) {
	flags.BoolVar(&a.asJSON, "json", false, "print the result as JSON")
}

func ifSet[T any](flags *pflag.FlagSet, name string, value *T) *T {
	if flags.Changed(name) {
		return value
	}
	return nil
}

// addAlias takes the name that a sibling command has for a flag. [pflag.FlagSet.Changed] does not join the two.
func addAlias(flags *pflag.FlagSet, alias, name string) {
	flag := flags.Lookup(name)
	usage := "the same as --" + name
	if kind, _ := pflag.UnquoteUsage(flag); kind != "" { // which completion goes by
		usage = "the same `" + kind + "` as --" + name
	}
	flags.AddFlag(&pflag.Flag{Name: alias, Usage: usage, Value: flag.Value, NoOptDefVal: flag.NoOptDefVal, DefValue: zeroValues[flag.Value.Type()]})
}

// zeroValues keep an alias's help from repeating the default.
var zeroValues = map[string]string{"bool": "false", "stringSlice": "[]", "stringArray": "[]"}

// refuseEmpty keeps an empty value, as from an unset variable, from passing for the default.
func refuseEmpty(flags *pflag.FlagSet, names ...string) error {
	for _, name := range names {
		if flag := flags.Lookup(name); flag.Changed && strings.Trim(flag.Value.String(), "[], \t\r\n") == "" {
			return badInput("--%s is empty: give it a value, or leave it out", name)
		}
	}
	return nil
}

// A patchFlag holds every file that was named, since a verdict on the last would pass for one on all.
type patchFlag []string

func (f *patchFlag) addTo(flags *pflag.FlagSet, usage string) {
	flags.StringArrayVar((*[]string)(f), "patch", nil, usage)
}

// read returns nil unless the flag is given. An empty name must not pass for no patch.
func (f *patchFlag) read(ctx context.Context) (*string, error) {
	switch files := slices.Compact(*f); {
	case len(files) == 0:
		return nil, nil
	case len(files) > 1:
		return nil, badInput("--patch names both %q and %q, and takes one file: join them, as in `cat a.diff b.diff | crosscheck ... --patch -`", files[0], files[1])
	default:
		text, err := readInput(ctx, "--patch", files[0], patch.MaxBytes)
		return new(string(text)), err
	}
}
