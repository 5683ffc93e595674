package formula_test

import (
	"strconv"
	"testing"

	"github.com/blr-go/blr/formula"
)

// Group k has k%3 + 2 rows on the line y = k + 2k·x, so that a row in the wrong group shows.
func TestThousandsOfGroupsInOneBatch(t *testing.T) {
	const groups = 10_000
	var g, x, y []float64
	for row := range 4 {
		for k := range groups {
			if row < k%3+2 {
				g, x, y = append(g, float64(k)), append(x, float64(row)), append(y, float64(k+2*k*row))
			}
		}
	}
	b := formula.NewBatch(formula.Numbers("g", g...), formula.Numbers("x", x...), formula.Numbers("y", y...))
	fit := learned(t, "y ~ x", formula.Options{By: []string{"g"}}, b).Fit()
	for k := range groups {
		s := must(fit.Solve(strconv.Itoa(k)))
		if w := s.Posterior.Mean(); s.Stats.Count() != float64(k%3+2) || !near(w[0], float64(k), 1e-12) || !near(w[1], float64(2*k), 1e-12) {
			t.Fatalf("group %d has %v rows and the weights %v", k, s.Stats.Count(), w)
		}
	}
}
