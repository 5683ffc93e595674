package engine

import (
	"fmt"
	"iter"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/internal/encode"
	"github.com/blr-go/blr/internal/pool"
)

// A Spread is the standard deviation of a term's weights among the levels of a group or, if
// With is set, their correlation with that term's. It is NaN if the rows cannot tell.
type Spread struct {
	Group, Term, With string
	Value             float64
	Levels            int
}

// ownNames names the columns that each level of a grouping has.
func ownNames(d *encode.Design, grouping int) (names []string) {
	for _, t := range d.Groupings[grouping].Terms {
		for j := range d.Plans[t].Width {
			names = append(names, d.ColumnName(t, nil, j))
		}
	}
	return names
}

// groupName is what the formula calls the group of a bar of the plan.
func (s *Solution) groupName(bar int) string {
	d, t := s.layout.design, s.pooling.barTerms[bar][0]
	if written := d.BarOf(t); written != nil {
		return written.Group
	}
	return d.Groupings[d.Plans[t].Grouping].Label
}

// Spreads returns those of each bar, and then its correlations.
func (s *Solution) Spreads() (spreads []Spread) {
	p := s.pooling
	if p == nil {
		return nil
	}
	for i, bar := range p.Bars {
		names, levels := ownNames(s.layout.design, bar.Category), len(p.blocks.sums.Categories[bar.Category].Texts)
		for k, column := range bar.Columns {
			spreads = append(spreads, Spread{s.groupName(i), names[column], "", p.posterior.Spread(i, k, k), levels})
		}
		for k, column := range bar.Columns {
			for l := k + 1; l < len(bar.Columns); l++ {
				spreads = append(spreads, Spread{s.groupName(i), names[column], names[bar.Columns[l]], p.posterior.Spread(i, k, l), levels})
			}
		}
	}
	return spreads
}

// A LevelWeight is the belief about one level's own weight for a term: the common weight, if
// the formula has one, plus the level's difference from it.
type LevelWeight struct {
	Group, Level, Term string
	Rows               float64 // of the level, each at its discount
	blr.Dist
}

// Levels yields, in order, the own weights of each level that has no place among the Names.
func (s *Solution) Levels() iter.Seq[LevelWeight] {
	return func(yield func(LevelWeight) bool) {
		var scratch pool.Scratch
		s.eachLevel(func(w LevelWeight, row *pool.Row, _ int) bool {
			w.Dist = s.pooling.posterior.Predict(&scratch, row, math.Inf(1))
			return yield(w)
		})
	}
}

// eachLevel calls visit with each of Levels, without its Dist, the row whose mean it is, and its grouping.
func (s *Solution) eachLevel(visit func(LevelWeight, *pool.Row, int) bool) {
	p, d := s.pooling, s.layout.design
	for i, g := range d.Groupings {
		if p == nil || !g.Bars && i != p.Blocked {
			continue
		}
		sums, names, factors := p.blocks.sums, ownNames(d, i), d.Plans[g.Terms[0]].Factors
		row := sums.NewRow(len(s.Names))
		for c := range row.Levels {
			row.Levels[c] = -1
		}
		keys := func(yield func(encode.Key) bool) {
			_ = slices.ContainsFunc(sums.Categories[i].Texts, func(name string) bool { return !yield(encode.Key(name)) })
		}
		for _, key := range encode.SortedKeys(keys, len(factors)) {
			row.Names[i], row.Levels[i] = string(key), sums.Categories[i].Find(string(key))
			for k, name := range names {
				clear(row.Fixed)
				clear(row.Own[i].Hi)
				if j := slices.Index(s.Names, name); j >= 0 {
					row.Fixed[j] = 1
				}
				row.Own[i].Hi[k] = 1
				if !visit(LevelWeight{Group: g.Label, Level: g.Spell(key), Term: name, Rows: sums.Rows(i, row.Levels[i])}, row, i) {
					return
				}
			}
		}
	}
}

// Sample draws the weights, each with the tails that [Solution.Coef] gives it. One that separated
// rows leave unbounded is NaN.
func (s *Solution) Sample(dst []float64, rng *rand.Rand) ([]float64, error) {
	dst, err := s.sample(dst, rng)
	for j := range dst {
		if s.isSeparated(j) {
			dst[j] = math.NaN()
		}
	}
	return dst, err
}

