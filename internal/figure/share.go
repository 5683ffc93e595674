package figure

import (
	"slices"

	"github.com/blr-go/blr/internal/chart"
)

// share gives one axis the same limits in every group's panels, since readers
// compare them by eye. If that would squash a group, each keeps its own, and
// the caption says so. A zero range has no limits, and stays as it is.
func (p *Plot) share(limits []*Range) {
	const leastShare = 0.2
	if len(p.tracks) == 1 {
		return
	}
	limits = slices.DeleteFunc(limits, func(r *Range) bool { return *r == Range{} })
	whole := chart.Empty()
	for _, r := range limits {
		whole = whole.With(r.Min, r.Max)
	}
	if slices.ContainsFunc(limits, func(r *Range) bool { return r.Span() < leastShare*whole.Span() }) {
		p.axesDiffer = true
		return
	}
	for _, r := range limits {
		*r = whole
	}
}

// shareY shares the vertical axis among the panels that have one label.
func (p *Plot) shareY(panels []chart.Panel, label func(chart.Panel) string) {
	limits := map[string][]*Range{}
	for i, panel := range panels {
		if panel.Y.Scale != chart.Bare {
			limits[label(panel)] = append(limits[label(panel)], &panels[i].Y.Range)
		}
	}
	for _, alike := range limits {
		p.share(alike)
	}
}

func yLabel(panel chart.Panel) string { return panel.Y.Label }

// sharePlanes shares the axes of the response and of each weight.
func (p *Plot) sharePlanes(planes []*plane) {
	p.share(each(planes, func(pl *plane) *Range { return &pl.section.YAxis.Range }))
	limits := map[string][]*Range{}
	for _, pl := range planes {
		for k, name := range pl.names {
			for i := 0; i < len(pl.limits) && p.weightLimits()[k] == (Range{}); i++ {
				limits[name] = append(limits[name], &pl.limits[i][k])
			}
		}
	}
	for _, alike := range limits {
		p.share(alike)
	}
}
