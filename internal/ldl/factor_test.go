package ldl

import (
	"math"
	"math/big"
	"testing"

	"github.com/blr-go/blr/internal/dd"
)

// A Hilbert matrix is as ill-conditioned as they come, and its inverse has a closed form.
func TestInverseOfAHilbertMatrix(t *testing.T) {
	const n = 10 // float64 alone would give three digits
	var f Factor
	f.Upper.Reset(n)
	for i := range n {
		for j := i; j < n; j++ {
			f.Upper.Set(i, j, dd.From(1).Div(dd.From(float64(i+j+1))))
		}
	}
	f.Eliminate()
	choose := func(n, k int) float64 { return float64(new(big.Int).Binomial(int64(n), int64(k)).Int64()) }
	inverse, spread := f.Invert(n), f.Spread(n)
	for i := range n {
		for j := range i + 1 {
			want := float64((1-(i+j)%2*2)*(i+j+1)) * choose(n+i, n-j-1) * choose(n+j, n-i-1) * choose(i+j, i) * choose(i+j, i)
			if got := inverse.At(i, j).Hi; math.Abs(got/want-1) > 1e-15 || i == j && math.Abs(spread[i]/want-1) > 1e-14 {
				t.Errorf("entry (%d, %d) is %g and the spread %g, want %g", i, j, got, spread[i], want)
			}
		}
	}
}

// A timestamp's residual is tiny beside its norm, but real. A duration's is larger, but only rounding.
func TestRankGoesByReach(t *testing.T) {
	var f Factor
	f.Upper.Reset(6)
	for r := range 50 {
		start, duration := 1.7e9+float64(r)/7, 0.1+float64(r*r%11)/3
		f.Upper.AddOuter([]float64{1, start, start + duration, duration, 0}, dd.From(float64(r%3)), 1)
	}
	f.Eliminate()
	for j, want := range []bool{false, false, false, true, true} {
		if f.Aliased(j) != want {
			t.Errorf("column %d: aliased is %v", j, !want)
		}
	}
	if row := f.Regression(3).Hi; f.Rank(5) != 3 || math.Abs(row[1]-1) > 1e-6 || math.Abs(row[2]+1) > 1e-6 {
		t.Errorf("the rank is %d, and the duration's regression %v", f.Rank(5), row)
	}
}
