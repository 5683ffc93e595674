package blr

import (
	"errors"
	"fmt"
	"math"

	"github.com/blr-go/blr/internal/dd"
	"github.com/blr-go/blr/internal/ldl"
)

// A Prior is what is believed about the weights and the noise before any rows: one of [Flat],
// [Normal], [NormalInverseGamma], [PerWeight], [Auto] and [ARD]. Spreads are standard deviations.
type Prior interface {
	// resolve returns the prior's conjugate form for the summary, or says what is wrong with the
	// prior. It changes neither, and the result shares no memory with them.
	resolve(s *Stats) (*conjugate, error)
}

// Flat is the prior that prefers no weights to any others. Its answers do not depend on the
// units of the data, and with the noise learned they are those of least squares.
type Flat struct {
	NoiseSD float64 // zero means that the noise is learned
}

func (p Flat) resolve(*Stats) (*conjugate, error) {
	pinned, err := knownNoise(p.NoiseSD)
	return &conjugate{pinned: pinned}, err
}

// Normal is a normal prior on the weights, in their own units. Give either SD or Cov.
type Normal struct {
	Mean    []float64 // one for each weight, or one for all; nil means zero
	SD      []float64 // one for each weight, or one for all; +Inf leaves a weight flat
	Cov     []float64 // a positive definite covariance matrix, row-major
	NoiseSD float64   // zero means that the noise is learned
}

func (p Normal) resolve(s *Stats) (*conjugate, error) {
	pinned, err := knownNoise(p.NoiseSD)
	if err != nil {
		return nil, err
	}
	if pinned == nil {
		return p.learnNoise(s)
	}
	c, err := normalWeights(s.dim, p.Mean, p.SD, p.Cov, p.NoiseSD)
	if err != nil {
		return nil, err
	}
	c.pinned = pinned
	return c, nil
}

// NormalInverseGamma is the conjugate prior for unknown noise σ: σ² is inverse-gamma, and given
// σ the weights are normal. SD and Cov are as in [Normal], but in units of σ and σ².
type NormalInverseGamma struct {
	Mean, SD, Cov []float64
	Shape, Scale  float64 // of σ²; both zero gives the prior 1/σ
}

func (p NormalInverseGamma) resolve(s *Stats) (*conjugate, error) {
	if !validWeight(p.Shape) || !validWeight(p.Scale) {
		return nil, fmt.Errorf("the prior's shape and scale are %g and %g; they must be finite and not negative", p.Shape, p.Scale)
	}
	c, err := normalWeights(s.dim, p.Mean, p.SD, p.Cov, 1)
	if err != nil {
		return nil, err
	}
	c.shape, c.scale = p.Shape, p.Scale
	return c, nil
}

// resolvePrior is resolve, with nil taken for Flat{}.
func resolvePrior(p Prior, s *Stats) (*conjugate, error) {
	if p == nil {
		p = Flat{}
	}
	return p.resolve(s)
}

// knownNoise returns the noise of a given sd, or nil if sd is zero.
func knownNoise(sd float64) (*noise, error) {
	switch {
	case sd == 0:
		return nil, nil
	case !(sd >= 1/maxValue && sd <= maxValue):
		return nil, fmt.Errorf("the noise sd is %g; it must be from %g to %g, or 0 to learn it", sd, 1/maxValue, maxValue)
	}
	return &noise{variance: sd * sd, df: math.Inf(1)}, nil
}

// normalWeights returns the conjugate form of a normal belief about the weights, given the noise.
func normalWeights(dim int, mean, sd, cov []float64, noiseSD float64) (*conjugate, error) {
	c := &conjugate{}
	var err error
	if len(mean) > 0 {
		if c.mean, err = oneEach("means", mean, dim); err != nil {
			return nil, err
		}
	}
	switch {
	case len(sd) > 0 && len(cov) > 0:
		return nil, errors.New("the prior has both SD and Cov; give one")
	case len(cov) > 0:
		err = c.setCovariance(dim, cov, noiseSD)
	default:
		err = c.setSD(dim, sd, noiseSD)
	}
	if err != nil {
		return nil, err
	}
	for j, p := range c.precision {
		if !finite(c.meanOf(j)) {
			return nil, fmt.Errorf("the prior mean of weight %d is %g; it must be a finite number", j, c.meanOf(j))
		}
		if !inRange(1, p) || !inRange(c.meanOf(j), p) {
			return nil, fmt.Errorf("the prior on weight %d is too narrow to compute with; widen it, or change the units", j)
		}
	}
	return c, nil
}

// oneEach returns a copy of values, with a single value repeated for each weight.
func oneEach(name string, values []float64, dim int) ([]float64, error) {
	if len(values) != 1 && len(values) != dim {
		return nil, fmt.Errorf("the prior has %d %s for %d weights; give one for each, or one for all", len(values), name, dim)
	}
	each := make([]float64, dim)
	for j := range each {
		each[j] = values[j%len(values)]
	}
	return each, nil
}

func (c *conjugate) setSD(dim int, sd []float64, noiseSD float64) (err error) {
	if c.precision, err = oneEach("sds", sd, dim); err != nil {
		return err
	}
	for j, v := range c.precision {
		if !(v > 0) {
			return fmt.Errorf("the prior sd of weight %d is %g; it must be positive", j, v)
		}
		c.precision[j] = (noiseSD / v) * (noiseSD / v)
	}
	return nil
}

// setCovariance takes the rows of T for axes: along them the weights are independent, with variances D.
func (c *conjugate) setCovariance(dim int, cov []float64, noiseSD float64) error {
	if len(cov) != dim*dim {
		return fmt.Errorf("the prior's covariance has %d entries; %d weights need %d", len(cov), dim, dim*dim)
	}
	var f ldl.Factor
	f.Upper.Reset(dim)
	for i := range dim {
		for j := i; j < dim; j++ {
			a, b := cov[i*dim+j], cov[j*dim+i]
			// A covariance that was computed as an inverse is symmetric only to its rounding.
			if !(math.Abs(a-b) <= 1e-9*math.Sqrt(math.Abs(cov[i*dim+i]))*math.Sqrt(math.Abs(cov[j*dim+j]))) {
				return fmt.Errorf("the prior's covariance is not finite and symmetric at row %d, column %d", i, j)
			}
			f.Upper.Add(i, j, dd.Sum(a/2, b/2))
		}
	}
	f.Eliminate()
	c.precision, c.axes = make([]float64, dim), make([]float64, dim*dim)
	for j := range dim {
		if f.Aliased(j) {
			return fmt.Errorf("the prior's covariance is not positive definite: given the earlier weights, weight %d has no variance left", j)
		}
		c.precision[j] = noiseSD * f.Inverse.Hi[j] * noiseSD
		copy(c.axes[j*dim:], f.Regression(j).Hi)
	}
	return nil
}
