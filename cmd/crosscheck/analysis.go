package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"crosscheck/internal/analysis"
	"crosscheck/internal/phrase"
	"crosscheck/internal/tools"
)

func init() { commands = append(commands, (*app).analysisCommand) }

func (a *app) analysisCommand() *cobra.Command {
	var in tools.AnalysisInput
	opts := tools.Options{OneJob: true}
	command := &cobra.Command{
		Use: "analysis --project FILE | --init DIR | --inspect CSV | --build", Short: "Verify a statistical analysis across Python and R, in a sandbox", Args: cobra.NoArgs, Version: version(),
		Example: "  crosscheck analysis --init study\n  crosscheck analysis --inspect study/data.csv\n  crosscheck analysis --project study/project.yaml --perturb",
	}
	flags := command.Flags()
	flags.StringVar(&in.ProjectPath, "project", "", "the project's YAML `file`")
	target := flags.String("init", "", "write a new project's stubs to this `folder`")
	csv := flags.String("inspect", "", "describe this CSV `file`")
	decimal := flags.String("decimal", "", "with --inspect, the decimal `mark` of a file that leaves it open")
	validate := flags.Bool("validate", false, "check the project and its data, and run nothing")
	build := flags.Bool("build", false, "build the default environments now, and print their names")
	flags.StringVar(&opts.Analysis.OutDir, "out", "", "the reports' `folder` (default crossverify_out/STEM, from the project file's name)")
	phases := flags.String("phases", "", "a `list` such as 1,3,5: 1 intake, 2 transforms, 3 consistency, 4 reproducibility, 5 the comparison with R (default all)")
	flags.BoolVar(&in.SkipR, "skip-r", false, "do not run R")
	seed := flags.Int64("seed", 0, "a `number` in place of the project's seed")
	flags.BoolVar(&in.Perturb, "perturb", false, "also run on altered data, which exposes hard-coded results")
	flags.BoolVar(&opts.Analysis.AllowExternal, "allow-external", false, "honour the project's allow_external_paths")
	flags.BoolVar(&opts.Analysis.ForceContain, "force-contain", false, "never honour allow_external_paths, whatever the configuration says")
	flags.BoolVar(&opts.Operator.ApproveDependencies, "approve-dependencies", false, "install the project's packages, with set-up's network and tokens")
	timeoutS := flags.Float64("timeout-s", 0, "each script's time limit in `seconds` (default 300)")
	memoryMB := flags.Int("memory-mb", 0, "each script's memory limit in `MB` (default 2048)")
	a.addCallFlags(flags, &in.Tracking)
	a.addReceiptFlag(command)

	command.RunE = func(command *cobra.Command, _ []string) (err error) {
		named := slices.DeleteFunc([]string{in.ProjectPath, *target, *csv}, func(name string) bool { return name == "" })
		if *build && len(named) == 0 {
			return a.buildAnalysisImages(command.Context())
		}
		if *build || len(named) != 1 {
			return badInput("give one of --project FILE, --init DIR, --inspect CSV and --build")
		}
		path, err := a.typedDir(named[0])
		if err != nil {
			return err
		}
		// What the operator typed may be anywhere, and may be a link.
		if opts.Dir = path; *target == "" {
			resolved, _ := filepath.EvalSymlinks(path)
			opts.Dir = filepath.Dir(cmp.Or(resolved, path))
		} else if err := os.MkdirAll(path, 0o777); err != nil {
			return badInput("--init: %w", err)
		}
		if in.Phases, err = parsePhases(*phases); err != nil {
			return err
		}
		if opts.Analysis.OutDir, err = a.typedDir(opts.Analysis.OutDir); err != nil {
			return err
		}
		if opts.Analysis.OutUnder, err = a.typedDir("."); err != nil {
			return err
		}
		in.ProjectPath, in.Seed, in.TimeoutS, in.MemoryMB = path, ifSet(flags, "seed", seed), ifSet(flags, "timeout-s", timeoutS), ifSet(flags, "memory-mb", memoryMB)
		return a.withService(opts, func(service *tools.Service) error {
			ctx := command.Context()
			switch {
			case *target != "":
				reply, err := service.Run(ctx, tools.ScaffoldInput{TargetDir: path}, a.progress)
				return show(a, reply, err, printScaffolding)
			case *csv != "":
				reply, err := service.Run(ctx, tools.InspectInput{InspectInput: analysis.InspectInput{CSVPath: path, Decimal: *decimal}}, a.progress)
				return show(a, reply, err, printInspection)
			case *validate:
				reply, err := service.Run(ctx, tools.ValidateInput{ProjectPath: path}, a.progress)
				return show(a, reply, err, printValidation)
			}
			reply, err := service.Run(ctx, in, a.progress)
			return show(a, reply, err, printAnalysis)
		})
	}
	return command
}

