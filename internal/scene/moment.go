package scene

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/internal/encode"
	"github.com/blr-go/blr/internal/engine"
)

// A Moment is one group of a model after some rows, solved.
type Moment struct {
	*engine.Solution
	model *engine.Model
	group []string
}

// NewMoment solves a group of a model, which must not change afterwards. If there
// is a final moment this one takes its levels, so that a weight means the same in both.
func NewMoment(model *formula.Model, final *Moment, group ...string) (m *Moment, err error) {
	var later *engine.Solution
	if final != nil {
		later = final.Solution
	}
	m = &Moment{model: (*engine.Model)(model), group: group}
	m.Solution, err = m.model.SolveLike(later, group...)
	return m, err
}

// Weight returns the belief about a weight. It is unbounded unless the rows and
// the prior determine it, and so also where it has a value only because another
// weight is taken to be zero.
func (m *Moment) Weight(name string) blr.Dist {
	if j := slices.Index(m.Names, name); j >= 0 && m.Determined(j) {
		return m.Coef(j)
	}
	return blr.Dist{Scale: math.Inf(1)}
}

// places returns where each named weight is among the moment's, or -1.
func (m *Moment) places(names []string) []int {
	places := make([]int, len(names))
	for k, name := range names {
		places[k] = slices.Index(m.Names, name)
	}
	return places
}

// draw draws the weights that lines are made of.
func (m *Moment) draw(rng *rand.Rand) ([]float64, error) {
	if m.Robust() || m.Family().Linked() {
		return m.Sample(nil, rng)
	}
	return m.Posterior.Sample(nil, rng)
}

// means is predict for the mean response, with the errors that the weights have.
func (m *Moment) means(b *formula.Batch) ([]blr.Dist, error) {
	means, err := m.predict(b, engine.Mean)
	if err != nil || !m.Robust() {
		return means, err
	}
	xs, offsets, err := m.Design(b)
	for i, x := range xs {
		if x != nil && means[i].Bounded() {
			robust := m.Linear(x)
			if robust.Loc += offsets[i]; m.Family().Linked() {
				means[i] = m.Outcome(robust)
			} else {
				means[i].Scale, means[i].DF = robust.Scale, robust.DF
			}
		}
	}
	return means, err
}

// predict leaves a gap at a row that the formula cannot take, as where an axis
// reaches below zero under a log.
func (m *Moment) predict(b *formula.Batch, target engine.Target) ([]blr.Dist, error) {
	var rows encode.Rows
	if err := m.model.Encoder().Encode(&rows, b, encode.Predicting); err != nil {
		return nil, err
	}
	return m.model.Predict(nil, &rows, target)
}
