package formula

import (
	"math"
	"slices"

	"github.com/blr-go/blr"
)

// A Snapshot is a solution that can be set beside those of other moments, and
// that can turn rows into its columns.
type Snapshot struct {
	*Solution
	model *Model
}

// Snapshot solves a group. If later is not nil, it is a snapshot of the same
// group after more rows, and this one gets its levels too: each weight then
// means the same in both, though a reference level may have come late.
func (f *Fit) Snapshot(later *Snapshot, levels ...string) (*Snapshot, error) {
	if later == nil {
		solution, err := f.Solve(levels...)
		return &Snapshot{solution, f.model}, err
	}
	g, err := f.group(levels)
	if err != nil {
		return nil, err
	}
	if g, err = g.current(later.view.shape, f.model.forget); err != nil {
		return nil, err
	}
	g = g.clone()
	for c := range later.view.cells {
		g.tally.place(c, 0)
	}
	if err := g.tally.grow(); err != nil {
		return nil, err
	}
	solution, err := f.model.solve(g, later.view.shape, noSpare)
	return &Snapshot{solution, f.model}, err
}

// Design returns each row of a batch as the numbers that multiply the weights,
// and its offset. A row that lacks an input, or has a bad one, is nil.
func (s *Snapshot) Design(b *Batch) (xs [][]float64, offsets []float64, err error) {
	var rows Rows
	if err := s.model.Encode(&rows, b, Predicting); err != nil {
		return nil, nil, err
	}
	xs, offsets = make([][]float64, b.Len), make([]float64, b.Len)
	dim := len(s.Names)
	for _, r := range rows.runs {
		columns, memory := rows.columns(r.from, r.to, s.view.place).X, make([]float64, dim*(r.to-r.from))
		for i := range r.to - r.from {
			x := memory[i*dim:][:dim]
			for _, c := range columns {
				if c.Where == nil {
					x[c.Index] = at(c.Values, i, 1)
				} else if j := c.Where[i]; j >= 0 {
					x[j] = at(c.Values, i, 1)
				}
			}
			place := rows.place(r.from + i)
			xs[place], offsets[place] = x, at(rows.offset, r.from+i, 0)
		}
	}
	return xs, offsets, nil
}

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
