package feed

import (
	"math"

	"github.com/blr-go/blr/internal/encode"
	"github.com/blr-go/blr/internal/engine"
	"github.com/blr-go/blr/internal/family"
)

// outcomes watches the first responses of a model whose family was not stated, for a sign that it should have been.
type outcomes struct {
	counts      bool // all so far are
	rows        int
	least, most float64
}

func newOutcomes(m *engine.Model, use encode.Use) *outcomes {
	learned, _ := m.Rows()
	return &outcomes{counts: use.Learns() && learned == 0 && m.Options().Family == "", least: math.Inf(1)}
}

func (o *outcomes) add(responses []float64) {
	for i := 0; i < len(responses) && o.counts; i++ {
		if y := responses[i]; !math.IsNaN(y) {
			o.counts, o.rows, o.least, o.most = family.IsCount(y), o.rows+1, min(o.least, y), max(o.most, y)
		}
	}
}

// hint ends a sentence about the response, or is "". Whole numbers that never come near zero, such
// as ages, are no counts, and a few rows are whole by chance.
func (o *outcomes) hint() string {
	const fewRows = 20
	switch {
	case !o.counts || o.rows < fewRows || o.least > 1 || o.least == o.most:
		return ""
	case o.most == 1:
		return "is always 0 or 1; Options.Family binomial would predict its probability"
	}
	return "looks like a count; Options.Family negative-binomial would keep its predictions above zero"
}
