package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"crosscheck/internal/phrase"
	"crosscheck/internal/replay"
)

func init() { commands = append(commands, (*app).replayCommand) }

func (a *app) replayCommand() *cobra.Command {
	var filter replay.Filter
	command := &cobra.Command{
		Use: "replay", Short: "Print the event log, filtered", Args: cobra.NoArgs,
		Long: "Prints the event log with its rotated files, oldest first. It calls no model and runs nothing.\n" +
			"An event has to pass every filter. Each filter takes several values, with commas between.",
		Example: "  crosscheck replay --tail 20\n  crosscheck replay --kind provider_call --provider gemini --since 2h --jsonl",
	}
	flags := command.Flags()
	path := flags.String("log", "", "the log `file`, or - for stdin (default: events_log in the config)")
	tail := flags.Uint32("tail", 0, "print only the last `N` events that match (default: all)")
	flags.StringSliceVar(&filter.Kinds, "kind", nil, "only this `kind`, such as tool_start, provider_call or tool_end")
	flags.StringSliceVar(&filter.Tools, "tool", nil, "only this `tool`'s events")
	flags.StringSliceVar(&filter.Providers, "provider", nil, "only calls to this `provider`")
	flags.StringSliceVar(&filter.Sessions, "session", nil, "only this session `id`")
	flags.StringSliceVar(&filter.Calls, "call", nil, "only this call or job `id`")
	since := flags.String("since", "", "only from this `time` on: 30s, 5m, 2h, 7d, epoch milliseconds, or a date")
	asLines := flags.Bool("jsonl", false, "print each event as its line of JSON")
	addAlias(flags, "json", "jsonl")
	addAlias(flags, "session-id", "session")

	command.RunE = func(command *cobra.Command, _ []string) (err error) {
		if flags.Changed("since") {
			if filter.SinceMS, err = replay.ParseSince(*since, time.Now()); err != nil {
				return badInput("--since: %w", err)
			}
		}
		log, err := openEventLog(command.Context(), *path)
		if log == nil {
			return err
		}
		defer log.Close()
		out := bufio.NewWriter(os.Stdout)
		summary, err := log.Replay(command.Context(), filter, int(*tail), func(event replay.Event) (err error) {
			if *asLines {
				_, err = fmt.Fprintln(out, phrase.Inert(event.JSON()))
			} else {
				_, err = fmt.Fprintln(out, event)
			}
			return err
		})
		if err = errors.Join(err, out.Flush()); errors.Is(err, syscall.EPIPE) {
			return nil // as after `| head`
		}
		if summary.Damaged > 0 {
			warn("skipped " + phrase.Count(summary.Damaged, "damaged line"))
		}
		if summary.Matched == 0 && err == nil {
			warn("nothing matches among " + phrase.Count(summary.Events, "event"))
		}
		return errors.Join(append(summary.Faults, err)...)
	}
	return command
}

// openEventLog returns neither a log nor an error for a home that has had no call.
func openEventLog(ctx context.Context, typed string) (*replay.Log, error) {
	path := typed
	switch typed {
	case "-":
		path = "/dev/stdin"
	case "":
		cfg, err := loadConfig()
		if err != nil {
			return nil, err
		}
		path = cfg.EventsLog
	}
	log, err := unlessInterrupted(ctx, func() (*replay.Log, error) { return replay.Open(ctx, path) })
	switch {
	case err == nil || ctx.Err() != nil:
		return log, err
	case typed == "" && errors.Is(err, fs.ErrNotExist):
		warn("there are no events yet in " + path)
		return nil, nil
	}
	return nil, badInput("read the event log: %w (--log names another file)", err)
}
