package blr

import (
	"math"
	"slices"
	"sync"

	"github.com/blr-go/blr/internal/dd"
	"github.com/blr-go/blr/internal/kernel"
	"github.com/blr-go/blr/internal/ldl"
)

// Add adds one row. It panics if x has the wrong length, and returns [CheckRow]'s error.
func (s *Stats) Add(x []float64, y float64) error { return s.AddWeighted(x, y, 1) }

// AddWeighted adds a row with precision weight w: its noise has 1/w of the usual variance.
// It still counts as one row.
func (s *Stats) AddWeighted(x []float64, y, w float64) error {
	mustHave("x", len(x), s.dim)
	if err := CheckRow(x, y, w); err != nil {
		return err
	}
	s.cross.AddOuter(x, dd.From(y), w)
	s.countRows(1, []float64{w}, nil)
	return nil
}

// AddRows adds the rows of the row-major matrix xs, many times faster than Add would.
// If one is bad it adds none, and returns a [*RowError].
func (s *Stats) AddRows(xs, ys []float64) error { return s.AddWeightedRows(xs, ys, nil) }

// AddWeightedRows is AddRows with a precision weight for each row. A nil ws means ones.
func (s *Stats) AddWeightedRows(xs, ys, ws []float64) error {
	mustHave("xs", len(xs), len(ys)*s.dim)
	if ws != nil {
		mustHave("ws", len(ws), len(ys))
	}
	b := adders.Get().(*adder)
	defer adders.Put(b)
	if !b.sum(&kernel.Rows{Dim: s.dim, X: kernel.Vector{Hi: xs}, Y: ys, Weights: ws}) {
		for r, y := range ys {
			if err := CheckRow(xs[r*s.dim:][:s.dim], y, oneUnless(ws, r)); err != nil {
				return &RowError{r, err}
			}
		}
	}
	s.cross.Packed.AddScaled(dd.From(1), b.sums.Packed)
	s.countRows(len(ys), ws, nil)
	return nil
}

// An adder is scratch space for adding many rows. It keeps their sums apart from the summary until
// all have proved good.
type adder struct {
	cross   kernel.Cross
	sums    ldl.Matrix
	weights []float64
	row     []float64
	layout
	columns    []kernel.Vector
	sparseSums sparseSums
}

var adders = sync.Pool{New: func() any { return new(adder) }}

// sum sets b.sums to the rows' cross-products, and reports whether that alone proves every row good:
// no value is larger than its column's norm, and half the limit leaves room for rounding.
func (b *adder) sum(rows *kernel.Rows) bool {
	b.sums.Reset(rows.Dim + 1)
	rows.Shared = true
	return b.cross.Add(b.sums.Packed, rows) <= maxValue/2 && !slices.ContainsFunc(rows.Weights, math.Signbit)
}

// discounted returns the products of weights and discounts, where nil means ones.
func (b *adder) discounted(weights, discounts []float64) []float64 {
	switch {
	case discounts == nil:
		return weights
	case weights == nil:
		return discounts
	}
	b.weights = append(b.weights[:0], make([]float64, len(weights))...)
	kernel.MulAdd(b.weights, weights, discounts)
	return b.weights
}

// part returns values[from:to], or nil if values is nil.
func part(values []float64, from, to int) []float64 {
	if values == nil {
		return nil
	}
	return values[from:to]
}
