package dataset

import (
	"fmt"
	"math"
	"strings"
	"unicode/utf8"
)

// These bound the memory of all columns together.
const (
	valueBudget = 1_000_000
	wordBudget  = 50_000
	leastKept   = 16
)

// A Column is the profile of one.
type Column struct {
	Name    string
	Missing int

	notation notation
	numbers  moments
	counts   tally
	// fractional is among numbers, and logicals among text.
	fractional, logicals int
	firstNumberLine      int
	text                 occurrence
	// notDecimalComma and notGrouped say that a cell has ruled that notation out.
	notDecimalComma, notGrouped    bool
	blank, naWords, nanWords, huge occurrence
	notUTF8                        occurrence
	onlyTF                         bool
}

func newColumns(header []string, notations []notation) []*Column {
	columns, taken, repeats := make([]*Column, len(header)), map[string]bool{}, map[string]int{}
	for _, name := range header {
		taken[name] = true
	}
	for i, name := range header {
		if name == "" {
			name = fmt.Sprint("Unnamed: ", i)
		}
		given := name
		for repeated := repeats[name] > 0; repeated; repeated = taken[given] {
			given = fmt.Sprint(name, ".", repeats[name])
			repeats[name]++
		}
		taken[given], repeats[name] = true, max(repeats[name], 1)
		columns[i] = &Column{Name: given, onlyTF: true}
		columns[i].numbers.room, columns[i].counts.room = max(valueBudget/len(header), leastKept), max(wordBudget/len(header), leastKept)
		if notations != nil {
			columns[i].notation = notations[i]
		}
	}
	return columns
}

func (c *Column) add(cell string, line int) {
	if IsMissing(cell) {
		if c.Missing++; cell == "" {
			c.blank.add(line, cell)
		} else if strings.EqualFold(strings.TrimPrefix(cell, "-"), "nan") {
			c.nanWords.add(line, cell)
		} else if cell != "NA" {
			c.naWords.add(line, cell)
		}
		return
	}
	if c.notation == words || c.notation == logical {
		c.counts.add(cell)
		return
	}
	cell = c.notation.asPlain(cell)
	if value, ok := parsePlain(cell); ok {
		if c.numbers.count == 0 {
			c.firstNumberLine = line
		}
		if c.numbers.add(value); !isInteger(cell) {
			c.fractional++
			c.notDecimalComma = c.notDecimalComma || !isDecimalComma(cell)
		} else if math.Abs(value) > 1<<53 {
			c.huge.add(line, cell)
		}
		return
	}
	c.counts.add(cell)
	if _, ok := parseLogical(cell); ok {
		c.logicals++
	}
	c.text.add(line, cell)
	c.notDecimalComma = c.notDecimalComma || !isDecimalComma(cell)
	c.notGrouped = c.notGrouped || !isGrouped(cell)
	c.onlyTF = c.onlyTF && (cell == "T" || cell == "F")
	if !utf8.ValidString(cell) {
		c.notUTF8.add(line, cell)
	}
}

// decimalOf returns "" if no column shows which mark the file uses.
func decimalOf(columns []*Column, chosen string) string {
	if chosen != "" {
		return chosen
	}
	for _, c := range columns {
		switch {
		case c.text.count > 0 && !c.notDecimalComma && c.notGrouped:
			return ","
		case c.notDecimalComma && (c.text.count == 0 || !c.notGrouped):
			chosen = "."
		}
	}
	return chosen
}

func (c *Column) settle(decimal string) notation {
	switch {
	case decimal == "," && !c.notDecimalComma && c.text.count+c.fractional > 0:
		c.notation = decimalComma
	case c.text.count == 0:
		c.notation = plain
	case !c.notGrouped && (decimal == "." || c.notDecimalComma || !strings.Contains(c.text.text, ",")):
		c.notation = grouped
	case c.logicals == c.text.count && c.numbers.count == 0:
		c.notation = logical
	default:
		c.notation = words
	}
	return c.notation
}

func (c *Column) needsAnotherPass() bool {
	return c.notation == decimalComma || c.notation == grouped || c.notation == words && c.numbers.count > 0
}

// isNumeric is false for a column of True and False, which has numbers all the same.
func (c *Column) isNumeric() bool { return c.notation != words && c.notation != logical }

// Number is a cell's value, if it is there and its column has numbers.
func (c *Column) Number(cell string) (float64, bool) {
	switch {
	case c.notation == words || IsMissing(cell):
		return 0, false
	case c.notation == logical:
		return parseLogical(cell)
	}
	return parsePlain(c.notation.asPlain(cell))
}

// IsText reports whether the column holds anything but numbers and logicals.
func (c *Column) IsText() bool { return c.notation == words }

// Type is the dtype that pandas 2 gives it.
func (c *Column) Type() string {
	switch {
	case c.notation == logical && c.Missing == 0:
		return "bool"
	case !c.isNumeric() || c.numbers.count+c.Missing == 0:
		return "object"
	case c.fractional+c.Missing == 0:
		return "int64"
	}
	return "float64"
}
