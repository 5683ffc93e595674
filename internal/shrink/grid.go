package shrink

import "math"

// A node is one point of a quadrature rule.
type node struct {
	at      float64
	logProb float64 // of the integrand
	prob    float64 // its share of the integral
}

// A grid integrates a density of one variable by the midpoint rule, which converges
// exponentially on smooth bumps. It may be reused.
type grid struct{ nodes, spare []node }

const (
	// firstStep resolves the prior alone, whose bump is about one unit wide.
	firstStep = 0.5
	// negligible is how far below its peak, in logs, the density is dropped: e⁻¹⁵ is 3e-7.
	negligible = 15
	// maxSpan keeps the square of exp(at) finite.
	maxSpan = 300
	// maxNodes ends the refinement of a density so steep that it is all rounding error.
	maxNodes = 2000
)

// A density returns its log at a point, and a bound on its log at every later point.
type density func(at float64) (logProb, bound float64)

// integrate returns the log of f's integral from start upwards, and leaves the nodes in g.
// It finds every mode, however narrow. At start, f must be negligible or symmetric.
func (g *grid) integrate(f density, start float64) float64 {
	g.nodes = g.nodes[:0]
	step, top := firstStep, math.Inf(-1)
	for at := start + step/2; at < start+maxSpan; at += step {
		logProb, bound := f(at)
		g.nodes = append(g.nodes, node{at: at, logProb: logProb})
		if top = max(top, logProb); !(bound > top-negligible) {
			break
		}
	}
	// A posterior is about 1/√rows wide, so no real one needs a step of 1e-9.
	for ; step > 1e-9 && len(g.nodes) < maxNodes && g.coarse(top); step /= 2 {
		top = g.split(f, step, top)
	}

	kept, sum := g.nodes[:0], 0.0
	for _, n := range g.nodes {
		if n.logProb > top-negligible {
			n.prob = math.Exp(n.logProb - top)
			sum += n.prob
			kept = append(kept, n)
		}
	}
	for i := range kept {
		kept[i].prob /= sum
	}
	g.nodes = kept
	return top + math.Log(sum*step)
}

// bend returns minus the second difference at node i. On a Gaussian it is the square of
// the step in standard deviations.
func (g *grid) bend(i int) float64 {
	before, after := g.nodes[max(i-1, 0)], g.nodes[min(i+1, len(g.nodes)-1)]
	return 2*g.nodes[i].logProb - before.logProb - after.logProb
}

// ceiling returns how high the density may rise near node i: a peak can hide between nodes.
func (g *grid) ceiling(i int) float64 {
	if i < 0 || i >= len(g.nodes) {
		return math.Inf(-1)
	}
	here := g.nodes[i].logProb
	if i > 0 && g.nodes[i-1].logProb > here || i+1 < len(g.nodes) && g.nodes[i+1].logProb > here {
		return here
	}
	return here + g.bend(i)
}

// coarse reports whether the density bends too sharply between nodes that matter, those
// that may reach a twentieth (e⁻³) of the peak. On a Gaussian, a bend of 1.5 leaves an error of 4e-6.
func (g *grid) coarse(top float64) bool {
	for i := range g.nodes {
		if g.bend(i) > 1.5 && g.ceiling(i) > top-3 {
			return true
		}
	}
	return false
}

// split halves the step where the density is not negligible, and returns the new peak.
func (g *grid) split(f density, step, top float64) float64 {
	finer, newTop := g.spare[:0], math.Inf(-1)
	for i, n := range g.nodes {
		if max(g.ceiling(i-1), g.ceiling(i), g.ceiling(i+1)) < top-negligible {
			continue
		}
		for _, at := range [2]float64{n.at - step/4, n.at + step/4} {
			logProb, _ := f(at)
			finer = append(finer, node{at: at, logProb: logProb})
			newTop = max(newTop, logProb)
		}
	}
	g.nodes, g.spare = finer, g.nodes
	return newTop
}

// A halfCauchy is the prior of τ over the variable t of τ = knee·sinh(t). That is linear
// near zero, where the integrand is symmetric and needs no tail, and logarithmic beyond.
type halfCauchy struct {
	scale float64
	knee  float64 // below it, the likelihood must hardly depend on τ
}

// at returns τ², the prior density of t, and a bound on that density from t onwards.
func (h halfCauchy) at(t float64) (tau2, prob, bound float64) {
	e := math.Exp(t)
	tau, slope := h.knee*(e-1/e)/2, h.knee*(e+1/e)/2
	tau2 = tau * tau
	prob = 2 / math.Pi * h.scale * slope / (h.scale*h.scale + tau2)
	if tau < h.scale {
		return tau2, prob, 2 / math.Pi
	}
	return tau2, prob, prob
}

// newHalfCauchy suits a likelihood in which no direction has more than the given precision.
func newHalfCauchy(scale, precision float64) halfCauchy {
	return halfCauchy{scale: scale, knee: 1 / math.Sqrt(precision+1/(scale*scale))}
}
