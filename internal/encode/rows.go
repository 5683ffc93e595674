package encode

import (
	"iter"
	"math"
	"slices"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/internal/columnar"
	"github.com/blr-go/blr/internal/family"
	"github.com/blr-go/blr/internal/ledger"
	"github.com/blr-go/blr/internal/terms"
)

// Rows are a batch turned into a formula's numbers. They may share the batch's
// memory. Reusing a Rows for batch after batch saves allocation; the zero value
// is ready.
type Rows struct {
	Len    int // of the batch
	Use    Use
	Design *Design // nil while some column has had no value

	// Bad lists, in order, the rows with a value that no model can take, such as
	// the log of zero. They are treated as missing from then on.
	Bad []*blr.RowError
	// Observed holds the response of each row of the batch, and NaN where it is
	// missing. It is nil when Predicting.
	Observed []float64
	// Times holds the time of each row of the batch, if that was read.
	Times []float64
	// Spellings has those of the categories' levels, by column; nil if all are words.
	Spellings map[string]columnar.Spellings
	// Words has the first two that the response holds, while the encoder lacks those for no and yes.
	Words []string
	// Reading is how the batch's cells were read, if its reader has said.
	Reading columnar.Reading

	// Repeats lists the rows of the batch that the last model to be given them had learned
	// before, by their ids.
	Repeats []int
	// Lacking counts the usable rows that it then skipped, for lack of a lag.
	Lacking int
	// Replay is for the caller to set, on rows that follow a known source.
	Replay Replay
	// Extended is the batch with a column for each lag, in rows that a history has filled.
	Extended *columnar.Batch

	// The rest is of the usable rows alone, those of one group together and in order.
	Y      []float64 // less the offset, unless the family has a link; NaN in a row that can only be predicted
	Offset []float64 // nil without offsets
	Weight []float64 // nil without weights
	Time   []float64 // nil without a clock
	// Cluster, nil without one, tells each row's by a hash that a float64 holds exactly.
	Cluster []float64
	Terms   []Values
	Parts   []Part

	// Passes, unless nil, says that Y and Weight are stand-ins, and has what each part adds to its group's pass.
	Passes []family.Pass

	Replaced []float64 // Y as it was before it held stand-ins; nil if it does not
	Given    []float64 // likewise Weight, in a pass

	Ungrouped int        // rows left out for lack of a group
	Sum       *blr.Stats // of all usable rows, if they were summed here; else nil

	slices    []*blr.Stats // of Sum, each of sliceRows; or none
	sliceRows int

	index    []int32         // each usable row's place in the batch; nil if they are all there, in order
	ids      []ledger.ID     // by row of the batch, for those that are usable; empty without ids
	nameless []int           // the rows without a response or an id, in order
	sifted   bool            // the rows whose ids were known have been left out already
	batch    *columnar.Batch // while the rows wait for their lags
	encoder  *Encoder
	memory   arena
	scratch  []blr.Column
	pass     *pass
}

// Values are one term's share of the rows.
type Values struct {
	Category // each row's combination; zero in a term without categories
	Columns  []terms.Series
	memo     []int32 // by key, for LookUp; all zero between calls
}

// A Part is one group's share of the rows.
type Part struct {
	Key      Key
	From, To int
	Skipped  int // rows of the group that are not usable

	Earlier int // how many rows of the group came before; known only to a Spool
}

// View returns the same rows with scratch memory of their own, for another goroutine to read meanwhile.
func (r *Rows) View() *Rows {
	view := *r
	view.memory, view.scratch, view.Terms = arena{}, nil, slices.Clone(r.Terms)
	for t := range view.Terms {
		view.Terms[t].memo = nil
	}
	return &view
}

// Usable returns how many of the rows can be used for what they were encoded for.
func (r *Rows) Usable() int {
	if r.index == nil {
		return r.Len
	}
	return len(r.index)
}

// Place returns where usable row i is in the batch.
func (r *Rows) Place(i int) int {
	if r.index == nil {
		return i
	}
	return int(r.index[i])
}

