package kernel

import (
	"math"
	"slices"

	"github.com/blr-go/blr/internal/dd"
)

// blockRows is the most rows that a block holds. The rounding error of a block's sums grows
// with its rows, and the cost of adding them to the total shrinks.
const blockRows = 128

// A block holds some rows one after another, and takes their products a vector of columns at a time.
type block struct {
	rows, width int
	// Rows are padded on the left to whole vectors, where a triangle has least use for the lanes.
	// What the padding holds never reaches a result.
	pad, padded, stride int

	x, xLo   []float64
	wx, wxLo []float64 // each row times its weight
	norms    []float64 // twice each column's weighted norm
	strip    Vector    // line rows of the product
	weighted bool

	arranged [4][]float64 // memory for the halves of a product's operands, if the path wants them in another order
	room     int          // the rows for which those are laid out; 0 if they are not in use

	shared  bool     // whether a large product may use other cores
	helpers []Vector // a strip for each

	hasLow          bool
	total, subtotal Vector
}

// load fills b from the given rows, at most blockRows of them.
func (b *block) load(in *Rows, from, to int) {
	b.reset(to-from, in.Dim+1)
	if in.Columns != nil {
		for j, c := range in.Columns {
			b.setColumn(j, c, from)
		}
		b.setColumn(in.Dim, Vector{Hi: in.Y}, from)
		return
	}
	setRows(b, in.X.Hi[from*in.Dim:to*in.Dim], in.Y[from:to])
	for r := from; r < to && in.X.Lo != nil; r++ {
		b.useLow()
		copy(b.row(r-from).Lo, in.X.Lo[r*in.Dim:][:in.Dim])
	}
}

func (b *block) reset(rows, width int) {
	b.setWidth(width)
	b.rows, b.pad, b.hasLow = rows, b.padded-width, false
	b.x = aligned(b.x, blockRows*b.stride)
}

func (b *block) setWidth(width int) {
	b.width, b.padded = width, roundUp(width, line)
	b.stride = b.padded | line // an odd number of lines, so that a column spreads over the cache's sets
	b.norms = aligned(b.norms, b.padded)
	b.strip = Vector{aligned(b.strip.Hi, line*b.stride), aligned(b.strip.Lo, line*b.stride)}
}

func setRowsGo(b *block, xs, ys []float64) {
	dim := b.width - 1
	for r, y := range ys {
		row := b.row(r).Hi
		copy(row, xs[r*dim:][:dim])
		row[dim] = y
	}
}

func (b *block) setColumn(j int, values Vector, from int) {
	column, stride := b.x[b.pad+j:], b.stride
	if values.Hi == nil {
		for r := range b.rows {
			column[r*stride] = 1
		}
		return
	}
	for r, v := range values.Hi[from:][:b.rows] {
		column[r*stride] = v
	}
	if values.Lo != nil {
		b.useLow()
		for r, v := range values.Lo[from:][:b.rows] {
			b.xLo[r*stride+b.pad+j] = v
		}
	}
}

func (b *block) useLow() {
	if !b.hasLow {
		b.hasLow = true
		b.xLo = aligned(b.xLo, len(b.x))
		clear(b.xLo[:b.rows*b.stride])
	}
}

func (b *block) row(r int) Vector {
	at := r*b.stride + b.pad
	if b.hasLow {
		return Vector{b.x[at : at+b.width], b.xLo[at : at+b.width]}
	}
	return Vector{Hi: b.x[at : at+b.width]}
}

// setWeights gives the rows their weights, exactly; nil means ones. It returns the largest weighted
// norm of a column, which is not finite if any value is not.
func (b *block) setWeights(weights []float64) (largest float64) {
	b.weighted = weights != nil || b.hasLow
	if b.weighted {
		if weights == nil {
			weights = ones
		}
		b.wx, b.wxLo = aligned(b.wx, len(b.x)), aligned(b.wxLo, len(b.x))
		weigh(b, weights[:b.rows])
	} else {
		measure(b)
	}
	if b.hasLow {
		for r, w := range weights[:b.rows] {
			Axpy(b.wxLo[r*b.stride+b.pad:], w, b.row(r).Lo)
		}
	}
	return slices.Max(b.norms[b.pad:]) / 2
}

