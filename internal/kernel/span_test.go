package kernel

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestSpan(t *testing.T) {
	onEveryPath(t, func(b bench) {
		rng := rand.New(rand.NewPCG(1, 1))
		for n := 1; n < 200; n++ {
			x := make([]float64, n+2)
			for i := range x {
				x[i] = rng.NormFloat64()
			}
			x[0], x[n+1] = -100, 100 // which lie outside
			x = x[1 : n+1]
			if least, greatest := Span(x); least != slices.Min(x) || greatest != slices.Max(x) {
				b.Fatalf("the span of %v is from %v to %v", x, least, greatest)
			}
		}
	})
}
