package table

import (
	"cmp"
	"context"
	"errors"
	"os"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/internal/encode"
	"github.com/blr-go/blr/internal/engine"
	"github.com/blr-go/blr/internal/feed"
	"github.com/blr-go/blr/internal/follow"
	"github.com/blr-go/blr/internal/ledger"
)

// Stream sends out each row's prediction from all earlier rows, and then has m learn it,
// until the table or ctx ends. A row with no response is only predicted, and a malformed
// one is noted and keeps its place. The record is of the predictions.
//
// Rows that m has learned are left out as by [Learn], and get no prediction. After a
// [*RepeatError], m and its saved state are as they were before the table. After any other
// error m may be ahead of the predictions, so go on from the saved state.
func Stream(ctx context.Context, m *formula.Model, o Options, src Source, out Output, state State) (formula.Record, error) {
	if out.Format == Parquet && (state.Save != nil || o.Follow) {
		return out.record((*engine.Model)(m)), errors.New("a Parquet file cannot be read until it is whole, so a stream that keeps a state or follows a file could lose predictions; write Arrow")
	}
	o.SkipBad = true
	s := &stream{State: state, model: (*engine.Model)(m), options: o, out: out, record: out.record((*engine.Model)(m)), times: engine.TimeCheck{Forecasts: true}}
	s.output = &sender{Output: out, model: s.model, use: encode.Streaming}
	var err error
	if o.Follow {
		err = s.follow(ctx, src)
	} else if err = s.lookAhead(ctx, src); err == nil {
		err = s.run(ctx, o, src, nil)
	}
	if err = failure(err); err == nil && s.table != nil {
		noteForgetting(s.table, s.model)
		err = s.output.close()
	}
	return s.record, err
}

// A stream takes one table, or each generation of a followed file in turn.
type stream struct {
	State
	model   *engine.Model
	options Options
	out     Output
	record  formula.Record
	times   engine.TimeCheck
	said    bool // that the intervals follow the record

	table  *feed.Table
	output *sender
	sieve  *feed.Sieve
	saver  *saver
}

// streamed is one piece's scratch.
type streamed struct {
	lots   []feed.Lot
	dists  [][]blr.Dist // by lot
	answer answer
	record formula.Record
}

// lookAhead reads a file once without learning, if it may overlap what the model knows.
// So such a file is refused before any of it is predicted or saved.
func (s *stream) lookAhead(ctx context.Context, src Source) error {
	if src.from.Reader != nil || s.options.AllNew || s.options.Unnoted || !s.model.Ledger().HasSources() {
		return nil
	}
	if info, err := os.Stat(src.from.Name); err != nil || !info.Mode().IsRegular() && !info.IsDir() {
		return err
	}
	quiet := s.options
	quiet.Note, quiet.Progress, src.from.Use, src.from.Live = nil, nil, encode.Streaming, true
	_, err := sift(ctx, s.model, encode.Streaming, quiet, src, func(*encode.Rows) error { return nil }, nil)
	return err
}

// run streams one table, which is the generation g unless that is nil.
func (s *stream) run(ctx context.Context, o Options, src Source, g *follow.Generation) error {
	t, err := s.output.open(o, src)
	if err != nil {
		return err
	}
	defer t.Close()
	s.table, s.sieve = t, feed.NewSieve(t, s.model, encode.Streaming)
	if s.sieve.Texts = s.output.echoes(); g != nil {
		s.sieve.Resume, s.sieve.Rotated, t.Reported = g.Resume, g.Rotated, g.Resume
	}
	if err := s.output.write(&answer{}); err != nil {
		return err
	}

	s.saver = startSaver(s.State, s.model, t.Note, func() ledger.Ledger {
		known := s.sieve.Ledger()
		if g != nil && s.sieve.Done > 0 {
			known.Place = g.Place(s.sieve.Done)
			known.Place.Columns = t.Names()
		}
		return known
	})
	err = feed.Run(ctx, t, s.model, encode.Streaming,
		feed.InOrder(func(p *feed.Piece[streamed]) error {
			return s.learn(&p.Own, func() ([]feed.Lot, error) { return feed.Sift(p.Own.lots[:0], s.sieve, p) })
		}),
		feed.Parallel(func(p *feed.Piece[streamed]) error { s.format(&p.Own); return nil }),
		feed.InOrder(func(p *feed.Piece[streamed]) error { return s.write(&p.Own) }))
	if err == nil {
		var last streamed
		if err = s.learn(&last, s.sieve.Close); err == nil {
			s.format(&last)
			err = s.write(&last)
		}
	}
	if failure(err) == nil {
		s.sieve.NoteRepeats()
		err = cmp.Or(s.saver.change(0, func() error { return t.Blame(s.times.End()) }), err)
	}
	return s.saver.finish(err)
}

// learn steps through the lots that next gives.
func (s *stream) learn(p *streamed, next func() ([]feed.Lot, error)) error {
	return s.saver.change(1, func() (err error) {
		if p.lots, err = next(); err != nil {
			return err
		}
		for i, lot := range p.lots {
			if i == len(p.dists) {
				p.dists = append(p.dists, nil)
			}
			if err = s.model.CheckTimes(&s.times, lot.Rows); err == nil {
				p.dists[i], err = s.model.Step(p.dists[i], lot.Rows, engine.Target(s.out.Target))
			}
			if err != nil {
				return s.table.Blame(err)
			}
			s.sieve.Repeats += int64(len(lot.Rows.Repeats))
		}
		s.said = s.said || noteRecord(s.table, s.model)
		if len(p.lots) == 0 {
			return nil
		}
		return s.output.start() // now that rows have shown their kinds
	})
}

// each yields the stretches of predictions between the rows that were left out for their ids.
func (p *streamed) each(yield func(lot feed.Lot, from int, dists []blr.Dist)) {
	for i, lot := range p.lots {
		from := 0
		for _, to := range append(lot.Rows.Repeats, lot.Rows.Len) {
			if from < to {
				yield(lot, from, p.dists[i][from:to])
			}
			from = to + 1
		}
	}
}

func (s *stream) format(p *streamed) {
	p.record = s.out.record(s.model)
	p.each(func(lot feed.Lot, from int, dists []blr.Dist) {
		observed := lot.Rows.Observed[from:]
		s.output.add(&p.answer, lot, from, dists, observed)
		for i, d := range dists {
			p.record.Add(d, observed[i])
		}
	})
}

func (s *stream) write(p *streamed) (err error) {
	s.record.Merge(p.record)
	p.each(func(lot feed.Lot, from int, dists []blr.Dist) {
		if err == nil {
			err = s.output.tell(lot.First+int64(from), dists)
		}
	})
	if err == nil && len(p.lots) > 0 { // before any lot, the output may be starting
		err = s.output.write(&p.answer)
	}
	if err == nil {
		s.saver.wrote()
	}
	return err
}
