package bandit

import (
	"slices"

	"github.com/blr-go/blr"
)

// An arm is one action and the belief about its reward.
type arm struct {
	name      string
	lastOffer uint64 // the latest of the Bandit's offers that has named it

	// An arm has its own model if the caller gave the prior. Otherwise it is pooled: rows holds its
	// rewards, outliers apart, and model holds them all together with the pooled prior, which changes.
	own      ownModel
	model    *blr.Model
	rows     *blr.Stats
	outliers []outlier
}

// An ownModel is a [blr.Model], or for yes/no rewards a [blr.GLM].
type ownModel interface {
	saveable
	Count() float64
	Learn(x []float64, y float64) (blr.Dist, error)
	Linear(x []float64) blr.Dist
	Discount(factor float64) error
}

func (a *arm) pooled() bool { return a.rows != nil }

// learn gives a pooled arm a reward, which counts as capped.
func (a *arm) learn(row []float64, reward, capped float64) error {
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
	return a.own.Discount(factor)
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
