package pool

import (
	"math"
	"slices"

	"github.com/blr-go/blr/internal/dd"
	"github.com/blr-go/blr/internal/kernel"
	"github.com/blr-go/blr/internal/ldl"
)

// tiers are the beliefs about the levels' weights, given the fixed ones. Covariances are in
// units of σ². The blocks need nothing here but their prior: each is solved from its sums.
type tiers struct {
	spreads []square // by bar: Σ
	priors  []square // by category: its bars' Σ together
	root    square   // Λ of the blocked category, from order to its own columns; I for the flat ones

	// The second tier's weights are regressions·(−β, 1), with the covariance cov.
	cov, regressions [][]float64
}

// A passage is a row on its way through the tiers, each of which takes out what its own
// weights explain. The row is left as one for the fixed columns alone, with more noise.
type passage struct {
	x        []float64 // by the numbers of all; y is taken as zero, so that it ends as minus the mean
	variance float64   // what the tiers add, in units of σ²; +Inf if they do not determine the row
	second   []int     // where the row is not zero in the second tier

	block         ldl.Factor
	z, gain, sums kernel.Vector
}

// pass takes a row through the tiers.
func (b *belief) pass(w *passage, s *Summary, t *tiers, r *Row) {
	y := b.all.Dim
	w.x, w.variance, w.second = append(append(w.x[:0], r.Fixed...), make([]float64, b.n-y)...), 0, w.second[:0]
	for _, c := range b.rest {
		z := r.Own[c].Hi
		for k, v := range z {
			if at := int(r.Levels[c])*len(z) + k; at >= 0 && at < len(b.all.Own[c]) {
				w.x[b.all.Own[c][at]] = v
			} else {
				w.variance += v * dot(t.priors[c].row(k), z)
			}
		}
	}
	b.passBlock(w, s, t, r)
	for i, v := range w.x[y+1:] {
		if v != 0 {
			w.second = append(w.second, i)
		}
	}
	z := w.x[y+1:]
	for _, i := range w.second {
		axpy(w.x, -z[i], t.regressions[i])
		for _, j := range w.second {
			w.variance += z[i] * t.cov[i][j] * z[j]
		}
	}
	w.variance = max(w.variance, 0)
}

// factorBlock factors ΛᵀZᵀZΛ + I for a level, without the I in the flat columns.
func (b *belief) factorBlock(w *passage, s *Summary, root square, level int32, name string) square {
	c, q := &s.Categories[b.Blocked], root.n
	for k := range b.flat {
		if b.lacks(name, k) {
			root = root.clone()
			root.row(b.order[k])[k] = 0
		}
	}
	w.block.Upper.Reset(q)
	for k := range q {
		if k >= b.flat {
			w.block.Upper.Set(k, k, dd.From(1))
		}
		for i := 0; level >= 0 && i < q; i++ {
			var sum dd.Float // of ZᵀZΛ
			for j, sums := 0, c.sums(level); j < q; j++ {
				sum = sum.AddProduct(sums.At(i*c.span+j), dd.From(root.a[j*q+k]))
			}
			for l := k; l < q; l++ {
				w.block.Upper.AddProduct(k, l, sum, dd.Product(root.a[i*q+l], s.unit))
			}
		}
	}
	w.block.Eliminate()
	return root
}

// passBlock takes out gain·Zᵀ[X y], where gain = (ZᵀZ + Σ⁻¹)⁻¹z.
func (b *belief) passBlock(w *passage, s *Summary, t *tiers, r *Row) {
	c, q, level := &s.Categories[b.Blocked], t.root.n, r.Levels[b.Blocked]
	root := b.factorBlock(w, s, t.root, level, r.Names[b.Blocked])
	w.z, w.gain = w.z.Zeros(q), w.gain.Zeros(q)
	for i := range q {
		for k, v := range root.row(i) {
			w.z.Set(k, w.z.At(k).AddProduct(r.Own[b.Blocked].At(i), dd.From(v)))
		}
	}
	leverage := 0.0
	for k := range q {
		regression := w.block.Regression(k)
		residual := w.z.Dot(regression)
		if w.block.Aliased(k) && ldl.Undetermined(residual.Hi, w.block.Reach[k], leverage) {
			w.variance = math.Inf(1)
		}
		share := residual.Mul(w.block.Inverse.At(k))
		leverage += share.Hi * residual.Hi
		for l := range k + 1 {
			w.gain.Set(l, w.gain.At(l).AddProduct(share, regression.At(l)))
		}
	}
	if w.variance += leverage; level < 0 {
		return
	}
	w.sums = w.sums.Zeros(c.span - q)
	for i := range q {
		gain := w.gain.Dot(kernel.Vector{Hi: root.row(i)}).Scale(s.unit)
		w.sums.AddScaled(gain, c.sums(level).Slice(i*c.span+q, (i+1)*c.span))
		w.z.Hi[i] = gain.Hi
	}
	for i, j := range b.all.Common {
		w.x[j] -= w.sums.Hi[i]
	}
	if w.x[b.all.Dim] -= w.sums.Hi[len(b.all.Common)]; int(level) < len(b.links) {
		for _, link := range b.links[level] {
			w.x[link.b] -= w.z.Hi[link.a] * link.value
		}
	}
	for j := 0; b.flat > 0 && j < len(r.Fixed); j++ { // a column that the blocks explain must be left exactly zero
		if math.Abs(w.x[j]) <= ldl.AliasTolerance*math.Abs(r.Fixed[j]) {
			w.x[j] = 0
		}
	}
}

// learn is Kalman's update of the second tier by a row that has passed, whose y has been
// added, and whose own noise has the given variance.
func (t *tiers) learn(w *passage, y int, variance float64) {
	if len(w.second) == 0 {
		return
	}
	gain, total := make([]float64, len(t.cov)), variance+w.variance
	for _, i := range w.second {
		axpy(gain, w.x[y+1+i], t.cov[i])
	}
	for i, g := range gain {
		if g != 0 {
			axpy(t.cov[i], -g/total, gain)
			axpy(t.regressions[i], g/total, w.x[:y+1])
		}
	}
}

// widen gives the second tier a level that has had no rows.
func (t *tiers) widen(prior square, y int) {
	n := len(t.cov)
	for i := range t.cov {
		t.cov[i] = append(t.cov[i], make([]float64, prior.n)...)
	}
	for k := range prior.n {
		t.cov, t.regressions = append(t.cov, slices.Concat(make([]float64, n), prior.row(k))), append(t.regressions, make([]float64, y+1))
	}
}
