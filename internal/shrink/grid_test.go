package shrink

import (
	"math"
	"testing"
)

func TestGridFindsEveryMode(t *testing.T) {
	type bump struct{ mass, at, width float64 }
	for name, bumps := range map[string][]bump{
		"wide":                     {{1, 20, 2}},
		"far narrower than a step": {{3, 7.123, 1e-6}},
		"two, far apart":           {{1, 5, 0.5}, {2, 60.4, 0.01}},
	} {
		var mass, mean float64
		for _, b := range bumps {
			mass, mean = mass+b.mass, mean+b.mass*b.at
		}
		var g grid
		got := g.integrate(func(at float64) (logProb, bound float64) {
			logProb = math.Inf(-1)
			for _, b := range bumps {
				z := (at - b.at) / b.width
				logProb = max(logProb, math.Log(b.mass/b.width/math.Sqrt(2*math.Pi))-z*z/2)
			}
			return logProb, 100 - at
		}, 0)
		var centre float64
		for _, n := range g.nodes {
			centre += n.prob * n.at
		}
		if math.Abs(got-math.Log(mass)) > 1e-4 || math.Abs(centre*mass/mean-1) > 1e-4 {
			t.Errorf("%s: the mass is %g and the mean %g, want %g and %g", name, math.Exp(got), centre, mass, mean/mass)
		}
	}
}
