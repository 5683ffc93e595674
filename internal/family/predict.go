package family

import (
	"math"

	"github.com/blr-go/blr/internal/forecast"
	"github.com/blr-go/blr/internal/student"
)

// Predict turns a belief about η less the offset into one about a row of a linked kind, or
// about its mean. The row's Y is not read. Its centre is R's fitted value, unless the belief is
// wider than the weak one. It is then drawn in towards the usual η, until it is no wider.
func (s *State) Predict(k Kind, b Belief, r Row, mean bool) Belief {
	η, v := moments(b, r.Offset)
	known := v <= math.MaxFloat64
	if v > weakVariance {
		usual := s.usual(k, r.Offset)
		η, v = usual+(η-usual)*math.Sqrt(weakVariance/v), weakVariance
	}
	const leastLog, nearlyOne = -300, 36 // so that η can be had again from the mean
	var d Belief
	switch μ := k.Mean(min(max(η, leastLog), -leastLog)); {
	case k == Binomial:
		if η > nearlyOne {
			μ = k.Mean(nearlyOne)
		}
		d = Belief{Loc: μ, Scale: μ * (1 - μ) * math.Sqrt(v), DF: r.Weight, Shape: forecast.Probability}
	case mean:
		d = Belief{Loc: μ, Scale: μ * math.Sqrt(v), DF: math.Inf(1), Shape: forecast.Rate}
	default:
		d = count(μ, v, s.α(k))
	}
	if !known {
		d.Scale = math.Inf(1)
	}
	return d
}

// count returns the belief about a new count.
func count(μ, v, α float64) Belief {
	return Belief{Loc: μ, Scale: math.Sqrt(μ + μ*μ*(α+v)), DF: 1 / α, Shape: forecast.Count}
}

// An Outcome is a belief that Predict has made. Its methods are those of blr.Dist, for one that is bounded.
type Outcome Belief

// Link returns the η and the v that the belief was made from.
func (o Outcome) Link() (η, v float64) {
	if o.Shape == forecast.Probability {
		sd := o.Scale / (o.Loc * (1 - o.Loc))
		return Binomial.link(o.Loc), sd * sd
	}
	v = o.Scale / o.Loc * (o.Scale / o.Loc)
	if o.Shape == forecast.Count {
		v = max(0, v-1/o.Loc-1/o.DF)
	}
	return math.Log(o.Loc), v
}

// counts allows for the doubt about the mean by a gamma distribution of about its centre and spread.
func (o Outcome) counts() counts {
	_, v := o.Link()
	return newCounts(o.Loc*math.Sqrt(1+v), v+(1+v)/o.DF)
}

// shifted returns the mean whose η is so many sd from the centre.
func (o Outcome) shifted(z float64) float64 {
	if o.Shape == forecast.Rate {
		return o.Loc * math.Exp(z*o.Scale/o.Loc)
	}
	return o.Loc / (o.Loc + (1-o.Loc)*math.Exp(-z*o.Scale/(o.Loc*(1-o.Loc))))
}

// Interval is central.
func (o Outcome) Interval(level float64) (lo, hi float64) {
	if o.Shape == forecast.Count {
		c := o.counts()
		return c.quantile((1 - level) / 2), c.quantile((1 + level) / 2)
	}
	z := student.Central(level, math.Inf(1))
	return o.shifted(-z), o.shifted(z)
}

// Quantile returns the least value with at least p at or below it.
func (o Outcome) Quantile(p float64) float64 {
	if o.Shape == forecast.Count {
		return o.counts().quantile(p)
	}
	return o.shifted(-student.InverseTail(p, math.Inf(1)))
}

// Tails returns the probabilities of at most x and of more.
func (o Outcome) Tails(x float64) (below, above float64) {
	if o.Shape == forecast.Count {
		return o.counts().tails(x)
	}
	η, v := o.Link()
	at := math.Log(max(x, 0))
	if o.Shape == forecast.Probability {
		at -= math.Log1p(-min(x, 1))
	}
	z := (at - η) / math.Sqrt(v)
	return student.Tail(-z, math.Inf(1)), student.Tail(z, math.Inf(1))
}

// LogProb returns the log probability of a response, or the log density of a mean count.
func (o Outcome) LogProb(y float64) float64 {
	switch {
	case o.Shape == forecast.Rate && y > 0:
		η, v := o.Link()
		return student.LogDensity((math.Log(y)-η)/math.Sqrt(v), math.Inf(1)) - math.Log(y*math.Sqrt(v))
	case o.Shape == forecast.Count && IsCount(y):
		return o.counts().logProb(y)
	case o.Shape != forecast.Probability || !(0 <= y && y <= 1):
		return math.Inf(-1)
	case y == 0:
		return o.DF * math.Log1p(-o.Loc)
	case y == 1:
		return o.DF * math.Log(o.Loc)
	}
	yes, no := y*o.DF, (1-y)*o.DF
	return logFactorial(o.DF) - logFactorial(yes) - logFactorial(no) + yes*math.Log(o.Loc) + no*math.Log1p(-o.Loc)
}

// Surprise returns twice the probability of a response at least as far out as y on its side, or
// for a single trial the probability of what happened.
func (o Outcome) Surprise(y float64) float64 {
	var atMost, atLeast float64
	switch {
	case o.Shape == forecast.Probability && o.DF <= 1:
		return math.Exp(o.LogProb(y))
	case o.Shape == forecast.Probability:
		yes := math.Round(y * o.DF)
		atMost, atLeast = atMostOf(yes, o.DF, o.Loc), atMostOf(o.DF-yes, o.DF, 1-o.Loc)
	case o.Shape == forecast.Count:
		atMost, _ = o.Tails(y)
		_, atLeast = o.Tails(y - 1)
	default:
		atMost, atLeast = o.Tails(y)
	}
	return min(1, 2*atMost, 2*atLeast)
}

// atMostOf returns the probability of at most k yes in n trials, which is that of at most k before the (n−k)th no.
func atMostOf(k, n, p float64) float64 {
	if k >= n {
		return 1
	}
	below, _ := counts{μ: (n - k) * p / (1 - p), θ: n - k}.tails(k)
	return below
}
