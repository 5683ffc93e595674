package blr

import (
	"slices"

	"github.com/blr-go/blr/internal/family"
	"github.com/blr-go/blr/internal/kernel"
)

// A firstRow is one that a model keeps while rows are too few to find its family's scale one by one.
type firstRow struct {
	family.Row // without a link, its Y is less its offset
	x, low     []float64
	share      float64 // what forgetting has left of it
}

func (g *GLM) fadeFirst(factor float64) {
	for i := range g.first {
		g.first[i].share *= factor
	}
}

func (g *GLM) validFirst() bool {
	bad := func(r firstRow) bool {
		return len(r.x) != g.Dim() || r.low != nil && len(r.low) != len(r.x) ||
			CheckRow(slices.Concat(r.x, r.low, []float64{r.Offset}), r.Y, r.Weight) != nil || checkDiscount(r.share) != nil
	}
	return (g.due == 0 || g.kind.LearnsScale()) && len(g.first) < max(g.due, 1) && !slices.ContainsFunc(g.first, bad)
}

// keep adds a row that has just been learned to the first, and refits them if that is due.
func (g *GLM) keep(r Row, row family.Row) {
	g.fadeFirst(g.model.perRow)
	g.first = append(g.first, firstRow{row, slices.Clone(r.X), slices.Clone(r.Low), discountAt(r.Age)})
	if n := len(g.first); n == g.due {
		if g.due = family.NextFit(n); family.Started(n, g.refit()) {
			g.first, g.due = nil, 0
		}
	}
}

// refit replaces the model with a fit of the first rows, all together, and returns the rank that it
// has found. If the passes come to no answer, the rows stay as they were learned.
func (g *GLM) refit() (rank int) {
	var pass family.Pass
	places, stats := make([]family.Place, len(g.first)), NewStats(g.Dim())
	for pass.Number < family.MostFirstPasses && g.addPass(stats, &pass, places) {
		if pass.Done(g.kind) {
			if model, err := Resume(stats, g.model.prior); err == nil && model.SetHalfLife(g.model.halfLife) == nil {
				g.model, g.state = model, pass.Result()
			}
			break
		}
		posterior, err := stats.Posterior(g.model.prior)
		if err != nil {
			break
		}
		pass = pass.Next(g.kind, posterior.Rank(), posterior.NoiseSD(), family.FirstTolerance)
		weights := posterior.Mean()
		for i, r := range g.first {
			at := &places[i]
			if at.Before, at.Now = at.Now, kernel.Dot(r.x, weights); pass.Number == 1 {
				at.Before = at.Now
			}
			if pass.Last {
				sd := posterior.Linear(r.x).Scale
				at.Variance = sd * sd
			}
		}
	}
	return int(pass.Rank)
}

// addPass makes stats the summary of the first rows' stand-ins. It reports whether they could all be added.
func (g *GLM) addPass(stats *Stats, pass *family.Pass, places []family.Place) bool {
	var rows pendingRows
	stats.Reset()
	rows.reset(g.Dim(), len(g.first))
	for i, r := range g.first {
		if places[i].Share = r.share; pass.Number == 0 {
			places[i].Share = 1
		}
		y, weight := pass.StandIn(g.kind, r.Row, places[i])
		if CheckRow(r.x, y, weight) != nil {
			return false
		}
		if rows.set(r.x, r.low, weight); rows.add(y, r.share) || i == len(g.first)-1 {
			rows.addTo(stats)
			rows.reset(g.Dim(), len(g.first))
		}
	}
	return true
}
