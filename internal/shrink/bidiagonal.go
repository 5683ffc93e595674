package shrink

import (
	"cmp"
	"math"
	"slices"

	"github.com/blr-go/blr/internal/kernel"
)

// bidiagonal is R = U·B·Vᵀ, with B square and lower bidiagonal. Once it is built, in
// O(Dim³), ridge regression at any τ costs O(Dim).
type bidiagonal struct {
	columns    []int     // the columns of R that are not zero, largest first
	diag, sub  []float64 // B; sub[i] lies under diag[i]
	c          []float64 // Uᵀ·Z
	reflectors []float64 // V: reflector i starts on the diagonal of row i
	lower, rhs []float64 // left by ridge for weights
}

// newBidiagonal reduces d, given the diagonal of S.
func newBidiagonal(d *Data, squares []float64) *bidiagonal {
	b := &bidiagonal{columns: make([]int, 0, d.Dim)}
	for j, square := range squares {
		if square > 0 {
			b.columns = append(b.columns, j)
		}
	}
	// In this order, reflections keep the digits of columns far smaller than the rest.
	slices.SortStableFunc(b.columns, func(i, j int) int { return cmp.Compare(squares[j], squares[i]) })

	r, m := len(d.Z), len(b.columns)
	space := make([]float64, r*m+6*r+m)
	take := func(n int) []float64 {
		part := space[:n:n]
		space = space[n:]
		return part
	}
	b.diag, b.sub, b.c, b.lower, b.rhs, b.reflectors = take(r), take(r), take(r), take(r), take(r), take(r*m)
	a, left, sum := b.reflectors, take(r), take(m)
	copy(b.c, d.Z)
	for i := range r {
		for k, j := range b.columns {
			a[i*m+k] = d.R[i*d.Dim+j]
		}
	}

	for i := range r {
		right := a[i*m+i : (i+1)*m]
		b.diag[i] = householder(right)
		left, sum := left[i+1:], sum[i+1:]
		for k := range left {
			row := a[(i+1+k)*m+i:][:m-i]
			reflect(right, row)
			left[k] = row[0]
		}
		if len(left) == 0 {
			break
		}
		b.sub[i] = householder(left)
		reflect(left, b.c[i+1:])
		clear(sum)
		for k, v := range left {
			kernel.Axpy(sum, v, a[(i+1+k)*m+i+1:][:len(sum)])
		}
		for k, v := range left {
			kernel.Axpy(a[(i+1+k)*m+i+1:][:len(sum)], -v, sum)
		}
	}
	return b
}

// householder overwrites x with the v for which (I − v·vᵀ)·x is zero below its first
// entry, and returns that entry.
func householder(x []float64) float64 {
	norm := math.Copysign(math.Sqrt(kernel.Dot(x, x)), x[0])
	if norm == 0 {
		clear(x)
		return 0
	}
	x[0] += norm
	scale(1/math.Sqrt(norm*x[0]), x)
	return -norm
}

func reflect(v, x []float64) { kernel.Axpy(x, -kernel.Dot(v, x), v) }

// ridge factors M = I + τ²·B·Bᵀ, by a recurrence in which nothing cancels. It returns
// log |M|, the penalised sum of squares cᵀM⁻¹c, and the trace of M⁻¹, which counts the
// directions that the prior fixes rather than the data.
func (b *bidiagonal) ridge(tau2 float64) (logDet, squares, fixed float64) {
	var l, y, slope float64
	rest, det := 1.0, 1.0
	for i, diag := range b.diag {
		pivot := rest + tau2*diag*diag
		inverse := 1 / pivot
		y = b.c[i] - l*y
		slope = 1 + l*l*slope
		squares += y * y * inverse
		fixed += slope * inverse
		if det*pivot > 1e300 { // one log for many pivots, taken before their product overflows
			logDet += math.Log(det)
			det = 1
		}
		det *= pivot
		l = tau2 * diag * b.sub[i] * inverse
		rest = 1 + tau2*b.sub[i]*b.sub[i]*(rest*inverse)
		b.lower[i], b.rhs[i] = l, y*inverse
	}
	return logDet + math.Log(det), squares, fixed
}

// pull returns λ·Vᵀw, for the weights w of the last call to ridge: the force with which the
// prior holds them back from least squares. The next call to ridge overwrites it.
func (b *bidiagonal) pull() []float64 {
	next := 0.0
	for i := len(b.rhs) - 1; i >= 0; i-- {
		s := b.rhs[i] - b.lower[i]*next
		b.rhs[i] = b.diag[i]*s + b.sub[i]*next
		next = s
	}
	return b.rhs
}

// expand returns V·v, in R's order of columns.
func (b *bidiagonal) expand(v []float64, dim int) []float64 {
	m := len(b.columns)
	space := make([]float64, dim+m)
	out, x := space[:dim:dim], space[dim:]
	copy(x, v)
	for i := len(v) - 1; i >= 0; i-- {
		reflect(b.reflectors[i*m+i:(i+1)*m], x[i:])
	}
	for k, j := range b.columns {
		out[j] = x[k]
	}
	return out
}