func (s *Solution) sample(dst []float64, rng *rand.Rand) ([]float64, error) {
	if s.Robust() {
		return s.sampleRobust(dst, rng)
	}
	dst, err := s.Posterior.Sample(dst, rng)
	for j := 0; err == nil && s.pooling != nil && j < len(dst); j++ {
		switch drawn, wanted := s.Posterior.Coef(j), s.Coef(j); {
		case drawn == wanted, s.isSeparated(j):
		case !wanted.Bounded():
			err = fmt.Errorf("the rows do not determine %s", s.Names[j])
		default:
			dst[j] = wanted.Quantile(drawn.CDF(dst[j]))
		}
	}
	return dst, err
}

// LevelSampler returns the names of the Levels, and what draws them given a Sample of the weights.
func (s *Solution) LevelSampler() (names []string, draw func(weights []float64, rng *rand.Rand) []float64) {
	type source struct{ common, grouping, column int }
	var sources []source
	s.eachLevel(func(w LevelWeight, row *pool.Row, g int) bool {
		own := row.Own[g].Hi
		names, sources = append(names, LevelName(w.Term, w.Group, w.Level)), append(sources, source{slices.Index(row.Fixed, 1), g, int(row.Levels[g])*len(own) + slices.Index(own, 1)})
		return true
	})
	return names, func(weights []float64, rng *rand.Rand) (own []float64) {
		if s.pooling == nil {
			return nil
		}
		drawn := s.pooling.posterior.DrawLevels(weights, rng)
		for i, from := range sources {
			if own = append(own, drawn[from.grouping][from.column]); from.common >= 0 {
				own[i] += weights[from.common]
			}
		}
		return own
	}
}

// LevelName names a level's own weight where there is room for only one name.
func LevelName(term, group, level string) string { return term + " | " + group + "[" + level + "]" }

// levelNotes say which weights a summary leaves out.
func (s *Solution) levelNotes() []string {
	p, groupings := s.pooling, s.layout.design.Groupings
	if p == nil || groupings[p.Blocked].Bars {
		return nil
	}
	return []string{fmt.Sprintf("%s has %d levels, whose own weights are listed only on request", groupings[p.Blocked].Label, len(p.blocks.sums.Categories[p.Blocked].Texts))}
}

var flaws = map[pool.Flaw]string{
	pool.OneLevel:  "%[1]s has only one level, and a spread needs several; add rows of other levels, or leave the bar out",
	pool.Saturated: "no level of %[1]s has more rows than the bar has weights, so its spread cannot be told from the noise; group by a column that repeats, or leave the bar out",
	pool.Redundant: "a term of the bar is zero, a combination of its others, or no different from the common terms, as when only one level has it; leave that term out",
	pool.Absorbed:  "the other terms already give each level of %[1]s these weights; keep them or the bar, not both",
	pool.Twinned:   "%[1]s splits the rows just as an earlier bar's group does, so that one's spread is only a share of their sum; leave one of the two out",
	pool.Entangled: "the rows tell only sums of the spreads and correlations, as when a term of two values never varies within a level; leave that term out of the bar",
}

// barWarnings say which spreads the rows cannot tell, and why.
func (s *Solution) barWarnings() (warnings []Warning) {
	p := s.pooling
	if p == nil {
		return nil
	}
	for i, flaw := range p.posterior.Spreads.Flaws {
		again := i > 0 && flaw == p.posterior.Spreads.Flaws[i-1] && p.Bars[i].Category == p.Bars[i-1].Category // as || makes several bars of one
		if label := s.layout.design.Label(p.barTerms[i][len(p.barTerms[i])-1]); flaw != pool.Sound && !again {
			warnings = append(warnings, warning("spread of "+label, "a spread among the levels of %[1]s cannot be learned: "+flaws[flaw], s.groupName(i)))
		}
	}
	if !p.posterior.Spreads.Converged {
		warnings = append(warnings, warning("spreads", "the search for the spreads did not settle, so they are rough; either the rows have next to no noise, or the bars need fewer terms, or || for |"))
	}
	for i, g := range s.layout.design.Groupings {
		if g.Bars || i == p.Blocked {
			warnings = append(warnings, LookAlikes(g.Label, p.blocks.sums.Categories[i].Texts)...)
		}
	}
	return warnings
}

// levels returns those of a variable, in any order and perhaps with repeats.
func (s *Solution) levels(variable int) []string {
	d, levels := s.layout.design, slices.Clip(s.layout.levels[variable])
	for i := 0; s.pooling != nil && i < len(d.Groupings); i++ {
		factors := d.Plans[d.Groupings[i].Terms[0]].Factors
		for _, name := range s.pooling.blocks.sums.Categories[i].Texts {
			if at := slices.Index(factors, variable); at >= 0 {
				levels = append(levels, encode.Key(name).Levels(len(factors))[at])
			}
		}
	}
	return levels
}
