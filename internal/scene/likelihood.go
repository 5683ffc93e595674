package scene

import (
	"errors"
	"math"
	"slices"

	"github.com/blr-go/blr"
	"gonum.org/v1/gonum/floats"
)

// A Likelihood is what one row says of one or two weights w: that Slopes·w is
// about Loc. The other weights are integrated out, so that the prior times the
// likelihood is still the posterior. The Scale is infinite while it depends on
// weights that are undetermined, and NaN while the noise is.
type Likelihood struct {
	Slopes []float64
	blr.Dist
}

// NewLikelihood returns that of the one row which led from one moment to the
// next, for the named weights, at the noise as it is then estimated.
func NewLikelihood(before, after *Moment, names []string, row Rows) (Likelihood, error) {
	if after.HasLevels() {
		return Likelihood{}, errors.New("a row's likelihood cannot be drawn while levels have weights of their own, as under a bar such as (1 | g); the other figures take such a model")
	}
	xs, offsets, err := before.Design(row.Batch)
	places := before.places(names)
	if err != nil || xs[0] == nil || slices.Contains(places, -1) {
		return Likelihood{make([]float64, len(names)), blr.Dist{Scale: math.Inf(1)}}, err
	}
	noise := after.Posterior.NoiseSD()
	if name := after.model.Options().Weights; name != "" {
		noise /= math.Sqrt(column(row.Batch, name).Numbers[0])
	}
	slopes, rest := before.conditioner(places)(xs[0])
	return Likelihood{slopes, blr.Dist{Loc: row.Ys[0] - offsets[0] - rest.Loc, Scale: math.Hypot(noise, rest.Scale), DF: math.Inf(1)}}, nil
}

// conditioner returns a function that splits the mean x·w of a row into slopes
// times the weights at some places, plus a rest that is uncorrelated with them.
// With the row's noise added to the rest, that is the row's likelihood.
//
// It is Gram and Schmidt's method, with the covariance for its inner product: the
// rest is what is left of x when the chosen weights' axes are taken out of it.
func (m *Moment) conditioner(places []int) func(x []float64) (slopes []float64, rest blr.Dist) {
	post, dim := m.Posterior, len(m.Names)
	cov, mean := post.Cov(), post.Mean()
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
	var axes [][]float64
	takeOut := func(v []float64) {
		for _, axis := range axes {
			if size := covariance(axis, axis); size > 0 {
				share := covariance(axis, v) / size
				for _, j := range places {
					v[j] -= share * axis[j]
				}
			}
		}
	}
	for _, j := range places {
		axis := make([]float64, dim)
		axis[j] = 1
		takeOut(axis)
		axes = append(axes, axis)
	}
	unbounded := slices.ContainsFunc(places, func(j int) bool { return !post.Coef(j).Bounded() })

	return func(x []float64) ([]float64, blr.Dist) {
		slopes, others := make([]float64, len(places)), slices.Clone(x)
		for k, j := range places {
			slopes[k], others[j] = x[j], 0
		}
		if floats.Norm(others, 1) == 0 {
			return slopes, blr.Dist{DF: math.Inf(1)}
		}
		if unbounded || !post.Linear(x).Bounded() {
			return slopes, blr.Dist{Scale: math.Inf(1)}
		}
		takeOut(others)
		for k, j := range places {
			slopes[k] -= others[j]
		}
		return slopes, blr.Dist{Loc: floats.Dot(others, mean), Scale: math.Sqrt(max(0, covariance(others, others))), DF: math.Inf(1)}
	}
}
