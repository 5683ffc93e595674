package explore

import (
	"math"
	"math/rand/v2"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/formula"
	"gonum.org/v1/gonum/floats"
)

const (
	level = 0.95
	draws = 3
)

// A frame is all that the page draws for one state.
type frame struct {
	N     int `json:"n"`
	Count int `json:"count"`

	Pair         [2]string  `json:"pair"`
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
	NoiseSD      formula.Float `json:"noiseSD"`
	LogEvidence  formula.Float `json:"logEvidence"`
	RowScore     formula.Float `json:"rowScore"` // the newest row's log density before it was learned
}

// A series has a value for each of a frame's Xs, or null where there is none.
type series []formula.Float

type band struct {
	Lower series `json:"lower"`
	Upper series `json:"upper"`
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
	Slopes [2]series `json:"slopes"`
}

type coefficient struct {
	Term     string        `json:"term"`
	Estimate formula.Float `json:"estimate"`
	Lower    formula.Float `json:"lower"`
	Upper    formula.Float `json:"upper"`
}

func (sc *scene) frame(withPoints bool) (*frame, error) {
	var before, now *blr.Posterior
	err := sc.posteriors([]int{max(0, sc.N-1), sc.N}, func(_ int, post *blr.Posterior) error {
		before, now = now, post
		return nil
	})
	if err != nil {
		return nil, err
	}
	f := &frame{
		N: sc.N, Count: len(sc.order),
		NoiseSD: formula.Float(now.NoiseSD()), LogEvidence: formula.Float(now.LogEvidence()), RowScore: formula.Float(math.NaN()),
	}
	for j, name := range sc.solved.Names {
		d := now.Coef(j)
		lower, upper := d.Interval(level)
		f.Coefficients = append(f.Coefficients, coefficient{name, formula.Float(d.Loc), formula.Float(lower), formula.Float(upper)})
	}
	if sc.N > 0 {
		x, y := sc.row(sc.N - 1)
		f.RowScore = formula.Float(before.Predict(x).LogProb(y))
	}
	if withPoints {
		if f.Points, err = sc.source.points(sc.batch(), sc.Predictor); err != nil {
			return nil, err
		}
	}
	if err := sc.weightSpace(f, before, now); err != nil {
		return nil, err
	}
	return f, sc.dataSpace(f, now)
}

func (sc *scene) dataSpace(f *frame, post *blr.Posterior) error {
	s, err := sc.source.section(sc.Predictor)
	if err != nil {
		return err
	}
	f.DataLimits, f.Time, f.Held, f.Xs = s.limits, s.time, s.held, s.xs
	var c curves
	if c.xs, c.offsets, err = sc.solved.Design(s.grid); err != nil {
		return err
	}
	f.Mean, f.Observation = c.band(post.Linear), c.band(post.Predict)

	lineOf := func(weights []float64) line {
		return line{[2]float64{weights[sc.pair[0]], weights[sc.pair[1]]}, c.response(weights)}
	}
	f.Draws = []line{}
	for k := range uint64(draws) {
		// A draw sets undetermined weights to zero, which would pass for knowledge.
		if weights, err := post.Sample(nil, rand.New(rand.NewPCG(sc.Seed, k))); err == nil && post.Rank() >= sc.solved.Posterior.Rank() {
			f.Draws = append(f.Draws, lineOf(weights))
		}
	}
	if truth := sc.truth(); truth != nil {
		f.Truth = new(lineOf(truth))
	}
	f.Probe.line = lineOf(post.Mean())
	for _, x := range c.xs {
		slopes := []float64{0, 0}
		if x != nil {
			slopes, _ = sc.given(post, x)
		}
		for k, slope := range slopes {
			f.Probe.Slopes[k] = append(f.Probe.Slopes[k], formula.Float(slope))
		}
	}
	return nil
}

// curves is the design along a section. A place where the formula has no value,
// such as log(x) left of zero, is nil.
type curves struct {
	xs      [][]float64
	offsets []float64
}

func (c curves) each(value func(x []float64) float64) series {
	s := make(series, len(c.xs))
	for i, x := range c.xs {
		if s[i] = formula.Float(math.NaN()); x != nil {
			s[i] = formula.Float(value(x) + c.offsets[i])
		}
	}
	return s
}

func (c curves) response(weights []float64) series {
	return c.each(func(x []float64) float64 { return floats.Dot(x, weights) })
}

func (c curves) band(predict func(x []float64) blr.Dist) band {
	return band{
		c.each(func(x []float64) float64 { lower, _ := predict(x).Interval(level); return lower }),
		c.each(func(x []float64) float64 { _, upper := predict(x).Interval(level); return upper }),
	}
}
