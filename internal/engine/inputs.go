package engine

import (
	"math"
	"slices"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/internal/columnar"
	"github.com/blr-go/blr/internal/terms"
)

// An Input is a column that the right side of a formula reads.
type Input struct {
	Name   string
	Kind   columnar.Kind
	Levels []string // of Text, in order

	// Mean and SD are in the units of a [columnar.Column]. They are NaN unless the
	// model has an intercept, and the column is by itself one of its own.
	Mean, SD float64
}

// Inputs returns what the summary alone tells of the formula's inputs.
func (s *Solution) Inputs() []Input {
	d := s.layout.design
	inputs := make([]Input, len(d.Inputs))
	for i, name := range d.Inputs {
		in := Input{Name: name, Kind: max(d.Kinds[name], columnar.Number), Mean: math.NaN(), SD: math.NaN()}
		for place, v := range d.Variables {
			if v.Column() == name && (d.Kinds[name] == columnar.Text || v.Factor && d.Kinds[name] == columnar.Unknown) {
				in.Kind, in.Levels = columnar.Text, append(in.Levels, s.levels(place)...)
			}
		}
		if mentions := d.Mentions(name); mentions != nil && d.Kinds[name] != columnar.Number {
			in.Kind, in.Levels = columnar.Text, append(in.Levels, mentions...)
		}
		slices.SortFunc(in.Levels, terms.CompareLevels)
		in.Levels = slices.Compact(in.Levels)
		if j := slices.Index(s.Names, name); j > 0 && d.HasIntercept() {
			in.Mean, in.SD = s.moments(j)
		}
		if in.Kind == columnar.Time {
			in.Mean, in.SD = in.Mean*terms.SecondsPerDay, in.SD*terms.SecondsPerDay
		}
		inputs[i] = in
	}
	return inputs
}

// moments returns the mean and sd of column j, in a model with an intercept.
func (s *Solution) moments(j int) (mean, sd float64) {
	line := s.Plain.Select([]int{0, j})
	sums := line.Sums().High
	// With unit noise a slope's standard error is 1/√Σ(x − mean)², and the
	// solver finds that sum without cancellation.
	post, err := line.Posterior(blr.Flat{NoiseSD: 1})
	if err != nil {
		return math.NaN(), math.NaN()
	}
	return sums[1] / sums[0], 1 / (post.Coef(1).Scale * math.Sqrt(sums[0]))
}
