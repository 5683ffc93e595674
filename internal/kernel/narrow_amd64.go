//go:build !purego

package kernel

import (
	"math"
	"slices"

	"github.com/blr-go/blr/internal/dd"
)

// A narrowBlock holds some rows column by column, and takes their products a vector of rows at a
// time. Unlike a block it leaves no lanes idle, but it must fit in the nearest cache.
type narrowBlock struct {
	x, weights, norms []float64
	products          Vector
}

const (
	narrowWidth = 48   // the most columns for which a narrowBlock is the faster
	narrowSize  = 4864 // the numbers that it holds: 38 KiB, of a first-level cache of 48
	overrun     = 3    // the columns and products that the assembly touches past the last
)

// add does the work of Cross.Add, if the rows suit it.
func (b *narrowBlock) add(sums Vector, in *Rows) (largest float64, done bool) {
	width := in.Dim + 1
	hasLow := func(c Vector) bool { return c.Lo != nil }
	if active == Portable || width > narrowWidth || hasLow(in.X) || slices.ContainsFunc(in.Columns, hasLow) {
		return 0, false
	}
	most := min(narrowSize/width&^(2*line-1), len(ones), roundUp(len(in.Y), 2*line))
	stride, size := most|line, width*(width+1)/2
	b.x, b.weights, b.norms = aligned(b.x, (width+overrun)*stride), aligned(b.weights, stride), aligned(b.norms, width+overrun)
	b.products = Vector{aligned(b.products.Hi, size+overrun), aligned(b.products.Lo, size+overrun)}

	step, gather, triangle, weighted := 4, gatherAVX2, triangleAVX2, triangleWeightedAVX2
	if active == AVX512 {
		step, gather, triangle, weighted = 16, gatherAVX512, triangleAVX512, triangleWeightedAVX512
	}
	for from := 0; from < len(in.Y); from += most {
		rows, weights := min(most, len(in.Y)-from), ones
		if rows%step != 0 { // zeros fill the last step
			clear(b.x)
			clear(b.weights)
		}
		if in.Weights != nil {
			weights, triangle = b.weights, weighted
			gather(&weights[0], &in.Weights[from:][:rows][0], &ones[0], rows)
		}
		if in.Columns == nil {
			b.transpose(in.X.Hi[from*in.Dim:][:rows*in.Dim], in.Dim, stride)
		}
		for j := range width {
			column := b.x[j*stride:]
			source := column
			switch {
			case j == in.Dim:
				source = in.Y[from:]
			case in.Columns != nil && in.Columns[j].Hi == nil:
				source = ones
			case in.Columns != nil:
				source = in.Columns[j].Hi[from:]
			}
			b.norms[j] = 2 * math.Sqrt(gather(&column[0], &source[:rows][0], &weights[0], rows))
		}
		largest = max(largest, slices.Max(b.norms[:width])/2)
		// The next rows load while these are multiplied, in at least size/4 passes.
		steps, next, pace := (rows+step-1)/step, b.x, 0
		if end := from + rows; in.Columns == nil && end < len(in.Y) {
			next, pace = in.X.Hi[end*in.Dim:], min(8*line, 8*rows*in.Dim*4/(steps*size))
		}
		triangle(&b.products.Hi[0], &b.products.Lo[0], &b.x[0], &weights[0], &b.norms[0], data(next), width, steps, 8*stride, pace)
		sums.AddScaled(dd.From(1), b.products.Slice(0, size))
	}
	return largest, true
}

func (b *narrowBlock) transpose(xs []float64, dim, stride int) {
	if dim < 2 {
		copy(b.x, xs)
		return
	}
	rows := len(xs) / dim
	if rows >= 4 {
		transposeAVX2(&b.x[0], &xs[0], rows/4, dim, 8*stride)
	}
	for r := rows &^ 3; r < rows; r++ {
		for j, v := range xs[r*dim:][:dim] {
			b.x[j*stride+r] = v
		}
	}
}
