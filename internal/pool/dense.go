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

// diagonal sets some matrices along the diagonal of one.
func diagonal(parts []square) square {
	n, at := 0, 0
	for _, m := range parts {
		n += m.n
	}
	all := newSquare(n)
	for _, m := range parts {
		for k := range m.n {
			copy(all.row(at + k)[at:], m.row(k))
		}
		at += m.n
	}
	return all
}

func (s square) row(i int) []float64 { return s.a[i*s.n:][:s.n] }

func (s square) last() float64 { return s.a[len(s.a)-1] }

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

// kronecker returns s⊗s, which does to a matrix's entries what between(s) does to the matrix.
func (s square) kronecker() square {
	k := newSquare(s.n * s.n)
	for i := range k.n {
		for j := range k.n {
			k.row(i)[j] = s.row(i / s.n)[j/s.n] * s.row(i % s.n)[j%s.n]
		}
	}
	return k
}

func (s square) trace() (sum float64) {
	for i := range s.n {
		sum += s.row(i)[i]
	}
	return sum
}

// axes returns the eigenvectors of a symmetric matrix as columns, each times length(its eigenvalue).
// It asks for those in rising order.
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
		scale := length(value)
		for i := range s.n {
			out.row(i)[j] *= scale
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

func dot(a, x []float64) float64 {
	if len(x) >= longVector {
		return kernel.Dot(a, x)
	}
	return shortDot(a, x)
}

func axpy(dst []float64, c float64, x []float64) {
	if len(x) >= longVector {
		kernel.Axpy(dst, c, x)
	} else {
		shortAxpy(dst, c, x)
	}
}

// shortDot and shortAxpy can be inlined, for the few numbers of one block.
func shortDot(a, x []float64) (sum float64) {
	for i, v := range a[:len(x)] {
		sum += v * x[i]
	}
	return sum
}

func shortAxpy(dst []float64, c float64, x []float64) {
	for i, v := range dst[:len(x)] {
		dst[i] = v + c*x[i]
	}
}

// The work of n³ is done on tiles of the kernel's size, and on a panel of rows that stays in
// the cache while the others stream past.
const (
	tile  = kernel.Tile
	panel = 8 * tile
)

// dots returns the products of a tile of rows of s, from row i, with one of t, from row j, over the
// columns from up to to. Rows past the end give zeros.
func (s square) dots(i int, t square, j, from, to int) (sums [tile * tile]float64) {
	if i+tile <= s.n && j+tile <= t.n && from < to {
		kernel.Dots(&sums, s.a[i*s.n+from:], t.a[j*t.n+from:], s.n, t.n, to-from)
		return sums
	}
	for k := range min(tile, s.n-i) {
		for l := range min(tile, t.n-j) {
			sums[k*tile+l] = dot(s.row(i + k)[from:], t.row(j + l)[from:to])
		}
	}
	return sums
}

// eachTile calls visit with the corner of every tile on or below the diagonal of a matrix of
// side n, after those to its left and those above it.
func eachTile(n int, visit func(i, j int)) {
	for start := 0; start < n; start += panel {
		for j := 0; j < min(start+panel, n); j += tile {
			for i := max(start, j); i < min(start+panel, n); i += tile {
				visit(i, j)
			}
		}
	}
}

// cholesky replaces the lower triangle by L, where LLᵀ = s. A pivot that rounding has
// taken below the last digit of its diagonal is held there.
func (s square) cholesky() {
	eachTile(s.n, func(i, j int) {
		sums := s.dots(i, s, j, 0, j)
		for k := i; k < min(i+tile, s.n); k++ {
			row := s.row(k)
			for l := j; l < min(j+tile, k+1); l++ {
				if left := row[l] - sums[(k-i)*tile+l-j] - dot(row[j:], s.row(l)[j:l]); l < k {
					row[l] = left / s.row(l)[l]
				} else {
					row[l] = math.Sqrt(max(left, 0x1p-53*row[l], 1e-300))
				}
			}
		}
	})
}

// inverse returns (LLᵀ)⁻¹ for the first n rows of the factor L, and the solution x of Lᵀx = b
// for each later row b of L. That is the row's regression on the first n columns.
func (s square) inverse(n int) (inverse square, regressions [][]float64) {
	u := newSquare(n) // L⁻ᵀ
	eachTile(n, func(i, j int) {
		sums := s.dots(i, u, j, j, i)
		for k := i; k < min(i+tile, n); k++ {
			row := s.row(k)
			for l := j; l < min(j+tile, k); l++ {
				u.row(l)[k] = -(sums[(k-i)*tile+l-j] + dot(row[i:], u.row(l)[i:k])) / row[k]
			}
			u.row(k)[k] = 1 / row[k]
		}
	})
	for b := n; b < s.n; b++ {
		x := make([]float64, n)
		for i := range x {
			x[i] = dot(s.row(b)[i:], u.row(i)[i:])
		}
		regressions = append(regressions, x)
	}
	// UUᵀ takes U's place. A tile reads no column before its own rows', so it may go below the
	// diagonal at once, and onto it after the last tile of its rows.
	eachTile(n, func(i, j int) {
		sums := u.dots(i, u, j, i, n)
		for k := i; k < min(i+tile, n); k++ {
			copy(u.row(k)[j:min(j+tile, k+1)], sums[(k-i)*tile:])
		}
	})
	u.mirror(0)
	return u, regressions
}

// mirror makes s symmetric: each entry becomes that below the diagonal, plus share times that above.
func (s square) mirror(share float64) {
	eachTile(s.n, func(i, j int) {
		for k := i; k < min(i+tile, s.n); k++ {
			for l := j; l < min(j+tile, k); l++ {
				s.a[k*s.n+l] += share * s.a[l*s.n+k]
				s.a[l*s.n+k] = s.a[k*s.n+l]
			}
		}
	})
}

// mix replaces the symmetric s by PᵀsP, where P is the identity but for p in each of some sets of rows and columns.
func (s square) mix(sets [][]int32, p square) {
	old := make([]float64, p.n*s.n)
	for _, at := range sets {
		for k, i := range at {
			copy(old[k*s.n:], s.row(int(i)))
			clear(s.row(int(i)))
		}
		for k, i := range at {
			for l := range at {
				axpy(s.row(int(i)), p.row(l)[k], old[l*s.n:][:s.n])
			}
		}
	}
	for i := 0; i < s.n && len(sets) > 0; i++ {
		mixVector(s.row(i), sets, p)
	}
}

// mixVector replaces x by Pᵀx, with P as in mix.
func mixVector(x []float64, sets [][]int32, p square) {
	old := make([]float64, p.n)
	for _, at := range sets {
		if len(at) == 1 {
			x[at[0]] *= p.a[0]
			continue
		}
		for l, i := range at {
			old[l], x[i] = x[i], 0
		}
		for l, v := range old {
			for k, i := range at {
				x[i] += p.row(l)[k] * v
			}
		}
	}
}
