package pool

import (
	"math"
	"slices"
)

// search returns the trial whose deviance is within tolerance of the least, and whether it got there.
//
// Steps that are straight in Σ arrive in a few when many levels tell each direction, and can make
// a spread exactly zero. A term that only a few levels have bends the way, which is then straight
// in Σ's root. So the two kinds of chart take turns.
func (p *problem) search(start []square, tolerance float64) (_ *trial, converged bool) {
	const rounds, straightSteps, rootSteps = 8, 12, 200
	t, hoped := p.try(start), 0.0
	untold := p.findUntold(p.slopes(t))
	for range rounds {
		before := t.deviance
		if t, hoped = p.descend(t, p.newChart(t, untold), straightSteps, tolerance); hoped == 0 {
			return t, true
		}
		if t, _ = p.descend(t, p.newChart(t, untold).ofRoots(), rootSteps, tolerance/100); !(t.deviance < before-tolerance) {
			return t, hoped < roughly // rounding hides what is left to gain
		}
	}
	return t, false
}

// fromAbove moves a start to near the widest optimum. The stand-ins of a level with only zeros weigh so
// little that they have a second one, at a spread of zero, which the rows themselves would rule out.
func (p *problem) fromAbove(start []square) {
	const rungs, ratio = 7, 8
	for i := range start {
		if !p.flaws[i].searched() {
			continue
		}
		start[i] = start[i].scaled(math.Pow(ratio, rungs))
		for rung, above := 0, p.try(start).deviance; rung < rungs; rung++ {
			wider := start[i]
			start[i] = wider.scaled(1.0 / ratio)
			here := p.try(start).deviance
			if here > above+roughly {
				start[i] = wider
				break
			}
			above = here
		}
	}
}

// descend takes quasi-Newton steps. It returns the last trial and what it still hoped to gain, which is zero once that is within tolerance.
func (p *problem) descend(t *trial, c *chart, steps int, tolerance float64) (_ *trial, hoped float64) {
	const mostSpread = 1e40 // past which the noise is only the rounding of the sums
	for range steps {
		gradient := c.gradient(p.slopes(t))
		step := difference(c.aim(gradient), c.at)
		gain, rounding := -dot(gradient, step), 1e-14*math.Abs(t.deviance)+1e-15*p.base.last()/p.variance(t)
		if !(gain > 2*max(tolerance, 1e-3*rounding)) || slices.ContainsFunc(t.spreads, func(s square) bool { return s.trace() > mostSpread }) {
			return t, 0
		}
		for hoped = gain; ; {
			to := slices.Clone(c.at)
			axpy(to, 1, step)
			if next := p.try(c.spreads(to, t.spreads)); next.deviance <= t.deviance-1e-4*gain+rounding {
				t, c.at = next, to
				break
			}
			if gain /= 3; gain < tolerance {
				return t, hoped
			}
			for i := range step {
				step[i] /= 3
			}
		}
		if c.outdated(p.slopes(t)) {
			c = p.newChart(t, c.untold)
		} else {
			c.learn(step, difference(c.gradient(p.slopes(t)), gradient))
		}
	}
	return t, hoped
}

// findUntold returns in how many directions the rows say nothing of each bar's Σ, and notes the flaw.
func (p *problem) findUntold(slopes []slope) []int {
	untold := make([]int, len(slopes))
	for i, s := range slopes {
		s.framed.axes(func(levels float64) float64 { // about how many tell the direction
			if levels < 1e-6 {
				untold[i]++
			}
			return 0
		})
		switch {
		case !p.flaws[i].searched(), p.flaws[i] == Saturated:
		case untold[i] == s.framed.n && slices.Max(p.whiten[i].a) > 0:
			p.flaws[i] = Absorbed
		case untold[i] > 0:
			p.flaws[i] = Redundant
		}
	}
	return untold
}
