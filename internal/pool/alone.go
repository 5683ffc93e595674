package pool

import (
	"math"
	"slices"

	"github.com/blr-go/blr/internal/dd"
	"github.com/blr-go/blr/internal/ldl"
)

// Alone returns, by level·width + column, the differences from the common weights that each
// level of category c would have if nothing pulled it: least squares on its own rows, with all
// other weights held at their means. They are NaN for a level whose rows do not determine them.
func (p *Posterior) Alone(c int) []float64 {
	s, fixed := p.Summary, p.Fixed.Mean()
	own := &s.Categories[c]
	q := own.Width

	// Zᵀ(y − Xβ), less what the other categories explain.
	left := make([]dd.Float, own.Columns())
	for i := range left {
		row := own.sums(int32(i/q)).Slice(i%q*own.span, (i%q+1)*own.span)
		left[i] = row.At(own.span - 1)
		for k, j := range p.Plan.Fixed.Common {
			left[i] = left[i].AddProduct(row.At(q+k), dd.From(-fixed[j]))
		}
	}
	for other := range s.Categories {
		if other == c {
			continue
		}
		means := p.means(other, fixed)
		for x := range s.between(c, other) {
			left[x.a] = left[x.a].Add(dd.Product(-x.value, means[x.b]))
		}
	}

	alone := slices.Repeat([]float64{math.NaN()}, len(left))
	var f ldl.Factor
	for level := range own.Texts {
		f.Upper.Reset(q + 1)
		for k := range q {
			for l := k; l < q; l++ {
				f.Upper.Set(k, l, own.sums(int32(level)).At(k*own.span+l))
			}
			f.Upper.Set(k, q, left[level*q+k])
		}
		f.Eliminate()
		for k := 0; k < q && f.Rank(q) == q; k++ {
			alone[level*q+k] = -f.Regression(q).Hi[k]
		}
	}
	return alone
}

// means returns the mean of the weight of each of a category's columns, or zero if it has none.
func (p *Posterior) means(c int, fixed []float64) []float64 {
	category := &p.Summary.Categories[c]
	means := make([]float64, category.Columns())
	if c != p.Blocked && !slices.Contains(p.rest, c) {
		for i := range means {
			if j := p.Plan.Fixed.of(c, int32(i)); j >= 0 {
				means[i] = fixed[j]
			}
		}
		return means
	}
	var scratch Scratch
	row := p.Summary.NewRow(len(fixed))
	for i := range row.Levels {
		row.Levels[i] = -1
	}
	for i := range means {
		level := i / category.Width
		clear(row.Own[c].Hi)
		row.Levels[c], row.Names[c], row.Own[c].Hi[i%category.Width] = int32(level), category.Texts[level], 1
		if mean := p.Predict(&scratch, row, math.Inf(1)).Loc; !math.IsNaN(mean) {
			means[i] = mean
		}
	}
	return means
}
