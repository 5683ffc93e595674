package figure

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/internal/scene"
)

// A row is one that is kept to be drawn. It never changes.
type row struct {
	n        int64 // counts a group's complete rows from 1
	y        float64
	cells    []scene.Cell // by column
	forecast blr.Dist     // made before y was known, for the kinds that score
	textbook blr.Dist     // the same before it was calibrated, if it was; else zero
}

func rowAt(b *formula.Batch, i int, n int64, y float64) row {
	r := row{n: n, y: y, cells: make([]scene.Cell, len(b.Columns))}
	for j := range b.Columns {
		r.cells[j] = scene.CellAt(&b.Columns[j], i)
	}
	return r
}

// batch turns kept rows back into columns.
func (t *track) batch(rows []row) scene.Rows {
	b := &formula.Batch{Len: len(rows)}
	for j, c := range t.extents.Columns {
		b.Columns = append(b.Columns, scene.ColumnOf(c.Name, c.Kind, len(rows), func(i int) scene.Cell { return rows[i].cells[j] }))
	}
	return scene.Rows{Batch: b, Ys: each(rows, func(r row) float64 { return r.y }), Numbers: each(rows, func(r row) int64 { return r.n })}
}

// A sample is all the rows while they fit, and then a uniform choice of them,
// in order. Each row draws a lot, and stays while its lot reaches a bar that is
// raised whenever the sample is full. A moment may keep the slice of rows, since
// the sample only appends to it or replaces it.
type sample struct {
	rows    []row
	offered int64
	bar     uint64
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
		s.bar += (math.MaxUint64 - s.bar) / 4 // drops about a quarter
		s.rows = slices.DeleteFunc(slices.Clone(s.rows), func(r row) bool { return lot(r.n) < s.bar })
	}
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
