package feed

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/internal/read"
	"github.com/blr-go/blr/internal/replay"
	"github.com/blr-go/blr/internal/report"
)

// A Stream predicts each row of a table, and then learns it.
type Stream struct {
	Model  *formula.Model
	Output io.Writer
	Layout report.Layout

	// Save, if not nil, stores the model: every so often while it changes, and
	// at the end, however that comes. Rows that the stored model has learned
	// are then skipped if the table begins with them, unless AllNew.
	Save      func(*formula.Model) error
	SaveEvery time.Duration
	AllNew    bool

	// Record scores the predictions, if they are of new observations.
	Record formula.Record

	table    *Table
	output   *output
	guard    *replay.Guard
	held     []heldRow
	fresh    bool // the model had no rows at the start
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
	marks   []replay.Row
	encoded bool // else learn tries again, and reports
	first   int  // the first row that is not a replay
	record  formula.Record
}

// Run streams the table until it ends or ctx does. Unless the output fails, every
// row that was learned has then been written.
func (s *Stream) Run(ctx context.Context, t *Table) (err error) {
	s.table, s.Record = t, formula.Record{Level: s.Layout.Level}
	learned, _ := s.Model.Rows()
	s.fresh = learned == 0
	if s.output, err = t.newOutput(s.Model, formula.Streaming, s.Output, s.Layout); err != nil {
		return err
	}
	if s.Save != nil {
		if s.guard, err = replay.NewGuard(s.Model.Bookmarks, s.AllNew); err != nil {
			return err
		}
	}
	if err := s.output.write(nil); err != nil {
		return err
	}

	ended := make(chan struct{})
	var saver sync.WaitGroup
	saver.Go(func() { s.keepSaving(ctx.Done(), ended) })
	err = Scan(ctx, t, s.Model, formula.Streaming,
		read.Parallel(s.encode), read.InOrder(s.learn), read.Parallel(s.format), read.InOrder(s.write))
	close(ended)
	saver.Wait()
	if err == nil || errors.Is(err, context.Canceled) {
		s.reportReplay()
		err, s.unsaved = nil, true
	}
	return errors.Join(err, s.save())
}

// keepSaving saves at intervals until the scan has ended. It also saves as soon
// as it is told to stop, since a stuck output may keep the scan from ending.
func (s *Stream) keepSaving(stop, ended <-chan struct{}) {
	for due := time.Tick(s.SaveEvery); ; {
		select {
		case <-ended:
			return
		case <-stop:
			stop = nil
		case <-due:
		}
		if err := s.save(); err != nil {
			// The disk may recover, and until then the predictions are still good.
			s.table.say("%v; will try again", err)
		}
	}
}

func (s *Stream) save() error {
	s.mu.Lock()
	if s.Save == nil || !s.unsaved {
		s.mu.Unlock()
		return nil
	}
	m := s.Model.Clone() // so that rows need not wait for the disk
	m.Bookmarks, s.unsaved = s.guard.Bookmarks(), false
	s.mu.Unlock()

	err := s.Save(m)
	if err != nil {
		s.mu.Lock()
		s.unsaved = true
		s.mu.Unlock()
	}
	return err
}

func (s *Stream) encode(c *read.Chunk, p *streamed) error {
	p.marks = p.marks[:0]
	for i := 0; s.guard != nil && i < c.Len; i++ {
		p.text = c.AppendIdentity(p.text[:0], i)
		p.marks = append(p.marks, replay.RowOf(p.text))
	}
	p.encoded = s.Model.Encode(&p.rows, &c.Batch, formula.Streaming) == nil
	return nil
}

