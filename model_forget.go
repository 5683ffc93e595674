package blr

import (
	"fmt"
	"math"

	"github.com/blr-go/blr/internal/dd"
	"github.com/blr-go/blr/internal/ldl"
)

// maxGain is how far a Model forgets between rebuilds. Over that much, the residual of a column that
// has stopped varying shrinks 2¹⁰-fold: from the 1e-12 at which it is aliased to 1e-15, which is
// still above the online factor's rounding error.
const maxGain = 1 << 20

// gainLimit returns the gain at which to rebuild. A learned prior is refitted once a half-life.
func (m *Model) gainLimit() float64 {
	if m.conjugate.learned {
		return 2
	}
	return maxGain
}

// SetHalfLife makes the model forget: from now on each Learn predicts, then discounts what came
// before by 2^(−1/rows), then adds its row. A half-life of +Inf stops the forgetting.
//
// The count of rows settles near 1.44 half-lives, which should be well above Dim.
func (m *Model) SetHalfLife(rows float64) error {
	if !(rows > 0) {
		return fmt.Errorf("the half-life is %g; it must be a positive number of rows", rows)
	}
	m.halfLife, m.perRow, m.perRowGain = rows, math.Exp2(-1/rows), math.Exp2(1/rows)
	return nil
}

// Discount makes every row so far count for factor, from 0 to 1, of what it did, and leaves the
// prior whole. To forget by the clock, call it before each row with 2^(−elapsed/half-life).
// As a rule it costs O(1).
//
// Under a prior that is not flat, the variances that a forgetting Model predicts may be up to 1%
// too large; see docs/numerics.md. Those of its Posterior are exact.
func (m *Model) Discount(factor float64) error {
	if err := checkDiscount(factor); err != nil {
		return err
	}
	if m.decay*factor*maxGain < 1 {
		m.settle()
		m.stats.discount(factor)
		m.rebuild()
		return nil
	}
	m.decay *= factor
	m.gain = 1 / m.decay
	if m.gain > m.upkeep.until {
		m.maintain(false, false)
	}
	return nil
}

// SetWeightCost is [Stats.SetWeightCost] for the rows so far. Further rows move the cost towards their own discounts.
func (m *Model) SetWeightCost(cost float64) {
	squares := min(max(cost, 0), 1) * m.count * m.gain
	m.stats.countSquares = m.stats.countSquares.Add(dd.From(squares - m.countSquares))
	m.countSquares = squares
}

// priorUpkeep keeps the prior whole in an online factor that forgets. As the gain grows, the prior's
// imagined rows fall behind with the real ones, and from time to time they are added again.
//
// If the prior P has shrunk to f·P since it was whole, and τ bounds its share of the precision
// in any direction at that time, no variance is too large by more than (1/f − 1)·τ of itself.
type priorUpkeep struct {
	whole    float64 // the gain at which the prior was last whole
	until    float64 // the gain at which to restore it, or to rebuild
	restored int     // how many times
	scratch  []float64
}

// zeros returns n zeros, in scratch.
func (u *priorUpkeep) zeros(n int) []float64 {
	u.scratch = append(u.scratch[:0], make([]float64, n)...)
	return u.scratch
}

// varianceSlack is the bound on (1/f − 1)·τ. It makes an interval at most 0.5% too wide.
const varianceSlack = 0.01

// planUpkeep notes that the prior is whole, with the given τ.
func (m *Model) planUpkeep(share float64) {
	m.upkeep.whole, m.upkeep.until = m.gain, m.gainLimit()
	if m.proper == 0 {
		return
	}
	// At first, when the prior counts most, it is restored at every step. Each time costs dim³
	// operations, and the limits keep the total to milliseconds.
	dim := float64(m.stats.dim)
	shortfall := 0.0
	if float64(m.upkeep.restored) >= min(1024, (1<<24)/(dim*dim*dim)) {
		// A prior that the data contradict pulls on the mean however small its share,
		// so it never loses more than a fifth: f stays above 1/1.25.
		shortfall = min(varianceSlack/min(share, 1), 0.25)
	}
	m.upkeep.until = min(m.gain*(1+shortfall), m.upkeep.until)
}

// priorShare returns a τ for the factor just built: the trace of the prior's precision times the
// posterior's covariance, or 1 where that would cost more than O(dim²).
func (m *Model) priorShare(f *ldl.Factor) (share float64) {
	if m.proper == 0 || m.conjugate.axes != nil {
		return 1
	}
	spread := m.upkeep.zeros(m.stats.dim)
	for k := range spread {
		f.AddSpread(spread, k)
	}
	for j, p := range m.conjugate.precision {
		share += math.Abs(p) * spread[j]
	}
	return share
}

// restorePrior adds what the imagined rows have lost, at the cost of one row for each.
// Their leverages sum to the next τ, or a little more.
func (m *Model) restorePrior() {
	c, lost, share := m.conjugate, m.gain-m.upkeep.whole, 0.0
	unit := m.upkeep.zeros(m.stats.dim)
	for j, p := range c.precision {
		if p*lost < leastSquares {
			continue
		}
		x, y := unit, c.meanOf(j)
		if c.axes != nil {
			axis, target := c.axis(j)
			x, y = axis, target.Hi
		} else {
			x[j] = 1
		}
		_, leverage := m.online.learn(x, y, 1/(p*lost))
		share += p * m.gain * leverage
		unit[j] = 0
	}
	if !m.online.healthy() {
		m.rebuild()
		return
	}
	m.upkeep.restored++
	m.planUpkeep(share)
}
