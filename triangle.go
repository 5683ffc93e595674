package blr

import (
	"slices"

	"github.com/blr-go/blr/internal/dd"
	"github.com/blr-go/blr/internal/kernel"
)

// triangle is a symmetric n×n matrix of double-doubles, kept as its upper triangle row by row.
type triangle struct {
	n int
	kernel.Vector
}

func triangleSize(n int) int { return n * (n + 1) / 2 }

// reset makes t the zero matrix of side n, in its own memory if that fits.
func (t *triangle) reset(n int) { t.n, t.Vector = n, t.Zeros(triangleSize(n)) }

func (t *triangle) copyFrom(o *triangle) {
	t.reset(o.n)
	t.Copy(o.Vector)
}

// selectFrom makes t the given rows and columns of o, where −1 gives zeros.
func (t *triangle) selectFrom(o *triangle, cols []int) {
	t.reset(len(cols))
	at := 0
	for i, row := range cols {
		for _, column := range cols[i:] {
			if row >= 0 && column >= 0 {
				t.Set(at, o.at(row, column))
			}
			at++
		}
	}
}

func (t *triangle) index(i, j int) int {
	i, j = min(i, j), max(i, j)
	return i*t.n - triangleSize(i) + j
}

// row returns row i from the diagonal on.
func (t *triangle) row(i int) kernel.Vector {
	at := t.index(i, i)
	return t.Slice(at, at+t.n-i)
}

func (t *triangle) at(i, j int) dd.Float { return t.At(t.index(i, j)) }

func (t *triangle) add(i, j int, v dd.Float) {
	at := t.index(i, j)
	t.Set(at, t.At(at).Add(v))
}

// addAt adds o, whose row and column j go to where[j]. No two may go to one place.
func (t *triangle) addAt(o *triangle, where []int) {
	if o.n == t.n && slices.IsSorted(where) {
		t.AddScaled(dd.From(1), o.Vector)
		return
	}
	// Columns that go side by side are added as a vector.
	for start, end := 0, 1; start < o.n; start, end = end, end+1 {
		for end < o.n && where[end] == where[end-1]+1 {
			end++
		}
		for i, row := range where[:end] {
			first := max(i, start)
			from := o.row(i).Slice(first-i, end-i)
			if row <= where[first] && len(from.Hi) > 1 {
				t.row(row).Slice(where[first]-row, t.n-row).AddScaled(dd.From(1), from)
				continue
			}
			for k, column := range where[first:end] {
				t.add(row, column, from.At(k))
			}
		}
	}
}

// addOuter adds w·zzᵀ, where z is x followed by y.
func (t *triangle) addOuter(x []float64, y dd.Float, w float64) {
	for i, v := range x {
		if v == 0 {
			continue
		}
		wx, row, later := dd.Product(w, v), t.row(i), x[i:]
		if len(later) > 8 {
			row.AddScaled(wx, kernel.Vector{Hi: later})
		} else { // so short a vector would wait on the one stored just before it
			for j, u := range later {
				row.Set(j, row.At(j).AddProduct(wx, dd.From(u)))
			}
		}
		row.Set(len(later), row.At(len(later)).Add(wx.Mul(y)))
	}
	t.add(len(x), len(x), y.Scale(w).Mul(y))
}

// quadratic returns zᵀTz.
func (t *triangle) quadratic(z kernel.Vector) float64 {
	var sum dd.Float
	for i, hi := range z.Hi {
		if hi != 0 {
			half := t.row(i).Dot(z.Slice(i, t.n))
			sum = sum.AddProduct(z.At(i), half.Scale(2).AddProduct(t.at(i, i), z.At(i).Neg()))
		}
	}
	return sum.Hi
}
