// Package contrast compares some numbers that share a Student-t posterior: two at a time, and
// all at once for the best. It knows them only by the belief about each and about each difference,
// so it serves any covariance that a model has.
package contrast

import (
	"math"

	"github.com/blr-go/blr"
)

// Beliefs are about the numbers θ to compare.
type Beliefs interface {
	Len() int
	Value(i int) blr.Dist
	Difference(i, j int) blr.Dist // θᵢ − θⱼ
	Distance(i, j int) float64    // the Scale of that
}

// A Curve is a rising function g that takes θ to the scale on which results are given, such as
// from log odds to a probability. The nil Curve is g(θ) = θ.
type Curve struct {
	From func(θ float64) float64
	To   func(y float64) float64 // the inverse; infinite past the range of g
}

// At returns g(θ).
func (g *Curve) At(θ float64) float64 {
	if g == nil {
		return θ
	}
	return g.From(θ)
}

// slope returns the derivative of g at the centre of a belief.
func (g *Curve) slope(d blr.Dist) float64 {
	if g == nil {
		return 1
	}
	h := max(1e-5*min(d.Scale, 1+math.Abs(d.Loc)), 1e-7*math.Abs(d.Loc), 1e-100)
	return (g.From(d.Loc+h) - g.From(d.Loc-h)) / (2 * h)
}

// An Estimate is a number with its interval. On a curve the StdError is that of the tangent.
type Estimate struct{ Value, StdError, Lower, Upper float64 }

// Of returns the median of g(θ), and its central interval.
func (g *Curve) Of(d blr.Dist, level float64) Estimate {
	lower, upper := d.Interval(level)
	e := Estimate{g.At(d.Loc), d.Scale, g.At(lower), g.At(upper)}
	if d.Bounded() {
		e.StdError *= g.slope(d)
	}
	return e
}

// Negated returns the beliefs about −θ.
func Negated(b Beliefs) Beliefs { return negated{b} }

type negated struct{ Beliefs }

func (n negated) Value(i int) blr.Dist         { return opposite(n.Beliefs.Value(i)) }
func (n negated) Difference(i, j int) blr.Dist { return opposite(n.Beliefs.Difference(i, j)) }

func opposite(d blr.Dist) blr.Dist {
	d.Loc = -d.Loc
	return d
}

// mirrored returns the curve that takes −θ to −g(θ).
func (g *Curve) mirrored() *Curve {
	if g == nil {
		return nil
	}
	return &Curve{func(θ float64) float64 { return -g.From(-θ) }, func(y float64) float64 { return -g.To(-y) }}
}

func square(x float64) float64 { return x * x }
