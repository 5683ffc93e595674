//go:build !amd64 || purego

package kernel

import "math"

// These cost O(d) a row, and only beside the widest vectors is that worth assembly.

func setRows(b *block, xs, ys []float64) { setRowsGo(b, xs, ys) }
func measure(b *block)                   { measureGo(b) }
func weigh(b *block, weights []float64)  { weighGo(b, weights) }

func span(x []float64) (least, greatest float64) { return spanGo(math.Inf(1), math.Inf(-1), x) }

func dots(sums *[Tile * Tile]float64, a, x []float64, aStride, xStride, n int) {
	dotsGo(sums, a, x, aStride, xStride, n)
}

func arrange(_ *block, _ *[]float64, x []float64, _, _ int) []float64 { return x }

func takesLows() bool { return false }

func prefetch([]float64) {}

// narrowBlock pays only where a block would leave many lanes idle.
type narrowBlock struct{}

func (*narrowBlock) add(Vector, *Rows) (largest float64, done bool) { return 0, false }
