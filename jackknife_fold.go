package blr

import (
	"math"
	"runtime"
	"slices"
	"sync"

	"github.com/blr-go/blr/internal/dd"
	"github.com/blr-go/blr/internal/kernel"
	"github.com/blr-go/blr/internal/ldl"
)

// A whitening maps a row x to D^(−½)Tx, by a posterior's factor. In those coordinates all rows
// and the prior together have the identity for their cross-products. The mapping takes
// double-double, and what follows is well conditioned in float64, whatever the columns' origins.
type whitening struct {
	p       *Posterior
	place   []int      // of each column in the factor
	columns ldl.Matrix // row l is column l of T, from the diagonal down
	scale   []float64  // D^(−½), and zero for an aliased column
}

func newWhitening(p *Posterior) whitening {
	w := whitening{p: p, place: make([]int, p.dim), scale: make([]float64, p.dim)}
	w.columns.Reset(p.dim)
	for k := range p.dim {
		w.place[p.column(k)], w.scale[k] = k, math.Sqrt(p.factor.Inverse.Hi[k])
		for l := range k + 1 {
			w.columns.Set(l, k, p.factor.Regression(k).At(l))
		}
	}
	return w
}

// add adds to Tx the share of one value of x, which is in the factor's column l.
func (w *whitening) add(sum kernel.Vector, l int, value dd.Float) {
	if value.Hi != 0 {
		sum.Slice(l, w.p.dim).AddScaled(value, w.columns.Row(l))
	}
}

// of returns x whitened.
func (w *whitening) of(x []float64) []float64 {
	sum, white := kernel.NewVector(len(x)), make([]float64, len(x))
	for j, v := range x {
		w.add(sum, w.place[j], dd.From(v))
	}
	kernel.MulAdd(white, w.scale, sum.Hi)
	return white
}

// ofColumn is of, for the row that picks one weight.
func (w *whitening) ofColumn(j int) []float64 {
	l, white := w.place[j], make([]float64, w.p.dim)
	kernel.MulAdd(white[l:], w.scale[l:], w.columns.Row(l).Hi)
	return white
}

// A leftOut is what becomes of the fit without one fold. Its vectors are whitened, and its
// matrices are row-major.
type leftOut struct {
	shift   []float64 // the mean with the fold, less the mean without
	loss    []float64 // U, where UᵀU is the covariance that the shift has under the model, over σ²
	alone   []float64 // orthonormal: the directions that the other folds leave undetermined
	squares float64   // of the fold's errors, as the others predict it
}

// leaveOutEach shares the folds among the cores, if they are enough work.
func (w *whitening) leaveOutEach(folds []Fold) []leftOut {
	const leastShare = 1 << 13 // of folds × dim²: about half a millisecond, which repays a goroutine
	for _, fold := range folds {
		if fold.Columns == nil {
			mustHave("a fold", fold.Stats.dim, w.p.dim)
		} else {
			mustHave("Columns", len(fold.Columns), fold.Stats.dim)
		}
	}
	outs := make([]leftOut, len(folds))
	cores := max(1, min(runtime.GOMAXPROCS(0), len(folds), int(int64(len(folds))*int64(w.p.dim*w.p.dim)/leastShare)))
	share := func(first int) {
		var work foldWork
		for i := first; i < len(folds); i += cores {
			outs[i] = work.leaveOut(w, folds[i])
		}
	}
	var others sync.WaitGroup
	for first := 1; first < cores; first++ {
		others.Go(func() { share(first) })
	}
	share(0)
	others.Wait()
	return outs
}

// foldWork is memory that one fold after another uses.
type foldWork struct {
	factor ldl.Factor
	sum    kernel.Vector
	system []float64

	// A fold's sums are those of at most dim stand-in rows, and of a rest that no weights can fit.
	rows, residuals []float64 // F, which is whitened, and e
	rest            float64
}

