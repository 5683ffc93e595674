package formula

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/blr-go/blr"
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
	ranks := make([]Ranking, len(fits))
	var first *Solution
	for i, f := range fits {
		solution, err := f.Solve(group...)
		if err == nil && slices.Equal(solution.Names, []string{interceptLabel}) && solution.flatNames() != nil {
			// The bare intercept is the sub-model of every other with nothing to shrink.
			solution.Posterior, err = solution.Stats.Posterior(blr.Auto{Flat: []int{0}, NoiseSD: f.model.options.NoiseSD})
		}
		if i == 0 {
			first = solution
		} else if err == nil {
			err = checkComparable(fits[0].model, f.model, first, solution, keyOf(group))
		}
		if err != nil {
			return nil, fmt.Errorf("'%s': %w", f.model.text, err)
		}
		ranks[i] = Ranking{Model: i, Weights: len(solution.Names), LogEvidence: solution.Posterior.LogEvidence()}
		if !finite(ranks[i].LogEvidence) {
			return nil, fmt.Errorf("'%s': %w", f.model.text, ErrNoEvidence)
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

func checkComparable(a, b *Model, solvedA, solvedB *Solution, k key) error {
	if a.outcome() != b.outcome() {
		return fmt.Errorf("the responses differ: %s, and %s", a.outcome(), b.outcome())
	}
	if err := a.sameRows(b.spec); err != nil {
		return err
	}
	if rowsA, rowsB := a.groups[k].rows, b.groups[k].rows; rowsA != rowsB || len(a.groups) != len(b.groups) {
		return fmt.Errorf("the rows differ: %d, and %d; fit one model with every term, and compare its sub-models", rowsA, rowsB)
	}
	if !sameMoments(solvedA, solvedB) {
		return errors.New("the rows differ, though they are equally many")
	}
	if !slices.Equal(solvedA.flatNames(), solvedB.flatNames()) || (a.options.NoiseSD == 0) != (b.options.NoiseSD == 0) {
		return errors.New("a flat prior or a learned noise leaves the evidence without a scale, so each must be in all models or none; a flat intercept is one such")
	}
	return nil
}

// sameMoments reports whether two summaries agree on the response, and on its
// product with each column that both have.
func sameMoments(a, b *Solution) bool {
	for j, name := range append([]string{""}, a.Names...) {
		other := slices.Index(b.Names, name)
		if j > 0 && other < 0 {
			continue
		}
		ours, theirs := a.Stats.Select([]int{j - 1}).Sums().High, b.Stats.Select([]int{other}).Sums().High // x·x, x·y, y·y
		if math.Abs(ours[2]-theirs[2]) > 1e-11*ours[2] || math.Abs(ours[1]-theirs[1]) > 1e-11*math.Sqrt(ours[0])*math.Sqrt(ours[2]) {
			return false
		}
	}
	return true
}

func (s *Solution) flatNames() []string {
	var names []string
	for j, prior := range s.view.weights {
		if prior.Kind == blr.FlatWeight {
			names = append(names, s.Names[j])
		}
	}
	slices.Sort(names)
	return names
}
