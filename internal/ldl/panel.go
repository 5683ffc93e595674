package ldl

import (
	"math"
	"sync"

	"github.com/blr-go/blr/internal/kernel"
)

const (
	// panelRows is how many outer products are gathered, to be added to a matrix in one pass.
	panelRows = 64
	// leastPanelled is the width from which that is quicker than adding them one by one.
	leastPanelled = 96
)

var panels = sync.Pool{New: func() any { return new(kernel.Panel) }}

// dense reports whether a row has so few zeros that it pays to multiply them all in a panel.
func dense(row []float64) bool {
	others := 0
	for _, x := range row {
		if x != 0 {
			others++
		}
	}
	return 4*others > len(row)
}

// eliminateInPanels takes each column out of its nearest neighbours at once, and out of the others
// together with the rest of its panel. A row of the panel is one of DU from the panel's first column
// on, followed by the same row of T.
func (f *Factor) eliminateInPanels() {
	p, n := panels.Get().(*kernel.Panel), f.Upper.N
	defer panels.Put(p)
	for base := 0; base < n; base += panelRows {
		top := min(base+panelRows, n)
		width := n - base + top
		p.Reset(panelRows, width)
		to := kernel.Triangles{Upper: f.Upper.Packed, Lower: f.lower, N: n, First: base, Beyond: top}
		for start := base; start < top; start += kernel.StripRows {
			end := min(start+kernel.StripRows, n)
			p.AddTo(to, start-base, end-base)
			for k := start; k < end; k++ {
				if f.finish(k); f.Aliased(k) {
					continue
				}
				f.subtract(k, k+1, end)
				if rest := f.Upper.Row(k).Slice(end-k, n-k); dense(rest.Hi) && !f.dominates(k, end) {
					row := p.Next()
					row.Slice(end-base, width).Copy(rest)
					row.Slice(n-base, width).Copy(f.Regression(k))
					if p.Add(f.Inverse.At(k).Neg(), n-base) {
						continue
					}
				}
				f.subtract(k, end, n)
			}
		}
		p.AddTo(to, top-base, n-base)
	}
}

// dominates reports whether column k is nearly all of some column from start on, as an intercept is
// of a timestamp. In a panel, its size would set the rounding error of every other row's products.
func (f *Factor) dominates(k, start int) bool {
	least := 0.99 * math.Sqrt(f.Pivot(k))
	for j, x := range f.Upper.Row(k).Hi[start-k:] {
		if math.Abs(x) > least*f.Norm[start+j] {
			return true
		}
	}
	return false
}
