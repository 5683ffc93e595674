package engine

import (
	"slices"

	"github.com/blr-go/blr/internal/encode"
)

// Sums can give rows away in two ways. A fold of fewer rows than columns lets anyone test whether a
// row is among them. And if one row alone has some level, or differs from the rest in some column, then
// that column's products with the others are the row itself; the column may also be a combination of several.
// So such folds are joined to others before they are saved, and before they are solved, so that a saved
// model answers as it did if enough are left.

// leastFoldRows is the length below which a fold is too short, however few its columns.
const leastFoldRows = 32

// leastApart is the fewest rows that may stand apart in a fold: two more than the sums
// that a level has of each of their values.
func leastApart(d *encode.Design) int64 {
	widest := 1
	for _, g := range d.Groupings {
		widest = max(widest, g.Width)
	}
	return int64(widest) + 2
}

// A variety bounds from below how many of a fold's rows stand apart in one column. For a level it
// counts them. Otherwise it is Boyer and Moore's vote, which pairs off rows that differ:
// whatever value is taken for the usual one, each pair has a row without it.
type variety struct {
	Apart int64   `json:"apart,omitempty"`
	Lead  int64   `json:"lead,omitempty"` // rows that are not paired off, all of which have
	Value float64 `json:"value,omitempty"`

	Unseen bool `json:"unseen,omitempty"` // some rows were not watched, and any of them may stand apart
}

// some reports whether any row may stand apart.
func (v variety) some() bool { return v.Apart > 0 || v.Unseen }

// add adds n rows of one value.
func (v *variety) add(value float64, n int64) {
	if v.Lead == 0 || value == v.Value {
		v.Value, v.Lead = value, v.Lead+n
		return
	}
	v.Apart += min(v.Lead, n)
	if v.Lead -= n; v.Lead < 0 {
		v.Value, v.Lead = value, -v.Lead
	}
}

// with returns the variety of two folds together.
func (v variety) with(other variety) variety {
	if v.Apart, v.Unseen = v.Apart+other.Apart, v.Unseen || other.Unseen; other.Lead > 0 {
		v.add(other.Value, other.Lead)
	}
	return v
}

// watch notes the variety of rows that the fold has had. In most columns it stops after a few.
func (f *fold) watch(p part) {
	if f.varieties == nil {
		return
	}
	f.varieties = append(f.varieties, make([]variety, 1+f.width-len(f.varieties))...)
	least := leastApart(p.Design)
	vote := func(v *variety, values []float64) {
		for i := p.from; i < p.to && v.Apart < least && values != nil; i++ {
			v.add(values[i], 1)
		}
	}
	if p.rows.Replaced != nil { // stand-ins all differ, and would hide that a fold has a single yes
		vote(&f.varieties[0], p.rows.Replaced)
	} else {
		vote(&f.varieties[0], p.rows.Y)
	}
	for t := range p.Design.Plans {
		plan := &p.Design.Plans[t]
		if len(plan.Factors) > 0 {
			f.countLevels(p, t, least)
			continue
		}
		for j := range plan.Width {
			vote(&f.varieties[1+plan.Start+j], p.rows.Terms[t].Columns[j].Values)
		}
	}
}

// countLevels counts the rows of each of term t's combinations, until all have enough.
func (f *fold) countLevels(p part, t int, enough int64) {
	const rowsEach = 64 // between looks at whether they have, for each combination
	defer p.rows.Release(p.rows.Mark())
	keys, width := p.rows.Terms[t].Keys, p.Design.Plans[t].Width
	first := func(k encode.Key) int32 { return f.start[encode.Combination{Term: t, Key: k}] }
	short := func(k encode.Key) bool {
		start, has := f.start[encode.Combination{Term: t, Key: k}]
		return has && f.varieties[1+start].Apart < enough
	}
	for from := p.from; from < p.to && (len(keys) > p.len() || slices.ContainsFunc(keys, short)); from += rowsEach * len(keys) {
		for _, start := range p.rows.LookUp(t, from, min(from+rowsEach*len(keys), p.to), first) {
			for j := 1 + int(start); j <= int(start)+width && f.varieties[j].Apart < enough; j++ {
				f.varieties[j].Apart++
			}
		}
	}
}

// knownVarieties has one for every column, even of a fold that was not watched.
func (f *fold) knownVarieties() []variety {
	if f.varieties == nil {
		return slices.Repeat([]variety{{Unseen: true}}, 1+f.width)
	}
	return f.varieties
}

func (f *fold) absorbVarieties(other *fold) {
	ours, theirs, where := f.knownVarieties(), other.knownVarieties(), f.placeAll(other.listed)
	f.varieties = append(ours, make([]variety, 1+f.width-len(ours))...)
	f.varieties[0] = f.varieties[0].with(theirs[0])
	for j, at := range where {
		f.varieties[1+at] = f.varieties[1+at].with(theirs[1+j])
	}
}

// concealed returns the folds as they are saved and solved. Those that were asked for stay as they
// are if joining would leave too few, and clusters always do.
func (f *folds) concealed(s *settings) (*folds, error) {
	if f.clusters != nil {
		return f, nil
	}
	c := f.copy()
	for i, partner := c.exposed(); i >= 0; i, partner = c.exposed() {
		if s.options.asksForFolds() && len(c.list) <= mostFolds/2 {
			return f, nil
		}
		if err := c.join(i, partner); err != nil {
			return nil, err
		}
	}
	return c, nil
}

// exposed returns a fold that tells more of some row than the whole does, and the one to join it to, or −1.
func (f *folds) exposed() (i, partner int) {
	last := len(f.list) - 1
	for i, own := range f.list {
		// The last may go on filling, and would outgrow all others if it always joined its neighbour.
		if own.varieties == nil || own.rows < max(leastFoldRows, own.filled()+2) {
			return f.partner(i, func(j int) bool { return i == last || j == i-1 || j == i+1 })
		}
	}
	for i, own := range f.list {
		least := leastApart(own.design)
		exposes := func(c encode.Combination, column int) (int, int) {
			v := own.varieties[column]
			if !v.some() || v.Apart >= least {
				return -1, -1
			}
			return f.partner(i, func(j int) bool {
				at, has := f.list[j].start[c]
				if c.Term < 0 {
					at, has = int32(column-1), true
				}
				return has && v.with(f.list[j].varieties[1+at]).Apart > v.Apart
			})
		}
		for column := range 1 + own.design.Dense {
			if i, partner := exposes(encode.Combination{Term: -1}, column); i >= 0 {
				return i, partner
			}
		}
		for _, c := range own.listed {
			if i, partner := exposes(c, 1+int(own.start[c])); i >= 0 {
				return i, partner
			}
		}
	}
	return f.exposedByARelation()
}

// filled counts the columns that the rows of a watched fold have values in.
func (f *fold) filled() int64 {
	count := int64(f.design.Dense)
	for _, v := range f.varieties[1+f.design.Dense:] {
		if v.some() {
			count++
		}
	}
	return count
}

// partner returns i and the shortest other fold that helps, the nearest among equals, or −1 twice.
func (f *folds) partner(i int, helps func(j int) bool) (int, int) {
	best := -1
	for distance := 1; distance < len(f.list); distance++ {
		for _, j := range [2]int{i - distance, i + distance} {
			if j >= 0 && j < len(f.list) && (best < 0 || f.list[j].rows < f.list[best].rows) && helps(j) {
				best = j
			}
		}
	}
	if best < 0 {
		return -1, -1
	}
	return i, best
}
