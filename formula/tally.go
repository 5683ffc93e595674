package formula

import (
	"fmt"
	"maps"
	"slices"

	"github.com/blr-go/blr"
)

// A tally is a summary whose columns have names. First come the columns of the
// terms without categories, then those of each cell in order of arrival. Every
// level has its own, so that which is the reference can be settled afterwards.
type tally struct {
	shape *shape
	stats *blr.Stats
	cells []cell
	start map[cell]int32
	width int // ahead of stats.Dim() between place and grow
}

func newTally(s *shape) *tally {
	return &tally{shape: s, stats: blr.NewStats(s.dense), width: s.dense}
}

func (t *tally) clone() *tally {
	return &tally{t.shape, t.stats.Clone(), slices.Clone(t.cells), maps.Clone(t.start), t.width}
}

// place returns where column j of a cell is, giving a new cell new columns.
func (t *tally) place(c cell, j int) int32 {
	f := &t.shape.forms[c.term]
	if len(f.factors) == 0 {
		return int32(f.start + j)
	}
	start, ok := t.start[c]
	if !ok {
		if t.start == nil {
			t.start = map[cell]int32{}
		}
		start = int32(t.width)
		t.start[c], t.cells, t.width = start, append(t.cells, c), t.width+f.width
	}
	return start + int32(j)
}

// grow gives the summary a column of zeros for each that place has added.
func (t *tally) grow() error {
	if t.width > MaxWeights {
		return t.shape.tooWide(t.cells[len(t.cells)-1].term)
	}
	if t.width > t.stats.Dim() {
		columns := fill(make([]int, t.width), -1)
		for j := range t.stats.Dim() {
			columns[j] = j
		}
		t.stats = t.stats.Select(columns)
	}
	return nil
}

func (s *shape) tooWide(t int) error {
	return fmt.Errorf("%s has so many levels that the model would pass %d weights, which is the limit; leave out a column that names each row, or fit each level apart with --by", s.label(t), MaxWeights)
}

// add learns rows of a frame, each with its discount if that is not nil.
func (t *tally) add(f *frame, from, to int, discount []float64) error {
	if from == to {
		return nil
	}
	defer f.memory.release(f.memory.mark())
	columns := f.columns(from, to, t.place)
	columns.Discount = discount
	if err := t.grow(); err != nil {
		return err
	}
	return t.stats.AddColumns(columns)
}

// merge adds a tally of the same shape, cell by cell.
func (t *tally) merge(other *tally) error {
	where := make([]int, t.shape.dense, other.width)
	for j := range where {
		where[j] = j
	}
	for _, c := range other.cells {
		for j := range t.shape.forms[c.term].width {
			where = append(where, int(t.place(c, j)))
		}
	}
	if err := t.grow(); err != nil {
		return err
	}
	return t.stats.MergeAt(other.stats, where)
}

// forgot reports whether a level has next to none of the weight of the rows. It
// can tell only for a category that is a term by itself, beside an intercept.
func (t *tally) forgot(variable int, level string) bool {
	alone := slices.IndexFunc(t.shape.terms, func(other term) bool { return slices.Equal(other, term{variable}) })
	j, ok := t.start[cell{alone, key(level)}]
	if !ok || !t.shape.hasIntercept() {
		return false
	}
	sums := t.stats.Select([]int{0, int(j)}).Sums().High
	return sums[1] < 1e-12*sums[0]
}

// summaryBytes is about the memory that a summary of some width takes.
func summaryBytes(width int) int64 { return 8 * int64(width+1) * int64(width+2) }
