package pool

import (
	"math"
	"slices"

	"github.com/blr-go/blr"
)

// An Online belief follows its summary row by row, with the spreads held, until it is Due to
// be made anew. It reads the blocks from the summary itself. It has one owner.
type Online struct {
	*belief
	Spreads *Spreads
	models  []*blr.Model // by variant
	scratch Scratch
	left    float64 // rows until it is due
	support []support
	faded   float64 // the product of its discounts
}

// Follow returns the online belief of a summary. Earlier, if not nil, are the spreads of the
// same bars from fewer rows.
func Follow(s *Summary, plan Plan, earlier *Spreads) (*Online, error) {
	p := newProblem(s, plan)
	var supports []support
	least := s.Count()
	for i, bar := range plan.Bars {
		supports = append(supports, newSupport(s, bar))
		least = min(least, supports[i].least())
	}
	spreads, best := p.learn(earlier, max(roughly, 1e-4*least)) // which is 1% of a spread
	b, err := p.newBelief(best)
	if err != nil {
		return nil, err
	}
	o := &Online{belief: b, Spreads: spreads, support: supports, faded: 1, left: math.Inf(1)}
	for i, v := range b.variants {
		model, err := blr.Resume(v.stats, v.prior)
		if err != nil {
			return nil, err
		}
		o.models, b.variants[i].fixed, b.variants[i].stats = append(o.models, model), model, nil
	}
	// After n rows the spreads are good to about 1/√n, so ever more rows may pass without them
	// mattering. A wide second tier also waits until the rows have cost as much as a search.
	if n := s.Count(); len(plan.Bars) > 0 {
		o.left = max(n*min(3, math.Sqrt(n)/96), min(n/2, 8*float64(p.second())))
	}
	return o, nil
}

// Due reports whether the spreads are out of date.
func (o *Online) Due() bool { return o.left < 0 }

// Discount follows the summary's, and comes before it. It reports false if it cannot.
func (o *Online) Discount(s *Summary, factor float64) bool {
	const mostFaded = 0.8 // the second tier does not age, so it must not be left for long
	if o.faded *= factor; s.Renumbers(factor) || len(o.rest) > 0 && o.faded < mostFaded {
		return false
	}
	return !slices.ContainsFunc(o.models, func(m *blr.Model) bool { return m.Discount(factor) != nil })
}

// SetWeightCost keeps the plan's Cost abreast of the rows.
func (o *Online) SetWeightCost(cost float64) { o.models[0].SetWeightCost(cost) }

// Predict is [Posterior.Predict].
func (o *Online) Predict(s *Summary, r *Row, weight float64) blr.Dist {
	return o.predict(&o.scratch, s, r, weight)
}

// Learn takes a row that is about to be added to the summary with the discount λ, and returns
// its prediction from before. Its levels must have been placed, and those among the fixed
// columns must be in the plan.
func (o *Online) Learn(s *Summary, r *Row, λ float64) (blr.Dist, error) {
	w, y, response := &o.scratch, o.all.Dim, r.Common.Hi[len(r.Common.Hi)-1]
	for _, c := range o.rest {
		for n := len(o.all.Own[c]); n < s.Categories[c].Columns(); n += s.Categories[c].Width {
			for i, v := range o.variants {
				if i != base {
					v.widen(v.priors[c], y)
				}
			}
		}
	}
	o.placeRest(s)
	w.answers = w.answers[:0]
	for i := range o.variants {
		v := &o.variants[i]
		if i != base {
			o.pass(&w.passage, s, v.tiers, r)
		}
		// A row that the blocks do not determine is used up by its own level.
		var d blr.Dist
		teaches := λ > 0 && !math.IsInf(w.variance, 1)
		if λ != 1 || !teaches {
			d = v.predict(&w.passage, y, r.Weight)
		}
		if mean := -w.x[y]; teaches {
			if i != base {
				v.learn(&w.passage, y, response, 1/(λ*r.Weight))
			}
			before, err := o.models[i].LearnRow(blr.Row{X: w.x[:y], Y: response - mean, Weight: 1 / (1/r.Weight + λ*w.variance), Age: age(λ)})
			if err != nil {
				return blr.Dist{}, err
			} else if λ == 1 {
				d, d.Loc = before, before.Loc+mean
			}
		}
		w.answers = append(w.answers, d)
	}
	o.addLinks(s, r, λ)
	o.left--
	for i := range o.support {
		if o.support[i].outgrown(s, r, λ) {
			o.left = -1
		}
	}
	return o.finish(w.answers, s, r), nil
}

// age is how many half-lives leave the discount λ.
func age(λ float64) float64 {
	if λ == 1 {
		return 0
	}
	return -math.Log2(λ)
}

// addLinks keeps the links of the row's block abreast of the summary's crossings.
func (o *Online) addLinks(s *Summary, r *Row, λ float64) {
	if len(s.Categories) == 1 {
		return
	}
	level := r.Levels[o.Blocked]
	o.links = append(o.links, make([][]product, len(s.Categories[o.Blocked].Texts)-len(o.links))...)
	for c, own := range r.Own {
		for l, v := range own.Hi {
			column := o.all.of(c, r.Levels[c]*int32(len(own.Hi))+int32(l))
			for k, z := range r.Own[o.Blocked].Hi {
				if column < 0 {
					break
				}
				at := slices.IndexFunc(o.links[level], func(p product) bool { return p.a == int32(k) && p.b == column })
				if at < 0 {
					at, o.links[level] = len(o.links[level]), append(o.links[level], product{a: int32(k), b: column})
				}
				o.links[level][at].value += r.Weight * (λ / s.unit) * z * v
			}
		}
	}
}