// InPlace reports whether every row is usable, and where it was in the batch.
func (r *Rows) InPlace() bool { return r.index == nil }

// Teaches reports whether usable row i lacks nothing that learning needs.
func (r *Rows) Teaches(i int) bool { return !math.IsNaN(r.Y[i]) && At(r.Weight, i, 1) > 0 }

// HasLow reports whether any value has more digits than a float64 holds.
func (r *Rows) HasLow() bool {
	for t := range r.Terms {
		for _, s := range r.Terms[t].Columns {
			if s.Low != nil {
				return true
			}
		}
	}
	return false
}

// Complete yields the levels of each group, with the places in the batch of those
// of its rows that lack nothing. The places last until the next are yielded.
func (r *Rows) Complete() iter.Seq2[[]string, []int] {
	return func(yield func([]string, []int) bool) {
		places := make([]int, 0, r.Len)
		for _, p := range r.Parts {
			places = places[:0]
			for i := p.From; i < p.To; i++ {
				if r.Teaches(i) {
					places = append(places, r.Place(i))
				}
			}
			if len(places) > 0 && !yield(p.Key.Levels(len(r.encoder.By)), places) {
				return
			}
		}
	}
}

// A Placer says which of a summary's columns takes column j of a combination, or
// gives -1 to leave it out.
type Placer func(c Combination, j int) int32

// LookUp returns place(key) for term t in each of some rows, asking once a key.
// The result is in scratch memory.
func (r *Rows) LookUp(t, from, to int, place func(Key) int32) []int32 {
	const bias = 2 // so that neither a place nor -1 is stored as zero
	v := &r.Terms[t]
	if len(v.memo) < len(v.Keys) {
		v.memo = make([]int32, len(v.Keys))
	}
	where := r.memory.ints.take(to - from)
	for i, code := range v.Codes[from:to] {
		if v.memo[code] == 0 {
			v.memo[code] = place(v.Keys[code]) + bias
		}
		where[i] = v.memo[code] - bias
	}
	for _, code := range v.Codes[from:to] {
		v.memo[code] = 0
	}
	return where
}

// Columns lays some rows out for package blr. The result lasts until the next
// call, or until its scratch memory is released.
func (r *Rows) Columns(from, to int, place Placer) blr.Columns {
	r.scratch = r.scratch[:0]
	for t := range r.Terms {
		v := &r.Terms[t]
		for j := range v.Columns {
			r.scratch = append(r.scratch, blr.Column{})
			column := &r.scratch[len(r.scratch)-1] // filled in place, since copying it would stall
			column.Values = span(v.Columns[j].Values, from, to)
			column.Low = span(v.Columns[j].Low, from, to)
			if v.Codes == nil {
				column.Index = int(place(Combination{Term: t}, j))
			} else {
				column.Where = r.LookUp(t, from, to, func(k Key) int32 { return place(Combination{t, k}, j) })
			}
		}
	}
	return blr.Columns{X: r.scratch, Y: span(r.Y, from, to), Weight: span(r.Weight, from, to)}
}

// DenseColumns lays out all usable rows of a design without categories.
func (r *Rows) DenseColumns() blr.Columns { return r.denseColumns(0, len(r.Y)) }

func (r *Rows) denseColumns(from, to int) blr.Columns {
	return r.Columns(from, to, func(c Combination, j int) int32 { return int32(r.Design.Plans[c.Term].Start + j) })
}

// reorder keeps the rows that index lists, in that order.
func (r *Rows) reorder() {
	floats := &r.memory.floats
	for _, column := range []*[]float64{&r.Y, &r.Offset, &r.Weight, &r.Time, &r.Cluster} {
		*column = floats.gather(*column, r.index)
	}
	for t := range r.Terms {
		v := &r.Terms[t]
		v.Codes = r.memory.ints.gather(v.Codes, r.index)
		for j, s := range v.Columns {
			v.Columns[j] = terms.Series{Values: floats.gather(s.Values, r.index), Low: floats.gather(s.Low, r.index)}
		}
	}
}
