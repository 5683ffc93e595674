package pool

import (
	"math"
	"slices"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/internal/student"
)

// A belief is the posterior at the learned spreads, and at others a small step away. How an
// answer differs among those says how much it owes to the spreads, and so how far to trust it.
type belief struct {
	arrangement
	links [][]product
	flaws []Flaw

	// The first variant is the answer. Any others have flat fixed weights and a noise of 1: the
	// base, which shares the answer's tiers, and then one for each step.
	variants []variant

	// doubt is half the covariance of the steps and, if it is learned, of log σ².
	// innerDoubt is the same with every Σ of zero held there, which suits the fixed weights.
	doubt, innerDoubt square
	leastDF           float64
}

type variant struct {
	*tiers
	stats *blr.Stats // of the fixed columns
	prior blr.Prior
	fixed interface {
		PredictWeighted(x []float64, weight float64) blr.Dist
	}
}

const (
	// A spread that is learned from more levels than this is as good as known.
	fewLevels = 1000
	// Near a spread of zero, Satterthwaite's rule leaves a level's weights no degrees of freedom. They keep
	// these, or one less than the levels; simulation shows that to be about right.
	heaviest = 6

	step = 1e-4
	base = 1 // its place among the variants
)

// newBelief returns the belief of the best trial, which is nil without bars. The variants lack their fixed.
func (p *problem) newBelief(best *trial) (*belief, error) {
	b := &belief{arrangement: p.arrangement, links: p.links, flaws: p.flaws, leastDF: heaviest}
	flat, squares := blr.Flat{NoiseSD: 1}, 0.0
	if best != nil && !p.basis.Aliased(p.all.Dim) {
		squares = best.squares
	}
	add := func(t *trial, prior blr.Prior) error {
		tiers, stats, err := p.eliminate(t, squares)
		b.variants = append(b.variants, variant{tiers: tiers, stats: stats, prior: prior})
		return err
	}
	directions := p.directions(best)
	if err := add(best, p.Prior); err != nil || len(directions) == 0 || !(squares > 0 && p.freedom() > 1e-6) {
		return b, err
	}
	b.variants = append(b.variants, b.variants[0])
	b.variants[base].prior = flat

	// The deviance's expected Hessian is minus the change in ΣH; log σ² brings ΣH itself, and ν.
	n, here := len(directions), p.slopes(best)
	hessian := newSquare(n + 1)
	hessian.row(n)[n] = p.freedom()
	for k, d := range directions {
		spreads := slices.Clone(best.spreads)
		spreads[d.bar] = spreads[d.bar].plus(step, d.square)
		t := p.try(spreads)
		there := p.slopes(t)
		for l, e := range directions {
			change := dot(here[e.bar].expected.plus(-1, there[e.bar].expected).a, e.a) / step
			hessian.row(k)[l] += change / 2
			hessian.row(l)[k] += change / 2
		}
		if p.Prior.NoiseSD == 0 {
			hessian.row(k)[n] = dot(here[d.bar].expected.a, d.a)
			hessian.row(n)[k] = hessian.row(k)[n]
		}
		if b.leastDF = min(b.leastDF, p.summary.levels(p.Bars[d.bar].Category, heaviest+1)-1); !p.flaws[d.bar].searched() || p.flaws[d.bar] == Saturated {
			b.leastDF = 0
		}
		if err := add(t, flat); err != nil {
			return nil, err
		}
	}
	b.doubt = hessian.inverseRoot(1e-5).outer() // one level brings about 1, so the floor is no knowledge at all
	for k, d := range directions {
		for l := 0; best.spreads[d.bar].trace() < 1e-9 && p.flaws[d.bar].searched() && l <= n; l++ {
			hessian.row(k)[l], hessian.row(l)[k] = 0, 0
			hessian.row(k)[k] = 1e9
		}
	}
	b.innerDoubt = hessian.inverseRoot(1e-5).outer()
	return b, nil
}

// A direction is a way in which one bar's Σ can grow, of about the size that one level can tell.
type direction struct {
	bar int
	square
}

