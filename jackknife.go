package blr

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/blr-go/blr/internal/kernel"
)

// A Fold is the summary of some of a posterior's rows, such as one user's or one month's.
type Fold struct {
	Stats *Stats

	// Columns gives the posterior's column for each of those of Stats, or −1 for one that it
	// lacks. Nil means that the two have the same columns.
	Columns []int
}

// A Jackknife is a belief about the weights that needs only the folds to be independent of one
// another. Within one, rows may depend on each other, and their noise may differ.
//
// It is centred on the posterior's mean b. With K folds, and bₖ the mean without fold k, its
// covariance is (K−1)/K · Σ (bₖ − b)(bₖ − b)ᵀ, plus what the prior leaves open. It is immutable.
type Jackknife struct {
	whitening
	folds    []leftOut
	prior    []float64 // the imagined rows, whitened
	df, rmse float64
	roots    func() [][]float64
}

// Jackknife leaves out each fold in turn. Together they must hold each of the posterior's rows
// once. A prior's learned scales stay as all rows have set them. A fold costs O(dim³), or less if it
// has few rows or few columns.
func (p *Posterior) Jackknife(folds []Fold) *Jackknife {
	j := &Jackknife{whitening: newWhitening(p)}
	j.roots = sync.OnceValue(j.findRoots)
	folds = slices.DeleteFunc(slices.Clone(folds), func(f Fold) bool { return !(f.Stats.Count() > 0) })
	j.folds = j.leaveOutEach(folds)
	var rows, rowSquares, squares float64
	for i, fold := range folds {
		n := fold.Stats.Count()
		rows, rowSquares, squares = rows+n, rowSquares+n*n, squares+j.folds[i].squares
	}
	if j.df, j.rmse = effectiveDF(rows, rowSquares), math.Sqrt(squares/rows); len(j.folds) < 2 {
		j.rmse = math.NaN()
	}
	if p.conjugate.proper() > 0 {
		imagined := NewStats(p.dim)
		p.conjugate.addTo(&imagined.cross)
		var work foldWork
		work.whiten(&j.whitening, Fold{Stats: imagined})
		j.prior = work.rows
	}
	return j
}

// Widened returns the jackknife with each bₖ − b so many times as large. It is for rows that stand
// in for others, whose own fit would move further.
func (j *Jackknife) Widened(times float64) *Jackknife {
	wide := *j
	wide.folds, wide.roots = slices.Clone(j.folds), sync.OnceValue(wide.findRoots)
	for i := range wide.folds {
		wide.folds[i].shift = make([]float64, j.p.dim)
		kernel.Axpy(wide.folds[i].shift, times, j.folds[i].shift)
	}
	return &wide
}

// effectiveDF is Satterthwaite's degrees of freedom for a sum of squared deviations whose expected
// sizes have this sum and sum of squares: K − 1 if all K are alike, and fewer if some dominate.
func effectiveDF(sum, squares float64) float64 { return max(1, sum*sum/squares-1) }

// RMSE returns the root of the mean weighted squared error of each row, as the other folds predict
// it. Whatever they cannot determine keeps its estimate from all rows.
func (j *Jackknife) RMSE() float64 { return j.rmse }

// Coef returns the belief about weight k. Its degrees of freedom are those of the folds that bear on
// it, and it is unbounded if there is a fold without which the weight has no estimate.
func (j *Jackknife) Coef(k int) Dist {
	d, _ := j.Judge(k)
	return d
}

// An Excess says how far the folds disagree about a weight, over how far the model expects them to.
// If the model holds, Ratio is about chi-squared with DF degrees of freedom, divided by DF.
type Excess struct{ Ratio, DF float64 }

// Judge returns Coef(k), and its excess. The Ratio is NaN if the folds have nothing to say.
func (j *Jackknife) Judge(k int) (Dist, Excess) { return j.belief(j.p.Coef(k), j.ofColumn(k)) }

// Linear is Coef for x·weights, in O(folds · dim²).
func (j *Jackknife) Linear(x []float64) Dist {
	d, _ := j.belief(j.p.Linear(x), j.of(x))
	return d
}

