package contrast

import (
	"math"
	"math/rand/v2"
	"sync"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/internal/kernel"
	"gonum.org/v1/gonum/mathext"
)

// A cloud draws the errors of some numbers together.
//
// Take each error for a point in space, with the scale of a difference as the distance between two.
// The distances to some landmarks place every point within their span, as loadings on independent
// normals. What a point has outside that span is drawn by itself, so the cloud is exact if all are
// landmarks, and otherwise keeps what the errors have in common.
type cloud struct {
	gaps     []float64   // each number's estimate less the first one's
	loadings [][]float64 // by normal and point; the last point is zero itself, if that was asked for
	rest     []float64   // by point: the scale of what is left
	rough    bool
}

const (
	// The first of the numbers are the landmarks: as many as keep the distances within this.
	mostDistances, leastLandmarks = 1 << 16, 16
	// There are this many draws for each landmark, within a bound on the arithmetic.
	drawsEach, mostWork   = 1 << 14, 1 << 30
	leastDraws, mostDraws = 1 << 9, 1 << 17
)

func newCloud(b Beliefs, field []int, gaps []blr.Dist, withZero bool) *cloud {
	n := len(field)
	m := min(n, max(leastLandmarks, mostDistances/n))
	c, points := &cloud{rough: m < n}, n
	if withZero {
		points++
	}
	distances := make([][]float64, m) // squared, by landmark and point
	c.rest = make([]float64, points)  // for now, the squared distance from the landmarks' centre
	for l := range distances {
		distances[l] = make([]float64, points)
		for k := range points {
			switch {
			case k < l:
				distances[l][k] = distances[k][l]
			case k == n:
				distances[l][k] = square(b.Value(field[l]).Scale)
			case k > l:
				distances[l][k] = square(b.Distance(field[k], field[l]))
			}
			c.rest[k] += distances[l][k] / float64(m)
		}
	}
	spread := 0.0
	for _, mean := range c.rest[:m] {
		spread += mean / float64(2*m)
	}
	for k := range c.rest {
		c.rest[k] -= spread
	}
	for l, products := range distances {
		for k := range products {
			products[k] = (c.rest[k] + c.rest[l] - products[k]) / 2
		}
	}
	c.factor(distances)
	for _, i := range field {
		c.gaps = append(c.gaps, gaps[i].Loc)
	}
	return c
}

// factor is Cholesky's method, on each point's products with the landmarks. It takes the landmark
// with most left first, so that the first normals matter most.
func (c *cloud) factor(products [][]float64) {
	const rounding = 1e-13
	largest := 0.0
	for range products {
		l := 0
		for k, left := range c.rest[:len(products)] {
			if left > c.rest[l]*(1+1e-6) { // the last two always tie, and rounding must not choose
				l = k
			}
		}
		if largest = max(largest, c.rest[l]); !(c.rest[l] > rounding*largest) {
			break
		}
		column, root := products[l], math.Sqrt(c.rest[l])
		for _, earlier := range c.loadings {
			kernel.Axpy(column, -earlier[l], earlier)
		}
		for k := range column {
			column[k] /= root
			c.rest[k] -= square(column[k])
		}
		c.loadings, c.rest[l] = append(c.loadings, column), 0
	}
	for k, left := range c.rest {
		if c.rest[k] = math.Sqrt(max(0, left)); k < len(products) {
			c.rest[k] = 0
		}
	}
}

// each visits the draws: each number's normal error less the first one's, the first one's own if the
// cloud has zero, and the scale that makes them Student-t. They come in opposite pairs.
func (c *cloud) each(df float64, visit func(errors []float64, first, scale float64)) {
	points, n := len(c.rest), len(c.gaps)
	const normalWork = 64 // multiply-adds, that one normal costs about as much as
	draws := max(leastDraws, min(mostDraws, drawsEach*max(2, len(c.loadings)), mostWork/(points*(len(c.loadings)+normalWork))))
	scales, errors, rng := scalesOf(df), make([]float64, points), rand.New(rand.NewPCG(1, 1))
	var even [][]float64
	for _, axis := range evenNormals[:min(len(evenNormals), len(c.loadings))] {
		even = append(even, axis())
	}
	for draw := range draws {
		scale := scales[int(evenUniform(draw, 0)*float64(len(scales)))]
		clear(errors)
		for axis, column := range c.loadings {
			if axis < len(even) {
				kernel.Axpy(errors, even[axis][draw], column)
			} else {
				kernel.Axpy(errors, rng.NormFloat64(), column)
			}
		}
		for k, rest := range c.rest {
			if rest > 0 {
				errors[k] += rest * rng.NormFloat64()
			}
		}
		for k := points - 1; k >= 0; k-- {
			errors[k] -= errors[0]
		}
		visit(errors[:n], -errors[points-1], scale)
		for k := range errors {
			errors[k] = -errors[k]
		}
		visit(errors[:n], -errors[points-1], scale)
	}
}

// winner returns the highest number of a draw, and how far it is above the first.
func (c *cloud) winner(errors []float64, scale float64) (winner int, most float64) {
	for k, gap := range c.gaps {
		if gap += scale * errors[k]; gap > most {
			winner, most = k, gap
		}
	}
	return winner, most
}

// scalesOf cuts the distribution of √(df/χ²) into equally likely slices, and returns the mean
// of each, or its middle if there is no mean.
func scalesOf(df float64) []float64 {
	const mostSlices = 256
	slices := min(mostSlices, math.Floor(mostSlices*10/df)) // the more degrees of freedom, the less it varies
	if slices < 2 {
		return []float64{1}
	}
	a, scales, before := df/2, make([]float64, int(slices)), 0.0
	above, _ := math.Lgamma(a - 0.5)
	below, _ := math.Lgamma(a)
	for k := range scales {
		if df <= 1 {
			scales[k] = math.Sqrt(a / mathext.GammaIncRegInv(a, (float64(k)+0.5)/slices))
			continue
		}
		share := 1.0
		if k < len(scales)-1 {
			share = mathext.GammaIncReg(a-0.5, mathext.GammaIncRegInv(a, float64(k+1)/slices))
		}
		scales[k], before = slices*(share-before)*math.Sqrt(a)*math.Exp(above-below), share
	}
	return scales
}

// The first numbers of each draw step by the roots of primes, which fills a cube more evenly than
// chance does. The very first chooses the scale.
var primes = [...]float64{2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37}

func evenUniform(draw, axis int) float64 {
	x := float64(draw+1) * math.Sqrt(primes[axis])
	return x - math.Floor(x)
}

// evenNormals has those of all draws for each further axis, which are the same for every cloud.
var evenNormals = func() (axes [len(primes) - 1]func() []float64) {
	for axis := range axes {
		axes[axis] = sync.OnceValue(func() []float64 {
			normals := make([]float64, mostDraws)
			for draw := range normals {
				normals[draw] = math.Sqrt2 * math.Erfinv(2*evenUniform(draw, axis+1)-1)
			}
			return normals
		})
	}
	return axes
}()