func (a *app) buildAnalysisImages(ctx context.Context) error {
	return a.withService(tools.Options{OneJob: true, OnEngine: true}, func(service *tools.Service) error {
		names, err := service.AnalysisImages(ctx, a.progress)
		if err == nil {
			a.printNames(names)
		}
		return err
	})
}

func parsePhases(list string) (phases []int, err error) {
	for _, word := range strings.Fields(strings.ReplaceAll(list, ",", " ")) {
		phase, err := strconv.Atoi(word)
		if err != nil {
			return nil, badInput("--phases: %.40q is not a number: give a list such as 1,3,5", word)
		}
		phases = append(phases, phase)
	}
	return phases, nil
}

func printScaffolding(result analysis.Scaffolding) {
	printNames("wrote", result.Written)
	printNames("kept", result.Skipped)
	printField("next", "set data in project.yaml, write both scripts, and run crosscheck analysis --project "+filepath.Join(result.Target, "project.yaml"))
}

func printInspection(result analysis.Inspection) {
	if printField("ERROR", result.Error); result.Profile == nil {
		return
	}
	printQuoted("First rows", result.Artifacts.Head)
	printQuoted("Numbers", result.Artifacts.Describe)
	printQuoted("Most frequent values", result.Artifacts.Categorical)
	for _, c := range result.Checks {
		printField(strings.TrimPrefix(c.Name, "intake:"), c.Detail)
	}
	printNames("problem", result.Problems)
	printNames("warning", result.Warnings)
}

func printValidation(result analysis.Validation) {
	printNames("warning", result.Warnings)
	printNames("problem", result.Problems)
	if printField("ERROR", result.Error); result.OK {
		printField("OK", result.ScopeCaveat)
	}
}

func printAnalysis(result analysis.Result) {
	printQuoted("Output", result.Stdout)
	printQuoted("Errors", result.Stderr)
	if result.Report != nil {
		printStatistics(result.Comparison)
		for _, c := range slices.Concat(result.Checks, result.ExtraChecks) {
			if c.Status == analysis.Fail {
				printField("failed", c.Name+" ("+c.Description+"): "+c.Detail)
			}
		}
	}
	printNames("warning", result.Warnings)
	if printNames("problem", result.Problems); len(result.Problems) > 0 {
		result.Reason = phrase.Count(len(result.Problems), "problem") + ", so nothing ran"
	}
	printField(strings.ToUpper(string(result.Verdict)), result.Reason)
	if result.OutputPaths != nil {
		printField("reports", result.OutputPaths.Dir)
	}
	if printReceiptID(result.Receipt); result.Report != nil {
		printField("caveat", result.ScopeCaveat)
	}
}

func printStatistics(all []analysis.Comparison) {
	const most = 50
	if len(all) == 0 {
		return
	}
	rows := [][]string{{"STATISTIC", "PYTHON", "R", "DIGITS", "MATCH"}}
	for _, c := range all[:min(len(all), most)] {
		row := []string{strconv.Quote(c.Stat), "-", "-", "-", map[bool]string{true: "yes", false: "NO"}[c.Match]}
		for i, number := range []*analysis.Number{c.Python, c.R, (*analysis.Number)(c.Digits)} {
			if number != nil {
				row[i+1] = number.String()
			}
		}
		rows = append(rows, row)
	}
	if printTable(rows); len(all) > most {
		fmt.Printf("and %d more, in the reports\n", len(all)-most)
	}
	fmt.Println()
}
