package explore

import (
	"math"

	"github.com/blr-go/blr/internal/chart"
	"github.com/blr-go/blr/internal/scene"
)

// A belief is a [scene.Belief] as the page draws it. The contour that holds each
// mass is centre + radius·(cos t·axes[0] + sin t·axes[1]).
type belief struct {
	Centre [2]float64    `json:"centre"`
	Axes   [2][2]float64 `json:"axes"`
	Radii  []float64     `json:"radii"`
	Note   string        `json:"note"` // why there are no contours
}

// A likelihood is a [scene.Likelihood] as the page draws it: normal·w is near offset.
type likelihood struct {
	Normal     []float64 `json:"normal"`
	Offset     float64   `json:"offset"`
	HalfWidths []float64 `json:"halfWidths"` // of the strip for each mass
	Note       string    `json:"note"`
}

// amongWeights fills in the first three panels.
func (r *request) amongWeights(out *sceneJSON, before, now *scene.Moment) error {
	posterior := now.Belief(out.Pair)
	out.Masses, out.Prior, out.Posterior = scene.Masses, r.beliefOf(before.Belief(out.Pair), r.N-1), r.beliefOf(posterior, r.N)
	out.Likelihood = likelihood{Normal: []float64{0, 0}, HalfWidths: []float64{}, Note: "No row yet"}
	if r.N > 0 {
		l, err := scene.NewLikelihood(before, now, out.Pair, r.rows(r.N-1, r.N))
		if err != nil {
			return err
		}
		out.Likelihood = likelihoodOf(l)
	}
	if posterior.Margins != nil {
		out.WeightLimits = room(posterior, 1, out.Exact)
		return nil
	}
	// Until there is a posterior to follow, look at where it is going. A belief
	// from a few rows is about √n times as wide as that from all n.
	out.WeightLimits = box{r.source.Sliders.PriorMean, r.source.Sliders.PriorMean}
	last, err := r.after(len(r.order))
	if err != nil {
		return err
	}
	if b := last[0].Belief(out.Pair); b.Margins != nil {
		out.WeightLimits = room(b, math.Sqrt(float64(len(r.order))), r.source.fitsExactly(last[0]))
	}
	return nil
}

// room returns limits that would show a belief so many times as wide.
func room(b scene.Belief, times float64, exact bool) box {
	const spare = 1.3 // so that the next rows can move it without moving the axes
	limits := b.Room(nil)
	for k, w := range b.Margins {
		if limits[k] = limits[k].Padded((spare*times - 1) / 2); exact { // its width is rounding error
			half := max(math.Abs(w.Loc)/10, 1e-3)
			limits[k] = chart.Range{Min: w.Loc - half, Max: w.Loc + half}
		}
	}
	return boxOf(limits[0], limits[1])
}

func (r *request) beliefOf(b scene.Belief, rows int) belief {
	out := belief{Radii: []float64{}}
	switch {
	case b.Margins == nil && rows <= 0 && r.Prior == "flat":
		out.Note = "Flat: every line is as likely as any other"
	case b.Margins == nil:
		out.Note = "Undetermined: it needs more rows, or a normal prior"
	default:
		x, y := b.Margins[0], b.Margins[1]
		out.Centre = [2]float64{x.Loc, y.Loc}
		out.Axes = [2][2]float64{{x.Scale, b.Correlation * y.Scale}, {0, math.Sqrt(1-b.Correlation*b.Correlation) * y.Scale}}
		for _, mass := range scene.Masses {
			out.Radii = append(out.Radii, scene.Radius(mass, x.DF))
		}
	}
	return out
}

func likelihoodOf(l scene.Likelihood) likelihood {
	out := likelihood{Normal: l.Slopes, Offset: l.Loc, HalfWidths: []float64{}}
	switch {
	case math.IsInf(l.Scale, 0):
		out.Note = "Not yet determined: it depends on the other weights"
	case l.Slopes[0] == 0 && l.Slopes[1] == 0:
		out.Note = "This row says nothing about these two weights"
	case math.IsNaN(l.Scale):
		out.HalfWidths, out.Note = []float64{0}, "Its width is the noise, which is not yet determined"
	default:
		l.Loc = 0
		for _, mass := range scene.Masses {
			_, half := l.Interval(mass)
			out.HalfWidths = append(out.HalfWidths, half)
		}
	}
	return out
}
