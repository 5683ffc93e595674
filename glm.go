package blr

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"

	"github.com/blr-go/blr/internal/family"
)

// GLM is a [Model] with a family: of yes/no outcomes, of counts, or of readings that are sometimes
// wild. It takes each row once, in O(dim²), and needs no scaling, learning rate or prior.
//
// The weights give the logit of the probability under "binomial", and the log of the mean under
// "poisson" and "negative-binomial". They come within a standard error of those of R's glm.
//
// Like a Model it has one owner, and a method that returns an error has changed nothing. It
// allocates as a Model does, except that "student" and "negative-binomial" keep and refit their
// first rows: about 140, or 16 for each weight if that is more.
type GLM struct {
	kind  family.Kind
	model *Model // of the rows' stand-ins
	state family.State

	first []firstRow // of a family that learns a scale, until it has started
	due   int        // how many of them are fitted next; 0 once it has
}

// NewGLM is [New] for a family: "binomial", "poisson", "negative-binomial", "student" or "normal".
// All but the last find the noise for themselves, so the prior must leave its NoiseSD zero.
func NewGLM(dim int, prior Prior, familyName string) (*GLM, error) {
	kind, err := family.Parse(familyName)
	if err != nil {
		return nil, err
	}
	if prior, err = standInPrior(kind, prior); err != nil {
		return nil, err
	}
	model, err := New(dim, prior)
	if err != nil {
		return nil, err
	}
	g := &GLM{kind: kind, model: model}
	if kind.LearnsScale() {
		g.due = family.NextFit(0)
	}
	return g, nil
}

// standInPrior returns the prior with the noise that the family's stand-ins have.
func standInPrior(kind family.Kind, prior Prior) (_ Prior, err error) {
	settle := func(noiseSD *float64) {
		if kind.Linked() && (*noiseSD == 0 || *noiseSD == 1) { // Posterior.Prior gives the 1
			*noiseSD = 1
		} else if kind != family.Normal && *noiseSD != 0 {
			err = fmt.Errorf("the %s family finds the noise for itself, so leave the prior's NoiseSD zero", kind)
		}
	}
	switch p := clonePrior(prior).(type) {
	case Flat:
		settle(&p.NoiseSD)
		return p, err
	case Normal:
		settle(&p.NoiseSD)
		return p, err
	case PerWeight:
		settle(&p.NoiseSD)
		return p, err
	case Auto:
		settle(&p.NoiseSD)
		return p, err
	case ARD:
		settle(&p.NoiseSD)
		return p, err
	}
	if kind.Linked() {
		return nil, fmt.Errorf("the %s family has no noise for a %T to describe; use Normal", kind, prior)
	}
	return prior, nil
}

// Dim returns the number of weights.
func (g *GLM) Dim() int { return g.model.Dim() }

// Count returns the number of rows, each counted at its discount.
func (g *GLM) Count() float64 { return g.model.Count() }

// Predict returns the belief about a new row at x: the probability of yes, a count, or a reading.
func (g *GLM) Predict(x []float64) Dist { return g.PredictRow(Row{X: x}, 0) }

// PredictRow is Predict for a row with a Weight and an offset, as in [GLM.LearnRow]. It does not read Y.
func (g *GLM) PredictRow(r Row, offset float64) Dist {
	row := family.Row{Weight: cmp.Or(r.Weight, 1), Offset: offset}
	if g.kind.Linked() {
		return Dist(g.state.Predict(g.kind, family.Belief(g.model.Linear(r.X)), row, false))
	}
	return g.reading(g.model.PredictWeighted(r.X, row.Weight), offset)
}

// reading turns the prediction of a stand-in into that of a row, in a family without a link.
func (g *GLM) reading(d Dist, offset float64) Dist {
	if d.Loc += offset; g.kind == family.Student {
		d.DF = min(d.DF, family.DF)
	}
	return d
}

// Mean returns the belief about the mean response at x, with an offset.
func (g *GLM) Mean(x []float64, offset float64) Dist {
	d := g.model.Linear(x)
	if g.kind.Linked() {
		return Dist(g.state.Predict(g.kind, family.Belief(d), family.Row{Weight: 1, Offset: offset}, true))
	}
	d.Loc += offset
	return d
}

// Linear returns the distribution of x·weights, which is a logit or a log if the family has a link.
func (g *GLM) Linear(x []float64) Dist { return g.model.Linear(x) }

// Learn learns a row, and returns what Predict would have just before. It fails as [Model.Learn]
// does, and for a y that the family cannot have.
func (g *GLM) Learn(x []float64, y float64) (Dist, error) { return g.LearnRow(Row{X: x, Y: y}, 0) }

