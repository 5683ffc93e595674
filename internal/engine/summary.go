package engine

import (
	"fmt"
	"maps"
	"slices"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/internal/encode"
	"github.com/blr-go/blr/internal/terms"
)

// A summary is a [blr.Stats] whose columns have names. First come the columns of the
// terms without categories, then those of each combination in order of arrival. Every
// level has its own, so that which is the reference can be settled afterwards.
type summary struct {
	design *encode.Design
	stats  *blr.Stats
	listed []encode.Combination
	start  map[encode.Combination]int32 // each one's first column
	width  int                          // ahead of stats.Dim() between place and grow
	names  int64                        // the keyBytes of those listed

	tallies tallies // by column; only under a half-life, and with categories

	// references, if not nil, are those of a later solution, by variable. They stand
	// even if they have no rows yet.
	references map[int]string

	apart func(term int) bool // reports the terms that blocks hold instead; nil if there are none
}

func newSummary(d *encode.Design) summary {
	return summary{design: d, stats: blr.NewStats(d.Dense), width: d.Dense}
}

func (s *summary) clone() summary {
	return summary{s.design, s.stats.Clone(), slices.Clone(s.listed), maps.Clone(s.start), s.width, s.names, slices.Clone(s.tallies), nil, s.apart}
}

// place is an [encode.Placer] that gives a new combination new columns.
func (s *summary) place(c encode.Combination, j int) int32 {
	plan := &s.design.Plans[c.Term]
	if len(plan.Factors) == 0 {
		return int32(plan.Start + j)
	}
	start, ok := s.start[c]
	if !ok {
		if s.start == nil {
			s.start = map[encode.Combination]int32{}
		}
		start = int32(s.width)
		s.start[c], s.listed, s.width = start, append(s.listed, c), s.width+plan.Width
		s.names += keyBytes(c.Key)
	}
	return start + int32(j)
}

// placeAll returns where each column of a summary with these combinations belongs in s.
func (s *summary) placeAll(listed []encode.Combination) []int {
	where := make([]int, s.design.Dense)
	for j := range where {
		where[j] = j
	}
	for _, c := range listed {
		for j := range s.design.Plans[c.Term].Width {
			where = append(where, int(s.place(c, j)))
		}
	}
	return where
}

// grow gives the stats a column of zeros for each that place has added.
func (s *summary) grow() error {
	if s.width > MaxWeights {
		return tooWide(s.design, s.listed[len(s.listed)-1].Term)
	}
	if s.width > s.stats.Dim() {
		columns := slices.Repeat([]int{-1}, s.width)
		for j := range s.stats.Dim() {
			columns[j] = j
		}
		s.stats, s.tallies = s.stats.Select(columns), s.tallies.selected(columns)
	}
	return nil
}

func tooWide(d *encode.Design, term int) error {
	return fmt.Errorf("%s has so many levels that the model would pass %d weights, which is the limit; leave out a column that names each row, or fit each level apart with Options.By", d.Label(term), MaxWeights)
}

// addRows adds some rows, each with its discount if that is not nil.
func (s *summary) addRows(rows *encode.Rows, from, to int, discount []float64) error {
	if from == to {
		return nil
	}
	defer rows.Release(rows.Mark())
	if done, err := s.addLone(rows, discount); done {
		return err
	}
	return s.addColumns(rows.Columns(from, to, s.place), discount)
}

// addColumns adds rows whose combinations have been placed.
func (s *summary) addColumns(columns blr.Columns, discount []float64) error {
	columns.Discount = discount
	if err := s.grow(); err != nil {
		return err
	}
	return s.stats.AddColumns(columns)
}

// addLone adds a batch of one plain row without laying it out as columns, and reports whether it could.
// It takes scratch memory.
func (s *summary) addLone(rows *encode.Rows, discount []float64) (done bool, err error) {
	const mostSpread = 128 // columns, past which writing out a row's zeros costs more than a batch does
	if rows.Len != 1 || encode.At(discount, 0, 1) != 1 || s.width > mostSpread || rows.HasLow() {
		return false, nil
	}
	starts := rows.Places(len(rows.Terms))
	for t := range starts {
		starts[t] = int32(s.design.Plans[t].Start)
		if v := &rows.Terms[t]; v.Codes != nil {
			starts[t] = s.place(encode.Combination{Term: t, Key: v.Keys[v.Codes[0]]}, 0)
		}
	}
	if s.width > mostSpread {
		return false, nil
	} else if err := s.grow(); err != nil {
		return true, err
	}
	x := rows.Scratch(s.width)
	clear(x)
	for t, start := range starts {
		for j := range rows.Terms[t].Columns {
			x[int(start)+j] = encode.At(rows.Terms[t].Columns[j].Values, 0, 1)
		}
	}
	return true, s.stats.AddWeighted(x, rows.Y[0], encode.At(rows.Weight, 0, 1))
}

// spread writes out row i of some columns, zeros and all.
func spread(x []float64, columns []blr.Column, i int) {
	clear(x)
	for k := range columns {
		if c := &columns[k]; c.Where == nil {
			x[c.Index] = encode.At(c.Values, i, 1)
		} else if j := c.Where[i]; j >= 0 {
			x[j] = encode.At(c.Values, i, 1)
		}
	}
}

// addSummary adds a summary of the same design.
func (s *summary) addSummary(other *summary) error {
	where := s.placeAll(other.listed)
	if err := s.grow(); err != nil {
		return err
	}
	if other.tallies == nil {
		s.tallies = nil
	}
	for j := 0; s.tallies != nil && j < len(where); j++ {
		s.tallies[where[j]].Add(other.tallies[j])
	}
	return s.stats.MergeAt(other.stats, where)
}

// forgot reports whether a level has next to none of the weight of the rows. It
// can tell only for a category that is a term by itself, beside an intercept.
func (s *summary) forgot(variable int, level string) bool {
	const nextToNone = 1e-12 // about where the test for rank gives a column up
	alone := slices.IndexFunc(s.design.Terms, func(t terms.Term) bool { return slices.Equal(t, terms.Term{variable}) })
	j, ok := s.start[encode.Combination{Term: alone, Key: encode.Key(level)}]
	if !ok || !s.design.HasIntercept() {
		return false
	}
	sums := s.stats.Select([]int{0, int(j)}).Sums().High
	return sums[1] < nextToNone*sums[0]
}

// summaryBytes is the memory of the sums of some width: a triangle of double-doubles.
func summaryBytes(width int) int64 {
	if width == 0 {
		return 0
	}
	return 8 * int64(width+1) * int64(width+2)
}
