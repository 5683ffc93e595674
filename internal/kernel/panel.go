package kernel

import (
	"math"

	"github.com/blr-go/blr/internal/dd"
)

// StripRows is how many rows of its product a Panel gives at a time.
const StripRows = line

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
	b.rows, b.room, b.padded, p.arranged = 0, room, roundUp(width, line), 0
	b.stride = b.padded | line
	for _, rows := range []*[]float64{&b.x, &b.xLo, &b.wx, &b.wxLo} {
		*rows = aligned(*rows, roundUp(room, line)*b.stride)
	}
	b.norms, p.squares, p.sizes = aligned(b.norms, b.padded), aligned(p.squares, b.padded), aligned(p.sizes, b.padded)
	clear(p.squares)
}

// Rows returns how many rows p holds.
func (p *Panel) Rows() int { return p.block.rows }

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

// Close readies the rows so far for Strip. More may be added afterwards.
func (p *Panel) Close() {
	if b := &p.block; p.arranged < b.rows {
		for j, squares := range p.squares {
			b.norms[j] = 2 * math.Sqrt(squares)
		}
		p.left, p.right = b.operands(Vector{b.wx, b.wxLo}, Vector{b.x, b.xLo}, p.arranged, b.rows)
		p.arranged = b.rows
	}
}

// Strip works out StripRows rows of the product from first, a multiple of that, in scratch. It gives
// add each row from its diagonal on, in one or more parts to be added up. Calls may run concurrently.
func (p *Panel) Strip(first int, scratch *Vector, add func(i int, part Vector)) {
	b := p.block
	*scratch = Vector{aligned(scratch.Hi, line*b.stride), aligned(scratch.Lo, line*b.stride)}
	b.strip = *scratch
	multiply := func(left, right Vector) {
		crossStrip(&b, left, right, p.arranged, first, first+line)
		for i := first; i < first+line; i++ {
			add(i, b.strip.Slice(i%line*b.stride+i, i%line*b.stride+b.padded))
		}
	}
	if takesLows() {
		multiply(p.left, p.right)
		return
	}
	multiply(p.left, Vector{Hi: p.right.Hi})
	multiply(Vector{Hi: p.left.Hi}, Vector{Hi: p.right.Lo})
}
