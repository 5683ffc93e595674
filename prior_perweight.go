package blr

import (
	"fmt"
	"math"
)

// PerWeight gives each weight a prior of its own, in any mixture. With only flat weights it is
// [Flat], and with only flat and normal ones it is [Normal].
type PerWeight struct {
	Weights []WeightPrior // one for each column
	NoiseSD float64       // zero means that the noise is learned
}

// WeightPrior is the prior of one weight in a [PerWeight]. The zero value is flat.
type WeightPrior struct {
	Kind     WeightKind
	Mean, SD float64 // of a NormalWeight

	// Block, if positive, joins this AutoWeight or ARDWeight to the others of its kind that have
	// the same Block, such as the levels of a category. They are measured in one unit, and under
	// ARD they share one shrinkage. A column that is all zero, such as a level not yet seen,
	// gets the prior of its block; outside a block it has no unit, and is left flat.
	Block int

	// Polynomial, if positive, says instead that the shrunk columns with the same number are x, x²,
	// x³ and so on, in that order. They are shrunk as powers of x about its centre, so that it
	// does not matter where x has its zero.
	Polynomial int
}

// WeightKind is a family of priors for one weight.
type WeightKind int

// The kinds of [WeightPrior].
const (
	FlatWeight   WeightKind = iota
	NormalWeight            // of the given Mean and SD, in the weight's own units
	AutoWeight              // shrunk as under [Auto]
	ARDWeight               // shrunk as under [ARD]
)

// Auto shrinks the weights towards zero by one amount that it learns from the rows: ridge
// regression with nothing to tune. It suits many weights of similar importance, and few rows.
//
// Each column is measured by its spread about the flat columns, so the answers do not depend
// on units. The intervals allow for the shrinkage and the noise having been learned.
type Auto struct {
	Flat    []int   // the columns to leave flat; as a rule, the intercept
	NoiseSD float64 // zero means that the noise is learned
}

// ARD (automatic relevance determination) is like [Auto] but learns a shrinkage for each
// weight. It suits a few weights that matter among many that do not. The prior is the
// horseshoe, and the posterior is approximated by expectation propagation.
type ARD struct {
	Flat    []int   // the columns to leave flat; as a rule, the intercept
	NoiseSD float64 // zero means that the noise is learned
}

func (p Auto) resolve(s *Stats) (*conjugate, error) {
	return shrinkAllBut(s, p.Flat, AutoWeight, p.NoiseSD)
}

func (p ARD) resolve(s *Stats) (*conjugate, error) {
	return shrinkAllBut(s, p.Flat, ARDWeight, p.NoiseSD)
}

// shrinkAllBut has an evidence even if every column is flat, so that the model of an intercept
// alone can be compared with larger ones.
func shrinkAllBut(s *Stats, flat []int, kind WeightKind, noiseSD float64) (*conjugate, error) {
	weights := make([]WeightPrior, s.dim)
	for j := range weights {
		weights[j].Kind = kind
	}
	for _, j := range flat {
		if j < 0 || j >= s.dim {
			return nil, fmt.Errorf("the prior leaves column %d flat, but there are only %d, counted from 0", j, s.dim)
		}
		weights[j].Kind = FlatWeight
	}
	return learnScales(s, &conjugate{precision: make([]float64, s.dim)}, weights, noiseSD)
}

func (p PerWeight) resolve(s *Stats) (*conjugate, error) {
	if len(p.Weights) != s.dim {
		return nil, fmt.Errorf("the prior has %d weights for %d columns; give one for each", len(p.Weights), s.dim)
	}
	var normal, shrunk bool
	for j, w := range p.Weights {
		switch {
		case w.Kind < FlatWeight || w.Kind > ARDWeight:
			return nil, fmt.Errorf("the prior of weight %d has the unknown kind %d", j, w.Kind)
		case w.Kind != NormalWeight && (w.Mean != 0 || w.SD != 0):
			return nil, fmt.Errorf("the prior of weight %d has a mean or an sd, so its Kind must be NormalWeight", j)
		case w.Block > 0 && w.Polynomial > 0:
			return nil, fmt.Errorf("the prior of weight %d has both a Block and a Polynomial; give one", j)
		}
		normal, shrunk = normal || w.Kind == NormalWeight, shrunk || w.Kind > NormalWeight
	}
	if !normal && !shrunk {
		return Flat{p.NoiseSD}.resolve(s)
	}

	mean, sd := make([]float64, s.dim), make([]float64, s.dim)
	for j, w := range p.Weights {
		if mean[j], sd[j] = w.Mean, w.SD; w.Kind != NormalWeight {
			sd[j] = math.Inf(1)
		}
	}
	if !shrunk {
		return Normal{Mean: mean, SD: sd, NoiseSD: p.NoiseSD}.resolve(s)
	}
	given, err := normalWeights(s.dim, mean, sd, nil, 1)
	if err != nil {
		return nil, err
	}
	return learnScales(s, given, p.Weights, p.NoiseSD)
}

// learnNoise resolves a Normal whose NoiseSD is zero.
func (p Normal) learnNoise(s *Stats) (*conjugate, error) {
	given, err := normalWeights(s.dim, p.Mean, p.SD, p.Cov, 1)
	switch {
	case err != nil:
		return nil, err
	case given.proper() == 0:
		return Flat{}.resolve(s)
	}
	return learnScales(s, given, make([]WeightPrior, s.dim), 0)
}
