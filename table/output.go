package table

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/internal/encode"
	"github.com/blr-go/blr/internal/engine"
	"github.com/blr-go/blr/internal/family"
)

// A Format is a way to write predictions.
type Format string

// The formats. In Arrow and Parquet a column keeps the type that the table declares. One
// that has none is text, unless the model reads it as numbers or times.
const (
	CSV     Format = "csv"   // the default
	JSON    Format = "json"  // JSON Lines
	Arrow   Format = "arrow" // an IPC stream
	Parquet Format = "parquet"
)

func (f Format) typed() bool { return f == Arrow || f == Parquet }

// Output says what to predict, and where the predictions go: to a Writer, to Each, or both.
type Output struct {
	Target formula.Target // a new observation, unless it is formula.Mean

	// Each, if not nil, gets the predictions in order, some rows at a time. first is the
	// place in the table of the first of them, from 0. The slice is reused.
	Each func(first int64, predictions []blr.Dist) error

	// Writer, if not nil, gets each row as it came, followed by the columns prediction,
	// std_error, lower and upper.
	Writer    io.Writer
	Format    Format
	Bare      bool     // in Arrow and Parquet, write in place of a row's cells only "row", its place from 0
	Level     float64  // of the intervals; 0 means 0.95
	Threshold *float64 // adds p_above, the probability of a value above it
	Surprise  bool     // in a stream, adds the probability of a response at least so far from the prediction

	// Scale, from [formula.Model.ResponseScale], has the Writer's numbers, the threshold and a
	// stream's record in the response's own units. The prediction is then a median, and
	// std_error is empty. Each still gets beliefs about the left side, for the Scale to read.
	Scale *formula.Scale
}

func (out Output) level() float64 { return cmp.Or(out.Level, 0.95) }

func (out Output) record(m *engine.Model) formula.Record {
	return formula.Record{Level: out.level(), Scale: out.Scale, Robust: m.Encoder().Family == family.Student}
}

func (out Output) check(use encode.Use) error {
	switch {
	case !out.Format.typed() && (out.Bare || cmp.Or(out.Format, CSV) != CSV && out.Format != JSON):
		return fmt.Errorf("the format is %q, and must be arrow or parquet or, with the rows' own cells, csv or json", out.Format)
	case out.Surprise && (use != encode.Streaming || out.Target == formula.Mean):
		return errors.New("surprise is of an observation in a stream, and not of the mean")
	case out.Threshold != nil && math.IsNaN(*out.Threshold):
		return errors.New("the threshold must be a number")
	}
	return formula.CheckLevel(out.level())
}
