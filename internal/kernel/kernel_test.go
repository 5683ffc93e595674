package kernel

import (
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/blr-go/blr/internal/dd"
)

// bench is a test on one path, with a source of random, guarded buffers.
type bench struct {
	*testing.T
	rng *rand.Rand
}

func onEveryPath(t *testing.T, test func(b bench)) {
	for _, path := range Paths() {
		t.Run(path.String(), func(t *testing.T) {
			defer Use(Use(path))
			test(bench{t, rand.New(rand.NewPCG(1, 2))})
		})
	}
}

// guard is a NaN, so that reading it spoils a result, with a payload, so that writing over it shows.
var guard = math.Float64frombits(0x7FF4_DEAD_BEEF_0001)

// guarded returns a copy of values between guards, which are checked when the test ends.
func (b bench) guarded(values []float64) []float64 {
	margin := slices.Repeat([]float64{guard}, 2*line+b.rng.IntN(line))
	all := slices.Concat(margin, values, margin)
	start, end := len(margin), len(margin)+len(values)
	b.Cleanup(func() {
		for _, v := range slices.Concat(all[:start], all[end:]) {
			if math.Float64bits(v) != math.Float64bits(guard) {
				b.Fatalf("a guard beside %d values became %g", len(values), v)
			}
		}
	})
	return all[start:end:end]
}

func (b bench) normals(n int) []float64 {
	values := make([]float64, n)
	for i := range values {
		values[i] = b.rng.NormFloat64()
	}
	return b.guarded(values)
}

func (b bench) vector(n int) Vector {
	v := Vector{b.normals(n), b.normals(n)}
	for i := range n {
		v.Set(i, dd.Sum(v.Hi[i], v.Hi[i]*v.Lo[i]*0x1p-54))
	}
	return v
}

func exact(parts ...float64) *big.Float {
	sum := new(big.Float).SetPrec(400)
	for _, p := range parts {
		sum.Add(sum, big.NewFloat(p))
	}
	return sum
}

func times(a, b *big.Float) *big.Float { return exact().Mul(a, b) }

// near fails unless got is within tolerance of want.
func (b bench) near(what string, got dd.Float, want *big.Float, tolerance float64) {
	b.Helper()
	if math.IsNaN(got.Hi + got.Lo) {
		b.Fatalf("%s is NaN", what)
	}
	if miss, _ := exact().Sub(exact(got.Hi, got.Lo), want).Float64(); math.Abs(miss) > tolerance {
		b.Fatalf("%s = %v, off by %g, want at most %g", what, got, miss, tolerance)
	}
}

func TestAddScaled(t *testing.T) {
	onEveryPath(t, func(b bench) {
		for n := range 80 {
			v, x, a := b.vector(n/2), b.vector(n/2), b.vector(1).At(0)
			if n%2 == 1 {
				x.Lo = nil
			}
			old := Vector{slices.Clone(v.Hi), slices.Clone(v.Lo)}
			v.AddScaled(a, x)
			for i := range x.Hi {
				want := times(exact(a.Hi, a.Lo), exact(x.At(i).Hi, x.At(i).Lo))
				b.near("sum", v.At(i), want.Add(want, exact(old.Hi[i], old.Lo[i])), 1e-30)
				if portable := old.At(i).AddProduct(a, x.At(i)); v.At(i) != portable {
					b.Fatalf("element %d of %d = %v, but the portable path gives %v", i, n/2, v.At(i), portable)
				}
			}
		}
	})
}

func TestFloat64Vectors(t *testing.T) {
	onEveryPath(t, func(b bench) {
		for n := range 80 {
			a, x, scaled, multiplied := b.normals(n), b.normals(n), b.normals(n), b.normals(n)
			oldScaled, oldMultiplied, sum := slices.Clone(scaled), slices.Clone(multiplied), exact()
			Axpy(scaled, 3, x)
			MulAdd(multiplied, a, x)
			for i := range n {
				product := times(exact(a[i]), exact(x[i]))
				sum.Add(sum, product)
				b.near("Axpy", dd.From(scaled[i]), exact(oldScaled[i], x[i], x[i], x[i]), 1e-14)
				b.near("MulAdd", dd.From(multiplied[i]), product.Add(product, exact(oldMultiplied[i])), 1e-14)
			}
			b.near("Dot", dd.From(Dot(a, x)), sum, 1e-13)
		}
	})
}

func TestDots(t *testing.T) {
	onEveryPath(t, func(b bench) {
		for n := 1; n < 40; n++ {
			var sums [Tile * Tile]float64
			left, right := b.normals((Tile-1)*(n+3)+n), b.normals(Tile*n)
			Dots(&sums, left, right, n+3, n, n)
			for i, sum := range sums {
				if want := dotGo(left[i/Tile*(n+3):], right[i%Tile*n:][:n]); !(math.Abs(sum-want) < 1e-13) {
					b.Fatalf("over %d columns, sum %d is %v, want %v", n, i, sum, want)
				}
			}
		}
	})
}
