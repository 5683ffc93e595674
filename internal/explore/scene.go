package explore

import (
	"cmp"
	"math"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/internal/chart"
	"github.com/blr-go/blr/internal/scene"
)

const (
	level = 0.95
	draws = 3
)

// A sceneJSON is all that the page draws for one state.
type sceneJSON struct {
	N     int `json:"n"`
	Count int `json:"count"`

	Pair         []string   `json:"pair"`
	WeightLimits box        `json:"weightLimits"`
	Masses       []float64  `json:"masses"`
	Prior        belief     `json:"prior"`
	Likelihood   likelihood `json:"likelihood"`
	Posterior    belief     `json:"posterior"`

	DataLimits  box       `json:"dataLimits"`
	Time        bool      `json:"time"` // the predictor is in seconds since 1970
	Held        string    `json:"held"` // the other inputs, in words
	Xs          []float64 `json:"xs"`   // where every series is given
	Mean        band      `json:"mean"`
	Observation band      `json:"observation"`
	Draws       []line    `json:"draws"`
	Truth       *line     `json:"truth"`
	Probe       probe     `json:"probe"`
	Points      *points   `json:"points,omitempty"`

	Coefficients []coefficient `json:"coefficients"`
	Exact        bool          `json:"exact"` // the rows leave no noise, so intervals are only rounding error
	NoiseSD      formula.Float `json:"noiseSD"`
	LogEvidence  formula.Float `json:"logEvidence"`
	RowScore     formula.Float `json:"rowScore"` // the newest row's log density before it was learned
}

// A box is the limits of two axes.
type box [2][2]float64

func boxOf(x, y chart.Range) box { return box{{x.Min, x.Max}, {y.Min, y.Max}} }

func (b box) ranges() (x, y chart.Range) {
	return chart.Range{Min: b[0][0], Max: b[0][1]}, chart.Range{Min: b[1][0], Max: b[1][1]}
}

// A series has a value for each of the Xs, or null where there is none.
type series []formula.Float

func seriesOf(values []float64) series {
	s := make(series, len(values))
	for i, v := range values {
		s[i] = formula.Float(v)
	}
	return s
}

type band struct {
	Lower series `json:"lower"`
	Upper series `json:"upper"`
}

func bandOf(beliefs []blr.Dist) band {
	_, lower, upper := scene.Band(beliefs, level)
	return band{seriesOf(lower), seriesOf(upper)}
}

// A line is some weights: their place in the pair's plane, and their curve.
type line struct {
	At [2]float64 `json:"at"`
	Ys series     `json:"ys"`
}

// A probe gives the line at any place in the pair's plane: it is the mean's,
// plus each slope times the step along that axis.
type probe struct {
	line
	Slopes [][]float64 `json:"slopes"` // for each of the Xs
}

// points are the rows as they are drawn.
type points struct {
	Xs series `json:"xs"`
	Ys series `json:"ys"`
}

type coefficient struct {
	Term     string        `json:"term"`
	Estimate formula.Float `json:"estimate"`
	Lower    formula.Float `json:"lower"`
	Upper    formula.Float `json:"upper"`
}

func (r *request) scene(withPoints bool) (*sceneJSON, error) {
	moments, err := r.after(max(0, r.N-1), r.N)
	if err != nil {
		return nil, err
	}
	before, now := moments[0], moments[1]
	out := &sceneJSON{
		N: r.N, Count: len(r.order), Pair: r.pair(now), Exact: r.source.fitsExactly(now),
		NoiseSD: formula.Float(now.Posterior.NoiseSD()), LogEvidence: formula.Float(now.Posterior.LogEvidence()), RowScore: formula.Float(math.NaN()),
	}
	for _, name := range now.Names {
		centre, lower, upper := scene.Band([]blr.Dist{now.Weight(name)}, level)
		out.Coefficients = append(out.Coefficients, coefficient{name, formula.Float(centre[0]), formula.Float(lower[0]), formula.Float(upper[0])})
	}
	if r.N > 0 && !r.source.fitsExactly(before) { // or else the density would be that of rounding error
		newest := r.rows(r.N-1, r.N)
		xs, offsets, err := before.Design(newest.Batch)
		if err != nil {
			return nil, err
		}
		out.RowScore = formula.Float(before.Posterior.Predict(xs[0]).LogProb(newest.Ys[0] - offsets[0]))
	}
	if withPoints {
		xs, ys, err := r.section.Points(r.rows(0, len(r.order)))
		if err != nil {
			return nil, err
		}
		out.Points = &points{seriesOf(xs), seriesOf(ys)}
	}
	return out, cmp.Or(r.amongWeights(out, before, now), r.amongRows(out, now))
}

// amongRows fills in the last panel.
func (r *request) amongRows(out *sceneJSON, now *scene.Moment) error {
	s := r.section
	out.DataLimits, out.Time, out.Held, out.Xs = boxOf(s.XAxis.Range, s.YAxis.Range), s.XAxis.Scale == chart.Dates, s.HeldAt(false), s.Xs
	weights := [][]float64{now.Posterior.Mean()}
	if truth := r.truth(); truth != nil {
		weights = append(weights, truth)
	}
	sc, sceneErr := scene.New(s, now, draws, r.Seed)
	lines, linesErr := s.Lines(now, weights...)
	slopes, slopesErr := s.Slopes(now, out.Pair)
	if err := cmp.Or(sceneErr, linesErr, slopesErr); err != nil {
		return err
	}
	places := now.Belief(out.Pair).Places
	lineOf := func(l scene.Line) line {
		return line{[2]float64{l.Weights[places[0]], l.Weights[places[1]]}, seriesOf(l.Ys)}
	}
	out.Mean, out.Observation, out.Probe, out.Draws = bandOf(sc.Mean), bandOf(sc.Observation), probe{lineOf(lines[0]), slopes}, []line{}
	for _, draw := range sc.Draws {
		out.Draws = append(out.Draws, lineOf(draw))
	}
	if len(lines) > 1 {
		out.Truth = new(lineOf(lines[1]))
	}
	return nil
}
