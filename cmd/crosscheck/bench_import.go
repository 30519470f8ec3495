package main

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"crosscheck/internal/golden"
	"crosscheck/internal/golden/humaneval"
	"crosscheck/internal/jsondoc"
	"crosscheck/internal/phrase"
)

func init() { benchCommands = append(benchCommands, (*app).benchImportCommand) }

func (a *app) benchImportCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "import humaneval FILE --out DIR", Short: "Make goldens of tasks in HumanEval's format",
		Long: "Makes a golden of each task in FILE, which holds JSON lines in HumanEval's format, plain or gzipped; - is stdin.\n" +
			"Nothing runs, and nothing is written unless every task can be read.",
		Example:   "  crosscheck bench import humaneval HumanEval.jsonl.gz --out humaneval\n  crosscheck bench check --goldens-dir humaneval",
		ValidArgs: []string{"humaneval"},
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 2 || args[0] != "humaneval" {
				return errors.New("give the format, which can only be humaneval, and then one file")
			}
			return nil
		},
	}
	flags := command.Flags()
	out := flags.String("out", "", "the `folder` to write to")
	image := flags.String("image", "", "the container `image`, which needs python3 (default: the configured one for Python)")
	force := flags.Bool("force", false, "replace files in the folder that have the same names and other content")
	a.addJSONFlag(flags)

	command.RunE = func(command *cobra.Command, args []string) error {
		if *out == "" {
			return badInput("--out is required: name the folder to write the goldens to")
		}
		dir, err := a.typedDir(*out)
		if err != nil {
			return err
		}
		data, err := readInput(command.Context(), "the file of tasks", args[1], humaneval.MaxBytes)
		if err != nil {
			return err
		}
		drafts, err := humaneval.Read(data, *image)
		if err != nil {
			return badInput("%s: %w", args[1], err)
		}
		if err := golden.SaveAll(dir, drafts, *force); err != nil {
			return err
		}
		references := len(slices.DeleteFunc(slices.Clone(drafts), func(draft golden.Draft) bool { return draft.Reference == "" }))
		if a.asJSON {
			printJSON(jsondoc.Encode(map[string]any{"goldens_dir": dir, "goldens": len(drafts), "with_reference": references}))
		} else {
			printField("imported", fmt.Sprintf("%s into %s, %d with a reference", phrase.Count(len(drafts), "golden"), dir, references))
			printField("next", "`crosscheck bench check` proves them, and `crosscheck bench` runs them: give each that folder as --goldens-dir")
		}
		return nil
	}
	return command
}
