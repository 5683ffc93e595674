package engine

import (
	"fmt"
	"math"
	"slices"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/internal/encode"
	"github.com/blr-go/blr/internal/pool"
	"github.com/blr-go/blr/internal/terms"
)

// A pooling is the part of a solution that lies outside its layout: the bars, and the grouping
// that is solved level by level.
type pooling struct {
	blocks *blocks
	pool.Plan
	barTerms  [][]int // by bar of the plan; under auto, each column of a plain term is a bar
	posterior *pool.Posterior
}

// eliminable reports whether a grouping's priors let it be solved level by level.
func (s *settings) eliminable(grouping int) bool {
	return !slices.ContainsFunc(s.Design.Groupings[grouping].Terms, func(t int) bool {
		return s.priors[t].Kind != blr.FlatWeight && s.priors[t].Kind != blr.AutoWeight
	})
}

// blocked returns the grouping to solve level by level, or -1 to solve densely. That has every
// prior and R's way with aliased levels, and so is preferred for as long as it is quick.
func (s *settings) blocked(b *blocks, online bool) int {
	d, columns, best, total := s.Design, b.columns(), -1, s.Design.Dense
	for i, g := range d.Groupings {
		total += columns[i]
		if (g.Bars || s.eliminable(i) && (len(d.Bars) == 0 || columns[i] > manyToAdd)) && (best < 0 || columns[i] > columns[best]) {
			best = i
		}
	}
	switch {
	case len(d.Bars) > 0:
	case best < 0 || columns[best] < slices.Max(columns):
		return -1
	case !online && total <= MaxWeights && (columns[best] <= manyToAdd || !slices.ContainsFunc(d.Groupings[best].Terms, func(t int) bool { return shrinks(s.priors[t]) })):
		return -1
	}
	return best
}

// layOutBlocks is layOut with one grouping blocked.
func (s *settings) layOutBlocks(b *blocks, blocked int, spare func(int) int) (*Solution, error) {
	fixed, err := b.dense(blocked)
	if err != nil {
		return nil, err
	}
	d, layout := s.Design, newLayout(fixed, s.priors, spare)
	solution := s.solutionOf(fixed, layout)
	p := &pooling{blocks: b, Plan: pool.Plan{Fixed: b.places(len(layout.names), blocked, false, layout.place), Prior: solution.Prior.(blr.PerWeight), Blocked: blocked}}
	if solution.charges != nil {
		p.Cost = solution.charges.cost()
	}
	for _, bar := range d.Bars {
		var columns []int
		for _, t := range bar.Terms {
			for j := range d.Plans[t].Width {
				columns = append(columns, d.Plans[t].Start+j)
			}
		}
		p.Bars, p.barTerms = append(p.Bars, pool.Bar{Category: d.Plans[bar.Terms[0]].Grouping, Columns: columns}), append(p.barTerms, bar.Terms)
	}
	if g := d.Groupings[blocked]; !g.Bars {
		var termOf []int // by column
		for _, t := range g.Terms {
			for range d.Plans[t].Width {
				if termOf = append(termOf, t); shrinks(s.priors[t]) {
					p.Bars, p.barTerms = append(p.Bars, pool.Bar{Category: blocked, Columns: []int{len(termOf) - 1}}), append(p.barTerms, []int{t})
				}
			}
		}
		p.chooseReferences(layout)
		p.Drops = func(level string, column int) bool {
			t := termOf[column]
			if len(d.Plans[t].Factors) == 1 {
				return layout.drops(t, []string{level})
			}
			return layout.drops(t, d.Levels(encode.Combination{Term: t, Key: encode.Key(level)}))
		}
	}
	solution.pooling = p
	return solution, nil
}

// chooseReferences is that of [layout], for the variables that only the blocked grouping has.
func (p *pooling) chooseReferences(l *layout) {
	const forgotten = 0x1p-30 // of a row
	d, sums := l.design, p.blocks.sums
	factors := d.Plans[d.Groupings[p.Blocked].Terms[0]].Factors
	for i, variable := range factors {
		var first terms.Rank
		if _, chosen := l.reference[variable]; chosen {
			continue
		}
		for at, level := range sums.Categories[p.Blocked].Texts {
			if len(factors) > 1 {
				level = encode.Key(level).Levels(len(factors))[i]
			}
			if level == d.Variables[variable].Reference {
				l.reference[variable] = level
				break
			}
			_, found := l.reference[variable]
			if rank := d.Variables[variable].RankOf(level); sums.Rows(p.Blocked, int32(at)) > forgotten && (!found || rank.Compare(first) < 0) {
				l.reference[variable], first = level, rank
			}
		}
	}
}

// beliefs is equal in settings under which a summary has the same spreads.
func (s *settings) beliefs() string { return fmt.Sprint(s.priors, s.options.NoiseSD) }

// known returns the spreads, or nil if they have not been learned. The caller holds b.mu.
func (b *blocks) known(s *settings) *pool.Spreads {
	if b.beliefs != s.beliefs() {
		b.spreads, b.beliefs = nil, s.beliefs()
	}
	return b.spreads
}

