package engine

import (
	"math"
	"slices"

	"github.com/blr-go/blr"
)

// Given splits the mean x·w of a row into slopes times the given weights, plus
// a rest that is uncorrelated with them. With the row's noise added to the
// rest, that is its likelihood for those weights, the others integrated out.
func (s *Solution) Given(weights []int, x []float64) (slopes []float64, rest blr.Dist) {
	post, dim := s.Posterior, len(x)
	slopes, others := make([]float64, len(weights)), slices.Clone(x)
	for k, j := range weights {
		slopes[k], others[j] = x[j], 0
	}
	if !slices.ContainsFunc(others, func(v float64) bool { return v != 0 }) {
		return slopes, blr.Dist{DF: math.Inf(1)}
	}
	if !post.Linear(x).Bounded() || slices.ContainsFunc(weights, func(j int) bool { return !post.Coef(j).Bounded() }) {
		return slopes, blr.Dist{Scale: math.Inf(1)}
	}
	cov := post.Cov()
	covariance := func(a, b []float64) (sum float64) {
		for i, v := range a {
			for j := 0; v != 0 && j < dim; j++ {
				if c := cov[i*dim+j]; finite(c) { // an aliased weight is held at zero
					sum += v * c * b[j]
				}
			}
		}
		return sum
	}
	// Gram and Schmidt's method, with the covariance for its inner product.
	var axes [][]float64
	takeOut := func(v []float64) {
		for _, axis := range axes {
			if size := covariance(axis, axis); size > 0 {
				share := covariance(axis, v) / size
				for _, j := range weights {
					v[j] -= share * axis[j]
				}
			}
		}
	}
	for _, j := range weights {
		axis := make([]float64, dim)
		axis[j] = 1
		takeOut(axis)
		axes = append(axes, axis)
	}
	takeOut(others)
	for k, j := range weights {
		slopes[k] -= others[j]
	}
	rest = blr.Dist{Scale: math.Sqrt(max(0, covariance(others, others))), DF: post.Linear(others).DF}
	for j, w := range post.Mean() {
		rest.Loc += others[j] * w
	}
	return slopes, rest
}
