package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"crosscheck/internal/jsondoc"
	"crosscheck/internal/receipt"
	"crosscheck/internal/tools"
	"crosscheck/internal/verify"
)

const aboutReceipts = "RECEIPT is an id or its first six characters or more, latest, a receipt's or bundle's file, or - for stdin."

func (a *app) receiptCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "receipt", Short: "Show, check, rerun and export the signed record of a verdict", Args: cobra.NoArgs,
		Long: "Each verdict gets a receipt: an in-toto statement in a DSSE envelope.\n\n" + aboutReceipts,
		RunE: func(*cobra.Command, []string) error {
			return badInput("name what to do with a receipt: list, show, pubkey, check, rerun or export")
		},
	}
	a.addJSONFlag(command.PersistentFlags())
	command.AddCommand(a.receiptListCommand(), a.receiptShowCommand(), a.pubkeyCommand(), a.receiptCheckCommand(), a.rerunCommand(), a.exportCommand())
	return command
}

func (a *app) desk(opts tools.Options) (*tools.Desk, error) {
	opts, err := a.located(opts)
	if err != nil {
		return nil, err
	}
	return tools.OpenDesk(opts)
}

// trustFlags say whose receipts to take.
type trustFlags struct {
	keys                   []string
	anyEncoding, anySigner bool
}

func (t *trustFlags) addTo(flags *pflag.FlagSet) {
	flags.StringArrayVar(&t.keys, "key", nil, "a public `key` to trust in place of the home's, as a file or as its text; repeat it for more")
	flags.BoolVar(&t.anyEncoding, "any-encoding", false, "take a receipt whose envelope a tool has reformatted, if its signature holds")
}

func (t *trustFlags) open(ctx context.Context, desk *tools.Desk, name string) (*tools.Opened, error) {
	trust := receipt.Trust{AnyEncoding: t.anyEncoding}
	for _, given := range t.keys {
		keys, err := receipt.ParsePublicKeys(given)
		if err != nil && !strings.Contains(given, "-----") {
			text, readErr := readAtMost(given, receipt.MaxKeyBytes+1)
			if keys, err = receipt.ParsePublicKeys(string(text)); readErr != nil {
				err = fmt.Errorf("it is neither a key nor a readable file: %w", cmp.Or(errors.Unwrap(readErr), readErr))
			}
		}
		if err != nil {
			return nil, badInput("--key: %w", err)
		}
		trust.Keys = append(trust.Keys, keys...)
	}
	return desk.Open(ctx, name, trust, t.anySigner)
}

// withReceipt is for the commands to which a receipt that fails its check is bad input.
func (a *app) withReceipt(ctx context.Context, name string, trust trustFlags, use func(*tools.Desk, *tools.Opened) error) error {
	desk, err := a.desk(tools.Options{})
	if err != nil {
		return err
	}
	opened, err := trust.open(ctx, desk, name)
	if err == nil {
		defer opened.Close()
		err = use(desk, opened)
	}
	if errors.Is(err, receipt.ErrRejected) {
		return verify.BadInput(fmt.Errorf("the receipt fails its check: %w", err))
	}
	return err
}

func (a *app) pubkeyCommand() *cobra.Command {
	return &cobra.Command{
		Use: "pubkey", Short: "Print the public key that checks this home's receipts", Args: cobra.NoArgs,
		Example: "  crosscheck receipt pubkey > signer.pem",
		RunE: func(*cobra.Command, []string) error {
			desk, err := a.desk(tools.Options{})
			if err != nil {
				return err
			}
			key, err := desk.Keys.Signer()
			if err != nil {
				return fmt.Errorf("%w (set CROSSCHECK_HOME to a folder that you can write to)", err)
			}
			if public := key.Public(); a.asJSON {
				printJSON(jsondoc.Encode(map[string]string{"keyid": public.ID(), "public_key": public.PEM()}))
			} else {
				fmt.Print(public.PEM())
			}
			return nil
		},
	}
}

func (a *app) exportCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "export RECEIPT", Short: "Write a receipt and all that its rerun needs to one file", Args: cobra.ExactArgs(1),
		Long:    "Writes a bundle: the receipt, with the source, patch and output. It holds no hidden tests, secret files or credentials.\n\n" + aboutReceipts,
		Example: "  crosscheck receipt export latest -o verdict.tar",
	}
	name := command.Flags().StringP("output", "o", "", "the `file` to write, or - for stdout (default: receipt-ID.tar)")
	addAlias(command.Flags(), "out", "output")

	command.RunE = func(command *cobra.Command, args []string) error {
		if *name == "-" && (isTerminal(os.Stdout) || a.asJSON) {
			return badInput("a bundle is a tar file: give -o a file's name, or redirect stdout and leave out --json")
		}
		return a.withReceipt(command.Context(), args[0], trustFlags{anyEncoding: true, anySigner: true}, func(desk *tools.Desk, o *tools.Opened) error {
			export := func(to *os.File) error {
				buffered := bufio.NewWriterSize(to, 1<<20)
				if err := desk.Export(buffered, o); err != nil {
					return err
				}
				return buffered.Flush()
			}
			if o.Predicate.Inputs == "" {
				warn("the bundle can be checked but not rerun, since " + o.Predicate.NoInputs)
			}
			if *name == "-" {
				return export(os.Stdout)
			}
			file := cmp.Or(*name, fmt.Sprintf("receipt-%.12s.tar", o.ID))
			if err := writeOutput(file, export); err != nil {
				return err
			}
			if a.asJSON {
				printJSON(jsondoc.Encode(map[string]string{"receipt": o.ID, "file": file}))
			} else {
				printField("exported", file)
			}
			return nil
		})
	}
	return command
}
