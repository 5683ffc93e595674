package blr

import (
	"math"
	"reflect"
	"testing"
)

// wideEnough is enough columns for a posterior to eliminate the sparse ones first.
const wideEnough = 128

// wideCategory has an intercept, a timestamp, a column of zeros, and a category's levels from first on.
func wideCategory(first int) (d dataset) {
	const levels = wideEnough
	rng := seeded(1)
	for r := range 4 * levels {
		x := make([]float64, 3+levels-first)
		x[0], x[1] = 1, 1.7e9+100*rng.Float64()
		if level := r % levels; level >= first {
			x[3+level-first] = 1
		}
		d.append(float64(r%7)+rng.NormFloat64(), x...)
	}
	return d
}

// The online model never reorders, and so is the check here.
func TestOrderOfEliminationDoesNotShow(t *testing.T) {
	trapped := []int{0}
	for j := 3; j < wideEnough+2; j++ {
		trapped = append(trapped, j)
	}
	for _, test := range []struct {
		first     int
		prior     Prior
		reordered bool
		aliased   []Alias
	}{
		{1, Flat{}, true, []Alias{{2, nil}}},
		{0, Flat{}, false, []Alias{{2, nil}, {wideEnough + 2, trapped}}},
		{0, Normal{SD: []float64{3}, NoiseSD: 1}, true, nil},
	} {
		d := wideCategory(test.first)
		p, m := d.posterior(t, test.prior), ok(Resume(d.stats(t), test.prior))(t)
		if (p.order != nil) != test.reordered || !reflect.DeepEqual(p.Aliased(), test.aliased) {
			t.Fatalf("%+v: order %v, aliased %v", test, p.order, p.Aliased())
		}
		cov := p.Cov()
		for j := range d.dim {
			unit := make([]float64, d.dim)
			unit[j] = 1
			sameDist(t, "Linear", p.Linear(unit), m.Linear(unit), 1e-9)
			sameDist(t, "Predict", p.Predict(d.row(j)), m.Predict(d.row(j)), 1e-9)
			if test.reordered {
				sameDist(t, "Coef", p.Coef(j), m.Linear(unit), 1e-9)
				within(t, "Cov", math.Sqrt(cov[j*d.dim+j]), p.Coef(j).Scale, 1e-12)
			}
		}
	}
}

// Twice the fall in log density from the mean to a draw is χ², with a degree of freedom for each weight.
func TestDrawsAndDensityAfterReordering(t *testing.T) {
	d, rng := wideCategory(0), seeded(1)
	prior := Normal{SD: []float64{3}, NoiseSD: 1}
	p, before := d.posterior(t, prior), ok(NewStats(d.dim).Posterior(prior))(t)
	sum, top := 0.0, p.LogProb(p.Mean())
	for range 200 {
		sum += 2 * (top - p.LogProb(ok(p.Sample(nil, rng))(t))) / 200
	}
	within(t, "mean of χ²", sum, float64(d.dim), 0.03)
	within(t, "Bayes' rule", top, before.LogProb(p.Mean())+d.stats(t).LogLikelihood(p.Mean(), 1)-p.LogEvidence(), 1e-9)
}
