package blr

import (
	"errors"
	"math"
	"slices"

	"github.com/blr-go/blr/internal/kernel"
	"github.com/blr-go/blr/internal/ldl"
	"github.com/blr-go/blr/internal/shrink"
)

// learnScales resolves a prior that has unknown scales. Given holds its normal weights, as if the
// noise were 1, and weights tells which of the others are shrunk.
func learnScales(s *Stats, given *conjugate, weights []WeightPrior, noiseSD float64) (*conjugate, error) {
	known, err := knownNoise(noiseSD)
	if err != nil {
		return nil, err
	}
	r := reduction{given: given, weights: weights}
	r.NoiseSD = noiseSD
	r.eliminateFlat(s)
	r.standardize(s.Count())
	// The responses must not be lost in the rounding of what the prior's mean predicts.
	if responses := s.cross.At(s.dim, s.dim).Hi; responses > 0 && kernel.Dot(r.Z, r.Z) > (1/roundingShare)*responses {
		return nil, errScalesApart
	}
	fit := r.fit()

	c := r.conjugate(fit)
	c.logEvidence = fit.LogEvidence + r.logEvidence
	switch {
	case known != nil:
		c.pinned = known
	case fit.DF == 0 && (given.proper() == s.dim || given.proper() > 0 && s.Count() == 0):
		// The normal weights keep their prior, and no other weight has an estimate to be unsure of.
		c.pinned, c.noiseUnknown = &noise{unknownVariance, math.Inf(1)}, true
		for j := range c.precision {
			c.precision[j] *= unknownVariance
		}
	case fit.DF == 0:
		c.pinned = &noise{variance: math.Inf(1)}
	default:
		c.pinned, c.weightDF = &noise{fit.Variance, fit.DF}, fit.WeightDF
	}
	for j, p := range c.precision {
		if !finite(p) || !finite(p*c.mean[j]*c.mean[j]) || !finite(fit.Variance) {
			return nil, errScalesApart
		}
	}
	return c, nil
}

// unknownVariance stands for a noise of which nothing is known: rows under it teach nothing.
// It is far above any real variance, yet a precision can be multiplied by it without overflow.
const unknownVariance = 1e100

var errScalesApart = errors.New("the prior and the data differ too much in scale to compute with; change the prior, or the units")

// A reduction is a regression in the form that package shrink takes: without its flat weights,
// and with each of the others measured from its prior's mean, along its prior's axis, in its unit.
type reduction struct {
	shrink.Data
	given   *conjugate
	weights []WeightPrior

	columns     []int     // the summary's column behind each of Data's
	units       []float64 // what each weight has been multiplied by
	links       []link    // in order of their later columns
	logEvidence float64   // the share of the flat weights and the rows' precision weights
}

func (r *reduction) normal(j int) bool { return r.given.precision[j] != 0 }

func (r *reduction) row(i int) []float64 { return r.R[i*r.Dim:][:r.Dim] }

