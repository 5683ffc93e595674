package table

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/internal/encode"
	"github.com/blr-go/blr/internal/engine"
	"github.com/blr-go/blr/internal/feed"
	"github.com/blr-go/blr/internal/replay"
)

// A State keeps a stream's model, so that a later stream can go on from it.
type State struct {
	// Save, if not nil, stores a copy of the model: every so often while it changes, and
	// at the end, however that comes. Rows that the stored model has learned
	// are then skipped if the table begins with them, unless AllNew.
	Save      func(*formula.Model) error
	SaveEvery time.Duration // 0 means 5 seconds
	AllNew    bool
}

// Stream sends out each row's prediction from all earlier rows, and then has m learn it,
// until the table or ctx ends. A row with no response is only predicted, and a malformed
// one is noted and keeps its place. The record is of the predictions.
func Stream(ctx context.Context, m *formula.Model, o Options, src Source, out Output, state State) (formula.Record, error) {
	o.SkipBad = true
	s := &stream{State: state, model: (*engine.Model)(m), record: formula.Record{Level: out.level()}, times: engine.TimeCheck{Forecasts: true}}
	var err error
	if s.table, s.output, err = openPredicting(s.model, encode.Streaming, o, src, out); err != nil {
		return s.record, err
	}
	defer s.table.Close()
	if err = s.run(ctx); err == nil {
		noteForgetting(s.table, s.model)
	}
	return s.record, err
}

type stream struct {
	State
	model    *engine.Model
	record   formula.Record
	times    engine.TimeCheck
	table    *feed.Table
	output   *sender
	guard    *replay.Guard
	held     []heldRow
	reported bool // the replay has been announced

	mu      sync.Mutex // guards Model, guard and unsaved
	unsaved bool
}

// A heldRow may yet prove part of a replay.
type heldRow struct {
	batch *formula.Batch
	text  []byte
	mark  replay.Row
}

// streamed is one chunk's scratch.
type streamed struct {
	predicted
	marks  []replay.Row
	first  int // the first row that is not a replay
	record formula.Record
}

func (s *stream) run(ctx context.Context) (err error) {
	if s.Save != nil {
		s.table.KeepRows()
		if s.guard, err = replay.NewGuard(s.model.Bookmarks(), s.AllNew); err != nil {
			return err
		}
	}
	if err := s.output.write(nil); err != nil {
		return err
	}

	ended := make(chan struct{})
	var saver sync.WaitGroup
	saver.Go(func() { s.keepSaving(ctx.Done(), ended) })
	err = feed.Run(ctx, s.table, s.model, encode.Streaming,
		feed.Parallel(s.mark), feed.InOrder(s.learn), feed.Parallel(s.format), feed.InOrder(s.write))
	close(ended)
	saver.Wait()
	if err == nil || errors.Is(err, context.Canceled) {
		s.reportReplay()
		err = s.table.Blame(s.times.End())
		s.unsaved = err == nil
	}
	return errors.Join(err, s.save())
}

// keepSaving saves at intervals until the scan has ended. It also saves as soon
// as it is told to stop, since a stuck output may keep the scan from ending.
func (s *stream) keepSaving(stop, ended <-chan struct{}) {
	for due := time.Tick(cmp.Or(s.SaveEvery, 5*time.Second)); ; {
		select {
		case <-ended:
			return
		case <-stop:
			stop = nil
		case <-due:
		}
		if err := s.save(); err != nil {
			// The disk may recover, and until then the predictions are still good.
			s.table.Note("%v; will try again", err)
		}
	}
}

func (s *stream) save() error {
	s.mu.Lock()
	if s.Save == nil || !s.unsaved {
		s.mu.Unlock()
		return nil
	}
	m := s.model.Clone() // so that rows need not wait for the disk
	m.SetBookmarks(s.guard.Bookmarks())
	s.unsaved = false
	s.mu.Unlock()

	err := s.Save((*formula.Model)(m))
	if err != nil {
		s.mu.Lock()
		s.unsaved = true
		s.mu.Unlock()
	}
	return err
}

func (s *stream) mark(c *feed.Piece[streamed]) error {
	p := &c.Own
	p.marks = p.marks[:0]
	for i := 0; s.guard != nil && i < c.Len; i++ {
		p.text = c.AppendIdentity(p.text[:0], i)
		p.marks = append(p.marks, replay.RowOf(p.text))
	}
	return nil
}

