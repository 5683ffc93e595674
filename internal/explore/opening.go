package explore

import (
	"encoding/binary"
	"fmt"
	"hash/fnv"
	"math"
	"slices"
	"strings"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/internal/scene"
)

// An opening is what the page needs to know of a source.
type opening struct {
	Formula      string   `json:"formula"`
	Columns      []string `json:"columns"` // all the file's, as a formula spells them
	RowsKey      string   `json:"rowsKey"` // equal for sources with the same rows and response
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
	responses := fnv.New128a()
	_ = binary.Write(responses, binary.LittleEndian, s.rows.Columns[0].Numbers) // a hash never fails
	s.RowsKey = fmt.Sprintf("%s %x", s.file.ID, responses.Sum(nil))
	st := &s.State
	st.Edits, st.N, st.Prior, st.LearnNoise, st.Predictor, st.Seed = []edit{}, s.rows.Len, "flat", true, s.Predictors[0], 1
	s.fitSliders()
	if err := s.choosePair(); err != nil {
		return err
	}
	section, err := s.section(st.Predictor)
	if err != nil {
		return err
	}
	if epochs := section.Epochs(); epochs != "" {
		s.Notes = append(s.Notes, epochs+".")
	} else if slices.ContainsFunc(s.rows.Columns, func(c formula.Column) bool { return c.Kind == formula.Time }) {
		s.Notes = append(s.Notes, "For the weights, a date counts in days since 1970.")
	}

	if sd := s.file.options.NoiseSD; sd > 0 {
		st.NoiseSD, st.LearnNoise = sd, false
	}
	// A prior for a term that this formula lacks is left behind.
	if weights, err := s.givenPrior(); err == nil && weights != nil {
		s.adopt(weights)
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

// choosePair starts with two weights that are determined early, so that there is
// something to watch. In a table sorted by a category, a level's weight is not.
func (s *source) choosePair() error {
	const firstFew = 32 // rows, within which no weight counts as earlier than another
	var counts []int
	for n := firstFew; n < s.rows.Len; n *= 2 {
		counts = append(counts, n)
	}
	// With the noise known, only the predictors decide what is determined.
	r, err := newRequest(s, state{Predictor: s.State.Predictor, NoiseSD: s.State.NoiseSD})
	if err != nil {
		return err
	}
	moments, err := r.after(append(counts, s.rows.Len)...)
	if err == nil {
		s.State.Pair = scene.DefaultPair(moments...)
	}
	return err
}

// givenPrior returns each weight's prior from the command line, or nil.
func (s *source) givenPrior() ([]blr.WeightPrior, error) {
	if len(s.file.options.Priors) == 0 {
		return nil, nil
	}
	r, err := newRequest(s, state{Predictor: s.State.Predictor, Prior: "given", NoiseSD: s.file.options.NoiseSD})
	if err != nil {
		return nil, err
	}
	start, err := r.after(0)
	if err != nil {
		return nil, err
	}
	return start[0].Prior.(blr.PerWeight).Weights, nil
}

// fitSliders lets the prior run from one that pins the least weight near zero to
// one that leaves the greatest free, and the noise up to the responses' range.
func (s *source) fitSliders() {
	post, exact := s.final.Posterior, s.fitsExactly(s.final)
	var sizes []float64 // of the weights
	for j := range post.Dim() {
		d := post.Coef(j)
		if zero := exact && math.Abs(d.Loc) <= 100*d.Scale; d.Bounded() && !zero {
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

	span, noise := roundUp(s.extents.Columns[0].Padded(scene.Padding).Span()), post.NoiseSD()
	if math.IsNaN(noise) || exact {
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
