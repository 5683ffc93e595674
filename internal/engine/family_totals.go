package engine

import (
	"errors"
	"maps"
	"math"
	"slices"

	"github.com/blr-go/blr/internal/encode"
)

// totals sum each column over the rows at their own weights, for adjusted means. Under a link the
// summary cannot: it has the weights of the stand-ins, which are greater where the outcome is likelier.
type totals struct {
	places map[encode.Combination]int32 // of each one's first sum; all levels of a bar share one, with no key
	sums   []float64
	weight float64 // of all rows

	// With a half-life, the sums are as of the time at, and later rows count for more than one.
	// Without a clock, rows counts the time.
	at, rows float64
}

// keepsTotals leaves out a window, whose rows can be summed when that is needed.
func (s *settings) keepsTotals() bool {
	return s.Family.Linked() && s.Design.HasCategories && !s.forget.byWindow()
}

func (t *totals) place(d *encode.Design, c encode.Combination) int32 {
	if c.Term >= d.Fixed {
		c.Key = ""
	}
	at, ok := t.places[c]
	if !ok {
		if t.places == nil {
			t.places = map[encode.Combination]int32{}
		}
		at = int32(len(t.sums))
		t.places[c], t.sums = at, append(t.sums, make([]float64, d.Plans[c.Term].Width)...)
	}
	return at
}

// add adds the rows of a part that teach, with the given weights.
func (t *totals) add(p part, given []float64) {
	const farAhead = 8 // half-lives
	rows, d, halfLife := p.rows, p.Design, p.forget.rows+p.forget.span
	defer rows.Release(rows.Mark())
	weights := rows.Scratch(p.len())
	for n := range weights {
		i := p.from + n
		if weights[n] = 0; !p.teaches(i) {
			continue
		}
		if weights[n], t.rows = encode.At(given, i, 1), t.rows+1; halfLife > 0 {
			now := t.rows
			if p.forget.span > 0 {
				now = rows.Time[i]
			}
			if t.weight == 0 || now > t.at+farAhead*halfLife {
				factor := t.moveTo(d, now, halfLife)
				for earlier := range n {
					weights[earlier] *= factor
				}
			}
			weights[n] *= discount(t.at-now, halfLife)
		}
		t.weight += weights[n]
	}
	for term := range rows.Terms {
		v, start := &rows.Terms[term], int32(0)
		var starts []int32
		if v.Codes == nil || term >= d.Fixed {
			start = t.place(d, encode.Combination{Term: term})
		} else {
			starts = rows.LookUp(term, p.from, p.to, func(k encode.Key) int32 { return t.place(d, encode.Combination{Term: term, Key: k}) })
		}
		for j, column := range v.Columns {
			for n, weight := range weights {
				if starts != nil {
					start = starts[n]
				}
				t.sums[int(start)+j] += weight * encode.At(column.Values, p.from+n, 1)
			}
		}
	}
}

// moveTo discounts the sums to a later time, drops those that are forgotten, and returns the discount.
func (t *totals) moveTo(d *encode.Design, now, halfLife float64) float64 {
	const forgotten = 0x1p-60
	old, factor := *t, min(1, discount(now-t.at, halfLife))
	*t = totals{at: now, rows: t.rows, weight: factor * t.weight}
	for c, at := range old.places {
		sums := old.sums[at:][:d.Plans[c.Term].Width]
		if c.Key == "" || slices.ContainsFunc(sums, func(sum float64) bool { return factor*math.Abs(sum) > forgotten*t.weight }) {
			t.addSums(d, c, 0, factor, sums...)
		}
	}
	return factor
}

func (t *totals) addSums(d *encode.Design, c encode.Combination, from int, factor float64, sums ...float64) {
	at := int(t.place(d, c)) + from
	for j, sum := range sums {
		t.sums[at+j] += factor * sum
	}
}

// merge may change the other.
func (t *totals) merge(other *totals, s *settings) {
	if other.weight == 0 {
		return
	}
	if halfLife := s.forget.span; halfLife > 0 && (t.weight == 0 || t.at < other.at) {
		t.moveTo(s.Design, other.at, halfLife)
	} else if halfLife > 0 {
		other.moveTo(s.Design, t.at, halfLife)
	} else if t.weight == 0 {
		t.at = other.at
	}
	for c, at := range other.places {
		t.addSums(s.Design, c, 0, 1, other.sums[at:][:s.Design.Plans[c.Term].Width]...)
	}
	t.weight, t.rows = t.weight+other.weight, t.rows+other.rows
}

