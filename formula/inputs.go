package formula

import (
	"math"
	"slices"

	"github.com/blr-go/blr"
)

// An Input is a column that the right side of a formula reads.
type Input struct {
	Name   string
	Kind   Kind
	Levels []string // of Text, in order

	// Mean and SD are in the units of a [Column]. They are NaN unless the
	// model has an intercept, and the column is by itself one of its own.
	Mean, SD float64
}

// Inputs returns what the summary alone tells of the formula's inputs.
func (s *Solution) Inputs() []Input {
	sh := s.view.shape
	keys := make([][]key, len(sh.terms))
	for c := range s.view.cells {
		keys[c.term] = append(keys[c.term], c.key)
	}
	levels := sh.levels(keys)
	inputs := make([]Input, len(sh.inputs))
	for i, name := range sh.inputs {
		in := Input{Name: name, Kind: max(sh.kinds[name], Number), Mean: math.NaN(), SD: math.NaN()}
		for place, v := range sh.variables {
			if v.column() == name && (sh.kinds[name] == Text || v.factor && sh.kinds[name] == Unknown) {
				in.Kind, in.Levels = Text, append(in.Levels, levels[place]...)
			}
		}
		slices.SortFunc(in.Levels, compareLevels)
		in.Levels = slices.Compact(in.Levels)
		if j := slices.Index(s.Names, name); j > 0 && sh.hasIntercept() {
			in.Mean, in.SD = s.moments(j)
		}
		if in.Kind == Time {
			in.Mean, in.SD = in.Mean*secondsPerDay, in.SD*secondsPerDay
		}
		inputs[i] = in
	}
	return inputs
}

// moments returns the mean and sd of column j, in a model with an intercept.
func (s *Solution) moments(j int) (mean, sd float64) {
	line := s.Stats.Select([]int{0, j})
	sums := line.Sums().High
	// With unit noise a slope's standard error is 1/√Σ(x − mean)², and the
	// solver finds that sum without cancellation.
	post, err := line.Posterior(blr.Flat{NoiseSD: 1})
	if err != nil {
		return math.NaN(), math.NaN()
	}
	return sums[1] / sums[0], 1 / (post.Coef(1).Scale * math.Sqrt(sums[0]))
}
