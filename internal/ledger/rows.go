package ledger

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"github.com/blr-go/blr/internal/columnar"
	"github.com/cespare/xxhash/v2"
)

// Rows are a batch as a [Watch] sees it: a hash of each row that teaches the
// model. The others have no part in a source, so a row that gains its response
// or is mended makes the source differ. The zero value is ready for Set.
type Rows struct {
	batch     *columnar.Batch
	places    []int32 // of the rows that teach; nil if all do
	hashes    []uint64
	responses []float64

	// scratch
	order  []int
	levels []uint64
	cells  [4][]float64
	picked []float64
}

// Set describes a batch that holds just the columns that the model reads. places
// lists the rows that teach it, in order, and is nil if they all do. responses
// has a value for every row. Rows keeps all three.
func (r *Rows) Set(b *columnar.Batch, places []int32, responses []float64) {
	r.batch, r.places, r.responses = b, places, responses
	r.hashes = slices.Grow(r.hashes[:0], b.Len)[:b.Len]
	clear(r.hashes)

	// Models whose formulas list the same columns in another order can be merged.
	r.order = r.order[:0]
	for j := range b.Columns {
		r.order = append(r.order, j)
	}
	slices.SortFunc(r.order, func(i, j int) int { return cmp.Compare(b.Columns[i].Name, b.Columns[j].Name) })
	for some := range slices.Chunk(r.order, 4) {
		var columns [4][]float64
		for k := range columns {
			if k < len(some) {
				columns[k] = r.numbers(k, &b.Columns[some[k]])
			} else {
				columns[k] = columns[k-len(some)]
			}
		}
		stir(r.hashes, columns[0], columns[1], columns[2], columns[3])
	}

	if places != nil {
		r.picked = r.picked[:0]
		for k, i := range places {
			r.hashes[k], r.picked = r.hashes[i], append(r.picked, responses[i])
		}
		r.hashes, r.responses = r.hashes[:len(places)], r.picked
	}
}

// numbers returns a column with 64 bits for each cell, using the k-th scratch.
func (r *Rows) numbers(k int, c *columnar.Column) []float64 {
	if c.Kind == columnar.Number || c.Kind == columnar.Time {
		return c.Numbers
	}
	r.levels = append(r.levels[:0], math.Float64bits(math.NaN()))
	for _, level := range c.Levels {
		r.levels = append(r.levels, xxhash.Sum64String(level))
	}
	cells := slices.Grow(r.cells[k][:0], len(r.hashes))[:len(r.hashes)]
	for i := range cells {
		code := int32(-1)
		if c.Kind == columnar.Text {
			code = max(code, c.Codes[i])
		}
		cells[i] = math.Float64frombits(r.levels[code+1])
	}
	r.cells[k] = cells
	return cells
}

// stir takes four more cells into each row's hash. It runs over every cell that
// fit reads, so they share one multiplication. Round numbers differ only in their
// upper halves, which the rotation keeps apart. The constants are the first bits
// of the square roots of 2 and 3, made odd.
func stir(hashes []uint64, a, b, c, d []float64) {
	a, b, c, d = a[:len(hashes)], b[:len(hashes)], c[:len(hashes)], d[:len(hashes)]
	for i, h := range hashes {
		hashes[i] = fold(
			(h^math.Float64bits(a[i]))+bits.RotateLeft64(math.Float64bits(b[i]), 31)+0x6a09e667f3bcc909,
			math.Float64bits(c[i])+bits.RotateLeft64(math.Float64bits(d[i]), 31)+0xbb67ae8584caa73b)
	}
}

func fold(a, b uint64) uint64 {
	high, low := bits.Mul64(a, b)
	return high ^ low
}

// place returns where in the batch the k-th row that teaches is, and the
// batch's length after the last.
func (r *Rows) place(k int) int {
	switch {
	case k == len(r.hashes):
		return r.batch.Len
	case r.places == nil:
		return k
	}
	return int(r.places[k])
}

// describe says how many significant digits the numbers of the k-th row that
// teaches have after their first, up to maxDigits, and whether they are all 0 or 1.
func (r *Rows) describe(k int) (digits int, yesNo bool) {
	yesNo = true
	for _, c := range r.batch.Columns {
		if c.Kind != columnar.Number && c.Kind != columnar.Time {
			continue
		}
		if v := c.Numbers[r.place(k)]; v != 0 && v != 1 {
			if digits, yesNo = digits+extraDigits(v), false; digits >= maxDigits {
				return maxDigits, false
			}
		}
	}
	return digits, yesNo
}
