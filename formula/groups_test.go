package formula_test

import (
	"bytes"
	"encoding/json"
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

func TestSummariesAreThoseOfEachGroup(t *testing.T) {
	rows := purchases(49, 400, 70, 1) // so that some groups have too few rows, or aliased weights
	for _, text := range []string{"y ~ x + z + w", "y ~ x + k", "y ~ x + (1 | k)"} {
		fit := taught(t, text, formula.Options{By: []string{"g"}}, rows).Fit()
		groups, got := fit.Groups(), [][]byte(nil)
		for s, err := range fit.Summaries(0.9, groups) {
			check(t, err)
			got = append(got, must(json.Marshal(s)))
		}
		for i, group := range groups {
			if want := must(json.Marshal(must(fit.Summary(0.9, group...)))); !bytes.Equal(got[i], want) {
				t.Fatalf("got  %s\nwant %s", got[i], want)
			}
		}
	}
}
