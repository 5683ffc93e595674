package scene

import (
	"math"
	"slices"

	"github.com/blr-go/blr"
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
	xs, offsets, err := before.Design(row.Batch)
	places := before.places(names)
	if err != nil || xs[0] == nil || slices.Contains(places, -1) {
		return Likelihood{make([]float64, len(names)), blr.Dist{Scale: math.Inf(1)}}, err
	}
	noise := after.Posterior.NoiseSD()
	if name := after.options.Weights; name != "" {
		noise /= math.Sqrt(column(row.Batch, name).Numbers[0])
	}
	slopes, rest := before.conditioner(places)(xs[0])
	return Likelihood{slopes, blr.Dist{Loc: row.Ys[0] - offsets[0] - rest.Loc, Scale: math.Hypot(noise, rest.Scale), DF: math.Inf(1)}}, nil
}

// conditioner returns a function that splits the mean x·w of a row into slopes
// times the weights at some places, plus a rest that is uncorrelated with them.
func (m *Moment) conditioner(places []int) func(x []float64) (slopes []float64, rest blr.Dist) {
	return func(x []float64) ([]float64, blr.Dist) { return m.Given(places, x) }
}
