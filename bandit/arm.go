package bandit

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/blr-go/blr"
)

// An arm is one action and the belief about its reward.
type arm struct {
	name  string
	model *blr.Model

	// rows is nil if the caller gave the prior. Otherwise it holds the arm's rewards, outliers
	// apart, and model holds them all together with the pooled prior, which changes.
	rows     *blr.Stats
	outliers []outlier
}

func (a *arm) pooled() bool { return a.rows != nil }

// learn takes a reward, which counts as capped unless the caller gave the prior.
func (a *arm) learn(row []float64, reward, capped float64) error {
	if !a.pooled() {
		_, err := a.model.Learn(row, reward)
		return err
	}
	if _, err := a.model.Learn(row, capped); err != nil {
		return err
	}
	if capped != reward {
		a.outliers = append(a.outliers, outlier{Row: slices.Clone(row), Reward: reward, Capped: capped, Weight: 1})
		return nil
	}
	return a.rows.Add(row, reward)
}

func (a *arm) discount(factor float64) error {
	if a.pooled() {
		for i := range a.outliers {
			a.outliers[i].Weight *= factor
		}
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
	for _, o := range a.outliers {
		if err := o.addTo(all, o.Capped); err != nil {
			return err
		}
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
