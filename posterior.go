package blr

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/blr-go/blr/internal/dd"
	"github.com/blr-go/blr/internal/kernel"
	"github.com/blr-go/blr/internal/ldl"
)

// Posterior is the belief about the weights after some rows: a multivariate Student-t, or a
// normal if the noise is known. It is immutable, and safe to share between goroutines.
//
// A column is aliased when neither the rows nor the prior tell it from a combination of the
// earlier ones. Its weight is taken as zero, and whatever depends on that choice is unbounded.
type Posterior struct {
	dim, rank   int
	conjugate   *conjugate
	factor      ldl.Factor
	order       []int // the factor's columns, if they are not in their own order
	mean        kernel.Vector
	spread      []float64 // the diagonal of C, the covariance in units of the noise; +Inf if aliased
	noise       noise
	weightNoise noise // noise, as it bears on the weights alone
	residualSS  float64
	logEvidence float64

	// Predictions need all of C, which costs as much again as the factor.
	once       sync.Once
	covariance kernel.Vector // C, row-major
	aliased    []int         // the aliased columns that are not all zero; if there are any, order is nil
	empty      []bool        // for each column, whether it is all zero and flat
}

// Posterior returns the belief about the weights, in O(dim³). It works with too few rows, and
// with none; the error is for a faulty prior, or a y too small to square. A nil prior is Flat{}.
func (s *Stats) Posterior(prior Prior) (*Posterior, error) {
	p := new(Posterior)
	if err := s.PosteriorTo(p, prior); err != nil {
		return nil, err
	}
	return p, nil
}

// PosteriorTo is Posterior in the memory of dst, for solving many small summaries in turn. Dst may be
// zero, and nobody else may be using it.
func (s *Stats) PosteriorTo(dst *Posterior, prior Prior) error {
	c, err := resolvePrior(prior, s)
	if err != nil {
		return err
	}
	if !c.noiseGiven() && s.responseUnderflowed() {
		return errors.New("every y is below about 1e-150, which is too small to learn the noise from; use smaller units")
	}
	dst.solve(c, s)
	return nil
}

func (p *Posterior) solve(c *conjugate, s *Stats) {
	*p = Posterior{dim: s.dim, conjugate: c, factor: p.factor, mean: p.mean.Zeros(s.dim), spread: slices.Grow(p.spread[:0], s.dim)[:s.dim]}
	f := &p.factor
	c.combine(f, s)
	p.order = f.EliminateSparseFirst()
	p.rank = f.Rank(s.dim)
	for k, spread := range f.Spread(s.dim) {
		if f.Aliased(k) {
			spread = math.Inf(1)
		}
		p.spread[p.column(k)] = spread
		p.mean.Set(p.column(k), dd.Float{}.Sub(f.Regression(s.dim).At(k)))
	}
	p.residualSS = f.Pivot(s.dim)
	p.noise = c.noise(p.residualSS, s.count.Hi, s.countSquares.Hi, p.rank-c.proper())
	p.weightNoise = c.forWeights(p.noise)
	if c.proper() > 0 {
		p.residualSS = s.residualSS(p.mean)
	}
	p.logEvidence = c.evidence(f, s)
}

// column returns the column that is the factor's kth.
func (p *Posterior) column(k int) int {
	if p.order == nil {
		return k
	}
	return p.order[k]
}

// Dim returns the number of weights.
func (p *Posterior) Dim() int { return p.dim }

// Rank returns the number of columns that are not aliased.
func (p *Posterior) Rank() int { return p.rank }

// DF returns the noise's degrees of freedom: +Inf if it is known, and 0 while it is undetermined.
// They are the weights' too, except that under [Normal] with few rows each Coef may have more.
func (p *Posterior) DF() float64 { return p.noise.df }

// NoiseSD returns the noise as given or learned, or NaN while there are too few rows to learn it.
func (p *Posterior) NoiseSD() float64 {
	if !p.noise.determined() || p.conjugate.noiseUnknown {
		return math.NaN()
	}
	return math.Sqrt(p.noise.variance)
}

// ResidualSS returns the rows' weighted sum of squared residuals at the mean.
func (p *Posterior) ResidualSS() float64 { return p.residualSS }

// LogEvidence returns the log of the density that the prior gave to the responses. It is NaN if
// every weight is flat, or the flat ones are undetermined. With some flat weights, or the prior
// 1/σ on the noise, it compares only with the evidence of models that share those.
func (p *Posterior) LogEvidence() float64 { return p.logEvidence }

// Mean returns the weights' mean.
func (p *Posterior) Mean() []float64 { return slices.Clone(p.mean.Hi) }

// Coef returns the belief about weight j. It is unbounded for an aliased column, and for the
// others it is that of the model without the aliased columns, as in R. [Posterior.Linear] makes no
// such choice.
func (p *Posterior) Coef(j int) Dist { return p.weightNoise.dist(p.mean.Hi[j], p.spread[j]) }

