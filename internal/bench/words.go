package bench

import (
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"crosscheck/internal/phrase"
)

const maxNamesListed = 10

// clip keeps the two ends of a long text.
func clip(text string, most int) string {
	if utf8.RuneCountInString(text) <= most {
		return text
	}
	chars := []rune(text)
	return string(chars[:most/2]) + " [...] " + string(chars[len(chars)-most/2:])
}

// listed joins the first few names, and counts the rest.
func listed(names []string) string { return phrase.List(names, maxNamesListed) }

// dollars spells a cost that may be unknown.
func dollars(usd *float64) string {
	if usd == nil {
		return "unknown"
	}
	return fmt.Sprintf("$%.4f", *usd)
}

func moment(t time.Time) string { return t.UTC().Format("2006-01-02 15:04 UTC") }

// Scoreboard is the standings as a table, with its headings first.
func (r Result) Scoreboard() [][]string {
	headings := []string{"provider", "model", "score", "95% interval", "passed", "wrong", "errored", "cost", "median ms", "p95 ms"}
	if r.Samples > 1 {
		headings = append(headings, fmt.Sprintf("pass@%d", r.Samples))
	}
	table := [][]string{headings}
	for _, rank := range r.Ranking {
		s := r.ResultsByProvider[rank.Provider]
		score, interval, median, p95, best := "-", "-", "-", "-", "-"
		if len(s.PassAtK) > 0 {
			score, interval = fmt.Sprintf("%.3f", s.Score), s.PassAtK[0].interval()
			if last := s.PassAtK[len(s.PassAtK)-1]; last.K == r.Samples {
				best = fmt.Sprintf("%.3f (%s)", last.Value, last.interval())
			}
		}
		if s.Latency != nil {
			median, p95 = fmt.Sprint(s.Latency.Median), fmt.Sprint(s.Latency.P95)
		}
		row := []string{rank.Provider, s.Model, score, interval, fmt.Sprint(s.Passed), fmt.Sprint(s.Failed), fmt.Sprint(s.Errored), dollars(s.CostUSD), median, p95, best}
		table = append(table, row[:len(headings)])
	}
	return table
}

func (p PassAtK) interval() string { return fmt.Sprintf("%.2f-%.2f", p.Low, p.High) }

// Findings are the facts beside the scoreboard, each as a label and a text.
func (r Result) Findings() (findings [][2]string) {
	add := func(label, format string, args ...any) {
		findings = append(findings, [2]string{label, fmt.Sprintf(format, args...)})
	}
	if len(r.ProvidersUsed) > 1 && r.Panel != nil {
		add("together", "%d of %s solved", r.Panel.Solved, phrase.Count(r.GoldensRun, "golden"))
		if c := r.Panel.Cheapest; c != nil && c.Unpriced == nil {
			add("cheapest", "%s, for %s", strings.Join(c.Providers, " + "), dollars(c.CostUSD))
		} else if c != nil {
			add("cheapest", "%s, as far as is known: there is no cost for %s", strings.Join(c.Providers, " + "), listed(c.Unpriced))
		}
	}
	if r.Gate != nil {
		for _, c := range r.Gate.Compared {
			if c.Goldens > 0 {
				add("baseline", "%s: %.3f then, %.3f now, on %s, with a tolerance of %g", c.Provider, c.Was, c.Now, phrase.Count(c.Goldens, "golden"), *r.Gate.Tolerance)
			}
			if c.Turned != nil {
				add("turned", "%s: %s", c.Provider, listed(c.Turned))
			}
		}
	}
	if r.TrustedCommit != "" {
		add("trusted", "commit %.12s", r.TrustedCommit)
	}
	for _, used := range r.Isolation {
		add("sandbox", "%s", used)
	}
	for _, note := range r.Notes {
		add("note", "%s", note)
	}
	return findings
}