// LearnRow is Learn for a [Row] with an offset, which is added to x·weights: for a count, the log of
// its exposure. Under "binomial" the Weight is the number of trials, and Y the share of them that were yes.
func (g *GLM) LearnRow(r Row, offset float64) (before Dist, err error) {
	r.Weight = cmp.Or(r.Weight, 1)
	if err := g.check(r, offset); err != nil {
		return Dist{}, err
	}
	row, standIn, state := family.Row{Y: r.Y, Weight: r.Weight, Offset: offset}, r, g.state
	if state.Fade(g.model.perRow); g.kind.Linked() {
		mean := family.Belief(g.model.Linear(r.X))
		before = Dist(g.state.Predict(g.kind, mean, row, false))
		standIn.Y, standIn.Weight = state.StandIn(g.kind, mean, row)
	} else {
		row.Y, before = r.Y-offset, g.model.PredictWeighted(r.X, r.Weight)
		if standIn.Y = row.Y; g.kind == family.Student {
			standIn.Y, standIn.Weight = state.Robust(family.Belief(g.model.Linear(r.X)), family.Belief(before), row)
		}
		before = g.reading(before, offset)
	}
	if _, err := g.model.LearnRow(standIn); err != nil {
		return Dist{}, err
	}
	if g.state = state; g.due > 0 {
		g.keep(r, row)
	}
	return before, nil
}

func (g *GLM) check(r Row, offset float64) error {
	mustHave("x", len(r.X), g.Dim())
	switch err := CheckRow(r.X, r.Y, r.Weight); {
	case err != nil:
		return err
	case !inRange(offset, 1):
		return fmt.Errorf("the offset is %g; it must be a number within ±%g", offset, maxValue)
	case !g.kind.Takes(r.Y, r.Weight != 1):
		return fmt.Errorf("y is %g; under the %s family it must be %s", r.Y, g.kind, g.kind.Range())
	}
	return nil
}

// Sample is [Model.Sample].
func (g *GLM) Sample(dst []float64, rng *rand.Rand) ([]float64, error) {
	return g.model.Sample(dst, rng)
}

// Posterior returns the belief about the weights, in O(dim³). Its Coef and Linear are on the scale
// of the link. For a new row ask the GLM, since the posterior knows only normal noise.
func (g *GLM) Posterior() (*Posterior, error) { return g.model.Posterior() }

// Theta returns the θ of "negative-binomial": counts of mean μ have the variance μ + μ²/θ. It is
// +Inf if they vary no more than Poisson's, and in any other family.
func (g *GLM) Theta() float64 { return g.state.Theta(g.kind) }

// Outliers returns how many rows under "student" have lain over 6 scales from their predictions.
func (g *GLM) Outliers() int64 { return g.state.Outliers }

// SetHalfLife is [Model.SetHalfLife].
func (g *GLM) SetHalfLife(rows float64) error { return g.model.SetHalfLife(rows) }

// Discount is [Model.Discount].
func (g *GLM) Discount(factor float64) error {
	err := g.model.Discount(factor)
	if err == nil {
		g.state.Fade(factor)
		g.fadeFirst(factor)
	}
	return err
}

const glmTag = "blrG"

// fields codes all but the model.
func (g *GLM) fields(c *codec) {
	c.fixed(&g.kind)
	c.fixed(&g.state)
	c.int(&g.due)
	codeList(c, &g.first, func(r *firstRow) {
		c.lists(&r.x, &r.low)
		c.floats(&r.Y, &r.Weight, &r.Offset, &r.share)
	})
}

// MarshalBinary returns all that the model needs to carry on, in a versioned and checksummed form.
// That includes its first rows, while it keeps them.
func (g *GLM) MarshalBinary() ([]byte, error) {
	saved := g.model.saved()
	return marshal(glmTag, func(to *codec) {
		saved.fields(to)
		g.fields(to)
	})
}

// UnmarshalBinary replaces g, which may be a zero GLM, with what MarshalBinary saved.
func (g *GLM) UnmarshalBinary(data []byte) error {
	var saved savedModel
	var loaded GLM
	err := unmarshal(data, glmTag, "GLM", func(from *codec) {
		saved.fields(from)
		loaded.fields(from)
	})
	if err != nil {
		return err
	}
	if loaded.model, err = saved.model(); err != nil {
		return err
	}
	if int(loaded.kind) >= len(family.Names) || !loaded.state.Valid(loaded.kind) || !loaded.validFirst() {
		return errors.New("the saved GLM does not fit its family")
	}
	*g = loaded
	return nil
}
