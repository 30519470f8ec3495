package main

import (
	"fmt"
	"strings"

	"crosscheck/internal/review"
	"crosscheck/internal/verify"
	"crosscheck/panel"
)

type reviewed struct {
	review.Result
	Budget panel.BudgetReport `json:"budget"`
}

// printReview puts the verdict last, where the eye lands.
func printReview(result reviewed, gates bool) {
	for _, f := range result.Findings {
		printFinding(f)
	}
	printField(strings.ToUpper(string(result.Verdict)), result.Summary)
	for _, gap := range result.Gaps {
		if !strings.Contains(result.Summary, gap) {
			printField("gap", gap)
		}
	}
	if result.Verdict == verify.Fail && !gates {
		printField("to gate", "--fail-on reproduced makes this exit 1")
	}
	for _, rejected := range result.Rejected {
		printField("rejected", rejected.String())
	}
	for _, reviewer := range result.Panel {
		if reviewer.Error == "" {
			printField("reviewer", reviewer.String())
		}
	}
	var leftOut []string
	for _, left := range result.LeftOut {
		leftOut = append(leftOut, left.File+": "+left.Reason)
	}
	printNames("not shown", leftOut)
	printNames("withheld", result.Withheld)
	printNotices(nil, result.Notices)
	printIsolation(result.Isolation)
	if result.ChangedFiles > 0 {
		printChange(result.TrustedCommit, result.ChangedFiles)
	}
	if result.Budget.ProviderCalls > 0 {
		printField("spent", describeSpending(result.Budget))
	}
	for _, note := range result.Notes {
		printField("note", note)
	}
	if result.Verdict == verify.Pass || result.Verdict == verify.Fail {
		printField("caveat", result.ScopeCaveat)
	}
}

func printFinding(f review.Finding) {
	fmt.Printf("%s, %s: %s\n", strings.ToUpper(f.Status.Label()), f.Severity, quoteLines(f.String()+"\n"+f.Title+"\n"+f.Detail, "  "))
	printField("  because", f.Reason)
	for _, report := range f.FoundBy {
		words := report.Name()
		if report.Title != f.Title || report.Status != f.Status || report.Severity != f.Severity {
			words += fmt.Sprintf(" (%s, %s): %s", report.Status.Label(), report.Severity, report.Title)
		}
		printField("  found by", words)
	}
	if f.Status == review.Reproduced {
		printField("  failure", f.Failure)
		printField("  test", f.TestPath+"\n"+f.TestCode)
	}
	if f.Fix != "" {
		printField("  fix", "with which the test passes\n"+f.Fix)
	}
	for _, receipt := range f.Receipts {
		printField("  receipt", fmt.Sprintf("%.12s (%s)", receipt.ID, strings.ReplaceAll(receipt.On, "_", " ")))
	}
	fmt.Println()
}