func (s *stream) learn(c *feed.Piece[streamed]) (err error) {
	p := &c.Own
	s.mu.Lock()
	defer s.mu.Unlock()
	p.text, p.first, p.record = p.text[:0], 0, formula.Record{Level: s.output.level()}
	if err := s.skipReplay(c); err != nil {
		return err
	}
	if p.first < c.Len {
		if err := s.learnHeld(p); err != nil {
			return err
		}
	}
	if p.first > 0 {
		if err := s.model.Encoder().Encode(&c.Rows, c.Slice(p.first, c.Len), encode.Streaming); err != nil {
			return s.table.Blame(err)
		}
	}
	if err := s.model.CheckTimes(&s.times, &c.Rows); err != nil {
		s.unsaved = false // a wrong time may have aged the model to nothing
		return s.table.Blame(err)
	}
	if p.dists, err = s.model.Step(p.dists, &c.Rows, engine.Target(s.output.Target)); err != nil {
		return s.table.Blame(err)
	}
	if s.guard != nil {
		s.guard.Pass(p.marks[p.first:], taught(&c.Rows))
	}
	s.unsaved = s.unsaved || p.first < c.Len
	return nil
}

// skipReplay finds the chunk's first new row.
func (s *stream) skipReplay(c *feed.Piece[streamed]) error {
	p := &c.Own
	var text []byte
	for ; p.first < len(p.marks); p.first++ {
		text = c.AppendIdentity(text[:0], p.first)
		switch verdict, err := s.guard.Judge(text); {
		case err != nil:
			return s.table.Blame(fmt.Errorf("%w; nothing more was learned. If every row is new, say so with Options.AllNew", err))
		case verdict == replay.New:
			s.reportReplay()
			return nil
		case verdict == replay.Hold:
			s.held = append(s.held, heldRow{c.Slice(p.first, p.first+1).Clone(), c.AppendRow(nil, p.first), p.marks[p.first]})
		default:
			s.held = nil
		}
	}
	return nil
}

func (s *stream) reportReplay() {
	if s.guard == nil || s.reported {
		return
	}
	s.reported = true
	undecided, unchecked := s.guard.Undecided()
	if n := s.guard.Replayed + undecided - unchecked; n > 0 {
		s.say("it replays rows that were learned before: skipped the first %d (Options.AllNew would learn them again)", n)
	}
	if unchecked > 0 {
		s.say("warning: it ends before the log that it replays does, so its last %d rows could not be checked against that; they were not learned", unchecked)
	}
	if s.guard.Cut {
		s.say("warning: row %d was only partly written when it was learned, and counts as it was then", s.guard.Replayed)
	}
}

func (s *stream) say(format string, args ...any) {
	s.table.Note("%s: %s", s.table.Name, fmt.Sprintf(format, args...))
}

// learnHeld takes the rows that only looked like a replay.
func (s *stream) learnHeld(p *streamed) error {
	for _, row := range s.held {
		var rows encode.Rows
		if err := s.model.Encoder().Encode(&rows, row.batch, encode.Streaming); err != nil {
			return s.table.Blame(err)
		}
		dists, err := s.model.Step(nil, &rows, engine.Target(s.output.Target))
		if err != nil {
			return s.table.Blame(err)
		}
		p.text = s.output.appendRows(p.text, func(dst []byte, _ int) []byte { return append(dst, row.text...) }, 0, dists, rows.Observed)
		p.record.Add(dists[0], rows.Observed[0])
		s.guard.Pass([]replay.Row{row.mark}, taught(&rows))
		s.unsaved = true
	}
	s.held = nil
	return nil
}

func (s *stream) format(c *feed.Piece[streamed]) error {
	p := &c.Own
	p.text = s.output.appendRows(p.text, c.AppendRow, p.first, p.dists, c.Rows.Observed)
	for i, d := range p.dists {
		p.record.Add(d, c.Rows.Observed[i])
	}
	return nil
}

func (s *stream) write(c *feed.Piece[streamed]) error {
	p := &c.Own
	s.record.Merge(p.record)
	return s.output.send(c.Before+int64(p.first), &p.predicted)
}

// taught returns the place in the batch that follows the last row which can be learned.
func taught(rows *encode.Rows) (n int) {
	for i := range rows.Y {
		if rows.Teaches(i) {
			n = max(n, rows.Place(i)+1)
		}
	}
	return n
}
