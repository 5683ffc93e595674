package kernel

import (
	"fmt"
	"math"
	"math/big"
	"slices"
	"testing"

	"github.com/blr-go/blr/internal/dd"
)

// layouts returns the same rows by columns and by rows. The last column is y.
func (b bench) layouts(columns []Vector, weights []float64) [2]*Rows {
	dim := len(columns) - 1
	byColumns := Rows{Dim: dim, Columns: columns[:dim], Y: columns[dim].Hi, Weights: weights}
	byRows := byColumns
	byRows.Columns, byRows.X = nil, b.vector(dim*len(byRows.Y))
	for i := range byRows.X.Hi {
		byRows.X.Set(i, columns[i%dim].At(i/dim))
	}
	if !slices.ContainsFunc(columns, func(c Vector) bool { return c.Lo != nil }) {
		byRows.X.Lo = nil
	}
	return [2]*Rows{&byColumns, &byRows}
}

func (b bench) zeros(n int) Vector {
	return Vector{b.guarded(make([]float64, n)), b.guarded(make([]float64, n))}
}

// crossProducts runs Add with scratch space that is guarded, just large enough, and full of guards.
func (b bench) crossProducts(in *Rows) (sums Vector, largest float64) {
	var c Cross
	size := (in.Dim + 1) * (in.Dim + 2) / 2
	c.Add(NewVector(size), in)
	w := &c.block
	for _, buffer := range append(c.narrow.buffers(), &w.x, &w.xLo, &w.wx, &w.wxLo, &w.norms, &w.strip.Hi, &w.strip.Lo,
		&w.arranged[0], &w.arranged[2], &w.arranged[3]) {
		*buffer = b.guarded(slices.Repeat([]float64{guard}, len(*buffer)))
	}
	sums = b.zeros(size)
	return sums, c.Add(sums, in)
}

// awkwardColumns have mixed units and timestamps, and low halves if asked.
func (b bench) awkwardColumns(rows, width int, low bool) []Vector {
	columns := make([]Vector, width)
	for j := range columns {
		c := b.vector(rows)
		for r := range rows {
			c.Set(r, c.At(r).Scale(math.Ldexp(1, 40*(j%3-1))))
			if j == 2 {
				c.Set(r, dd.From(1.7e9+b.rng.Float64()))
			}
		}
		if !low || j%2 == 1 || j == width-1 {
			c.Lo = nil
		}
		columns[j] = c
	}
	return columns
}

// exactProduct returns Σwuv, and the product of the two norms.
func exactProduct(u, v Vector, weights []float64) (sum *big.Float, size float64) {
	sum, uu, vv := exact(), 0.0, 0.0
	for r, w := range weights {
		sum.Add(sum, times(exact(w), times(exact(u.At(r).Hi, u.At(r).Lo), exact(v.At(r).Hi, v.At(r).Lo))))
		uu, vv = uu+w*u.Hi[r]*u.Hi[r], vv+w*v.Hi[r]*v.Hi[r]
	}
	return sum, math.Sqrt(uu * vv)
}

func TestCross(t *testing.T) {
	onEveryPath(t, func(b bench) {
		for _, width := range []int{1, 2, 3, 4, 5, 6, 7, 8, 9, 12, 13, 18, 48, 49, 52, 53, 56, 163} {
			for kind := range 4 {
				rows := []int{1, 2, 7, 16, 33, 131, 600}[(width+kind)%7]
				if width > 100 { // enough to be packed, in no whole number of groups
					rows = 125 + kind
				} else if width > 9 {
					rows = min(rows, 131)
				}
				columns, weights := b.awkwardColumns(rows, width, kind&1 != 0), b.normals(rows)
				for r, w := range weights {
					weights[r] = math.Exp(w * float64(kind&2))
				}
				b.checkCross(columns, weights, kind&2 != 0)
			}
		}
	})
}

func (b bench) checkCross(columns []Vector, weights []float64, weighted bool) {
	var results []Vector
	for _, in := range b.layouts(columns, weights) {
		if !weighted {
			in.Weights = nil
		}
		sums, _ := b.crossProducts(in)
		results = append(results, sums)
	}
	at := -1
	for i, u := range columns {
		for j, v := range columns[i:] {
			// Exact arithmetic is slow, so in a large problem it checks a sample.
			if at++; len(columns) > 18 && len(weights) > 7 && at%(13+len(columns)/100*84) != 0 {
				continue
			}
			want, size := exactProduct(u, v, weights)
			for _, sums := range results {
				b.near(fmt.Sprint("product ", i, i+j, " of ", len(columns)), sums.At(at), want, 5e-29*size)
			}
		}
	}
}

func TestCrossReportsEveryBadValue(t *testing.T) {
	onEveryPath(t, func(b bench) {
		const rows = 5
		for _, width := range []int{3, 10, 50} {
			for j := range width {
				columns := b.awkwardColumns(rows, width, false)
				columns[j].Hi[j%rows] = []float64{math.NaN(), math.Inf(-1)}[j%2]
				for _, in := range b.layouts(columns, [][]float64{nil, {1, 0, 2, 0, 1}, nil}[j%3]) {
					if _, largest := b.crossProducts(in); largest <= math.MaxFloat64 {
						b.Fatalf("with a bad value in column %d of %d, the largest norm is %g", j, width, largest)
					}
				}
			}
		}
	})
}

func TestScatter(t *testing.T) {
	onEveryPath(t, func(b bench) {
		const rows, count = 150, 3
		for _, width := range []int{1, 8, 11} {
			columns, factors, slots := b.awkwardColumns(rows, width, width == 11), b.vector(rows), make([]int32, rows)
			for r := range slots {
				slots[r] = b.rng.Int32N(count+1) - 1
			}
			size := SlotSize(width - 1)
			sums := b.zeros(count * size)
			new(Cross).Scatter(sums, b.layouts(columns, nil)[0], slots, factors)
			for slot := range count {
				chosen := make([]float64, rows)
				for r := range slots {
					if int(slots[r]) == slot {
						chosen[r] = 1
					}
				}
				for j, c := range columns {
					want, norms := exactProduct(c, factors, chosen)
					b.near("sum", sums.At((slot+1)*size-width+j), want, 1e-30*norms)
				}
			}
		}
	})
}
