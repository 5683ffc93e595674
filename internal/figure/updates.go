package figure

import (
	"math"
	"slices"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/internal/figure/canvas"
	"github.com/blr-go/blr/internal/figure/chart"
)

func (p *Plot) updates() (film, error) {
	pairings, err := p.pairings(func(d density) bool { return d.margins != nil })
	if err != nil {
		return film{}, err
	}
	var strips []strip
	for _, g := range pairings {
		u, err := newUpdate(g)
		if err != nil {
			return film{}, err
		}
		strips = append(strips, strip{len(g.moments), u.panels})
	}
	p.sharePairings(pairings)
	var forgetting string // under which the posterior is not just the product of the other two
	if options := p.model.Options(); options.HalfLife != "" || options.Window > 0 {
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
	}, append([]string{forgetting}, remarksOn(pairings)...)...)
}

// An update is a pairing with the moment before each of its own.
type update struct {
	pairing
	before []*moment
}

func newUpdate(g pairing) (update, error) {
	u := update{g, each(g.moments, func(m *moment) *moment { return g.track.after(m.n - 1) })}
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
	needs := each(u.densities, u.room)
	for i, m := range u.before {
		prior := u.room(m.density(u.names))
		for k, need := range needs[i] {
			if need != (Range{}) && prior[k] != (Range{}) {
				needs[i][k] = need.With(prior[k].Min, prior[k].Max).Within(need.Padded(mostWidths))
			}
		}
	}
	u.limits = follow(needs, mostShrinkage)
}

// likelihood returns that of the row which led to moment i, at the noise as it
// is then estimated.
func (u update) likelihood(i int) (likelihood, error) {
	before, after := u.before[i], u.moments[i]
	r := after.newest
	design, offsets, err := before.Design(u.view.asRead([]row{r}))
	places := before.density(u.names).places
	if err != nil || design[0] == nil || slices.Contains(places, -1) {
		return likelihood{Dist: blr.Dist{Scale: math.Inf(1)}}, err
	}
	noise := after.Posterior.NoiseSD()
	if p := u.track.plot; p.model.Options().Weights != "" {
		noise /= math.Sqrt(r.values[find(p.columns, p.model.Options().Weights)].number)
	}
	slopes, rest := before.Given(places, design[0])
	return likelihood{slopes, blr.Dist{Loc: r.y - offsets[0] - rest.Loc, Scale: math.Hypot(noise, rest.Scale), DF: math.Inf(1)}}, nil
}

func (u update) panels(i int) ([]chart.Panel, error) {
	p, m, n := u.track.plot, u.moments[i], u.moments[i].learned()
	l, err := u.likelihood(i)
	if err != nil {
		return nil, err
	}
	draws := m.draws()
	k, err := u.view.sketch(m, draws)
	if err != nil {
		return nil, err
	}
	newX, newY, err := u.view.points([]row{m.newest})

	prior, data, posterior := u.panel(i, "Prior", p.conditioned(n-1)), u.panel(i, "Likelihood", "p("+outcome(n)+" | w)"), u.panel(i, "Posterior", p.conditioned(n))
	prior.Draw = func(a *chart.Area) {
		u.before[i].density(u.names).draw(a)
		u.markTruth(a)
	}
	data.Draw = func(a *chart.Area) {
		if data.X.Scale == chart.Bare {
			a.Say(undetermined)
			return
		}
		l.draw(a)
		u.markTruth(a)
	}
	posterior.Draw = func(a *chart.Area) {
		d := u.densities[i]
		d.draw(a)
		u.markTruth(a)
		for j := 0; d.margins != nil && j < len(draws); j++ {
			mark(a, draws[j], d.places, chart.Cross, drawColours[j%len(drawColours)])
		}
	}
	lines := chart.Panel{Title: "Sampled lines", Note: "after " + counted(n, "row"), X: u.view.xAxis, Y: u.view.yAxis}
	if title := u.track.title(); title != "" {
		lines.Title = title
	}
	lines.Draw = func(a *chart.Area) {
		k.draw(a, among(u.moments, i), func(j int) chart.Stroke { return chart.Stroke{Color: drawColours[j%len(drawColours)], Width: 1.8} })
		a.Mark(newX[0], newY[0], chart.Ring, orange)
	}
	return []chart.Panel{prior, data, posterior, lines}, err
}
