package main

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"crosscheck/internal/bench"
	"crosscheck/internal/tools"
	"crosscheck/internal/verify"
)

// benchCommands are the subcommands of bench, added by the files that define them.
var benchCommands []func(*app) *cobra.Command

func init() {
	commands = append(commands, (*app).benchCommand)
	benchCommands = append(benchCommands, (*app).benchMergeCommand)
}

func (a *app) benchCommand() *cobra.Command {
	var in tools.BenchInput
	command := &cobra.Command{
		Use: "bench [flags]", Short: "Score models on your goldens, and gate CI on the result", Args: cobra.NoArgs,
		Long: "Asks each provider every golden, and judges the answers. A run that was interrupted resumes.\n\n" +
			"Exit status: 0 the gate passed or none was set, 1 it failed, 2 bad input, 3 answers were lost or the run shrank.",
		Example: "  crosscheck bench --providers anthropic,openai --save-baseline .crosscheck/bench/baseline.json\n" +
			"  crosscheck bench --base origin/main --baseline .crosscheck/bench/baseline.json --tolerance 0.05 --junit bench.xml",
	}
	flags := command.Flags()
	flags.StringVar(&in.GoldensDir, "goldens-dir", "", "the `folder` of goldens (default: the project's .crosscheck/goldens, else the configured one)")
	flags.StringVar(&in.Filter, "filter", "", "run only goldens whose name holds this `text`")
	flags.StringSliceVar(&in.Providers, "providers", nil, "who to ask, as `provider[:model],...` (default: the active ones)")
	samples := flags.Int("samples", 1, "how many answers to ask of each provider for each golden, for pass@k")
	maxUSD := flags.Float64("max-usd", 0, "stop with an error once the run has cost this many `dollars`")
	flags.IntVar(&in.Operator.Concurrency, "concurrency", 0, "requests in flight for each provider (default 8)")
	shard := flags.String("shard", "", "run only part `I/N` of the goldens, for --out and bench merge")
	flags.StringVar(&in.Replay, "replay", "", "judge the answers in this `file` from --record, and ask no model")
	flags.BoolVar(&in.Fresh, "fresh", false, "start again, where an interrupted run would be resumed")
	flags.StringVar(&in.Resume, "resume", "", "keep the answers of the `run` with this id, and ask only for those that errored")
	readGateFlags := a.addGateFlags(flags, &in.Gate, &in.Operator)
	a.addCallFlags(flags, &in.Tracking)
	for _, subcommand := range benchCommands {
		command.AddCommand(subcommand(a))
	}

	command.RunE = func(command *cobra.Command, _ []string) (err error) {
		in.Samples, in.MaxUSD = ifSet(flags, "samples", samples), ifSet(flags, "max-usd", maxUSD)
		if err := readGateFlags(&in.GoldensDir, &in.Replay); err != nil {
			return err
		}
		if *shard != "" {
			if in.Operator.Shard, err = bench.ParseShard(*shard); err != nil {
				return badInput("--shard: %w", err)
			}
		}
		return a.withService(tools.Options{Dir: in.GoldensDir, Operator: verify.Operator{AtTerminal: true}}, func(service *tools.Service) error {
			bar := &benchBar{message: a.progress}
			in.Operator.OnProgress = bar.show
			reply, err := service.Run(command.Context(), in, bar.say)
			if bar.clear(); err != nil && command.Context().Err() != nil && in.Replay == "" {
				err = fmt.Errorf("%w: the answers so far are kept, and the same command resumes", err)
			}
			return show(a, reply, err, printBench)
		})
	}
	return claimingOutputs(command)
}

