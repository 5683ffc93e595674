package figure

import (
	"cmp"
	"slices"

	"github.com/blr-go/blr/internal/chart"
	"github.com/blr-go/blr/internal/family"
	"github.com/blr-go/blr/internal/scene"
)

// finePlaces resolves a curve as wiggly as decades of seasons.
const finePlaces = 1501

func (p *Plot) predictive() (film, error) {
	sections, err := p.sections(finePlaces, true)
	if err != nil {
		return film{}, err
	}
	p.share(each(sections, func(s *section) *Range { return &s.YAxis.Range }))
	var strips []strip
	var all []*moment
	for _, s := range sections {
		moments, err := s.track.shown(nil)
		if err != nil {
			return film{}, err
		}
		strips = append(strips, strip{len(moments), func(i int) ([]chart.Panel, error) { return s.predictivePanel(moments, i) }})
		all = append(all, moments...)
	}
	return p.sequence(strips, func(page *chart.Page) {
		if n := strips[0].moments; len(strips) > 1 && n > 1 && p.Format != GIF {
			grid(page, n)
		} else {
			grid(page, 3)
		}
		page.Legend = append([]chart.Key{chart.LineKey("mean", meanLine)}, p.bandKeys()...)
		if p.Draws > 0 {
			page.Legend = append(page.Legend, chart.LineKey("draws", p.thinDraw(0)))
		}
		page.Legend = slices.Concat(page.Legend, p.truthKeys(false), p.rowKeys("rows"))
	}, sections[0].describe(), sampled(all...)), nil
}

func (p *Plot) bandKeys() []chart.Key {
	newRow := "a new observation"
	if p.family() == family.Binomial {
		return []chart.Key{chart.FillKey(percent(p.Level)+" band for the chance", meanShade)}
	} else if p.family().Counts() {
		newRow = "a new count"
	} else if name := p.model.Options().Weights; name != "" && p.columns != nil {
		newRow += " at the mean of " + name
	} else if name != "" {
		newRow += " with " + name + " = 1"
	}
	return []chart.Key{
		chart.FillKey(percent(p.Level)+" band for the mean", meanShade),
		chart.FillKey(percent(p.Level)+" band for "+newRow, observationShade),
	}
}

// thinDraw leaves the bands behind it in view.
func (p *Plot) thinDraw(i int) chart.Stroke {
	s := p.drawStroke(i)
	s.Width = 0.9
	return s
}

func (s *section) predictivePanel(moments []*moment, i int) ([]chart.Panel, error) {
	panel, sc, err := s.panel(moments, i, true, s.track.plot.thinDraw)
	panel.Title, panel.Note = cmp.Or(s.title(), "Predictions"), "after "+counted(moments[i].learned(), "row")
	if s.Only != nil {
		panel.Note += " in all"
	}
	overlay(&panel, func(a *chart.Area) { a.Line(s.Xs, scene.Centres(sc.Mean), meanLine) })
	return []chart.Panel{panel}, err
}
