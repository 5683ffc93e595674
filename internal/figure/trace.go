package figure

import (
	"cmp"
	"slices"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/internal/canvas"
	"github.com/blr-go/blr/internal/chart"
	"github.com/blr-go/blr/internal/scene"
)

func (p *Plot) trace() (*chart.Page, error) {
	var panels []chart.Panel
	for _, t := range p.tracks {
		names, err := t.chosenWeights()
		if err != nil {
			return nil, err
		}
		if most := maxPanels / len(p.tracks); p.Show == nil && len(names) > most {
			p.note("only the first %d weights are drawn: pick others with Options.Show", most)
			names = names[:most]
		}
		beliefs := make([][]blr.Dist, len(names))
		for _, m := range t.moments {
			if err := m.solve(); err != nil {
				return nil, err
			}
			for j, name := range names {
				beliefs[j] = append(beliefs[j], m.Weight(name))
			}
			m.release()
		}
		for j, name := range names {
			panels = append(panels, t.tracePanel(name, beliefs[j]))
		}
	}
	p.shareY(panels, func(panel chart.Panel) string { return panel.Title })
	var last string
	if p.fit != nil {
		last = "The last point has gone over the rows as a fit does, and the others have taken each once"
	}
	page := p.newPage(last)
	page.Panels = panels
	const longestRow = 4
	if perGroup := len(page.Panels) / len(p.tracks); len(p.tracks) > 1 && 1 < perGroup && perGroup <= longestRow {
		grid(page, perGroup)
	} else if len(page.Panels) > 9 {
		grid(page, longestRow)
	} else {
		grid(page, 3)
	}
	if len(page.Panels) > page.Columns {
		page.Cell = canvas.Point{X: 360, Y: 230}
	}
	page.Legend = []chart.Key{chart.LineKey("estimate", meanLine), chart.FillKey(percent(p.Level)+" interval", densityShades[1])}
	if p.Truth != nil {
		page.Legend = append(page.Legend, chart.LineKey("true weight", truthLine))
	}
	return page, nil
}

func (t *track) tracePanel(name string, beliefs []blr.Dist) chart.Panel {
	p, truth := t.plot, t.trueWeight(name)
	xs := each(t.moments, func(m *moment) float64 { return float64(m.learned()) })
	// The first intervals are so wide that room for them would flatten the rest.
	const earlyShare = 0.05
	limits := chart.Empty().With(truth)
	bounded := slices.DeleteFunc(slices.Clone(beliefs), func(d blr.Dist) bool { return !d.Bounded() })
	for _, d := range bounded[int(earlyShare*float64(len(bounded))):] {
		limits = limits.With(scene.Reach(d, p.Level))
	}
	panel := chart.Panel{
		Title: name, Note: t.title(),
		X: chart.Axis{Label: "rows learned", Scale: chart.Counts, Range: cmp.Or(p.Xlim, chart.Empty().With(xs...).Padded(0))},
		Y: chart.Axis{Range: cmp.Or(p.Ylim, limits.Padded(2*scene.Padding))},
	}
	if len(bounded) == 0 {
		panel.Y.Scale = chart.Bare
	}
	panel.Draw = func(a *chart.Area) {
		if len(bounded) == 0 {
			a.Say("not determined")
			return
		}
		centre, lower, upper := scene.Band(beliefs, p.Level)
		a.Band(xs, lower, upper, densityShades[1])
		a.Horizontal(0, zeroLine)
		a.Line(xs, centre, chart.Stroke{Color: blue, Width: 1.6})
		a.Horizontal(truth, truthLine)
		a.Dots(xs[len(xs)-1:], centre[len(xs)-1:], 2.5, blue)
	}
	return panel
}
