package formula

import (
	"iter"
	"math"
	"slices"

	"github.com/blr-go/blr"
)

// Complete yields the key of each group in rows that were encoded for
// [Streaming] or [Scoring], with the places in the batch of those of its rows
// that lack nothing. The places last until the next are yielded.
func (m *Model) Complete(rows *Rows) iter.Seq2[[]string, []int] {
	return func(yield func([]string, []int) bool) {
		places := make([]int, 0, rows.n)
		for _, r := range rows.runs {
			places = places[:0]
			for i := r.from; i < r.to; i++ {
				if !math.IsNaN(rows.y[i]) && at(rows.weight, i, 1) > 0 {
					places = append(places, rows.place(i))
				}
			}
			if len(places) > 0 && !yield(r.key.levels(len(m.options.By)), places) {
				return
			}
		}
	}
}

// Only returns a copy of the model that has just one group, which may be new.
func (m *Model) Only(levels ...string) *Model {
	only, g := newModel(m.spec), newGroup()
	only.shape.Store(m.shape.Load())
	if known := m.groups[keyOf(levels)]; known != nil {
		g = known.clone()
	}
	if only.groups[keyOf(levels)] = g; g.tally != nil {
		only.bytes = summaryBytes(g.tally.width)
	}
	return only
}

// Bytes returns about how much memory a copy of the model takes.
func (m *Model) Bytes() int64 {
	const keptRowBytes = 96 // without its values, which copies share
	return m.bytes + keptRowBytes*int64(m.forget.window)*int64(len(m.groups))
}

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

// CompareGroups orders the keys of groups as [Fit.Groups] lists them.
func CompareGroups(a, b []string) int { return slices.CompareFunc(a, b, compareLevels) }

// Encode is [Model.Encode] for [Predicting], whose rows suit [Fit.PredictRows].
func (f *Fit) Encode(dst *Rows, b *Batch) error { return f.model.Encode(dst, b, Predicting) }
