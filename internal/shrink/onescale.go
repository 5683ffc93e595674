package shrink

import (
	"math"

	"github.com/blr-go/blr/internal/kernel"
	"github.com/blr-go/blr/internal/student"
)

// Shared fits weights that are independent N(0, τ²σ²), with one τ for all.
func Shared(d *Data) Fit {
	if d.noiseUnknown() {
		return unlearned(d.Dim)
	}
	o := newOneScale(d)
	prior := newHalfCauchy(1, kernel.Dot(d.R, d.R))
	known := d.NoiseSD * d.NoiseSD
	logEvidence := o.integrate(func(t float64) (logProb, bound float64) {
		tau2, prob, probBound := prior.at(t)
		logDet, squares, _ := o.ridge(tau2)
		misfit := squares / (2 * known)
		if known == 0 {
			misfit = d.Rows / 2 * math.Log1p(squares/o.rss)
		}
		logProb = math.Log(prob) - o.cost*logDet/2
		if bound = logProb; probBound != prob {
			bound = math.Log(probBound) - o.cost*logDet/2
		}
		return logProb - misfit, bound
	}, 0)
	o.tabulate(func(t float64) float64 {
		tau2, _, _ := prior.at(t)
		return tau2
	}, func(_, squares float64) float64 {
		if known > 0 {
			return known
		}
		return (o.rss + squares) / d.Rows
	})

	if known > 0 {
		f := o.standIn(math.Inf(1))
		f.Variance = known
		f.LogEvidence = logEvidence - d.Rows/2*math.Log(2*math.Pi*known) - d.RSS/(2*known)
		return f
	}
	// At each τ, σ has been integrated out and has left a Student-t. Its spread and that
	// of the mixture over τ add, much as the variances of their logs do.
	f := o.standIn(o.predictiveDF())
	f.DF = 1 / (1/f.DF + 1/d.Rows)
	logGamma, _ := math.Lgamma(d.Rows / 2)
	f.LogEvidence = logEvidence + logGamma - d.Rows/2*math.Log(math.Pi*o.rss)
	if d.RSS == 0 && kernel.Dot(d.Z, d.Z) == 0 {
		f.Variance, f.LogEvidence = 0, math.NaN()
	}
	return f
}

// Standard fits weights that are independent N(0, 1), and learns σ.
//
// If the weights can fit every row, nothing bounds σ from below and the posterior under 1/σ
// is improper. The prior is then flat in σ up to the size of the signal, as Jeffreys's is,
// and the evidence is undefined.
func Standard(d *Data) Fit {
	if d.noiseUnknown() {
		return unlearned(d.Dim)
	}
	o := newOneScale(d)
	lacking := max(0, 1-o.residualRows)
	signal := kernel.Dot(d.R, d.R) / max(1, float64(len(d.Z)))

	// The variable is log(σ/σ₀), where σ₀² = RSS/Rows lies below every mode.
	base := o.rss / d.Rows
	tau2 := func(u float64) float64 { return math.Exp(-2*u) / base }
	logEvidence := o.integrate(func(u float64) (logProb, bound float64) {
		precision := tau2(u)
		logDet, squares, _ := o.ridge(precision)
		bound = d.Rows*(0.5-u) - o.cost*logDet/2
		logProb = bound - (o.rss+squares)*precision/2
		if lacking > 0 {
			logProb -= lacking / 2 * math.Log1p(signal*precision)
		}
		return logProb, bound
	}, -0.5-math.Log1p(4*negligible/d.Rows)/2)
	o.tabulate(tau2, func(tau2, _ float64) float64 { return 1 / tau2 })

	f := o.standIn(min(o.predictiveDF(), d.Rows))
	if f.DF < maxWeightDF {
		f.WeightDF = o.weightDF(f.DF, d.Flat)
	}
	f.LogEvidence = logEvidence + math.Ln2 - d.Rows/2*(1+math.Log(2*math.Pi*base))
	if lacking > 0 {
		f.LogEvidence = math.NaN()
	}
	return f
}

