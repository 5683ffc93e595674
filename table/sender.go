package table

import (
	"bytes"
	"errors"
	"slices"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/internal/encode"
	"github.com/blr-go/blr/internal/engine"
	"github.com/blr-go/blr/internal/feed"
	"github.com/blr-go/blr/internal/report"
	"github.com/blr-go/blr/internal/write"
)

// A sender sends out the predictions for a table, or for each generation of a followed file.
// It writes a header only once there is something to put under it, or a table has ended well.
type sender struct {
	Output
	model *engine.Model
	use   encode.Use

	table   *feed.Table
	lines   *report.Predictions
	header  []byte       // the latest, as text
	pending []byte       // that, until it is written
	typed   *write.Table // for Arrow and Parquet, once started
}

// An answer is some rows with their predictions, ready to be written.
type answer struct {
	text  []byte
	typed write.Batch
}

// echoes reports whether the rows' own cells are written.
func (s *sender) echoes() bool { return s.Writer != nil && !s.Bare }

// open opens a table whose rows are to be answered as they arrive.
func (s *sender) open(o Options, src Source) (*feed.Table, error) {
	if err := s.check(s.use); err != nil {
		return nil, err
	}
	src.from.Use, src.from.Live = s.use, true
	t, err := feed.Open(src.from, feed.Options(o), s.model)
	if err != nil {
		return nil, err
	}
	_, err = s.model.Fields(t.Names(), s.use)
	if s.typed != nil && !slices.Equal(t.Names(), s.table.Names()) {
		err = errors.New("its columns have changed, which those of an Arrow stream cannot; start again, or write CSV or JSON")
	}
	if err != nil {
		t.Close()
		return nil, t.Blame(err)
	}
	if s.table = t; s.echoes() {
		t.KeepRows()
	}
	layout := report.Layout{Format: report.CSV, Level: s.level(), Target: s.Target, Scale: s.Scale, Surprise: s.Surprise, Threshold: s.Threshold}
	if s.Format == JSON {
		layout.Format = report.JSON
	}
	s.lines = report.NewPredictions(layout, t.Names())
	if header := s.lines.Header(t.AppendHeader(nil)); s.Writer != nil && !s.Format.typed() && !bytes.Equal(header, s.header) {
		s.header, s.pending = header, bytes.Clone(header)
	}
	return t, nil
}

// start must come before add. It fixes the columns' types by the kinds that the model knows by then.
func (s *sender) start() error {
	if s.typed != nil || s.Writer == nil || !s.Format.typed() {
		return nil
	}
	fields, err := s.model.Fields(s.table.Names(), s.use)
	if err != nil {
		return s.table.Blame(err)
	}
	columns := write.Columns{Names: s.table.Names(), Types: s.table.Types(), Fields: fields, Bare: s.Bare, Added: s.lines.Added()}
	if s.Format == Arrow {
		s.typed, err = write.Arrow(s.Writer, columns)
	} else {
		s.typed, err = write.Parquet(s.Writer, columns)
	}
	return s.table.Blame(err)
}

// add appends the rows of a lot that start at from, with their predictions. observed may be nil.
func (s *sender) add(a *answer, lot feed.Lot, from int, dists []blr.Dist, observed []float64) {
	switch {
	case s.typed != nil:
		s.typed.Add(&a.typed, write.Rows{First: lot.First, From: from, To: from + len(dists), Cells: lot.Cells, AppendRow: lot.AppendRow,
			AppendAdded: func(dst []float64, row int) []float64 {
				return s.lines.AppendValues(dst, dists[row-from], observed, row-from)
			}})
	case s.Writer != nil:
		a.text = s.lines.Append(a.text, lot.AppendRow, from, dists, observed)
	}
}

func (s *sender) tell(first int64, dists []blr.Dist) error {
	if s.Each == nil || len(dists) == 0 {
		return nil
	}
	return s.Each(first, dists)
}

// write sends an answer out, and leaves it empty.
func (s *sender) write(a *answer) error {
	if s.typed != nil {
		return s.typed.Write(&a.typed)
	}
	text := a.text
	if a.text = a.text[:0]; len(s.pending) > 0 {
		text, s.pending = append(s.pending, text...), nil
	}
	if len(text) == 0 {
		return nil
	}
	_, err := s.Writer.Write(text)
	return err
}

// close ends the output, after the last table has ended well.
func (s *sender) close() error {
	if err := s.start(); err != nil {
		return err
	}
	if s.typed != nil {
		return s.typed.Close()
	}
	return s.write(&answer{})
}
