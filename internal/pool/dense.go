package pool

import (
	"math"

	"github.com/blr-go/blr/internal/kernel"
	"gonum.org/v1/gonum/mat"
)

// A square is a matrix of float64, row by row.
type square struct {
	n int
	a []float64
}

func newSquare(n int) square { return square{n, make([]float64, n*n)} }

func identity(n int) square {
	s := newSquare(n)
	for i := range n {
		s.a[i*n+i] = 1
	}
	return s
}

func (s square) row(i int) []float64 { return s.a[i*s.n:][:s.n] }

func (s square) clone() square { return square{s.n, append([]float64(nil), s.a...)} }

// plus returns s + c·t.
func (s square) plus(c float64, t square) square {
	sum := s.clone()
	axpy(sum.a, c, t.a)
	return sum
}

func (s square) scaled(c float64) square { return newSquare(s.n).plus(c, s) }

func (s square) times(t square) square {
	product := newSquare(s.n)
	for i := range s.n {
		for k, v := range s.row(i) {
			axpy(product.row(i), v, t.row(k))
		}
	}
	return product
}

func (s square) transposed() square {
	t := newSquare(s.n)
	for i := range s.n {
		for j, v := range s.row(i) {
			t.a[j*s.n+i] = v
		}
	}
	return t
}

// between returns P·s·Pᵀ.
func (s square) between(p square) square { return p.times(s).times(p.transposed()) }

func (s square) trace() (sum float64) {
	for i := range s.n {
		sum += s.row(i)[i]
	}
	return sum
}

// axes returns the eigenvectors of a symmetric matrix as columns, each times length(its eigenvalue).
func (s square) axes(length func(float64) float64) square {
	if s.n == 1 {
		return square{1, []float64{length(s.a[0])}}
	}
	out := newSquare(s.n)
	var eigen mat.EigenSym
	if s.n == 0 || !eigen.Factorize(mat.NewSymDense(s.n, s.a), true) {
		return out
	}
	eigen.VectorsTo(mat.NewDense(s.n, s.n, out.a))
	for j, value := range eigen.RawValues() {
		for i := range s.n {
			out.row(i)[j] *= length(value)
		}
	}
	return out
}

// root returns Λ with ΛΛᵀ = s, once the eigenvalues below floor are raised to it.
func (s square) root(floor float64) square {
	return s.axes(func(v float64) float64 { return math.Sqrt(max(v, floor)) })
}

// inverseRoot returns the transposed inverse of root(floor).
func (s square) inverseRoot(floor float64) square {
	return s.axes(func(v float64) float64 { return 1 / math.Sqrt(max(v, floor)) })
}

// outer returns s·sᵀ.
func (s square) outer() square { return s.times(s.transposed()) }

// The kernels repay their call from about this length.
const longVector = 16

func dot(a, x []float64) (sum float64) {
	if len(x) >= longVector {
		return kernel.Dot(a, x)
	}
	for i, v := range x {
		sum += a[i] * v
	}
	return sum
}

func axpy(dst []float64, c float64, x []float64) {
	if len(x) >= longVector {
		kernel.Axpy(dst, c, x)
		return
	}
	for i, v := range x {
		dst[i] += c * v
	}
}

// panel is how many rows are worked on together, in the cache, while the others stream past.
const panel = 4

// cholesky replaces the lower triangle by L, where LLᵀ = s. A pivot that rounding has
// taken below the last digit of its diagonal is held there.
func (s square) cholesky() {
	for start := 0; start < s.n; start += panel {
		end := min(start+panel, s.n)
		for j := range end {
			pivot := s.row(j)
			if j >= start {
				pivot[j] = math.Sqrt(max(pivot[j]-dot(pivot, pivot[:j]), 0x1p-53*pivot[j], 1e-300))
			}
			for i := max(start, j+1); i < end; i++ {
				row := s.row(i)
				row[j] = (row[j] - dot(row, pivot[:j])) / pivot[j]
			}
		}
	}
}

// inverse returns (LLᵀ)⁻¹ for the first n rows of the factor L, and the solution x of Lᵀx = b
// for each later row b of L. That is the row's regression on the first n columns.
func (s square) inverse(n int) (inverse square, regressions [][]float64) {
	u := newSquare(n) // L⁻ᵀ
	for start := 0; start < n; start += panel {
		for i := start; i < n; i++ {
			l := s.row(i)
			for c := start; c < min(start+panel, i); c++ {
				u.row(c)[i] = -dot(l[c:], u.row(c)[c:i]) / l[i]
			}
			if i < start+panel {
				u.row(i)[i] = 1 / l[i]
			}
		}
	}
	for b := n; b < s.n; b++ {
		x := make([]float64, n)
		for i := range x {
			x[i] = dot(s.row(b)[i:], u.row(i)[i:])
		}
		regressions = append(regressions, x)
	}
	// UUᵀ takes U's place: entry (i, j) needs rows i and j from column j on, and goes below the diagonal.
	diagonal := make([]float64, n)
	for start := 0; start < n; start += panel {
		for j := start; j < n; j++ {
			for i := start; i < min(start+panel, j+1); i++ {
				if v := dot(u.row(i)[j:], u.row(j)[j:]); i < j {
					u.row(j)[i] = v
				} else {
					diagonal[i] = v
				}
			}
		}
	}
	for i := range n {
		u.row(i)[i] = diagonal[i]
		for j := range i {
			u.row(j)[i] = u.row(i)[j]
		}
	}
	return u, regressions
}

// mix replaces the symmetric s by PᵀsP, where P is the identity but for p in the given rows and columns.
func (s square) mix(at []int32, p square) {
	old := make([]float64, len(at)*s.n)
	for k, i := range at {
		copy(old[k*s.n:], s.row(int(i)))
		clear(s.row(int(i)))
	}
	for k, i := range at {
		row := s.row(int(i))
		for l := range at {
			axpy(row, p.row(l)[k], old[l*s.n:][:s.n])
		}
		mixVector(row, at, p)
	}
	for _, i := range at {
		for j, v := range s.row(int(i)) {
			s.a[j*s.n+int(i)] = v
		}
	}
}

// mixVector replaces x by Pᵀx, with P as in mix.
func mixVector(x []float64, at []int32, p square) {
	old := make([]float64, 0, 8)
	for _, i := range at {
		old, x[i] = append(old, x[i]), 0
	}
	for l, v := range old {
		for k, i := range at {
			x[i] += p.row(l)[k] * v
		}
	}
}
