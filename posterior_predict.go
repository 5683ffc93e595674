package blr

import (
	"math"
	"slices"
	"sync"

	"github.com/blr-go/blr/internal/dd"
	"github.com/blr-go/blr/internal/kernel"
	"github.com/blr-go/blr/internal/ldl"
)

// Predict returns the distribution of a new observation at x, noise included.
// It is unbounded if the rows and the prior do not determine it.
func (p *Posterior) Predict(x []float64) Dist { return p.PredictWeighted(x, 1) }

// Linear returns the distribution of x·weights: the mean response at x, or any contrast.
func (p *Posterior) Linear(x []float64) Dist { return p.PredictWeighted(x, math.Inf(1)) }

// PredictWeighted is Predict for an observation with precision weight w.
func (p *Posterior) PredictWeighted(x []float64, w float64) Dist {
	mustHave("x", len(x), p.dim)
	p.once.Do(p.invert)
	leverage, diagonal := 0.0, 0.0
	for i, v := range x {
		if v != 0 {
			row := p.covariance.Hi[i*p.dim:]
			leverage += v * (row[i]*v + 2*kernel.Dot(row, x[:i]))
			diagonal += p.diagonal(i) * v * v
		}
	}
	if !trusted(leverage, diagonal) || len(p.aliased) > 0 {
		t := predictors.Get().(*predictor)
		defer predictors.Put(t)
		t.terms = t.terms[:0]
		for j, v := range x {
			t.addTerm(j, dd.From(v))
		}
		leverage = p.refine(t.terms, leverage, diagonal)
	}
	return p.conjugate.predictive(p.noise, p.mean.Dot(kernel.Vector{Hi: x}).Hi, leverage, w)
}

// trusted reports whether a leverage xᵀCx that was summed in float64 has about 12 digits, given
// the sum of its diagonal terms, which no other term exceeds: at most three of 16 have cancelled.
func trusted(leverage, diagonal float64) bool { return diagonal <= 1e3*leverage }

// diagonal returns Cⱼⱼ, or +Inf for a column that no row and no prior has touched.
func (p *Posterior) diagonal(j int) float64 {
	if p.empty[j] {
		return math.Inf(1)
	}
	return p.covariance.Hi[j*p.dim+j]
}

// A term is one non-zero value of a row.
type term struct {
	column int
	value  dd.Float
}

// refine returns a row's leverage, or +Inf if it is undetermined, given a float64 estimate.
func (p *Posterior) refine(terms []term, leverage, diagonal float64) float64 {
	if !finite(diagonal) {
		return math.Inf(1)
	}
	if !trusted(leverage, diagonal) {
		var sum dd.Float
		for n, t := range terms {
			at := t.column * p.dim
			half := p.covariance.At(at + t.column).Mul(t.value).Scale(0.5)
			for _, u := range terms[:n] {
				half = half.AddProduct(p.covariance.At(at+u.column), u.value)
			}
			sum = sum.AddProduct(half, t.value)
		}
		leverage = max(2*sum.Hi, 0)
	}
	for _, k := range p.aliased {
		regression, residual := p.factor.Regression(k).Hi, 0.0
		for _, t := range terms {
			if t.column <= k {
				residual += regression[t.column] * t.value.Hi
			}
		}
		if ldl.Undetermined(residual, p.factor.Reach[k], leverage) {
			return math.Inf(1)
		}
	}
	return leverage
}

// predictRows is how many rows are predicted together: their columns stay in the nearest cache.
const predictRows = 256

// predictor is scratch space for predictions.
type predictor struct {
	layout
	terms  []term
	values [][]float64 // of the dense columns, for the rows in hand

	meanHi, meanLo, leverage, diagonal, partial [predictRows]float64
}

var predictors = sync.Pool{New: func() any { return new(predictor) }}

var ones = slices.Repeat([]float64{1}, max(predictRows, 4*pendingLimit))

