package figure

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/internal/figure/canvas"
	"github.com/blr-go/blr/internal/figure/chart"
)

// inView reports whether row i of a batch, a group's nth, is within a
// forecast's limits along the given column. The sample then holds only such
// rows, so narrow limits show every one.
func (p *Plot) inView(b *formula.Batch, column, i int, n int64) bool {
	if p.kind != Forecast {
		return true
	}
	x := float64(n)
	if p.X != "" {
		if c := &b.Columns[column]; c.Kind == formula.Text || c.Missing(i) {
			return false
		}
		x = b.Columns[column].Numbers[i]
	}
	return p.XLim == Range{} || p.XLim.Min <= x && x <= p.XLim.Max
}

// forecastRemark says what the predictions knew.
func (p *Plot) forecastRemark() string {
	if p.Learn {
		return "Each row is predicted from those before it"
	}
	return "The saved model predicts each row"
}

func (p *Plot) forecast() (*chart.Page, error) {
	var panels []chart.Panel
	var thinned string
	for _, t := range p.tracks {
		if len(t.sample.rows) == 0 {
			return nil, fmt.Errorf("no row%s has a place on the horizontal axis: --x must hold numbers or dates, and --xlim reach some of them", t.ofGroup())
		}
		if t.sample.offered > int64(len(t.sample.rows)) {
			thinned = "A random sample of the rows is drawn, and all are counted"
		}
		panels = append(panels, t.forecastPanel())
	}
	page, err := p.newPage(p.forecastRemark(), thinned)
	if err != nil {
		return nil, err
	}
	page.Panels, page.Columns, page.Cell = panels, 1, canvas.Point{X: 1000, Y: 390}
	if len(panels) > 1 {
		page.Cell.Y = 240
	}
	page.Legend = []chart.Key{
		chart.LineKey("prediction", meanLine), chart.FillKey(percent(p.Level)+" band", densityShades[1]),
		chart.DotKey("outcome", chart.Faded(chart.Ink, 0.7)), chart.DotKey("outcome outside its band", vermilion),
	}
	return page, nil
}

func (t *track) forecastPanel() chart.Panel {
	p, rows := t.plot, slices.Clone(t.sample.rows)
	position, axis := func(r row) float64 { return float64(r.n) }, chart.Axis{Label: "row", Scale: chart.Counts}
	if p.X != "" {
		column := find(p.columns, p.X)
		position, axis = func(r row) float64 { return r.values[column].number }, axisOf(p.X, t.extents[column].kind, Range{})
	}
	slices.SortStableFunc(rows, func(a, b row) int { return cmp.Compare(position(a), position(b)) })
	xs, ys := each(rows, position), each(rows, func(r row) float64 { return r.y })
	axis.Range = cmp.Or(p.XLim, chart.Empty().With(xs...).Padded(0.01))
	centre, lower, upper := band(each(rows, func(r row) blr.Dist { return r.forecast }), p.Level)

	// The first bands, and those of a new level, may be far wider than the rest.
	limits := chart.Empty().With(ys...)
	if ends := slices.DeleteFunc(slices.Concat(lower, upper), math.IsNaN); len(ends) > 0 {
		slices.Sort(ends)
		wild := min(len(ends)/50+2, len(ends)/2)
		limits = limits.With(ends[wild], ends[len(ends)-1-wild])
	}
	missed := slices.Clone(ys)
	for i, y := range ys {
		if y < lower[i] || y > upper[i] {
			ys[i] = math.NaN()
		} else {
			missed[i] = math.NaN()
		}
	}
	return chart.Panel{
		Title: cmp.Or(t.title(), "Forecasts"), Note: t.score.describe(),
		X: axis, Y: chart.Axis{Label: p.response(), Range: cmp.Or(p.YLim, limits.Padded(axisPadding))},
		Draw: func(a *chart.Area) {
			a.Band(xs, lower, upper, densityShades[1])
			a.Line(xs, centre, chart.Stroke{Color: blue, Width: max(0.6, min(200/float64(len(xs)), meanLine.Width))})
			scatter(a, xs, ys, len(xs), chart.Ink)
			a.Dots(xs, missed, 2.8, vermilion)
			if t.score.Scored == 0 {
				a.Say(undetermined)
			}
		},
	}
}
