package figure

import (
	"cmp"
	"image/color"
	"slices"

	"github.com/blr-go/blr/internal/canvas"
	"github.com/blr-go/blr/internal/chart"
	"github.com/blr-go/blr/internal/scene"
)

func (p *Plot) updates() (film, error) {
	planes, err := p.planes(func(b scene.Belief) bool { return b.Margins != nil })
	if err != nil {
		return film{}, err
	}
	var strips []strip
	for _, pl := range planes {
		u, err := newUpdate(pl)
		if err != nil {
			return film{}, err
		}
		strips = append(strips, strip{len(pl.moments), u.panels})
	}
	p.sharePlanes(planes)
	var forgetting string // under which the posterior is not just the product of the other two
	if p.forgets() {
		forgetting = "Each update also forgets"
	}
	return p.sequence(strips, func(page *chart.Page) {
		page.Columns, page.Cell = 4, canvas.Point{X: 280, Y: 274}
		page.Legend = []chart.Key{densityKey(), chart.FillKey("likelihood", likelihoodShades...)}
		if p.Draws > 0 {
			page.Legend = append(page.Legend, chart.MarkKey("draws, and their lines", chart.Cross, drawColours[:min(p.Draws, len(drawColours))]...))
		}
		page.Legend = slices.Concat(page.Legend, p.truthKeys(true),
			[]chart.Key{chart.MarkKey("new row", chart.Ring, orange)}, p.rowKeys("earlier rows"))
		if p.Section != nil {
			page.Legend = append(page.Legend, p.bandKeys()...)
		}
	}, append([]string{forgetting}, remarksOn(planes)...)...), nil
}

// An update is a plane with the moment before each of its own.
type update struct {
	*plane
	before []*moment
}

func newUpdate(pl *plane) (update, error) {
	u := update{pl, each(pl.moments, func(m *moment) *moment { return pl.track.after(m.n - 1) })}
	if err := solveAll(u.before); err != nil {
		return u, err
	}
	u.makeRoomForPriors()
	return u, nil
}

// makeRoomForPriors widens each row's limits towards its prior, as far as
// leaves its posterior in plain view.
func (u update) makeRoomForPriors() {
	const mostWidths = 1.5  // of the posterior, on each side
	const mostShrinkage = 8 // beyond which the crosses would hide it
	needs := each(u.beliefs, u.room)
	for i, m := range u.before {
		prior := u.room(m.Belief(u.names))
		for k, need := range needs[i] {
			if need != (Range{}) && prior[k] != (Range{}) {
				needs[i][k] = need.With(prior[k].Min, prior[k].Max).Within(need.Padded(mostWidths))
			}
		}
	}
	u.limits = follow(needs, mostShrinkage)
}

func (u update) panels(i int) ([]chart.Panel, error) {
	p, before, m, n := u.track.plot, u.before[i], u.moments[i], u.moments[i].learned()
	newest := u.track.batch([]row{m.newest})
	likelihood, likelihoodErr := scene.NewLikelihood(before.Moment, m.Moment, u.names, newest)
	newX, newY, pointErr := u.section.Points(newest)
	colourOf := func(draw int) color.NRGBA { return drawColours[draw%len(drawColours)] }
	lines, sc, err := u.section.panel(u.moments, i, p.Section != nil, func(k int) chart.Stroke { return chart.Stroke{Color: colourOf(k), Width: 1.8} })
	lines.Title, lines.Note = cmp.Or(u.track.title(), "Sampled lines"), "after "+counted(n, "row")
	overlay(&lines, func(a *chart.Area) { a.Mark(newX[0], newY[0], chart.Ring, orange) })

	prior, data, posterior := u.panel(i, "Prior", p.conditioned(n-1)), u.panel(i, "Likelihood", "p("+outcome(n)+" | w)"), u.panel(i, "Posterior", p.conditioned(n))
	prior.Draw = func(a *chart.Area) {
		drawBelief(a, before.Belief(u.names))
		u.markTruth(a)
	}
	data.Draw = func(a *chart.Area) {
		if data.X.Scale == chart.Bare {
			a.Say(undetermined)
			return
		}
		drawLikelihood(a, likelihood)
		u.markTruth(a)
	}
	posterior.Draw = func(a *chart.Area) {
		b := u.beliefs[i]
		drawBelief(a, b)
		u.markTruth(a)
		for k := 0; b.Margins != nil && k < len(sc.Draws); k++ {
			mark(a, each(b.Places, func(j int) float64 { return sc.Draws[k].Weights[j] }), chart.Cross, colourOf(k))
		}
	}
	return []chart.Panel{prior, data, posterior, lines}, cmp.Or(likelihoodErr, pointErr, err)
}
