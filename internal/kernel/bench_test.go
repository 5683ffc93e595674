package kernel

import (
	"fmt"
	"math/rand/v2"
	"testing"
)

func BenchmarkRotate(b *testing.B) {
	for _, dim := range []int{2, 4, 8, 16, 32, 128, 512} {
		b.Run(fmt.Sprint(dim), func(b *testing.B) {
			const rows = 1024
			f, xs := NewFactor(dim), make([]float64, rows*dim)
			for i := range xs {
				xs[i], f.Inverse[i%dim] = rand.NormFloat64(), 1e-3
			}
			for r := 0; b.Loop(); r = (r + 1) % rows {
				f.Rotate(xs[r*dim:], xs[r], 1)
			}
		})
	}
}