// directions spans the changes to every Σ that is learned from few levels.
func (p *problem) directions(best *trial) (directions []direction) {
	for i, bar := range p.Bars {
		q := len(bar.Columns)
		root := best.spreads[i].plus(1, identity(q)).root(0)
		for k := 0; k < q && len(p.summary.Categories[bar.Category].Texts) <= fewLevels; k++ {
			for l := range k + 1 {
				axis := newSquare(q)
				axis.row(k)[0], axis.row(l)[0] = 1, 1
				directions = append(directions, direction{i, root.times(axis).outer()})
			}
		}
	}
	return directions
}

// combine returns the first variant's answer with Satterthwaite's degrees of freedom, and Kackar
// and Harville's allowance for the way its mean moves with the spreads. For a level's own weights,
// that is what keeps a spread of zero from passing for certainty. A fixed weight keeps its usual
// standard error, and gets the same 95% interval by heavier tails.
func (b *belief) combine(answers []blr.Dist, ofLevels bool) blr.Dist {
	d := answers[0]
	if len(answers) == 1 || !d.Bounded() || !answers[base].Bounded() || answers[base].Scale == 0 {
		return d
	}
	widening, shift := make([]float64, 0, 8), make([]float64, 0, 8)
	for _, a := range answers[base+1:] {
		widening, shift = append(widening, 2*(a.Scale/answers[base].Scale-1)/step), append(shift, (a.Loc-answers[base].Loc)/step)
	}
	if b.Prior.NoiseSD == 0 {
		widening = append(widening, 1)
	}
	doubt, allowance := b.innerDoubt, 2.0
	if ofLevels {
		doubt, allowance = b.doubt, 4 // twice as much, since the variance itself is too low by as much again
	}
	quadratic := func(x []float64) (sum float64) {
		for i, v := range x {
			sum += v * dot(doubt.row(i), x)
		}
		return max(sum, 0)
	}
	df, scale := 1/quadratic(widening), math.Sqrt(d.Scale*d.Scale+allowance*quadratic(shift))
	if ofLevels {
		d.Scale, d.DF = scale, min(d.DF, max(df, b.leastDF))
	} else if d.DF = min(d.DF, df); d.Bounded() && scale > d.Scale*(1+1e-6) {
		d.DF = heavier(d.DF, scale/d.Scale)
	}
	return d
}

// heavier returns the degrees of freedom whose 95% interval is ratio times as wide as that of df.
func heavier(df, ratio float64) float64 {
	want, light, heavy := ratio*student.Central(0.95, df), 1/df, 4.0
	for range 40 {
		if middle := (light + heavy) / 2; student.Central(0.95, 1/middle) < want {
			light = middle
		} else {
			heavy = middle
		}
	}
	return 1 / light
}

// A Scratch is the working memory of one goroutine's predictions. The zero value is ready.
type Scratch struct {
	passage
	answers []blr.Dist
}

// predict returns the belief about a row with the given precision weight; +Inf asks for its mean.
func (b *belief) predict(w *Scratch, s *Summary, r *Row, weight float64) blr.Dist {
	w.answers = w.answers[:0]
	for i := range b.variants {
		if i != base {
			b.pass(&w.passage, s, b.variants[i].tiers, r)
		}
		w.answers = append(w.answers, b.variants[i].predict(&w.passage, b.all.Dim, weight))
	}
	return b.finish(w.answers, s, r)
}

// finish combines the answers about a row. One level says nothing of how far another may lie from it.
func (b *belief) finish(answers []blr.Dist, s *Summary, r *Row) blr.Dist {
	d := b.combine(answers, true)
	for i, bar := range b.Bars {
		if level := r.Levels[bar.Category]; b.flaws[i] == OneLevel && (level < 0 || s.Rows(bar.Category, level) < 1) {
			d.Scale = math.Inf(1)
		}
	}
	return d
}

// predict finishes the prediction of a row that has passed the tiers.
func (v *variant) predict(w *passage, y int, weight float64) blr.Dist {
	d := v.fixed.PredictWeighted(w.x[:y], 1/(1/weight+w.variance))
	d.Loc -= w.x[y]
	return d
}