func (s *Stream) learn(c *read.Chunk, p *streamed) (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	p.text, p.first, p.record = p.text[:0], 0, formula.Record{Level: s.Layout.Level}
	if err := s.settleKinds(c, p); err != nil {
		return s.table.Blame(err)
	}
	if err := s.skipReplay(c, p); err != nil {
		return err
	}
	if err := s.table.Check(c, &p.rows, p.first); err != nil {
		return err
	}
	if p.first < c.Len {
		if err := s.learnHeld(p); err != nil {
			return err
		}
	}
	if p.first > 0 {
		if err := s.Model.Encode(&p.rows, c.Slice(p.first, c.Len), formula.Streaming); err != nil {
			return s.table.Blame(err)
		}
	}
	if p.dists, err = s.Model.StepRows(p.dists, &p.rows, s.Layout.Target); err != nil {
		return s.table.Blame(err)
	}
	if s.guard != nil {
		s.guard.Pass(p.marks[p.first:], p.rows.Taught())
	}
	s.unsaved = s.unsaved || p.first < c.Len
	return nil
}

// settleKinds starts the model afresh if a column that began with a stray word
// has turned out not to be text. The table decides that within its first rows.
func (s *Stream) settleKinds(c *read.Chunk, p *streamed) error {
	if p.encoded && s.Model.Fits(&p.rows) {
		return nil
	}
	err := s.Model.Encode(&p.rows, &c.Batch, formula.Streaming)
	if kind, ok := errors.AsType[*formula.KindError](err); ok && kind.Was == formula.Text && s.fresh {
		learned, _ := s.Model.Rows()
		s.say("warning: column %q began with a word, but does not hold text; dropped the rows learned so far: %d", kind.Column, learned)
		s.Model.Reset()
		err = s.Model.Encode(&p.rows, &c.Batch, formula.Streaming)
	}
	return err
}

// skipReplay finds the chunk's first new row.
func (s *Stream) skipReplay(c *read.Chunk, p *streamed) error {
	var text []byte
	for ; p.first < len(p.marks); p.first++ {
		text = c.AppendIdentity(text[:0], p.first)
		switch verdict, err := s.guard.Judge(text); {
		case err != nil:
			return s.table.Blame(fmt.Errorf("%w; nothing more was learned. If every row is new, say so with --all-new", err))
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

func (s *Stream) reportReplay() {
	if s.guard == nil || s.reported {
		return
	}
	s.reported = true
	undecided, unchecked := s.guard.Undecided()
	if n := s.guard.Replayed + undecided - unchecked; n > 0 {
		s.say("it replays rows that were learned before: skipped the first %d (--all-new would learn them again)", n)
	}
	if unchecked > 0 {
		s.say("warning: it ends before the log that it replays does, so its last %d rows could not be checked against that; they were not learned", unchecked)
	}
	if s.guard.Cut {
		s.say("warning: row %d was only partly written when it was learned, and counts as it was then", s.guard.Replayed)
	}
}

func (s *Stream) say(format string, args ...any) {
	s.table.say("%s: %s", s.table.Name, fmt.Sprintf(format, args...))
}

// learnHeld takes the rows that only looked like a replay.
func (s *Stream) learnHeld(p *streamed) error {
	for _, row := range s.held {
		var rows formula.Rows
		if err := s.Model.Encode(&rows, row.batch, formula.Streaming); err != nil {
			return s.table.Blame(err)
		}
		dists, err := s.Model.StepRows(nil, &rows, s.Layout.Target)
		if err != nil {
			return s.table.Blame(err)
		}
		p.text = s.output.Append(p.text, func(dst []byte, _ int) []byte { return append(dst, row.text...) }, 0, dists, rows.Observed)
		p.record.Add(dists[0], rows.Observed[0])
		s.guard.Pass([]replay.Row{row.mark}, rows.Taught())
		s.unsaved = true
	}
	s.held = nil
	return nil
}

func (s *Stream) format(c *read.Chunk, p *streamed) error {
	p.text = s.output.Append(p.text, c.AppendRow, p.first, p.dists, p.rows.Observed)
	for i, d := range p.dists {
		p.record.Add(d, p.rows.Observed[i])
	}
	return nil
}

func (s *Stream) write(_ *read.Chunk, p *streamed) error {
	s.Record.Merge(p.record)
	return s.output.write(p.text)
}
