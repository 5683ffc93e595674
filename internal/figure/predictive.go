package figure

import (
	"cmp"

	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/internal/figure/chart"
)

// finePlaces resolves a curve as wiggly as decades of seasons.
const finePlaces = 1501

// views returns a track's view, or one for each level of a small category.
// They have the same axes.
func (t *track) views() ([]*view, error) {
	s, err := newSection(t)
	if err != nil {
		return nil, err
	}
	sections := []*section{s}
	if v := s.category(); v != nil && len(t.plot.tracks) == 1 {
		sections = s.byLevel(v)
	}
	views, limits := make([]*view, len(sections)), chart.Empty()
	for i, s := range sections {
		if views[i], err = newView(s, finePlaces); err != nil {
			return nil, err
		}
		limits = limits.With(views[i].yAxis.Min, views[i].yAxis.Max)
	}
	for _, v := range views {
		v.yAxis.Range = limits
	}
	return views, nil
}

func (v *view) title() string {
	if v.onlyFor != nil {
		return v.onlyFor.String()
	}
	return v.track.title()
}

func (p *Plot) predictive() (film, error) {
	var strips []strip
	var remarks []string
	newRow := "a new observation"
	for _, t := range p.tracks {
		moments, momentsErr := t.shown(nil)
		views, viewsErr := t.views()
		if err := cmp.Or(momentsErr, viewsErr); err != nil {
			return film{}, err
		}
		for _, v := range views {
			strips = append(strips, strip{len(moments), func(i int) ([]chart.Panel, error) { return v.predictivePanel(moments[i], among(moments, i)) }})
		}
		remarks = []string{views[0].describe(), sampled(moments...)}
		if name := p.model.Options().Weights; name != "" && t.seen > 0 {
			newRow = "a new observation at the mean of " + name
		} else if name != "" {
			newRow = "a new observation with " + name + " = 1"
		}
	}
	return p.sequence(strips, func(page *chart.Page) {
		if n := strips[0].moments; len(strips) > 1 && n > 1 && p.Format != GIF {
			grid(page, n)
		} else {
			grid(page, 3)
		}
		page.Legend = []chart.Key{
			chart.LineKey("mean", meanLine),
			chart.FillKey(percent(p.Level)+" band for the mean", meanShade),
			chart.FillKey(percent(p.Level)+" band for "+newRow, observationShade),
		}
		if p.Draws > 0 {
			page.Legend = append(page.Legend, chart.LineKey("draws", p.thinDraw(0)))
		}
		page.Legend = append(append(page.Legend, p.truthKeys(false)...), p.rowKeys()...)
	}, remarks...)
}

// thinDraw leaves the bands behind it in view.
func (p *Plot) thinDraw(i int) chart.Stroke {
	s := p.drawStroke(i)
	s.Width = 0.9
	return s
}

func (v *view) predictivePanel(m *moment, among int) ([]chart.Panel, error) {
	p := v.track.plot
	k, sketchErr := v.sketch(m, m.draws())
	observations, err := predict(m.fit, v.grid, formula.Observation)
	panel := chart.Panel{Title: cmp.Or(v.title(), "Predictions"), Note: "after " + counted(m.learned(), "row"), X: v.xAxis, Y: v.yAxis}
	if v.onlyFor != nil {
		panel.Note += " in all"
	}
	panel.Draw = func(a *chart.Area) {
		_, lower, upper := band(observations, p.Level)
		a.Band(v.xs, lower, upper, observationShade)
		centre, lower, upper := band(k.mean, p.Level)
		a.Band(v.xs, lower, upper, meanShade)
		k.draw(a, among, p.thinDraw)
		a.Line(v.xs, centre, meanLine)
	}
	return []chart.Panel{panel}, cmp.Or(sketchErr, err)
}
