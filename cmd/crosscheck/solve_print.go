package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"crosscheck/internal/phrase"
	"crosscheck/internal/solve"
	"crosscheck/internal/verify"
	"crosscheck/panel"
)

type solution struct {
	solve.Result
	Budget panel.BudgetReport `json:"budget"`
}

// printSolution ends with the patch, so that git apply takes all that it prints.
func printSolution(result solution) {
	for _, attempt := range result.Attempts {
		printAttempt(attempt)
	}
	for _, attempt := range slices.Backward(result.Attempts) {
		if output := attempt.Verification.Stdout + attempt.Verification.Stderr; output != "" && !result.Solved {
			printQuoted(fmt.Sprintf("Output of attempt %d", attempt.Attempt), output)
			break
		}
	}
	if result.Comparison != nil {
		printRanking(*result.Comparison)
	}
	printField(strings.ToUpper(string(result.Verdict)), result.Summary)
	printIsolation(result.Isolation)
	if result.Solved && result.ChangedFiles != nil {
		printChange(result.TrustedCommit, *result.ChangedFiles)
	}
	if spent := result.Budget; spent.ProviderCalls > 0 {
		printField("spent", describeSpending(spent))
	}
	printReceiptID(result.Receipt)
	printNames("untested", result.Untested)
	printNotices(result.Waivers, result.Notices)
	for _, note := range result.Notes {
		printField("note", note)
	}
	printField("caveat", result.ScopeCaveat)
	switch {
	case result.Patch != nil && *result.Patch != "":
		fmt.Println()
		printExact(*result.Patch)
	case result.FinalProposal != nil:
		printQuoted("\nSolution", *result.FinalProposal)
	}
}

func printAttempt(attempt solve.Attempt) {
	ending := cmp.Or(attempt.Error, attempt.Verification.Error, "passed")
	if attempt.Verification.Verdict == verify.Suspect {
		ending = "not believed: " + ending
	}
	facts := []string{fmt.Sprintf("%.1f s", float64(attempt.ElapsedMS)/1000)}
	switch {
	case attempt.CacheHit:
		facts = append(facts, "from the cache")
	case attempt.Tokens != nil:
		facts = append(facts, phrase.Count(attempt.Tokens.Input+attempt.Tokens.Output, "token"))
		if attempt.CostUSD != nil {
			facts = append(facts, fmt.Sprintf("$%.4f", *attempt.CostUSD))
		}
	}
	if attempt.SameAs != 0 {
		facts = append(facts, fmt.Sprintf("the same proposal as attempt %d", attempt.SameAs))
	}
	if len(attempt.FilesRead) > 0 {
		facts = append(facts, "read "+strings.Join(attempt.FilesRead, ", "))
	}
	printField(fmt.Sprintf("attempt %d", attempt.Attempt), fmt.Sprintf("%s (%s): %s\n%s", attempt.Provider, attempt.Model, ending, strings.Join(facts, "; ")))
}

// printRanking indents all that models wrote, so that git apply takes none of it for the patch.
func printRanking(c solve.Comparison) {
	if len(c.Patches) > 1 {
		rows := [][]string{{"PATCH", "FROM", "CROSS-CHECKED", "COPIED VALUES", "LINES"}}
		for _, t := range c.Tests {
			rows[0] = append(rows[0], t.ID)
		}
		rows[0] = append(rows[0], "STANDING")
		for i, p := range c.Patches {
			row := []string{p.ID, strings.Join(p.Authors, ", "), fmt.Sprint(p.CrossChecked), fmt.Sprint(p.TestLiterals), fmt.Sprint(p.ChangedLines)}
			for _, t := range c.Tests {
				run := t.Runs[slices.IndexFunc(t.Runs, func(run solve.TestRun) bool { return run.Patch == p.ID })]
				row = append(row, cmp.Or(string(run.Cause), string(run.Status)))
			}
			standing := "remains"
			if i == 0 {
				standing = "chosen"
			} else if len(p.EliminatedBy) > 0 {
				standing = "eliminated by " + strings.Join(p.EliminatedBy, ", ")
			}
			rows = append(rows, append(row, standing))
		}
		fmt.Println()
		printTable(rows)
		fmt.Println()
		printField("rule", c.Rule)
	}
	for _, t := range c.Tests {
		weight := "decides nothing"
		if t.Decides {
			weight = "decides"
		}
		printField("test "+t.ID, fmt.Sprintf("%s (from %s)\n%s: %s", t.Checks, strings.Join(t.Authors, ", "), weight, t.Why))
	}
	for _, note := range c.Notes {
		printField("note", note)
	}
	fmt.Println()
	for _, q := range c.Questions {
		printField("question", fmt.Sprintf("Is %s right? If so take %s, and if not %s.\n%s", q.Test, q.IfRight[0], q.IfWrong[0], q.Checks))
		printQuoted("Test "+q.Test, strings.TrimRight(q.Content, "\n"))
	}
	for _, p := range c.Patches[1:] {
		if slices.ContainsFunc(c.Questions, func(q solve.Question) bool { return q.IfRight[0] == p.ID || q.IfWrong[0] == p.ID }) {
			printQuoted("Patch "+p.ID+", which --json gives exactly", strings.TrimRight(p.Diff, "\n"))
		}
	}
}

func describeSpending(spent panel.BudgetReport) string {
	cost := "cost unknown"
	if spent.CostUSD != nil {
		cost = fmt.Sprintf("$%.4f", *spent.CostUSD)
	} else if spent.KnownCostUSD > 0 {
		cost = fmt.Sprintf("at least $%.4f", spent.KnownCostUSD)
	}
	return fmt.Sprintf("%s (%d from the cache), %s, %s", phrase.Count(spent.ProviderCalls, "answer"), spent.CacheHits, phrase.Count(spent.TokensUsed, "token"), cost)
}
