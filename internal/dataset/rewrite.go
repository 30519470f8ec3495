package dataset

import (
	"cmp"
	"context"
	"encoding/csv"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
)

const (
	// One row in droppedEvery is left out of perturbed data.
	droppedEvery = 5
	// A column with no more distinct values than this may be a factor, such as a dose.
	mostLevels = 10
	mostShift  = 0.05
)

// WriteClean writes the table as a file that pandas and R read alike.
func (t *Table) WriteClean(ctx context.Context, w io.Writer) error {
	return t.rewrite(ctx, w, func(cells []string) bool {
		for i, c := range t.Columns {
			if value, ok := parseLogical(cells[i]); cells[i] == "" || IsMissing(cells[i]) && !c.IsText() {
				cells[i] = "NA" // among text, a word such as None may be a level
			} else if ok && c.notation == logical {
				cells[i] = strings.ToUpper(strconv.FormatBool(value == 1))
			}
		}
		return true
	})
}

// WritePerturbed writes a [Table] that is much like this one. It lacks a fifth of
// the rows, and each measurement is moved a little towards its column's mean, so
// that it stays in range. Equal values stay equal.
func (t *Table) WritePerturbed(ctx context.Context, w io.Writer, seed uint64) error {
	measured := make([]bool, len(t.Columns))
	for i, c := range t.Columns {
		levels := slices.Compact(slices.Sorted(slices.Values(c.numbers.sample)))
		measured[i] = c.isNumeric() && len(levels) > mostLevels && c.numbers.endless == 0 &&
			slices.ContainsFunc(levels, func(value float64) bool { return value != math.Trunc(value) })
	}
	random, row, dropped := rand.New(rand.NewPCG(seed, 0)), -1, 0
	return t.rewrite(ctx, w, func(cells []string) bool {
		if row++; row%droppedEvery == 0 {
			dropped = row + random.IntN(min(droppedEvery, t.Rows-row))
		}
		for i, c := range t.Columns {
			if value, ok := parsePlain(cells[i]); ok && measured[i] {
				share := mostShift * float64(rand.NewPCG(seed, math.Float64bits(value)).Uint64()) / math.MaxUint64
				cells[i] = strconv.FormatFloat(value+share*(c.numbers.mean-value), 'g', 12, 64)
			}
		}
		return row != dropped
	})
}

func (t *Table) rewrite(ctx context.Context, w io.Writer, edit func(cells []string) (keep bool)) error {
	out := csv.NewWriter(w)
	_ = out.Write(t.dialect.header[:len(t.Columns)]) // Error reports a fault
	_, err := t.scan(ctx, func(_ int, name string, cells []string) {
		cells = cells[:len(t.Columns)]
		for i, c := range t.Columns {
			cells[i] = c.notation.asPlain(cells[i])
		}
		if !edit(cells) {
			return
		}
		if t.dialect.rowNames {
			cells = append([]string{name}, cells...)
		}
		_ = out.Write(cells)
	})
	out.Flush()
	return cmp.Or(err, out.Error())
}
