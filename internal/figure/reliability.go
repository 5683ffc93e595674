package figure

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/internal/canvas"
	"github.com/blr-go/blr/internal/chart"
)

// reliability is the calibration figure for outcomes of yes or no.
func (p *Plot) reliability() *chart.Page {
	var panels []chart.Panel
	for _, t := range p.tracks {
		r := newRuler(t.score.Reliability())
		panels = append(panels, r.ratesPanel(cmp.Or(t.title(), "Reliability"), t.final.Yes(), &t.score.Record), r.trialsPanel(t.final.Yes()))
	}
	page := p.newPage(p.forecastRemark(), "The axes stretch below 10% and above 90%")
	page.Panels, page.Columns, page.Cell = panels, 2, canvas.Point{X: 520, Y: 420}
	page.Legend = []chart.Key{
		chart.DotKey("trials with about the same prediction", blue), chart.LineKey(percent(p.Level)+" interval of their rate", outerBar),
		chart.LineKey("perfect calibration", truthLine),
	}
	return page
}

// A ruler gives each bin the same length of an axis, so that rare events have room. It spans the
// bins that hold a prediction or an observed rate.
type ruler []formula.RateBin

func newRuler(bins ruler) ruler {
	used := chart.Empty()
	for i, b := range bins {
		if b.Trials > 0 {
			used = used.With(float64(i)+0.5, bins.place(b.Yes/b.Trials))
		}
	}
	if bins == nil {
		return nil
	}
	return bins[int(used.Min):int(math.Ceil(used.Max))]
}

func (r ruler) place(p float64) float64 {
	i := slices.IndexFunc(r, func(b formula.RateBin) bool { return p < b.To })
	if i < 0 {
		i = len(r) - 1
	}
	return float64(i) + (p-r[i].From)/(r[i].To-r[i].From)
}

func (r ruler) axis(label string) chart.Axis {
	a := chart.Axis{Label: label, Range: Range{Max: float64(max(1, len(r)))}.Padded(0.02), Scale: chart.Bare}
	if len(r) > 0 {
		a.Scale, a.Names = chart.Numbers, append(each(r, func(b formula.RateBin) string { return percent(b.From) }), percent(r[len(r)-1].To))
	}
	return a
}

// wilson returns the rates from which a bin's own lies at most z standard errors.
func wilson(b formula.RateBin, z float64) (lower, upper float64) {
	centre, half := b.Yes+z*z/2, z*math.Sqrt(b.Yes*max(0, 1-b.Yes/b.Trials)+z*z/4)
	return (centre - half) / (b.Trials + z*z), (centre + half) / (b.Trials + z*z)
}

func (r ruler) ratesPanel(title, yes string, record *formula.Record) chart.Panel {
	panel := chart.Panel{Title: title, X: r.axis("predicted chance of " + yes), Y: r.axis("observed rate")}
	if r != nil {
		panel.Note = fmt.Sprintf("log loss %s; mean gap %s%%", chart.Number(record.LogLoss(), 3), chart.Number(100*record.CalibrationError(), 2))
	}
	panel.Draw = func(a *chart.Area) {
		if r == nil {
			a.Say(undetermined)
			return
		}
		a.Line([]float64{0, float64(len(r))}, []float64{0, float64(len(r))}, truthLine)
		for _, b := range r {
			if b.Trials > 0 {
				x := r.place(b.Expected / b.Trials)
				lower, upper := wilson(b, math.Sqrt2*math.Erfinv(record.Level))
				a.Line([]float64{x, x}, []float64{r.place(lower), r.place(upper)}, outerBar)
				a.Dots([]float64{x}, []float64{r.place(b.Yes / b.Trials)}, 4, blue)
			}
		}
	}
	return panel
}

func (r ruler) trialsPanel(yes string) chart.Panel {
	var all, most float64
	for _, b := range r {
		all, most = all+b.Trials, max(most, b.Trials)
	}
	panel := chart.Panel{Title: "Where the predictions fell", Note: counted(int64(math.Round(all)), "trial"), X: r.axis("predicted chance of " + yes), Y: shareAxis}
	if panel.Y.Label = "share of trials"; r != nil {
		panel.Y.Max = 1.1 * most / all
	}
	panel.Draw = func(a *chart.Area) {
		for i, b := range r {
			a.Band([]float64{float64(i) + 0.05, float64(i) + 0.95}, []float64{0, 0}, []float64{b.Trials / all, b.Trials / all}, densityShades[3])
		}
	}
	return panel
}
