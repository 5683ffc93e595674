package figure

import (
	"cmp"
	"math"
	"slices"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/internal/figure/chart"
	"gonum.org/v1/gonum/floats"
)

// A view is a section with the places at which its curves are drawn.
type view struct {
	*section
	xs    []float64 // on the axis; NaN between the levels of a category
	grid  *formula.Batch
	yAxis chart.Axis
}

// levelWidth is how much of its slot on an axis a level's rows and lines take.
const levelWidth = 0.7

func newView(s *section, places int) (*view, error) {
	v := &view{section: s}
	var values []value
	if s.xAxis.Names == nil {
		v.xs = floats.Span(make([]float64, places), s.xAxis.Min, s.xAxis.Max)
		values = each(v.xs, func(x float64) value { return value{number: x} })
	}
	for i, level := range s.xAxis.Names {
		v.xs = append(v.xs, float64(i)-levelWidth/2, float64(i)+levelWidth/2, math.NaN())
		values = append(values, value{level: level}, value{level: level}, value{})
	}
	v.grid = s.along(values)
	return v, v.layOutY()
}

// layOutY makes room for all the rows and the final band between them.
func (v *view) layOutY() error {
	t := v.track
	xs, ys, err := v.points(t.final.rows)
	if err != nil {
		return err
	}
	limits, among := chart.Empty().With(ys...), chart.Empty().With(xs...)
	if len(xs) == 0 || v.xAxis.Names != nil || t.plot.XLim != (Range{}) {
		among = v.xAxis.Range
	}
	for _, target := range []formula.Target{formula.Mean, formula.Observation} {
		dists, err := predict(t.final.fit, v.grid, target)
		if err != nil {
			return err
		}
		for i, d := range dists {
			if among.Min <= v.xs[i] && v.xs[i] <= among.Max {
				limits = limits.With(reach(d, t.plot.Level))
			}
		}
	}
	v.yAxis = chart.Axis{Label: t.plot.response(), Range: cmp.Or(t.plot.YLim, limits.Padded(axisPadding))}
	return nil
}

// reach is the interval that an axis makes room for: without the long tails
// that few degrees of freedom bring. It is NaN for an unbounded belief.
func reach(d blr.Dist, level float64) (lower, upper float64) {
	const fewest = 4
	if !d.Bounded() {
		return math.NaN(), math.NaN()
	}
	d.DF = max(d.DF, fewest)
	return d.Interval(level)
}

// predict is Fit.Predict, but leaves a gap at a row that the formula cannot
// take, as where an axis reaches below zero under a log.
func predict(fit *formula.Fit, b *formula.Batch, target formula.Target) ([]blr.Dist, error) {
	var rows formula.Rows
	if err := fit.Encode(&rows, b); err != nil {
		return nil, err
	}
	return fit.PredictRows(nil, &rows, target)
}

// band returns the centres and intervals of beliefs, with NaN for those unbounded.
func band(dists []blr.Dist, level float64) (centre, lower, upper []float64) {
	centre = slices.Repeat([]float64{math.NaN()}, len(dists))
	lower, upper = slices.Clone(centre), slices.Clone(centre)
	for i, d := range dists {
		if d.Bounded() {
			centre[i] = d.Loc
			lower[i], upper[i] = d.Interval(level)
		}
	}
	return centre, lower, upper
}

// position returns where a row is along the horizontal axis. The rows of a
// level are spread out, so that they do not hide each other.
func (s *section) position(r row) float64 {
	switch {
	case s.x == nil:
		return float64(r.n)
	case s.x.Kind != formula.Text:
		return r.values[s.x.column].number
	}
	i := slices.Index(s.x.Levels, r.values[s.x.column].level)
	if i < 0 {
		return math.NaN()
	}
	_, spread := math.Modf(float64(r.n) * math.Phi)
	return float64(i) + 0.8*levelWidth*(spread-0.5)
}

// own returns those of the rows that the section draws.
func (s *section) own(rows []row) []row {
	if s.onlyFor == nil {
		return rows
	}
	return slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return r.values[s.onlyFor.column].level != s.onlyFor.held.level })
}

// points returns where rows are drawn. Each is moved by what the final model
// expects of setting its other predictors to their held values, so it keeps
// its residual, and can be judged against the curves.
func (s *section) points(rows []row) (xs, ys []float64, err error) {
	rows = s.own(rows)
	xs, ys = each(rows, s.position), each(rows, func(r row) float64 { return r.y })
	if len(rows) == 0 || len(s.held()) == 0 {
		return xs, ys, nil
	}
	fit, values := s.track.final.fit, make([]value, len(rows))
	if s.x != nil {
		values = each(rows, func(r row) value { return r.values[s.x.column] })
	}
	asRead, readErr := predict(fit, s.asRead(rows), formula.Mean)
	asHeld, heldErr := predict(fit, s.along(values), formula.Mean)
	if err := cmp.Or(readErr, heldErr); err != nil {
		return nil, nil, err
	}
	for i := range ys {
		ys[i] += asHeld[i].Loc - asRead[i].Loc
	}
	return xs, ys, nil
}

// curves returns the curve of each vector of a moment's weights.
func (v *view) curves(m *moment, weights ...[]float64) ([][]float64, error) {
	design, offsets, err := m.Design(v.grid)
	if err != nil {
		return nil, err
	}
	return each(weights, func(w []float64) []float64 {
		ys := make([]float64, len(design))
		for i, x := range design {
			if ys[i] = math.NaN(); x != nil {
				ys[i] = floats.Dot(x, w) + offsets[i]
			}
		}
		return ys
	}), nil
}

// A sketch is what a view shows of one moment.
type sketch struct {
	*view
	mean           []blr.Dist
	sampled, truth [][]float64 // curves
	rowX, rowY     []float64
	forgotten      int // of those rows, which come first
}

func (v *view) sketch(m *moment, draws [][]float64) (*sketch, error) {
	k := &sketch{view: v}
	var errs [4]error
	k.mean, errs[0] = predict(m.fit, v.grid, formula.Mean)
	k.sampled, errs[1] = v.curves(m, draws...)
	k.rowX, k.rowY, errs[2] = v.points(m.rows)
	k.forgotten, _ = slices.BinarySearchFunc(v.own(m.rows), v.track.plot.forgotten(m.n)+1, func(r row, n int64) int { return cmp.Compare(r.n, n) })
	if truth := v.track.plot.Truth; truth != nil {
		k.truth, errs[3] = v.curves(v.track.final, truth)
	}
	for i, d := range k.mean {
		for _, curve := range k.sampled {
			if !d.Bounded() {
				curve[i] = math.NaN()
			}
		}
	}
	return k, cmp.Or(errs[:]...)
}

// draw draws the rows, the truth and the sampled curves, and says so if the
// mean is nowhere determined. among is the most rows that the figure has.
func (k *sketch) draw(a *chart.Area, among int, strokeOf func(draw int) chart.Stroke) {
	scatter(a, k.rowX[:k.forgotten], k.rowY[:k.forgotten], among, forgottenInk)
	scatter(a, k.rowX[k.forgotten:], k.rowY[k.forgotten:], among, chart.Ink)
	for i, curve := range k.sampled {
		a.Line(k.xs, curve, strokeOf(i))
	}
	for _, curve := range k.truth {
		a.Line(k.xs, curve, truthLine)
	}
	if !slices.ContainsFunc(k.mean, blr.Dist.Bounded) {
		a.Say(undetermined)
	}
}
