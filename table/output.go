package table

import (
	"cmp"
	"errors"
	"io"
	"math"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/internal/encode"
	"github.com/blr-go/blr/internal/engine"
	"github.com/blr-go/blr/internal/feed"
	"github.com/blr-go/blr/internal/report"
)

// Output says what to predict, and where the predictions go: to a Writer, to Each, or both.
type Output struct {
	Target formula.Target // a new observation, unless it is formula.Mean

	// Each, if not nil, gets the predictions in order, some rows at a time. first is the
	// place in the table of the first of them, from 0. The slice is reused.
	Each func(first int64, predictions []blr.Dist) error

	// Writer, if not nil, gets each row as it came, followed by the columns prediction,
	// std_error, lower and upper.
	Writer    io.Writer
	JSON      bool     // write JSON Lines, and not CSV
	Level     float64  // of the intervals; 0 means 0.95
	Threshold *float64 // adds p_above, the probability of a value above it
	Surprise  bool     // in a stream, adds the probability of a response at least so far from the prediction

	// Scale, from [formula.Model.ResponseScale], has the Writer's numbers, the threshold and a
	// stream's record in the response's own units. The prediction is then a median, and
	// std_error is empty. Each still gets beliefs about the left side, for the Scale to read.
	Scale *formula.Scale
}

func (out Output) level() float64 { return cmp.Or(out.Level, 0.95) }

func (out Output) record() formula.Record {
	return formula.Record{Level: out.level(), Scale: out.Scale}
}

func (out Output) check(use encode.Use) error {
	switch {
	case out.Surprise && (use != encode.Streaming || out.Target == formula.Mean):
		return errors.New("surprise is of an observation in a stream, and not of the mean")
	case out.Threshold != nil && math.IsNaN(*out.Threshold):
		return errors.New("the threshold must be a number")
	}
	return formula.CheckLevel(out.level())
}

// predicted is a piece's scratch on its way from rows to text.
type predicted struct {
	dists []blr.Dist
	text  []byte
}

// A sender sends predictions out. It writes the header only once there is something to
// put under it, or the table has ended well.
type sender struct {
	Output
	lines  *report.Predictions
	header []byte
}

// openPredicting opens a table whose rows are to be answered as they arrive.
func openPredicting(m *engine.Model, use encode.Use, o Options, src Source, out Output) (*feed.Table, *sender, error) {
	if err := out.check(use); err != nil {
		return nil, nil, err
	}
	src.from.Use, src.from.Live = use, true
	t, err := feed.Open(src.from, feed.Options(o), m)
	if err != nil {
		return nil, nil, err
	}
	if _, err := m.Fields(t.Names(), use); err != nil {
		t.Close()
		return nil, nil, t.Blame(err)
	}
	s := &sender{Output: out}
	if out.Writer != nil {
		layout := report.Layout{Format: report.CSV, Level: out.level(), Target: out.Target, Scale: out.Scale, Surprise: out.Surprise, Threshold: out.Threshold}
		if out.JSON {
			layout.Format = report.JSON
		}
		t.KeepRows()
		s.lines = report.NewPredictions(layout, t.Names())
		s.header = s.lines.Header(t.AppendHeader(nil))
	}
	return t, s, nil
}

// appendRows is [report.Predictions.Append], if there is a writer.
func (s *sender) appendRows(dst []byte, appendRow func([]byte, int) []byte, first int, dists []blr.Dist, observed []float64) []byte {
	if s.lines == nil {
		return dst
	}
	return s.lines.Append(dst, appendRow, first, dists, observed)
}

func (s *sender) send(first int64, p *predicted) error {
	if s.Each != nil && len(p.dists) > 0 {
		if err := s.Each(first, p.dists); err != nil {
			return err
		}
	}
	return s.write(p.text)
}

func (s *sender) write(text []byte) error {
	if len(s.header) > 0 {
		text, s.header = append(s.header, text...), nil
	}
	if len(text) == 0 {
		return nil
	}
	_, err := s.Writer.Write(text)
	return err
}
