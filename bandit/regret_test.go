package bandit_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/blr-go/blr/bandit"
)

// A world has arms whose rewards are linear in standard normal features, with noise of sd 1.
type world struct {
	rng     *rand.Rand
	arms    []string
	weights [][]float64 // the intercept first
}

func newWorld(rng *rand.Rand, arms, features int) *world {
	w := &world{rng: rng}
	for i := range arms {
		weights := make([]float64, features+1)
		for j := range weights {
			weights[j] = rng.NormFloat64()
		}
		w.arms, w.weights = append(w.arms, fmt.Sprint(i)), append(w.weights, weights)
	}
	return w
}

func identity(v float64) float64 { return v }

// play returns b's regret and that of random play. B sees features and rewards through the given functions.
func (w *world) play(t testing.TB, b *bandit.Bandit, rounds int, feature, reward func(float64) float64) (regret, random float64) {
	x, means := make([]float64, b.Features()), make([]float64, len(w.arms))
	for range rounds {
		for i, weights := range w.weights {
			means[i] = weights[0]
		}
		for j := range x {
			v := w.rng.NormFloat64()
			x[j] = feature(v)
			for i, weights := range w.weights {
				means[i] += weights[j+1] * v
			}
		}
		arm := choose(t, b, x, w.rng)
		mean, best := means[slices.Index(w.arms, arm)], slices.Max(means)
		check(t, b.Reward(arm, x, reward(mean+w.rng.NormFloat64())))
		regret += best - mean
		for _, mean := range means {
			random += (best - mean) / float64(len(means))
		}
	}
	return regret, random
}

func TestRegretIsSmallInAnyUnits(t *testing.T) {
	relativeRegret := func(feature, reward func(float64) float64) float64 {
		var regret, random float64
		for seed := range uint64(20) {
			w := newWorld(seeded(seed), 5, 3)
			ours, theirs := w.play(t, newBandit(t, 3, w.arms...), 2000, feature, reward)
			regret, random = regret+ours, random+theirs
		}
		return regret / random
	}
	want := relativeRegret(identity, identity)
	if t.Logf("%.1f%% of the regret of random play", 100*want); want > 0.05 {
		t.Errorf("the regret is %.3f of random play's", want)
	}
	linear := func(scale, offset float64) func(float64) float64 {
		return func(v float64) float64 { return scale*v + offset }
	}
	for name, got := range map[string]float64{
		"rewards × 0.001":  relativeRegret(identity, linear(1e-3, 0)),
		"rewards × 1000":   relativeRegret(identity, linear(1e3, 0)),
		"rewards + 100":    relativeRegret(identity, linear(1, 100)),
		"features × 0.001": relativeRegret(linear(1e-3, 0), identity),
		"timestamps":       relativeRegret(linear(60, 1.7e9), identity),
	} {
		if math.Abs(got/want-1) > 1e-9 {
			t.Errorf("%s: the regret is %g of random play's, not %g", name, got, want)
		}
	}
}

func TestRareRewards(t *testing.T) {
	rates := map[string]float64{"a": 0.01, "b": 0.02, "c": 0.04}
	for seed := range uint64(20) {
		rng, b, best := seeded(seed), newBandit(t, 0, "a", "b", "c"), 0
		for round := range 20_000 {
			arm, click := choose(t, b, nil, rng), 0.0
			if rng.Float64() < rates[arm] {
				click = 1
			}
			if check(t, b.Reward(arm, nil, click)); round >= 15_000 && arm == "c" {
				best++
			}
		}
		if best < 4000 {
			t.Errorf("seed %d: the best arm had %d of the last 5000 rounds", seed, best)
		}
	}
}

func TestForgettingFollowsAChange(t *testing.T) {
	regretAfterChange := func(halfLife float64) (total float64) {
		for seed := range uint64(10) {
			w := newWorld(seeded(seed), 5, 3)
			b := newBandit(t, 3, w.arms...)
			check(t, b.SetHalfLife(halfLife))
			w.play(t, b, 4000, identity, identity)
			slices.Reverse(w.weights)
			w.play(t, b, 1000, identity, identity)
			regret, random := w.play(t, b, 1000, identity, identity)
			total += regret / random / 10
		}
		return total
	}
	with, without := regretAfterChange(200), regretAfterChange(math.Inf(1))
	if t.Logf("%.3f with forgetting, %.3f without", with, without); with > 0.12 || with > without/3 {
		t.Errorf("the regret is %.3f of random play's with forgetting, and %.3f without", with, without)
	}
}

func TestStuckAndConstantFeatures(t *testing.T) {
	rng, b := seeded(1), newBandit(t, 2, "up", "down")
	check(t, b.SetHalfLife(50))
	slopes := map[string]float64{"up": 1, "down": -1}
	play := func(rounds int, feature func() float64) (right int) {
		for range rounds {
			x := []float64{1, feature()}
			arm := choose(t, b, x, rng)
			if check(t, b.Reward(arm, x, slopes[arm]*x[1]+0.2*rng.NormFloat64())); slopes[arm]*x[1] > 0 {
				right++
			}
		}
		return right
	}
	play(200, rng.NormFloat64)
	for _, stuck := range []float64{3.7, 0} {
		play(60_000, func() float64 { return stuck })
		play(300, rng.NormFloat64)
		if right := play(500, rng.NormFloat64); right < 425 {
			t.Errorf("after sticking at %g, %d choices of 500 are right", stuck, right)
		}
	}
}
