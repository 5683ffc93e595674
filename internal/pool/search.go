package pool

import (
	"math"
	"slices"
)

// A chart gives coordinates to the Σ of the sound bars, in which the deviance's Hessian
// would be the identity if all levels were alike and apart: Σ = PXPᵀ, with PᵀΣHP = √levels·I.
// A point is each bar's X, row by row.
type chart struct {
	bars     []int
	to, from []square  // P⁻¹ and P
	reach    []float64 // how far X may move before the chart is out of date
	hessian  square
}

func (p *problem) newChart(spreads []square, slopes []slope) *chart {
	c, n := new(chart), 0
	for i, s := range slopes {
		if !p.flaws[i].searched() {
			continue
		}
		trace := s.expected.trace()
		root := trace / math.Sqrt(s.unevenness) // of the effective number of levels
		// One level brings about (Σ + I)⁻¹. A little of that keeps a direction of which the rows say nothing from running off.
		const little = 1e-2
		oneLevel := spreads[i].plus(1, identity(spreads[i].n)).inverseRoot(1).outer()
		scaled, floor := s.expected.plus(little, oneLevel).scaled(1/root), 1e-12*trace/root
		c.bars, c.reach, n = append(c.bars, i), append(c.reach, root/3), n+len(scaled.a)
		c.to, c.from = append(c.to, scaled.root(floor).transposed()), append(c.from, scaled.inverseRoot(floor))
	}
	c.hessian = identity(n)
	return c
}

// split returns each bar's matrix in a point, sharing its memory.
func (c *chart) split(x []float64) (parts []square) {
	for _, p := range c.to {
		parts, x = append(parts, square{p.n, x[:len(p.a)]}), x[len(p.a):]
	}
	return parts
}

func (c *chart) point(spreads []square) (x []float64) {
	for k, bar := range c.bars {
		x = append(x, spreads[bar].between(c.to[k]).a...)
	}
	return x
}

// spreads returns those of a point, and the others as they were.
func (c *chart) spreads(x []float64, others []square) []square {
	spreads := slices.Clone(others)
	for k, part := range c.split(x) {
		spreads[c.bars[k]] = part.between(c.from[k])
	}
	return spreads
}

func (c *chart) gradient(slopes []slope) (g []float64) {
	for k, bar := range c.bars {
		g = append(g, slopes[bar].expected.plus(-1, slopes[bar].observed).between(c.from[k].transposed()).a...)
	}
	return g
}

// aim returns the point at which the deviance would be least if it were quadratic, among
// those whose Σ are covariances. Projecting onto those is what lets a spread be exactly zero.
func (c *chart) aim(x, gradient []float64) []float64 {
	inverse, bound := c.hessian.inverseRoot(1e-12).outer(), math.Sqrt(dot(c.hessian.a, c.hessian.a))
	to := slices.Clone(x)
	for i := range to {
		to[i] -= dot(inverse.row(i), gradient)
	}
	if !c.project(to) {
		return to
	}
	copy(to, x)
	for range 1000 {
		before, step := slices.Clone(to), difference(to, x)
		for i := range to {
			to[i] -= (gradient[i] + dot(c.hessian.row(i), step)) / bound
		}
		c.project(to)
		if moved := difference(to, before); dot(moved, moved) <= 1e-8*dot(step, step) {
			break
		}
	}
	return to
}

// project raises negative eigenvalues to zero, and reports whether there were any.
func (c *chart) project(x []float64) (changed bool) {
	for _, part := range c.split(x) {
		copy(part.a, part.axes(func(v float64) float64 {
			changed = changed || v < 0
			return math.Sqrt(max(v, 0))
		}).outer().a)
	}
	return changed
}

// learn corrects the Hessian by what a step did to the gradient: BFGS, with Powell's damping.
func (c *chart) learn(step, change []float64) {
	foreseen := make([]float64, len(step))
	for i := range foreseen {
		foreseen[i] = dot(c.hessian.row(i), step)
	}
	curvature := dot(foreseen, step)
	if seen := dot(change, step); seen < 0.2*curvature {
		axpy(change, 1-0.8*curvature/(curvature-seen), difference(foreseen, change))
	}
	for i := range step {
		axpy(c.hessian.row(i), change[i]/dot(change, step), change)
		axpy(c.hessian.row(i), -foreseen[i]/curvature, foreseen)
	}
}

func difference(a, b []float64) []float64 {
	d := slices.Clone(a)
	axpy(d, -1, b)
	return d
}

// search returns the trial whose deviance is within tolerance of the least, and whether it got there.
func (p *problem) search(start []square, tolerance float64) (_ *trial, converged bool) {
	const (
		mostSteps  = 200
		mostSpread = 1e40 // past which the noise is only the rounding of the sums
	)
	t := p.try(start)
	slopes := p.slopes(t)
	for i, s := range slopes {
		// Were the fixed columns no obstacle, (Σ + I)·ΣH would be about the number of levels.
		if p.flaws[i].searched() && dot(s.expected.a, start[i].plus(1, identity(start[i].n)).a) < 1e-6 {
			p.flaws[i] = Absorbed
		}
	}
	c := p.newChart(t.spreads, slopes)
	for range mostSteps {
		x, gradient := c.point(t.spreads), c.gradient(slopes)
		step := difference(c.aim(x, gradient), x)
		gain, rounding := -dot(gradient, step), 1e-14*math.Abs(t.deviance)+1e-15*p.base.last()/p.variance(t)
		if !(gain > 2*max(tolerance, 1e-3*rounding)) || slices.ContainsFunc(t.spreads, func(s square) bool { return s.trace() > mostSpread }) {
			return t, true
		}
		var next *trial
		for hoped := gain; ; {
			to := slices.Clone(x)
			axpy(to, 1, step)
			if next = p.try(c.spreads(to, t.spreads)); next.deviance <= t.deviance-1e-4*gain+rounding {
				break
			}
			if gain /= 3; gain < tolerance {
				return t, hoped < roughly // rounding hides what is left to gain
			}
			for i := range step {
				step[i] /= 3
			}
		}
		t, slopes = next, p.slopes(next)
		far := false
		for k, part := range c.split(step) {
			far = far || math.Sqrt(dot(part.a, part.a)) > c.reach[k]
		}
		if far {
			c = p.newChart(t.spreads, slopes)
		} else {
			c.learn(step, difference(c.gradient(slopes), gradient))
		}
	}
	return t, false
}
