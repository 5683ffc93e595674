package pool

import (
	"math"

	"github.com/blr-go/blr/internal/dd"
	"github.com/blr-go/blr/internal/kernel"
	"github.com/blr-go/blr/internal/ldl"
)

// A small is what [ldl.Factor] is, for the few columns of one level, where that type's
// vector calls would cost several times the arithmetic.
type small struct {
	q       int
	upper   []dd.Float // a symmetric matrix's upper triangle, and after eliminate DU; row by row in a square
	lower   []dd.Float // U⁻ᵀ, likewise, without its diagonal of ones
	inverse []dd.Float // 1/D, and zero for an aliased column
	norms   []float64
}

// zeros returns n zeros, in the memory of old if they fit.
func zeros(old []dd.Float, n int) []dd.Float { return append(old[:0], make([]dd.Float, n)...) }

func (f *small) reset(q int) {
	if f.q != q {
		*f = small{q, make([]dd.Float, q*q), make([]dd.Float, q*q), make([]dd.Float, q), make([]float64, q)}
	}
	clear(f.upper)
}

func (f *small) aliased(k int) bool { return f.inverse[k].Hi == 0 }

// reach is the size of what cancels to leave column k's residual.
func (f *small) reach(k int) float64 {
	reach := f.norms[k]
	for l, t := range f.lower[k*f.q:][:k] {
		reach += math.Abs(t.Hi) * f.norms[l]
	}
	return reach
}

func (f *small) eliminate() {
	q := f.q
	clear(f.lower)
	for k := range q {
		f.norms[k] = math.Sqrt(f.upper[k*q+k].Hi)
	}
	for k := range q {
		pivot, floor := f.upper[k*q+k], ldl.AliasTolerance*f.reach(k)
		if f.inverse[k] = (dd.Float{}); !(pivot.Hi > max(ldl.LeastProduct, floor*floor)) {
			continue
		}
		f.inverse[k] = dd.From(1).Div(pivot)
		for j := k + 1; j < q; j++ {
			u := f.upper[k*q+j].Mul(f.inverse[k]).Neg()
			addScaled(f.upper[j*q+j:], u, f.upper[k*q+j:(k+1)*q])
			addScaled(f.lower[j*q:], u, f.lower[k*q:][:k])
			f.lower[j*q+k] = u
		}
	}
}

// orthogonalise multiplies q rows of a width by U⁻ᵀ.
func (f *small) orthogonalise(rows []dd.Float, width int) {
	for k := f.q - 1; k > 0; k-- {
		for l, t := range f.lower[k*f.q:][:k] {
			addScaled(rows[k*width:], t, rows[l*width:][:width])
		}
	}
}

// addScaled adds c·x to dst. Like its sister it spells out AddProduct, which is too long to be inlined.
func addScaled(dst []dd.Float, c dd.Float, x []dd.Float) {
	dst = dst[:len(x)]
	for i, v := range x {
		p := dd.Product(c.Hi, v.Hi)
		dst[i] = accumulated(dst[i], p.Hi, p.Lo+(c.Lo*v.Hi+c.Hi*v.Lo))
	}
}

// addScaledAt adds c·x[i] to each dst[at[i]].
func addScaledAt(dst []dd.Float, at []int32, c dd.Float, x []dd.Float) {
	x = x[:len(at)]
	for i, j := range at {
		p := dd.Product(c.Hi, x[i].Hi)
		dst[j] = accumulated(dst[j], p.Hi, p.Lo+(c.Lo*x[i].Hi+c.Hi*x[i].Lo))
	}
}

// addScaledShort is [kernel.Vector.AddScaled], less the masked stores with which that ends. They
// take some processors as long as the rest of a level's row.
func addScaledShort(hi, lo []float64, c dd.Float, x *kernel.Vector) {
	whole := len(x.Hi) &^ 3
	if whole <= 4 {
		whole = 0
	} else {
		kernel.Vector{Hi: hi, Lo: lo}.AddScaled(c, kernel.Vector{Hi: x.Hi[:whole], Lo: x.Lo})
	}
	xHi := x.Hi[whole:]
	xLo := x.Lo[whole:][:len(xHi)]
	hi, lo = hi[whole:][:len(xHi)], lo[whole:][:len(xHi)]
	for i, v := range xHi {
		p := dd.Float{Hi: v, Lo: xLo[i]}
		if c != (dd.Float{Hi: 1}) {
			p = dd.Product(c.Hi, v)
			p.Lo += c.Lo*v + c.Hi*xLo[i]
		}
		sum := accumulated(dd.Float{Hi: hi[i], Lo: lo[i]}, p.Hi, p.Lo)
		hi[i], lo[i] = sum.Hi, sum.Lo
	}
}

// piled is a.Add for a sum of a few terms: it leaves the halves overlapping, to be added at the end.
func piled(a dd.Float, hi, lo float64) dd.Float {
	sum := a.Hi + hi
	v := sum - a.Hi
	return dd.Float{Hi: sum, Lo: lo + a.Lo + ((a.Hi - (sum - v)) + (hi - v))}
}

// accumulated is a.Add, short enough to be inlined.
func accumulated(a dd.Float, hi, lo float64) dd.Float {
	sum := a.Hi + hi
	v := sum - a.Hi
	lo += a.Lo + ((a.Hi - (sum - v)) + (hi - v))
	hi = sum + lo
	return dd.Float{Hi: hi, Lo: lo - (hi - sum)}
}
