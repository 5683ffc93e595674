package pool

import (
	"math"
	"sync"

	"github.com/blr-go/blr"
)

// A Posterior is the belief about all weights. It is safe to share, as long as its summary
// does not change.
type Posterior struct {
	*belief
	Summary *Summary
	Spreads *Spreads

	// Stats summarises the fixed columns with the levels integrated out, and Fixed is its posterior.
	Stats *blr.Stats
	Fixed *blr.Posterior

	factored sync.Once
	root     square // of the second tier's covariance, for drawing
}

// Solve returns the posterior. Unless spreads is nil, it is what Learn gives for the same summary and plan.
func Solve(s *Summary, plan Plan, spreads *Spreads) (_ *Posterior, err error) {
	p := newProblem(s, plan)
	var best *trial
	if len(plan.Bars) > 0 && spreads.fits(plan.Bars) {
		best = p.retry(spreads)
	} else {
		spreads, best = p.learn(nil, exactly)
	}
	b, err := p.newBelief(best)
	for i := 0; err == nil && i < len(b.variants); i++ {
		b.variants[i].fixed, err = b.variants[i].stats.Posterior(b.variants[i].prior)
	}
	if err != nil {
		return nil, err
	}
	return &Posterior{belief: b, Summary: s, Spreads: spreads, Stats: b.variants[0].stats, Fixed: b.variants[0].fixed.(*blr.Posterior)}, nil
}

// Coef is Fixed.Coef, with degrees of freedom that allow for the spreads having been learned.
func (p *Posterior) Coef(j int) blr.Dist {
	var answers []blr.Dist
	for _, v := range p.variants {
		answers = append(answers, v.fixed.(*blr.Posterior).Coef(j))
	}
	return p.combine(answers, false)
}

// Predict returns the belief about a row with the given precision weight; +Inf asks for its mean.
func (p *Posterior) Predict(w *Scratch, r *Row, weight float64) blr.Dist {
	return p.predict(w, p.Summary, r, weight)
}

// Spread returns the standard deviation of a bar's column k among the levels if l is k, and
// otherwise its correlation with column l. It is NaN if the rows cannot tell.
func (p *Posterior) Spread(bar, k, l int) float64 {
	spread := p.variants[0].spreads[bar]
	switch {
	case p.Spreads.Flaws[bar] != Sound:
		return math.NaN()
	case k == l:
		return p.Fixed.NoiseSD() * math.Sqrt(max(0, spread.row(k)[k]))
	}
	return max(-1, min(1, spread.row(k)[l]/math.Sqrt(spread.row(k)[k]*spread.row(l)[l])))
}
