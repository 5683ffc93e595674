package explore

import (
	"math"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/internal/figure"
)

// A belief is a posterior in the pair's plane, with the other weights integrated
// out. The contour that holds each mass is centre + radius·(cos t·axes[0] + sin t·axes[1]).
type belief struct {
	Centre [2]float64    `json:"centre"`
	Axes   [2][2]float64 `json:"axes"`
	Radii  []float64     `json:"radii"`
	Note   string        `json:"note"` // why there are no contours

	margins []blr.Dist // nil while undetermined
}

// A likelihood is what one row says of the pair: that normal·w is near offset.
type likelihood struct {
	Normal     [2]float64 `json:"normal"`
	Offset     float64    `json:"offset"`
	HalfWidths []float64  `json:"halfWidths"` // of the strip for each mass
	Note       string     `json:"note"`
}

func (sc *scene) weightSpace(f *frame, before, now *blr.Posterior) error {
	f.Pair, f.Masses = [2]string{sc.solved.Names[sc.pair[0]], sc.solved.Names[sc.pair[1]]}, figure.Masses
	f.Prior, f.Posterior, f.Likelihood = sc.belief(before, max(0, sc.N-1)), sc.belief(now, sc.N), sc.likelihood(before, now)
	if f.Posterior.margins != nil {
		f.WeightLimits = f.Posterior.room(1)
		return nil
	}
	// Until there is a posterior to follow, look at where it is going.
	return sc.posteriors([]int{len(sc.order)}, func(_ int, last *blr.Posterior) error {
		if b := sc.belief(last, len(sc.order)); b.margins != nil {
			f.WeightLimits = b.room(math.Sqrt(float64(len(sc.order))))
		} else {
			f.WeightLimits = box{sc.source.Sliders.PriorMean, sc.source.Sliders.PriorMean}
		}
		return nil
	})
}

func (sc *scene) belief(post *blr.Posterior, rows int) belief {
	margins, correlation := figure.Joint(post, sc.solved.Posterior, sc.pair[:])
	b := belief{Radii: []float64{}}
	switch {
	case margins != nil:
	case rows == 0 && sc.Prior == "flat":
		b.Note = "Flat: every line is as likely as any other"
		return b
	default:
		b.Note = "Not yet determined: it needs more rows"
		return b
	}
	x, y := margins[0], margins[1]
	b.margins, b.Centre = margins, [2]float64{x.Loc, y.Loc}
	b.Axes = [2][2]float64{{x.Scale, correlation * y.Scale}, {0, math.Sqrt(1-correlation*correlation) * y.Scale}}
	for _, mass := range figure.Masses {
		b.Radii = append(b.Radii, figure.Radius(mass, x.DF))
	}
	return b
}

// room returns limits that show a belief, were it so many times as wide.
func (b belief) room(times float64) (limits box) {
	const fewest = 6 // degrees of freedom: longer tails may leave the frame
	for k, d := range b.margins {
		half := 1.7 * times * d.Scale * figure.Radius(level, max(d.DF, fewest))
		if !(half > 1e-9*math.Abs(d.Loc)) { // the rows fit exactly
			half = max(math.Abs(d.Loc)/10, 1e-3)
		}
		limits[k] = [2]float64{d.Loc - half, d.Loc + half}
	}
	return limits
}

// given splits a row's mean into slopes times the pair, and a rest.
func (sc *scene) given(post *blr.Posterior, x []float64) (slopes []float64, rest blr.Dist) {
	return (&formula.Solution{Posterior: post}).Given(sc.pair[:], x)
}

// likelihood is that of the newest row, at the noise as it is now estimated.
func (sc *scene) likelihood(before, now *blr.Posterior) likelihood {
	l := likelihood{HalfWidths: []float64{}}
	if sc.N == 0 {
		l.Note = "No row yet"
		return l
	}
	x, y := sc.row(sc.N - 1)
	slopes, rest := sc.given(before, x)
	l.Normal, l.Offset = [2]float64(slopes), y-rest.Loc
	switch {
	case math.IsInf(rest.Scale, 0):
		l.Note = "Not yet determined: it depends on the other weights"
	case l.Normal == [2]float64{}:
		l.Note = "This row says nothing about these two weights"
	case math.IsNaN(now.NoiseSD()):
		l.HalfWidths, l.Note = []float64{0}, "Its width is the noise, which is not yet determined"
	default:
		spread := blr.Dist{Scale: math.Hypot(now.NoiseSD(), rest.Scale), DF: math.Inf(1)}
		for _, mass := range figure.Masses {
			_, half := spread.Interval(mass)
			l.HalfWidths = append(l.HalfWidths, half)
		}
	}
	return l
}
