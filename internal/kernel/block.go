package kernel

import (
	"math"

	"github.com/blr-go/blr/internal/dd"
)

// BlockRows is the most rows that a Block holds. The rounding error of a block's sums grows
// with its rows, and the cost of adding them to the total shrinks.
const BlockRows = 128

// A Block computes the cross-products XᵀWX of a few rows, to double-double accuracy, at four
// operations a product.
//
// Each sum starts from an offset of four times the product of its two columns' norms. No partial
// sum can then stray from the offset by more than a quarter of it, so that in
//
//	t = fma(a, b, s); c += fma(a, b, s − t); s = t
//
// s − t is exact, and c collects what each step rounded away.
//
// Call Reset, then the setters, then Weigh, then AddTo.
type Block struct {
	rows, width int
	// Rows are padded on the left to whole vectors, where a triangle has least use for the lanes.
	// What the padding holds never reaches a result.
	pad, padded, stride int

	x, xLo   []float64
	wx, wxLo []float64 // each row times its weight
	norms    []float64 // twice each column's weighted norm
	strip    Vector    // line rows of the product
	weighted bool

	hasLow          bool
	total, subtotal Vector
}

// Reset prepares b for a number of rows, from 1 to BlockRows.
func (b *Block) Reset(rows, width int) {
	b.rows, b.width, b.padded = rows, width, roundUp(width, line)
	b.pad = b.padded - width
	b.stride = b.padded | line // an odd number of lines, so that a column spreads over the cache's sets
	b.x = aligned(b.x, BlockRows*b.stride)
	b.norms = aligned(b.norms, b.padded)
	b.strip = Vector{aligned(b.strip.Hi, line*b.stride), aligned(b.strip.Lo, line*b.stride)}
	b.hasLow = false
}

// SetRows fills the last column from ys and the others from the row-major xs.
func (b *Block) SetRows(xs, ys []float64) {
	setRows(b, xs[:b.rows*(b.width-1)], ys[:b.rows])
}

func setRowsGo(b *Block, xs, ys []float64) {
	dim := b.width - 1
	for r, y := range ys {
		row := b.Row(r).Hi
		copy(row, xs[r*dim:][:dim])
		row[dim] = y
	}
}

// SetColumn fills column j. A nil values.Hi means ones.
func (b *Block) SetColumn(j int, values Vector) {
	column, stride := b.x[b.pad+j:], b.stride
	if values.Hi == nil {
		for r := range b.rows {
			column[r*stride] = 1
		}
		return
	}
	for r, v := range values.Hi[:b.rows] {
		column[r*stride] = v
	}
	if values.Lo != nil {
		b.useLow()
		for r, v := range values.Lo[:b.rows] {
			b.xLo[r*stride+b.pad+j] = v
		}
	}
}

// SetLow gives low halves to the first values of row r.
func (b *Block) SetLow(r int, low []float64) {
	b.useLow()
	copy(b.Row(r).Lo, low)
}

func (b *Block) useLow() {
	if !b.hasLow {
		b.hasLow = true
		b.xLo = aligned(b.xLo, len(b.x))
		clear(b.xLo[:b.rows*b.stride])
	}
}

// Row returns row r.
func (b *Block) Row(r int) Vector {
	at := r*b.stride + b.pad
	if b.hasLow {
		return Vector{b.x[at : at+b.width], b.xLo[at : at+b.width]}
	}
	return Vector{Hi: b.x[at : at+b.width]}
}

var unitWeights = func() (w [BlockRows]float64) {
	for r := range w {
		w[r] = 1
	}
	return w
}()

// Weigh gives the rows their weights, exactly; nil means ones. It returns the largest weighted
// norm of a column, which is not finite if any value is not.
func (b *Block) Weigh(weights []float64) (largest float64) {
	b.weighted = weights != nil || b.hasLow
	if b.weighted {
		if weights == nil {
			weights = unitWeights[:]
		}
		b.wx, b.wxLo = aligned(b.wx, len(b.x)), aligned(b.wxLo, len(b.x))
		weigh(b, weights[:b.rows])
	} else {
		measure(b)
	}
	if b.hasLow {
		for r, w := range weights[:b.rows] {
			Axpy(b.wxLo[r*b.stride+b.pad:], w, b.Row(r).Lo)
		}
	}
	for _, n := range b.norms[b.pad:] {
		if !(n <= largest) {
			if largest = n; math.IsNaN(n) {
				break
			}
		}
	}
	return largest / 2
}

