package blr

import (
	"cmp"
	"math"

	"github.com/blr-go/blr/internal/forecast"
)

// Adaptive forecasts the next row of a series, with nothing to tune. Beside a [Model] it
// keeps two that forget quickly, and trusts whichever has lately missed by least. It carries
// recent errors forward, lets the noise depend on the row, and is calibrated as a
// [Calibrated] is.
//
// Rows must come in order. Like a Model it has one owner, and learning a row allocates nothing.
type Adaptive struct {
	memories [forecast.Memories]*Model // the caller's, and then the quick ones
	noise    *Model                    // regresses the size of the error on the row
	blend    forecast.Blend
	record   forecast.Record
}

// Adapt returns a forecaster whose longest memory is m. Rows should from now on go through the result.
func Adapt(m *Model) *Adaptive {
	helper := func(halfLife float64) *Model {
		h, _ := New(m.Dim(), Flat{NoiseSD: 1}) // neither can fail on such arguments
		_ = h.SetHalfLife(halfLife)
		return h
	}
	a := &Adaptive{noise: helper(forecast.NoiseHalfLife)}
	a.memories[0] = m
	for k, halfLife := range forecast.QuickHalfLives {
		a.memories[1+k] = helper(halfLife)
	}
	return a
}

// Leader returns the posterior of the memory that now leads, under the prior of the model that
// Adapt was given, and that memory's half-life in rows, which is +Inf if it never forgets.
func (a *Adaptive) Leader() (_ *Posterior, halfLife float64, _ error) {
	m := a.memories[a.blend.Leader()]
	post, err := m.Stats().Posterior(a.memories[0].prior)
	return post, cmp.Or(m.halfLife, math.Inf(1)), err
}

// Predict returns the belief about the response of the next row, if it has the inputs x.
func (a *Adaptive) Predict(x []float64) Dist { return a.PredictWeighted(x, 1) }

// PredictWeighted is Predict for a row with precision weight w.
func (a *Adaptive) PredictWeighted(x []float64, w float64) Dist {
	var beliefs [forecast.Memories]forecast.Belief
	for k, m := range a.memories {
		beliefs[k] = forecast.Belief(m.PredictWeighted(x, w))
	}
	return Dist(a.record.Calibrate(a.blend.Predict(&beliefs, w, forecast.Belief(a.noise.Predict(x)))))
}

// Learn learns a row, and returns what Predict would have just before. It fails as [Model.Learn] does.
func (a *Adaptive) Learn(x []float64, y float64) (Dist, error) { return a.LearnRow(Row{X: x, Y: y}) }

// LearnRow is Learn for a [Row].
func (a *Adaptive) LearnRow(r Row) (Dist, error) {
	var beliefs [forecast.Memories]forecast.Belief
	for k, m := range a.memories {
		before, err := m.LearnRow(r)
		if err != nil { // all judge a row alike, so this is the first
			return Dist{}, err
		}
		beliefs[k] = forecast.Belief(before)
	}
	var guess forecast.Guess
	a.blend.Guess(&guess, &beliefs, cmp.Or(r.Weight, 1))
	noisiness, foretold := a.blend.Observe(&guess, r.Y), 0.0
	if !math.IsNaN(noisiness) {
		before, _ := a.noise.LearnRow(Row{X: r.X, Low: r.Low, Y: noisiness}) // the others have taken these inputs
		foretold = forecast.Foretold(forecast.Belief(before))
	}
	blended := a.blend.Widen(beliefs[0], &guess, foretold)
	a.blend.ObserveNoise(foretold, noisiness)
	return Dist(a.record.Step(blended, r.Y)), nil
}

// MarshalBinary returns the whole state, in a versioned and checksummed form.
func (a *Adaptive) MarshalBinary() ([]byte, error) {
	var saved [forecast.Memories + 1]savedModel
	for k, m := range append(a.memories[:], a.noise) {
		saved[k] = m.saved()
	}
	return marshal(adaptiveTag, func(c *codec) { a.fields(c, &saved) })
}

// UnmarshalBinary replaces a, which may be a zero Adaptive, with what MarshalBinary saved.
func (a *Adaptive) UnmarshalBinary(data []byte) error {
	var saved [forecast.Memories + 1]savedModel
	var loaded Adaptive
	err := unmarshal(data, adaptiveTag, "adaptive model", func(c *codec) { loaded.fields(c, &saved) })
	for k := 0; k < forecast.Memories && err == nil; k++ {
		loaded.memories[k], err = saved[k].model()
	}
	if err != nil {
		return err
	}
	if loaded.noise, err = saved[forecast.Memories].model(); err == nil {
		*a = loaded
	}
	return err
}

func (a *Adaptive) fields(c *codec, models *[forecast.Memories + 1]savedModel) {
	for k := range models {
		models[k].fields(c)
	}
	c.fixed(&a.blend)
	c.record(&a.record)
}