// eliminateFlat factors the summary with the flat columns first, in double-double, and keeps the
// rest of the factor. Offsets as large as a timestamp's go with the intercept, and cost no digits.
func (r *reduction) eliminateFlat(s *Stats) {
	order := make([]int, 0, s.dim)
	for j, w := range r.weights {
		if r.normal(j) || w.Kind > NormalWeight {
			r.columns = append(r.columns, j)
		} else {
			order = append(order, j)
		}
	}
	flat := len(order)
	if order = append(order, r.columns...); !slices.IsSorted(order) {
		s = s.Select(order)
	}
	f := factors.Get().(*ldl.Factor)
	defer factors.Put(f)
	new(conjugate).solve(f, s)

	r.Flat, r.RowCost = f.Rank(flat), 1
	if s.Count() > 0 {
		r.RowCost = s.countSquares.Hi / s.Count()
	}
	r.Dim, r.RSS, r.Rows = len(r.columns), f.Pivot(s.dim), s.Count()-r.RowCost*float64(r.Flat)
	if r.logEvidence = (s.logWeights.Hi - f.LogDet(flat)) / 2; f.Rank(flat) < flat {
		r.logEvidence = math.NaN()
	}

	rank := f.Rank(s.dim) - f.Rank(flat)
	r.R, r.Z = make([]float64, rank*r.Dim), make([]float64, 0, rank)
	for k := flat; k < s.dim; k++ {
		if !f.Aliased(k) {
			row, scale := f.Upper.Row(k).Hi, math.Sqrt(f.Inverse.Hi[k])
			kernel.Axpy(r.row(len(r.Z))[k-flat:], scale, row[:s.dim-k])
			r.Z = append(r.Z, scale*row[s.dim-k])
		}
	}
	r.centrePolynomials()

	// What the flat columns leave of a column that they explain is rounding error.
	r.units = r.ColumnSquares()
	for j, squares := range r.units {
		if f.Aliased(flat+j) && squares > 0 && !ldl.Undetermined(math.Sqrt(squares), f.Reach[flat+j], 1) {
			r.units[j] = 0
			for i := range r.Z {
				r.row(i)[j] = 0
			}
		}
	}
}

// A link records one step of centring a polynomial: share times column was taken from a later power.
type link struct {
	column, later int
	share         float64
}

// centrePolynomials turns the powers of each x into those of x − c, where c leaves the first two
// uncorrelated. Far from zero, raw powers are so alike that one more would cost no evidence.
func (r *reduction) centrePolynomials() {
	polynomials, centres := map[int][]int{}, map[int]float64{}
	for k, column := range r.columns {
		id := r.weights[column].Polynomial
		if id <= 0 || r.normal(column) {
			continue
		}
		lower := polynomials[id]
		if len(lower) == 1 {
			centres[id] = r.slope(lower[0], k) / 2
		}
		share := 1.0 // of (x − c)ʲ in this power of x
		for j := len(lower); j >= 1; j-- {
			share *= centres[id] * float64(j+1) / float64(len(lower)+1-j)
			for i := range r.Z {
				r.row(i)[k] -= share * r.row(i)[lower[j-1]]
			}
			r.links = append(r.links, link{r.columns[lower[j-1]], column, share})
		}
		polynomials[id] = append(lower, k)
	}
}

// slope returns that of the regression of column k on column j, or 0 if there is none.
func (r *reduction) slope(j, k int) float64 {
	var product, squares float64
	for i := range r.Z {
		row := r.row(i)
		product, squares = product+row[j]*row[k], squares+row[j]*row[j]
	}
	if squares == 0 {
		return 0
	}
	return product / squares
}

// block identifies the columns that share a unit.
type block struct {
	kind   WeightKind
	number int // a Block, or less than zero for a column on its own
}

func (r *reduction) block(column int) block {
	w := r.weights[column]
	if w.Block > 0 {
		return block{w.Kind, w.Block}
	}
	return block{w.Kind, -1 - column}
}

// standardize turns units from each column's sum of squares into its unit, and divides R by it.
// A block's variances add, so that it weighs as one column whatever levels it has or lacks.
// A shrunk column with no unit is dropped, and so left flat.
func (r *reduction) standardize(count float64) {
	squares := map[block]float64{}
	for j, column := range r.columns {
		squares[r.block(column)] += r.units[j]
	}
	for j, column := range r.columns {
		if r.normal(column) {
			r.units[j] = math.Sqrt(r.given.precision[column])
		} else if sum := squares[r.block(column)]; sum > 0 {
			r.units[j] = math.Sqrt(sum) / math.Sqrt(count)
		}
	}

	kept := r.R[:0]
	for i := range r.Z {
		row := r.row(i)
		for j, column := range r.columns {
			r.Z[i] -= row[j] * r.given.meanOf(column)
		}
		for j := r.Dim - 1; j > 0 && r.given.axes != nil; j-- {
			kernel.Axpy(row, -row[j], r.given.axes[j*r.Dim:][:j])
		}
		for j, unit := range r.units {
			if unit > 0 {
				kept = append(kept, row[j]/unit)
			}
		}
	}
	r.R, r.Dim = kept, 0
	for j, unit := range r.units {
		if unit > 0 {
			r.columns[r.Dim], r.units[r.Dim] = r.columns[j], unit
			r.Dim++
		}
	}
	r.columns, r.units = r.columns[:r.Dim], r.units[:r.Dim]
}

