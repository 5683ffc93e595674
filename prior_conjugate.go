package blr

import (
	"math"

	"github.com/blr-go/blr/internal/dd"
	"github.com/blr-go/blr/internal/kernel"
	"github.com/blr-go/blr/internal/ldl"
	"github.com/blr-go/blr/internal/shrink"
	"github.com/blr-go/blr/internal/student"
)

// conjugate is the form to which every prior resolves: a normal belief about the weights whose
// spread is in units of the noise σ, and a belief about σ.
//
// The first acts as one imagined row for each axis a: x = a and y = a·mean, with the axis's
// precision as its weight. So the posterior is the least-squares fit of the summary plus those rows.
type conjugate struct {
	precision []float64 // σ² over the prior variance along each axis; 0 is flat, and nil all flat
	mean      []float64 // nil is zeros
	axes      []float64 // row-major, with determinant ±1; nil is the weights themselves

	// The noise is as pinned, if that is set. Otherwise σ² is inverse-gamma, and a shape and
	// scale of zero give the prior 1/σ.
	pinned       *noise
	shape, scale float64
	// noiseUnknown says that pinned only sets the units of the precision, as nothing is known of
	// the noise yet. The weights are then bounded, but a new observation is not.
	noiseUnknown bool

	// A learned conjugate was fitted to one summary, to stand for a prior that is not conjugate.
	// It brings its own evidence, and a Model resolves the prior again as rows arrive.
	learned     bool
	logEvidence float64
	// weightDF, if not zero, gives the weights lighter tails than the pinned noise has.
	weightDF float64
}

// noise is what turns a leverage into a Student-t. While it is undetermined, variance is +Inf.
type noise struct{ variance, df float64 }

// dist returns the distribution whose squared scale is spread times the variance.
func (n noise) dist(loc, spread float64) Dist {
	scale := math.Sqrt(n.variance * spread)
	if !(scale <= math.MaxFloat64) { // the product overflowed, or is 0·∞
		if scale = math.Sqrt(n.variance) * math.Sqrt(spread); math.IsNaN(scale) {
			scale = math.Inf(1)
		}
	}
	return Dist{Loc: loc, Scale: scale, DF: n.df}
}

// observation returns the belief about a new response, whose own noise is own times the variance.
func (n noise) observation(mean, leverage, own float64) Dist {
	// A row this far beyond the others, in noise sds squared, rests on a column that forgetting has
	// all but erased. The test for rank likewise takes 12 digits for none.
	const mostLeverage = 1e24
	if leverage > mostLeverage*own && own > 0 {
		leverage = math.Inf(1)
	}
	return n.dist(mean, leverage+own)
}

// withDF returns the Student-t with other degrees of freedom and the same 95% intervals.
func (n noise) withDF(df float64) noise {
	ratio := student.Central(shrink.MatchedLevel, n.df) / student.Central(shrink.MatchedLevel, df)
	return noise{n.variance * ratio * ratio, df}
}

// forWeights returns what stands for the noise in beliefs about the weights alone.
func (c *conjugate) forWeights(n noise) noise {
	if c.weightDF == 0 {
		return n
	}
	return n.withDF(c.weightDF)
}

// predictive returns the belief about a row with the given mean, leverage and precision weight.
// Its tails lie between the noise's and the weights', by the share of its variance that each brings;
// 1/√df is what is averaged.
func (c *conjugate) predictive(n noise, mean, leverage, w float64) Dist {
	own := c.rowVariance(w)
	if c.weightDF != 0 && leverage > 0 && finite(leverage) {
		share := leverage / (leverage + own)
		root := (1-share)/math.Sqrt(n.df) + share/math.Sqrt(c.weightDF)
		n = n.withDF(1 / (root * root))
	}
	return n.observation(mean, leverage, own)
}

func (n noise) determined() bool { return !math.IsInf(n.variance, 1) }

