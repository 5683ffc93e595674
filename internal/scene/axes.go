package scene

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/internal/chart"
	"github.com/blr-go/blr/internal/engine"
	"gonum.org/v1/gonum/floats"
)

// Padding is the share of its length that an axis leaves free at each end.
const Padding = 0.04

// levelWidth is how much of its slot on an axis a level's lines take.
const levelWidth = 0.7

// AxisOf returns an axis with room for a range of a column of numbers or dates.
func AxisOf(name string, kind formula.Kind, r chart.Range) chart.Axis {
	a := chart.Axis{Label: name, Range: r.Padded(Padding)}
	if kind == formula.Time {
		a.Scale = chart.Dates
	}
	return a
}

func (s *Section) layOutX(all *Extents) error {
	x, chosen := s.X, s.choices.Xlim != chart.Range{}
	switch {
	case x == nil:
		s.XAxis = chart.Axis{Label: "row", Scale: chart.Counts, Range: chart.Range{Min: 0, Max: float64(all.Rows + 1)}}
	case x.Kind == formula.Text && chosen:
		return fmt.Errorf("Options.Xlim is for numbers or dates, and the horizontal axis is the category %s", x.Name)
	case x.Kind == formula.Text && len(x.Levels) > engine.MaxWeights:
		return fmt.Errorf("%s has %d levels, and an axis takes up to %d: draw levels, or pick another axis with Options.X", x.Name, len(x.Levels), engine.MaxWeights)
	case x.Kind == formula.Text:
		s.XAxis = chart.Axis{Label: x.Name, Names: x.Levels, Range: chart.Range{Min: -0.5, Max: float64(max(1, len(x.Levels))) - 0.5}}
	case all.Rows > 0:
		r := all.Of(x.Name)
		s.XAxis = AxisOf(x.Name, x.Kind, chart.Range{Min: r.Min + x.origin, Max: r.Max + x.origin})
	case finite(x.SD) || chosen:
		s.XAxis = AxisOf(x.Name, x.Kind, chart.Empty().With(x.Mean-2*x.SD, x.Mean+2*x.SD))
	default:
		return fmt.Errorf("the model alone does not tell the range of %s: name a FILE of rows, or give Options.Xlim", x.Name)
	}
	s.XAxis.Range = cmp.Or(s.choices.Xlim, s.XAxis.Range)
	return nil
}

// LayOut sets so many Xs along the XAxis, and a YAxis with room for the rows and
// for the final moment's bands among them.
func (s *Section) LayOut(places int, rows Rows, level float64) error {
	var cells []Cell
	if s.Xs = nil; s.XAxis.Names == nil {
		s.Xs = floats.Span(make([]float64, places), s.XAxis.Min, s.XAxis.Max)
		for _, x := range s.Xs {
			cells = append(cells, Cell{Number: x - s.origin()})
		}
	}
	for i, name := range s.XAxis.Names {
		s.Xs = append(s.Xs, float64(i)-levelWidth/2, float64(i)+levelWidth/2, math.NaN())
		cells = append(cells, Cell{Level: name}, Cell{Level: name}, Cell{})
	}
	s.grid = s.along(len(cells), func(i int) Cell { return cells[i] })

	xs, ys, pointsErr := s.Points(rows)
	wild, wildErr := s.Outliers(rows)
	final, err := New(s, s.Final, 0, 0)
	if err := cmp.Or(pointsErr, wildErr, err); err != nil {
		return err
	}
	limits, among := chart.Empty(), chart.Empty().With(xs...)
	for i, y := range ys {
		if !wild[i] {
			limits = limits.With(y)
		}
	}
	if len(xs) == 0 || s.XAxis.Names != nil || s.choices.Xlim != (chart.Range{}) {
		among = s.XAxis.Range
	}
	for i, x := range s.Xs {
		if among.Min <= x && x <= among.Max {
			limits = limits.With(Reach(final.Mean[i], level)).With(Reach(final.Observation[i], level))
		}
	}
	s.YAxis = s.Final.ResponseAxis(limits, Padding)
	s.YAxis.Range = cmp.Or(s.choices.Ylim, s.YAxis.Range)
	return nil
}

func (s *Section) origin() float64 {
	if s.X == nil {
		return 0
	}
	return s.X.origin
}

// Positions returns where rows are along the horizontal axis. The rows of a
// level are spread out, so that they do not hide each other.
func (s *Section) Positions(rows Rows) []float64 {
	xs, at := gaps(rows.Len), s.cellsOfX(rows)
	for i := range xs {
		if s.X == nil {
			xs[i] = float64(rows.Numbers[i])
		} else if s.X.Kind != formula.Text {
			xs[i] = at(i).Number + s.X.origin
		} else if slot := slices.Index(s.X.Levels, at(i).Level); slot >= 0 {
			// The fractions of the golden ratio's multiples fill an interval evenly.
			_, spread := math.Modf(float64(rows.Numbers[i]) * math.Phi)
			xs[i] = float64(slot) + 0.8*levelWidth*(spread-0.5)
		}
	}
	return xs
}

func (s *Section) cellsOfX(rows Rows) func(i int) Cell {
	if s.X == nil || rows.Len == 0 {
		return nil
	}
	c := column(rows.Batch, s.X.Name)
	return func(i int) Cell { return CellAt(c, i) }
}

// Points returns where rows are drawn. Each is moved by what the final moment
// expects of setting its other predictors to their held values, so it keeps its
// residual, and can be judged against the curves. Under a link the rows stay as they
// are, since a moved one would be no outcome and no count.
func (s *Section) Points(rows Rows) (xs, ys []float64, err error) {
	xs, ys = s.Positions(rows), slices.Clone(rows.Ys)
	if rows.Len == 0 || len(s.Held()) == 0 || s.Final.Family().Linked() {
		return xs, ys, nil
	}
	asRead, readErr := s.Final.predict(rows.Batch, engine.Mean)
	asHeld, heldErr := s.Final.predict(s.along(rows.Len, s.cellsOfX(rows)), engine.Mean)
	if err := cmp.Or(readErr, heldErr); err != nil {
		return nil, nil, err
	}
	for i := range ys {
		ys[i] += expected(asHeld[i]) - expected(asRead[i])
	}
	return xs, ys, nil
}

// expected takes undetermined weights to be zero, even if a prediction has no others.
func expected(d blr.Dist) float64 {
	if math.IsNaN(d.Loc) && math.IsInf(d.Scale, 1) {
		return 0
	}
	return d.Loc
}
