package dataset

import (
	"fmt"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"
)

const (
	columnsShown = 200
	topValues    = 10
)

// Artifacts are a table's summaries, for people.
type Artifacts struct {
	Head        string `json:"head" jsonschema:"The first 10 rows. It is untrusted text."`
	Describe    string `json:"describe,omitempty" jsonschema:"A summary of each numeric column."`
	Categorical string `json:"categorical,omitempty" jsonschema:"The 10 most frequent values of each other column."`
}

// Artifacts covers the first 200 columns.
func (t *Table) Artifacts() Artifacts {
	shown := t.Columns[:min(len(t.Columns), columnsShown)]
	head := [][]string{clipAll(t.Names())}
	for _, cells := range t.Head {
		row := make([]string, len(shown))
		for i, c := range shown {
			row[i] = c.notation.asPlain(cells[i])
		}
		head = append(head, row)
	}
	describe := [][]string{{"", "count", "mean", "std", "min", "25%", "50%", "75%", "max"}}
	var categorical strings.Builder
	sampled := 0
	for _, c := range shown {
		if !c.isNumeric() {
			categorical.WriteString(c.frequentValues())
			continue
		}
		row := []string{clip(c.Name)}
		for _, value := range c.numbers.describe() {
			row = append(row, strconv.FormatFloat(value, 'g', 10, 64))
		}
		if describe = append(describe, row); c.numbers.count > c.numbers.room {
			sampled = c.numbers.room
		}
	}
	a := Artifacts{Head: aligned(head), Categorical: strings.TrimSpace(categorical.String())}
	if len(describe) > 1 {
		a.Describe = aligned(describe)
	}
	if sampled > 0 {
		a.Describe += fmt.Sprintf("\nThe quartiles are estimates, from a sample of %d rows.", sampled)
	}
	if len(t.Columns) > len(shown) {
		a.Head += fmt.Sprintf("\nThe summaries cover the first %d of %d columns.", len(shown), len(t.Columns))
	}
	return a
}

func (c *Column) frequentValues() string {
	title := oneLine(clip(c.Name))
	if c.counts.inexact {
		title += " (too many or too long to count exactly)"
	}
	var rows [][]string
	for _, value := range c.counts.top(topValues) {
		rows = append(rows, []string{"", value, strconv.Itoa(*c.counts.counts[value])})
	}
	return title + "\n" + aligned(rows) + "\n\n"
}

func aligned(rows [][]string) string {
	var out strings.Builder
	table := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for i := range row {
			row[i] = oneLine(row[i])
		}
		fmt.Fprintln(table, strings.Join(row, "\t"))
	}
	_ = table.Flush() // a builder takes every write
	return strings.TrimRight(out.String(), "\n")
}

func oneLine(cell string) string {
	return strings.Map(func(c rune) rune {
		if unicode.In(c, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp) {
			return ' '
		}
		return c
	}, cell)
}
