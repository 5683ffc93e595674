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

func (r *request) evidence(ctx context.Context) (*evidence, error) {
	e, steps := &evidence{Counts: []int{0}}, min(len(r.order), mostSteps)
	for i := 1; i <= steps; i++ {
		e.Counts = append(e.Counts, i*len(r.order)/steps)
	}
	for m, err := range r.moments(e.Counts...) {
		value := math.NaN() // a gap in the curve, since the panels do not depend on it
		if err == nil {
			value = m.Posterior.LogEvidence()
		}
		if e.ByCount = append(e.ByCount, formula.Float(value)); ctx.Err() != nil {
			return nil, ctx.Err()
		}
	}
	if r.N == 0 {
		return e, nil
	}

	now, err := r.after(r.N)
	if err != nil {
		return nil, err
	}
	stats, prior := now[0].Stats, now[0].Prior.(blr.PerWeight)
	if r.Prior == "normal" {
		e.ByPriorSD = hill(stats, r.source.Sliders.PriorSD, func(sd float64) blr.Prior {
			return blr.Normal{Mean: []float64{r.PriorMean}, SD: []float64{sd}, NoiseSD: prior.NoiseSD}
		})
	}
	if !r.LearnNoise {
		e.ByNoiseSD = hill(stats, r.source.Sliders.NoiseSD, func(sd float64) blr.Prior {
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
