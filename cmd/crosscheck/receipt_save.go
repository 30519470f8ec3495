package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/spf13/cobra"

	"crosscheck/internal/receipt"
	"crosscheck/internal/tools"
)

func (a *app) addReceiptFlag(command *cobra.Command) {
	command.Flags().StringVar(&a.receiptFile, "receipt", "", "also write the verdict's receipt to this `file`")
	command.PreRunE = func(command *cobra.Command, _ []string) error {
		if !command.Flags().Changed("receipt") {
			return nil
		}
		if a.receiptFile == "" || a.receiptFile == "-" {
			return badInput("--receipt needs a file's name: `crosscheck receipt show latest --envelope` prints one")
		}
		return removeStaleReceipt(a.receiptFile)
	}
}

// removeStaleReceipt keeps an earlier run's file out of this one's tree, and from
// passing for its receipt.
func removeStaleReceipt(name string) error {
	info, err := os.Lstat(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	// In a pull request's checkout, a link could lead anywhere.
	if err == nil && !info.Mode().IsRegular() {
		err = errors.New("it is not a regular file")
	}
	if err == nil && info.Size() > 0 {
		old, _ := readAtMost(name, receipt.MaxBytes)
		if _, notOne := receipt.Peek(old); notOne != nil {
			err = errors.New("it exists, and is no receipt")
		}
	}
	if err == nil {
		err = os.Remove(name)
	}
	if err != nil {
		return badInput("--receipt %s: %w (name another file)", name, err)
	}
	return nil
}

// saveReceipt only warns, since the verdict stands without the file.
func (a *app) saveReceipt(reply tools.Reply) {
	if a.receiptFile == "" {
		return
	}
	if err := a.copyReceipt(reply); err != nil {
		warn(fmt.Sprintf("%s was not written: %v", a.receiptFile, err))
	}
}

func (a *app) copyReceipt(reply tools.Reply) error {
	var result struct{ Receipt string }
	if err := json.Unmarshal(reply.JSON, &result); err != nil || result.Receipt == "" {
		return errors.New("the result has no receipt")
	}
	file, err := tools.StoredReceipt(os.Getenv, result.Receipt)
	if err != nil {
		return err
	}
	return writeOutputBytes(a.receiptFile, file)
}

func printReceiptID(id *string) {
	if id != nil {
		printField("receipt", *id)
	}
}
