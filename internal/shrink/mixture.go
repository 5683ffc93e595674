package shrink

import (
	"math"

	"github.com/blr-go/blr/internal/student"
)

// A mixture of centred normals is described by a Student-t with the same central intervals.
// Moments would not do: with few rows the variance is infinite, or all in the far tail.
const (
	// MatchedLevel is that of the interval which sets the scale.
	MatchedLevel = 0.95
	innerLevel   = 0.8 // with MatchedLevel, sets the degrees of freedom
)

// halfWidth returns the half-width of the central interval, at the given level, of the
// mixture that has variance(i) at node i.
func (g *grid) halfWidth(level float64, variance func(i int) float64) float64 {
	var buffer [64]float64 // enough for the usual grid, without allocating
	inverses := buffer[:0] // 1/√(2·variance)
	least, most, mean := math.Inf(1), 0.0, 0.0
	for i, n := range g.nodes {
		sd := math.Sqrt(variance(i))
		inverses = append(inverses, 1/(math.Sqrt2*sd))
		least, most, mean = min(least, sd), max(most, sd), mean+n.prob*sd
	}
	z := student.Central(level, math.Inf(1))
	lo, hi, width := z*least, z*most, z*mean

	// Newton's method on log tail against log width, kept inside a bracket. It converges
	// quadratically, so a step of 1e-6 is the last; 50 halvings would close the bracket too.
	for i := 0; i < 50 && hi > lo*(1+1e-13); i++ {
		var tail, slope float64
		for k, n := range g.nodes {
			if x := width * inverses[k]; x < 6 { // erfc(6) is 2e-17
				tail += n.prob * math.Erfc(x)
				slope += n.prob * x * math.Exp(-x*x)
			}
		}
		if tail > 1-level {
			lo = width
		} else {
			hi = width
		}
		step := math.Log(tail/(1-level)) * tail / (slope * 2 / math.SqrtPi)
		if width *= math.Exp(step); math.Abs(step) < 1e-6 {
			break
		}
		if !(width > lo && width < hi) {
			width = math.Sqrt(lo) * math.Sqrt(hi)
		}
	}
	return width
}

// degreesOfFreedom returns those of the Student-t whose shape is the mixture's.
func (g *grid) degreesOfFreedom(variance func(i int) float64) float64 {
	target := math.Log(g.halfWidth(MatchedLevel, variance) / g.halfWidth(innerLevel, variance))
	excess := func(inverseDF float64) float64 {
		return math.Log(student.Central(MatchedLevel, 1/inverseDF)/student.Central(innerLevel, 1/inverseDF)) - target
	}
	// The secant method on 1/DF, in which excess is nearly straight with a slope of 0.55 at 0.
	x0, f0 := 0.0, excess(0)
	if f0 > -1e-14 {
		return math.Inf(1)
	}
	x1 := -f0 / 0.55
	for range 20 {
		f1 := excess(x1)
		if !(math.Abs(f1) > 1e-10) {
			break
		}
		x0, f0, x1 = x1, f1, x1-f1*(x1-x0)/(f1-f0)
	}
	return 1 / x1
}

var normalOuter = student.Central(MatchedLevel, math.Inf(1))
