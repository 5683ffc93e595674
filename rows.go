package blr

import (
	"sync"

	"github.com/blr-go/blr/internal/dd"
	"github.com/blr-go/blr/internal/kernel"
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
	s.cross.addOuter(x, dd.From(y), w)
	s.addRow(w, 1)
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
	b := batches.Get().(*batch)
	defer batches.Put(b)
	b.sums.reset(s.dim + 1)
	for from := 0; from < len(ys); from += kernel.BlockRows {
		to := min(from+kernel.BlockRows, len(ys))
		b.block.Reset(to-from, s.dim+1)
		b.block.SetRows(xs[from*s.dim:], ys[from:])
		if !b.weigh(part(ws, from, to)) {
			for r := from; r < to; r++ {
				if err := CheckRow(xs[r*s.dim:][:s.dim], ys[r], oneUnless(ws, r)); err != nil {
					return &RowError{r, err}
				}
			}
		}
		b.block.AddTo(b.sums.Vector)
	}
	s.cross.AddScaled(dd.From(1), b.sums.Vector)
	s.addRows(len(ys), ws, nil)
	return nil
}

// A batch gathers the sums of many rows apart from the summary, until all have proved good.
type batch struct {
	block   kernel.Block
	sums    triangle // of the block's columns
	weights [kernel.BlockRows]float64
	layout
	scattered scatteredSums
}

var batches = sync.Pool{New: func() any { return new(batch) }}

// weigh gives the block its weights, and reports whether that alone proves every row good.
func (b *batch) weigh(weights []float64) bool {
	good := b.block.Weigh(weights) <= maxValue/2
	for _, w := range weights {
		good = good && validWeight(w)
	}
	return good
}

// part returns values[from:to], or nil if values is nil.
func part(values []float64, from, to int) []float64 {
	if values == nil {
		return nil
	}
	return values[from:to]
}
