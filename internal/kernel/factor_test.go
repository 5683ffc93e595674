package kernel

import (
	"math"
	"slices"
	"testing"

	"github.com/blr-go/blr/internal/dd"
)

// guardedFactor returns the factor of the identity matrix, in guarded memory.
func (b bench) guardedFactor(dim int) *Factor {
	f := NewFactor(dim)
	f.place(b.guarded(make([]float64, 4*f.padded+len(f.u))), dim)
	for k := range dim {
		f.Inverse[k] = 1
	}
	return &f
}

// upper returns row k of [U Target].
func upper(f *Factor, k int) []float64 {
	row := make([]float64, len(f.Target), len(f.Target)+1)
	row[k] = 1
	for j := k + 1; j < len(row); j++ {
		row[j] = *f.U(k, j)
	}
	return append(row, f.Target[k])
}

// The laws: UᵀD[U Target] is the sum of the rows' outer products, and Uᵀ·Residual is the row.
func TestFactor(t *testing.T) {
	onEveryPath(t, func(b bench) {
		dims := []int{108, 109} // between which AVX2 changes its loop
		for dim := range 35 {
			dims = append(dims, 1+dim)
		}
		for _, dim := range dims {
			f := b.guardedFactor(dim)
			copy(f.Origin[1:], b.normals(dim))
			sums := make([]float64, dim*(dim+1))
			for k := range dim {
				sums[k*(dim+1)+k] = 1
			}
			for _, variance := range []float64{0.5, 300, 2, 30, 0.1, 1000, 1e4} { // rotations both steep and gentle
				x, y, keep := b.normals(dim), b.rng.NormFloat64(), b.normals(dim+Slack)
				z := append(slices.Clone(x), y)
				for j, origin := range f.Origin {
					z[j] -= x[0] * origin
				}
				mean, leverage := b.checkSolve(f, x, z)
				b.checkRefusal(f, x)
				rotatedMean, rotatedLeverage := f.RotateAndKeep(keep, x, y, variance, 1e4)
				if !slices.Equal(keep[:dim], x) {
					b.Fatalf("kept %v, want %v", keep, x)
				}
				b.near("Rotate's mean", dd.From(rotatedMean), exact(mean), 1e-12)
				b.near("Rotate's leverage", dd.From(rotatedLeverage), exact(leverage), 1e-12)
				for i := range sums {
					sums[i] += z[i/(dim+1)] * z[i%(dim+1)] / variance
				}
			}
			for k := range dim {
				row := upper(f, k)
				for i := range sums {
					sums[i] -= row[i/(dim+1)] * row[i%(dim+1)] / f.Inverse[k]
				}
			}
			b.near("what UᵀDU misses", dd.From(max(slices.Max(sums), -slices.Min(sums))), exact(), 1e-12)
		}
	})
}

// checkRefusal offers spoilt copies of x. Were they to leave a trace, the laws would break.
func (b bench) checkRefusal(f *Factor, x []float64) {
	for _, bad := range []float64{math.NaN(), math.Inf(1), -101} {
		spoilt := slices.Clone(x)
		spoilt[b.rng.IntN(len(x))] = bad
		f.Solve(spoilt)
		if _, leverage := f.RotateAndKeep(make([]float64, len(x)+Slack), spoilt, 1, 1, 1e4); !(leverage < 0) {
			b.Fatalf("%v has leverage %g", spoilt, leverage)
		}
	}
}

// checkSolve solves x, which is z after the shift of origin.
func (b bench) checkSolve(f *Factor, x, z []float64) (mean, leverage float64) {
	mean, leverage = f.Solve(x)
	back, wantLeverage := make([]float64, len(z)), 0.0
	for k, p := range f.Residual {
		for j, u := range upper(f, k) {
			back[j] += p * u
		}
		wantLeverage += p * p * f.Inverse[k]
	}
	for j := range x {
		b.near("Uᵀ·Residual", dd.From(back[j]), exact(z[j]), 1e-12)
	}
	b.near("mean", dd.From(mean), exact(back[len(x)]), 1e-12)
	b.near("leverage", dd.From(leverage), exact(wantLeverage), 1e-12)
	return mean, leverage
}
