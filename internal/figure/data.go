package figure

import (
	"slices"

	"github.com/blr-go/blr/internal/chart"
	"github.com/blr-go/blr/internal/scene"
)

func (p *Plot) data() (*chart.Page, error) {
	sections, err := p.sections(finePlaces, true)
	if err != nil {
		return nil, err
	}
	var rows int64
	var panels []chart.Panel
	for _, t := range p.tracks {
		panel := t.dataPanel(slices.DeleteFunc(slices.Clone(sections), func(s *section) bool { return s.track != t }))
		rows, panels = rows+t.seen, append(panels, panel)
	}
	p.shareY(panels, yLabel)
	var truth string
	if held := sections[0].heldAt(); held != "" && p.Truth != nil {
		truth = "The true line is at " + held
	}
	thinned := sampled(each(p.tracks, func(t *track) *moment { return t.final })...)
	if thinned != "" {
		thinned += ", with the lowest and the highest"
	}
	page := p.newPage(counted(rows, "row"), truth, thinned)
	for i, s := range sections {
		if s.Only != nil {
			page.Legend = append(page.Legend, chart.DotKey(s.title(), seriesColours[i]))
		}
	}
	page.Panels, page.Legend = panels, append(page.Legend, p.truthKeys(false)...)
	grid(page, 3)
	return page, nil
}

// dataPanel draws the rows as they are, in a colour for each section.
func (t *track) dataPanel(sections []*section) chart.Panel {
	const perDot = 8 // with no curve to hide, dots may be as large as for so many times fewer rows
	drawn := slices.Clone(t.final.rows)
	for _, extreme := range t.extremes { // a sample would miss a lone outlier
		if !slices.ContainsFunc(drawn, func(r row) bool { return r.n == extreme.n }) {
			drawn = append(drawn, extreme)
		}
	}
	limits := chart.Empty().With(each(drawn, func(r row) float64 { return r.y })...)
	yAxis := t.responseAxis(limits, 2*scene.Padding)
	return chart.Panel{Title: t.title(), X: sections[0].XAxis, Y: yAxis, Draw: func(a *chart.Area) {
		for i, s := range sections {
			rows := s.own(drawn)
			scatter(a, s.Positions(rows), rows.Ys, len(drawn)/perDot, seriesColours[i])
		}
		for _, s := range sections {
			s.drawTruth(a)
		}
	}}
}
