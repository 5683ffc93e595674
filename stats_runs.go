package blr

import (
	"fmt"
	"math"
	"slices"

	"github.com/blr-go/blr/internal/dd"
	"github.com/blr-go/blr/internal/kernel"
)

// A Run is the rows of a batch, from From up to To, that go to one summary.
type Run struct {
	Stats    *Stats
	From, To int
}

// AddRuns shares a batch out among summaries, as for groups. It does what [Stats.AddColumns] would
// for each run, in less time when the runs are short. If any row of the batch is bad it adds none,
// and returns a [*RowError].
//
// It panics unless b.X lists every column of the summaries in order, with no Where.
func AddRuns(b Columns, runs []Run) error {
	t := adders.Get().(*adder)
	defer adders.Put(t)
	dim := len(b.X)
	if t.set(&b, len(b.Y), dim); len(t.sparse) > 0 || !slices.IsSorted(t.index) {
		panic("blr: AddRuns needs every column, in order")
	}
	for _, run := range runs {
		if run.Stats.dim != dim || run.From < 0 || run.From > run.To || run.To > len(b.Y) {
			panic(fmt.Sprintf("blr: rows %d to %d for %d columns do not fit the batch", run.From, run.To, run.Stats.dim))
		}
	}
	if !b.moderate() || !b.restIsGood() {
		if err := b.checkRows(); err != nil {
			return err
		}
	}

	weights := t.discounted(b.Weight, b.Discount)
	hasLow := slices.ContainsFunc(b.X, func(c Column) bool { return c.Low != nil })
	t.columns, t.row = slices.Grow(t.columns[:0], dim)[:dim], slices.Grow(t.row[:0], dim)[:dim]
	defer clear(t.columns) // the pool must not keep the caller's batch alive
	for i, run := range runs {
		// Thousands of summaries lie outside the cache, and would each take longer to load than to add to.
		// A few short runs take about as long as a load from memory.
		if ahead := i + 6; ahead < len(runs) {
			runs[ahead].Stats.cross.Packed.Prefetch()
		}
		s, from, to := run.Stats, run.From, run.To
		if to-from == 1 && !hasLow {
			for j := range b.X {
				t.row[j] = oneUnless(b.X[j].Values, from)
			}
			s.cross.AddOuter(t.row, dd.From(b.Y[from]), oneUnless(weights, from))
		} else {
			for j := range b.X {
				t.columns[j] = b.X[j].values(from, to)
			}
			t.cross.Add(s.cross.Packed, &kernel.Rows{Dim: dim, Columns: t.columns, Y: b.Y[from:to], Weights: part(weights, from, to)})
		}
		s.countRows(to-from, part(b.Weight, from, to), part(b.Discount, from, to))
	}
	return nil
}

// moderate reports whether the sizes of whole columns prove that every value and weight is good.
func (b *Columns) moderate() bool {
	squares, heaviest := 1+kernel.Dot(b.Y, b.Y), 1.0
	for i := range b.X {
		squares += kernel.Dot(b.X[i].Values, b.X[i].Values)
	}
	for _, w := range b.Weight {
		if heaviest = max(heaviest, w); math.Signbit(w) {
			return false
		}
	}
	return heaviest*squares <= maxValue*maxValue/4
}
