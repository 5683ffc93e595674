// Package ldl factors a symmetric [Matrix] of cross-products as UᵀDU, in double-double, and decides
// its rank. The [Factor] gives each column's regression on the earlier ones, and the inverse.
package ldl

import (
	"math"

	"github.com/blr-go/blr/internal/dd"
	"github.com/blr-go/blr/internal/kernel"
)

// AliasTolerance decides rank. A column is aliased when the norm of its residual on the earlier
// columns is at most this share of its reach. Rounding the data to float64 leaves a residual of
// about 1e-16, and sums good to 28 digits one of 1e-14, so this is a hundred times above both.
const AliasTolerance = 1e-12

// LeastProduct is the least sum of products that is told from zero. Its reciprocal is finite, and
// it is clear of the subnormal numbers, which start at 2e-308.
const LeastProduct = 1e-300

// Factor is the decomposition A = UᵀDU, with U unit upper triangular. Aliased columns take no
// part in it. To make one, put A in Upper and call Eliminate; the other fields are then for reading.
// A Factor may be used again, and keeps its memory.
//
// Row j of T = U⁻ᵀ is the regression of column j on the earlier ones: minus its coefficients, and
// then 1. Dⱼ is that regression's sum of squares. So for [X y], the last row holds the fit.
type Factor struct {
	Upper   Matrix        // A before Eliminate, and DU after it
	Inverse kernel.Vector // 1/D, and zero for an aliased column
	Norm    []float64     // of each column
	// Reach is a column's norm, plus each earlier column's norm times its coefficient: the size of
	// what cancels to leave the residual, and so the scale of the residual's rounding error.
	Reach []float64

	lower kernel.Vector // T, row by row up to the diagonal
}

// Regression returns row j of T.
func (f *Factor) Regression(j int) kernel.Vector {
	return f.lower.Slice(PackedSize(j), PackedSize(j+1))
}

// Aliased reports whether column j is a combination of the earlier ones.
func (f *Factor) Aliased(j int) bool { return f.Inverse.Hi[j] == 0 }

// Pivot returns Dⱼ.
func (f *Factor) Pivot(j int) float64 { return max(f.Upper.At(j, j).Hi, 0) }

// Eliminate decomposes the matrix in Upper. It costs n³/3 products, less for a matrix with zeros.
// From about 300 columns on it uses several cores, whose number has no effect on the bits.
func (f *Factor) Eliminate() {
	n := f.Upper.N
	f.lower, f.Inverse = f.lower.Zeros(PackedSize(n)), f.Inverse.Zeros(n)
	if cap(f.Norm) < n {
		both := make([]float64, 2*n)
		f.Norm, f.Reach = both[:n:n], both[n:]
	}
	f.Norm, f.Reach = f.Norm[:n], f.Reach[:n]
	for j := range n {
		f.Norm[j] = math.Sqrt(max(f.Upper.At(j, j).Hi, 0))
		f.Regression(j).Hi[j] = 1
	}

	if n >= leastPanelled {
		f.eliminateInPanels()
		return
	}
	for k := range n {
		if f.finish(k); !f.Aliased(k) {
			f.subtract(k, k+1, n)
		}
	}
}

// finish decides whether column k, from which the earlier ones have been removed, is aliased.
func (f *Factor) finish(k int) {
	reach := 0.0
	for j, t := range f.Regression(k).Hi {
		reach += math.Abs(t) * f.Norm[j]
	}
	f.Reach[k] = reach
	if d := f.Upper.At(k, k); d.Hi > LeastProduct && math.Sqrt(d.Hi) > AliasTolerance*reach {
		f.Inverse.Set(k, dd.From(1).Div(d))
	}
}

// subtract removes column k from the columns from start up to end.
func (f *Factor) subtract(k, start, end int) {
	if f.Upper.N <= mostScalar {
		f.subtractScalar(k, start, end)
		return
	}
	row, regression, inverse := f.Upper.Row(k), f.Regression(k), f.Inverse.At(k).Neg()
	for j := start; j < end; j++ {
		if row.Hi[j-k] != 0 {
			u := row.At(j - k).Mul(inverse)
			f.Upper.Row(j).AddScaled(u, row.Slice(j-k, len(row.Hi)))
			f.Regression(j).AddScaled(u, regression)
		}
	}
}

