//go:build !purego

package kernel

import (
	"math"
	"slices"

	"golang.org/x/sys/cpu"

	"github.com/blr-go/blr/internal/dd"
)

// The routines are called directly, never through a variable: an indirect call would make the
// callers' slices escape to the heap.

// Paths returns the paths that this processor runs, the fastest first.
func Paths() []Path {
	switch x := &cpu.X86; {
	case x.HasAVX2 && x.HasFMA && x.HasAVX512F && x.HasAVX512DQ:
		return []Path{AVX512, AVX2, Portable}
	case x.HasAVX2 && x.HasFMA:
		return []Path{AVX2, Portable}
	}
	return []Path{Portable}
}

func addScaled(hi, lo, xHi, xLo []float64, a dd.Float) {
	switch active {
	case AVX512:
		addScaledAVX512(data(hi), data(lo), data(xHi), data(xLo), len(xHi), a.Hi, a.Lo)
	case AVX2:
		addScaledAVX2(data(hi), data(lo), data(xHi), data(xLo), len(xHi), a.Hi, a.Lo)
	default:
		addScaledGo(Vector{hi, lo}, Vector{xHi, xLo}, a)
	}
}

func axpy(dst, x []float64, a float64) {
	switch active {
	case AVX512:
		axpyAVX512(data(dst), data(x), len(x), a)
	case AVX2:
		axpyAVX2(data(dst), data(x), len(x), a)
	default:
		axpyGo(dst, x, a)
	}
}

func mulAdd(dst, a, x []float64) {
	switch active {
	case AVX512:
		mulAddAVX512(data(dst), data(a), data(x), len(x))
	case AVX2:
		mulAddAVX2(data(dst), data(a), data(x), len(x))
	default:
		mulAddGo(dst, a, x)
	}
}

func dot(a, x []float64) float64 {
	switch {
	case active == Portable || len(x) < int(AVX2):
		return dotGo(a, x)
	case active == AVX512:
		return dotAVX512(data(a), data(x), len(x))
	}
	return dotAVX2(data(a), data(x), len(x))
}

func dots(sums *[Tile * Tile]float64, a, x []float64, aStride, xStride, n int) {
	switch active {
	case Portable:
		dotsGo(sums, a, x, aStride, xStride, n)
	case AVX512:
		dotsAVX512(&sums[0], data(a), data(x), aStride, xStride, n)
	default:
		dotsAVX2(&sums[0], data(a), data(x), aStride, xStride, n)
	}
}

func prefetch(x []float64) { prefetchSSE(data(x), len(x)) }

// vectorsFrom returns the start of the vector that holds column j of b, and the vectors from there on.
func vectorsFrom(b *block, j int) (start, vectors int) {
	if active == AVX512 {
		return j &^ 7, (b.padded - j&^7) / 8
	}
	return j &^ 3, (b.padded - j&^3) / 4
}

func setRows(b *block, xs, ys []float64) {
	switch j, _ := vectorsFrom(b, b.pad); active {
	case AVX512:
		setRowsAVX512(&b.x[j], data(xs), &ys[0], b.rows, b.width-1, b.pad-j, 8*b.stride)
	case AVX2:
		setRowsAVX2(&b.x[j], data(xs), &ys[0], b.rows, b.width-1, b.pad-j, 8*b.stride)
	default:
		setRowsGo(b, xs, ys)
	}
}

func measure(b *block) {
	switch j, vectors := vectorsFrom(b, b.pad); active {
	case AVX512:
		measureAVX512(&b.norms[j], &b.x[j], b.rows, 8*b.stride, vectors)
	case AVX2:
		measureAVX2(&b.norms[j], &b.x[j], b.rows, 8*b.stride, vectors)
	default:
		measureGo(b)
	}
}

func weigh(b *block, weights []float64) {
	switch j, vectors := vectorsFrom(b, b.pad); active {
	case AVX512:
		weighAVX512(&b.norms[j], &b.x[j], &b.wx[j], &b.wxLo[j], &weights[0], b.rows, 8*b.stride, vectors)
	case AVX2:
		weighAVX2(&b.norms[j], &b.x[j], &b.wx[j], &b.wxLo[j], &weights[0], b.rows, 8*b.stride, vectors)
	default:
		weighGo(b, weights)
	}
}

func solve(f *Factor, x []float64) (mean, leverage float64) {
	switch f.path {
	case AVX512:
		return solveAVX512(data(f.Origin), data(x), len(x))
	case AVX2:
		return solveAVX2(data(f.Origin), data(x), len(x))
	}
	return solveGo(f, x)
}

func rotate(f *Factor, keep, x []float64, y, variance, limit float64) (mean, leverage float64) {
	keep, x = keep[:f.padded], x[:len(f.Origin)]
	switch f.path {
	case AVX512:
		return rotateAVX512(data(f.Origin), data(x), data(keep), len(x), y, variance, limit)
	case AVX2:
		return rotateAVX2(data(f.Origin), data(x), data(keep), len(x), y, variance, limit)
	}
	return rotateGo(f, keep, x, y, variance, limit)
}

func span(x []float64) (least, greatest float64) {
	var low, high [16]float64
	n := len(x) / len(low) * len(low)
	if active == Portable || n == 0 {
		return spanGo(math.Inf(1), math.Inf(-1), x)
	}
	spanAVX2(&low, &high, data(x), n)
	return spanGo(slices.Min(low[:]), slices.Max(high[:]), x[n:])
}