// whiten finds a fold's stand-in rows, which are those of its own triangular factor.
func (t *foldWork) whiten(w *whitening, fold Fold) {
	s, dim, f := fold.Stats, w.p.dim, &t.factor
	column := func(j int) int { return j }
	if fold.Columns != nil {
		column = func(j int) int { return fold.Columns[j] }
	}
	var used []int
	for j := range s.dim {
		if column(j) >= 0 && s.cross.At(j, j).Hi > 0 {
			used = append(used, j)
		}
	}
	slices.SortFunc(used, func(a, b int) int { return w.place[column(a)] - w.place[column(b)] })
	f.Upper.SelectFrom(&s.cross, append(used, s.dim))
	f.Eliminate()
	t.rows, t.residuals, t.rest = t.rows[:0], t.residuals[:0], f.Pivot(len(used))
	for i := range used {
		if f.Aliased(i) {
			continue
		}
		t.sum = t.sum.Zeros(dim)
		row, scale := f.Upper.Row(i), math.Sqrt(f.Inverse.Hi[i])
		residual := row.At(len(used) - i)
		for k, j := range used[i:] {
			w.add(t.sum, w.place[column(j)], row.At(k))
			residual = residual.AddProduct(row.At(k), w.p.mean.At(column(j)).Neg())
		}
		for k, v := range t.sum.Hi {
			t.rows = append(t.rows, v*scale*w.scale[k])
		}
		t.residuals = append(t.residuals, residual.Hi*scale)
	}
}

// leaveOut takes a fold out of the fit. The shift is Fᵀ(I − FFᵀ)⁻¹e, so with LLᵀ = I − FFᵀ it
// eliminates [I − FFᵀ, F, e] to [Lᵀ, U, L⁻¹e]. A pivot of zero is a direction that only this fold has.
func (t *foldWork) leaveOut(w *whitening, fold Fold) leftOut {
	const leastPivot = 1e-10 // far above the rounding of I − FFᵀ
	t.whiten(w, fold)
	dim, n := w.p.dim, len(t.residuals)
	width := n + dim + 1
	t.system = slices.Grow(t.system[:0], n*width)[:n*width]
	standIn := func(i int) []float64 { return t.rows[i*dim:][:dim] }
	for i := range n {
		row := t.system[i*width:][:width]
		for l := i; l < n; l++ {
			row[l] = -kernel.Dot(standIn(i), standIn(l))
		}
		row[i]++
		row[n+copy(row[n:], standIn(i))] = t.residuals[i]
	}
	out := leftOut{shift: make([]float64, dim), loss: make([]float64, 0, n*dim), squares: t.rest}
	for i := range n {
		row := t.system[i*width:][:width]
		u := row[n : n+dim]
		if row[i] < leastPivot {
			project(u, out.alone)
			normalise(u)
			out.alone = append(out.alone, u...)
			continue
		}
		divide(row[i:], math.Sqrt(row[i]))
		for l := i + 1; l < n; l++ {
			kernel.Axpy(t.system[l*width+l:], -row[l], row[l:])
		}
		kernel.Axpy(out.shift, row[n+dim], u)
		out.loss = append(out.loss, u...)
	}
	project(out.shift, out.alone)
	for i, residual := range t.residuals {
		residual += kernel.Dot(standIn(i), out.shift)
		out.squares += residual * residual
	}
	return out
}

// project takes out of v its parts along orthonormal rows.
func project(v, rows []float64) {
	for ; len(rows) > 0; rows = rows[len(v):] {
		kernel.Axpy(v, -kernel.Dot(rows, v), rows[:len(v)])
	}
}

// normalise gives v the length 1, unless it is zero, and returns the length that it had.
func normalise(v []float64) float64 {
	norm := math.Sqrt(kernel.Dot(v, v))
	if norm > 0 {
		divide(v, norm)
	}
	return norm
}

func divide(v []float64, by float64) {
	for i, factor := 0, 1/by; i < len(v); i++ {
		v[i] *= factor
	}
}
