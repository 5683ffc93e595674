package terms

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

// A Series is one computed column, for the rows of a batch.
type Series struct {
	Values []float64 // nil means ones
	Low    []float64 // what rounding took from Values, where that is known
}

// A basis turns one number into several columns. A missing number stays
// missing in at least one of them.
type basis struct {
	Names  []string // of its columns
	Powers bool     // they are x, x², …, each in a unit of its own
	// Centred says that R would centre the columns, which blr cannot in one pass.
	Centred bool

	expand func(s *Scope, x []float64) []Series // nil for the number itself
}

// bases makes each basis from its call.
var bases map[string]func(call *Expr) (*arguments, basis)

func init() { // not an initialiser, since checking a call's arguments refers to bases
	bases = map[string]func(*Expr) (*arguments, basis){
		"poly":    polynomial,
		"bs":      spline,
		"ns":      naturalSpline,
		"fourier": fourier,
		"gauss":   bumps(func(z float64) float64 { return math.Exp(-z * z / 2) }),
		"sigmoid": bumps(func(z float64) float64 { return 1 / (1 + math.Exp(-z)) }),
	}
}

func polynomial(call *Expr) (*arguments, basis) {
	a := matchArguments(call, "poly(x, degree)", "x", "degree", "raw")
	degree := a.whole("degree", 1, maxPower)
	if a.number("raw", 1) == 0 {
		a.fail(a.given["raw"], "orthogonal polynomials need a first pass, and blr reads each row once: poly(x, k) gives raw powers, with the same predictions")
	}
	b := basis{Powers: true, Centred: !a.has("raw"), expand: func(s *Scope, x []float64) []Series { return powers(s, x, degree) }}
	for k := 1; k <= degree && a.err == nil; k++ {
		b.Names = append(b.Names, powerName(a.given["x"], k))
	}
	return a, b
}

func powerName(x *Expr, k int) string {
	switch {
	case k == 1:
		return x.Label()
	case x.kind == exprOperator:
		return fmt.Sprintf("(%s)^%d", x, k)
	}
	return fmt.Sprintf("%s^%d", x.Label(), k)
}

// powers returns x, x², … in double-double. Powers are so nearly collinear
// that rounding them to float64 can cost a fit half its digits.
func powers(s *Scope, x []float64, degree int) []Series {
	out := []Series{{Values: x}}
	for k := 1; k < degree; k++ {
		last, next := out[k-1], Series{s.Take(s.Rows), s.Take(s.Rows)}
		for i, v := range x {
			high := float64(last.Values[i] * v)
			low := math.FMA(last.Values[i], v, -high)
			if last.Low != nil {
				low += last.Low[i] * v
			}
			next.Values[i] = high + low
			next.Low[i] = low - (next.Values[i] - high)
		}
		out = append(out, next)
	}
	return out
}

// bumps makes a basis of copies of one curve, each moved to a centre.
func bumps(curve func(z float64) float64) func(*Expr) (*arguments, basis) {
	return func(call *Expr) (*arguments, basis) {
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
		return a, basis{Names: numbered(call, len(centres)), expand: func(s *Scope, x []float64) []Series {
			out := make([]Series, len(centres))
			for j, centre := range centres {
				out[j].Values = s.Apply(func(v float64) float64 { return curve((v - centre) / width) }, x)
			}
			return out
		}}
	}
}

func numbered(call *Expr, n int) []string {
	names, label := make([]string, n), call.String()
	for j := range names {
		names[j] = fmt.Sprintf("%s[%d]", label, j+1)
	}
	return names
}

func fourier(call *Expr) (*arguments, basis) {
	a := matchArguments(call, "fourier(x, n, period)", "x", "n", "period")
	n := a.whole("n", 1, MaxWeights/2)
	a.require("period")
	period := a.positive("period", 1)
	var names []string
	for k := 1; k <= n && a.err == nil; k++ {
		angle := fmt.Sprintf("(%dπ·%s/%v)", 2*k, bracketed(a.given["x"]), period)
		names = append(names, "sin"+angle, "cos"+angle)
	}
	return a, basis{Names: names, expand: func(s *Scope, x []float64) []Series {
		phase := s.Apply(func(v float64) float64 { return math.Mod(v, period) }, x)
		var out []Series
		for k := 1; k <= n; k++ {
			sin, cos := s.Take(s.Rows), s.Take(s.Rows)
			for i, p := range phase {
				sin[i], cos[i] = sincosTurns(float64(k) * p / period)
			}
			out = append(out, Series{Values: sin}, Series{Values: cos})
		}
		return out
	}}
}

func bracketed(x *Expr) string {
	if x.kind == exprOperator {
		return "(" + x.String() + ")"
	}
	return x.Label()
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
func spline(call *Expr) (*arguments, basis) {
	a := matchArguments(call, "bs(x, df, from, to) or bs(x, knots = c(…), from = a, to = b)",
		"x", "df", "from", "to", "degree", "knots", "intercept", "Boundary.knots")
	degree, dropped := 3, a.droppedSplines()
	if a.has("degree") {
		degree = a.whole("degree", 1, maxSplineDegree)
	}
	knots, inner := a.splineKnots(degree, degree+1-dropped)
	count := len(inner) + degree + 1
	return a, basis{Names: numbered(call, count-dropped), expand: func(s *Scope, x []float64) []Series {
		out := make([]Series, count)
		for j := range out {
			out[j].Values = s.Filled(0)
		}
		heights := make([]float64, degree+1)
		for i, v := range x {
			first := sort.SearchFloat64s(inner, v)
			splineHeights(heights, knots[first:], v)
			for k, height := range heights {
				out[first+k].Values[i] = height
			}
		}
		return out[dropped:]
	}}
}

// droppedSplines is 1 unless the call asks for an intercept: the splines sum to one, so the
// model's own stands for the first.
func (a *arguments) droppedSplines() int { return int(truth(a.number("intercept", 0) == 0)) }

// splineKnots returns all of a spline's knots, and those between its boundaries. With none
// between, its df is least.
func (a *arguments) splineKnots(degree, least int) (knots, inner []float64) {
	if ends := a.given["Boundary.knots"]; ends != nil && ends.kind == exprCall && len(ends.args) == 2 {
		a.given["from"], a.given["to"] = ends.args[0], ends.args[1]
	}
	from, to := a.interval()
	if a.has("knots") {
		if inner = a.rising("knots"); inner[0] <= from || inner[len(inner)-1] >= to || a.has("df") {
			a.fail(a.given["knots"], "knots take the place of df, and must lie between from and to")
		}
	} else {
		even := floats.Span(make([]float64, a.whole("df", least, MaxWeights)-least+2), from, to)
		inner = even[1 : len(even)-1]
	}
	return slices.Concat(slices.Repeat([]float64{from}, degree+1), inner, slices.Repeat([]float64{to}, degree+1)), inner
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
