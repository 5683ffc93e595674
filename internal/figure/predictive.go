package figure

import (
	"cmp"

	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/internal/figure/chart"
)

// finePlaces resolves a curve as wiggly as decades of seasons.
const finePlaces = 1501

// views returns each track's view or, for a lone track with a small category,
// one for each level. Those of the levels have the same axes.
func (p *Plot) views() ([]*view, error) {
	sections, err := p.sections()
	if err != nil {
		return nil, err
	}
	if v := sections[0].category(); v != nil && len(sections) == 1 {
		sections = sections[0].byLevel(v)
	}
	views, limits := make([]*view, len(sections)), chart.Empty()
	for i, s := range sections {
		if views[i], err = newView(s, finePlaces); err != nil {
			return nil, err
		}
		limits = limits.With(views[i].yAxis.Min, views[i].yAxis.Max)
	}
	for i := 0; len(p.tracks) == 1 && i < len(views); i++ {
		views[i].yAxis.Range = limits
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
	views, err := p.views()
	if err != nil {
		return film{}, err
	}
	p.share(each(views, func(v *view) *Range { return &v.yAxis.Range }))
	var strips []strip
	var all []*moment
	for _, v := range views {
		moments, err := v.track.shown(nil)
		if err != nil {
			return film{}, err
		}
		strips = append(strips, strip{len(moments), func(i int) ([]chart.Panel, error) { return v.predictivePanel(moments[i], among(moments, i)) }})
		all = append(all, moments...)
	}
	newRow := "a new observation"
	if name := p.model.Options().Weights; name != "" && p.columns != nil {
		newRow += " at the mean of " + name
	} else if name != "" {
		newRow += " with " + name + " = 1"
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
		page.Legend = append(append(page.Legend, p.truthKeys(false)...), p.rowKeys("rows")...)
	}, views[0].describe(), sampled(all...))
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
