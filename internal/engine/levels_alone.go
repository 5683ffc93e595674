package engine

import (
	"math"
	"slices"

	"github.com/blr-go/blr/internal/pool"
)

// A Population is the levels of one group, as to one term.
type Population struct {
	Group, Term string
	Common      float64 // the weight towards which they are pulled
	Pulled      bool    // false under the flat prior
	Spread      float64 // NaN unless it has been learned
	Levels      []PulledWeight
}

// A PulledWeight is a level's weight, and the estimate from its own rows alone. That is NaN if
// they do not determine it, or if nothing pulls the level.
type PulledWeight struct {
	LevelWeight
	Alone float64
}

// HasLevels reports whether the solution has weights beside those of its Names.
func (s *Solution) HasLevels() bool { return s.pooling != nil }

// Populations returns [Solution.Levels] by group and term.
func (s *Solution) Populations() (all []Population) {
	var (
		scratch  pool.Scratch
		category = -1
		own      []Population // of the category, by column
		alone    []float64
	)
	s.eachLevel(func(w LevelWeight, row *pool.Row, c int) bool {
		if c != category {
			all, category = append(all, own...), c
			own, alone = s.populationsOf(c), s.pooling.posterior.Alone(c)
		}
		k := slices.Index(row.Own[category].Hi, 1)
		w.Dist = s.pooling.posterior.Predict(&scratch, row, math.Inf(1))
		pulled := PulledWeight{w, math.NaN()}
		if own[k].Pulled {
			pulled.Alone = own[k].Common + alone[int(row.Levels[category])*len(own)+k]
		}
		own[k].Levels = append(own[k].Levels, pulled)
		return true
	})
	return append(all, own...)
}

// populationsOf returns those of a grouping, without their levels.
func (s *Solution) populationsOf(grouping int) (own []Population) {
	for k, name := range ownNames(s.layout.design, grouping) {
		p := Population{Group: s.layout.design.Groupings[grouping].Label, Term: name, Spread: math.NaN()}
		if j := slices.Index(s.Names, name); j >= 0 {
			p.Common = s.Coef(j).Loc
		}
		for i, bar := range s.pooling.Bars {
			if at := slices.Index(bar.Columns, k); bar.Category == grouping && at >= 0 {
				p.Pulled, p.Spread = true, s.pooling.posterior.Spread(i, at, at)
			}
		}
		own = append(own, p)
	}
	return own
}
