package explore

import (
	"cmp"
	"fmt"
	"iter"
	"slices"

	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/internal/scene"
)

// A state is all that the user has chosen.
type state struct {
	Source string `json:"source"`
	Edits  []edit `json:"edits"`
	N      int    `json:"n"` // the rows learned

	Prior      string  `json:"prior"` // normal, flat, auto, ard or given
	PriorMean  float64 `json:"priorMean"`
	PriorSD    float64 `json:"priorSD"`
	NoiseSD    float64 `json:"noiseSD"`
	LearnNoise bool    `json:"learnNoise"`

	Pair         []string `json:"pair"` // of weights; names that the model lacks give way to a default
	Predictor    string   `json:"predictor"`
	Seed         uint64   `json:"seed"`
	WeightLimits *box     `json:"weightLimits,omitempty"` // for a saved figure
}

// A request is a state that has been checked, with the rows that its edits leave.
type request struct {
	state
	*draft
	section *scene.Section
	priors  []string
	noiseSD float64 // 0 to learn it
}

func newRequest(src *source, st state) (r *request, err error) {
	r = &request{state: st, priors: []string{cmp.Or(st.Prior, "flat")}}
	if r.draft, err = newDraft(src, st.Edits); err != nil {
		return nil, err
	}
	if st.N < 0 || st.N > len(r.order) {
		return nil, fmt.Errorf("there is no row %d among %d", st.N, len(r.order))
	}
	if r.section, err = src.section(st.Predictor); err != nil {
		return nil, err
	}
	switch st.Prior {
	case "normal":
		r.priors[0] = fmt.Sprintf("normal(%v,%v)", st.PriorMean, st.PriorSD)
	case "given":
		r.priors = src.file.options.Priors
	}
	if !st.LearnNoise {
		r.noiseSD = st.NoiseSD
	}
	return r, nil
}

// withPrior returns a copy of a model under the state's prior.
func (r *request) withPrior(m *formula.Model) (*formula.Model, error) {
	m = m.Clone()
	return m, m.SetPrior(r.priors, r.noiseSD)
}

// moments yields the model after each of the counts of rows, which must not fall,
// or else why that one could not be solved.
func (r *request) moments(counts ...int) iter.Seq2[*scene.Moment, error] {
	return func(yield func(*scene.Moment, error) bool) {
		model, learned := r.source.blank.Clone(), 0
		for _, n := range counts {
			if err := r.learn(model, learned, n); err != nil {
				yield(nil, err)
				return
			}
			if learned = n; !yield(r.solve(model)) {
				return
			}
		}
	}
}

func (r *request) solve(model *formula.Model) (*scene.Moment, error) {
	model, err := r.withPrior(model)
	if err != nil {
		return nil, err
	}
	m, err := scene.NewMoment(model, r.source.final)
	if err != nil {
		return nil, err
	}
	return m, checkWeights(m) // only a flat prior drops reference levels, so another may pass the limit
}

// after returns the model after each of the counts of rows.
func (r *request) after(counts ...int) (moments []*scene.Moment, err error) {
	for m, err := range r.moments(counts...) {
		if err != nil {
			return nil, err
		}
		moments = append(moments, m)
	}
	return moments, nil
}

// pair returns the two weights to draw: those chosen if the moment has them.
func (r *request) pair(m *scene.Moment) []string {
	for _, pair := range [][]string{r.Pair, r.source.State.Pair} {
		if len(pair) == 2 && pair[0] != pair[1] && slices.Contains(m.Names, pair[0]) && slices.Contains(m.Names, pair[1]) {
			return pair
		}
	}
	return m.Names[:2]
}

// truth returns the weights behind the rows, or nil.
func (r *request) truth() []float64 {
	if r.cleared {
		return nil
	}
	return r.source.truth
}
