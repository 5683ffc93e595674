package figure

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/internal/canvas"
	"github.com/blr-go/blr/internal/chart"
	"github.com/blr-go/blr/internal/family"
	"github.com/blr-go/blr/internal/scene"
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
	return p.Xlim == Range{} || p.Xlim.Min <= x && x <= p.Xlim.Max
}

// forecastRemark says what the predictions knew.
func (p *Plot) forecastRemark() string {
	if horizon := p.model.Options().Horizon; p.Learn && horizon != "" {
		return "Each row is predicted at a horizon of " + horizon
	} else if p.Learn {
		return "Each row is predicted from those before it"
	}
	return "The saved model predicts each row"
}

func (p *Plot) forecast() (*chart.Page, error) {
	var panels []chart.Panel
	var thinned string
	for _, t := range p.tracks {
		if len(t.sample.rows) == 0 {
			return nil, fmt.Errorf("no row%s has a place on the horizontal axis: Options.X must hold numbers or dates, and Options.Xlim reach some of them", t.ofGroup())
		}
		if t.sample.offered > int64(len(t.sample.rows)) {
			thinned = "A random sample of the rows is drawn, and all are counted"
		}
		outcomes := t.forecastPanel(false)
		outcomes.Title, outcomes.Note = cmp.Or(t.title(), "Forecasts"), t.score.describe(t.score.Coverage())
		outcomes.Y = t.responseAxis(outcomes.Y.Range, 0)
		// Where predictions jump from row to row, only their errors show a drift.
		residuals := t.forecastPanel(true)
		residuals.Title, residuals.Note, residuals.Y.Label = "Errors", "outcome minus prediction", "error"
		panels = append(panels, outcomes, residuals)
	}
	var times []*Range
	for i := 0; p.X != "" && i < len(panels); i++ {
		times = append(times, &panels[i].X.Range)
	}
	p.share(times)
	p.shareY(panels, yLabel)
	page := p.newPage(p.forecastRemark(), thinned)
	page.Panels, page.Columns, page.Cell = panels, 1, canvas.Point{X: 1040, Y: 260}
	if len(p.tracks) > 1 {
		page.Columns, page.Cell = 2, canvas.Point{X: 640, Y: 240}
	}
	page.Legend = []chart.Key{
		chart.LineKey("prediction", meanLine), chart.FillKey(percent(p.Level)+" band", densityShades[1]),
		chart.DotKey("outcome", chart.Faded(chart.Ink, 0.7)), chart.DotKey("outcome outside its band", vermilion),
	}
	if slices.ContainsFunc(p.tracks, (*track).calibrated) {
		page.Legend = slices.Insert(page.Legend, 2, chart.LineKey("the textbook's "+percent(p.Level)+" band", textbookEdge))
	}
	page.Legend = append(page.Legend, p.outlierKeys()...)
	return page, nil
}

var textbookEdge = chart.Stroke{Color: chart.Faded(chart.Ink, 0.75), Width: 0.9, Dashed: true}

// calibrated reports whether any band that is drawn follows the record, and has a textbook one beside it.
func (t *track) calibrated() bool {
	return slices.ContainsFunc(t.sample.rows, func(r row) bool { return r.textbook.Bounded() })
}

// timeline returns the sampled rows in order along a forecast's axis.
func (t *track) timeline() (rows []row, xs []float64, axis chart.Axis) {
	p := t.plot
	position, axis := func(r row) float64 { return float64(r.n) }, chart.Axis{Label: "row", Scale: chart.Counts}
	if p.X != "" {
		column := scene.Find(p.columns, p.X)
		position, axis = func(r row) float64 { return r.cells[column].Number }, scene.AxisOf(p.X, t.extents.Of(p.X).Kind, Range{})
	}
	rows = slices.SortedStableFunc(slices.Values(t.sample.rows), func(a, b row) int { return cmp.Compare(position(a), position(b)) })
	xs = each(rows, position)
	axis.Range = cmp.Or(p.Xlim, chart.Empty().With(xs...).Padded(0.01))
	return rows, xs, axis
}

// forecastPanel draws the outcomes and their forecasts or, if asErrors, how far
// each is from its prediction.
func (t *track) forecastPanel(asErrors bool) chart.Panel {
	rows, xs, axis := t.timeline()
	ys := each(rows, func(r row) float64 { return r.y })
	centre, lower, upper := scene.Band(each(rows, func(r row) blr.Dist { return r.forecast }), t.plot.Level)
	_, textbookLower, textbookUpper := scene.Band(each(rows, func(r row) blr.Dist { return r.textbook }), t.plot.Level)
	for i := 0; asErrors && i < len(rows); i++ {
		own, textbook := centre[i], rows[i].textbook.Loc
		ys[i], centre[i], lower[i], upper[i] = ys[i]-own, 0*own, lower[i]-own, upper[i]-own
		textbookLower[i], textbookUpper[i] = textbookLower[i]-textbook, textbookUpper[i]-textbook
	}
	outliers := setAside(ys, each(rows, func(r row) bool {
		return t.plot.family() == family.Student && family.IsOutlier(family.Belief(r.forecast), r.y)
	}))
	bandXs, bandLower, bandUpper := xs, lower, upper
	if t.plot.family().Counts() {
		bandXs, bandLower = stepped(xs, lower)
		_, bandUpper = stepped(xs, upper)
	}

	// The first bands, and those of a new level, may be far wider than the rest.
	const mostOverhang = 0.2
	outcomes := chart.Empty().With(ys...)
	limits := outcomes.With(lower...).With(upper...).Within(outcomes.Padded(mostOverhang))
	missed := slices.Repeat([]float64{math.NaN()}, len(ys))
	for i, y := range ys {
		if y < lower[i] || y > upper[i] {
			ys[i], missed[i] = math.NaN(), y
		}
	}
	return chart.Panel{X: axis, Y: chart.Axis{Range: limits.Padded(scene.Padding)}, Draw: func(a *chart.Area) {
		a.Band(bandXs, bandLower, bandUpper, densityShades[1])
		if t.calibrated() {
			a.Line(xs, textbookLower, textbookEdge)
			a.Line(xs, textbookUpper, textbookEdge)
		}
		a.Line(xs, centre, chart.Stroke{Color: blue, Width: max(0.4, min(250/float64(len(xs)), meanLine.Width))})
		scatter(a, xs, ys, len(xs), chart.Ink)
		a.Dots(xs, missed, 2.8, vermilion)
		markOutliers(a, xs, outliers)
		if t.score.Scored == 0 {
			a.Say(undetermined)
		}
	}}
}
