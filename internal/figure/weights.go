package figure

import (
	"cmp"
	"fmt"
	"image/color"
	"math"
	"slices"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/internal/figure/canvas"
	"github.com/blr-go/blr/internal/figure/chart"
)

// A bar is one weight of one group.
type bar struct {
	name, group string
	blr.Dist
	truth  float64 // NaN if unknown
	colour color.NRGBA
}

// bars returns the chosen weights, with those of one name together.
func (p *Plot) bars() ([]bar, error) {
	var bars []bar
	order := map[string]int{}
	for i, t := range p.tracks {
		names, err := t.chosenWeights()
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			order[name] = cmp.Or(order[name], len(order)+1)
			bars = append(bars, bar{name, t.title(), t.final.weight(name), t.trueWeight(name), seriesColours[i%len(seriesColours)]})
		}
	}
	if len(bars) > maxWeightRows {
		return nil, fmt.Errorf("the chart would have %d intervals, and the limit is %d: pick weights with --show", len(bars), maxWeightRows)
	}
	slices.SortStableFunc(bars, func(a, b bar) int { return order[a.name] - order[b.name] })
	return bars, nil
}

func (t *track) trueWeight(name string) float64 {
	if t.plot.Truth == nil {
		return math.NaN()
	}
	return t.plot.Truth[slices.Index(t.final.Names, name)]
}

// describe gives the estimate and its interval, with digits enough to tell them apart.
func (b bar) describe(level float64) string {
	if !b.Bounded() {
		return "not determined"
	}
	lower, upper := b.Interval(level)
	number := func(x float64) string {
		const least, most = 3, 8
		return chart.Number(x, int(max(least, min(2+math.Log10((math.Abs(x)+math.SmallestNonzeroFloat64)/(upper-lower)), most))))
	}
	return fmt.Sprintf("%s  (%s to %s)", number(b.Loc), number(lower), number(upper))
}

// scales returns each weight's unit on the chart, and the limits in those
// units. Weights of very different sizes each get their own, and share only zero.
func scales(bars []bar, level float64) (units map[string]float64, limits Range) {
	const leastShare = 0.03 // of the axis, for the weight of middling size
	units, limits = map[string]float64{}, Range{}
	for _, b := range bars {
		own := Range{}.With(reach(b.Dist, level)).With(b.truth)
		units[b.name] = max(units[b.name], -own.Min, own.Max)
		limits = limits.With(own.Min, own.Max)
	}
	var sizes []float64
	for _, size := range units {
		if size > 0 {
			sizes = append(sizes, size)
		}
	}
	if slices.Sort(sizes); len(sizes) == 0 || sizes[(len(sizes)-1)/2] >= leastShare*limits.Span() {
		return nil, limits.Padded(axisPadding)
	}
	return units, Range{Min: -1, Max: 1}.Padded(axisPadding)
}

func (p *Plot) weights() (*chart.Page, error) {
	bars, err := p.bars()
	if err != nil {
		return nil, err
	}
	slices.Reverse(bars) // the axis counts from the bottom
	units, limits := scales(bars, p.Level)
	panel := chart.Panel{
		X: chart.Axis{Label: "weight", Range: cmp.Or(p.XLim, limits)},
		Y: chart.Axis{Range: Range{Min: -0.6, Max: float64(len(bars)) - 0.4}},
	}
	if p.XLim != (Range{}) {
		units = nil
	} else if units != nil {
		panel.X.Label, panel.X.Names = "each weight on its own scale", []string{"0"}
	}
	for i, b := range bars {
		if i+1 < len(bars) && bars[i+1].name == b.name {
			b.name = ""
		}
		panel.Y.Names = append(panel.Y.Names, b.name)
		panel.Asides = append(panel.Asides, b.describe(p.Level))
	}
	const inner = 0.5
	thin, thick := chart.Stroke{Color: blue, Width: 1.6}, chart.Stroke{Color: blue, Width: 5}
	panel.Draw = func(a *chart.Area) {
		a.Vertical(0, zeroLine)
		for i, b := range bars {
			y, unit := float64(i), cmp.Or(units[b.name], 1)
			if a.Mark(b.truth/unit, y, chart.Plus, chart.Ink); !b.Bounded() {
				continue
			}
			for _, part := range [][2]float64{{p.Level, thin.Width}, {inner, thick.Width}} {
				lower, upper := b.Interval(part[0])
				a.Line([]float64{lower / unit, upper / unit}, []float64{y, y}, chart.Stroke{Color: b.colour, Width: part[1]})
			}
			a.Dots([]float64{b.Loc / unit}, []float64{y}, 4, b.colour)
			a.Dots([]float64{b.Loc / unit}, []float64{y}, 2, chart.White)
		}
	}

	var rows int64
	legend := []chart.Key{chart.LineKey(percent(inner)+" interval", thick), chart.LineKey(percent(p.Level)+" interval", thin)}
	if p.Truth != nil {
		legend = append(legend, chart.MarkKey("true weight", chart.Plus, chart.Ink))
	}
	for i, t := range p.tracks {
		if rows += t.final.learned(); len(p.tracks) > len(seriesColours) {
			continue
		} else if len(p.tracks) > 1 {
			legend = append(legend, chart.DotKey(t.title(), seriesColours[i]))
		}
	}
	for i := 0; len(p.tracks) > len(seriesColours) && i < len(bars); i++ {
		panel.Y.Names[i] = bars[i].name + ", " + bars[i].group // colours repeat, so they cannot name the groups
	}
	page, err := p.newPage("After " + counted(rows, "row"))
	if err != nil {
		return nil, err
	}
	rowHeight := max(16, min(300/float64(len(bars)), 44))
	page.Panels, page.Legend, page.Columns, page.Cell = []chart.Panel{panel}, legend, 1, canvas.Point{X: 900, Y: math.Round(90 + rowHeight*float64(len(bars)))}
	return page, nil
}
