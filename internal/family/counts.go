package family

import (
	"math"

	"github.com/blr-go/blr/internal/forecast"
	"github.com/blr-go/blr/internal/student"
)

// counts is the negative binomial distribution of some mean and excess.
type counts struct{ μ, θ float64 }

func newCounts(μ, α float64) counts {
	return counts{μ, 1 / max(α, 1e-8/max(μ, 1))} // which is Poisson's to 8 digits
}

// Stirling's series has all digits that matter from here on.
const stirling = 12

// logRise returns log(Γ(θ+k) / (Γ(θ) θᵏ)), with no loss of digits to a large θ.
func logRise(θ, k float64) float64 {
	if θ < stirling {
		above, _ := math.Lgamma(θ + k)
		below, _ := math.Lgamma(θ)
		return above - below - k*math.Log(θ)
	}
	rest := func(x float64) float64 { return (1.0/12 - (1.0/360-1/(1260*x*x))/(x*x)) / x }
	return (θ+k-0.5)*math.Log1p(k/θ) - k + rest(θ+k) - rest(θ)
}

func logFactorial(k float64) float64 {
	log, _ := math.Lgamma(k + 1)
	return log
}

func (c counts) logProb(k float64) float64 {
	return logRise(c.θ, k) + k*math.Log(c.μ) - logFactorial(k) - (c.θ+k)*math.Log1p(c.μ/c.θ)
}

// tails returns the probabilities of at most k and of more, each to its own precision.
func (c counts) tails(k float64) (below, above float64) {
	if k = math.Floor(k); math.IsNaN(k) {
		return k, k
	} else if k < 0 {
		return 0, 1
	} else if k > mostCount {
		return 1, 0
	}
	// These are the two sides of the incomplete beta function of θ and k + 1 at θ/(θ+μ).
	q := c.μ / (c.θ + c.μ)
	front := math.Exp(c.logProb(k)) * (c.θ + k) * q
	if q*(c.θ+k+3) < k+2 {
		above = front / (k + 1) * betaFraction(k+1, c.θ, q)
		return 1 - above, above
	}
	below = front / c.θ * betaFraction(c.θ, k+1, c.θ/(c.θ+c.μ))
	return below, 1 - below
}

// betaFraction evaluates the continued fraction of DLMF 8.17.22 by Lentz's method.
func betaFraction(a, b, x float64) float64 {
	const mostTerms, tiny = 100_000, 1e-300
	value, c, d := 1.0, math.Inf(1), 1.0
	for n := 1.0; n < mostTerms; n++ {
		m := math.Floor(n / 2)
		term := m * (b - m)
		if 2*m != n {
			term = -(a + m) * (a + b + m)
		}
		term *= x / ((a + n - 1) * (a + n))
		d, c = 1/(1+term*d+tiny), 1+term/c+tiny
		if value *= c * d; 2*m != n && math.Abs(c*d-1) < 1e-12 {
			break
		}
	}
	return value
}

// quantile returns the least count with a probability of at least p at or below it.
func (c counts) quantile(p float64) float64 {
	switch {
	case p >= 1:
		return math.Inf(1)
	case p <= 0:
		return 0
	}
	// Start from Wilson and Hilferty's approximation, and walk by the ratio of neighbours.
	const mostSteps = 64
	spread := min((1/c.μ+1/c.θ)/9, 1)
	root := max(0, 1-spread-student.InverseTail(p, math.Inf(1))*math.Sqrt(spread))
	k, q := math.Floor(c.μ*root*root*root), c.μ/(c.θ+c.μ)
	if k > 1e12 { // where a probability has lost its digits to those of k
		return k
	}
	var here, below float64
	if k < mostSteps/2 {
		k, here = 0, math.Exp(-c.θ*math.Log1p(c.μ/c.θ))
		below = here
	} else {
		here = math.Exp(c.logProb(k))
		below, _ = c.tails(k)
	}
	for range mostSteps {
		switch {
		case below < p:
			k, here = k+1, here*(c.θ+k)*q/(k+1)
			below += here
		case k > 0 && below-here >= p:
			k, here, below = k-1, here*k/((c.θ+k-1)*q), below-here
		default:
			return k
		}
	}
	return c.search(p, k)
}

// search is quantile by bisection, from a guess.
func (c counts) search(p, guess float64) float64 {
	reaches := func(k float64) bool { below, _ := c.tails(k); return below >= p }
	low, high := guess, guess
	for step := 16 + math.Floor(guess/64); reaches(low); step *= 2 {
		low, high = max(-1, low-step), low
	}
	for step := 16 + math.Floor(guess/64); !reaches(high); step *= 2 {
		low, high = high, high+step
	}
	for high-low > 1 && high <= mostCount {
		if middle := math.Floor((low + high) / 2); reaches(middle) {
			high = middle
		} else {
			low = middle
		}
	}
	return high
}

// excessScore returns the derivative by α of the log probability of the count y.
func excessScore(y, μ, α float64) float64 {
	// It is −θ² (ψ(θ+y) − ψ(θ) − log(1+μ/θ) + (μ−y)/(θ+μ)), arranged so that a large θ costs few digits.
	θ, x, rise := 1/α, 1/α, 0.0
	for ; x < stirling; x++ {
		rise += y / (x * (x + y))
	}
	rest := func(x float64) float64 { return (1.0/12 - (1.0/120-(1.0/252-1/(240*x*x))/(x*x))/(x*x)) / (x * x) }
	rise += y/(2*x*(x+y)) + rest(x) - rest(x+y)
	// log((x+y)/x) − log((θ+μ)/θ)
	u := (y*(θ/x) - μ) / (θ + μ)
	log := math.Log1p(u)
	if u < -0.5 {
		log = math.Log((x + y) / x * θ / (θ + μ))
	}
	return -θ * θ * (rise + (log - (y-μ)/(θ+μ)))
}

// excessInformation is about what a count tells of α. It is exact as α goes to zero.
func excessInformation(μ, α float64) float64 {
	share := μ / (1 + α*μ)
	return share * share / 2
}

// observeExcess adds what a count says of α, when its log mean was believed to have the variance v.
func observeExcess(e *forecast.Excess, μ, v float64, r Row) {
	const (
		unsure    = 0.5 // the information of one large count, for the α that it starts from
		mostScore = 8   // sd, so that one count cannot make the next teach nothing
	)
	if e.Information == 0 {
		*e = forecast.Excess{Alpha: e.Value(), Information: unsure}
	}
	total := func() float64 { return max(e.Alpha+v+e.Alpha*v, leastα) }
	information := excessInformation(μ, total())
	score := min(excessScore(r.Y, μ*math.Sqrt(1+v), total()), mostScore*max(math.Sqrt(information), 1))
	e.Information += r.Weight * information
	e.Alpha = max(e.Alpha/2, e.Alpha+r.Weight*score/e.Information)
	// Counts that looked like Poisson's seemed to tell far more of α than they do once it is larger.
	e.Information *= excessInformation(μ, total()) / information
}
