package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"crosscheck/internal/jsondoc"
	"crosscheck/internal/phrase"
	"crosscheck/internal/receipt"
	"crosscheck/internal/tools"
	"crosscheck/internal/verify"
)

func (a *app) receiptListCommand() *cobra.Command {
	command := &cobra.Command{Use: "list", Short: "List the stored receipts, newest first", Args: cobra.NoArgs}
	limit := command.Flags().Uint("limit", 20, "how many to list; 0 lists all")

	command.RunE = func(*cobra.Command, []string) error {
		desk, err := a.desk(tools.Options{})
		if err != nil {
			return err
		}
		entries, err := desk.List()
		if err != nil {
			return err
		}
		if *limit > 0 {
			entries = entries[:min(uint(len(entries)), *limit)]
		}
		listed, rows := []map[string]any{}, [][]string{{"RECEIPT", "ISSUED", "VERDICT", "COMMIT", "TREE", "COMMAND"}}
		for _, entry := range entries {
			r, err := desk.Peek(entry.ID)
			if err != nil {
				warn(err.Error())
				continue
			}
			p := r.Predicate
			listed = append(listed, map[string]any{"receipt": r.ID, "issued_at": p.IssuedAt, "verdict": p.Verdict, "trusted_commit": p.TrustedCommit, "tree": p.Tree.Tested})
			short := func(hash string) string { return cmp.Or(fmt.Sprintf("%.12s", hash), "-") }
			rows = append(rows, []string{
				short(r.ID), p.IssuedAt.Local().Format(time.DateTime), p.Verdict, short(p.TrustedCommit), short(p.Tree.Tested),
				fmt.Sprintf("%.60s", strings.Join(strings.Fields(strings.Join(commandsIn(p), "; ")), " ")),
			})
		}
		switch {
		case a.asJSON:
			printJSON(jsondoc.Encode(map[string]any{"receipts": listed}))
		case len(listed) == 0:
			warn("no receipt is stored: each verify makes one")
		default:
			printTable(rows)
		}
		return nil
	}
	return command
}

func (a *app) receiptShowCommand() *cobra.Command {
	trust := trustFlags{anySigner: true}
	command := &cobra.Command{
		Use: "show RECEIPT", Short: "Print what a receipt says", Args: cobra.ExactArgs(1),
		Long: "Prints what a receipt says, whoever signed it. With --json, that is its in-toto statement.\n\n" + aboutReceipts,
	}
	flags := command.Flags()
	trust.addTo(flags)
	envelope := flags.Bool("envelope", false, "print the receipt's own file")
	output := flags.Bool("output", false, "print the stored output of the tests, or an analysis's result")
	patch := flags.Bool("patch", false, "print the stored patch or proposal")
	command.MarkFlagsMutuallyExclusive("envelope", "output", "patch")

	command.RunE = func(command *cobra.Command, args []string) error {
		return a.withReceipt(command.Context(), args[0], trust, func(_ *tools.Desk, o *tools.Opened) error {
			p := o.Predicate
			if o.Unsigned != nil && (*output || *patch || a.asJSON) {
				warn("this receipt is not to be believed yet: " + o.Unsigned.Error())
			}
			switch {
			case *envelope:
				printExact(string(o.Receipt.Envelope))
			case *output:
				return printStored(o, "--output", p.Output)
			case *patch:
				return printStored(o, "--patch", cmp.Or(p.Patch, p.Proposal))
			case a.asJSON:
				printJSON(o.Payload)
			default:
				printReceipt(o)
			}
			return nil
		})
	}
	return command
}

func printStored(o *tools.Opened, flag string, content receipt.Content) error {
	data, err := o.Read(content)
	if err != nil {
		return fmt.Errorf("%s: %w", flag, err)
	}
	if len(data) > 0 && !content.Exact() {
		warn("this copy is redacted")
	}
	printExact(string(data))
	return nil
}

// resultIn reads the fields that a tool's result shares with verify's. What does not fit is in --json.
func resultIn(p receipt.Predicate) (result verify.Result) {
	_ = json.Unmarshal(p.Result, &result)
	return result
}

func printReceipt(o *tools.Opened) {
	p := o.Predicate
	result := resultIn(p)
	printField("receipt", o.ID)
	if printField("signed by", o.Signer); o.Unsigned != nil {
		printField("UNCHECKED", o.Unsigned.Error())
	}
	printField("issued", p.IssuedAt.Format(time.RFC3339)+" by crosscheck "+p.Version)
	printField("rerun of", p.RerunOf)
	printField("verdict", p.Verdict)
	printField("reason", result.Reason)
	printSubject(p)
	printField("patch", p.Patch.SHA256)
	printField("output", p.Output.SHA256)
	if tests := result.Tests; tests != nil {
		printField("tests", fmt.Sprintf("%d passed, %d failed, %d skipped", tests.Passed, tests.Failed, tests.Skipped))
		printNames("broken", tests.Broken)
		printNames("fixed", tests.Fixed)
		printNames("missing", tests.Missing)
	}
	printDoubts(p)
	printIsolation(result.Isolation)
	for _, run := range p.Runs {
		printField("limits", fmt.Sprintf("%v s, %d MB of memory, %d MB of disk, %v CPUs, %d processes on %.19s",
			run.TimeoutS, run.MemoryMB, run.DiskMB, run.CPUs, run.Processes, cmp.Or(run.ImageID, "the host")))
	}
	printMembers("argument", p.Arguments)
	printMembers("operator", jsondoc.Encode(p.Operator))
	printField("left out", strings.Join(p.ArgumentsLeftOut, ", "))
	if p.Inputs == "" {
		printField("inputs", "not stored, since "+p.NoInputs)
	}
	printField("caveat", result.ScopeCaveat)
}

// printSubject says what the verdict is about.
func printSubject(p receipt.Predicate) {
	if t := p.Tree; t.Tested != "" {
		printField("tree", fmt.Sprintf("%s (%s)", t.Tested, phrase.Count(t.Files, "file")))
		printField("folder", strings.TrimSuffix(strings.TrimSuffix(t.Prefix+t.Folder, "."), "/"))
	}
	printField("proposal", p.Proposal.SHA256)
	printField("trusted", p.TrustedCommit)
	printNames("command", commandsIn(p))
}

// printDoubts shows what a reader should weigh beside the verdict.
func printDoubts(p receipt.Predicate) {
	result := resultIn(p)
	for _, flag := range result.Flags {
		printField("flag", strings.TrimPrefix(flag.Path+": "+flag.Detail, ": ")+" ("+flag.Kind+")")
	}
	printNotices(result.Waivers, result.Notices)
	printHiddenCounts(result.HiddenTests)
}

func printMembers(label string, object []byte) {
	var members map[string]json.RawMessage
	_ = json.Unmarshal(object, &members) // it was checked to be an object
	for _, name := range slices.Sorted(maps.Keys(members)) {
		printField(label, fmt.Sprintf("%s: %.300s", name, members[name]))
	}
}

func commandsIn(p receipt.Predicate) (commands []string) {
	var typed struct{ Cmd []string }
	_ = json.Unmarshal(p.Arguments, &typed)
	for _, suite := range resultIn(p).Suites {
		commands = append(commands, strings.Join(suite.Cmd, " "))
	}
	if commands == nil {
		return []string{strings.Join(typed.Cmd, " ")}
	}
	return commands
}
