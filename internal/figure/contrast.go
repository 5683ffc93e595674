package figure

import (
	"cmp"
	"errors"
	"fmt"
	"image/color"
	"math"
	"slices"

	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/internal/canvas"
	"github.com/blr-go/blr/internal/chart"
	"github.com/blr-go/blr/internal/engine"
	"github.com/blr-go/blr/internal/report"
	"github.com/blr-go/blr/internal/scene"
)

// mostHills is how many levels a panel has room for.
const mostHills = 20

// A hill is the distribution of one level's mean, or of an expression.
type hill struct {
	name, aside string
	formula.Estimate
	quantile func(p float64) float64
	colour   color.NRGBA
}

// contrast draws a panel for each group, with a hill for each level.
func (p *Plot) contrast() (*chart.Page, error) {
	var panels []chart.Panel
	var rows int64
	var lack error
	var c *formula.Contrast
	limits, tallest := chart.Empty(), 0
	p.Asked.Level = p.Level
	for _, t := range p.tracks {
		own, err := (*formula.Fit)(p.model).Contrast(p.What, p.Asked, t.group...)
		if _, ok := errors.AsType[engine.LackError](err); ok {
			lack = err
			continue
		} else if err != nil {
			return nil, err
		}
		c = own
		hills := hillsOf(c)
		panel := hillPanel(hills, c)
		if panel.Title = t.title(); c.AllLevels > len(hills) {
			panel.Note = fmt.Sprintf("the best %d of %d levels", len(hills), c.AllLevels)
		}
		panels, rows, tallest, limits = append(panels, panel), rows+c.Rows, max(tallest, len(hills)), limits.With(panel.X.Min, panel.X.Max)
	}
	if c == nil {
		return nil, lack
	}
	for i := range panels {
		panels[i].X.Range = limits.Padded(scene.Padding)
	}
	page := p.newPage("After " + counted(rows, "row"))
	height := 90 + max(24, min(300/float64(tallest*min(len(panels), 2)), 200))*float64(tallest)
	page.Panels, page.Columns, page.Cell = panels, (len(panels)+3)/4, canvas.Point{X: 900, Y: math.Round(height)}
	page.Legend = []chart.Key{chart.FillKey(percent(p.Level)+" interval", chart.Faded(blue, hillOpacity))}
	if slices.ContainsFunc(c.Levels, func(m formula.AdjustedMean) bool { return m.PBest > 0 }) {
		page.Legend = append(page.Legend, chart.FillKey("likeliest to be "+map[bool]string{false: "highest", true: "lowest"}[c.LowerIsBetter], chart.Faded(vermilion, hillOpacity)))
	}
	return page, nil
}

// hillsOf returns those of a contrast, from the top down.
func hillsOf(c *formula.Contrast) (hills []hill) {
	describe := func(e formula.Estimate, label string, p formula.Float) string {
		if !finite(float64(e.StdError)) {
			return "not determined"
		}
		text := withInterval(float64(e.Estimate), float64(e.Lower), float64(e.Upper))
		if finite(float64(p)) {
			text += "   " + label + " " + report.Probability(p).String()
		}
		return text
	}
	if x := c.Expression; x != nil {
		return []hill{{"", describe(x.Estimate, "P(> 0)", x.PPositive), x.Estimate, x.Quantile, blue}}
	}
	levels := slices.Clone(c.Levels)
	if len(levels) > mostHills {
		slices.SortStableFunc(levels, func(a, b formula.AdjustedMean) int {
			if c.LowerIsBetter {
				return cmp.Compare(-b.Estimate.Estimate, -a.Estimate.Estimate)
			}
			return cmp.Compare(b.Estimate.Estimate, a.Estimate.Estimate)
		})
		levels = levels[:mostHills]
	}
	likeliest := slices.MaxFunc(c.Levels, func(a, b formula.AdjustedMean) int { return cmp.Compare(a.PBest, b.PBest) }).PBest
	for _, m := range levels {
		r := hill{m.Level, describe(m.Estimate, "P(best)", m.PBest), m.Estimate, m.Quantile, blue}
		if m.PBest == likeliest {
			r.colour = vermilion
		}
		hills = append(hills, r)
	}
	return hills
}

func hillPanel(hills []hill, c *formula.Contrast) chart.Panel {
	slices.Reverse(hills) // the axis counts from the bottom
	panel := chart.Panel{
		X: chart.Axis{Label: c.Scale + ", adjusted", Range: chart.Empty()},
		Y: chart.Axis{Label: c.Category, Range: Range{Min: -0.15, Max: float64(len(hills))}},
	}
	if c.Expression != nil {
		panel.X.Label, panel.X.Range = c.Expression.Text, Range{}
	}
	tallest, outlines := 0.0, make([][2][]float64, len(hills))
	for i, r := range hills {
		panel.Y.Names, panel.Asides = append(panel.Y.Names, r.name), append(panel.Asides, r.aside)
		if finite(float64(r.StdError)) {
			// Tails may be very long, so the axis reaches a fixed share beyond the interval.
			const beyond = 0.75
			x, lower, upper := float64(r.Estimate.Estimate), float64(r.Lower), float64(r.Upper)
			panel.X.Range = panel.X.With(max(r.quantile(1e-4), lower-beyond*(x-lower)), min(r.quantile(1-1e-4), upper+beyond*(upper-x)))
			outlines[i][0], outlines[i][1] = r.outline(1e-5)
			tallest = max(tallest, slices.Max(append(outlines[i][1], 0)))
		}
	}
	panel.Draw = func(a *chart.Area) {
		if c.Expression != nil {
			a.Vertical(0, zeroLine)
		}
		for i, r := range hills {
			if !finite(float64(r.StdError)) {
				continue
			}
			// One scale of height serves all, unless it would flatten a hill out of sight.
			const room, mostTimes = 0.88, 4
			unit := min(tallest, mostTimes*slices.Max(append(outlines[i][1], 0)))
			raised := func(densities []float64) []float64 {
				return each(densities, func(d float64) float64 { return float64(i) + room*d/unit })
			}
			xs, densities := r.outline((1 - c.Level) / 2)
			a.Band(xs, slices.Repeat([]float64{float64(i)}, len(xs)), raised(densities), chart.Faded(r.colour, hillOpacity))
			a.Line(outlines[i][0], raised(outlines[i][1]), chart.Stroke{Color: r.colour, Width: 1.8})
			a.Dots([]float64{float64(r.Estimate.Estimate)}, []float64{float64(i)}, 3.4, r.colour)
		}
	}
	return panel
}

const hillOpacity = 0.3

// outline returns the density between two tails of a size, from how fast the quantiles rise.
func (r hill) outline(tail float64) (xs, densities []float64) {
	const points = 200
	for k := range points + 1 {
		p := 1 / (1 + math.Pow(tail/(1-tail), 2*float64(k)/points-1)) // even in log odds
		h := 1e-3 * p * (1 - p)
		if x, density := r.quantile(p), 2*h/(r.quantile(p+h)-r.quantile(p-h)); finite(x) && finite(density) {
			xs, densities = append(xs, x), append(densities, density)
		}
	}
	return xs, densities
}
