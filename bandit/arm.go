package bandit

import (
	"math"
	"math/rand/v2"

	"github.com/blr-go/blr"
)

// An arm is one action and the belief about its reward.
type arm struct {
	name  string
	model *blr.Model

	// rows is nil if the caller gave the prior. Otherwise it holds the arm's rewards alone,
	// and model holds them together with the pooled prior, which changes.
	rows *blr.Stats
}

func (a *arm) pooled() bool { return a.rows != nil }

func (a *arm) learn(row []float64, reward float64) error {
	if _, err := a.model.Learn(row, reward); err != nil || !a.pooled() {
		return err
	}
	return a.rows.Add(row, reward)
}

func (a *arm) discount(factor float64) error {
	if a.pooled() {
		return a.rows.Discount(factor)
	}
	return a.model.Discount(factor)
}

// restart rebuilds the model of a pooled arm under a new prior.
func (a *arm) restart(prior pooledPrior) error {
	all := prior.rows.Clone()
	if err := all.Merge(a.rows); err != nil {
		return err
	}
	model, err := blr.Resume(all, prior.noise)
	if err == nil {
		a.model = model
	}
	return err
}

// draw samples d. What is undetermined draws +Inf, so that it gets tried.
func draw(d blr.Dist, rng *rand.Rand) float64 {
	switch {
	case !d.Bounded():
		return math.Inf(1)
	case math.IsInf(d.DF, 1):
		return d.Loc + d.Scale*rng.NormFloat64()
	}
	// Bailey's (1994) polar method.
	radius := math.Sqrt(d.DF * math.Expm1(2*rng.ExpFloat64()/d.DF))
	return d.Loc + d.Scale*radius*math.Cos(math.Pi*rng.Float64())
}
