package engine

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/internal/encode"
	"github.com/blr-go/blr/internal/family"
)

// sides notes where the zeros and the other responses of a linked family lie. That is enough to
// see, in one pass, a level that has only one outcome, or a column that separates yes from no.
type sides struct {
	levels  map[encode.Combination]side // of the terms that are categories alone
	full    bool                        // there are too many to keep, so levels is nil
	columns []extent                    // by dense column, under binomial
	order   order
}

// A side is a set of the two kinds of response.
type side uint8

const (
	zeros side = 1 << iota
	others
	both = zeros | others
)

// sideOf returns that of a response. A count above zero bounds its weights both ways, as a share does.
func sideOf(k family.Kind, y float64) side {
	switch {
	case y == 0:
		return zeros
	case y == 1 && k == family.Binomial:
		return others
	}
	return both
}

// An extent is the least and the most of a column among the no, and then among the yes.
type extent [4]float64

var noExtent = extent{math.MaxFloat64, -math.MaxFloat64, math.MaxFloat64, -math.MaxFloat64}

func (e *extent) join(o extent) {
	*e = extent{min(e[0], o[0]), max(e[1], o[1]), min(e[2], o[2]), max(e[3], o[3])}
}

func (e *extent) overlaps() bool { return e[0] < e[3] && e[2] < e[1] }

// watch takes rows with their own responses.
func (s *sides) watch(p part, y []float64) {
	d := p.Design
	s.order.watch(y[p.from:p.to], p.pass == nil)
	if s.columns == nil && p.Family == family.Binomial {
		s.columns = slices.Repeat([]extent{noExtent}, d.Dense)
	}
	for t, plan := range d.Plans[:d.Fixed] {
		v := &p.rows.Terms[t]
		for j := 0; j < plan.Width && len(plan.Factors) == 0 && s.columns != nil; j++ {
			e, values := &s.columns[plan.Start+j], v.Columns[j].Values
			for i := p.from; i < p.to && values != nil && !e.overlaps(); i++ {
				if x := values[i]; y[i] < 1 {
					e[0], e[1] = min(e[0], x), max(e[1], x)
				}
				if x := values[i]; y[i] > 0 {
					e[2], e[3] = min(e[2], x), max(e[3], x)
				}
			}
		}
		if len(plan.Factors) > 0 && len(plan.Numbers) == 0 && !s.full {
			s.watchLevels(p, t, y)
		}
	}
}

func (s *sides) watchLevels(p part, t int, y []float64) {
	defer p.rows.Release(p.rows.Mark())
	v := &p.rows.Terms[t]
	known := p.rows.LookUp(t, p.from, p.to, func(k encode.Key) int32 { return int32(s.levels[encode.Combination{Term: t, Key: k}]) })
	for n, had := range known {
		if i := p.from + n; side(had) != both && !math.IsNaN(y[i]) && side(had)|sideOf(p.Family, y[i]) != side(had) {
			s.add(encode.Combination{Term: t, Key: v.Keys[v.Codes[i]]}, sideOf(p.Family, y[i]))
		}
	}
}

func (s *sides) add(c encode.Combination, more side) {
	if s.full = s.full || len(s.levels) > MaxWeights; s.full {
		s.levels = nil
		return
	} else if s.levels == nil {
		s.levels = map[encode.Combination]side{}
	}
	s.levels[c] |= more
}

func (s *sides) merge(o *sides) {
	s.order.merge(o.order)
	if s.full = s.full || o.full; s.full {
		s.levels = nil
	}
	for c, more := range o.levels {
		s.add(c, more)
	}
	if s.columns == nil {
		s.columns = slices.Clone(o.columns)
	}
	for j := range o.columns {
		s.columns[j].join(o.columns[j])
	}
}

// recast is for the same terms in another order.
func (s *sides) recast(r *recasting) sides {
	if r == nil {
		return sides{maps.Clone(s.levels), s.full, slices.Clone(s.columns), s.order}
	}
	c := sides{full: s.full, order: s.order}
	for t, plan := range r.to.Plans {
		for _, from := range r.sources[t] {
			if len(plan.Factors) == 0 && s.columns != nil {
				c.columns = append(c.columns, s.columns[r.from.Plans[from.term].Start+from.column])
			}
		}
		for old, has := range s.levels {
			if old.Term == r.sources[t][0].term {
				c.add(encode.Combination{Term: t, Key: old.Key}, has)
			}
		}
	}
	return c
}

