package kernel

import (
	"math"

	"github.com/blr-go/blr/internal/dd"
)

// A Panel holds some rows z of double-doubles with weights w of either sign, and gives Σ w·zzᵀ.
// It sums as [Cross] does, at six operations a product, where AddScaled takes fifteen and a trip to
// memory. So an entry's error is relative to its two columns' norms in the panel.
type Panel struct {
	block          block
	squares, sizes []float64 // Σ|w|z² for each column, and scratch for that sum with one more row
	left, right    Vector    // wz and z as crossStrip takes them
	arranged       int       // how many rows those have
}

// Reset empties p, and gives it room for some rows of a width.
func (p *Panel) Reset(room, width int) {
	b := &p.block
	b.setWidth(width)
	b.rows, b.room, b.shared, p.arranged = 0, room, true, 0
	for _, rows := range []*[]float64{&b.x, &b.xLo, &b.wx, &b.wxLo} {
		*rows = aligned(*rows, roundUp(room, line)*b.stride)
	}
	p.squares, p.sizes = aligned(p.squares, b.padded), aligned(p.sizes, b.padded)
	clear(p.squares)
}

// Next returns the row that Add will take, as zeros.
func (p *Panel) Next() Vector {
	b := &p.block
	return Vector{b.x[b.rows*b.stride:], b.xLo[b.rows*b.stride:]}.Zeros(b.padded)
}

// Add takes in the row from Next, unless its squares overflow. Only its first n columns will be
// asked for as rows of the product.
func (p *Panel) Add(w dd.Float, n int) (taken bool) {
	b := &p.block
	at, size := b.rows*b.stride, math.Abs(w.Hi)
	z, total := Vector{b.x[at:], b.xLo[at:]}.Slice(0, b.padded), 0.0
	for j, x := range z.Hi {
		p.sizes[j] = p.squares[j] + x*size*x
		total += p.sizes[j]
	}
	if !(total < math.MaxFloat64/8) {
		return false
	}
	p.squares, p.sizes = p.sizes, p.squares
	Vector{b.wx[at:], b.wxLo[at:]}.Zeros(b.padded).AddScaled(w, z.Slice(0, n))
	b.rows++
	return true
}

// AddTo adds the product's rows from start, a multiple of StripRows, up to end. More rows may be
// taken in afterwards. A large product uses several cores, which leaves its bits as they are.
func (p *Panel) AddTo(to Triangles, start, end int) {
	b := &p.block
	if b.rows == 0 {
		return
	}
	if p.arranged < b.rows {
		for j, squares := range p.squares {
			b.norms[j] = 2 * math.Sqrt(squares)
		}
		p.left, p.right = b.operands(Vector{b.wx, b.wxLo}, Vector{b.x, b.xLo}, p.arranged, b.rows)
		p.arranged = b.rows
	}
	b.addStrips(&product{p.left, p.right, b.rows, to}, start, end)
}