func (a *app) benchMergeCommand() *cobra.Command {
	var in tools.BenchMerge
	command := &cobra.Command{
		Use: "merge [flags] FILE...", Short: "Join the shards of a run, and gate on the whole",
		Example: "  crosscheck bench --shard 1/2 --out shard-1.ndjson   # and 2/2 in another job\n" +
			"  crosscheck bench merge shard-*.ndjson --min-score 0.8",
	}
	readGateFlags := a.addGateFlags(command.Flags(), &in.Gate, &in.Operator)
	a.addJSONFlag(command.Flags())
	command.RunE = func(command *cobra.Command, files []string) error {
		in.Files = files
		if err := a.typedPaths(new(string), in.Files); err != nil {
			return err
		}
		if err := readGateFlags(); err != nil {
			return err
		}
		return a.withService(tools.Options{OneJob: true, Operator: verify.Operator{AtTerminal: true}}, func(service *tools.Service) error {
			reply, err := service.Run(command.Context(), in, a.progress)
			return show(a, reply, err, printBench)
		})
	}
	return claimingOutputs(command)
}

// addGateFlags adds the flags that a run and a merge share. Call read once they
// are parsed, with the command's other paths.
func (a *app) addGateFlags(flags *pflag.FlagSet, gate *bench.Gate, op *bench.Operator) (read func(paths ...*string) error) {
	minScore := flags.Float64("min-score", 0, "fail if any provider's `score` is under this, from 0 to 1")
	flags.StringVar(&gate.Baseline, "baseline", "", "fail on a drop from this `file`, which --save-baseline or --json wrote")
	flags.Float64Var(&gate.Tolerance, "tolerance", 0, "the `drop` from the baseline that still passes, such as 0.05")
	flags.IntVar(&gate.MaxErrored, "max-errored", 0, "exit 3 if more answers than this errored")
	flags.StringVar(&gate.Base, "base", "", "take the goldens, baseline and recording from this trusted git `revision`")
	flags.BoolVar(&op.TrustWorkingTree, "trust-working-tree", false, "in a pull request's CI job, gate with no --base")
	flags.StringVar(&op.Label, "label", "", "a `name` for the run, such as the pipeline's id, that its shards and their merge must share")
	flags.StringVar(&op.Out, "out", "", "copy the whole run to this `file`, for bench merge or report")
	flags.StringVar(&op.Record, "record", "", "keep the answers in this `file`, for --replay")
	flags.StringVar(&op.SaveBaseline, "save-baseline", "", "write a baseline to this `file`, if the run passes with no errors")
	flags.StringVar(&op.JUnit, "junit", "", "write JUnit XML to this `file`")
	flags.StringVar(&op.Markdown, "summary", "", "write a Markdown summary to this `file`")
	addAlias(flags, "markdown", "summary")
	return func(paths ...*string) (err error) {
		gate.MinScore = ifSet(flags, "min-score", minScore)
		for _, path := range append(paths, &gate.Baseline, &op.Out, &op.Record, &op.SaveBaseline, &op.JUnit, &op.Markdown) {
			if *path, err = a.typedDir(*path); err != nil {
				return err
			}
		}
		flags.Visit(func(flag *pflag.Flag) {
			if flag.Name != "filter" {
				err = cmp.Or(err, refuseEmpty(flags, flag.Name))
			}
		})
		return err
	}
}

func printBench(result bench.Result) {
	if len(result.Ranking) > 0 {
		table := result.Scoreboard()
		for _, cells := range table {
			cells[0], cells[1] = oneLine.Replace(cells[0]), oneLine.Replace(cells[1])
		}
		printTable(table)
		fmt.Println()
	}
	printField(strings.ToUpper(string(result.Verdict)), result.Summary)
	for _, reason := range result.Reasons[min(1, len(result.Reasons)):] {
		printField("also", reason)
	}
	for _, finding := range result.Findings() {
		printField(finding[0], finding[1])
	}
	if result.RunID != "" {
		printField("goldens", result.GoldensDir)
		printField("answers", "crosscheck report "+result.RunID)
	}
}

var oneLine = strings.NewReplacer("\n", " ", "\t", " ")
