package kernel

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/blr-go/blr/internal/dd"
)

// The panel's rows are 13 columns of a triangle of side 16 from column 3 on, and then 5 more.
func TestPanel(t *testing.T) {
	const rows, n, first, beyond = 11, 16, 3, 5
	const width = n - first + beyond
	onEveryPath(t, func(b bench) {
		var p Panel
		p.Reset(rows, width)
		w := &p.block
		for _, buffer := range []*[]float64{&w.x, &w.xLo, &w.wx, &w.wxLo, &w.strip.Hi, &w.strip.Lo} {
			*buffer = b.guarded(slices.Repeat([]float64{guard}, len(*buffer)))
		}
		columns, weights := b.awkwardColumns(rows, width, true), b.normals(rows)
		for r, weight := range weights {
			if p.Next().Hi[2] = math.MaxFloat64 / 2; p.Add(dd.From(weight), n-first) {
				b.Fatal("a row whose square overflows was taken")
			}
			row := p.Next()
			for j, c := range columns {
				row.Set(j, c.At(r))
			}
			if !p.Add(dd.From(weight), n-first) {
				b.Fatal("a row was refused")
			}
			to := Triangles{b.zeros(n * (n + 1) / 2), b.zeros(n * (n + 1) / 2), n, first, beyond}
			p.AddTo(to, 0, n-first)
			b.checkTriangles(to, columns, weights[:r+1])
		}
	})
}

func (b bench) checkTriangles(to Triangles, columns []Vector, weights []float64) {
	sizes := make([]float64, len(weights))
	for r, w := range weights {
		sizes[r] = math.Abs(w)
	}
	check := func(got dd.Float, i, j int) {
		want, _ := exactProduct(columns[i], columns[j], weights)
		_, size := exactProduct(columns[i], columns[j], sizes)
		b.near(fmt.Sprint("product ", i, j, " of ", len(weights), " rows"), got, want, 1e-30*size)
	}
	upper, lower := 0, 0
	for row := range to.N {
		for column := row; column < to.N; column, upper = column+1, upper+1 {
			if row >= to.First {
				check(to.Upper.At(upper), row-to.First, column-to.First)
			}
		}
		for column := 0; column <= row; column, lower = column+1, lower+1 {
			if row >= to.First && column < min(row, to.Beyond) {
				check(to.Lower.At(lower), row-to.First, to.N-to.First+column)
			} else if to.Lower.Hi[lower] != 0 {
				b.Fatalf("entry (%d, %d) of the lower triangle has changed", row, column)
			}
		}
	}
}

func TestSharingKeepsTheBits(t *testing.T) {
	onEveryPath(t, func(b bench) {
		const dim, rows = 300, blockRows
		in := Rows{Dim: dim, X: Vector{Hi: b.normals(dim * rows)}, Y: b.normals(rows)}
		alone, _ := b.crossProducts(&in)
		in.Shared = true
		if shared, _ := b.crossProducts(&in); !slices.Equal(shared.Hi, alone.Hi) || !slices.Equal(shared.Lo, alone.Lo) {
			b.Error("several cores give other sums than one")
		}
	})
}
