package engine

import (
	"slices"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/internal/encode"
	"github.com/blr-go/blr/internal/terms"
)

// A rowModel is a model from package blr that takes one row at a time. A time is
// NaN where there is none.
type rowModel interface {
	// step predicts a row as of its time, and then learns it.
	step(row *blr.Row, time float64, target Target) (blr.Dist, error)
	// predict predicts a row as of its time, and leaves the clock as it is.
	predict(x []float64, time, weight float64) (blr.Dist, error)
	// advance moves the clock on to a time, if that is later.
	advance(time float64) error
	// current reports whether it still agrees with its learner.
	current() bool
}

// An online model is a rowModel, with what brings encoded rows into its columns.
type online struct {
	rowModel
	settings *settings
	layout   *layout
	dense    [][]int32 // by term: the columns of one without categories

	rows   *encode.Rows // being read
	owed   part         // those that the learner has yet to get, up to the one that is being stepped
	plain  []plainColumn
	others []int // the terms that are not plain

	turned           []float64 // some rows from firstTurned on, as row.X has one
	firstTurned, end int

	row    blr.Row              // the one that is loaded
	loaded int                  // its place among the rows
	filled []int32              // its columns that belong to categories
	unseen []encode.Combination // its combinations that the layout does not know
}

// A plainColumn goes from the rows to the loaded row by a mere copy.
type plainColumn struct {
	place  int
	values []float64
}

// newOnline returns an online model that lacks only its rowModel, and the summary
// and prior from which to make that.
func newOnline(s *settings, l learner) (*online, *Solution, error) {
	// Running out of spare columns costs a solve, so they grow with those in use.
	solution, err := s.layOutDense(l, func(combinations int) int { return 2 + combinations/8 })
	if err != nil {
		return nil, nil, err
	}
	o := &online{settings: s, layout: solution.layout, row: blr.Row{X: make([]float64, len(solution.Names))}}
	for t := range s.Terms {
		o.dense = append(o.dense, o.layout.columns[encode.Combination{Term: t}])
	}
	return o, solution, nil
}

// read names the rows from which to load.
func (o *online) read(p part) {
	rows := p.rows
	o.owed, o.end = p.slice(0, 0), p.to
	o.rows, o.plain, o.others, o.turned = rows, o.plain[:0], o.others[:0], o.turned[:0]
	clear(o.row.Low)
	for t := range rows.Terms {
		v := &rows.Terms[t]
		if v.Codes != nil || slices.ContainsFunc(v.Columns, func(s terms.Series) bool { return s.Low != nil }) {
			o.others = append(o.others, t)
			continue
		}
		for j, s := range v.Columns {
			if place := o.dense[t][j]; s.Values == nil {
				o.row.X[place] = 1
			} else {
				o.plain = append(o.plain, plainColumn{int(place), s.Values})
			}
		}
	}
}

// letGo keeps a group from holding its last batch in memory.
func (o *online) letGo() {
	o.rows, o.owed = nil, part{}
	clear(o.plain)
}

// load makes row i the loaded row. It reports false if the row has a new
// combination for which the layout has no spare columns.
func (o *online) load(i int) bool {
	o.loaded, o.row.Y, o.row.Weight = i, encode.At(o.rows.Y, i, 0), encode.At(o.rows.Weight, i, 1)
	if !o.loadTurned(i) {
		for _, c := range o.plain {
			o.row.X[c.place] = c.values[i]
		}
	}
	for _, j := range o.filled {
		o.set(j, 0, 0)
	}
	o.filled, o.unseen = o.filled[:0], o.unseen[:0]
	for _, t := range o.others {
		v, columns := &o.rows.Terms[t], o.dense[t]
		if v.Codes != nil {
			c := encode.Combination{Term: t, Key: v.Keys[v.Codes[i]]}
			var known, ok bool
			if columns, known, ok = o.layout.find(c); !ok {
				return false
			}
			if o.filled = append(o.filled, columns...); !known {
				o.unseen = append(o.unseen, c)
			}
		}
		for j, place := range columns {
			o.set(place, encode.At(v.Columns[j].Values, i, 1), encode.At(v.Columns[j].Low, i, 0))
		}
	}
	return true
}

// loadTurned loads a row of a long and plain batch, and reports whether it could. It turns several rows
// from columns at once, since a row's values lie so far apart that they push one another out of the cache.
func (o *online) loadTurned(i int) bool {
	const together, leastRows = 16, 256
	dim := len(o.row.X)
	if at := (i - o.firstTurned) * dim; at < 0 || at >= len(o.turned) {
		if len(o.others) > 0 || o.end-i < leastRows {
			return false
		}
		for len(o.turned) < together*dim {
			o.turned = append(o.turned, o.row.X...) // which has the constant columns
		}
		for _, c := range o.plain {
			for k, v := range c.values[i:][:together] {
				o.turned[k*dim+c.place] = v
			}
		}
		o.firstTurned = i
	}
	copy(o.row.X, o.turned[(i-o.firstTurned)*dim:])
	return true
}

func (o *online) set(j int32, value, low float64) {
	o.row.X[j] = value
	if low != 0 && o.row.Low == nil {
		o.row.Low = make([]float64, len(o.row.X))
	}
	if o.row.Low != nil {
		o.row.Low[j] = low
	}
}

// claimUnseen gives the loaded row's new combinations, for good, the spare columns in
// which they were learned. It reports false if one of them brings a new reference
// level, which needs a new layout.
func (o *online) claimUnseen() bool {
	l := o.layout
	for _, c := range o.unseen {
		for i, level := range l.design.Levels(c) {
			if l.contrast[c.Term][i] && l.displaces(l.design.Plans[c.Term].Factors[i], level) {
				return false
			}
		}
		if l.columns[c], _, _ = l.find(c); l.columns[c] != nil {
			l.spare[c.Term] = slices.Delete(l.spare[c.Term], 0, 1)
		}
	}
	return true
}
