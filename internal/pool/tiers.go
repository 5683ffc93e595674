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
	narrow  *narrow  // nil unless the blocks are such

	// The second tier's weights are regressions·(−β, 1), with the covariance cov.
	cov, regressions [][]float64
}

// A passage is a row on its way through the tiers, each of which takes out what its own
// weights explain. The row is left as one for the fixed columns alone, with more noise.
type passage struct {
	x        []float64 // by the numbers of all; y is taken as zero, so that it ends as minus the mean
	variance float64   // what the tiers add, in units of σ²; +Inf if they do not determine the row
	second   []int     // where the row is not zero in the second tier

	block         small
	half, z, gain []dd.Float // ZᵀZΛ as it is stored, Λᵀz, and the gain for the stored sums
	floats        []float64
	sums          kernel.Vector
}

// pass takes a row through the tiers.
func (b *belief) pass(w *passage, s *Summary, t *tiers, r *Row) {
	y := b.all.Dim
	w.x, w.variance = append(append(w.x[:0], r.Fixed...), make([]float64, b.n-y)...), 0
	for _, c := range b.rest {
		b.enterSecond(w, t, c, r.Levels[c], r.Own[c].Hi)
	}
	b.passBlock(w, s, t, r)
	w.passSecond(t, y)
}

// enterSecond gives the row a level of the second tier. One that the tier lacks brings its prior.
func (b *belief) enterSecond(w *passage, t *tiers, c int, level int32, z []float64) {
	for k, v := range z {
		if at := int(level)*len(z) + k; at >= 0 && at < len(b.all.Own[c]) {
			w.x[b.all.Own[c][at]] += v
		} else {
			w.variance += v * dot(t.priors[c].row(k), z)
		}
	}
}