// unbounded returns the names of the flat weights that the rows would have run off for ever.
func (s *sides) unbounded(l *layout, k family.Kind, state *family.State) (names []string) {
	d, runs := l.design, make([]bool, len(l.names))
	flat := func(j int32) bool { return l.priors[j].Kind == blr.FlatWeight }
	// mark takes weights that can move together, and with the intercept, without end.
	mark := func(columns []int32, withIntercept bool) {
		if withIntercept && d.HasIntercept() {
			columns = append(slices.Clip(columns), l.columns[encode.Combination{}]...)
		} else if withIntercept {
			return
		}
		if !slices.ContainsFunc(columns, func(j int32) bool { return !flat(j) }) {
			for _, j := range columns {
				runs[j] = true
			}
		}
	}
	if state.Rows > 0 && (state.Sum == 0 || k == family.Binomial && state.Sum == state.Rows) {
		for j := range runs {
			runs[j] = flat(int32(j))
		}
	}
	for t, plan := range d.Plans[:d.Fixed] {
		for j := 0; j < plan.Width && len(plan.Factors) == 0 && s.columns != nil; j++ {
			if e := s.columns[plan.Start+j]; !e.overlaps() && min(e[0], e[2]) < max(e[1], e[3]) {
				// A column that is zero where the outcomes meet, as an indicator may be, needs no intercept.
				mark(l.columns[encode.Combination{Term: t}][j:j+1], !(e[1] == 0 && e[2] == 0 || e[0] == 0 && e[3] == 0))
			}
		}
	}
	for c, has := range s.levels {
		if columns, listed := l.columns[c]; has == both || !listed {
			continue
		} else if columns != nil {
			mark(columns, false)
		} else if len(d.Plans[c.Term].Factors) == 1 { // the reference, from which all the others are measured
			for other, own := range l.columns {
				if other.Term == c.Term {
					columns = append(columns, own...)
				}
			}
			mark(columns, true)
		}
	}
	for j, name := range l.names {
		if runs[j] && name != "" {
			names = append(names, name)
		}
	}
	return names
}

// sidesFile is sides in the model file. Each of the levels has its side.
type sidesFile struct {
	Levels  []sideFile `json:"levels,omitempty"`
	Full    bool       `json:"full,omitempty"`
	Columns []*extent  `json:"columns,omitempty"` // null once the outcomes overlap, so as to reveal no row
	Order   order      `json:"order,omitzero"`
}

type sideFile struct {
	combinationFile
	Has side `json:"has"`
}

var wholeExtent = extent{-math.MaxFloat64, math.MaxFloat64, -math.MaxFloat64, math.MaxFloat64}

func (s *sides) save(d *encode.Design) *sidesFile {
	file := &sidesFile{Full: s.full, Order: s.order}
	for _, c := range slices.SortedFunc(maps.Keys(s.levels), func(a, b encode.Combination) int { return cmp.Or(a.Term-b.Term, cmp.Compare(a.Key, b.Key)) }) {
		file.Levels = append(file.Levels, sideFile{combinationFile{c.Term, d.Levels(c)}, s.levels[c]})
	}
	for _, e := range s.columns {
		if file.Columns = append(file.Columns, &e); e.overlaps() || e == noExtent {
			file.Columns[len(file.Columns)-1] = nil
		}
	}
	return file
}

func (s *sides) load(file *sidesFile, d *encode.Design) error {
	if d == nil || file.Columns != nil && len(file.Columns) != d.Dense {
		return errFamilyState
	}
	s.full, s.order = file.Full, file.Order
	for _, level := range file.Levels {
		c, err := level.combination(d)
		if err != nil {
			return err
		}
		s.add(c, level.Has&both)
	}
	for _, e := range file.Columns {
		s.columns = append(s.columns, *cmp.Or(e, &wholeExtent))
	}
	return nil
}
