package blr

import (
	"math"

	"github.com/blr-go/blr/internal/dd"
	"github.com/blr-go/blr/internal/kernel"
)

// aliasTolerance decides rank. A column is aliased when the norm of its residual on the earlier
// columns is at most this share of its reach.
const aliasTolerance = 1e-12

// factor is the decomposition A = UᵀDU, in double-double, of a matrix of cross-products, with U
// unit upper triangular. Aliased columns take no part in it.
//
// Row j of T = U⁻ᵀ is the regression of column j on the earlier ones: minus its coefficients, and
// then 1. Dⱼ is that regression's sum of squares. So for [X y], the last row holds the fit.
type factor struct {
	upper   triangle      // A before eliminate, and DU after it
	lower   kernel.Vector // T, row by row up to the diagonal
	inverse kernel.Vector // 1/D, and zero for an aliased column
	norm    []float64     // of each column
	// reach is a column's norm, plus each earlier column's norm times its coefficient: the size of
	// what cancels to leave the residual, and so the scale of the residual's rounding error.
	reach []float64
}

// regression returns row j of T.
func (f *factor) regression(j int) kernel.Vector {
	return f.lower.Slice(triangleSize(j), triangleSize(j+1))
}

func (f *factor) aliased(j int) bool { return f.inverse.Hi[j] == 0 }

// pivot returns Dⱼ.
func (f *factor) pivot(j int) float64 { return max(f.upper.at(j, j).Hi, 0) }

// panel is how many rows are worked on together. They stay in cache while the others stream past.
const panel = 16

// eliminate decomposes the matrix in upper. It costs n³/3 products, less for a matrix with zeros.
func (f *factor) eliminate() {
	n := f.upper.n
	f.lower, f.inverse = f.lower.Zeros(triangleSize(n)), f.inverse.Zeros(n)
	if cap(f.norm) < n {
		both := make([]float64, 2*n)
		f.norm, f.reach = both[:n:n], both[n:]
	}
	f.norm, f.reach = f.norm[:n], f.reach[:n]
	for j := range n {
		f.norm[j] = math.Sqrt(max(f.upper.at(j, j).Hi, 0))
		f.regression(j).Hi[j] = 1
	}

	for start := 0; start < n; start += panel {
		end := min(start+panel, n)
		for k := range end {
			if k >= start {
				f.finish(k)
			}
			if !f.aliased(k) {
				f.subtract(k, max(start, k+1), end)
			}
		}
	}
}

// finish decides whether column k, from which the earlier ones have been removed, is aliased.
func (f *factor) finish(k int) {
	reach := 0.0
	for j, t := range f.regression(k).Hi {
		reach += math.Abs(t) * f.norm[j]
	}
	f.reach[k] = reach
	if d := f.upper.at(k, k); d.Hi > leastProduct && math.Sqrt(d.Hi) > aliasTolerance*reach {
		f.inverse.Set(k, dd.From(1).Div(d))
	}
}

// subtract removes column k from the columns from start up to end.
func (f *factor) subtract(k, start, end int) {
	row, regression, inverse := f.upper.row(k), f.regression(k), f.inverse.At(k).Neg()
	for j := start; j < end; j++ {
		if row.Hi[j-k] != 0 {
			u := row.At(j - k).Mul(inverse)
			f.upper.row(j).AddScaled(u, row.Slice(j-k, len(row.Hi)))
			f.regression(j).AddScaled(u, regression)
		}
	}
}

// spread returns the diagonal of the inverse TᵀD⁻¹T of the first dim rows and columns.
func (f *factor) spread(dim int) []float64 {
	spread := make([]float64, dim)
	for k := range dim {
		f.addSpread(spread, k)
	}
	return spread
}

func (f *factor) addSpread(spread []float64, k int) {
	inverse := f.inverse.Hi[k]
	for j, t := range f.regression(k).Hi {
		spread[j] += t * inverse * t
	}
}

// invert returns the lower triangle, row by row, of that inverse.
func (f *factor) invert(dim int) kernel.Vector {
	c := kernel.NewVector(triangleSize(dim))
	for start := 0; start < dim; start += panel {
		for k := start; k < dim; k++ {
			t := f.regression(k)
			for i := start; i < min(start+panel, k+1); i++ {
				if t.Hi[i] != 0 && !f.aliased(k) {
					c.Slice(triangleSize(i), triangleSize(i+1)).AddScaled(t.At(i).Mul(f.inverse.At(k)), t.Slice(0, i+1))
				}
			}
		}
	}
	return c
}

// rank returns how many of the first dim columns are not aliased.
func (f *factor) rank(dim int) (rank int) {
	for j := range dim {
		if !f.aliased(j) {
			rank++
		}
	}
	return rank
}

// logDet returns the log determinant of the first dim rows and columns, less the aliased ones.
func (f *factor) logDet(dim int) (sum float64) {
	for j := range dim {
		if !f.aliased(j) {
			sum += math.Log(f.pivot(j))
		}
	}
	return sum
}

// undetermined reports whether a row breaks the relation that makes a column aliased, by more
// than the rows behind the factor may have. Their residuals' norm is at most aliasTolerance·reach,
// and a row with some leverage is a combination of them whose norm is the leverage's root.
func undetermined(residual, reach, leverage float64) bool {
	return math.Abs(residual) > aliasTolerance*reach*math.Sqrt(leverage)
}
