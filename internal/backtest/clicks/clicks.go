// Package clicks simulates visitors who click at rates near 3%, to measure a bandit's regret.
package clicks

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/blr-go/blr/bandit"
)

// A World is a way to draw arms. Each arm's logit is linear in standard normal features.
type World struct {
	Name           string
	Arms, Features int
	// The sds of an arm's own intercept, of a slope that all arms share, and of an arm's own slope.
	Intercept, Shared, Own float64
}

// Worlds are those that docs/bandit.md reports.
var Worlds = []World{
	{"3 arms, no features", 3, 0, 0.3, 0, 0},
	{"20 arms, no features", 20, 0, 0.3, 0, 0},
	{"5 arms, 3 features that do not matter", 5, 3, 0.3, 0, 0},
	{"5 arms, 3 weak features", 5, 3, 0.3, 0.15, 0.15},
	{"5 arms, 3 strong features, mostly shared", 5, 3, 0.3, 1, 0.3},
	{"5 arms, 3 strong features", 5, 3, 0.3, 0, 1},
	{"5 arms, 10 features", 5, 10, 0.3, 0.3, 0.3},
}

// Play returns the expected clicks that a new bandit loses against the best arm for each visitor, and
// those that random play does. The arms and the visitors depend on the seed alone.
func (w World) Play(create func(features int, arms ...string) (*bandit.Bandit, error), seed uint64, rounds int) (regret, random float64, _ error) {
	world, draws := rand.New(rand.NewPCG(seed, 1)), rand.New(rand.NewPCG(seed, 2))
	names, weights := w.draw(world)
	b, err := create(w.Features, names...)
	if err != nil {
		return 0, 0, err
	}
	x, rates := make([]float64, w.Features), make([]float64, w.Arms)
	for range rounds {
		for j := range x {
			x[j] = world.NormFloat64()
		}
		for i, weights := range weights {
			logit := weights[w.Features]
			for j, v := range x {
				logit += weights[j] * v
			}
			rates[i] = 1 / (1 + math.Exp(-logit))
			random -= rates[i] / float64(w.Arms)
		}
		arm, err := b.Choose(x, draws)
		if err != nil {
			return 0, 0, err
		}
		rate, best, click := rates[slices.Index(names, arm)], slices.Max(rates), 0.0
		if regret, random = regret+best-rate, random+best; world.Float64() < rate {
			click = 1
		}
		if err := b.Reward(arm, x, click); err != nil {
			return 0, 0, err
		}
	}
	return regret, random, nil
}

// draw returns each arm's name, and its slopes and then its intercept.
func (w World) draw(rng *rand.Rand) (names []string, weights [][]float64) {
	shared := make([]float64, w.Features)
	for j := range shared {
		shared[j] = w.Shared * rng.NormFloat64()
	}
	for i := range w.Arms {
		own, variance := slices.Clone(shared), 0.0
		for j := range own {
			own[j] += w.Own * rng.NormFloat64()
			variance += own[j] * own[j]
		}
		// The root keeps the mean rate near 3%, however strong the features are.
		intercept := (math.Log(0.03/0.97) + w.Intercept*rng.NormFloat64()) * math.Sqrt(1+variance/4)
		names, weights = append(names, fmt.Sprint(i)), append(weights, append(own, intercept))
	}
	return names, weights
}
