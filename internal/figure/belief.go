package figure

import (
	"image/color"
	"math"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/internal/chart"
	"github.com/blr-go/blr/internal/scene"
	"gonum.org/v1/gonum/floats"
)

// ellipse returns the closed contour that holds a mass, with enough corners to
// look smooth in an area.
func ellipse(a *chart.Area, b scene.Belief, mass float64) (xs, ys []float64) {
	x, y := b.Margins[0], b.Margins[1]
	r := scene.Radius(mass, x.DF)
	size := r * max(x.Scale/a.X.Span(), y.Scale/a.Y.Span()) // in panels
	corners := 4 * int(max(12, min(50*math.Sqrt(size), 1000)))
	for i := range corners + 1 {
		sin, cos := math.Sincos(2 * math.Pi * float64(i) / float64(corners))
		xs = append(xs, x.Loc+r*x.Scale*cos)
		ys = append(ys, y.Loc+r*y.Scale*(b.Correlation*cos+math.Sqrt(1-b.Correlation*b.Correlation)*sin))
	}
	return xs, ys
}

func drawBelief(a *chart.Area, b scene.Belief) {
	switch len(b.Margins) {
	case 0:
		a.Say(undetermined)
	case 1:
		drawBell(a, b.Margins[0], densityShades)
	default:
		for i, mass := range scene.Masses {
			xs, ys := ellipse(a, b, mass)
			a.Polygon(xs, ys, densityShades[i])
			// Strongly correlated weights would otherwise be too thin to see.
			a.Line(xs, ys, chart.Stroke{Color: densityShades[min(i+1, len(scene.Masses)-1)], Width: 0.7})
		}
		if x, y := b.Margins[0], b.Margins[1]; x.Scale < a.X.Span()/1000 && y.Scale < a.Y.Span()/1000 {
			a.Dots([]float64{x.Loc}, []float64{y.Loc}, 1.5, densityShades[len(scene.Masses)-1])
		}
	}
}

// drawBell draws the density of a single weight, with its peak at 1.
func drawBell(a *chart.Area, w blr.Dist, shades []color.NRGBA) {
	const places = 121
	curve := func(r Range) (xs, ys []float64) {
		if r = r.Within(a.X); r.Span() > 0 {
			xs = floats.Span(make([]float64, places), r.Min, r.Max)
		}
		return xs, each(xs, func(x float64) float64 { return math.Exp(w.LogProb(x) - w.LogProb(w.Loc)) })
	}
	for i, mass := range scene.Masses {
		xs, ys := curve(chart.Empty().With(w.Interval(mass)))
		a.Band(xs, make([]float64, len(xs)), ys, shades[i])
	}
	outline := chart.Stroke{Color: shades[len(shades)-1], Width: 1.4}
	if xs, ys := curve(chart.Empty().With(w.Interval(0.9999))); len(xs) > 0 {
		a.Line(xs, ys, outline)
	} else {
		a.Vertical(w.Loc, outline)
	}
}

// mark marks the place of one or two weights.
func mark(a *chart.Area, weights []float64, m chart.Marker, c color.NRGBA) {
	y := a.Y.At(0.05)
	if len(weights) == 2 {
		y = weights[1]
	}
	a.Mark(weights[0], y, m, c)
}

func drawLikelihood(a *chart.Area, l scene.Likelihood) {
	switch {
	case math.IsInf(l.Scale, 0):
		a.Say(undetermined + ": it depends on the other weights")
		return
	case floats.Norm(l.Slopes, 1) == 0:
		a.Say("this row says nothing about these weights")
		return
	case math.IsNaN(l.Scale):
		a.Say("the noise is " + undetermined)
	case len(l.Slopes) == 1:
		drawBell(a, blr.Dist{Loc: l.Loc / l.Slopes[0], Scale: l.Scale / math.Abs(l.Slopes[0]), DF: l.DF}, likelihoodShades)
		return
	default:
		for i, mass := range scene.Masses {
			lower, upper := l.Interval(mass)
			xs, ys := ridge(a, l, lower)
			backX, backY := ridge(a, l, upper)
			a.Polygon(append(xs, backX[1], backX[0]), append(ys, backY[1], backY[0]), likelihoodShades[i])
		}
	}
	xs, ys := ridge(a, l, l.Loc)
	a.Line(xs, ys, chart.Stroke{Color: likelihoodShades[len(scene.Masses)-1], Width: 1.2})
}

// ridge returns the ends of the line on which Slopes·w has a value, from one
// side of an area to the other.
func ridge(a *chart.Area, l scene.Likelihood, value float64) (xs, ys []float64) {
	across, up := l.Slopes[0], 0.0
	if len(l.Slopes) == 2 {
		up = l.Slopes[1]
	}
	if math.Abs(across*a.X.Span()) > math.Abs(up*a.Y.Span()) {
		ys = []float64{a.Y.Min, a.Y.Max}
		return each(ys, func(y float64) float64 { return (value - up*y) / across }), ys
	}
	xs = []float64{a.X.Min, a.X.Max}
	return xs, each(xs, func(x float64) float64 { return (value - across*x) / up })
}