// addTerm adds a value to the row in terms, unless it is zero or has no column.
func (t *predictor) addTerm(column int, value dd.Float) {
	if column >= 0 && value.Hi != 0 {
		t.terms = append(t.terms, term{column, value})
	}
}

// PredictColumns sets dst to the predictions for a batch of len(dst) rows, as PredictWeighted
// would; a Weight of +Inf gives Linear. It uses neither b.Y nor b.Discount. A row costs the
// square of len(b.X), whatever Dim is.
func (p *Posterior) PredictColumns(dst []Dist, b Columns) {
	p.once.Do(p.invert)
	t := predictors.Get().(*predictor)
	defer predictors.Put(t)
	b.Discount = nil
	t.set(&b, len(dst), p.dim)
	for from := 0; from < len(dst); from += predictRows {
		to := min(from+predictRows, len(dst))
		t.addDense(p, b.X, from, to)
		for n := range t.sparse {
			t.addSparse(p, b.X, n, from, to)
		}
		for r := range to - from {
			leverage, diagonal := t.leverage[r], t.diagonal[r]
			if !trusted(leverage, diagonal) || len(p.aliased) > 0 {
				t.terms = t.terms[:0]
				for i := range b.X {
					t.addTerm(b.X[i].at(from + r))
				}
				leverage = p.refine(t.terms, leverage, diagonal)
			}
			dst[from+r] = p.conjugate.predictive(p.noise, t.meanHi[r], leverage, oneUnless(b.Weight, from+r))
		}
	}
	clear(t.values) // the pool must not keep the caller's batch alive
}

// addDense starts the rows' sums from the columns that have an Index.
func (t *predictor) addDense(p *Posterior, columns []Column, from, to int) {
	n := to - from
	mean := kernel.Vector{Hi: t.meanHi[:], Lo: t.meanLo[:]}.Zeros(n)
	leverage, diagonal, partial := t.leverage[:n], t.diagonal[:n], t.partial[:n]
	clear(leverage)
	clear(diagonal)
	t.values = t.values[:0]
	for k, i := range t.dense {
		j, x := t.index[k], columns[i].values(from, to)
		if x.Hi == nil {
			x = kernel.Vector{Hi: ones[:n]}
		}
		mean.AddScaled(p.mean.At(j), x)
		row := p.covariance.Hi[j*p.dim:]
		clear(partial)
		kernel.Axpy(partial, row[j], x.Hi)
		kernel.MulAdd(diagonal, partial, x.Hi)
		for r := 0; p.empty[j] && r < n; r++ {
			if x.Hi[r] != 0 {
				diagonal[r] = math.Inf(1)
			}
		}
		for e, earlier := range t.values {
			kernel.Axpy(partial, 2*row[t.index[e]], earlier)
		}
		kernel.MulAdd(leverage, partial, x.Hi)
		t.values = append(t.values, x.Hi)
	}
}

// addSparse adds the terms of the nth column that has a Where.
func (t *predictor) addSparse(p *Posterior, columns []Column, n, from, to int) {
	mean := kernel.Vector{Hi: t.meanHi[:], Lo: t.meanLo[:]}
	for r := range to - from {
		j, v := columns[t.sparse[n]].at(from + r)
		if j < 0 || v.Hi == 0 {
			continue
		}
		row, sum := p.covariance.Hi[j*p.dim:], 0.0
		for e, values := range t.values {
			sum += row[t.index[e]] * values[r]
		}
		for _, i := range t.sparse[:n] {
			if k, u := columns[i].at(from + r); k >= 0 {
				sum += row[k] * u.Hi
			}
		}
		mean.Set(r, mean.At(r).AddProduct(p.mean.At(j), v))
		t.leverage[r] += v.Hi * (row[j]*v.Hi + 2*sum)
		t.diagonal[r] += p.diagonal(j) * v.Hi * v.Hi
	}
}
