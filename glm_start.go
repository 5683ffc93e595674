package blr

import (
	"slices"

	"github.com/blr-go/blr/internal/family"
	"github.com/blr-go/blr/internal/kernel"
)

// A firstRow is one that a Student model keeps while rows are too few to judge one another one by one.
type firstRow struct {
	x, low    []float64
	y, weight float64 // y is less the offset
	share     float64 // what forgetting has left of it
}

func (g *GLM) fadeFirst(factor float64) {
	for i := range g.first {
		g.first[i].share *= factor
	}
}

func (g *GLM) validFirst() bool {
	bad := func(r firstRow) bool {
		return len(r.x) != g.Dim() || r.low != nil && len(r.low) != len(r.x) ||
			CheckRow(slices.Concat(r.x, r.low), r.y, r.weight) != nil || checkDiscount(r.share) != nil
	}
	return (g.started || g.kind == family.Student) && len(g.first) < family.MostFirstRows && !slices.ContainsFunc(g.first, bad)
}

// keep adds a row that has just been learned to the first, and refits them if that is due.
func (g *GLM) keep(r Row, y float64) {
	g.fadeFirst(g.model.perRow)
	g.first = append(g.first, firstRow{slices.Clone(r.X), slices.Clone(r.Low), y, r.Weight, discountAt(r.Age)})
	if !family.Refits(len(g.first)) {
		return
	}
	// Only rows at the edge of what can be computed with make a refit fail. They stay as they were learned.
	rank, _ := g.refit()
	if g.started = family.Started(len(g.first), rank); g.started {
		g.first = nil
	}
}

// refit replaces the model with a fit of the first rows, all together.
func (g *GLM) refit() (rank int, _ error) {
	var pass family.Pass
	var rows pendingRows
	places, stats := make([]family.Place, len(g.first)), NewStats(g.Dim())
	for {
		stats.Reset()
		rows.reset(g.Dim(), len(g.first))
		for i, r := range g.first {
			if places[i].Share = r.share; pass.Number == 0 {
				places[i].Share = 1
			}
			y, weight := pass.StandIn(family.Student, family.Row{Y: r.y, Weight: r.weight}, places[i])
			if err := CheckRow(nil, y, weight); err != nil {
				return g.Dim(), err
			}
			if rows.set(r.x, r.low, weight); rows.add(y, r.share) || i == len(g.first)-1 {
				rows.addTo(stats)
				rows.reset(g.Dim(), len(g.first))
			}
		}
		if pass.Done(family.Student) || pass.Number+1 == family.StartPasses {
			break
		}
		posterior, err := stats.Posterior(g.model.prior)
		if err != nil {
			return g.Dim(), err
		}
		weights := posterior.Mean()
		for i, r := range g.first {
			at := &places[i]
			if at.Before, at.Now = at.Now, kernel.Dot(r.x, weights); pass.Number == 0 {
				at.Before = at.Now
			}
		}
		pass = pass.Next(family.Student, posterior.Rank(), posterior.NoiseSD(), family.StartTolerance)
	}
	model, err := Resume(stats, g.model.prior)
	if err != nil {
		return g.Dim(), err
	}
	err = model.SetHalfLife(g.model.halfLife)
	g.model, g.state = model, pass.Result()
	return int(pass.Rank), err
}
