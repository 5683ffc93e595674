package bandit

import (
	"fmt"
	"math"
	"slices"
)

// SetHalfLife makes a reward count half as much once the given number of further rewards
// have arrived, for any arms. An arm that is not played drifts back to its prior, and so is
// tried again. A half-life of +Inf, the default, forgets nothing.
func (b *Bandit) SetHalfLife(rewards float64) error {
	if !(rewards >= 1) {
		return fmt.Errorf("bandit: a half-life of %g rewards; it must be at least 1, or +Inf to forget nothing", rewards)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.halfLife = rewards; math.IsInf(rewards, 1) {
		b.halfLife = 0
	}
	return nil
}

// Discount multiplies the weight of every reward so far by a factor from 0 to 1. To forget by
// the clock, call it from time to time with 2^(−elapsed/halfLife).
func (b *Bandit) Discount(factor float64) error {
	if !(factor >= 0 && factor <= 1) {
		return fmt.Errorf("bandit: a discount of %g; it must be from 0 to 1", factor)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.row == nil {
		return errZero
	}
	if b.forget(factor); b.pooled.Count == 0 {
		levels := len(b.pooled.Present)
		b.pooled = newMoments(len(b.row))
		b.pooled.Present = make([]float64, levels)
	}
	return b.catchUp()
}

func (b *Bandit) forget(factor float64) {
	b.pooled.Count *= factor
	b.owed *= factor
}

// leastOwed bounds how far a reward's weight strays from the exact exponential. Discounts
// and changes of prior are saved up because applying them costs O(arms × features³).
const leastOwed = 0.9

// catchUp brings the arms up to date if they have fallen behind the discount or the moments,
// or an outlier has come to be believed.
func (b *Bandit) catchUp() error {
	believed := func(a *arm) bool { return slices.ContainsFunc(a.outliers, b.pooled.believes) }
	if b.owed >= leastOwed && !b.units.stale(&b.pooled) && !slices.ContainsFunc(b.arms, believed) {
		return nil
	}
	return b.refresh()
}

// refresh gives the arms their discount, and a prior from the moments as they are now.
func (b *Bandit) refresh() error {
	owed := b.owed
	b.owed, b.units = 1, b.pooled.units(b.units.Binomial)
	prior := b.units.prior()
	for _, a := range b.arms {
		if err := a.discount(owed); err != nil {
			return err
		}
		if !a.pooled() {
			continue
		}
		if err := a.settleOutliers(&b.pooled); err != nil {
			return err
		}
		if err := a.restart(prior); err != nil {
			return err
		}
	}
	return nil
}