// passSecond takes out what the second tier explains.
func (w *passage) passSecond(t *tiers, y int) {
	w.second = w.second[:0]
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

// loadBlock sets half for a level, which may be -1. It returns the level's Λ and its record.
func (b *belief) loadBlock(w *passage, s *Summary, t *tiers, level int32, name string) (root square, record []float64) {
	c, q, root := &s.Categories[b.Blocked], t.root.n, t.root
	for k := range b.flat {
		if b.lacks(name, k) {
			root = root.clone()
			root.row(b.order[k])[k] = 0
		}
	}
	if w.half = zeros(w.half, q*q); level >= 0 {
		record = c.record(level)
	}
	for i := 0; level >= 0 && i < q; i++ {
		for j := range q {
			sum := c.sum(record, i*c.span+j)
			for k, v := range root.row(j) {
				w.half[i*q+k] = w.half[i*q+k].AddProduct(sum, dd.From(v))
			}
		}
	}
	return root, record
}

// passBlock takes out gain·Zᵀ[X y], where gain = (ZᵀZ + Σ⁻¹)⁻¹z = Λ(ΛᵀZᵀZΛ + I)⁻¹Λᵀz.
func (b *belief) passBlock(w *passage, s *Summary, t *tiers, r *Row) {
	c, q, level := &s.Categories[b.Blocked], t.root.n, r.Levels[b.Blocked]
	var record []float64
	if w.gain = slices.Grow(w.gain[:0], q)[:q]; level >= 0 {
		record = c.record(level)
	}
	switch z := &r.Own[b.Blocked]; {
	case t.narrow != nil:
		t.narrow.pass(w, &b.all, record, z.Hi, s.unit)
	case b.flat > 0:
		root, _ := b.loadBlock(w, s, t, level, r.Names[b.Blocked])
		w.gainOfFlat(root, z, s.unit, b.flat)
		w.takeOut(&b.all, c, record)
	default:
		w.gainOfPooled(t.root, c, record, z.Hi, s.unit)
		w.takeOut(&b.all, c, record)
	}
	if level < 0 {
		return
	}
	if int(level) < len(b.links) {
		for _, link := range b.links[level] {
			w.x[link.b] -= w.gain[link.a].Hi * link.value
		}
	}
	for j := 0; b.flat > 0 && j < len(r.Fixed); j++ { // a column that the blocks explain must be left exactly zero
		if math.Abs(w.x[j]) <= ldl.AliasTolerance*math.Abs(r.Fixed[j]) {
			w.x[j] = 0
		}
	}
}

// takeOut subtracts the gain's product with a level's sums, unless its record is nil.
func (w *passage) takeOut(all *Places, c *Category, record []float64) {
	if record == nil {
		return
	}
	q := c.Width
	w.sums = w.sums.Zeros(c.span - q)
	for i, gain := range w.gain {
		w.sums.AddScaled(gain, kernel.Vector{Hi: record[2+i*c.span:][q:c.span], Lo: record[2+(q+i)*c.span:][q:c.span]})
	}
	for i, j := range all.Common {
		w.x[j] -= w.sums.Hi[i]
	}
	w.x[all.Dim] -= w.sums.Hi[len(all.Common)]
}

// gainOfPooled sets the gain of a block without flat columns, whose record may be nil, and adds to the
// variance. The prior keeps such a block far from singular, so float64 will do past ZᵀZΛ.
func (w *passage) gainOfPooled(root square, c *Category, record, z []float64, unit float64) {
	q := root.n
	w.floats = append(w.floats[:0], make([]float64, q*q+q)...)
	a, x := w.floats[:q*q], w.floats[q*q:][:q] // ΛᵀZᵀZΛ and Λᵀz
	for i, zi := range z {
		λ := root.a[i*q:][:q]
		shortAxpy(x, zi, λ)
		if record == nil {
			continue
		}
		hi, lo := record[2+i*c.span:][:q], record[2+(q+i)*c.span:][:q]
		for l := range λ {
			var sum dd.Float
			for j, v := range hi {
				p := dd.Product(v, root.a[j*q+l])
				sum = piled(sum, p.Hi, p.Lo+lo[j]*root.a[j*q+l])
			}
			shortAxpy(a[l*q:], unit*(sum.Hi+sum.Lo), λ[:l+1])
		}
	}
	for k := range x { // LDLᵀ, with L below the diagonal
		inverse := 1.0
		if pivot := a[k*q+k]; pivot > 0 {
			inverse /= 1 + pivot
		}
		for j := q - 1; j > k; j-- {
			u := a[j*q+k] * inverse
			for l := k + 1; l <= j; l++ {
				a[j*q+l] -= u * a[l*q+k]
			}
			a[j*q+k], x[j] = u, x[j]-u*x[k]
		}
		w.variance, x[k] = w.variance+x[k]*x[k]*inverse, x[k]*inverse
	}
	for k := q - 1; k > 0; k-- {
		shortAxpy(x, -x[k], a[k*q:][:k])
	}
	for i := range w.gain {
		w.gain[i] = dd.From(shortDot(root.a[i*q:], x) * unit)
	}
}

// factorBlock factors ΛᵀZᵀZΛ + I for the block that is loaded. Its first columns are flat: they get no I, and may be aliased.
func (w *passage) factorBlock(root square, unit float64, flat int) {
	q, f := root.n, &w.block
	f.reset(q)
	for k := flat; k < q; k++ {
		f.upper[k*q+k].Hi = 1
	}
	for i := range q {
		for k, v := range root.row(i) {
			addScaled(f.upper[k*q+k:], dd.Product(v, unit), w.half[i*q+k:(i+1)*q])
		}
	}
	f.eliminate()
}

// gainOfFlat is gainOfPooled for a block with flat columns.
func (w *passage) gainOfFlat(root square, z *kernel.Vector, unit float64, flat int) {
	q, f := root.n, &w.block
	w.factorBlock(root, unit, flat)
	w.z, w.gain = zeros(w.z, q), zeros(w.gain, q)
	for i := range q {
		for k, v := range root.row(i) {
			w.z[k] = w.z[k].AddProduct(z.At(i), dd.From(v))
		}
	}
	f.orthogonalise(w.z, 1)
	leverage := 0.0
	for k, residual := range w.z {
		if f.aliased(k) && ldl.Undetermined(residual.Hi, f.reach(k), leverage) {
			w.variance = math.Inf(1)
		}
		w.z[k] = residual.Mul(f.inverse[k])
		addScaled(w.z, w.z[k], f.lower[k*q:][:k])
		leverage += w.z[k].Hi * residual.Hi
	}
	w.variance += leverage
	for i := range q {
		for k, v := range root.row(i) {
			w.gain[i] = w.gain[i].AddProduct(w.z[k], dd.Product(v, unit))
		}
	}
}

// learn is Kalman's update of the second tier by a row that has passed, given its response and
// the variance of its own noise.
func (t *tiers) learn(w *passage, y int, response, variance float64) {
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
			t.regressions[i][y] += g / total * response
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
