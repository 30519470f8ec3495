package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"crosscheck/internal/jsondoc"
	"crosscheck/internal/receipt"
	"crosscheck/internal/tools"
	"crosscheck/internal/verify"
)

// A checked is what `receipt check --json` prints. Only a receipt that holds is quoted.
type checked struct {
	OK            bool   `json:"ok"`
	Reason        string `json:"reason,omitempty"`
	Receipt       string `json:"receipt,omitempty"`
	Signer        string `json:"signer,omitempty"`
	Verdict       string `json:"verdict,omitempty"`
	Tree          string `json:"tree,omitempty"`
	TrustedCommit string `json:"trusted_commit,omitempty"`
	InputsChecked int    `json:"inputs_checked"`
}

func (a *app) receiptCheckCommand() *cobra.Command {
	var trust trustFlags
	var want tools.Requirements
	var operator verify.Operator
	command := &cobra.Command{
		Use: "check RECEIPT", Short: "Check a receipt's signature and inputs, and require what it says", Args: cobra.ExactArgs(1),
		Long: "Checks a receipt offline, with its inputs if they are in the bundle or this home.\n" +
			"Exit status: 0 it holds, 1 it does not, 2 bad input. A receipt of a fail holds too, unless you give --verdict.\n\n" + aboutReceipts,
		Example: "  crosscheck receipt check receipt.json --key signer.pem --verdict pass --commit HEAD",
	}
	flags := command.Flags()
	trust.addTo(flags)
	flags.StringSliceVar(&want.Verdicts, "verdict", nil, "require this `verdict`, or one of several")
	tree := flags.String("tree", "", "require the tested tree to have this `hash`, or to be this folder")
	flags.StringVar(&want.Revision, "commit", "", "require the tested tree to be that of a git `revision`, in --tree's folder or the project root")
	flags.StringVar(&want.TrustedCommit, "trusted-commit", "", "require the trusted commit to have this `hash`")
	flags.StringArrayVar(&want.Fields, "require", nil, "require a `field=value` of the predicate, such as result.tamper_checked=true; repeat it for more")
	flags.StringArrayVar(&want.Without, "without", nil, "a `path` that does not count in the folder or revision, such as hidden tests; repeat it for more")
	flags.StringArrayVar(&operator.Admit, "admit", nil, "a withheld `file`, folder or pattern that counts there, as it did for verify")

	command.RunE = func(command *cobra.Command, args []string) (err error) {
		if err := refuseEmpty(flags, "verdict", "tree", "commit", "trusted-commit"); err != nil {
			return err
		}
		if err := cmp.Or(want.Check(), a.locateTree(&want, *tree, args[0])); err != nil {
			return err
		}
		desk, err := a.desk(tools.Options{Dir: want.Folder, Operator: operator})
		if err != nil {
			return err
		}
		inputs := 0
		opened, err := trust.open(command.Context(), desk, args[0])
		if err == nil {
			defer opened.Close()
			inputs, err = desk.Check(command.Context(), opened, want)
		}
		switch {
		case errors.Is(err, receipt.ErrRejected):
			a.printRejection(err)
		case err != nil:
			return err
		default:
			a.printAcceptance(opened, inputs)
		}
		return nil
	}
	return command
}

func (a *app) locateTree(want *tools.Requirements, tree, receiptName string) (err error) {
	if hash := strings.TrimPrefix(strings.ToLower(tree), "sha256:"); receipt.IsHash(hash) {
		if want.TreeHash = hash; want.Revision != "" {
			return badInput("--commit and a hash in --tree each name a tree: keep one")
		}
		return nil
	}
	if tree == "" && want.Revision != "" {
		opts, err := a.located(tools.Options{})
		if err != nil {
			return err
		}
		tree = opts.Root
	}
	if want.Folder, err = a.typedDir(tree); err != nil {
		return err
	}
	for i, path := range want.Without {
		if want.Without[i], err = a.typedDir(path); err != nil {
			return err
		}
	}
	// No tree holds its own receipt. A link is not followed, or it could excuse any file.
	if name, err := filepath.Abs(receiptName); err == nil && !receipt.IsName(receiptName) && isRegularFile(name) {
		want.Without = append(want.Without, name)
	}
	return nil
}

func (a *app) printRejection(reason error) {
	if a.exitCode = 1; a.asJSON {
		printJSON(jsondoc.Encode(checked{Reason: reason.Error()}))
		return
	}
	printField("REJECTED", reason.Error())
}

func (a *app) printAcceptance(o *tools.Opened, inputs int) {
	p := o.Predicate
	if a.asJSON {
		printJSON(jsondoc.Encode(checked{true, "", o.ID, o.Signer, p.Verdict, p.Tree.Tested, p.TrustedCommit, inputs}))
		return
	}
	printField("HOLDS", fmt.Sprintf("%s signed the verdict %s", o.Signer, p.Verdict))
	printField("receipt", o.ID)
	printField("rerun of", p.RerunOf)
	printSubject(p)
	printDoubts(p)
	if o.Inputs == nil {
		printField("inputs", "none are at hand, so only the receipt was checked")
	} else {
		printField("inputs", fmt.Sprintf("%d are as they were stored", inputs))
	}
}

func isRegularFile(name string) bool {
	info, err := os.Lstat(name)
	return err == nil && info.Mode().IsRegular()
}