// oneScale is a posterior with a single unknown scale: a mixture of ridge regressions.
type oneScale struct {
	*bidiagonal
	grid
	dim                     int
	rss, cost, residualRows float64

	ridges []ridgeFit // one for each node
	pulls  []float64  // likewise, each as long as Z
}

type ridgeFit struct {
	tau2, noise    float64 // τ² and σ²
	squares, fixed float64 // as bidiagonal.ridge returns them
}

func newOneScale(d *Data) *oneScale {
	o := &oneScale{bidiagonal: newBidiagonal(d, d.ColumnSquares()), dim: d.Dim, rss: d.flooredRSS(), cost: d.cost()}
	o.residualRows = max(0, d.Rows-o.cost*float64(len(d.Z)))
	o.nodes = make([]node, 0, 48) // the usual grid, in one allocation
	return o
}

// tabulate solves the ridge regression at each node.
func (o *oneScale) tabulate(tau2 func(at float64) float64, noise func(tau2, squares float64) float64) {
	o.ridges = make([]ridgeFit, len(o.nodes))
	o.pulls = make([]float64, 0, len(o.nodes)*len(o.c))
	for i, n := range o.nodes {
		r := &o.ridges[i]
		r.tau2 = tau2(n.at)
		_, r.squares, r.fixed = o.ridge(r.tau2)
		r.noise = noise(r.tau2, r.squares)
		o.pulls = append(o.pulls, o.pull()...)
	}
}

// predictiveDF returns the degrees of freedom that suit a new row like the old ones. As in
// generalised cross-validation, its variance is σ² over the share of rows left unfitted.
func (o *oneScale) predictiveDF() float64 {
	return o.degreesOfFreedom(func(i int) float64 {
		return o.ridges[i].noise / (o.residualRows + o.cost*o.ridges[i].fixed)
	})
}

// maxWeightDF is where a Student-t is as good as a normal: with the same 95% interval, its 50%
// interval is 3% shorter.
const maxWeightDF = 30

// weightDF returns the degrees of freedom that suit a typical weight, given those of the noise.
// A prior in the weights' own units cuts off the tails that a large σ would give them. Flat weights
// keep theirs, so they set a limit: a variance that grows as σ² to the power e has about df/e².
func (o *oneScale) weightDF(df float64, flat int) float64 {
	most := float64(maxWeightDF)
	if flat > 0 {
		share := float64(flat) / float64(flat+len(o.columns))
		most = min(most, df/(share*share))
	}
	if len(o.columns) == 0 {
		return most
	}
	return max(df, min(most, o.degreesOfFreedom(func(i int) float64 {
		return o.ridges[i].noise * o.trace(o.ridges[i].tau2, o.ridges[i].fixed)
	})))
}

// trace returns that of (S + λI)⁻¹ over the columns that are not zero.
func (o *oneScale) trace(tau2, fixed float64) float64 {
	return tau2 * (fixed + float64(len(o.columns)-len(o.c)))
}

// standIn returns the fit with df degrees of freedom that has the mixture's mean, and its
// 95% intervals for the noise, for a typical weight and for the weight of a zero column.
func (o *oneScale) standIn(df float64) Fit {
	t := student.Central(MatchedLevel, df)
	squaredScale := func(perNoise func(ridgeFit) float64) float64 {
		width := o.halfWidth(MatchedLevel, func(i int) float64 { return o.ridges[i].noise * perNoise(o.ridges[i]) })
		return (width / t) * (width / t)
	}
	f := Fit{DF: df, Ridge: make([]float64, o.dim), Variance: squaredScale(func(ridgeFit) float64 { return 1 })}
	if len(o.columns) < o.dim {
		ridge := f.Variance / squaredScale(func(r ridgeFit) float64 { return r.tau2 })
		for j := range f.Ridge {
			f.Ridge[j] = ridge
		}
	}
	if len(o.columns) == 0 {
		f.Mean = make([]float64, o.dim)
		return f
	}

	ridge := o.ridgeWithTrace(squaredScale(func(r ridgeFit) float64 { return o.trace(r.tau2, r.fixed) }) / f.Variance)
	for _, j := range o.columns {
		f.Ridge[j] = ridge
	}
	mean, slack := o.centre(ridge, f.Variance*(t/normalOuter)*(t/normalOuter))
	if f.Mean = o.expand(mean, o.dim); slack != nil {
		f.Slack = o.expand(slack, o.dim)
	}
	return f
}

