package formula

import "github.com/blr-go/blr"

// A frame holds rows as the formula's numbers, not yet placed in any summary's
// columns.
type frame struct {
	y      []float64 // less the offset; NaN in a row that cannot be learned
	offset []float64 // nil without offsets
	weight []float64 // nil without weights
	time   []float64 // nil without a clock
	blocks []block   // by term

	memory  arena
	scratch []blr.Column
}

// A block is one term's share of a frame.
type block struct {
	category // each row's cell; zero in a term without categories
	columns  []series
	memo     []int32 // by key, for lookUp; all zero between calls
}

// A placer gives the place of column j of a cell, or -1 to leave it out.
type placer func(c cell, j int) int32

// A cell is one combination of a term's levels. A term without categories has
// one cell, with an empty key.
type cell struct {
	term int
	key  key
}

// lookUp returns place(key) for each of the rows, asking once a key.
func (b *block) lookUp(from, to int, memory *arena, place func(key) int32) []int32 {
	const bias = 2 // so that neither a place nor -1 is stored as zero
	if len(b.memo) < len(b.keys) {
		b.memo = make([]int32, len(b.keys))
	}
	where := memory.ints.take(to - from)
	for i, code := range b.codes[from:to] {
		if b.memo[code] == 0 {
			b.memo[code] = place(b.keys[code]) + bias
		}
		where[i] = b.memo[code] - bias
	}
	for _, code := range b.codes[from:to] {
		b.memo[code] = 0
	}
	return where
}

// columns lays rows out for package blr. The result lives in the frame's
// memory, until the next call or until that is released.
func (f *frame) columns(from, to int, place placer) blr.Columns {
	f.scratch = f.scratch[:0]
	for t := range f.blocks {
		b := &f.blocks[t]
		for j, s := range b.columns {
			column := blr.Column{Values: span(s.values, from, to), Low: span(s.low, from, to)}
			if b.codes == nil {
				column.Index = int(place(cell{term: t}, j))
			} else {
				column.Where = b.lookUp(from, to, &f.memory, func(k key) int32 { return place(cell{t, k}, j) })
			}
			f.scratch = append(f.scratch, column)
		}
	}
	return blr.Columns{X: f.scratch, Y: span(f.y, from, to), Weight: span(f.weight, from, to)}
}

// reorder keeps the given rows, in that order.
func (f *frame) reorder(rows []int32) {
	floats := &f.memory.floats
	for _, column := range []*[]float64{&f.y, &f.offset, &f.weight, &f.time} {
		*column = floats.gather(*column, rows)
	}
	for t := range f.blocks {
		b := &f.blocks[t]
		b.codes = f.memory.ints.gather(b.codes, rows)
		for j, s := range b.columns {
			b.columns[j] = series{floats.gather(s.values, rows), floats.gather(s.low, rows)}
		}
	}
}

// at returns column[i], or otherwise for a nil column.
func at(column []float64, i int, otherwise float64) float64 {
	if column == nil {
		return otherwise
	}
	return column[i]
}
