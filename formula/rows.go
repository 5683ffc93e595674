package formula

import (
	"iter"
	"math"
	"slices"

	"github.com/blr-go/blr"
)

// Rows are a batch turned into a model's numbers by [Model.Encode]. They may
// share the batch's memory. Reusing a Rows for batch after batch saves
// allocation; the zero value is ready.
type Rows struct {
	// Bad lists, in order, the rows with a value that the model cannot take,
	// such as the log of zero. They are treated as missing from then on.
	Bad []*blr.RowError

	// Observed holds each row's response, and NaN where it is missing. It is
	// nil when Predicting.
	Observed []float64

	n     int
	use   Use
	shape *shape // nil while some column has had no value

	frame             // the usable rows, group by group
	index     []int32 // their places in the batch; nil if they are all there, in order
	runs      []run
	ungrouped int // rows that lack their group

	sum    *blr.Stats // of all usable rows, if summed
	summed bool
	shares []blr.Run // scratch for Commit

	located located
}

// located remembers where the last batch had its columns, since finding them
// takes the square of their number.
type located struct {
	spec   *spec
	use    Use
	header []string
	fields []Field
}

// A run is one group's share of a frame.
type run struct {
	key      key
	from, to int
	skipped  int
	group    *group // as the model that takes the rows finds it; nil if it is new
}

// Len returns the number of rows in the batch, usable or not.
func (r *Rows) Len() int { return r.n }

// Usable returns how many of the rows can be used for what they were encoded for.
func (r *Rows) Usable() (n int) {
	for _, run := range r.runs {
		n += run.to - run.from
	}
	return n
}

// Taught returns how many of the batch's rows reach to the last that can be
// learned.
func (r *Rows) Taught() (n int) {
	for _, run := range r.runs {
		for i := run.to - 1; i >= run.from; i-- {
			if !math.IsNaN(r.y[i]) {
				n = max(n, r.place(i)+1)
				break
			}
		}
	}
	return n
}

// place returns where row i of the frame is in the batch.
func (r *Rows) place(i int) int {
	if r.index == nil {
		return i
	}
	return int(r.index[i])
}

// dense reports whether no term has a category, so that every row fills the
// same columns.
func (r *Rows) dense() bool {
	return !slices.ContainsFunc(r.blocks, func(b block) bool { return b.codes != nil })
}

// denseColumns lays out all usable rows, if they are dense.
func (r *Rows) denseColumns() blr.Columns {
	return r.columns(0, len(r.y), func(c cell, j int) int32 { return int32(r.shape.forms[c.term].start + j) })
}

// Complete yields the key of each group in rows that were encoded for
// [Streaming] or [Scoring], with the places in the batch of those of its rows
// that lack nothing. The places last until the next are yielded.
func (m *Model) Complete(rows *Rows) iter.Seq2[[]string, []int] {
	return func(yield func([]string, []int) bool) {
		places := make([]int, 0, rows.n)
		for _, r := range rows.runs {
			places = places[:0]
			for i := r.from; i < r.to; i++ {
				if !math.IsNaN(rows.y[i]) && at(rows.weight, i, 1) > 0 {
					places = append(places, rows.place(i))
				}
			}
			if len(places) > 0 && !yield(r.key.levels(len(m.options.By)), places) {
				return
			}
		}
	}
}

// Fits reports whether rows were encoded with the kinds of column that the
// model has now.
func (m *Model) Fits(rows *Rows) bool { return rows.shape == m.shape.Load() }
