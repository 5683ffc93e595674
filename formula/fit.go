package formula

import (
	"fmt"
	"slices"
	"sync"

	"github.com/blr-go/blr"
)

// A Fit is a model's posterior at one moment. It is safe to share, and solves
// each group when that is first needed.
type Fit struct {
	model      *Model
	predictors sync.Map // from key to func() (*Solution, error)
}

// Fit returns the posterior given all rows so far. It copies the summaries, so
// the model may go on learning.
func (m *Model) Fit() *Fit { return &Fit{model: m.Clone()} }

// FitInPlace is Fit without the copy. The model must not change while the
// result is in use.
func (m *Model) FitInPlace() *Fit { return &Fit{model: m} }

// Groups returns the key of every group, in order. A model without groups has
// one, whose key is empty.
func (f *Fit) Groups() [][]string {
	var groups [][]string
	for _, k := range f.model.keys() {
		groups = append(groups, k.levels(len(f.model.options.By)))
	}
	return groups
}

// A Solution is one group's posterior in the terms of package blr.
type Solution struct {
	Names     []string // of the weights
	Stats     *blr.Stats
	Prior     blr.Prior
	Posterior *blr.Posterior

	view  *view
	clock clock
}

// Solve returns the posterior of the group with the given key.
func (f *Fit) Solve(group ...string) (*Solution, error) {
	g, err := f.group(group)
	if err != nil {
		return nil, err
	}
	s, err := f.model.anyShape()
	if err != nil {
		return nil, err
	}
	return f.model.solve(g, s, noSpare)
}

func (f *Fit) group(levels []string) (*group, error) {
	g := f.model.groups[keyOf(levels)]
	if g == nil || len(levels) != len(f.model.options.By) {
		return nil, fmt.Errorf("the model has no group %q", levels)
	}
	return g, nil
}

// layOut returns a solution without its posterior.
func (m *Model) layOut(g *group, s *shape, spare func(int) int) (*Solution, error) {
	g, err := g.current(s, m.forget)
	if err != nil {
		return nil, err
	}
	v := m.denseView.Load()
	if v == nil || v.shape != s {
		if v = newView(g.tally, m.priors, spare); !slices.ContainsFunc(s.forms, func(f form) bool { return len(f.factors) > 0 }) {
			m.denseView.Store(v)
		}
	}
	return &Solution{Names: slices.Clone(v.names), Stats: g.tally.stats.Select(v.source), Prior: v.prior(m.options.NoiseSD), view: v, clock: g.clock}, nil
}

func (m *Model) solve(g *group, s *shape, spare func(int) int) (*Solution, error) {
	solution, err := m.layOut(g, s, spare)
	if err != nil {
		return nil, err
	}
	solution.Posterior, err = solution.Stats.Posterior(solution.Prior)
	return solution, err
}
