package figure

import (
	"cmp"
	"fmt"
	"image/color"
	"math"
	"regexp"
	"slices"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/internal/canvas"
	"github.com/blr-go/blr/internal/chart"
	"github.com/blr-go/blr/internal/scene"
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
			bars = append(bars, bar{name, t.title(), t.final.Weight(name), t.trueWeight(name), seriesColours[i%len(seriesColours)]})
		}
	}
	if len(bars) > maxWeightRows {
		return nil, fmt.Errorf("the chart would have %d intervals, and the limit is %d: pick weights with Options.Show", len(bars), maxWeightRows)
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
	return withInterval(b.Loc, lower, upper)
}

func withInterval(estimate, lower, upper float64) string {
	number := func(x float64) string {
		const least, most = 3, 8
		return chart.Number(x, int(max(least, min(2+math.Log10((math.Abs(x)+math.SmallestNonzeroFloat64)/(upper-lower)), most))))
	}
	return fmt.Sprintf("%s  (%s to %s)", number(estimate), number(lower), number(upper))
}

var levelPart = regexp.MustCompile(`\[.*?\]`)

// term is the same for the weights that have one unit: the levels of a
// category, or the curves of a basis.
func (b bar) term() string { return levelPart.ReplaceAllString(b.name, "[]") }

// scales returns each term's unit on the chart, and the limits in those units.
// If one axis would hide a term, each gets its own, and they share only zero.
func scales(bars []bar, level float64) (units map[string]float64, limits Range) {
	const leastShare = 0.04 // of the axis, for any term
	units = map[string]float64{}
	for _, b := range bars {
		own := Range{}.With(scene.Reach(b.Dist, level)).With(b.truth)
		units[b.term()] = max(units[b.term()], -own.Min, own.Max)
		limits = limits.With(own.Min, own.Max)
	}
	for _, size := range units {
		if 0 < size && size < leastShare*limits.Span() {
			return units, Range{Min: -1, Max: 1}.Padded(scene.Padding)
		}
	}
	return nil, limits.Padded(scene.Padding)
}

// The strokes of an interval, and of its central half.
var (
	outerBar = chart.Stroke{Color: blue, Width: 1.6}
	innerBar = chart.Stroke{Color: blue, Width: 5}
)

const innerLevel = 0.5

func (b bar) draw(a *chart.Area, y, unit, level float64) {
	interval := func(level float64, s chart.Stroke) {
		lower, upper := b.Interval(level)
		s.Color = b.colour
		a.Line([]float64{lower / unit, upper / unit}, []float64{y, y}, s)
	}
	if b.Bounded() {
		interval(level, outerBar)
		if level > innerLevel {
			interval(innerLevel, innerBar)
		}
		a.Dots([]float64{b.Loc / unit}, []float64{y}, 4, b.colour)
		a.Dots([]float64{b.Loc / unit}, []float64{y}, 2, chart.White)
	}
	a.Mark(b.truth/unit, y, chart.Plus, chart.Ink)
}

func (p *Plot) weights() (*chart.Page, error) {
	bars, err := p.bars()
	if err != nil {
		return nil, err
	}
	var rows int64
	for _, t := range p.tracks {
		rows += t.final.learned()
	}
	page := p.newPage("After " + counted(rows, "row"))
	rowHeight := max(16, min(300/float64(len(bars)), 44))
	page.Panels, page.Columns, page.Cell = []chart.Panel{p.weightsPanel(bars)}, 1, canvas.Point{X: 900, Y: math.Round(90 + rowHeight*float64(len(bars)))}
	if p.Level > innerLevel {
		page.Legend = []chart.Key{chart.LineKey(percent(innerLevel)+" interval", innerBar)}
	}
	page.Legend = append(page.Legend, chart.LineKey(percent(p.Level)+" interval", outerBar))
	if p.Truth != nil {
		page.Legend = append(page.Legend, chart.MarkKey("true weight", chart.Plus, chart.Ink))
	}
	for i := 0; 1 < len(p.tracks) && len(p.tracks) <= len(seriesColours) && i < len(p.tracks); i++ {
		page.Legend = append(page.Legend, chart.DotKey(p.tracks[i].title(), seriesColours[i]))
	}
	return page, nil
}

func (p *Plot) weightsPanel(bars []bar) chart.Panel {
	slices.Reverse(bars) // the axis counts from the bottom
	units, limits := scales(bars, p.Level)
	panel := chart.Panel{
		X: chart.Axis{Label: "weight", Range: cmp.Or(p.Xlim, limits)},
		Y: chart.Axis{Range: Range{Min: -0.6, Max: float64(len(bars)) - 0.4}},
	}
	if p.Xlim != (Range{}) {
		units = nil
	} else if units != nil {
		panel.X.Label, panel.X.Names = "each term on its own scale", []string{"0"}
	}
	for i, b := range bars {
		if len(p.tracks) > len(seriesColours) { // colours repeat, so they cannot name the groups
			b.name += ", " + b.group
		} else if i+1 < len(bars) && bars[i+1].name == b.name {
			b.name = ""
		}
		panel.Y.Names, panel.Asides = append(panel.Y.Names, b.name), append(panel.Asides, b.describe(p.Level))
	}
	panel.Draw = func(a *chart.Area) {
		a.Vertical(0, zeroLine)
		for i, b := range bars {
			b.draw(a, float64(i), cmp.Or(units[b.term()], 1), p.Level)
		}
	}
	return panel
}
