package kernel

import (
	"math"

	"github.com/blr-go/blr/internal/dd"
)

// Vector is a slice of double-double numbers. In a vector that is only read, a nil Lo means zeros.
type Vector struct{ Hi, Lo []float64 }

// NewVector returns n zeros.
func NewVector(n int) Vector {
	both := make([]float64, 2*n)
	if n > 0 {
		both[0], both[2*n-1] = 0, 0 // sums are read before they are written, which faults twice on a fresh page
	}
	return Vector{both[:n:n], both[n:]}
}

// Zeros returns n zeros, in v's memory if they fit.
func (v Vector) Zeros(n int) Vector {
	if cap(v.Hi) < n {
		return NewVector(n)
	}
	v = v.Slice(0, n)
	clear(v.Hi)
	clear(v.Lo)
	return v
}

// Slice returns the elements from i up to j.
func (v Vector) Slice(i, j int) Vector {
	if v.Lo == nil {
		return Vector{Hi: v.Hi[i:j]}
	}
	return Vector{v.Hi[i:j], v.Lo[i:j]}
}

// At returns element i.
func (v Vector) At(i int) dd.Float {
	if v.Lo == nil {
		return dd.From(v.Hi[i])
	}
	return dd.Float{Hi: v.Hi[i], Lo: v.Lo[i]}
}

// Set sets element i.
func (v Vector) Set(i int, x dd.Float) { v.Hi[i], v.Lo[i] = x.Hi, x.Lo }

// Copy sets v's first elements to those of x.
func (v Vector) Copy(x Vector) {
	copy(v.Hi, x.Hi)
	copy(v.Lo, x.Lo)
}

// AddScaled adds a·x to v's first elements.
func (v Vector) AddScaled(a dd.Float, x Vector) {
	n := len(x.Hi)
	if x.Lo != nil {
		x.Lo = x.Lo[:n]
	}
	addScaled(v.Hi[:n], v.Lo[:n], x.Hi, x.Lo, a)
}

// Prefetch starts to bring v's first elements into the cache, where the path has a way to.
func (v Vector) Prefetch() {
	n := min(len(v.Hi), 32*line) // past so many lines, the processor's own prefetcher has taken over
	prefetch(v.Hi[:n])
	prefetch(v.Lo[:n])
}

// Dot returns the sum of the products of x with v's first elements.
func (v Vector) Dot(x Vector) dd.Float {
	var sum dd.Float
	for i, hi := range x.Hi {
		if hi != 0 {
			sum = sum.AddProduct(v.At(i), x.At(i))
		}
	}
	return sum
}

// Axpy adds a·x to dst's first elements.
func Axpy(dst []float64, a float64, x []float64) { axpy(dst[:len(x)], x, a) }

// MulAdd adds the elementwise product of a and x to dst's first elements.
func MulAdd(dst, a, x []float64) { mulAdd(dst[:len(x)], a[:len(x)], x) }

// Dot returns the sum of the products of x with a's first elements.
func Dot(a, x []float64) float64 { return dot(a[:len(x)], x) }

// Span returns the least and the greatest value, or +Inf and −Inf if there are none. No value may be NaN.
func Span(x []float64) (least, greatest float64) { return span(x) }

func spanGo(least, greatest float64, x []float64) (_, _ float64) {
	for _, v := range x {
		least, greatest = min(least, v), max(greatest, v)
	}
	return least, greatest
}

func addScaledGo(v, x Vector, a dd.Float) {
	for i := range x.Hi {
		v.Set(i, v.At(i).AddProduct(a, x.At(i)))
	}
}

func axpyGo(dst, x []float64, a float64) {
	for i := range x {
		dst[i] = math.FMA(a, x[i], dst[i])
	}
}

func mulAddGo(dst, a, x []float64) {
	for i := range x {
		dst[i] = math.FMA(a[i], x[i], dst[i])
	}
}

func dotGo(a, x []float64) (sum float64) {
	for i := range x {
		sum += a[i] * x[i]
	}
	return sum
}

// Tile is how many rows Dots takes from each matrix.
const Tile = 3

// Dots sets sums[k·Tile + l] to the Dot of the first n elements of row k of a and row l of x,
// whose rows lie a stride apart. It loads a third of what so many calls of Dot would.
func Dots(sums *[Tile * Tile]float64, a, x []float64, aStride, xStride, n int) {
	dots(sums, a[:(Tile-1)*aStride+n], x[:(Tile-1)*xStride+n], aStride, xStride, n)
}

func dotsGo(sums *[Tile * Tile]float64, a, x []float64, aStride, xStride, n int) {
	for i := range sums {
		sums[i] = Dot(a[i/Tile*aStride:], x[i%Tile*xStride:][:n])
	}
}