func (p *pooling) solve(s *settings) (err error) {
	b := p.blocks
	b.mu.Lock()
	defer b.mu.Unlock()
	if p.posterior, err = pool.Solve(b.sums, p.Plan, b.known(s)); err == nil {
		b.spreads = p.posterior.Spreads
	}
	return err
}

// spreadsToSave returns the spreads, if they take long enough to learn for that to matter.
func (b *blocks) spreadsToSave(s *settings) *pool.Spreads {
	if s == nil {
		return nil
	}
	blocked := s.blocked(b, false)
	if blocked < 0 || b.sums.Categories[blocked].Columns() <= manyToAdd || len(s.Bars) == 0 && s.flat() {
		return nil
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.known(s) == nil {
		// What cannot be laid out says so to whoever solves it.
		if solution, err := s.layOutBlocks(b, blocked, noSpare); err == nil && len(solution.pooling.Bars) > 0 {
			b.spreads = pool.Learn(b.sums, solution.pooling.Plan)
		}
	}
	return b.spreads
}

// A fullLoader is a loader that also finds a row's levels and its fixed columns, for a belief.
type fullLoader struct {
	loader
	layout *layout
	plan   *pool.Plan
	filled []int32 // the fixed columns that belong to categories

	// found has the blocked level of each row from first on, as it was before any of them.
	found []int32
	first int
}

func (s *Solution) newLoader() fullLoader {
	return fullLoader{loader: loader{Row: s.pooling.blocks.sums.NewRow(len(s.Names))}, layout: s.layout, plan: &s.pooling.Plan}
}

// read names the rows from which to load, in order. It takes scratch memory of theirs.
func (l *fullLoader) read(b *blocks, rows *encode.Rows, from, to int) {
	l.loader.read(b.design, rows)
	l.found, l.first = b.find(l.plan.Blocked, rows, from, to), from
}

// load takes row i. If it is to be learned, its levels are added to the sums, and load reports
// whether the plan has columns for them.
func (l *fullLoader) load(sums *pool.Summary, i int, learns bool) (planned bool) {
	l.loader.load(i)
	for _, j := range l.filled {
		l.Fixed[j] = 0
	}
	for k, j := range l.plan.Fixed.Common {
		l.Fixed[j] = l.Common.Hi[k]
	}
	d, planned := l.layout.design, true
	l.filled = l.filled[:0]
	for g := range d.Groupings {
		grouping, c := &d.Groupings[g], &sums.Categories[g]
		values := &l.rows.Terms[grouping.Terms[0]]
		key := values.Keys[values.Codes[i]]
		if l.Names[g], l.Levels[g] = string(key), -1; g == l.plan.Blocked {
			found := l.found[i-l.first:]
			if l.Levels[g] = found[0]; len(found) > ahead && found[ahead] >= 0 {
				c.Prefetch(found[ahead])
			}
		}
		if l.Levels[g] < 0 {
			l.Levels[g] = c.Find(string(key))
		}
		if l.Levels[g] < 0 && learns {
			l.Levels[g] = c.Place(string(key))
			planned = planned && (g == l.plan.Blocked || grouping.Bars)
		}
		for n := 0; g != l.plan.Blocked && !grouping.Bars && n < len(grouping.Terms); n++ {
			t := grouping.Terms[n]
			columns, _, _ := l.layout.find(encode.Combination{Term: t, Key: key})
			for j, at := range columns {
				l.Fixed[at], l.filled = l.Own[g].Hi[d.Plans[t].Start+j], append(l.filled, at)
			}
		}
	}
	return planned
}

// predictPooled is predict for a solution with a pooling.
func (s *Solution) predictPooled(usable []blr.Dist, rows *encode.Rows, p encode.Part, target Target) {
	var scratch pool.Scratch
	l := s.newLoader()
	defer rows.Release(rows.Mark())
	l.read(s.pooling.blocks, rows, p.From, p.To)
	for i := p.From; i < p.To; i++ {
		l.load(s.pooling.blocks.sums, i, false)
		usable[i] = s.pooling.posterior.Predict(&scratch, l.Row, predictionWeight(rows, i, target))
	}
}

// TextbookCoef returns the belief about weight j if the rows are as the model assumes.
func (s *Solution) TextbookCoef(j int) blr.Dist {
	if s.isSeparated(j) {
		return blr.Dist{Loc: math.NaN(), Scale: math.Inf(1), DF: math.Inf(1)}
	}
	if s.pooling != nil {
		return s.pooling.posterior.Coef(j)
	}
	return s.Posterior.Coef(j)
}

// NoiseSD is that of the posterior, unless the rows cannot tell it from a spread.
func (s *Solution) NoiseSD() float64 {
	if s.Family().Linked() || s.pooling != nil && s.settings.options.NoiseSD == 0 && slices.Contains(s.pooling.posterior.Spreads.Flaws, pool.Saturated) {
		return math.NaN()
	}
	return s.Posterior.NoiseSD()
}
