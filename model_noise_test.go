package blr

import (
	"fmt"
	"math"
	"testing"
)

// online is what a Model and a Window have in common.
type online interface {
	Learn(x []float64, y float64) (Dist, error)
	Posterior() (*Posterior, error)
}

func TestLearnedPriorsFollowAChangeOfNoise(t *testing.T) {
	const change, rows = 6200, 6500
	learners := map[string]func(Prior) online{
		"model":  func(p Prior) online { return ok(New(3, p))(t) },
		"window": func(p Prior) online { return ok(NewWindow(3, p, 280))(t) },
		"half-life": func(p Prior) online {
			m := ok(New(3, p))(t)
			check(t, m.SetHalfLife(500))
			return m
		},
	}
	for name, learner := range learners {
		for _, prior := range []string{"faa", "frr", "nnn", "fna"} {
			for _, c := range []struct{ slope, before, after float64 }{{1, 0.01, 10}, {0, 0, 10}, {1, 1, 2}, {1, 10, 0.01}} {
				rng, m := seeded(1), learner(spelled(prior))
				for r := range rows {
					x, sd := []float64{1, rng.NormFloat64(), rng.NormFloat64()}, c.before
					var want Dist
					if r >= change {
						sd = c.after
					}
					if r > change && r%7 == 0 {
						want = ok(m.Posterior())(t).Predict(x)
					}
					if got := ok(m.Learn(x, 2+c.slope*x[1]+sd*rng.NormFloat64()))(t); want.Bounded() {
						within(t, fmt.Sprintf("%s, %s, %v: the scale at row %d", name, prior, c, r), got.Scale, want.Scale, 0.02)
					}
				}
			}
		}
	}
}

// With the noise given, weights that had been shrunk to nothing must be let go when they come alive.
func TestShrinkageFollowsANewSignal(t *testing.T) {
	rng, m := seeded(1), ok(New(2, Auto{Flat: []int{0}, NoiseSD: 1}))(t)
	for r := range 20_020 {
		x := withIntercept(rng.NormFloat64())
		ok(m.Learn(x, rng.NormFloat64()+indicator(r >= 20_000)*1000*x[1]))(t)
	}
	within(t, "the mean", m.Linear(withIntercept(1)).Loc, ok(m.Posterior())(t).Linear(withIntercept(1)).Loc, 1e-3)
}

func TestSteadyNoiseBringsFewRefits(t *testing.T) {
	for _, sd := range []float64{1, 0} {
		rng, m, refits := seeded(1), ok(New(3, spelled("faa")))(t), 0
		for range 20_000 {
			x, last := []float64{1, rng.NormFloat64(), 1000 + rng.NormFloat64()}, m.conjugate
			if ok(m.Learn(x, math.Pi*x[1]-x[2]/3+sd*rng.NormFloat64()))(t); m.conjugate != last {
				refits++
			}
		}
		if refits > 300 {
			t.Errorf("noise of sd %g brought %d refits", sd, refits)
		}
	}
}
