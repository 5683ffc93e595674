//go:build (!amd64 && !arm64) || purego

package kernel

import "github.com/blr-go/blr/internal/dd"

// Paths returns the paths that this processor runs, the fastest first.
func Paths() []Path { return []Path{Portable} }

func addScaled(hi, lo, xHi, xLo []float64, a dd.Float) {
	addScaledGo(Vector{hi, lo}, Vector{xHi, xLo}, a)
}

func axpy(dst, x []float64, a float64) { axpyGo(dst, x, a) }
func mulAdd(dst, a, x []float64)       { mulAddGo(dst, a, x) }
func dot(a, x []float64) float64       { return dotGo(a, x) }

func crossStrip(b *block, left, right Vector, rows, first, end int) {
	crossStripGo(b, left, right.Hi, rows, first, end)
}

func solve(f *Factor, x []float64) (mean, leverage float64) { return solveGo(f, x) }

func rotate(f *Factor, keep, x []float64, y, variance, limit float64) (mean, leverage float64) {
	return rotateGo(f, keep, x, y, variance, limit)
}
