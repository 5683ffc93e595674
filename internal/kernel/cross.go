package kernel

import (
	"slices"

	"github.com/blr-go/blr/internal/dd"
)

// Rows is some rows of [X y] with their weights.
type Rows struct {
	Dim     int
	X       Vector   // row-major, unless
	Columns []Vector // Columns is not nil; in those, a nil Hi means ones
	Y       []float64
	Weights []float64 // nil means ones
	Shared  bool      // whether hundreds of columns may be multiplied on several cores
}

// Cross is the scratch space for cross-products, which it computes to double-double accuracy at
// four operations each.
//
// It takes the rows in blocks. Each sum starts from an offset of four times the product of its two
// columns' norms in the block. No partial sum can then stray from the offset by more than a
// quarter of it, so that in
//
//	t = fma(a, b, s); c += fma(a, b, s − t); s = t
//
// s − t is exact, and c collects what each step rounded away. Weights cost one operation more,
// and lose nothing.
type Cross struct {
	block  block
	narrow narrowBlock
}

// ones is at least as long as any block.
var ones = slices.Repeat([]float64{1}, 512)

// Add adds [X y]ᵀW[X y] to sums, which holds its upper triangle row by row. It returns the largest
// weighted norm of a column in any block, which is not finite if any value is not.
func (c *Cross) Add(sums Vector, in *Rows) (largest float64) {
	if largest, done := c.narrow.add(sums, in); done {
		return largest
	}
	c.block.shared = in.Shared
	for from := 0; from < len(in.Y); from += blockRows {
		to := min(from+blockRows, len(in.Y))
		c.block.load(in, from, to)
		var weights []float64
		if in.Weights != nil {
			weights = in.Weights[from:to]
		}
		largest = max(largest, c.block.setWeights(weights))
		c.block.addTo(sums)
	}
	return largest
}

// SlotSize returns the length of a slot of [Cross.Scatter] for rows of dim columns and y.
func SlotSize(dim int) int { return roundUp(dim+1, line) }

// Scatter adds each row of [X y], times its factor, to the end of the slot of sums that it names,
// unless that is negative. A nil factors.Hi means ones. It takes no account of in.Weights.
func (c *Cross) Scatter(sums Vector, in *Rows, slots []int32, factors Vector) {
	b, factor := &c.block, dd.From(1)
	for from := 0; from < len(in.Y); from += blockRows {
		to := min(from+blockRows, len(in.Y))
		b.load(in, from, to)
		// Whole vectors, padding and all, are quicker to store and reload than masked ones.
		n := b.padded
		var low []float64
		for r, slot := range slots[from:to] {
			if slot < 0 {
				continue
			}
			if factors.Hi != nil {
				factor = factors.At(from + r)
			}
			if b.hasLow {
				low = b.xLo[r*b.stride:][:n]
			}
			at := int(slot) * n
			addScaled(sums.Hi[at:at+n], sums.Lo[at:at+n], b.x[r*b.stride:][:n], low, factor)
		}
	}
}
