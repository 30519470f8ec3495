package main

import (
	"os"

	"github.com/spf13/cobra"

	"crosscheck/internal/jsondoc"
	"crosscheck/internal/tools"
)

func init() { commands = append(commands, (*app).reportCommand) }

func (a *app) reportCommand() *cobra.Command {
	trust := trustFlags{anySigner: true}
	request := tools.ReportRequest{OpenReceipt: trust.open}
	command := &cobra.Command{
		Use: "report [RUN | SESSION | RECEIPT]", Short: "Write a bench run, a session or a receipt as one HTML file", Args: cobra.MaximumNArgs(1),
		Long: "Writes a page that needs no server and no network. With no name it is about the latest bench run.\n" +
			"A run is an id, latest, or a file from `bench --out`. A receipt is an id, its start, or its file or bundle.\n" +
			"The flags say which kind a name is, and several of them make one page.",
		Example: "  crosscheck report\n  crosscheck report design-review -o review.html\n  crosscheck report --receipt latest",
	}
	flags := command.Flags()
	flags.StringVar(&request.Run, "run", "", "a bench `run`")
	flags.StringVar(&request.Session, "session-id", "", "a `session`, with its claims")
	flags.StringVar(&request.Receipt, "receipt", "", "a `receipt`, or latest")
	flags.StringArrayVar(&request.Trend, "trend", nil, "add earlier runs to the trend, from a `path`: a file from bench --out, or a folder of them; repeat it for more")
	file := flags.StringP("out", "o", "crosscheck-report.html", "the `file` to write, or - for stdout")
	addAlias(flags, "output", "out")
	trust.addTo(flags)
	a.addJSONFlag(flags)

	command.RunE = func(command *cobra.Command, args []string) error {
		if len(args) > 0 {
			request.Any = args[0]
		}
		if err := refuseEmpty(flags, "run", "session-id", "receipt"); err != nil {
			return err
		}
		if len(args) > 0 && request.Any == "" {
			return badInput("the name is empty: give one, or leave it out for the latest bench run")
		}
		if err := a.checkReportFile(*file, request); err != nil {
			return err
		}
		return a.withService(tools.Options{}, func(service *tools.Service) error {
			var reported tools.Reported
			write := func(to *os.File) (err error) {
				reported, err = service.Report(command.Context(), request, to)
				return err
			}
			if *file == "-" {
				return write(os.Stdout)
			}
			if err := writeOutput(*file, write); err != nil {
				return err
			}
			if a.asJSON {
				printJSON(jsondoc.Join(jsondoc.Encode(map[string]string{"file": *file}), jsondoc.Encode(reported)))
				return nil
			}
			printField("session", reported.SessionID)
			printField("run", reported.RunID)
			printField("receipt", reported.Receipt)
			printField("report", *file)
			return nil
		})
	}
	return command
}

func (a *app) checkReportFile(file string, request tools.ReportRequest) error {
	if file == "" || file == "-" && a.asJSON {
		return badInput("--out needs a file's name, or - without --json")
	}
	if existing, err := os.Stat(file); err == nil {
		for _, name := range append([]string{request.Any, request.Run, request.Receipt}, request.Trend...) {
			if input, err := os.Stat(name); err == nil && os.SameFile(input, existing) {
				return badInput("--out %s would replace a file to report on: name another", file)
			}
		}
	}
	return nil
}
