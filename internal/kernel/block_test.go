package kernel

import (
	"fmt"
	"math"
	"slices"
	"testing"
)

// guardedBlock returns a Block whose buffers are guarded and hold nothing but guards.
func (b bench) guardedBlock(rows, width int) *Block {
	var block Block
	block.Reset(rows, width)
	poisoned := func(n int) []float64 { return b.guarded(slices.Repeat([]float64{guard}, n)) }
	for _, buffer := range []*[]float64{&block.xLo, &block.wx, &block.wxLo, &block.x} {
		*buffer = poisoned(len(block.x))
	}
	block.norms = poisoned(len(block.norms))
	block.strip = Vector{poisoned(len(block.strip.Hi)), poisoned(len(block.strip.Lo))}
	return &block
}

// crossProducts returns the triangle that a Block makes of the columns. Those without low halves go in as rows.
func (b bench) crossProducts(columns []Vector, weights []float64) Vector {
	rows, dim := len(columns[0].Hi), len(columns)-1
	block := b.guardedBlock(rows, dim+1)
	xs := b.normals(rows * dim)
	for i := range xs {
		xs[i] = columns[i%dim].Hi[i/dim]
	}
	block.SetRows(xs, columns[dim].Hi)
	for j, c := range columns {
		if c.Lo != nil {
			block.SetColumn(j, c)
		}
	}
	block.Weigh(weights)
	size := (dim + 1) * (dim + 2) / 2
	sums := Vector{b.guarded(make([]float64, size)), b.guarded(make([]float64, size))}
	block.AddTo(sums)
	return sums
}

func TestBlock(t *testing.T) {
	onEveryPath(t, func(b bench) {
		for width := 1; width <= 26; width++ {
			for kind := range 4 {
				rows := []int{BlockRows, 1, 2, 7, 33}[(width+kind)%5]
				columns := make([]Vector, width)
				for j := range columns {
					c := b.vector(rows)
					for r := range rows { // mixed units, and a column of timestamps
						c.Set(r, c.At(r).Scale(math.Ldexp(1, 40*(j%3-1))))
						if j == 2 {
							c.Hi[r], c.Lo[r] = 1.7e9+b.rng.Float64(), 0
						}
					}
					if kind&1 == 0 || j%2 == 1 {
						c.Lo = nil
					}
					columns[j] = c
				}
				var weights []float64
				if kind&2 != 0 {
					weights = b.normals(rows)
					for r, w := range weights {
						weights[r] = math.Exp(3 * w)
					}
				}
				b.checkBlock(columns, weights)
			}
		}
	})
}

func (b bench) checkBlock(columns []Vector, weights []float64) {
	got := b.crossProducts(columns, weights)
	path := Use(Portable)
	portable := b.crossProducts(columns, weights)
	Use(path)
	if !slices.Equal(got.Hi, portable.Hi) || !slices.Equal(got.Lo, portable.Lo) {
		b.Fatalf("width %d: the bits differ from the portable path's", len(columns))
	}
	if path != Portable {
		return
	}
	at := 0
	for i, u := range columns {
		for j, v := range columns[i:] {
			want, uu, vv := exact(), 0.0, 0.0
			for r := range u.Hi {
				w := 1.0
				if weights != nil {
					w = weights[r]
				}
				want.Add(want, times(exact(w), times(exact(u.At(r).Hi, u.At(r).Lo), exact(v.At(r).Hi, v.At(r).Lo))))
				uu, vv = uu+w*u.Hi[r]*u.Hi[r], vv+w*v.Hi[r]*v.Hi[r]
			}
			b.near(fmt.Sprint("product ", i, i+j), got.At(at), want, 2e-29*math.Sqrt(uu*vv))
			at++
		}
	}
}

func TestWeighReportsEveryBadValue(t *testing.T) {
	onEveryPath(t, func(b bench) {
		const rows, dim = 3, 10
		for _, weights := range [][]float64{nil, {1, 0, 2}} {
			for _, bad := range []float64{math.NaN(), math.Inf(-1)} {
				for at := range rows * (dim + 1) {
					values := b.normals(rows * (dim + 1))
					values[at] = bad
					block := b.guardedBlock(rows, dim+1)
					block.SetRows(values, values[rows*dim:])
					if largest := block.Weigh(weights); largest <= math.MaxFloat64 {
						b.Fatalf("with %g at %d, the largest norm is %g", bad, at, largest)
					}
				}
			}
		}
	})
}
