package figure

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/formula"
)

// A row is one that is kept to be drawn. It never changes.
type row struct {
	n        int64 // counts a group's complete rows from 1
	y        float64
	values   []value  // by column
	forecast blr.Dist // made before y was known, for the kinds that score
}

// A value is one cell of a table: a number, a time or a level.
type value struct {
	number float64
	level  string
}

func rowAt(b *formula.Batch, i int, n int64, y float64) row {
	r := row{n: n, y: y, values: make([]value, len(b.Columns))}
	for j := range b.Columns {
		switch c := &b.Columns[j]; {
		case c.Missing(i):
			r.values[j].number = math.NaN()
		case c.Kind == formula.Text:
			r.values[j] = value{math.NaN(), c.Levels[c.Codes[i]]}
		default:
			r.values[j].number = c.Numbers[i]
		}
	}
	return r
}

// A sample is all the rows while they fit, and then a uniform choice of them,
// in order. Its rows at any moment stay as they were when later ones arrive.
type sample struct {
	rows    []row
	offered int64
	bar     uint64 // which a row's lot must reach
}

// lot is a random number that depends on a row's number alone.
func lot(n int64) uint64 { return rand.NewPCG(uint64(n), 0).Uint64() }

// offer counts a row, and reports whether the sample wants it.
func (s *sample) offer(n int64) bool {
	s.offered++
	return s.bar == 0 || lot(n) >= s.bar
}

func (s *sample) add(r row, capacity int) {
	if s.rows = append(s.rows, r); len(s.rows) > capacity {
		s.bar += (math.MaxUint64 - s.bar) / 4
		s.rows = slices.DeleteFunc(slices.Clone(s.rows), func(r row) bool { return lot(r.n) < s.bar })
	}
}

func namesOf(b *formula.Batch) []string {
	return each(b.Columns, func(c formula.Column) string { return c.Name })
}

// each returns f of every item.
func each[T, U any](items []T, f func(T) U) []U {
	out := make([]U, len(items))
	for i, item := range items {
		out[i] = f(item)
	}
	return out
}

// pick returns the values at some rising places, or nil if there are none.
func pick[T any](values []T, places []int) []T {
	if len(values) == 0 || len(values) == len(places) {
		return values
	}
	return each(places, func(i int) T { return values[i] })
}

// gather returns the rows of a batch at some rising places.
func gather(b *formula.Batch, places []int) *formula.Batch {
	part := b.Slice(0, b.Len)
	part.Len = len(places)
	for j := range part.Columns {
		if c := &part.Columns[j]; c.Kind != formula.Unknown {
			c.Numbers, c.Codes = pick(c.Numbers, places), pick(c.Codes, places)
		}
	}
	return part
}

// columnOf makes a column of values of one kind.
func columnOf(name string, kind formula.Kind, values []value) formula.Column {
	if kind == formula.Text {
		return formula.Texts(name, each(values, func(v value) string { return v.level })...)
	}
	return formula.Column{Name: name, Kind: kind, Numbers: each(values, func(v value) float64 { return v.number })}
}