// belief replaces the spread of the posterior's belief d about the whitened combination w.
func (j *Jackknife) belief(d Dist, w []float64) (Dist, Excess) {
	nothing, norm := Excess{Ratio: math.NaN()}, normalise(w) // so that no units can overflow a square
	if !d.Bounded() || norm == 0 {
		return d, nothing
	}
	if len(j.folds) < 2 || j.restsOnOneFold(w) {
		return Dist{Loc: d.Loc, Scale: math.Inf(1), DF: d.DF}, nothing
	}
	var seen, expected, expectedSquares float64
	for i := range j.folds {
		shift, v := kernel.Dot(j.folds[i].shift, w), sumOfSquares(j.folds[i].loss, w)
		seen, expected, expectedSquares = seen+shift*shift, expected+v, expectedSquares+v*v
	}
	if expectedSquares == 0 { // only the prior bears on it
		return d, nothing
	}
	noise := j.p.weightNoise.variance
	excess := Excess{seen / (noise * expected), effectiveDF(expected, expectedSquares)}
	if j.p.factor.Aliased(j.p.dim) { // the fit is exact, and both are rounding
		excess.Ratio = math.NaN()
	}
	fromRows, fromPrior, df := j.share()*seen, noise*sumOfSquares(j.prior, w), excess.DF
	if fromPrior > 0 {
		share := fromRows / (fromRows + fromPrior)
		df = 1 / (share*share/df + (1-share)*(1-share)/d.DF)
	}
	return Dist{Loc: d.Loc, Scale: norm * math.Sqrt(fromRows+fromPrior), DF: df}, excess
}

// share is (K−1)/K.
func (j *Jackknife) share() float64 { return 1 - 1/float64(len(j.folds)) }

// restsOnOneFold reports whether the unit vector w reaches into what only one fold determines.
func (j *Jackknife) restsOnOneFold(w []float64) bool {
	const rounding = 1e-14 // of a squared cosine
	return slices.ContainsFunc(j.folds, func(f leftOut) bool { return sumOfSquares(f.alone, w) > rounding })
}

// sumOfSquares returns Σ (row·w)² over the rows of a matrix.
func sumOfSquares(rows, w []float64) (sum float64) {
	for ; len(rows) > 0; rows = rows[len(w):] {
		dot := kernel.Dot(rows, w)
		sum += dot * dot
	}
	return sum
}

// findRoots returns, for each weight, a vector whose dot product with another's is their covariance.
// It is nil for a weight that is unbounded.
func (j *Jackknife) findRoots() [][]float64 {
	roots := make([][]float64, j.p.dim)
	for k := range roots {
		w := j.ofColumn(k)
		norm := normalise(w)
		if !j.p.Coef(k).Bounded() || len(j.folds) < 2 || j.restsOnOneFold(w) {
			continue
		}
		for i := range j.folds {
			roots[k] = append(roots[k], norm*math.Sqrt(j.share())*kernel.Dot(j.folds[i].shift, w))
		}
		for row := range slices.Chunk(j.prior, len(w)) {
			roots[k] = append(roots[k], norm*math.Sqrt(j.p.weightNoise.variance)*kernel.Dot(row, w))
		}
	}
	return roots
}

// Cov is as [Posterior.Cov].
func (j *Jackknife) Cov() []float64 {
	roots := j.roots()
	dim := len(roots)
	cov := make([]float64, dim*dim)
	for k, a := range roots {
		if a == nil {
			cov[k*dim+k] = math.Inf(1)
			continue
		}
		for l, b := range roots[:k+1] {
			if b != nil {
				cov[k*dim+l] = kernel.Dot(a, b)
				cov[l*dim+k] = cov[k*dim+l]
			}
		}
	}
	return cov
}

// Sample is as [Posterior.Sample], from one Student-t with the degrees of freedom of the folds'
// sizes. It fails if a weight that is not aliased is unbounded.
func (j *Jackknife) Sample(dst []float64, rng *rand.Rand) ([]float64, error) {
	if !j.p.weightNoise.determined() {
		return nil, errNoiseUndetermined
	} else if len(j.folds) < 2 {
		return nil, errors.New("a jackknife needs two folds or more")
	}
	if len(dst) == 0 {
		dst = slices.Grow(dst, j.p.dim)[:j.p.dim]
	}
	mustHave("dst", len(dst), j.p.dim)
	z, _ := noise{1, j.df}.drawSphere(nil, len(j.folds)+len(j.prior)/max(1, j.p.dim), rng) // that noise is determined
	for k, root := range j.roots() {
		if root == nil && finite(j.p.spread[k]) {
			return nil, fmt.Errorf("weight %d rests on one fold, and is unbounded", k)
		}
		dst[k] = j.p.mean.Hi[k] + kernel.Dot(z, root)
	}
	return dst, nil
}