// Cov returns the row-major matrix whose diagonal holds each Coef's squared Scale, like R's vcov.
// It is the weights' covariance if the noise is known; otherwise that is DF/(DF−2) times as large,
// with the DF of any Coef.
// An unbounded weight has +Inf on the diagonal, and zeros in the rest of its row and column.
func (p *Posterior) Cov() []float64 {
	p.once.Do(p.invert)
	cov := make([]float64, p.dim*p.dim)
	if p.noise.determined() {
		kernel.Axpy(cov, p.weightNoise.variance, p.covariance.Hi)
	}
	for j := range p.dim {
		if !finite(p.spread[j]) || !p.noise.determined() {
			cov[j*p.dim+j] = math.Inf(1)
		}
	}
	return cov
}

// invert computes what predictions need.
func (p *Posterior) invert() {
	f, dim := &p.factor, p.dim
	inverse := f.Invert(dim)
	p.covariance, p.empty = kernel.NewVector(dim*dim), make([]bool, dim)
	for k := range dim {
		i := p.column(k)
		for l := range k + 1 {
			j, c := p.column(l), inverse.At(l, k)
			p.covariance.Set(i*dim+j, c)
			p.covariance.Set(j*dim+i, c)
		}
		if p.empty[i] = f.Norm[k] == 0; f.Aliased(k) && !p.empty[i] {
			p.aliased = append(p.aliased, k)
		}
	}
}

// An Alias is a column that is a combination of earlier ones in every row so far.
type Alias struct {
	Column    int
	DependsOn []int // empty for a column of zeros
}

// Aliased returns the aliased columns, in order.
func (p *Posterior) Aliased() []Alias {
	if p.rank == p.dim {
		return nil
	}
	var aliases []Alias
	f := &p.factor
	spread := make([]float64, p.dim) // as p.spread, of the columns before k alone
	for k := range p.dim {
		if !f.Aliased(k) {
			f.AddSpread(spread, k)
			continue
		}
		alias := Alias{Column: p.column(k)}
		for j, t := range f.Regression(k).Hi[:k] {
			// Column k depends on j if leaving j out would end its being aliased.
			if ldl.Undetermined(t, f.Reach[k], spread[j]) {
				alias.DependsOn = append(alias.DependsOn, j)
			}
		}
		aliases = append(aliases, alias)
	}
	return aliases
}

// LogProb returns the log density at the given weights, or NaN if any weight is unbounded.
func (p *Posterior) LogProb(weights []float64) float64 {
	mustHave("weights", len(weights), p.dim)
	if p.rank < p.dim || !p.noise.determined() {
		return math.NaN()
	}
	offset := kernel.NewVector(p.dim)
	for k := range p.dim {
		j := p.column(k)
		offset.Set(k, dd.From(weights[j]).Sub(p.mean.At(j)))
	}
	distance := 0.0
	for k := range p.dim {
		z := p.factor.Upper.Row(k).Dot(offset.Slice(k, p.dim)).Hi
		distance += z * p.factor.Inverse.Hi[k] * z / p.weightNoise.variance
	}
	dim, df := float64(p.dim), p.weightNoise.df
	sum := (p.factor.LogDet(p.dim) - dim*(logTwoPi+math.Log(p.weightNoise.variance))) / 2
	if math.IsInf(df, 1) {
		return sum - distance/2
	}
	return sum + logGammaRatio(df/2, dim/2) - (df+dim)/2*math.Log1p(distance/df)
}

// logGammaRatio returns log(Γ(a+h) / (Γ(a)·aʰ)), which tends to zero as a grows.
func logGammaRatio(a, h float64) float64 {
	if a > 1e4 { // the log gammas would cancel; here the next term of Stirling's series is below 1e-14
		return (a+h-0.5)*math.Log1p(h/a) - h - h/(12*a*(a+h))
	}
	above, _ := math.Lgamma(a + h)
	below, _ := math.Lgamma(a)
	return above - below - h*math.Log(a)
}

var errNoiseUndetermined = errors.New("there are too few rows to learn the noise; add rows, or give the noise sd")

// Prior returns the posterior as a prior for further rows: a [Normal] if the noise is known,
// and otherwise a [NormalInverseGamma]. It fails if any weight is unbounded.
//
// The result is rounded to float64. To carry on with every digit, add to the [Stats] instead.
func (p *Posterior) Prior() (Prior, error) {
	switch {
	case p.rank < p.dim:
		return nil, fmt.Errorf("column %d is aliased, so the posterior is not a proper distribution", p.Aliased()[0].Column)
	case math.IsNaN(p.NoiseSD()):
		return nil, errNoiseUndetermined
	case math.IsInf(p.noise.df, 1):
		return Normal{Mean: p.Mean(), Cov: p.Cov(), NoiseSD: p.NoiseSD()}, nil
	}
	p.once.Do(p.invert)
	shape := p.noise.df / 2
	return NormalInverseGamma{Mean: p.Mean(), Cov: slices.Clone(p.covariance.Hi), Shape: shape, Scale: shape * p.noise.variance}, nil
}
