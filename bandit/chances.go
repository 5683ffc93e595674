package bandit

import (
	"math"
	"slices"

	"github.com/blr-go/blr"
)

// chancesOfBest returns the probability that each of some independent beliefs has the highest draw.
//
// The highest draw has the distribution G = ΠFᵢ, and belief i wins with the probability ∫ G d(log Fᵢ).
// So each step along the axis shares its part of G among the beliefs by their rises in log F. That
// is off by less than the product of the rises in G and in log G, which sets the step's length.
func chancesOfBest(beliefs []blr.Dist) []float64 {
	const tail, tolerance = 1e-4, 0.004
	n := len(beliefs)
	chances, logs := make([]float64, n), make([]float64, 2*n)
	here, there := logs[:n], logs[n:]

	// Below the highest of the beliefs' low ends G is negligible. Above it no F is zero, or jumps.
	for i, d := range beliefs {
		if there[i] = math.Inf(1); d.Bounded() {
			there[i] = d.Quantile(tail)
		}
	}
	t, leaders, step := slices.Max(there), 0.0, 0.0
	for i, low := range there {
		if low == t {
			chances[i], leaders, step = 1, leaders+1, max(step, beliefs[i].Scale)
		}
	}
	logG := 0.0
	if !math.IsInf(t, 1) {
		logG = logCDFs(here, beliefs, t)
	}
	for i := range chances {
		chances[i] *= math.Exp(logG) / leaders
	}

	for logG < 0 {
		least := math.Nextafter(t, math.Inf(1))
		next := max(t+step, least)
		if logG > -tail {
			next = math.Inf(1)
		}
		logNext := logCDFs(there, beliefs, next)
		mass, rise := math.Exp(logNext)-math.Exp(logG), logNext-logG
		doubt := mass * min(rise, 1)
		if step = next - t; doubt > tolerance && t+step/2 > t && t+step/2 < next {
			step /= 2
			continue
		}
		for i := 0; i < n && rise > 0; i++ {
			chances[i] += math.Exp(logNext) * -math.Expm1(-rise) * (max(0, there[i]-here[i]) / rise)
		}
		t, logG, here, there = next, logNext, there, here
		step *= min(16, 0.8*math.Sqrt(tolerance/math.Abs(doubt)))
	}
	return chances
}

// logCDFs puts each belief's log F(t) in dst, and returns their sum.
func logCDFs(dst []float64, beliefs []blr.Dist, t float64) (sum float64) {
	for i, d := range beliefs {
		dst[i] = math.Log1p(-d.Survival(t))
		sum += dst[i]
	}
	return sum
}
