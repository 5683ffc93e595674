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
		sameRows := func(k int) bool {
			return k >= 0 && k < len(runs) && runs[k].From == from && runs[k].To == to && to-from <= mostShared
		}
		switch {
		case to-from == 1 && !hasLow:
			for j := range b.X {
				t.row[j] = oneUnless(b.X[j].Values, from)
			}
			s.cross.AddOuter(t.row, dd.From(b.Y[from]), oneUnless(weights, from))
		case sameRows(i - 1):
			s.cross.Packed.AddScaled(dd.From(1), t.sums.Packed)
		case sameRows(i + 1):
			t.sums.Reset(dim + 1)
			t.addRun(t.sums.Packed, &b, weights, from, to)
			s.cross.Packed.AddScaled(dd.From(1), t.sums.Packed)
		default:
			t.addRun(s.cross.Packed, &b, weights, from, to)
		}
		s.countRows(to-from, part(b.Weight, from, to), part(b.Discount, from, to))
	}
	return nil
}

// Consecutive runs of the same rows, up to so many, are summed once. The kernel takes them as one block,
// so sharing changes no bit.
const mostShared = 96

func (t *adder) addRun(sums kernel.Vector, b *Columns, weights []float64, from, to int) {
	for j := range b.X {
		c, column := &t.columns[j], &b.X[j]
		c.Hi = part(column.Values, from, to) // field by field, since copying a whole Vector stalls
		c.Lo = part(column.Low, from, to)
	}
	t.cross.Add(sums, &kernel.Rows{Dim: len(b.X), Columns: t.columns, Y: b.Y[from:to], Weights: part(weights, from, to)})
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