func measureGo(b *Block) {
	for j := b.pad; j < b.padded; j++ {
		sum := 0.0
		for r := range b.rows {
			x := b.x[r*b.stride+j]
			sum += float64(x * x)
		}
		b.norms[j] = 2 * math.Sqrt(sum)
	}
}

func weighGo(b *Block, weights []float64) {
	for j := b.pad; j < b.padded; j++ {
		sum := 0.0
		for r, w := range weights {
			at := r*b.stride + j
			wx := dd.Product(w, b.x[at])
			b.wx[at], b.wxLo[at] = wx.Hi, wx.Lo
			sum += float64(wx.Hi * b.x[at])
		}
		b.norms[j] = 2 * math.Sqrt(sum)
	}
}

// AddTo adds the cross-products to sums, which holds an upper triangle row by row.
func (b *Block) AddTo(sums Vector) {
	switch {
	case b.hasLow:
		b.addWithLow(sums)
	case b.weighted:
		b.addProduct(sums, Vector{b.wx, b.wxLo}, b.x, b.rows)
	default:
		b.addProduct(sums, Vector{Hi: b.x}, b.x, b.rows)
	}
}

// addWithLow is AddTo for values with low halves, which are sent where the last bit of the sums
// counts. It takes a few rows at a time, each time with offsets of their own size, and adds small
// sums to small ones first. That makes the error some twenty times smaller.
func (b *Block) addWithLow(sums Vector) {
	const run, group = 4, 16
	b.total = b.total.Zeros(len(sums.Hi))
	clear(b.norms) // the products with a low half need only float64, and so no offset
	b.addProduct(b.total, Vector{Hi: b.wx}, b.xLo, b.rows)
	for start := 0; start < b.rows; start += group {
		b.subtotal = b.subtotal.Zeros(len(sums.Hi))
		for r := start; r < min(start+group, b.rows); r += run {
			at, rows := r*b.stride, min(run, b.rows-r)
			clear(b.norms)
			for row := at; row < at+rows*b.stride; row += b.stride {
				MulAdd(b.norms[b.pad:], b.wx[row+b.pad:], b.x[row+b.pad:row+b.padded])
			}
			for j := b.pad; j < b.padded; j++ {
				b.norms[j] = 2 * math.Sqrt(b.norms[j])
			}
			b.addProduct(b.subtotal, Vector{b.wx[at:], b.wxLo[at:]}, b.x[at:], rows)
		}
		b.total.AddScaled(dd.From(1), b.subtotal)
	}
	sums.AddScaled(dd.From(1), b.total)
}

// addProduct adds the upper triangle of leftᵀ·right to sums.
func (b *Block) addProduct(sums, left Vector, right []float64, rows int) {
	for start := 0; start < b.padded; start += line {
		first := max(start, b.pad)
		crossStrip(b, left, right, rows, first, start+line)
		for i := first; i < start+line; i++ {
			at, n := (i-start)*b.stride+i, b.padded-i
			addScaled(sums.Hi[:n], sums.Lo[:n], b.strip.Hi[at:at+n], b.strip.Lo[at:at+n], dd.From(1))
			sums.Hi, sums.Lo = sums.Hi[n:], sums.Lo[n:]
		}
	}
}

// crossStripGo puts rows first up to end of the product in the strip, from the diagonal on.
func crossStripGo(b *Block, left Vector, right []float64, rows, first, end int) {
	for i := first; i < end; i++ {
		for j := i; j < b.padded; j++ {
			offset := float64(b.norms[i] * b.norms[j])
			s, c := offset, 0.0
			for at := 0; at < rows*b.stride; at += b.stride {
				l, r := left.Hi[at+i], right[at+j]
				t := math.FMA(l, r, s)
				lost := math.FMA(l, r, s-t)
				if left.Lo != nil {
					lost = math.FMA(left.Lo[at+i], r, lost)
				}
				s, c = t, c+lost
			}
			b.strip.Set(i%line*b.stride+j, dd.Float{Hi: s - offset, Lo: c})
		}
	}
}
