package explore

import (
	"context"
	"math"
	"slices"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/formula"
)

// mostSteps bounds the places at which each curve of evidence is worked out.
const mostSteps = 50

// An evidence shows how the evidence depends on the rows and on the sliders.
type evidence struct {
	Counts  []int           `json:"counts"`
	ByCount []formula.Float `json:"byCount"` // its log

	// These are at even steps along a slider, as shares of the highest. They
	// are empty where the slider is not in use or the evidence is undefined.
	ByPriorSD []float64 `json:"byPriorSD,omitempty"`
	ByNoiseSD []float64 `json:"byNoiseSD,omitempty"`
}

func (sc *scene) evidence(ctx context.Context) (*evidence, error) {
	e, steps := &evidence{Counts: []int{0}}, min(len(sc.order), mostSteps)
	for i := 1; i <= steps; i++ {
		e.Counts = append(e.Counts, i*len(sc.order)/steps)
	}
	err := sc.posteriors(e.Counts, func(_ int, post *blr.Posterior) error {
		e.ByCount = append(e.ByCount, formula.Float(post.LogEvidence()))
		return ctx.Err()
	})
	if err != nil || sc.N == 0 {
		return e, err
	}

	stats, prior := blr.NewStats(sc.layout.dim), sc.solved.Prior.(blr.PerWeight)
	if err := sc.learn(stats, 0, sc.N); err != nil {
		return nil, err
	}
	if sc.Prior == "normal" {
		e.ByPriorSD = hill(stats, sc.source.Sliders.PriorSD, func(sd float64) blr.Prior {
			return blr.Normal{Mean: []float64{sc.PriorMean}, SD: []float64{sd}, NoiseSD: prior.NoiseSD}
		})
	}
	if !sc.LearnNoise {
		e.ByNoiseSD = hill(stats, sc.source.Sliders.NoiseSD, func(sd float64) blr.Prior {
			return blr.PerWeight{Weights: prior.Weights, NoiseSD: sd}
		})
	}
	return e, nil
}

// hill returns the evidence along a logarithmic slider, as shares of the highest.
func hill(stats *blr.Stats, ends [2]float64, prior func(value float64) blr.Prior) []float64 {
	heights := make([]float64, mostSteps+1)
	for i := range heights {
		post, err := stats.Posterior(prior(ends[0] * math.Pow(ends[1]/ends[0], float64(i)/mostSteps)))
		if err != nil || math.IsNaN(post.LogEvidence()) {
			return nil
		}
		heights[i] = post.LogEvidence()
	}
	top := slices.Max(heights)
	if math.IsInf(top, 0) {
		return nil
	}
	for i, height := range heights {
		heights[i] = math.Exp(height - top)
	}
	return heights
}
