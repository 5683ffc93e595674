// Package shrink integrates over the unknown scales of a regression's prior: the noise σ,
// and the ratio τ of the weights' standard deviation to it.
//
// The posterior is then a mixture of Gaussians. The package reports it as a stand-in: the
// Gaussian prior, noise and degrees of freedom under which the ordinary conjugate posterior
// has the mixture's mean and nearly its intervals.
//
// The prior on σ is 1/σ, taken as the density 1/σ² of σ², and each τ is half-Cauchy. S is RᵀR,
// the cross-product of the columns, and a ridge λ is a prior precision in units of 1/σ².
package shrink

import (
	"math"

	"github.com/blr-go/blr/internal/kernel"
)

// Data is a least-squares problem from which the flat weights have been eliminated: the sum
// of squares at weights w is RSS + ‖Z − R·w‖². Every weight's prior is centred on zero.
type Data struct {
	Dim int
	R   []float64 // len(Z) independent rows of Dim entries
	Z   []float64
	RSS float64

	Rows    float64 // the count of rows, less what the flat weights took
	Flat    int     // how many weights were eliminated
	RowCost float64 // what a weight takes from that count: 1, or less if rows are discounted
	NoiseSD float64 // 0 if it is to be learned
}

// Fit is the conjugate stand-in for an integrated posterior.
type Fit struct {
	// The prior has this Mean and the precision (diag(Ridge) − Slack·Slackᵀ)/Variance, which
	// is positive definite. Slack, if not nil, is the way the weights move when τ does.
	Mean, Ridge, Slack []float64

	Variance, DF float64 // of the noise's Student-t; DF is 0 if too few rows tell of it
	WeightDF     float64 // if not 0, the weights' degrees of freedom: more than DF, at the same 95% intervals
	LogEvidence  float64 // NaN if undefined
}

// minRows is the least count from which the noise is learned. With less, a 95% interval
// would be a hundred thousand scales wide.
const minRows = 0.25

// resolution is the share of a sum of squares below which a residual is mere rounding:
// the square of float64's precision.
const resolution = 1e-32

func (d *Data) row(i int) []float64 { return d.R[i*d.Dim : (i+1)*d.Dim] }

// noiseUnknown reports whether the noise is neither given nor learnable yet.
func (d *Data) noiseUnknown() bool { return d.NoiseSD == 0 && !(d.Rows >= minRows) }

// ColumnSquares returns the diagonal of S.
func (d *Data) ColumnSquares() []float64 {
	squares := make([]float64, d.Dim)
	for i := range d.Z {
		for j, v := range d.row(i) {
			squares[j] += v * v
		}
	}
	return squares
}

// cost returns RowCost, lowered if the weights would take more rows than there are. A column
// that has under a row left, as a level that has faded does, counts as that much of a weight.
func (d *Data) cost() float64 {
	if d.Rows <= 0 || d.RowCost*float64(len(d.Z)) <= d.Rows {
		return d.RowCost
	}
	weights := 0.0
	for _, squares := range d.ColumnSquares() {
		weights += min(1, squares)
	}
	return min(d.RowCost, d.Rows/min(weights, float64(len(d.Z))))
}

// flooredRSS keeps an exact fit from sending σ to zero and τ to infinity. If y is all zero the
// columns give the scale, and if they are too, any number serves whose reciprocal cannot overflow.
func (d *Data) flooredRSS() float64 {
	if rss := max(d.RSS, resolution*kernel.Dot(d.Z, d.Z)); rss > 0 {
		return rss
	}
	return max(resolution*kernel.Dot(d.R, d.R), 1e-200)
}

// unlearned returns the stand-in for data that say nothing of the noise.
func unlearned(dim int) Fit {
	f := Fit{Mean: make([]float64, dim), Ridge: make([]float64, dim), Variance: 1, LogEvidence: math.NaN()}
	for j := range f.Ridge {
		f.Ridge[j] = 1
	}
	return f
}

func scale(alpha float64, x []float64) {
	for i := range x {
		x[i] *= alpha
	}
}
