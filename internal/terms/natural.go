package terms

import (
	"math"
	"slices"
	"sort"

	"gonum.org/v1/gonum/floats"
)

// naturalSpline is R's ns with stated boundaries: the cubic B-splines, in the combinations
// that do not bend at either boundary, and straight beyond. Given df, its knots are
// evenly spaced.
func naturalSpline(call *Expr) (*arguments, basis) {
	a := matchArguments(call, "ns(x, df, from, to) or ns(x, knots = c(…), Boundary.knots = c(a, b))",
		"x", "df", "from", "to", "knots", "intercept", "Boundary.knots")
	const degree = 3
	dropped := a.droppedSplines()
	knots, inner := a.splineKnots(degree, 2-dropped)
	count, from, to := len(inner)+degree+1, knots[0], knots[len(knots)-1]
	if a.err != nil {
		return a, basis{}
	}

	// Only three splines bend at a boundary, by amounts that follow from the next two knots.
	left, right := make([]float64, count), make([]float64, count)
	bends := func(dst []float64, near, far float64) {
		copy(dst, []float64{1 / near, -1/near - 1/far, 1 / far})
	}
	first, last := knots[degree+1]-from, to-knots[count-1]
	bends(left, first, knots[degree+2]-from)
	bends(right, last, to-knots[count-2])
	slices.Reverse(right)

	// R takes the columns after the second from the QR decomposition of those two.
	left, right = reflector(left[dropped:]), right[dropped:]
	reflect(left, right)
	right = reflector(right[1:])

	names := numbered(call, count-dropped-2)
	if len(names) == 1 {
		names[0] = call.String()
	}
	return a, basis{Names: names, expand: func(s *Scope, x []float64) []Series {
		out, heights := make([]Series, len(names)), make([]float64, count)
		for j := range out {
			out[j].Values = s.Take(s.Rows)
		}
		for i, v := range x {
			switch clear(heights); {
			case v < from:
				rise := degree * (v - from) / first
				heights[0], heights[1] = 1-rise, rise
			case v > to:
				rise := degree * (v - to) / last
				heights[count-2], heights[count-1] = -rise, 1+rise
			default:
				at := sort.SearchFloat64s(inner, v)
				splineHeights(heights[at:][:degree+1], knots[at:], v)
			}
			reflect(left, heights[dropped:])
			reflect(right, heights[dropped+1:])
			for j := range out {
				out[j].Values[i] = heights[dropped+2+j]
			}
		}
		return out
	}}
}

// reflector turns x into the u for which I − u·uᵀ/u₀ is Householder's reflection of x
// onto its first axis.
func reflector(x []float64) []float64 {
	length := floats.Norm(x, 2)
	if x[0] != 0 {
		length = math.Copysign(length, x[0])
	}
	floats.Scale(1/length, x)
	x[0]++
	return x
}

func reflect(u, x []float64) { floats.AddScaled(x, -floats.Dot(u, x)/u[0], u) }
