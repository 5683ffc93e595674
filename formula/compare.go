package formula

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/blr-go/blr/internal/engine"
)

// A Ranking places one model among several.
type Ranking struct {
	Model       int // its place among those compared
	Weights     int
	LogEvidence float64
	Probability float64 // that it is the right one, if all were equally likely before
}

// ErrNoEvidence is why a model cannot be ranked when nothing else is amiss.
var ErrNoEvidence = errors.New("it has no evidence, which needs a prior other than flat, and rows that vary")

// Compare ranks models by the evidence that one group's rows give them, best
// first. It refuses models whose evidence is not comparable: those with other
// rows or another response, or with flat priors on different terms.
func Compare(fits []*Fit, group ...string) ([]Ranking, error) {
	models := make([]*engine.Model, len(fits))
	for i, f := range fits {
		models[i] = f.engine()
	}
	solutions, err := engine.Evidence(models, group...)
	if err != nil {
		return nil, err
	}
	ranks := make([]Ranking, len(fits))
	for i, s := range solutions {
		ranks[i] = Ranking{Model: i, Weights: len(s.Names), LogEvidence: s.Posterior.LogEvidence()}
		if !finite(ranks[i].LogEvidence) {
			return nil, fmt.Errorf("'%s': %w", models[i].Formula().Text, ErrNoEvidence)
		}
	}
	slices.SortStableFunc(ranks, func(a, b Ranking) int { return cmp.Compare(b.LogEvidence, a.LogEvidence) })
	total := 0.0
	for i := range ranks {
		ranks[i].Probability = math.Exp(ranks[i].LogEvidence - ranks[0].LogEvidence)
		total += ranks[i].Probability
	}
	for i := range ranks {
		ranks[i].Probability /= total
	}
	return ranks, nil
}
