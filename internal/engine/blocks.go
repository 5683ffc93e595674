package engine

import (
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/blr-go/blr/internal/encode"
	"github.com/blr-go/blr/internal/kernel"
	"github.com/blr-go/blr/internal/pool"
)

// MaxLevels bounds the grouping with the most columns. All the others share [MaxWeights].
const MaxLevels = 10_000_000

// A dense summary gives way to blocks once a grouping has more columns than these. A row
// costs an online model the square of its width, and a batch next to nothing.
const (
	manyToAdd  = 1024
	manyToStep = 256
)

// blocks is a summary that keeps a small block for each level, with a category of package
// pool for each of the design's groupings. Copies share it until one of them changes.
type blocks struct {
	design *encode.Design
	sums   *pool.Summary
	shared atomic.Bool
	left   atomic.Pointer[blocks] // what swept has returned

	// The spreads take a search, so they are kept for the beliefs that they were learned under.
	mu      sync.Mutex
	spreads *pool.Spreads
	beliefs string
}

func newBlocks(d *encode.Design) *blocks {
	var widths []int
	for _, g := range d.Groupings {
		widths = append(widths, g.Width)
	}
	return &blocks{design: d, sums: pool.NewSummary(d.Dense, widths)}
}

// share returns b, which from now on never changes.
func (b *blocks) share() *blocks {
	b.shared.Store(true)
	return b
}

// own returns b or a copy, to be changed.
func (b *blocks) own() *blocks {
	if b.shared.Load() {
		return &blocks{design: b.design, sums: b.sums.Clone()}
	}
	if b.spreads = nil; b.left.Load() != nil {
		b.left.Store(nil)
	}
	return b
}

// swept returns b, which may be nil, less the levels that forgetting has erased. It is not to be changed.
func (b *blocks) swept() *blocks {
	if b == nil {
		return nil
	}
	if b.left.Load() == nil {
		left := b
		if sums := b.sums.Swept(); sums != b.sums {
			left = &blocks{design: b.design, sums: sums}
		}
		b.left.CompareAndSwap(nil, left)
	}
	return b.left.Load()
}

// blocksOf converts a dense summary, less the combinations that it has yet to grow for.
func blocksOf(s *summary) *blocks {
	b := newBlocks(s.design)
	if s.stats != nil {
		for _, c := range s.listed {
			if int(s.start[c]) < s.stats.Dim() {
				b.sums.Categories[s.design.Plans[c.Term].Grouping].Place(string(c.Key))
			}
		}
		b.sums.SetStats(s.stats, b.places(s.stats.Dim(), -1, true, func(c encode.Combination, j int) int32 {
			if at := s.place(c, j); int(at) < s.stats.Dim() {
				return at
			}
			return -1
		}))
		for c, start := range s.start {
			if g := s.design.Plans[c.Term].Grouping; int(start) < len(s.tallies) {
				b.sums.SetTally(g, b.sums.Categories[g].Find(string(c.Key)), s.tallies[start])
			}
		}
	}
	return b
}

// places says where each column goes, apart from those of the blocked grouping and, unless asked, of bars.
func (b *blocks) places(dim, blocked int, bars bool, place encode.Placer) pool.Places {
	d := b.design
	p := pool.Places{Dim: dim, Own: make([][]int32, len(d.Groupings))}
	for t, plan := range d.Plans {
		for j := 0; plan.Grouping < 0 && j < plan.Width; j++ {
			p.Common = append(p.Common, place(encode.Combination{Term: t}, j))
		}
	}
	for i, g := range d.Groupings {
		if i == blocked || g.Bars && !bars {
			continue
		}
		for _, name := range b.sums.Categories[i].Texts {
			for _, t := range g.Terms {
				for j := range d.Plans[t].Width {
					p.Own[i] = append(p.Own[i], place(encode.Combination{Term: t, Key: encode.Key(name)}, j))
				}
			}
		}
	}
	return p
}

