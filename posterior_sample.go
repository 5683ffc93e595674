package blr

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/blr-go/blr/internal/kernel"
	"github.com/blr-go/blr/internal/random"
)

// Sample draws a vector of weights into dst and returns it. An empty dst is extended, as by append;
// any other must have length Dim. A nil rng is the runtime's randomly seeded generator.
// Aliased weights are zero. It fails while there are too few rows to learn the noise.
//
// What it takes from rng depends on Dim alone, so draws from one seed move smoothly as rows arrive,
// except in a sparse design of over a hundred columns.
func (p *Posterior) Sample(dst []float64, rng *rand.Rand) ([]float64, error) {
	dst, err := p.weightNoise.drawSphere(dst, p.dim, rng)
	if err != nil {
		return nil, err
	}
	// The draw is mean + TᵀD^(−½)z. Row k of T reaches no further than k, so z is read before it is overwritten.
	for k := range dst {
		z, row := dst[p.column(k)]*math.Sqrt(p.factor.Inverse.Hi[k]), p.factor.Regression(k).Hi
		if dst[p.column(k)] = 0; p.order == nil {
			kernel.Axpy(dst, z, row)
			continue
		}
		for l, t := range row {
			dst[p.order[l]] += z * t
		}
	}
	kernel.Axpy(dst, 1, p.mean.Hi)
	return dst, nil
}

// drawSphere fills dst with independent normals that share one draw of the noise as their sd.
func (n noise) drawSphere(dst []float64, dim int, rng *rand.Rand) ([]float64, error) {
	if len(dst) == 0 {
		dst = slices.Grow(dst, dim)[:dim]
	}
	mustHave("dst", len(dst), dim)
	if !n.determined() {
		return nil, errNoiseUndetermined
	}
	rng = random.OrRuntime(rng)
	for j := range dst {
		dst[j] = rng.NormFloat64()
	}
	var source rand.PCG
	source.Seed(rng.Uint64(), rng.Uint64())
	sd := math.Sqrt(n.variance)
	if !math.IsInf(n.df, 1) {
		// With a fraction of a degree of freedom the tail runs past what float64 holds.
		sd *= math.Sqrt(n.df / 2 / max(drawGamma(n.df/2, &source), 1/maxValue))
	}
	for j := range dst {
		dst[j] *= sd
	}
	return dst, nil
}

// drawGamma draws from the gamma distribution of unit scale. It draws with the shape one greater,
// by Marsaglia and Tsang's method, and then steps down: that way few proposals are rejected at any
// shape, and so for nearly every source the result is a smooth function of the shape.
func drawGamma(shape float64, source *rand.PCG) float64 {
	uniform := func() float64 { return (float64(source.Uint64()>>12) + 0.5) / (1 << 52) }
	down := math.Exp(math.Log(uniform()) / shape)
	d := shape + 2.0/3
	for {
		z := math.Sqrt2 * math.Erfinv(2*uniform()-1)
		t := z / math.Sqrt(9*d)
		u, cube := uniform(), (1+t)*(1+t)*(1+t)
		// The first test is the method's squeeze, which spares most draws the logs of the second.
		if t > -1 && (u < 1-0.0331*z*z*z*z || math.Log(u) < z*z/2+d*(1-cube+math.Log(cube))) {
			return d * cube * down
		}
	}
}
