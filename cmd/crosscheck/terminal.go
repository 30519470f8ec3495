package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"text/tabwriter"

	"golang.org/x/term"

	"crosscheck/internal/phrase"
)

// quoteLines marks every line after the first, so that none can pass for a
// verdict of ours, or for a command to a CI runner.
func quoteLines(text, margin string) string {
	text = phrase.Uncoloured(strings.ReplaceAll(text, "\r\n", "\n"))
	return strings.ReplaceAll(phrase.Inert(strings.TrimRight(text, "\n")), "\n", "\n"+margin+"| ")
}

func warn(message string) { fmt.Fprintln(os.Stderr, "crosscheck: "+quoteLines(message, "  ")) }

// progress stays out of the way of a script that asked for JSON.
func (a *app) progress(message string) {
	if !a.asJSON || isTerminal(os.Stderr) {
		warn(message)
	}
}

func printField(label, text string) {
	const labelWidth = 11
	if text != "" {
		fmt.Printf("%-*s%s\n", labelWidth, label, quoteLines(text, strings.Repeat(" ", labelWidth)))
	}
}

func printQuoted(title, text string) {
	if text != "" {
		fmt.Printf("%s:%s\n\n", title, quoteLines("\n"+text, "  "))
	}
}

// printExact is for text that a program will read, unless a person is.
func printExact(text string) {
	if isTerminal(os.Stdout) {
		text = phrase.Inert(text)
	}
	fmt.Print(text)
}

func printJSON(doc []byte) {
	var indented bytes.Buffer
	if isTerminal(os.Stdout) && json.Indent(&indented, doc, "", "  ") == nil {
		doc = indented.Bytes()
	}
	fmt.Println(phrase.Inert(string(doc)))
}

func printTable(rows [][]string) {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		fmt.Fprintln(table, quoteLines(strings.Join(row, "\t"), "  "))
	}
	_ = table.Flush() // like the other prints, it has nobody to tell
}

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }
