package bandit

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/blr-go/blr"
)

func normal(loc, sd float64) blr.Dist { return blr.Dist{Loc: loc, Scale: sd, DF: math.Inf(1)} }

func TestChancesAgainstClosedForms(t *testing.T) {
	beats := func(a, b blr.Dist) float64 {
		return math.Erfc((b.Loc-a.Loc)/math.Hypot(a.Scale, b.Scale)/math.Sqrt2) / 2
	}
	cauchy := func(loc, scale float64) blr.Dist { return blr.Dist{Loc: loc, Scale: scale, DF: 1} }
	type trial struct {
		beliefs []blr.Dist
		first   float64
	}
	trials := []trial{
		{[]blr.Dist{normal(1, 1)}, 1},
		{[]blr.Dist{cauchy(1, 1), cauchy(0, 2)}, 0.5 + math.Atan(1.0/3)/math.Pi},
		{[]blr.Dist{normal(1, 0), normal(1, 0), normal(1, 2), normal(0, 0)}, 0.25},
		{[]blr.Dist{{}, normal(9, 1), {}}, 0.5},
		{[]blr.Dist{normal(9, 1), {}}, 0},
		{[]blr.Dist{normal(1e9, 1e-20), normal(1e9, 1e-20)}, 0.5},
		{[]blr.Dist{{Scale: 1e140, DF: 0.5}, normal(0, 1e-300)}, 0.5},
	}
	for _, sd := range []float64{0, 1e-12, 1e-3, 0.1, 0.5, 1, 3, 1e6} {
		for gap := -4.0; gap <= 4; gap += 0.25 {
			a, b := normal(1e3+gap*max(1, sd), sd), normal(1e3, 1)
			trials = append(trials, trial{[]blr.Dist{a, b}, beats(a, b)})
		}
	}
	for _, c := range trials {
		chances, sum := chancesOfBest(c.beliefs), 0.0
		for _, p := range chances {
			sum += p
		}
		if !(math.Abs(chances[0]-c.first) < 0.002 && math.Abs(sum-1) < 1e-12) {
			t.Errorf("%v: got %v, want %v first", c.beliefs, chances, c.first)
		}
	}
	if far := chancesOfBest([]blr.Dist{normal(-12, 1), normal(0, 1)}); !(far[0] > 0) {
		t.Errorf("a belief far behind has the chance %v", far[0])
	}
}

func TestChancesAreThoseOfDraws(t *testing.T) {
	const draws = 100_000
	rng := rand.New(rand.NewPCG(1, 1))
	for _, n := range []int{3, 5, 20} {
		beliefs, wins := make([]blr.Dist, n), make([]float64, n)
		for i := range beliefs {
			beliefs[i] = blr.Dist{Loc: rng.NormFloat64(), Scale: math.Exp(rng.NormFloat64()), DF: []float64{2, 30, math.Inf(1)}[i%3]}
		}
		for range draws {
			winner, best := 0, math.Inf(-1)
			for i, d := range beliefs {
				if v := draw(d, rng); v > best {
					winner, best = i, v
				}
			}
			wins[winner] += 1.0 / draws
		}
		for i, p := range chancesOfBest(beliefs) {
			if math.Abs(p-wins[i]) > 0.001+3*math.Sqrt(p/draws) {
				t.Errorf("%+v, of %d: the chance is %v, and it won %v", beliefs[i], n, p, wins[i])
			}
		}
	}
}
