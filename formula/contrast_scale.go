package formula

import (
	"fmt"
	"math"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/internal/contrast"
	"github.com/blr-go/blr/internal/engine"
	"github.com/blr-go/blr/internal/terms"
)

// A reading is the estimands as a scale has them: turned over, if it falls, so that its curve rises.
type reading struct {
	contrast.Beliefs
	curve *contrast.Curve
	sign  float64
}

func readingOf(e *engine.Estimands, s *Scale) reading {
	switch t := (*terms.Scale)(s); {
	case s == nil:
		return reading{e, nil, 1}
	case s.Falls:
		return reading{contrast.Negated(e), &contrast.Curve{From: func(θ float64) float64 { return t.From(-θ) }, To: func(y float64) float64 { return -t.To(y) }}, -1}
	default:
		return reading{e, &contrast.Curve{From: t.From, To: t.To}, 1}
	}
}

// read returns the belief about an estimand or a difference, as the reading has it.
func (r reading) read(d blr.Dist) blr.Dist {
	d.Loc *= r.sign
	return d
}

// scales are the readings in which results are shown, and in which lifts are taken.
type scales struct{ shown, lift reading }

func (c *Contrast) chooseScales(e *engine.Estimands, m *Model, asked *Scale) scales {
	own, err := m.ResponseScale()
	c.Measure = "mean"
	switch kind := e.Solution.Family(); {
	case kind.Linked():
		if c.Measure = "probability"; kind.Counts() {
			c.Measure = "rate"
		}
		c.Scale = linkedScale(e.Solution, m, c.Measure)
		linked := reading{e, &contrast.Curve{From: kind.Mean, To: func(μ float64) float64 {
			if kind.Counts() {
				return math.Log(max(μ, 0))
			}
			return math.Log(max(μ, 0) / max(1-μ, 0))
		}}, 1}
		return scales{linked, linked}
	case asked != nil:
		c.Measure, c.Scale = "median", "median of "+asked.Column
		c.Notes = append(c.Notes, fmt.Sprintf("results are in the units of %s, and compare its medians, not its means", asked.Column))
	case err != nil:
		own = nil
	case own != nil:
		c.Notes = append(c.Notes, fmt.Sprintf("means, differences and losses are on the scale of %s, and a lift is that of the median of %s", c.Scale, own.Column))
	}
	return scales{readingOf(e, asked), readingOf(e, own)}
}

// linkedScale puts the response of a family with a link in words, given the word for that of the binomial.
func linkedScale(s *engine.Solution, m *Model, measure string) string {
	name, _ := m.Response()
	switch f := m.engine().Encoder(); {
	case s.Family().Counts():
		return "rate of " + name
	case f.Response.IsColumn():
		return measure + " that " + name + " is " + s.Yes()
	case f.Outcomes != nil:
		name = s.Yes()
	}
	return measure + " of " + name
}
