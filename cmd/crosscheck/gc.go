package main

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"crosscheck/internal/gc"
	"crosscheck/internal/tools"
)

func (a *app) gcCommand() *cobra.Command {
	var policy gc.Policy
	command := &cobra.Command{
		Use: "gc", Short: "Bound the disk that stored state takes", Args: cobra.NoArgs,
		Long: "Removes old call records, baselines, cached replies, transcripts, bench runs and events, and inputs that no receipt points to.\n" +
			"Receipts and their inputs stay, unless you give --drop-receipts, and fetched pages unless you give --drop-snapshots.\n" +
			"What a claim links to always stays. It is safe beside running calls. For images, see `crosscheck images prune`.",
		Example: "  crosscheck gc --dry-run\n  crosscheck gc --days 90 --max-mb 500 --drop-receipts",
	}
	flags := command.Flags()
	days := flags.Uint16("days", 30, "keep what was used within this many `days`")
	maxMB := flags.Uint32("max-mb", 2048, "then remove the oldest until the state takes at most this many `MB`")
	flags.BoolVar(&policy.DropReceipts, "drop-receipts", false, "hold receipts and their inputs to --days and --max-mb too")
	flags.BoolVar(&policy.DropSnapshots, "drop-snapshots", false, "hold fetched pages to --days and --max-mb too")
	flags.BoolVar(&policy.DryRun, "dry-run", false, "only say what would go")
	a.addJSONFlag(flags)

	command.RunE = func(command *cobra.Command, _ []string) error {
		policy.Since, policy.MaxBytes = time.Now().AddDate(0, 0, -int(*days)), int64(*maxMB)<<20
		return a.withService(tools.Options{}, func(service *tools.Service) error {
			report, err := service.Collect(command.Context(), policy)
			if err != nil {
				return err
			}
			if printResult(a, report, printCollection); report.OverLimit && !a.asJSON {
				printField("note", fmt.Sprintf("what must be kept is over %d MB%s", *maxMB, waysToMakeRoom(report, policy)))
			}
			return nil
		})
	}
	return command
}

func waysToMakeRoom(report gc.Report, policy gc.Policy) (ways string) {
	for _, kind := range report.Kinds {
		if kind.Kept > 0 && (kind.Kind == "receipts" && !policy.DropReceipts || kind.Kind == "snapshots" && !policy.DropSnapshots) {
			ways += fmt.Sprintf("%s --drop-%s lets the oldest %[2]s go too", map[bool]string{true: ":", false: ", and"}[ways == ""], kind.Kind)
		}
	}
	return ways
}

func printCollection(report gc.Report) {
	rows := [][]string{{"KIND", "KEPT", "SIZE", map[bool]string{false: "REMOVED", true: "WOULD REMOVE"}[report.DryRun], "SIZE"}}
	for _, kind := range report.Kinds {
		rows = append(rows, []string{kind.Kind, fmt.Sprint(kind.Kept), size(kind.KeptBytes), fmt.Sprint(kind.Removed), size(kind.RemovedBytes)})
	}
	printTable(append(rows, []string{"total", "", size(report.KeptBytes), "", size(report.RemovedBytes)}))
	for _, note := range report.Notes {
		printField("note", note)
	}
}

func size(bytes int64) string {
	if bytes < 1<<20 {
		return fmt.Sprintf("%d KB", (bytes+1<<10-1)>>10)
	}
	return fmt.Sprintf("%.1f MB", float64(bytes)/(1<<20))
}
