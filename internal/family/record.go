package family

import (
	"math"

	"github.com/blr-go/blr/internal/forecast"
)

// Calibrate is [forecast.Record.Calibrate] for a belief of the kind. Counts take the excess that
// the latest of them have shown.
func (k Kind) Calibrate(r *forecast.Record, b Belief) Belief {
	if !k.Linked() {
		return r.Calibrate(b)
	} else if !r.Overrules() || b.Shape != forecast.Count || !b.Bounded() {
		return b
	}
	_, v := Outcome(b).Link()
	return count(b.Loc, v, r.Excess.Value())
}

// Observe is [forecast.Record.Observe] likewise. The record of Student is of its ordinary rows,
// so that outliers do not come to be expected.
func (k Kind) Observe(r *forecast.Record, b Belief, level, y float64) {
	switch {
	case k == Normal, k == Student && size(y, b.Loc, b.Scale) <= outlying:
		r.Observe(b, level, y)
	case b.Shape == forecast.Count && b.Bounded():
		_, v := Outcome(b).Link()
		observeExcess(&r.Excess, b.Loc, v, Row{Y: y, Weight: 1})
		r.ObserveCount(func() (below, at float64) {
			c := Outcome(b).counts()
			below, _ = c.tails(y - 1)
			return below, math.Exp(c.logProb(y))
		})
	}
}
