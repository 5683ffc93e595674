package contrast

import (
	"math"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/internal/student"
)

// A Pair is the beliefs about two numbers a and b, and about D = a − b. Their three scales
// give their correlation.
type Pair struct{ A, B, D blr.Dist }

func (p Pair) bounded() bool { return p.A.Bounded() && p.B.Bounded() && p.D.Bounded() }

// correlation returns that of b with D.
func (p Pair) correlation() float64 {
	if p.B.Scale == 0 || p.D.Scale == 0 {
		return 0
	}
	a, b, d := p.A.Scale, p.B.Scale, p.D.Scale
	return max(-1, min(1, ((a-b)/d*(a+b)/b-d/b)/2))
}

// Difference estimates g(a) − g(b). Its interval excludes zero just when that of D does.
func (p Pair) Difference(g *Curve, level float64) Estimate {
	if g == nil {
		return g.Of(p.D, level)
	}
	e := Estimate{g.At(p.A.Loc) - g.At(p.B.Loc), math.Inf(1), math.Inf(-1), math.Inf(1)}
	if !p.bounded() {
		return e
	}
	byD, byB := g.slope(p.A)*p.D.Scale, (g.slope(p.A)-g.slope(p.B))*p.B.Scale
	e.StdError = math.Sqrt(max(0, byD*byD+2*p.correlation()*byD*byB+byB*byB))
	below := p.below(g, level)
	e.Lower, e.Upper = interval(func(t float64) float64 { return below(1, t) }, e.Value, e.StdError, level)
	return e
}

// Lift estimates (g(a) − g(b))/|g(b)|, and leaves out the StdError. The interval is Fieller's: the
// lifts L for which zero is within the interval of g(a) − g(b) − L·|g(b)|. So it is lopsided as a
// ratio is, and it is unbounded if g(b) may be zero.
func (p Pair) Lift(g *Curve, level float64) Estimate {
	base := g.Of(p.B, level)
	size := math.Abs(base.Value)
	e := Estimate{(g.At(p.A.Loc) - base.Value) / size, math.NaN(), math.Inf(-1), math.Inf(1)}
	if size == 0 {
		e.Value = math.NaN()
	}
	if !p.bounded() || !(base.Lower > 0 || base.Upper < 0) {
		return e
	}
	sign := math.Copysign(1, base.Value)
	if g != nil {
		below := p.below(g, level)
		e.Lower, e.Upper = interval(func(lift float64) float64 { return below(1+sign*lift, 0) }, e.Value, g.slope(p.A)*p.D.Scale/size, level)
		return e
	}
	// The ends solve (lift − L)² = d² − 2ρdbL + b²L², for the half-widths d and b in units of the base.
	lower, upper := p.D.Interval(level)
	lift, d, b, ρ := p.D.Loc/size, (upper-lower)/2/size, (base.Upper-base.Lower)/2/size, sign*p.correlation()
	root := math.Sqrt(square(d-ρ*b*lift) + (1-ρ*ρ)*b*b*(lift*lift-d*d))
	return Estimate{lift, math.NaN(), (lift - ρ*d*b - root) / (1 - b*b), (lift - ρ*d*b + root) / (1 - b*b)}
}

// below returns the function P(g(a) ≤ r·g(b) + t). Given b that is a tail of a Student-t, and the
// trapezoid rule integrates over b, on the scale of a normal with the same quantiles.
func (p Pair) below(g *Curve, level float64) func(r, t float64) float64 {
	const reach, mostNodes = 6.5, 4000
	type node struct {
		weight, gb float64
		a          blr.Dist
	}
	ν, ρ := p.D.DF, p.correlation()
	scale := p.B.Scale * student.Central(level, p.B.DF) / student.Central(level, ν) // b takes the tails of D, and keeps its interval
	left := p.D.Scale * math.Sqrt(1-ρ*ρ)
	// The tail turns from 0 to 1 over about this much of b's scale, which the step must resolve.
	turn := left / (p.D.Scale + scale*math.Abs(g.slope(p.B)/g.slope(p.A)-1) + scale*math.Abs(g.slope(p.A)/g.slope(p.B)-1))
	if !(turn > 0) {
		turn = 0
	}
	step, total := max(2*reach/mostNodes, min(0.25, turn/3)), 0.0
	var nodes []node
	for k := -math.Floor(reach / step); k*step <= reach; k++ {
		u := k * step
		z, widening := u, 1.0
		if !math.IsInf(ν, 1) {
			z = math.Copysign(student.InverseTail(math.Erfc(math.Abs(u)/math.Sqrt2)/2, ν), u)
			widening = math.Sqrt((ν + z*z) / (ν + 1))
		}
		b := p.B.Loc + scale*z
		nodes = append(nodes, node{math.Exp(-u * u / 2), g.From(b), blr.Dist{Loc: b + p.D.Loc + ρ*p.D.Scale*z, Scale: left * widening, DF: ν + 1}})
		total += math.Exp(-u * u / 2)
	}
	return func(r, t float64) (sum float64) {
		for _, n := range nodes {
			if tail := n.a.CDF(g.To(r*n.gb + t)); !math.IsNaN(tail) {
				sum += n.weight * tail
			}
		}
		return sum / total
	}
}

// interval returns the central one of a distribution, given a point within it and about its spread.
func interval(cdf func(float64) float64, centre, spread, level float64) (lower, upper float64) {
	if spread == 0 {
		return centre, centre
	}
	return quantile(cdf, (1-level)/2, centre, spread), quantile(cdf, (1+level)/2, centre, spread)
}

// quantile brackets the root, and closes in on it by the Illinois method.
func quantile(cdf func(float64) float64, p, start, spread float64) float64 {
	x, fx := start, cdf(start)-p
	y, fy := x, fx
	for step := math.Copysign(2*spread, -fx); fx*fy > 0; step *= max(2, math.Abs(step)/spread) {
		if x, fx, y = y, fy, y+step; math.IsInf(y, 0) {
			return y
		}
		fy = cdf(y) - p
	}
	for i := 0; i < 300 && math.Abs(fy) > 1e-11*min(p, 1-p) && math.Abs(y-x) > 1e-13*math.Abs(y); i++ {
		z := y - fy*(y-x)/(fy-fx)
		if i > 12 && i%2 == 0 { // the distribution is far from straight here
			z = x/2 + y/2
		}
		if fz := cdf(z) - p; fz*fy < 0 {
			x, fx, y, fy = y, fy, z, fz
		} else {
			fx, y, fy = fx/2, z, fz
		}
	}
	return y
}
