package formula

import (
	"fmt"
	"math"
	"slices"
	"sort"

	"gonum.org/v1/gonum/floats"
)

const (
	maxPower        = 30
	maxSplineDegree = 10
)

// A series is one column of the design, for the rows of a batch.
type series struct {
	values []float64 // nil means ones
	low    []float64 // what rounding took from values, where that is known
}

// A basis turns one number into several columns. A missing number stays
// missing in at least one of them.
type basis struct {
	names  []string
	powers bool // its columns are x, x², …, each in a unit of its own
	expand func(s *scope, x []float64) []series
}

// bases makes each basis from its call.
var bases map[string]func(call *node) (*arguments, basis)

func init() { // not an initialiser, since checking a call's arguments refers to bases
	bases = map[string]func(*node) (*arguments, basis){
		"poly":    polynomial,
		"bs":      spline,
		"fourier": fourier,
		"gauss":   bumps(func(z float64) float64 { return math.Exp(-z * z / 2) }),
		"sigmoid": bumps(func(z float64) float64 { return 1 / (1 + math.Exp(-z)) }),
	}
}

func polynomial(call *node) (*arguments, basis) {
	a := matchArguments(call, "poly(x, degree)", "x", "degree", "raw")
	degree := a.whole("degree", 1, maxPower)
	if a.number("raw", 1) == 0 {
		a.fail(a.given["raw"], "orthogonal polynomials need a first pass, and blr reads each row once: poly(x, k) gives raw powers, with the same predictions")
	}
	b := basis{powers: true, expand: func(s *scope, x []float64) []series { return powers(s, x, degree) }}
	for k := 1; k <= degree && a.err == nil; k++ {
		b.names = append(b.names, powerName(a.given["x"], k))
	}
	return a, b
}

func powerName(x *node, k int) string {
	switch {
	case k == 1:
		return x.label()
	case x.kind == nodeOperator:
		return fmt.Sprintf("(%s)^%d", x, k)
	}
	return fmt.Sprintf("%s^%d", x.label(), k)
}

// powers returns x, x², … in double-double. Powers are so nearly collinear
// that rounding them to float64 can cost a fit half its digits.
func powers(s *scope, x []float64, degree int) []series {
	out := []series{{values: x}}
	for k := 1; k < degree; k++ {
		last, next := out[k-1], series{s.memory.floats.take(s.n), s.memory.floats.take(s.n)}
		for i, v := range x {
			high := float64(last.values[i] * v)
			low := math.FMA(last.values[i], v, -high)
			if last.low != nil {
				low += last.low[i] * v
			}
			next.values[i] = high + low
			next.low[i] = low - (next.values[i] - high)
		}
		out = append(out, next)
	}
	return out
}

// bumps makes a basis of copies of one curve, each moved to a centre.
func bumps(curve func(z float64) float64) func(*node) (*arguments, basis) {
	return func(call *node) (*arguments, basis) {
		usage := fmt.Sprintf("%[1]s(x, n, from, to) or %[1]s(x, knots = c(…))", call.text)
		a := matchArguments(call, usage, "x", "n", "from", "to", "width", "knots")
		var centres []float64
		if a.has("knots") {
			if centres = a.rising("knots"); a.has("n") || a.has("from") || a.has("to") {
				a.fail(nil, "write either %s", usage)
			}
		} else {
			from, to := a.interval()
			centres = floats.Span(make([]float64, a.whole("n", 2, MaxWeights)), from, to)
		}
		if len(centres) == 1 {
			a.require("width")
		}
		spacing := (centres[len(centres)-1] - centres[0]) / float64(len(centres)-1)
		width := a.positive("width", spacing)
		return a, basis{names: numbered(call, len(centres)), expand: func(s *scope, x []float64) []series {
			out := make([]series, len(centres))
			for j, centre := range centres {
				out[j].values = s.apply(func(v float64) float64 { return curve((v - centre) / width) }, x)
			}
			return out
		}}
	}
}

func numbered(call *node, n int) []string {
	names, label := make([]string, n), call.String()
	for j := range names {
		names[j] = fmt.Sprintf("%s[%d]", label, j+1)
	}
	return names
}

