// Package family lets a linear model learn yes/no outcomes, counts, and readings that are
// sometimes wild. Each such row is replaced by a stand-in: a response and a weight that teach a
// model with normal noise what the row itself would. A [State] makes stand-ins in one pass, and
// a [Pass] improves on those of the pass before.
//
// Throughout, η is a row's linear predictor with its offset, v the variance of the belief about
// η, μ the mean response, and α = 1/θ the variance that counts have beyond Poisson's, over μ².
package family

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// A Kind is how responses scatter about their mean.
type Kind uint8

// The kinds.
const (
	Normal Kind = iota
	Binomial
	Poisson
	NegativeBinomial
	Student
)

// Names are those of the kinds, in order.
var Names = []string{"normal", "binomial", "poisson", "negative-binomial", "student"}

func (k Kind) String() string { return Names[k] }

// Parse returns the kind of a name in any letter case. R's "gaussian" and no name are Normal.
func Parse(name string) (Kind, error) {
	plain := strings.NewReplacer("_", "-", ".", "-", " ", "-").Replace(strings.ToLower(name))
	if at := slices.Index(Names, plain); at >= 0 || plain == "" || plain == "gaussian" {
		return Kind(max(at, 0)), nil
	}
	return Normal, fmt.Errorf("the family is %q, and must be one of %s", name, strings.Join(Names, ", "))
}

// Linked reports whether η is the logit or the log of the mean. The stand-ins of such a kind
// have a known noise of 1. Those of Student have its scale for their noise.
func (k Kind) Linked() bool { return k == Binomial || k.Counts() }

// Counts reports whether responses are counts.
func (k Kind) Counts() bool { return k == Poisson || k == NegativeBinomial }

// A Row is all that a stand-in depends on, beside a belief. Under Binomial, Y is the share of
// yes among Weight trials.
type Row struct{ Y, Weight, Offset float64 }

// mostCount is where a float64 stops telling whole numbers apart.
const mostCount = 1 << 53

// IsCount reports whether y is a whole number from 0.
func IsCount(y float64) bool { return y >= 0 && y <= mostCount && y == math.Floor(y) }

// Takes reports whether y is a response of the kind. A share between 0 and 1 is one only
// if the row says of how many trials.
func (k Kind) Takes(y float64, hasTrials bool) bool {
	if k == Binomial {
		return y == 0 || y == 1 || hasTrials && 0 < y && y < 1
	}
	return !k.Counts() || IsCount(y)
}

// Range says what Takes asks for.
func (k Kind) Range() string {
	if k == Binomial {
		return "0 or 1, or a share with its number of trials as the weight; Options.Outcomes names two other values"
	}
	return "a whole number from 0"
}

// farthest bounds η, so that no weight underflows and no mean overflows.
const farthest = 50

// Mean returns μ.
func (k Kind) Mean(η float64) float64 {
	switch {
	case k == Binomial:
		return 1 / (1 + math.Exp(-η))
	case k.Counts():
		return math.Exp(η)
	}
	return η
}

// link undoes Mean for a linked kind.
func (k Kind) link(μ float64) float64 {
	if k == Binomial {
		μ /= 1 - μ
	}
	return math.Log(μ)
}

// A likelihood is that of one row of a linked kind, as a function of η. It is log-concave.
type likelihood struct {
	Row
	kind Kind
	α    float64
}

// slopes returns the derivative of the log, the negative of its second, and the expected value of that.
func (l *likelihood) slopes(η float64) (score, curvature, information float64) {
	if l.kind == Binomial {
		odds := math.Exp(min(max(η, -farthest), farthest))
		no := 1 / (1 + odds)
		information = l.Weight * odds * no * no
		return l.Weight * (l.Y - (1-l.Y)*odds) * no, information, information
	}
	μ := math.Exp(min(max(η, -farthest), farthest))
	share := 1 / (1 + l.α*μ)
	information = l.Weight * μ * share
	return l.Weight * (l.Y - μ) * share, information * (1 + l.α*l.Y) * share, information
}

// rise returns how much greater the log is at η + δ than at η. It keeps its digits however
// large the counts are.
func (l *likelihood) rise(η, δ float64) float64 {
	μ, growth := l.kind.Mean(min(η, farthest)), math.Expm1(min(δ, 10*farthest))
	switch {
	case l.kind == Binomial && η > 0: // by symmetry, since μ would round to 1
		return l.Weight * ((l.Y-1)*δ - math.Log1p(l.kind.Mean(-η)*math.Expm1(-δ)))
	case l.kind == Binomial:
		return l.Weight * (l.Y*δ - math.Log1p(μ*growth))
	case l.α == 0:
		return l.Weight * (l.Y*δ - μ*growth)
	}
	return l.Weight * (l.Y*δ - (l.Y+1/l.α)*math.Log1p(l.α*μ/(1+l.α*μ)*growth))
}
