package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"crosscheck/internal/golden"
	"crosscheck/internal/phrase"
	"crosscheck/internal/tools"
	"crosscheck/internal/verify"
)

func init() { benchCommands = append(benchCommands, (*app).benchCheckCommand) }

func (a *app) benchCheckCommand() *cobra.Command {
	var from golden.Source
	command := &cobra.Command{
		Use: "check", Short: "Prove the goldens, with no model", Args: cobra.NoArgs,
		Long: "Proves each golden with no model and no key: doing nothing has to fail, and the reference, where there is one, has to pass.\n\n" +
			"Exit status: 0 all are sound, 1 some are invalid, 2 a file is broken or none is selected, 3 the sandbox failed.",
		Example: "  crosscheck bench check\n  crosscheck bench check --goldens-dir evals --filter parser --json",
	}
	flags := command.Flags()
	flags.StringVar(&from.Dir, "goldens-dir", "", "the `folder` of goldens (default: the project's "+golden.ProjectDir+", else the configured one)")
	flags.StringVar(&from.Filter, "filter", "", "only the goldens with this `text` in their names, in any letter case")
	flags.StringVar(&from.Base, "base", "", "check the goldens of this trusted git `revision`, and not those on disk")
	a.addJSONFlag(flags)

	command.RunE = func(command *cobra.Command, _ []string) (err error) {
		if err := refuseEmpty(flags, "goldens-dir", "base"); err != nil {
			return err
		}
		if from.Dir, err = a.typedDir(from.Dir); err != nil {
			return err
		}
		return a.withService(tools.Options{Dir: from.Dir, Operator: verify.Operator{AtTerminal: true}}, func(service *tools.Service) error {
			proofs, err := service.CheckGoldens(command.Context(), from, a.progress)
			if err != nil {
				return err
			}
			a.exitCode = proofs.Verdict.ExitCode()
			printResult(a, proofs, printProofs)
			return nil
		})
	}
	return command
}

func printProofs(proofs golden.Proofs) {
	const maxOutputs = 5
	unreferenced, outputs := 0, 0
	for _, proof := range proofs.Goldens {
		if proof.Verdict == verify.Pass {
			if !proof.HasReference {
				unreferenced++
			}
			continue
		}
		printField(string(proof.Verdict), fmt.Sprintf("%s (%s): %s", proof.Name, proof.File, proof.Reason))
		if outputs++; outputs <= maxOutputs {
			printQuoted("Output", proof.Output)
		}
	}
	printField(strings.ToUpper(string(proofs.Verdict)),
		fmt.Sprintf("%s in %s: %d sound, %d invalid, %d errored", phrase.Count(len(proofs.Goldens), "golden"), proofs.Dir, proofs.Sound, proofs.Invalid, proofs.Errored))
	if unreferenced > 0 {
		printField("note", fmt.Sprintf("for %s with no reference, nothing shows that any answer can pass", phrase.Count(unreferenced, "golden")))
	}
}