func fourier(call *node) (*arguments, basis) {
	a := matchArguments(call, "fourier(x, n, period)", "x", "n", "period")
	n := a.whole("n", 1, MaxWeights/2)
	a.require("period")
	period := a.positive("period", 1)
	var names []string
	for k := 1; k <= n && a.err == nil; k++ {
		angle := fmt.Sprintf("(%dπ·%s/%v)", 2*k, bracketed(a.given["x"]), period)
		names = append(names, "sin"+angle, "cos"+angle)
	}
	return a, basis{names: names, expand: func(s *scope, x []float64) []series {
		phase := s.apply(func(v float64) float64 { return math.Mod(v, period) }, x)
		var out []series
		for k := 1; k <= n; k++ {
			sin, cos := s.memory.floats.take(s.n), s.memory.floats.take(s.n)
			for i, p := range phase {
				sin[i], cos[i] = sincosTurns(float64(k) * p / period)
			}
			out = append(out, series{values: sin}, series{values: cos})
		}
		return out
	}}
}

func bracketed(x *node) string {
	if x.kind == nodeOperator {
		return "(" + x.String() + ")"
	}
	return x.label()
}

// sincosTurns is exact at quarter turns. A wave sampled only at its zeros is
// then a column of zeros, and not rounding noise to be fitted.
func sincosTurns(turns float64) (sin, cos float64) {
	quarters := math.Round(4 * turns)
	sin, cos = math.Sincos(2 * math.Pi * (turns - quarters/4))
	for range int(quarters) & 3 {
		sin, cos = cos, -sin
	}
	return sin, cos
}

// spline is R's bs with stated boundaries. Given df, its knots are evenly
// spaced, where R would put them at quantiles.
func spline(call *node) (*arguments, basis) {
	a := matchArguments(call, "bs(x, df, from, to) or bs(x, knots = c(…), from = a, to = b)",
		"x", "df", "from", "to", "degree", "knots", "intercept", "Boundary.knots")
	if ends := a.given["Boundary.knots"]; ends != nil && ends.kind == nodeCall && len(ends.args) == 2 {
		a.given["from"], a.given["to"] = ends.args[0], ends.args[1]
	}
	from, to := a.interval()
	degree, dropped := 3, 1 // the splines sum to one, so the intercept stands for the first
	if a.has("degree") {
		degree = a.whole("degree", 1, maxSplineDegree)
	}
	if a.number("intercept", 0) != 0 {
		dropped = 0
	}
	var inner []float64
	if a.has("knots") {
		if inner = a.rising("knots"); inner[0] <= from || inner[len(inner)-1] >= to || a.has("df") {
			a.fail(a.given["knots"], "knots take the place of df, and must lie between from and to")
		}
	} else {
		least := degree + 1 - dropped
		even := floats.Span(make([]float64, a.whole("df", least, MaxWeights)-least+2), from, to)
		inner = even[1 : len(even)-1]
	}
	knots := slices.Concat(slices.Repeat([]float64{from}, degree+1), inner, slices.Repeat([]float64{to}, degree+1))
	count := len(inner) + degree + 1
	return a, basis{names: numbered(call, count-dropped), expand: func(s *scope, x []float64) []series {
		out := make([]series, count)
		for j := range out {
			out[j].values = s.memory.filled(s.n, 0)
		}
		heights := make([]float64, degree+1)
		for i, v := range x {
			first := sort.SearchFloat64s(inner, v)
			splineHeights(heights, knots[first:], v)
			for k, height := range heights {
				out[first+k].values[i] = height
			}
		}
		return out[dropped:]
	}}
}

// splineHeights computes, by the Cox–de Boor recurrence, the degree+1 splines
// that are not zero between knots[degree] and knots[degree+1]. For an x outside
// that span it continues their polynomials.
func splineHeights(heights, knots []float64, x float64) {
	degree := len(heights) - 1
	heights[0] = 1
	for order := 1; order <= degree; order++ {
		carried := 0.0
		for k := range order {
			left, right := knots[degree+1+k-order], knots[degree+1+k]
			share := heights[k] / (right - left)
			heights[k] = carried + (right-x)*share
			carried = (x - left) * share
		}
		heights[order] = carried
	}
}
