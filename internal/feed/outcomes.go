package feed

import (
	"math"

	"github.com/blr-go/blr/internal/encode"
	"github.com/blr-go/blr/internal/engine"
	"github.com/blr-go/blr/internal/family"
)

// Outcomes watches the first responses of a model whose family was not stated, for a sign that it should have been.
// The zero value watches nothing.
type Outcomes struct {
	counts      bool // all so far are
	rows        int
	least, most float64
}

// NewOutcomes starts to watch, unless the model has learned rows, will learn none, or could take no such family.
func NewOutcomes(m *engine.Model, use encode.Use) Outcomes {
	learned, _ := m.Rows()
	o := m.Options()
	return Outcomes{counts: use.Learns() && learned == 0 && o.Family == "" && !o.Adapt && o.Horizon == "" && o.NoiseSD == 0, least: math.Inf(1)}
}

// Watching reports whether a hint may still come.
func (o *Outcomes) Watching() bool { return o.counts }

// Add takes more responses.
func (o *Outcomes) Add(responses []float64) {
	for i := 0; i < len(responses) && o.counts; i++ {
		if y := responses[i]; !math.IsNaN(y) {
			o.counts, o.rows, o.least, o.most = family.IsCount(y), o.rows+1, min(o.least, y), max(o.most, y)
		}
	}
}

// Hint is a sentence about the response, or is "". Whole numbers that never come near zero, such
// as ages, are no counts, and a few rows are whole by chance.
func (o *Outcomes) Hint(m *engine.Model) string {
	const fewRows = 20
	switch {
	case !o.counts || o.rows < fewRows || o.least > 1 || o.least == o.most:
		return ""
	case o.most == 1:
		return m.Formula().Response.Label() + " is always 0 or 1; Options.Family binomial would predict its probability"
	}
	return m.Formula().Response.Label() + " looks like a count; Options.Family negative-binomial would keep its predictions above zero"
}
