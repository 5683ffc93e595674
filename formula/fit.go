package formula

import (
	"slices"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/internal/encode"
	"github.com/blr-go/blr/internal/engine"
)

// A Fit is a model's posterior at one moment. It is safe to share, and solves
// each group when that is first needed.
type Fit engine.Model

func (f *Fit) engine() *engine.Model { return (*engine.Model)(f) }

// Fit returns the posterior given all rows so far. It copies the summaries, so
// the model may go on learning.
func (m *Model) Fit() *Fit { return (*Fit)(m.Clone()) }

// Groups returns the key of every group, in order. A model without groups has
// one, whose key is empty.
func (f *Fit) Groups() [][]string { return f.engine().Groups() }

// A Target is what a prediction describes.
type Target uint8

// The targets of a prediction.
const (
	Observation = Target(engine.Observation) // a new response, noise included
	Mean        = Target(engine.Mean)        // the mean response
)

// Predict returns a prediction for each of the rows, which are as for a [Model], on the
// scale of the formula's left side. A bad row is a [*blr.RowError].
//
// Loc is NaN if the row lacks an input, or if nothing supports a guess, as in a group
// never seen under the flat prior. In a weighted model, an Observation without a weight
// gets a Scale of NaN, since its noise is unknown.
//
// For lag(), the rows follow the model's last and then one another, so a response that is
// not known must be missing, and not zero.
func (f *Fit) Predict(rows any, target Target) ([]blr.Dist, error) {
	w, err := encodeValues(f.engine(), rows, encode.Predicting)
	defer w.release()
	if err != nil {
		return nil, err
	}
	return f.engine().Predict(nil, &w.rows, engine.Target(target))
}

// A Solution is one group's posterior in the terms of package blr. It is the caller's own.
// With bars, or a category of thousands of levels, it has the common weights alone, and the
// levels are integrated out of its Stats.
type Solution struct {
	Names     []string // of the weights
	Stats     *blr.Stats
	Prior     blr.Prior
	Posterior *blr.Posterior
}

// Solve returns the posterior of the group with the given key.
func (f *Fit) Solve(group ...string) (*Solution, error) {
	s, err := f.engine().Solve(group...)
	if err != nil {
		return nil, err
	}
	prior := s.Prior.(blr.PerWeight)
	prior.Weights = slices.Clone(prior.Weights)
	return &Solution{slices.Clone(s.Names), s.Stats, prior, s.Posterior}, nil
}
