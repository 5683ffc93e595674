package ldl

import (
	"math"
	"slices"

	"github.com/blr-go/blr/internal/dd"
	"github.com/blr-go/blr/internal/kernel"
)

// Matrix is a symmetric N×N matrix of double-doubles.
type Matrix struct {
	N      int
	Packed kernel.Vector // the upper triangle, row by row
}

// PackedSize returns the number of entries in a triangle of side n.
func PackedSize(n int) int { return n * (n + 1) / 2 }

// Reset makes m the zero matrix of side n, in its own memory if that fits.
func (m *Matrix) Reset(n int) { m.N, m.Packed = n, m.Packed.Zeros(PackedSize(n)) }

// CopyFrom makes m a copy of o.
func (m *Matrix) CopyFrom(o *Matrix) {
	m.Reset(o.N)
	m.Packed.Copy(o.Packed)
}

// SelectFrom makes m the given rows and columns of o, where −1 gives zeros.
func (m *Matrix) SelectFrom(o *Matrix, cols []int) {
	m.Reset(len(cols))
	if len(cols) == o.N && cols[0] == 0 && sideBySide(cols) == o.N {
		m.Packed.Copy(o.Packed)
		return
	}
	at := 0
	for i, row := range cols {
		for _, column := range cols[i:] {
			if row >= 0 && column >= 0 {
				m.Packed.Set(at, o.At(row, column))
			}
			at++
		}
	}
}

// sideBySide returns how many of the first columns follow one another.
func sideBySide(cols []int) int {
	n := 1
	for n < len(cols) && cols[n] == cols[n-1]+1 {
		n++
	}
	return n
}

func (m *Matrix) index(i, j int) int {
	i, j = min(i, j), max(i, j)
	return i*m.N - PackedSize(i) + j
}

// Row returns row i from the diagonal on.
func (m *Matrix) Row(i int) kernel.Vector {
	at := m.index(i, i)
	return m.Packed.Slice(at, at+m.N-i)
}

// At returns entry (i, j).
func (m *Matrix) At(i, j int) dd.Float { return m.Packed.At(m.index(i, j)) }

// Set sets entry (i, j), which is also entry (j, i).
func (m *Matrix) Set(i, j int, v dd.Float) { m.Packed.Set(m.index(i, j), v) }

// Add adds v to entry (i, j).
func (m *Matrix) Add(i, j int, v dd.Float) {
	at := m.index(i, j)
	m.Packed.Set(at, m.Packed.At(at).Add(v))
}

// AddAt adds o, whose row and column j go to where[j]. No two may go to one place.
func (m *Matrix) AddAt(o *Matrix, where []int) {
	if o.N == m.N && slices.IsSorted(where) {
		m.Packed.AddScaled(dd.From(1), o.Packed)
		return
	}
	// Columns that go side by side are added as a vector.
	for start, end := 0, 0; start < o.N; start = end {
		end += sideBySide(where[start:])
		for i, row := range where[:end] {
			first := max(i, start)
			from := o.Row(i).Slice(first-i, end-i)
			if row <= where[first] && len(from.Hi) > 1 {
				m.Row(row).Slice(where[first]-row, m.N-row).AddScaled(dd.From(1), from)
				continue
			}
			for k, column := range where[first:end] {
				m.Add(row, column, from.At(k))
			}
		}
	}
}

// AddOuter adds w·zzᵀ, where z is x followed by y.
func (m *Matrix) AddOuter(x []float64, y dd.Float, w float64) {
	if len(x) < mostAtOnce {
		m.addOuterAtOnce(x, y, w)
		return
	}
	for i, v := range x {
		if v == 0 {
			continue
		}
		wx, row, later := dd.Product(w, v), m.Row(i), x[i:]
		if len(later) > 8 {
			row.AddScaled(wx, kernel.Vector{Hi: later})
		} else { // within one vector of 8, a load would stall on the overlapping store to the row above
			for j, u := range later {
				row.Set(j, row.At(j).AddProduct(wx, dd.From(u)))
			}
		}
		row.Set(len(later), row.At(len(later)).Add(wx.Mul(y)))
	}
	m.Add(len(x), len(x), y.Scale(w).Mul(y))
}

const mostAtOnce = 16

// addOuterAtOnce is AddOuter, to the bit, for rows so short that the whole triangle had best be one vector.
func (m *Matrix) addOuterAtOnce(x []float64, y dd.Float, w float64) {
	var his, los [mostAtOnce * (mostAtOnce + 1) / 2]float64
	at := 0
	for i, v := range x {
		later := x[i:]
		if hi, lo := his[at:][:len(later)+1], los[at:][:len(later)+1]; v != 0 {
			wx := dd.Product(w, v)
			for j, u := range later {
				p := dd.Product(wx.Hi, u)
				hi[j], lo[j] = p.Hi, p.Lo
			}
			for j := 0; wx.Lo != 0 && j < len(later); j++ {
				lo[j] = math.FMA(wx.Lo, later[j], lo[j])
			}
			p := wx.Mul(y)
			hi[len(later)], lo[len(later)] = p.Hi, p.Lo
		}
		at += len(later) + 1
	}
	p := y.Scale(w).Mul(y)
	his[at], los[at] = p.Hi, p.Lo
	m.Packed.AddScaled(dd.From(1), kernel.Vector{Hi: his[:at+1], Lo: los[:at+1]})
}

// Quadratic returns zᵀMz.
func (m *Matrix) Quadratic(z kernel.Vector) float64 {
	var sum dd.Float
	for i, hi := range z.Hi {
		if hi != 0 {
			half := m.Row(i).Dot(z.Slice(i, m.N))
			sum = sum.AddProduct(z.At(i), half.Scale(2).AddProduct(m.At(i, i), z.At(i).Neg()))
		}
	}
	return sum.Hi
}

// AddProduct adds a·b to entry (i, j).
func (m *Matrix) AddProduct(i, j int, a, b dd.Float) {
	at := m.index(i, j)
	hi, lo := &m.Packed.Hi[at], &m.Packed.Lo[at]
	sum := dd.Float{Hi: *hi, Lo: *lo}.AddProduct(a, b)
	*hi, *lo = sum.Hi, sum.Lo
}