// noise returns the belief about the noise after a fit. Squares is its sum of squares, imagined
// rows included, and spent is its rank less the number of proper axes.
//
// Each spent degree of freedom costs the rows' typical discount, Σλ²/Σλ, not a whole row.
func (c *conjugate) noise(squares, count, countSquares float64, spent int) noise {
	if c.pinned != nil {
		return *c.pinned
	}
	df := 2*c.shape + count
	if countSquares == count {
		df -= float64(spent)
	} else {
		df -= float64(spent) * (countSquares / count)
	}
	if !(df > 1e-9*count) { // less than that is the rounding of a count that equals the rank
		return noise{variance: math.Inf(1)}
	}
	return noise{variance: (2*c.scale + squares) / df, df: df}
}

// noiseGiven reports whether the prior is conjugate and states the noise outright.
func (c *conjugate) noiseGiven() bool { return c.pinned != nil && !c.learned && !c.noiseUnknown }

// rowVariance returns the variance, in units of the noise, of a row with precision weight w.
// An infinite w asks about the mean, which has none even while the noise is unknown.
func (c *conjugate) rowVariance(w float64) float64 {
	if w > 0 && (!c.noiseUnknown || w > math.MaxFloat64) {
		return 1 / w
	}
	return math.Inf(1)
}

// proper returns the number of axes that are not flat.
func (c *conjugate) proper() (n int) {
	for _, p := range c.precision {
		if p != 0 {
			n++
		}
	}
	return n
}

// axis returns the imagined row j, given that axes is not nil.
func (c *conjugate) axis(j int) (x []float64, y dd.Float) {
	dim := len(c.precision)
	x = c.axes[j*dim:][:dim]
	return x, kernel.Vector{Hi: x}.Dot(kernel.Vector{Hi: c.mean})
}

func (c *conjugate) meanOf(j int) float64 {
	if c.mean == nil {
		return 0
	}
	return c.mean[j]
}

// addTo adds the imagined rows to the cross-products of [X y].
func (c *conjugate) addTo(t *ldl.Matrix) {
	dim := t.N - 1
	for j, p := range c.precision {
		switch {
		case p == 0:
		case c.axes != nil:
			x, y := c.axis(j)
			t.AddOuter(x, y, p)
		default:
			py := dd.Product(p, c.meanOf(j))
			t.Add(j, j, dd.From(p))
			t.Add(j, dim, py)
			t.Add(dim, dim, py.Scale(c.meanOf(j)))
		}
	}
}

// solve makes f the factor of the summary plus the imagined rows.
func (c *conjugate) solve(f *ldl.Factor, s *Stats) {
	c.combine(f, s)
	f.Eliminate()
}

// combine puts the summary plus the imagined rows in f, ready for elimination.
func (c *conjugate) combine(f *ldl.Factor, s *Stats) {
	f.Upper.CopyFrom(&s.cross)
	c.addTo(&f.Upper)
}

// evidence returns the log marginal likelihood of s, given the factor from solve. A flat weight
// has density 1, and the prior 1/σ is taken as the density 1/σ² of σ².
func (c *conjugate) evidence(f *ldl.Factor, s *Stats) float64 {
	if c.learned {
		return c.logEvidence
	}
	proper := c.proper()
	if proper == 0 && s.dim > 0 || f.Rank(s.dim) < s.dim {
		return math.NaN()
	}
	rows, squares := s.count.Hi-float64(s.dim-proper), f.Pivot(s.dim)
	sum := s.logWeights.Hi - f.LogDet(s.dim) - rows*logTwoPi
	for _, p := range c.precision {
		if p != 0 {
			sum += math.Log(p)
		}
	}
	if c.pinned != nil {
		return (sum - rows*math.Log(c.pinned.variance) - squares/c.pinned.variance) / 2
	}
	if c.shape+rows/2 <= 0 {
		return math.NaN()
	}
	sum = sum/2 + logGammaIntegral(c.shape+rows/2, c.scale+squares/2)
	if c.shape > 0 && c.scale > 0 {
		sum -= logGammaIntegral(c.shape, c.scale)
	}
	return sum
}

// logGammaIntegral returns the log of the normalizing constant of an inverse-gamma density.
func logGammaIntegral(shape, scale float64) float64 {
	lg, _ := math.Lgamma(shape)
	return lg - shape*math.Log(scale)
}
