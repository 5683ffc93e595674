package figure

import (
	"image/color"
	"math"
	"slices"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/internal/figure/chart"
	"gonum.org/v1/gonum/floats"
)

// A density is a moment's belief about one or two weights, the others
// integrated out: a Student-t, whose contours are ellipses.
type density struct {
	places      []int      // of the weights among the moment's
	margins     []blr.Dist // nil while any is undetermined
	correlation float64
}

func (m *moment) density(names []string) density {
	d := density{places: each(names, func(name string) int { return slices.Index(m.Names, name) })}
	if !slices.Contains(d.places, -1) {
		d.margins, d.correlation = Joint(m.Posterior, m.track.final.Posterior, d.places)
	}
	return d
}

// Radius returns the Mahalanobis distance within which a Student-t in two
// dimensions has the given mass.
func Radius(mass, df float64) float64 {
	if math.IsInf(df, 1) {
		return math.Sqrt(-2 * math.Log1p(-mass))
	}
	const wholePanel = 1e6
	return min(math.Sqrt(df*math.Expm1(-2*math.Log1p(-mass)/df)), wholePanel)
}

// ellipse returns the closed contour that holds a mass, with enough corners to
// look smooth in an area.
func (d density) ellipse(a *chart.Area, mass float64) (xs, ys []float64) {
	x, y := d.margins[0], d.margins[1]
	r := Radius(mass, x.DF)
	size := r * max(x.Scale/a.X.Span(), y.Scale/a.Y.Span()) // in panels
	corners := 4 * int(max(12, min(50*math.Sqrt(size), 1000)))
	for i := range corners + 1 {
		sin, cos := math.Sincos(2 * math.Pi * float64(i) / float64(corners))
		xs = append(xs, x.Loc+r*x.Scale*cos)
		ys = append(ys, y.Loc+r*y.Scale*(d.correlation*cos+math.Sqrt(1-d.correlation*d.correlation)*sin))
	}
	return xs, ys
}

func (d density) draw(a *chart.Area) {
	switch len(d.margins) {
	case 0:
		a.Say(undetermined)
	case 1:
		drawBell(a, d.margins[0], densityShades)
	default:
		for i, mass := range Masses {
			xs, ys := d.ellipse(a, mass)
			a.Polygon(xs, ys, densityShades[i])
			// Strongly correlated weights would otherwise be too thin to see.
			a.Line(xs, ys, chart.Stroke{Color: densityShades[min(i+1, len(Masses)-1)], Width: 0.7})
		}
		if x, y := d.margins[0], d.margins[1]; x.Scale < a.X.Span()/1000 && y.Scale < a.Y.Span()/1000 {
			a.Dots([]float64{x.Loc}, []float64{y.Loc}, 1.5, densityShades[len(Masses)-1])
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
	for i, mass := range Masses {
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

// mark marks the place of a vector of weights.
func mark(a *chart.Area, weights []float64, places []int, m chart.Marker, c color.NRGBA) {
	y := a.Y.At(0.05)
	if len(places) == 2 {
		y = weights[places[1]]
	}
	a.Mark(weights[places[0]], y, m, c)
}

// A likelihood is what one row says of one or two weights: that slopes·w is
// about its Loc. The Scale is NaN while the noise is undetermined.
type likelihood struct {
	slopes []float64
	blr.Dist
}

func (l likelihood) draw(a *chart.Area) {
	switch {
	case math.IsInf(l.Scale, 0):
		a.Say(undetermined + ": it depends on the other weights")
		return
	case floats.Norm(l.slopes, 1) == 0:
		a.Say("this row says nothing about these weights")
		return
	case math.IsNaN(l.Scale):
		a.Say("the noise is " + undetermined)
	case len(l.slopes) == 1:
		drawBell(a, blr.Dist{Loc: l.Loc / l.slopes[0], Scale: l.Scale / math.Abs(l.slopes[0]), DF: l.DF}, likelihoodShades)
		return
	default:
		for i, mass := range Masses {
			lower, upper := l.Interval(mass)
			xs, ys := l.ridge(a, lower)
			backX, backY := l.ridge(a, upper)
			a.Polygon(append(xs, backX[1], backX[0]), append(ys, backY[1], backY[0]), likelihoodShades[i])
		}
	}
	xs, ys := l.ridge(a, l.Loc)
	a.Line(xs, ys, chart.Stroke{Color: likelihoodShades[len(Masses)-1], Width: 1.2})
}

// ridge returns the ends of the line on which slopes·w has a value, from one
// side of an area to the other.
func (l likelihood) ridge(a *chart.Area, value float64) (xs, ys []float64) {
	across, up := l.slopes[0], 0.0
	if len(l.slopes) == 2 {
		up = l.slopes[1]
	}
	if math.Abs(across*a.X.Span()) > math.Abs(up*a.Y.Span()) {
		ys = []float64{a.Y.Min, a.Y.Max}
		return each(ys, func(y float64) float64 { return (value - up*y) / across }), ys
	}
	xs = []float64{a.X.Min, a.X.Max}
	return xs, each(xs, func(x float64) float64 { return (value - across*x) / up })
}
