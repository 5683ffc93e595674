package figure

import (
	"cmp"
	"slices"

	"github.com/blr-go/blr/internal/figure/chart"
)

func (p *Plot) data() (*chart.Page, error) {
	views, err := p.views()
	if err != nil {
		return nil, err
	}
	var rows int64
	var panels []chart.Panel
	for _, t := range p.tracks {
		panel, err := t.dataPanel(slices.DeleteFunc(slices.Clone(views), func(v *view) bool { return v.track != t }))
		if err != nil {
			return nil, err
		}
		rows, panels = rows+t.seen, append(panels, panel)
	}
	p.shareY(panels, yLabel)
	var truth string
	if held := views[0].heldAt(); held != "" && p.Truth != nil {
		truth = "The true line is at " + held
	}
	thinned := sampled(each(p.tracks, func(t *track) *moment { return t.final })...)
	if thinned != "" {
		thinned += ", with the lowest and the highest"
	}
	page, err := p.newPage(counted(rows, "row"), truth, thinned)
	if err != nil {
		return nil, err
	}
	for i, v := range views {
		if v.onlyFor != nil {
			page.Legend = append(page.Legend, chart.DotKey(v.title(), seriesColours[i]))
		}
	}
	page.Panels, page.Legend = panels, append(page.Legend, p.truthKeys(false)...)
	grid(page, 3)
	return page, nil
}

// dataPanel draws the rows as they are, in a colour for each view.
func (t *track) dataPanel(views []*view) (chart.Panel, error) {
	p, y := t.plot, func(r row) float64 { return r.y }
	const perDot = 8 // with no curve to hide, dots may be as large as for so many times fewer rows
	var truths [][]float64
	for i := 0; p.Truth != nil && i < len(views); i++ {
		curves, err := views[i].curves(t.final, p.Truth)
		if err != nil {
			return chart.Panel{}, err
		}
		truths = append(truths, curves...)
	}
	drawn := slices.Clone(t.final.rows)
	for _, extreme := range t.extremes { // a sample would miss a lone outlier
		if !slices.ContainsFunc(drawn, func(r row) bool { return r.n == extreme.n }) {
			drawn = append(drawn, extreme)
		}
	}
	limits := cmp.Or(p.YLim, chart.Empty().With(each(drawn, y)...).Padded(2*axisPadding))
	return chart.Panel{Title: t.title(), X: views[0].xAxis, Y: chart.Axis{Label: p.response(), Range: limits}, Draw: func(a *chart.Area) {
		for i, v := range views {
			rows := v.own(drawn)
			scatter(a, each(rows, v.position), each(rows, y), len(drawn)/perDot, seriesColours[i])
		}
		for _, curve := range truths {
			a.Line(views[0].xs, curve, truthLine)
		}
	}}, nil
}