// recast is that of a learner.
func (t totals) recast(r *recasting) totals {
	old := t
	if t.places, t.sums = maps.Clone(t.places), slices.Clone(t.sums); r == nil {
		return t
	}
	t.places, t.sums = nil, nil
	for term, sources := range r.sources {
		for c, at := range old.places {
			for j, from := range sources {
				if from.term == c.Term {
					t.addSums(r.to, encode.Combination{Term: term, Key: c.Key}, j, 1, old.sums[int(at)+from.column])
				}
			}
		}
	}
	return t
}

// means is that of [adjustment], for the levels that a summary has.
func (t *totals) means(b *blocks) (common []float64, own [][]float64) {
	d := b.design
	common, own = make([]float64, d.Dense), make([][]float64, len(d.Groupings))
	for g, columns := range b.columns() {
		own[g] = make([]float64, columns)
	}
	for c, at := range t.places {
		plan, to := &d.Plans[c.Term], common
		if g := plan.Grouping; g >= 0 {
			level := 0 // a bar's levels count only together
			if c.Term < d.Fixed {
				level = int(b.sums.Categories[g].Find(string(c.Key)))
			}
			if level < 0 || len(own[g]) == 0 {
				continue
			}
			to = own[g][level*d.Groupings[g].Width:]
		}
		for j := range plan.Width {
			to[plan.Start+j] = t.sums[int(at)+j] / t.weight
		}
	}
	return common, own
}

// totalsOf returns a copy of a learner's totals, or nil if its summary has the rows at their own weights.
func (s *settings) totalsOf(l learner) *totals {
	g, ok := l.(*generalized)
	if !ok || !s.Family.Linked() {
		return nil
	}
	t := g.totals.recast(nil)
	if w, ok := g.learner.(*window); ok { // it keeps no weights but the stand-ins', so each row counts once
		for kept := range w.batches() {
			t.add(part{settings: s, rows: encode.FromKept(s.Design, kept), to: len(kept)}, nil)
		}
	}
	return &t
}

// totalsFile is totals in the model file.
type totalsFile struct {
	Weight float64     `json:"weight"`
	At     float64     `json:"at,omitempty"`
	Rows   float64     `json:"rows"`
	Terms  []termTotal `json:"terms"`
}

// A termTotal has the sums of one term's combinations, one after another.
type termTotal struct {
	Keys []encode.Key `json:"keys"`
	Sums []float64    `json:"sums"`
}

func (t *totals) save() *totalsFile {
	if t.weight == 0 {
		return nil
	}
	file, starts := &totalsFile{Weight: t.weight, At: t.at, Rows: t.rows}, slices.Sorted(maps.Values(t.places))
	for c := range t.places {
		file.Terms = append(file.Terms, make([]termTotal, max(0, c.Term+1-len(file.Terms)))...)
		file.Terms[c.Term].Keys = append(file.Terms[c.Term].Keys, c.Key)
	}
	starts = append(starts, int32(len(t.sums)))
	for term := range file.Terms {
		f := &file.Terms[term]
		slices.Sort(f.Keys)
		for _, key := range f.Keys {
			i, _ := slices.BinarySearch(starts, t.places[encode.Combination{Term: term, Key: key}])
			f.Sums = append(f.Sums, t.sums[starts[i]:starts[i+1]]...)
		}
	}
	return file
}

func (t *totals) load(file *totalsFile, s *settings) error {
	if file == nil {
		return nil
	}
	faulty := errors.New("a group's totals do not fit its formula")
	if s.Design == nil || !s.keepsTotals() || len(file.Terms) > len(s.Terms) || !(file.Weight > 0) {
		return faulty
	}
	*t = totals{weight: file.Weight, at: file.At, rows: file.Rows}
	for term, f := range file.Terms {
		width := s.Design.Plans[term].Width
		if len(f.Sums) != width*len(f.Keys) {
			return faulty
		}
		for i, key := range f.Keys {
			t.addSums(s.Design, encode.Combination{Term: term, Key: key}, 0, 1, f.Sums[i*width:][:width]...)
		}
	}
	return nil
}
