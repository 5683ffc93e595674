package blr

import (
	"math"

	"github.com/blr-go/blr/internal/family"
	"github.com/blr-go/blr/internal/forecast"
	"github.com/blr-go/blr/internal/student"
)

// Dist is a belief about one number: a Student-t distribution, or a normal one when DF is +Inf.
//
// A Dist that is not [Dist.Bounded] stands for a number that the data do not determine. It
// behaves as the limit of ever wider distributions. A Scale of zero is certainty.
//
// Under a binomial family it is of the probability of yes, which lies between 0 and 1, and DF is
// the number of trials. Under a family of counts it is of a count, whose bounds are whole, or of
// its mean, and DF is θ. Loc is then R's fitted value.
type Dist struct {
	Loc   float64 // the centre
	Scale float64 // the standard error
	DF    float64 // the degrees of freedom, which need not be whole

	// Shape is zero unless the belief follows a model's record of errors, as that of a [Calibrated]
	// may. It then bends a normal distribution into theirs, and Scale is the half-width of the
	// 68% interval. It also marks a probability or a count. All methods allow for it.
	Shape forecast.Shape
}

// Bounded reports whether d has finite intervals. That takes a finite Loc and Scale, and at least
// half a degree of freedom.
func (d Dist) Bounded() bool { return forecast.Belief(d).Bounded() }

// Interval returns the central interval that holds the share level of the probability.
// The level is a fraction such as 0.95, not a percentage: outside [0, 1] both ends are NaN.
func (d Dist) Interval(level float64) (lo, hi float64) {
	switch {
	case !(level >= 0 && level <= 1):
		return math.NaN(), math.NaN()
	case d.Shape.Linked() && d.Bounded():
		return family.Outcome(d).Interval(level)
	case d.Shape.Linked():
		return d.Quantile(0), d.Quantile(1)
	case !d.Bounded():
		return math.Inf(-1), math.Inf(1)
	case d.Scale == 0:
		return d.Loc, d.Loc
	}
	half := d.Scale * d.Shape.Stretch(student.Central(level, d.DF))
	return d.Loc - half, d.Loc + half
}

// Quantile returns the x with CDF(x) = p, or NaN if p is outside [0, 1].
func (d Dist) Quantile(p float64) float64 {
	switch {
	case !(p >= 0 && p <= 1):
		return math.NaN()
	case d.Shape.Linked() && d.Bounded():
		return family.Outcome(d).Quantile(p)
	case p == 0.5:
		return d.Loc
	case d.Shape.Linked() && p < 0.5:
		return 0
	case d.Shape == forecast.Probability:
		return 1
	case !d.Bounded():
		return math.Copysign(math.Inf(1), p-0.5)
	case d.Scale == 0:
		return d.Loc
	}
	return d.Loc - d.Scale*d.Shape.Stretch(student.InverseTail(p, d.DF))
}

// CDF returns the probability of a value of at most x.
func (d Dist) CDF(x float64) float64 {
	if d.linked() {
		below, _ := family.Outcome(d).Tails(x)
		return below
	}
	t, df := d.standardize(x)
	return student.Tail(-t, df)
}

// Survival returns the probability of a value above x. Unlike 1 − CDF(x), it keeps its
// digits far into the tail.
func (d Dist) Survival(x float64) float64 {
	if d.linked() {
		_, above := family.Outcome(d).Tails(x)
		return above
	}
	return student.Tail(d.standardize(x))
}

// Surprise returns the probability of a response at least as far from the prediction as y: twice
// that of the tail on its side. For one yes or no, it is the probability of what happened. It is
// NaN if d is unbounded.
func (d Dist) Surprise(y float64) float64 {
	switch {
	case !d.Bounded() || math.IsNaN(y):
		return math.NaN()
	case d.Shape.Linked():
		return family.Outcome(d).Surprise(y)
	case y == d.Loc && d.Scale == 0:
		return 1
	}
	return 2 * d.Survival(d.Loc+math.Abs(y-d.Loc))
}

func (d Dist) linked() bool { return d.Shape.Linked() && d.Bounded() }

// Link returns the normal belief about the logit of a probability, or the log of a mean count. Any
// other Dist is its own.
func (d Dist) Link() Dist {
	if !d.Shape.Linked() {
		return d
	}
	η, v := family.Outcome(d).Link()
	return Dist{Loc: η, Scale: math.Sqrt(v), DF: math.Inf(1)}
}

// standardize returns a point on a standard Student-t that has the same tails as x has on d.
func (d Dist) standardize(x float64) (t, df float64) {
	switch {
	case math.IsInf(x, 0) || math.IsNaN(x):
		return x, math.Inf(1)
	case !d.Bounded():
		return 0, math.Inf(1)
	case d.Scale == 0 && x == d.Loc:
		return math.Inf(1), d.DF
	}
	t, _ = d.Shape.Shrink((x - d.Loc) / d.Scale)
	return t, d.DF
}

// LogProb returns the log of the density at x, which is −Inf everywhere if d is unbounded.
// Under a family it is the log of the probability of the response x: a count, or the share of yes.
func (d Dist) LogProb(x float64) float64 {
	switch {
	case d.linked():
		return family.Outcome(d).LogProb(x)
	case !d.Bounded(), d.Scale == 0 && x != d.Loc:
		return math.Inf(-1)
	case d.Scale == 0:
		return math.Inf(1)
	}
	t, slope := d.Shape.Shrink((x - d.Loc) / d.Scale)
	return student.LogDensity(t, d.DF) - math.Log(d.Scale*slope)
}

// StdDev returns the standard deviation. It exceeds Scale unless d is normal, and is
// +Inf up to two degrees of freedom.
func (d Dist) StdDev() float64 {
	switch {
	case d.linked(), d.Bounded() && d.Scale == 0:
		return d.Scale
	case !d.Bounded() || d.DF <= 2:
		return math.Inf(1)
	case d.Shape != 0:
		return d.Scale * d.Shape.StdDev()
	}
	return d.Scale * math.Sqrt(1+2/(d.DF-2))
}
