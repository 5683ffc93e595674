package figure

import (
	"slices"

	"github.com/blr-go/blr/internal/figure/canvas"
	"github.com/blr-go/blr/internal/figure/chart"
)

// A pairing shows a track in the space of the weights and in that of the data.
type pairing struct {
	*plane
	view *view
}

// pairings returns one for each track.
func (p *Plot) pairings(ready func(density) bool) ([]pairing, error) {
	const places = 301
	sections, err := p.sections()
	if err != nil {
		return nil, err
	}
	var pairings []pairing
	for _, s := range sections {
		pl, err := newPlane(s.track, ready)
		if err != nil {
			return nil, err
		}
		v, err := newView(s, places)
		if err != nil {
			return nil, err
		}
		pairings = append(pairings, pairing{pl, v})
	}
	return pairings, nil
}

// remarksOn says what a reader could otherwise mistake. The axes must be settled.
func remarksOn(pairings []pairing) []string {
	var others, zoom string
	var moments []*moment
	for _, g := range pairings {
		if n := len(g.track.final.Names) - len(g.names); n > 0 {
			others = counted(int64(n), "other weight") + " integrated out"
		}
		if g.zooms() {
			zoom = "The axes zoom to follow the posterior"
		}
		moments = append(moments, g.moments...)
	}
	return []string{others, zoom, pairings[0].view.describe(), sampled(moments...)}
}

// among is the count of rows that sets the size of moment i's dots. In a GIF
// it is that of the last frame, so that they keep their size.
func among(moments []*moment, i int) int {
	if moments[i].track.plot.Format == GIF {
		i = len(moments) - 1
	}
	return len(moments[i].rows)
}

// drawStroke is fainter the more draws there are.
func (p *Plot) drawStroke(int) chart.Stroke {
	return chart.Stroke{Color: chart.Faded(vermilion, max(0.15, min(5/float64(p.Draws), 0.85))), Width: 1.5}
}

func (p *Plot) posterior() (film, error) {
	// With fewer degrees of freedom the contours fill the whole panel.
	const fewest = 3
	pairings, err := p.pairings(func(d density) bool { return d.margins != nil && d.margins[0].DF >= fewest })
	if err != nil {
		return film{}, err
	}
	p.sharePairings(pairings)
	strips := each(pairings, func(g pairing) strip { return strip{len(g.moments), g.posteriorPanels} })
	return p.sequence(strips, func(page *chart.Page) {
		page.Columns, page.Cell = 2, canvas.Point{X: 400, Y: 310}
		if len(page.Panels) > 6 {
			page.Columns, page.Cell = 4, canvas.Point{X: 320, Y: 310}
		}
		page.Legend = append([]chart.Key{densityKey()}, p.truthKeys(true)...)
		if p.Draws > 0 {
			page.Legend = append(page.Legend, chart.LineKey("draws", p.drawStroke(0)))
		}
		page.Legend = append(page.Legend, p.rowKeys("rows")...)
	}, remarksOn(pairings)...)
}

func (p *Plot) rowKeys(label string) []chart.Key {
	if p.columns == nil {
		return nil
	}
	keys := []chart.Key{chart.DotKey(label, chart.Faded(chart.Ink, 0.7))}
	if slices.ContainsFunc(p.tracks, func(t *track) bool { return p.forgotten(t.seen) > 0 }) {
		keys = append(keys, chart.DotKey("rows that have left the window", forgottenInk))
	}
	return keys
}

func (g pairing) posteriorPanels(i int) ([]chart.Panel, error) {
	m, p := g.moments[i], g.track.plot
	k, err := g.view.sketch(m, m.draws())
	weights := g.panel(i, "Posterior", "after "+counted(m.learned(), "row"))
	if m.learned() == 0 {
		weights.Title, weights.Note = "Prior", "before any row"
	}
	weights.Draw = func(a *chart.Area) {
		g.densities[i].draw(a)
		g.markTruth(a)
	}
	return []chart.Panel{weights, {
		Title: "Sampled lines", Note: g.track.title(), X: g.view.xAxis, Y: g.view.yAxis,
		Draw: func(a *chart.Area) { k.draw(a, among(g.moments, i), p.drawStroke) },
	}}, err
}
