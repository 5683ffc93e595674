package engine

import (
	"errors"
	"slices"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/internal/columnar"
	"github.com/blr-go/blr/internal/encode"
	"github.com/blr-go/blr/internal/family"
)

// A Solution is one group's posterior in the terms of package blr. It shares
// nothing that changes with its model.
type Solution struct {
	Names     []string // of the weights; like the prior, shared with other solutions
	Stats     *blr.Stats
	Prior     blr.Prior
	Posterior *blr.Posterior

	// Plain sums the rows in the named columns. Stats does too, unless it has levels integrated out.
	Plain *blr.Stats

	Rows, Skipped int64

	State     family.State // of a family other than the normal
	separated []string
	order     order

	settings *settings
	layout   *layout
	charges  *charges
	pooling  *pooling // nil if the layout has every weight
	folding  robustness
	decider  *decider
	clock    float64
	outlook  *outlook // nil unless the group has kept a record
}

// Solve returns the posterior of the group with the given levels.
func (m *Model) Solve(levels ...string) (*Solution, error) { return m.SolveLike(nil, levels...) }

// SolveLike is Solve with the weights of later, which unless nil is a solution of the
// same group after more rows. Each weight then means the same in both, though a level,
// even the reference, may have come late.
func (m *Model) SolveLike(later *Solution, levels ...string) (*Solution, error) {
	solution, err := m.layOutGroup(later, levels)
	if err != nil {
		return nil, err
	}
	return solution.solved()
}

func (m *Model) layOutGroup(later *Solution, levels []string) (*Solution, error) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	_, g, err := m.group(levels)
	if err != nil {
		return nil, err
	}
	s, l := m.settings.Load(), g.learner
	if later != nil {
		s = s.with(later.settings.Design)
		if l, _, err = s.unwrap(l); err == nil && later.pooling != nil {
			l = widenedBlocks(l, later)
		} else if err == nil {
			l, err = widened(l, later.layout)
		}
	} else {
		s, err = s.orNumbers()
	}
	if err != nil {
		return nil, err
	}
	solution, err := s.layOut(l, noSpare)
	if err == nil {
		solution.Rows, solution.Skipped, solution.decider = g.rows, g.skipped, g.decider
		if solution.folding.folds = g.learner.folded().share(); s.crowded(len(m.state.groups)) {
			solution.folding.folds = nil // which a group that has had no rows since may still have
		}
		solution.noteFamily(g.learner)
	}
	return solution, err
}

// widened returns a learner with l's summary, and columns for all that a layout has.
func widened(l learner, like *layout) (learner, error) {
	own, err := l.summarise(like.design)
	if err != nil {
		return nil, err
	}
	wide := &summing{summary: own.clone(), now: l.clock()}
	wide.references = like.reference
	for c := range like.columns {
		wide.place(c, 0)
	}
	return wide, wide.grow()
}

// widenedBlocks is widened, to a solution with a pooling.
func widenedBlocks(l learner, like *Solution) learner {
	d := like.layout.design
	wide := &summing{now: l.clock()}
	if b := l.inBlocks(d).swept(); b != nil {
		wide.blocks = b.share()
	} else if own, err := l.summarise(d); err == nil { // only blocks can fail
		wide.summary = own.clone()
	}
	wide.useBlocks(d)
	for c := range like.layout.columns {
		if g := d.Plans[c.Term].Grouping; g >= 0 {
			wide.blocks.sums.Categories[g].Place(string(c.Key))
		}
	}
	wide.blocks.left.Store(wide.blocks) // the levels that have no rows yet are not erased ones
	return wide
}

// layOut returns a learner's solution without its posterior.
func (s *settings) layOut(l learner, spare func(int) int) (solution *Solution, err error) {
	l, outlook, err := s.unwrap(l)
	if err != nil {
		return nil, err
	}
	if b := l.inBlocks(s.Design).swept(); b != nil && s.blocked(b, false) >= 0 {
		solution, err = s.layOutBlocks(b.share(), s.blocked(b, false), spare)
	} else {
		solution, err = s.layOutDense(l, spare)
	}
	if err == nil {
		solution.clock, solution.outlook, solution.folding.folds = l.clock(), outlook, l.folded().share()
		solution.noteFamily(l)
	}
	return solution, err
}

func (s *settings) layOutDense(l learner, spare func(int) int) (*Solution, error) {
	summary, err := l.summarise(s.Design)
	if err != nil {
		return nil, err
	}
	layout := s.denseLayout.Load()
	if layout == nil {
		if layout = newLayout(summary, s.priors, spare); !s.Design.HasCategories {
			s.denseLayout.Store(layout)
		}
	}
	return s.solutionOf(summary, layout), nil
}

func (s *settings) solutionOf(summary *summary, layout *layout) *Solution {
	solution := spentSolutions.Get().(*Solution)
	stats := solution.Plain
	if stats != nil && layout.whole && stats.Dim() == summary.stats.Dim() {
		stats.Reset()
		_ = stats.Merge(summary.stats) // which fits
	} else {
		stats = summary.stats.Select(layout.source)
	}
	*solution = Solution{
		Names: slices.Clip(layout.names), Stats: stats, Plain: stats,
		Prior:    blr.PerWeight{Weights: slices.Clip(layout.priors), NoiseSD: s.noiseSD()},
		settings: s, layout: layout, charges: newCharges(summary, layout),
	}
	if solution.charges != nil {
		stats.SetWeightCost(solution.charges.cost())
	}
	return solution
}

func (s *settings) solve(l learner, spare func(int) int) (*Solution, error) {
	solution, err := s.layOut(l, spare)
	if err != nil {
		return nil, err
	}
	return solution.solved()
}

func (s *Solution) solved() (_ *Solution, err error) {
	if s.pooling == nil {
		s.Posterior, err = s.Stats.Posterior(s.Prior)
	} else if err = s.pooling.solve(s.settings); err == nil {
		s.Stats, s.Posterior = s.pooling.posterior.Stats, s.pooling.posterior.Fixed
	}
	return s, err
}

// Determined reports whether the data and the prior bound weight j by itself.
func (s *Solution) Determined(j int) bool {
	return s.Coef(j).Bounded() && !slices.ContainsFunc(s.Posterior.Aliased(), func(a blr.Alias) bool { return slices.Contains(a.DependsOn, j) })
}

// Design returns each row of a batch as the numbers that multiply the weights,
// and its offset. A row that lacks an input, or has a bad one, is nil.
func (s *Solution) Design(b *columnar.Batch) (xs [][]float64, offsets []float64, err error) {
	var rows encode.Rows
	if err := s.settings.Encode(&rows, b, encode.Predicting); err != nil {
		return nil, nil, err
	}
	if rows.Waiting() {
		return nil, nil, errors.New("the rows have no columns for the formula's lags")
	}
	xs, offsets = make([][]float64, b.Len), make([]float64, b.Len)
	dim := len(s.Names)
	columns, memory := rows.Columns(0, rows.Usable(), s.layout.place).X, make([]float64, dim*rows.Usable())
	for i := range rows.Usable() {
		x := memory[i*dim:][:dim]
		spread(x, columns, i)
		xs[rows.Place(i)], offsets[rows.Place(i)] = x, encode.At(rows.Offset, i, 0)
	}
	return xs, offsets, nil
}
