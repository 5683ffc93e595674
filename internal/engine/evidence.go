package engine

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/internal/terms"
)

// Evidence returns the solution of one group in each of several models, whose log
// evidences can be compared. It refuses models with other rows or another response, or
// with flat priors on different terms.
func Evidence(models []*Model, levels ...string) ([]*Solution, error) {
	solutions := make([]*Solution, len(models))
	for i, m := range models {
		if err := m.settings.Load().needsNormal("evidence", "compare such models by their scores on other rows"); err != nil {
			return nil, fmt.Errorf("'%s': %w", m.Formula().Text, err)
		}
		s, err := m.Solve(levels...)
		if err == nil && slices.Equal(s.Names, []string{terms.InterceptLabel}) && s.flatNames() != nil {
			// The bare intercept is the sub-model of every other with nothing to shrink.
			s.Posterior, err = s.Stats.Posterior(blr.Auto{Flat: []int{0}, NoiseSD: s.settings.options.NoiseSD})
		}
		if solutions[i] = s; err == nil && i > 0 {
			_, first := models[0].Latest()
			_, groups := m.Latest()
			err = checkComparable(solutions[0], s, first == groups)
		}
		if err != nil {
			return nil, fmt.Errorf("'%s': %w", m.Formula().Text, err)
		}
	}
	return solutions, nil
}

func checkComparable(a, b *Solution, sameGroups bool) error {
	if a.settings.Outcome() != b.settings.Outcome() {
		return fmt.Errorf("the responses differ: %s, and %s", a.settings.Outcome(), b.settings.Outcome())
	}
	if err := a.settings.sameRows(b.settings); err != nil {
		return err
	}
	if a.Rows != b.Rows || !sameGroups {
		return fmt.Errorf("the rows differ: %d, and %d; fit one model with every term, and compare its sub-models", a.Rows, b.Rows)
	}
	if !sameMoments(a, b) {
		return errors.New("the rows differ, though they are equally many")
	}
	if !slices.Equal(a.flatNames(), b.flatNames()) || (a.settings.options.NoiseSD == 0) != (b.settings.options.NoiseSD == 0) {
		return errors.New("a flat prior or a learned noise leaves the evidence without a scale, so each must be in all models or none; a flat intercept is one such")
	}
	return nil
}

// sameMoments reports whether two summaries agree on the response, and on its
// product with each column that both have.
func sameMoments(a, b *Solution) bool {
	const rounding = 1e-11 // leaves room for discounts that were applied in another order
	for j, name := range append([]string{""}, a.Names...) {
		other := slices.Index(b.Names, name)
		if j > 0 && other < 0 {
			continue
		}
		ours, theirs := a.Plain.Select([]int{j - 1}).Sums().High, b.Plain.Select([]int{other}).Sums().High // x·x, x·y, y·y
		if math.Abs(ours[2]-theirs[2]) > rounding*ours[2] || math.Abs(ours[1]-theirs[1]) > rounding*math.Sqrt(ours[0])*math.Sqrt(ours[2]) {
			return false
		}
	}
	return true
}

func (s *Solution) flatNames() []string {
	var names []string
	for j, prior := range s.layout.priors {
		if prior.Kind == blr.FlatWeight {
			names = append(names, s.Names[j])
		}
	}
	if p := s.pooling; p != nil {
		for _, t := range s.layout.design.Groupings[p.Blocked].Terms {
			if t < s.settings.Fixed && s.settings.priors[t].Kind == blr.FlatWeight {
				names = append(names, s.settings.Label(t))
			}
		}
	}
	slices.Sort(names)
	return names
}
