package typed

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"sync/atomic"

	"github.com/blr-go/blr/internal/columnar"
	"github.com/blr-go/blr/internal/read/cell"
	"github.com/blr-go/blr/internal/read/number"
)

const secondsPerDay = 24 * 60 * 60

// A converter fills the columns of a batch from vectors. It has one owner.
type converter struct {
	marks []string // the user's marks for a missing value
	keep  bool     // the vectors will be used again
	grid  cell.Grid
}

// convert fills one field of b. All chunks share codes, which says that areCodes settled the field.
func (c *converter) convert(b *cell.Batch, field int, v *Vector, codes *atomic.Bool) {
	kind := v.kind()
	if v.isDirect(b.Fields[field].Kind) {
		column := b.Column(field, kind)
		if kind == columnar.Time {
			v.times(b, field, column.Numbers)
		} else {
			column.Numbers = v.numbers(column.Numbers, c.keep)
		}
		c.blankMissing(b, column.Numbers, v)
		return
	}
	g := &c.grid
	g.Reset(1)
	g.Typed = true
	for row := range b.Len {
		if v.Storage > Singles || !math.IsNaN(v.floats[row]) { // NaN is missing, and no level
			g.Text = v.spell(g.Text, row)
		}
		g.EndCell()
	}
	g.Finish()
	b.DeclareText(field, func() bool {
		declared := v.Category || kind == columnar.Text
		codes.Store(!declared && areCodes(g.Column(0)))
		return declared || codes.Load()
	})
	for row := 0; row < b.Len && codes.Load(); row++ {
		if value := g.Column(0).Value(row); !isDigits(value) && cell.IsNumber(value) {
			b.Stop(row, fmt.Sprintf("column %q: %s is a number, but the strings above it are all digits and were read as categories; "+
				"write the column as numbers, or use factor() if it holds categories", b.Fields[field].Name, cell.Excerpt(value)))
			break
		}
	}
	b.Convert(field, g.Column(0))
}

// areCodes reports whether a column that its file declares as text holds only
// digits, as postal codes do. Any other is judged like a column of a CSV file.
func areCodes(cells cell.Cells) bool {
	return cells.Any(func(value []byte) bool { return len(value) > 0 }) &&
		!cells.Any(func(value []byte) bool { return !isDigits(value) })
}

func isDigits(value []byte) bool {
	return !slices.ContainsFunc(value, func(b byte) bool { return b-'0' > 9 })
}

// blankMissing empties the numbers that are null or that the user has marked.
func (c *converter) blankMissing(b *cell.Batch, numbers []float64, v *Vector) {
	for row, null := range v.null {
		if null {
			numbers[row] = math.NaN()
		}
	}
	b.BlankMarkedNumbers(numbers, '.')
	for _, mark := range c.marks {
		// The file holds a mark such as -999.9 as it holds its other numbers: rounded.
		if x, err := strconv.ParseFloat(mark, 32); err == nil && v.Storage == Singles {
			for row := range numbers {
				if numbers[row] == x {
					numbers[row] = math.NaN()
				}
			}
		}
	}
}

// numbers returns the values, in dst. Unless they must be kept, it may instead
// trade its own storage for dst.
func (v *Vector) numbers(dst []float64, keep bool) []float64 {
	switch {
	case v.Storage <= Singles && keep:
		copy(dst, v.floats)
	case v.Storage <= Singles:
		dst, v.floats = v.floats, dst
	case v.Storage == Decimals && v.Scale == 0:
		for i, n := range v.ints {
			dst[i] = float64(n)
		}
	case v.Storage == Unsigned:
		for i, n := range v.ints {
			dst[i] = float64(uint64(n))
		}
	default:
		unit := math.Pow10(v.Scale)
		var scratch [48]byte
		for i := range dst {
			// The quotient rounds once if both of its parts are exact.
			if v.Storage == Decimals && uint(v.Scale) <= 22 && uint64(v.ints[i]+1<<53) <= 1<<54 {
				dst[i] = float64(v.ints[i]) / unit
			} else {
				dst[i], _ = number.Parse(v.spell(scratch[:0], i), '.')
			}
		}
	}
	return dst
}

// times puts the values in dst as seconds, and rejects the rows of those that no calendar has.
func (v *Vector) times(b *cell.Batch, field int, dst []float64) {
	first, last := v.calendar()
	unit := v.unit()
	for row, n := range v.ints {
		if dst[row] = float64(n/unit) + float64(n%unit)/float64(unit); v.Storage == Days {
			dst[row] *= secondsPerDay
		}
		if (n < first || n > last) && !v.IsNull(row) {
			name := b.Fields[field].Name
			b.Reject(row, fmt.Sprintf("column %q: %s is not a time in the years 0 to 9999; make it null if it stands for none", name, v.spell(nil, row)))
			b.Bad[len(b.Bad)-1].Column = name
		}
	}
}

// unit returns 10^Scale, for a type of time.
func (t Type) unit() int64 { return int64(math.Pow10(t.Scale)) }

// calendar returns the range of the values that are times: the years 0 to 9999,
// short of the extreme integers that databases write for infinity.
func (t Type) calendar() (first, last int64) {
	const firstDay, endDay = -719_528, 2_932_897 // 0000-01-01 and 10000-01-01
	switch {
	case t.Storage == Days:
		return firstDay, endDay - 1
	case t.Scale > 6: // the integers end before the years do
		return -math.MaxInt64 + 1, math.MaxInt64 - 1
	}
	return firstDay * secondsPerDay * t.unit(), endDay*secondsPerDay*t.unit() - 1
}