// ridgeWithTrace returns the λ, among those that the posterior allows, at which the trace
// of (S + λI)⁻¹ is nearest to want.
func (o *oneScale) ridgeWithTrace(want float64) float64 {
	type point struct{ tau2, trace float64 }
	below, above := point{0, 0}, point{math.Inf(1), 0}
	for i, r := range o.ridges {
		switch p := (point{r.tau2, o.trace(r.tau2, r.fixed)}); {
		case o.nodes[i].prob < 0.01/float64(len(o.nodes)): // such nodes hold under 1% between them
		case p.trace <= want && p.tau2 > below.tau2:
			below = p
		case p.trace > want && p.tau2 < above.tau2:
			above = p
		}
	}
	if below.trace == 0 {
		return 1 / above.tau2
	}
	tau2 := below.tau2
	// The trace is nearly a power of τ² between two nodes, so three interpolations in logs are plenty.
	for i := 0; i < 3 && above.trace > below.trace*(1+1e-12); i++ {
		tau2 = below.tau2 * math.Pow(above.tau2/below.tau2, math.Log(want/below.trace)/math.Log(above.trace/below.trace))
		_, _, fixed := o.ridge(tau2)
		if p := (point{tau2, o.trace(tau2, fixed)}); p.trace <= want {
			below = p
		} else {
			above = p
		}
	}
	return 1 / tau2
}

const (
	// maxSlack is the largest share of the ridge that Fit.Slack may cancel, so that the precision
	// stays clearly positive definite.
	maxSlack = 0.95
	// minSlack is the least share that it must add to some variance to be worth a full matrix.
	minSlack = 1e-3
)

// centre returns the stand-in's Mean and Slack, in the basis V, for a noise of the given variance.
//
// The nodes' means lie close to a line. Their scatter along it, b·bᵀ, is added to the
// covariance by the Sherman–Morrison formula. All is worked from the prior's pull, λ·w,
// because the data's S·w may be larger than the differences by any number of digits.
func (o *oneScale) centre(ridge, variance float64) (mean, slack []float64) {
	var level, spread float64
	for i, n := range o.nodes {
		level += n.prob * o.ridges[i].squares
	}
	for i, n := range o.nodes {
		spread += n.prob * (o.ridges[i].squares - level) / level * (o.ridges[i].squares - level) / level
	}
	r := len(o.c)
	space := make([]float64, 4*r)
	mean, slack = space[:r], space[r:2*r]
	pull, b := space[2*r:3*r], space[3*r:]
	for i, n := range o.nodes {
		fit, nodePull := o.ridges[i], o.pulls[i*r:(i+1)*r]
		kernel.Axpy(pull, n.prob, nodePull)
		kernel.Axpy(mean, n.prob*fit.tau2, nodePull)
		if spread > 1e-18 { // otherwise the nodes agree to nine digits, and the score would be rounding
			score := n.prob * (fit.squares/level - 1) / math.Sqrt(spread)
			kernel.Axpy(b, score*fit.tau2, nodePull)
			kernel.Axpy(slack, score*(ridge*fit.tau2-1), nodePull) // (S + λI)·b
		}
	}

	// The prior's mean is the one from which it exerts the mean pull at the mean weights.
	kernel.Axpy(mean, -1/ridge, pull)
	added := kernel.Dot(b, slack)
	if added <= minSlack*variance {
		return mean, nil
	}
	scale(1/math.Sqrt(max(variance+added, kernel.Dot(slack, slack)/(maxSlack*ridge))), slack)
	kernel.Axpy(mean, -kernel.Dot(slack, pull)/(ridge*(ridge-kernel.Dot(slack, slack))), slack)
	return mean, slack
}