// dense returns the dense summary of all but the bars and the blocked grouping, which may be -1.
func (b *blocks) dense(blocked int) (_ *summary, err error) {
	s := &summary{design: b.design, width: b.design.Dense, apart: func(term int) bool {
		g := b.design.Plans[term].Grouping
		return g >= 0 && (g == blocked || b.design.Groupings[g].Bars)
	}}
	places := b.places(0, blocked, false, s.place)
	if places.Dim = s.width; s.width > MaxWeights {
		return nil, fmt.Errorf("the model has %d weights, and past %d its largest category must have a flat prior or auto", s.width, MaxWeights)
	}
	if s.stats, err = b.sums.Stats(places); b.sums.Total().Typical != 1 {
		s.tallies = b.tallies(s)
	}
	return s, err
}

// combinations yields every level of every term.
func (b *blocks) combinations(yield func(encode.Combination) bool) {
	for i, g := range b.design.Groupings {
		for _, name := range b.sums.Categories[i].Texts {
			if !yield(encode.Combination{Term: g.Terms[0], Key: encode.Key(name)}) {
				return
			}
		}
	}
}

// A loader brings encoded rows into a row of package pool.
type loader struct {
	*pool.Row
	rows   *encode.Rows
	copies []copied
}

type copied struct {
	hi, lo *float64
	from   kernel.Vector
}

// read names the rows from which to load.
func (l *loader) read(d *encode.Design, rows *encode.Rows) {
	l.rows, l.copies = rows, l.copies[:0]
	add := func(to kernel.Vector, at int, from kernel.Vector) {
		if to.Hi[at], to.Lo[at] = 1, 0; from.Hi != nil {
			l.copies = append(l.copies, copied{&to.Hi[at], &to.Lo[at], from})
		}
	}
	for t, plan := range d.Plans {
		to := l.Common
		if plan.Grouping >= 0 {
			to = l.Own[plan.Grouping]
		}
		for j, s := range rows.Terms[t].Columns {
			add(to, plan.Start+j, kernel.Vector{Hi: s.Values, Lo: s.Low})
		}
	}
	add(l.Common, d.Dense, kernel.Vector{Hi: rows.Y})
}

// load takes the numbers of row i, and not its levels.
func (l *loader) load(i int) {
	l.Weight = encode.At(l.rows.Weight, i, 1)
	for k := range l.copies {
		c := &l.copies[k]
		if *c.hi = c.from.Hi[i]; c.from.Lo != nil {
			*c.lo = c.from.Lo[i]
		}
	}
}

// ahead is how many rows' levels are on their way from memory while one is worked on.
const ahead = 8

// crosses is scratch space for adding batches.
var crosses = sync.Pool{New: func() any { return new(kernel.Cross) }}

// find returns the level of each of some rows in a grouping, or -1, in scratch memory.
func (b *blocks) find(grouping int, rows *encode.Rows, from, to int) []int32 {
	levels, values := rows.Places(to-from), &rows.Terms[b.design.Groupings[grouping].Terms[0]]
	if c := &b.sums.Categories[grouping]; 2*len(values.Keys) > len(levels) {
		c.FindAll(levels, func(i int) string { return string(values.Keys[values.Codes[from+i]]) })
	} else {
		byKey := rows.Places(len(values.Keys))
		c.FindAll(byKey, func(i int) string { return string(values.Keys[i]) })
		for i, code := range values.Codes[from:to] {
			levels[i] = byKey[code]
		}
	}
	return levels
}

