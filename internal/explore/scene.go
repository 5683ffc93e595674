package explore

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/internal/figure"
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

// A scene is a state worked out as far as the rows' design.
type scene struct {
	state
	*sheet
	options formula.Options
	solved  *formula.Snapshot // the source under the prior: it names the weights
	layout  *layout
	added   design // of the sheet's edited rows
	pair    [2]int
}

func newScene(src *source, st state) (sc *scene, err error) {
	sc = &scene{state: st}
	if sc.sheet, err = newSheet(src, st.Edits); err != nil {
		return nil, err
	}
	if st.N < 0 || st.N > len(sc.order) {
		return nil, fmt.Errorf("there is no row %d among %d", st.N, len(sc.order))
	}
	if !slices.Contains(src.Predictors, st.Predictor) {
		return nil, fmt.Errorf("%q is none of the predictors %q", st.Predictor, src.Predictors)
	}
	switch st.Prior {
	case "normal":
		sc.options.Priors = []string{fmt.Sprintf("normal(%v,%v)", st.PriorMean, st.PriorSD)}
	case "given":
		sc.options.Priors = src.file.options.Priors
	default:
		sc.options.Priors = []string{cmp.Or(st.Prior, "flat")}
	}
	if !st.LearnNoise {
		sc.options.NoiseSD = st.NoiseSD
	}
	if sc.solved, sc.layout, err = src.layout(sc.options.Priors, sc.options.NoiseSD); err != nil {
		return nil, err
	}
	if sc.added, err = newDesign(sc.solved, sc.edited); err != nil {
		return nil, err
	}
	sc.pair = choosePair(sc.solved.Solution, st.Pair)
	return sc, nil
}

// choosePair returns the places of two weights: those named, or else the default.
func choosePair(solved *formula.Solution, names []string) [2]int {
	if len(names) == 2 {
		if i, j := slices.Index(solved.Names, names[0]), slices.Index(solved.Names, names[1]); min(i, j) >= 0 && i != j {
			return [2]int{i, j}
		}
	}
	return figure.DefaultPair(solved)
}

// truth returns the weights behind the rows, or nil.
func (sc *scene) truth() []float64 {
	if sc.cleared {
		return nil
	}
	return sc.source.truth
}

// row returns row i of the design, and its response less any offset.
func (sc *scene) row(i int) (x []float64, y float64) {
	d, row := &sc.layout.design, int(sc.order[i])
	if row < 0 {
		d, row = &sc.added, ^row
	}
	return d.x(row, row+1), d.ys[row]
}

// learn adds the rows from up to to.
func (sc *scene) learn(stats *blr.Stats, from, to int) error {
	for from < to {
		first, length := int(sc.order[from]), 1
		var err error
		if first < 0 {
			err = stats.Add(sc.row(from))
		} else {
			for from+length < to && int(sc.order[from+length]) == first+length {
				length++
			}
			err = sc.layout.learn(stats, first, first+length)
		}
		if err != nil {
			return err
		}
		from += length
	}
	return nil
}

// posteriors calls visit with the posterior after each of the counts of rows,
// which must not fall.
func (sc *scene) posteriors(counts []int, visit func(i int, post *blr.Posterior) error) error {
	stats, learned := blr.NewStats(sc.layout.dim), 0
	for i, n := range counts {
		if err := sc.learn(stats, learned, n); err != nil {
			return err
		}
		learned = n
		post, err := stats.Posterior(sc.solved.Prior)
		if err == nil {
			err = visit(i, post)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
