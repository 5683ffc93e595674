package explore

import (
	"math"
	"slices"
	"strings"

	"github.com/blr-go/blr"
	"gonum.org/v1/gonum/floats"
)

// A box is the limits of two axes.
type box [2][2]float64

// An opening is what the page needs to know of a source.
type opening struct {
	RowsKey      string   `json:"rowsKey"` // equal for sources to which the same edits apply
	Response     string   `json:"response"`
	Predictors   []string `json:"predictors"`
	GivenPrior   string   `json:"givenPrior"` // from the command line, if the sliders cannot say it
	Notes        []string `json:"notes,omitempty"`
	Sliders      sliders  `json:"sliders"`
	WeightLimits *box     `json:"weightLimits"` // nil to follow the posterior
	State        state    `json:"state"`
}

// sliders holds each slider's ends.
type sliders struct {
	PriorMean [2]float64 `json:"priorMean"`
	PriorSD   [2]float64 `json:"priorSD"`
	NoiseSD   [2]float64 `json:"noiseSD"`
}

// describe chooses the first state, and ranges for the sliders that suit the
// rows' units.
func (s *source) describe(text string) error {
	st := &s.State
	st.Edits, st.N, st.Prior, st.LearnNoise, st.Predictor, st.Seed = []edit{}, s.rows.Len, "flat", true, s.Predictors[0], 1
	flat, _, err := s.layout([]string{"flat"}, 0)
	if err != nil {
		return err
	}
	s.fitSliders(flat.Posterior)
	pair := choosePair(flat.Solution, nil)
	st.Pair = []string{flat.Names[pair[0]], flat.Names[pair[1]]}

	options := s.file.options
	if options.NoiseSD > 0 {
		st.NoiseSD, st.LearnNoise = options.NoiseSD, false
	}
	if len(options.Priors) > 0 {
		// A prior for a term that this formula lacks is left behind.
		if given, _, err := s.layout(options.Priors, options.NoiseSD); err == nil {
			s.adopt(given.Prior.(blr.PerWeight).Weights)
		}
	}
	if l := s.file.lesson; l != nil {
		st.N, st.Prior, st.PriorSD, st.NoiseSD, st.LearnNoise = l.rows, "normal", l.priorSD, l.noise, false
		if s.truth = l.truth[strings.ReplaceAll(text, " ", "")]; s.truth != nil {
			s.WeightLimits = l.weightLimits
		}
	}
	widen(&s.Sliders.PriorMean, st.PriorMean)
	widen(&s.Sliders.PriorSD, st.PriorSD)
	widen(&s.Sliders.NoiseSD, st.NoiseSD)
	return nil
}

func (s *source) fitSliders(post *blr.Posterior) {
	var sizes []float64 // of the weights
	for j := range post.Dim() {
		if d := post.Coef(j); d.Bounded() && math.Abs(d.Loc)+d.Scale > 0 {
			sizes = append(sizes, math.Abs(d.Loc)+d.Scale)
		}
	}
	if sizes == nil {
		sizes = []float64{1}
	}
	least, most := roundUp(slices.Min(sizes)), roundUp(slices.Max(sizes))
	s.Sliders.PriorMean = [2]float64{-2 * most, 2 * most}
	s.Sliders.PriorSD = [2]float64{least / 50, 20 * most}
	s.State.PriorSD = most

	ys := padded(s.rows.Columns[0].Numbers)
	span, noise := roundUp(ys[1]-ys[0]), post.NoiseSD()
	if !(noise > 1e-9*span) { // too few rows, or an exact fit
		noise = span / 20
	}
	s.State.NoiseSD = roundUp(noise)
	s.Sliders.NoiseSD = [2]float64{s.State.NoiseSD / 20, span}
}

// adopt starts with the command line's prior, on the sliders if they can say it.
func (s *source) adopt(weights []blr.WeightPrior) {
	first := weights[0]
	if first.Kind == blr.NormalWeight && !slices.ContainsFunc(weights, func(w blr.WeightPrior) bool { return w != first }) {
		s.State.Prior, s.State.PriorMean, s.State.PriorSD = "normal", first.Mean, first.SD
	} else {
		s.State.Prior, s.GivenPrior = "given", "as given: "+strings.Join(s.file.options.Priors, ", ")
	}
}

func widen(ends *[2]float64, value float64) {
	*ends = [2]float64{min(ends[0], value), max(ends[1], value)}
}

// roundUp returns the least of 1, 2, 5, 10, 20 and so on that is at least x.
func roundUp(x float64) float64 {
	power := math.Pow10(int(math.Floor(math.Log10(x))))
	for _, factor := range []float64{1, 2, 5} {
		if factor*power >= x {
			return factor * power
		}
	}
	return 10 * power
}

// padded returns limits with room around the values.
func padded(values []float64) [2]float64 {
	low, high := floats.Min(values), floats.Max(values)
	margin := (high - low) / 12
	if !(margin > 1e-14*math.Abs(low)) {
		margin = max(1, math.Abs(low)/10)
	}
	return [2]float64{low - margin, high + margin}
}
