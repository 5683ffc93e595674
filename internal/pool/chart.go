package pool

import (
	"math"
	"slices"
)

// A chart gives coordinates to the Σ of the bars that are searched, in which the deviance's Hessian
// is near the identity: Σ = PXPᵀ or, in a chart of roots, PXXᵀPᵀ. A point is each bar's X, row by row.
type chart struct {
	sheets  []sheet
	roots   bool
	untold  []int     // by bar: in how many directions the rows say nothing
	at      []float64 // where the search is
	hessian square
}

// A sheet is one bar's part of a chart.
type sheet struct {
	bar      int
	to, from square // P⁻¹ and P, in the directions that the rows tell
	untold   square // the part of Σ in the others, which stays as it is
	even     square // ΣH between this was the identity, in those directions, when the chart was made
	home     square // that identity
}

// newChart starts from the Hessian that is expected if no level bears on another, ΣH⊗H.
func (p *problem) newChart(t *trial, untold []int) *chart {
	c, slopes := &chart{untold: untold}, p.slopes(t)
	var hessians []square
	for i := range slopes {
		if p.flaws[i].searched() {
			s, hessian := newSheet(t.spreads[i], &slopes[i], untold[i])
			s.bar = i
			c.sheets, hessians, c.at = append(c.sheets, s), append(hessians, hessian), append(c.at, t.spreads[i].between(s.to).a...)
		}
	}
	const little = 1e-4 // keeps a correlation still if no level has both its terms
	c.hessian = diagonal(hessians).plus(little, identity(len(c.at)))
	return c
}

// ofRoots makes c a chart of roots.
func (c *chart) ofRoots() *chart {
	var hessians []square
	for _, part := range c.split(c.at) {
		hessians = append(hessians, identity(len(part.a)).scaled(4*(1+part.trace())))
		copy(part.a, part.root(0).a)
	}
	c.roots, c.hessian = true, diagonal(hessians)
	return c
}

// newSheet returns a bar's sheet and its Hessian there. The rows say nothing of so many directions.
func newSheet(spread square, s *slope, untold int) (sheet, square) {
	q := spread.n
	power := func(m square, exponent float64) square {
		k, floor := 0, 1e-14*m.trace()
		return m.axes(func(v float64) float64 {
			if k++; k <= untold {
				return 0
			}
			return math.Pow(max(v, floor), exponent)
		})
	}
	// Where ΣH is the identity, ΣH² has one over the number of levels that tell each direction.
	even, hessian, squares := power(s.framed, -0.5), newSquare(q*q), newSquare(q)
	inverse := even.outer()
	for row := range q * q {
		for column, v := range s.products.row(row) {
			i, k, j, l := row/q, row%q, column/q, column%q // v is ΣHᵢₖHⱼₗ
			hessian.row(i*q + j)[k*q+l] = v
			squares.row(i)[l] += v * inverse.row(k)[j]
		}
	}
	squares = squares.between(even.transposed())
	from := even.times(power(squares, -0.25))
	out := sheet{from: s.frame.times(from), to: s.unframe.times(power(s.framed, 0.5)).times(power(squares, 0.25)).transposed(), even: s.frame.times(even).transposed()}
	out.home, out.untold = s.expected.between(out.even), newSquare(q)
	if untold > 0 {
		out.untold = spread.between(identity(q).plus(-1, out.from.times(out.to)))
	}
	return out, hessian.between(from.transposed().kronecker())
}

// outdated reports whether what the levels tell has changed by a third since the chart was made.
func (c *chart) outdated(slopes []slope) bool {
	return !c.roots && slices.ContainsFunc(c.sheets, func(s sheet) bool {
		change := slopes[s.bar].expected.between(s.even).plus(-1, s.home)
		return dot(change.a, change.a) > 1.0/9
	})
}

// split returns each bar's matrix in a point, sharing its memory.
func (c *chart) split(x []float64) (parts []square) {
	for _, s := range c.sheets {
		parts, x = append(parts, square{s.to.n, x[:len(s.to.a)]}), x[len(s.to.a):]
	}
	return parts
}

// spreads returns those of a point, and the others as they were.
func (c *chart) spreads(x []float64, others []square) []square {
	spreads := slices.Clone(others)
	for k, part := range c.split(x) {
		s := &c.sheets[k]
		if c.roots {
			part = part.outer()
		}
		spreads[s.bar] = part.between(s.from).plus(1, s.untold)
	}
	return spreads
}

func (c *chart) gradient(slopes []slope) (g []float64) {
	for k, part := range c.split(c.at) {
		s := &c.sheets[k]
		own := slopes[s.bar].expected.plus(-1, slopes[s.bar].observed).between(s.from.transposed())
		if c.roots {
			own = own.times(part).scaled(2)
		}
		g = append(g, own.a...)
	}
	return g
}

// aim returns the point at which the deviance would be least if it were quadratic, among
// those whose Σ are covariances. Projecting onto those is what lets a spread be exactly zero.
func (c *chart) aim(gradient []float64) []float64 {
	x, inverse, bound := c.at, c.hessian.inverseRoot(1e-12).outer(), math.Sqrt(dot(c.hessian.a, c.hessian.a))
	to := slices.Clone(x)
	for i := range to {
		to[i] -= dot(inverse.row(i), gradient)
	}
	if c.roots || !c.project(to) {
		return to
	}
	// Nesterov's descent, which loses its momentum whenever that leads uphill.
	copy(to, x)
	ahead, run := slices.Clone(x), 0.0
	for range 1000 {
		next, step := slices.Clone(ahead), difference(ahead, x)
		for i := range next {
			next[i] -= (gradient[i] + dot(c.hessian.row(i), step)) / bound
		}
		c.project(next)
		descent, moved := difference(next, ahead), difference(next, to)
		if to, run = next, run+1; dot(descent, descent) <= 1e-10*dot(step, step) {
			break
		} else if dot(descent, moved) < 0 {
			run = 0
		}
		copy(ahead, to)
		axpy(ahead, run/(run+3), moved)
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