// addRows is that of [summary].
func (b *blocks) addRows(rows *encode.Rows, from, to int, discounts []float64) {
	defer rows.Release(rows.Mark())
	d, levels := b.design, make([][]int32, len(b.design.Groupings))
	for g := range levels {
		levels[g] = b.find(g, rows, from, to)
		values := &rows.Terms[d.Groupings[g].Terms[0]]
		for i, level := range levels[g] {
			if level < 0 {
				levels[g][i] = b.sums.Categories[g].Place(string(values.Keys[values.Codes[from+i]]))
			}
		}
	}
	l := loader{Row: b.sums.NewRow(0)}
	l.read(d, rows)
	for i := range to - from {
		for g := range levels {
			if l.Levels[g] = levels[g][i]; i+ahead < to-from {
				b.sums.Categories[g].Prefetch(levels[g][i+ahead])
			}
		}
		l.load(from + i)
		b.sums.AddToLevels(l.Row, encode.At(discounts, i, 1))
	}
	b.addCommon(rows, from, to, discounts)
}

// addCommon adds the columns without categories, of rows that have been added to their levels.
func (b *blocks) addCommon(rows *encode.Rows, from, to int, discounts []float64) {
	common := kernel.Rows{Dim: b.design.Dense, Columns: make([]kernel.Vector, 0, b.design.Dense), Y: rows.Y[from:to]}
	if rows.Weight != nil {
		common.Weights = rows.Weight[from:to]
	}
	for t, plan := range b.design.Plans {
		for j := 0; plan.Grouping < 0 && j < plan.Width; j++ {
			column := kernel.Vector{Hi: rows.Terms[t].Columns[j].Values, Lo: rows.Terms[t].Columns[j].Low}
			if column.Hi != nil {
				column = column.Slice(from, to)
			}
			common.Columns = append(common.Columns, column)
		}
	}
	cross := crosses.Get().(*kernel.Cross)
	defer crosses.Put(cross)
	b.sums.AddCommon(cross, common, discounts)
}

// columns returns how many each grouping has.
func (b *blocks) columns() (columns []int) {
	for i := range b.sums.Categories {
		columns = append(columns, b.sums.Categories[i].Columns())
	}
	return columns
}

// checkColumns refuses groupings with so many columns each, if that passes a limit.
func checkColumns(d *encode.Design, columns []int) error {
	largest, total, second := slices.Index(columns, slices.Max(columns)), d.Dense, -1
	for i, n := range columns {
		if i != largest {
			if total += n; second < 0 || n > columns[second] {
				second = i
			}
		}
	}
	switch g := d.Groupings[largest]; {
	case columns[largest] > MaxLevels*g.Width:
		return fmt.Errorf("%s would have more than %d levels, which is the limit; leave out a column that names each row", g.Label, MaxLevels)
	case total > MaxWeights:
		return fmt.Errorf("%s has so many levels that the model would pass %d weights beside those of %s, which is the limit; only one category may have more", d.Groupings[second].Label, MaxWeights, g.Label)
	}
	return nil
}

// blocks returns the blocks in the recasting's design.
func (r *recasting) blocks(old *blocks) *blocks {
	if r == nil {
		return old.share()
	}
	var common []int
	choices := make([]pool.Choice, len(r.to.Groupings))
	for t, plan := range r.to.Plans {
		for _, s := range r.sources[t] {
			if from := r.from.Plans[s.term]; plan.Grouping < 0 {
				common = append(common, from.Start+s.column)
			} else {
				c := &choices[plan.Grouping]
				c.Category, c.Columns = from.Grouping, append(c.Columns, from.Start+s.column)
			}
		}
	}
	return &blocks{design: r.to, sums: old.sums.Select(common, choices)}
}

func loadBlocks(from *groupFile, s *settings) (*blocks, error) {
	b := newBlocks(s.Design)
	if from.Sums != nil || !s.Design.HasCategories {
		return nil, errRowCount
	} else if err := b.sums.Load(from.Blocks); err != nil {
		return nil, err
	}
	for i, g := range s.Design.Groupings {
		for _, name := range b.sums.Categories[i].Texts {
			if !encode.Key(name).Has(len(s.Design.Plans[g.Terms[0]].Factors)) {
				return nil, fmt.Errorf("%q is no level of %s", name, g.Label)
			}
		}
	}
	b.spreads, b.beliefs = from.Spreads, s.beliefs()
	return b, checkColumns(s.Design, b.columns())
}