func measureGo(b *block) {
	for j := b.pad; j < b.padded; j++ {
		sum := 0.0
		for r := range b.rows {
			x := b.x[r*b.stride+j]
			sum += float64(x * x)
		}
		b.norms[j] = 2 * math.Sqrt(sum)
	}
}

func weighGo(b *block, weights []float64) {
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

// addTo adds the cross-products to sums, which holds an upper triangle row by row.
func (b *block) addTo(sums Vector) {
	switch {
	case b.hasLow:
		b.addWithLow(sums)
	case b.weighted:
		b.addProduct(sums, Vector{b.wx, b.wxLo}, b.x, b.rows)
	default:
		b.addProduct(sums, Vector{Hi: b.x}, b.x, b.rows)
	}
}

// addWithLow is addTo for values with low halves, which are sent where the last bit of the sums
// counts. It takes a few rows at a time, each time with offsets of their own size, and adds small
// sums to small ones first. That makes the error some twenty times smaller.
func (b *block) addWithLow(sums Vector) {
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
func (b *block) addProduct(sums, left Vector, right []float64, rows int) {
	const leastArranged = 20 << 10 // numbers: 40 pages, of the 64 whose addresses a core keeps at hand
	p := product{left, Vector{Hi: right}, rows, Triangles{Upper: sums, N: b.width, First: -b.pad}}
	if b.room = 0; rows*b.stride >= leastArranged {
		b.room = rows
		p.left, p.right = b.operands(p.left, p.right, 0, rows)
	}
	b.addStrips(&p, 0, b.padded)
}

// operands arranges both sides of a product, from a given row on.
func (b *block) operands(left, right Vector, from, rows int) (l, r Vector) {
	r = Vector{arrange(b, &b.arranged[0], right.Hi, from, rows), arrange(b, &b.arranged[1], right.Lo, from, rows)}
	if &left.Hi[0] == &right.Hi[0] {
		return r, r
	}
	return Vector{arrange(b, &b.arranged[2], left.Hi, from, rows), arrange(b, &b.arranged[3], left.Lo, from, rows)}, r
}

// crossStripGo puts rows first up to end of the product in the strip, from the diagonal on.
func crossStripGo(b *block, left Vector, right []float64, rows, first, end int) {
	for i := first; i < end; i++ {
		// Four sums at a time, because each step of one waits on the step before.
		for j := i &^ 3; j < b.padded; j += 4 {
			var offsets [4]float64
			for k := range offsets {
				offsets[k] = float64(b.norms[i] * b.norms[j+k])
			}
			s0, s1, s2, s3 := dd.From(offsets[0]), dd.From(offsets[1]), dd.From(offsets[2]), dd.From(offsets[3])
			for at := 0; at < rows*b.stride; at += b.stride {
				l, r := left.Hi[at+i], (*[4]float64)(right[at+j:])
				s0, s1, s2, s3 = offsetStep(s0, l, r[0]), offsetStep(s1, l, r[1]), offsetStep(s2, l, r[2]), offsetStep(s3, l, r[3])
				if left.Lo != nil {
					l = left.Lo[at+i]
					s0.Lo, s1.Lo, s2.Lo, s3.Lo = s0.Lo+l*r[0], s1.Lo+l*r[1], s2.Lo+l*r[2], s3.Lo+l*r[3]
				}
			}
			for k, s := range [...]dd.Float{s0, s1, s2, s3} {
				b.strip.Set(i%line*b.stride+j+k, dd.Float{Hi: s.Hi - offsets[k], Lo: s.Lo})
			}
		}
	}
}

// offsetStep adds a·b to s.Hi, and what that rounds away to s.Lo.
func offsetStep(s dd.Float, a, b float64) dd.Float {
	t := math.FMA(a, b, s.Hi)
	return dd.Float{Hi: t, Lo: s.Lo + math.FMA(a, b, s.Hi-t)}
}