// mostScalar is the widest matrix whose rows are so short that a kernel's loads would stall on
// its overlapping stores.
const mostScalar = 8

// subtractScalar is subtract, to the bit, one entry at a time.
func (f *Factor) subtractScalar(k, start, end int) {
	add := func(v *kernel.Vector, to, from, n int, u dd.Float) {
		hi, lo, xHi, xLo := v.Hi[to:][:n], v.Lo[to:][:n], v.Hi[from:][:n], v.Lo[from:][:n]
		for i := range n {
			sum := dd.Float{Hi: hi[i], Lo: lo[i]}.AddProduct(u, dd.Float{Hi: xHi[i], Lo: xLo[i]})
			hi[i], lo[i] = sum.Hi, sum.Lo
		}
	}
	m, inverse := &f.Upper, f.Inverse.At(k).Neg()
	for j := start; j < end; j++ {
		if at := m.index(k, j); m.Packed.Hi[at] != 0 {
			u := m.Packed.At(at).Mul(inverse)
			add(&m.Packed, m.index(j, j), at, m.N-j, u)
			add(&f.lower, PackedSize(j), PackedSize(k), k+1, u)
		}
	}
}

// Spread returns the diagonal of the inverse TᵀD⁻¹T of the first dim rows and columns.
func (f *Factor) Spread(dim int) []float64 {
	spread := make([]float64, dim)
	for k := range dim {
		f.AddSpread(spread, k)
	}
	return spread
}

// AddSpread adds what column k brings to Spread.
func (f *Factor) AddSpread(spread []float64, k int) {
	inverse := f.Inverse.Hi[k]
	for j, t := range f.Regression(k).Hi {
		spread[j] += t * inverse * t
	}
}

// Invert returns the inverse of the first dim rows and columns.
func (f *Factor) Invert(dim int) (c Matrix) {
	c.Reset(dim)
	p := panels.Get().(*kernel.Panel)
	defer panels.Put(p)
	for base := 0; base < dim; base += panelRows {
		top := min(base+panelRows, dim)
		if dim >= leastPanelled {
			p.Reset(panelRows, top)
		}
		for k := base; k < top; k++ {
			t, inverse := f.Regression(k), f.Inverse.At(k)
			if f.Aliased(k) {
				continue
			}
			if dim >= leastPanelled && dense(t.Hi) {
				if p.Next().Copy(t); p.Add(inverse, k+1) {
					continue
				}
			}
			for i, hi := range t.Hi {
				if hi != 0 {
					c.Row(i).AddScaled(t.At(i).Mul(inverse), t.Slice(i, k+1))
				}
			}
		}
		if dim >= leastPanelled {
			p.AddTo(kernel.Triangles{Upper: c.Packed, N: dim}, 0, top)
		}
	}
	return c
}

// Rank returns how many of the first dim columns are not aliased.
func (f *Factor) Rank(dim int) (rank int) {
	for j := range dim {
		if !f.Aliased(j) {
			rank++
		}
	}
	return rank
}

// LogDet returns the log determinant of the first dim rows and columns, less the aliased ones.
func (f *Factor) LogDet(dim int) (sum float64) {
	for j := range dim {
		if !f.Aliased(j) {
			sum += math.Log(f.Pivot(j))
		}
	}
	return sum
}

// Undetermined reports whether a new row breaks the relation that makes a column aliased. Residual
// is the row's in that column, and leverage is the row's on the earlier columns.
//
// A row that keeps the relation is a combination of the old rows, with coefficients whose norm is
// √leverage. The old rows' residuals have a norm of at most AliasTolerance·reach, so such a row's
// residual is at most the product of the two.
func Undetermined(residual, reach, leverage float64) bool {
	return math.Abs(residual) > AliasTolerance*reach*math.Sqrt(leverage)
}
