package scene

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/internal/chart"
	"github.com/blr-go/blr/internal/terms"
)

// Rows are complete rows that are to be drawn.
type Rows struct {
	*formula.Batch
	Ys      []float64 // the responses, on the scale of the formula's left side
	Numbers []int64   // from 1; needed only where the axis is not a number or a date
}

// A Cell is one value of a table: a level, or else a number or a time.
type Cell struct {
	Number float64
	Level  string
}

// CellAt returns row i of a column.
func CellAt(c *formula.Column, i int) Cell {
	switch {
	case c.Missing(i):
		return Cell{Number: math.NaN()}
	case c.Kind == formula.Text:
		return Cell{math.NaN(), terms.LevelOfText(c.Levels[c.Codes[i]])}
	}
	return Cell{Number: c.Numbers[i]}
}

// ColumnOf makes a column of n cells of one kind.
func ColumnOf(name string, kind formula.Kind, n int, at func(i int) Cell) formula.Column {
	if kind == formula.Text {
		levels := make([]string, n)
		for i := range levels {
			levels[i] = at(i).Level
		}
		return formula.Texts(name, levels...)
	}
	numbers := make([]float64, n)
	for i := range numbers {
		numbers[i] = at(i).Number
	}
	return formula.Column{Name: name, Kind: kind, Numbers: numbers}
}

// Extents say what all the rows of a table hold, though only some may be drawn.
type Extents struct {
	Rows    int64
	Columns []Extent
}

// An Extent is the range of a column.
type Extent struct {
	Name string
	Kind formula.Kind
	chart.Range
	sum, count float64 // of its values that are not missing
}

// Add takes rows that the formula can use, which under is.na() may lack a value.
// All batches must have the same columns.
func (e *Extents) Add(b *formula.Batch) {
	e.Rows += int64(b.Len)
	for j, c := range b.Columns {
		if j == len(e.Columns) {
			e.Columns = append(e.Columns, Extent{Name: c.Name, Range: chart.Empty()})
		}
		extent := &e.Columns[j]
		if extent.Kind = max(extent.Kind, c.Kind); c.Kind == formula.Unknown {
			continue
		}
		for _, x := range c.Numbers {
			if math.IsNaN(x) {
				continue
			}
			if extent.sum, extent.count = extent.sum+x, extent.count+1; x < extent.Min || x > extent.Max {
				extent.Range = extent.With(x)
			}
		}
	}
}

// Of returns the extent of a column that the batches had.
func (e *Extents) Of(name string) Extent {
	return e.Columns[findFunc(e.Columns, name, func(c Extent) string { return c.Name })]
}

// meanOr returns a column's mean, or the fallback if there are no rows.
func (e *Extents) meanOr(name string, fallback float64) float64 {
	if e.Rows == 0 {
		return fallback
	}
	extent := e.Of(name)
	return extent.sum / extent.count
}

// column returns a column that the batch has.
func column(b *formula.Batch, name string) *formula.Column {
	return &b.Columns[findFunc(b.Columns, name, func(c formula.Column) string { return c.Name })]
}

// Find returns the place of a name, or failing that of one that differs only
// in letter case, or -1.
func Find(names []string, name string) int {
	return findFunc(names, name, func(s string) string { return s })
}

func findFunc[T any](items []T, name string, nameOf func(T) string) int {
	if i := slices.IndexFunc(items, func(item T) bool { return nameOf(item) == name }); i >= 0 {
		return i
	}
	return slices.IndexFunc(items, func(item T) bool { return strings.EqualFold(nameOf(item), strings.Trim(name, "`")) })
}

// List joins names for a message, and stops before it gets long.
func List(names []string) string {
	const most = 12
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}

// ParseValue reads a finite number, or a date as seconds since 1970.
func ParseValue(text string) (float64, error) {
	for _, layout := range []string{time.DateOnly, time.DateTime, time.RFC3339} {
		if t, err := time.Parse(layout, text); err == nil {
			return float64(t.Unix()), nil
		}
	}
	if x, err := strconv.ParseFloat(text, 64); err == nil && finite(x) {
		return x, nil
	}
	return 0, fmt.Errorf("%q is neither a finite number nor a date such as 2024-01-31", text)
}

func finite(x float64) bool { return x-x == 0 }
