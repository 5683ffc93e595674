package figure

import (
	"slices"

	"github.com/blr-go/blr/internal/canvas"
	"github.com/blr-go/blr/internal/chart"
	"github.com/blr-go/blr/internal/scene"
)

// remarksOn says what a reader could otherwise mistake. The axes must be settled.
func remarksOn(planes []*plane) []string {
	var others, zoom string
	var moments []*moment
	for _, pl := range planes {
		if n := len(pl.track.final.Names) - len(pl.names); n > 0 {
			others = counted(int64(n), "other weight") + " integrated out"
		}
		if pl.zooms() {
			zoom = "The axes zoom to follow the posterior"
		}
		moments = append(moments, pl.moments...)
	}
	return []string{others, zoom, planes[0].section.describe(), sampled(moments...)}
}

// drawStroke is fainter the more draws there are.
func (p *Plot) drawStroke(int) chart.Stroke {
	return chart.Stroke{Color: chart.Faded(vermilion, max(0.15, min(5/float64(p.Draws), 0.85))), Width: 1.5}
}

func (p *Plot) posterior() (film, error) {
	// With fewer degrees of freedom the contours fill the whole panel.
	const fewest = 3
	planes, err := p.planes(func(b scene.Belief) bool { return b.Margins != nil && b.Margins[0].DF >= fewest })
	if err != nil {
		return film{}, err
	}
	p.sharePlanes(planes)
	strips := each(planes, func(pl *plane) strip { return strip{len(pl.moments), pl.posteriorPanels} })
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
	}, remarksOn(planes)...), nil
}

func (p *Plot) rowKeys(label string) []chart.Key {
	if p.columns == nil {
		return nil
	}
	keys := []chart.Key{chart.DotKey(label, chart.Faded(chart.Ink, 0.7))}
	if slices.ContainsFunc(p.tracks, func(t *track) bool { return p.forgotten(t.seen) > 0 }) {
		keys = append(keys, chart.DotKey("rows that have left the window", forgottenInk))
	}
	return append(keys, p.outlierKeys()...)
}

func (pl *plane) posteriorPanels(i int) ([]chart.Panel, error) {
	n := pl.moments[i].learned()
	weights := pl.panel(i, "Posterior", "after "+counted(n, "row"))
	if n == 0 {
		weights.Title, weights.Note = "Prior", "before any row"
	}
	weights.Draw = func(a *chart.Area) {
		drawBelief(a, pl.beliefs[i])
		pl.markTruth(a)
	}
	lines, _, err := pl.section.panel(pl.moments, i, false, pl.track.plot.drawStroke)
	lines.Title, lines.Note = "Sampled lines", pl.track.title()
	return []chart.Panel{weights, lines}, err
}
