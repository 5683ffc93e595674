package engine

import (
	"github.com/blr-go/blr"
	"github.com/blr-go/blr/internal/pool"
)

// charges say how much of the discounted rows a layout's weights use up. They are nil without tallies.
type charges struct {
	all     pool.Tally
	weights tallies
	priors  []blr.WeightPrior
}

func newCharges(s *summary, l *layout) *charges {
	if s.tallies == nil {
		return nil
	}
	return &charges{all: s.total(), weights: s.tallies.selected(l.source), priors: l.priors}
}

// cost is that of the average flat weight. The typical discount of all rows stands for as long as it is
// nearly right, so that a summary which has no tallies says the same as one that has.
func (c *charges) cost() float64 {
	const slack = 2 // rows, for all weights together
	sum, n := 0.0, 0.0
	for j, t := range c.weights {
		if t.Rows > 0 && c.priors[j].Kind == blr.FlatWeight {
			sum, n = sum+t.Typical, n+1
		}
	}
	if off := sum - n*c.all.Typical; -slack <= off && off <= slack {
		return c.all.Typical
	}
	return sum / n
}

// left counts some weights, each as a fraction if it has less than a row left.
func (c *charges) left(weights int) float64 {
	n := float64(weights)
	for j := 0; c != nil && j < weights; j++ {
		n -= max(0, 1-c.weights[j].Rows)
	}
	return n
}

func (c *charges) discount(factor float64) {
	if c != nil && factor < 1 {
		c.all.Discount(factor)
		c.weights.discount(factor)
	}
}

// add counts a row with the discount λ, which has the common columns and some of categories.
func (c *charges) add(λ float64, common, filled []int32) {
	row := pool.Tally{Rows: λ, Typical: λ}
	c.all.Add(row)
	for _, j := range common {
		c.weights[j] = c.all
	}
	for _, j := range filled {
		c.weights[j].Add(row)
	}
}
