package ldl

import (
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/blr-go/blr/internal/dd"
	"github.com/blr-go/blr/internal/kernel"
)

// A known matrix is made from its factor, as UᵀDU. Columns have units far apart, and every
// seventh is aliased if asked.
type known struct {
	a Matrix
	u [][]float64
	d []float64
}

func newKnown(n int, density, offset float64, aliased bool) (k known) {
	rng := rand.New(rand.NewPCG(uint64(n), 1))
	k.a.Reset(n)
	unit := func(j int) float64 { return math.Ldexp(1, 100*(j%3-1)) }
	for i := range n {
		u, d := make([]float64, n), float64(1+2*rng.IntN(1000))
		for j := i + 1; j < n; j++ {
			if rng.Float64() < density {
				u[j] = (rng.Float64() - 0.5) / 4 * unit(j) / unit(i)
			}
			if i == 0 {
				u[j] += offset * unit(j) / unit(i)
			}
		}
		if u[i], d = 1, (1000+d)*unit(i)*unit(i); aliased && i%7 == 6 {
			d = 0
		}
		k.a.AddOuter(u[:n-1], dd.From(u[n-1]), d)
		k.u, k.d = append(k.u, u), append(k.d, d)
	}
	return k
}

// errors returns the largest errors of DU, relative to its columns' norms, and of TUᵀ = I, relative to the reach.
func (k *known) errors(f *Factor) (upper, lower float64) {
	for i, u := range k.u {
		for j := i; j < len(u) && k.d[i] != 0; j++ {
			upper = max(upper, math.Abs(f.Upper.At(i, j).Sub(dd.Product(k.d[i], u[j])).Hi)/f.Norm[i]/f.Norm[j])
			if j > i {
				residual := f.Regression(j).Dot(kernel.Vector{Hi: u[:j+1]}).Hi
				lower = max(lower, math.Abs(residual)*math.Sqrt(k.d[i])/f.Reach[j])
			}
		}
	}
	return upper, lower
}

func TestPanelsFindAKnownFactor(t *testing.T) {
	for _, path := range kernel.Paths() {
		previous := kernel.Use(path)
		for _, c := range []struct {
			n               int
			density, offset float64
			aliased         bool
		}{{leastPanelled - 1, 1, 0, false}, {leastPanelled, 1, 0, false}, {131, 1, 0, true}, {129, 0.3, 0, false}, {200, 1, 0, false}, {100, 1, 1 << 20, false}} {
			k, name := newKnown(c.n, c.density, c.offset, c.aliased), fmt.Sprint(path, c)
			var f Factor
			f.Upper.CopyFrom(&k.a)
			f.Eliminate()
			for j, d := range k.d {
				if f.Aliased(j) != (d == 0) {
					t.Errorf("%s: column %d: aliased is %v", name, j, f.Aliased(j))
				}
			}
			upper, lower := k.errors(&f)
			if !(upper < 3e-30 && lower < 1e-30+1e-31*c.offset) {
				t.Errorf("%s: DU is off by %g, and T by %g", name, upper, lower)
			}
			if c.offset == 0 {
				checkInverse(t, name, &k.a, &f)
			}
		}
		kernel.Use(previous)
	}
}

// checkInverse multiplies some rows of the inverse by the matrix.
func checkInverse(t *testing.T, name string, a *Matrix, f *Factor) {
	inverse := f.Invert(a.N)
	for i := 0; i < a.N; i += 7 {
		for j := range a.N {
			var sum dd.Float
			if i == j {
				sum = dd.From(-1)
			}
			for k := range a.N {
				sum = sum.AddProduct(inverse.At(i, k), a.At(k, j))
			}
			if off := math.Abs(sum.Hi) * f.Norm[i] / f.Norm[j]; !f.Aliased(j) && !(off < 1e-28) {
				t.Fatalf("%s: entry (%d, %d) of the inverse times the matrix is off by %g", name, i, j, off)
			}
		}
	}
}

func TestBitsDoNotDependOnCores(t *testing.T) {
	k := newKnown(450, 1, 0, false)
	var factors [2]Factor
	for i := range factors {
		previous := runtime.GOMAXPROCS(1 + 2*i)
		factors[i].Upper.CopyFrom(&k.a)
		factors[i].Eliminate()
		runtime.GOMAXPROCS(previous)
	}
	if !slices.Equal(factors[0].lower.Lo, factors[1].lower.Lo) || !slices.Equal(factors[0].Upper.Packed.Lo, factors[1].Upper.Packed.Lo) {
		t.Error("one core and three give different factors")
	}
}

func BenchmarkEliminate(b *testing.B) {
	for _, n := range []int{48, 64, 96, 128, 400, 1000} {
		k, f := newKnown(n, 1, 0, false), new(Factor)
		for j := range n { // a random triangle this large is singular to any precision
			k.a.Set(j, j, k.a.At(j, j).Scale(2))
		}
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				f.Upper.CopyFrom(&k.a)
				f.Eliminate()
			}
		})
	}
}