// fit integrates exactly if there is one unknown scale, and approximately otherwise.
func (r *reduction) fit() shrink.Fit {
	var normal, auto []int
	var groups []shrink.Group
	place := map[block]int{}
	for j, column := range r.columns {
		switch b := r.block(column); {
		case r.normal(column):
			normal = append(normal, j)
		case b.kind == AutoWeight:
			auto = append(auto, j)
		default:
			if _, seen := place[b]; !seen {
				place[b] = len(groups)
				groups = append(groups, shrink.Group{Kind: shrink.Local})
			}
			groups[place[b]].Columns = append(groups[place[b]].Columns, j)
		}
	}
	switch {
	case len(auto) == r.Dim:
		return shrink.Shared(&r.Data)
	case len(normal) == r.Dim && r.NoiseSD == 0:
		return shrink.Standard(&r.Data)
	case len(auto) > 0:
		groups = append(groups, shrink.Group{Kind: shrink.Alone, Columns: auto})
	}
	return shrink.Groups(&r.Data, append(groups, shrink.Group{Kind: shrink.Fixed, Columns: normal}))
}

// conjugate returns the fit's prior on the weights, in the summary's own columns and units.
func (r *reduction) conjugate(fit shrink.Fit) *conjugate {
	dim := len(r.weights)
	c := &conjugate{precision: make([]float64, dim), mean: make([]float64, dim), axes: r.given.axes, learned: true}
	for j, column := range r.columns {
		c.precision[column] = fit.Ridge[j] * r.units[j] * r.units[j]
		c.mean[column] = fit.Mean[j] / r.units[j]
		if c.axes != nil {
			c.mean[j] -= kernel.Dot(c.axes[j*dim:], c.mean[:j])
		}
	}
	for _, l := range slices.Backward(r.links) {
		c.mean[l.column] -= l.share * c.mean[l.later]
		c.ownAxis(l.column)[l.later] = l.share
	}
	kernel.Axpy(c.mean, 1, r.given.mean)
	if fit.Slack != nil {
		r.loosen(c, fit)
	}
	return c
}

// loosen takes Slack·Slackᵀ from c's precision. The new axes are the rows of U in the UᵀDU
// decomposition of diag(Ridge) − Slack·Slackᵀ, each of which ends in a multiple of Slack.
func (r *reduction) loosen(c *conjugate, fit shrink.Fit) {
	dim := len(c.precision)
	multiples, share := make([]float64, r.Dim), 1.0
	for j, u := range fit.Slack {
		pivot := fit.Ridge[j] - share*u*u
		multiples[j] = -share * u / pivot / r.units[j]
		c.precision[r.columns[j]] = pivot * r.units[j] * r.units[j]
		share *= fit.Ridge[j] / pivot
	}
	later, old := make([]float64, dim), make([]float64, dim)
	for j, column := range slices.Backward(r.columns) {
		axis := c.ownAxis(column)
		copy(old, axis)
		kernel.Axpy(axis, multiples[j], later)
		kernel.Axpy(later, fit.Slack[j]*r.units[j], old)
	}
}

// ownAxis returns axis j for changing, after writing out the axes if they were left implicit.
func (c *conjugate) ownAxis(j int) []float64 {
	dim := len(c.precision)
	if c.axes == nil {
		c.axes = make([]float64, dim*dim)
		for k := range dim {
			c.axes[k*dim+k] = 1
		}
	}
	return c.axes[j*dim:][:dim]
}
