package server

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"

	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/internal/encode"
	"github.com/blr-go/blr/internal/engine"
	"github.com/blr-go/blr/internal/feed"
	"github.com/blr-go/blr/internal/server/journal"
)

// Rows go to the log unless there are so many that a new snapshot is cheaper.
// That is past a quarter of the snapshot's size, within these bounds.
const (
	leastRewritten = 1 << 20
	mostLogged     = 32 << 20

	// Rows for the log are all in memory at once, so they may have only this share of the
	// budget, and these bytes. The rest is for a body that is small only because it is compressed.
	loggedShare, mostLoggedMemory = 8, 320 << 20
	// loggedCellBytes covers a cell as read and as encoded, and the copies of its entry.
	loggedCellBytes = 80
)

var (
	errTooManyToLog = errors.New("too many rows for the log")
	errNowSettled   = errors.New("another request has settled the model's columns")
)

// A count is how many rows a request brought.
type count struct {
	learned, skipped, repeated int64
	notes                      []string // of what else the table had, such as totals
}

// add counts rows that a model has admitted.
func (c *count) add(rows *encode.Rows) {
	usable, repeated := int64(rows.Usable()-rows.Lacking), int64(len(rows.Repeats))
	c.learned, c.skipped, c.repeated = c.learned+usable-repeated, c.skipped+int64(rows.Len)-usable, c.repeated+repeated
}

func (c count) reply() []byte {
	text := strconv.AppendInt(append(make([]byte, 0, 32), `{"learned":`...), c.learned, 10)
	if text = strconv.AppendInt(append(text, `,"skipped":`...), c.skipped, 10); c.repeated > 0 {
		text = strconv.AppendInt(append(text, `,"repeated":`...), c.repeated, 10)
	}
	if len(c.notes) > 0 {
		notes, _ := json.Marshal(c.notes) // cannot fail for strings
		text = append(append(text, `,"notes":`...), notes...)
	}
	return append(text, "}\n"...)
}

// A lesson is one request to learn.
type lesson struct {
	rowBody
	model   *model
	count   count
	receipt *journal.Receipt
}

func (s *server) learn(w http.ResponseWriter, r *http.Request, m *model) error {
	q := parseQuery(r)
	options := q.tableOptions()
	if err := q.check(); err != nil {
		return err
	}
	b, err := s.readBody(w, r, s.MaxBody)
	if err != nil {
		return err
	}
	defer b.close()
	if b.noRows() {
		return answer(w, jsonType, count{}.reply())
	}
	if err := b.buffer(min(max(m.log.SnapshotBytes()/4, leastRewritten), mostLogged, s.budget.limit/loggedShare)); err != nil {
		return err
	}
	l := &lesson{rowBody: rowBody{b, options}, model: m}
	if err = l.run(); errors.Is(err, errNowSettled) {
		err = l.run()
	}
	if err != nil {
		return err
	}
	return s.learned(w, l.receipt, l.count)
}

func (s *server) learned(w http.ResponseWriter, receipt *journal.Receipt, c count) error {
	if !receipt.Replayed {
		s.metrics.learned.Add(float64(c.learned))
	}
	return acknowledge(w, receipt)
}

// run takes the cheapest way to learn all of the rows or none.
func (l *lesson) run() error {
	v := l.model.current.Load()
	if l.whole && v.Settled() {
		taken, err := v.withLoneRow(l.rowBody, encode.Learning, func(row *loneRow) error { return l.log(&row.encoded) })
		if !taken && err == nil {
			err = l.parseAndLog(v)
		}
		if !errors.Is(err, errTooManyToLog) {
			return err
		}
	}
	var apart *engine.Model
	if e := v.Encoder(); e.Additive && e.ID == "" {
		// The order of rows does not matter, so other writers need not wait for these.
		apart = v.Blank()
		if err := l.teach(apart); err != nil {
			return err
		}
	} else if err := l.spool(); err != nil {
		return err
	}
	l.receipt = l.body.receipt()
	return l.model.rewrite(l.receipt, &l.count, l.memory, func(current *version) (*engine.Model, error) {
		if l.whole && !v.Settled() && current.Settled() {
			return nil, errNowSettled
		}
		if apart != nil && current.unused() {
			return apart, nil
		} else if apart != nil {
			return current.merged(apart, false, l.memory)
		}
		draft, err := current.copy(l.memory)
		if err == nil {
			err = l.teach(draft)
		}
		return draft, err
	})
}

// unused reports whether the model is as its PUT made it.
func (v *version) unused() bool {
	if v.Settled() {
		return false
	}
	learned, skipped := v.Rows()
	return learned+skipped == 0
}

// copy returns a copy to change, at a request's cost.
func (v *version) copy(memory *account) (*engine.Model, error) {
	if err := memory.take(v.Bytes()); err != nil {
		return nil, err
	}
	return v.Clone(), nil
}

// merged returns a copy that has learned all that other has.
func (v *version) merged(other *engine.Model, allNew bool, memory *account) (*engine.Model, error) {
	if err := memory.take(mergingCopies * other.Bytes()); err != nil {
		return nil, err
	}
	draft, err := v.copy(memory)
	if err == nil && allNew {
		err = draft.MergeAllNew(other)
	} else if err == nil {
		err = draft.Merge(other)
	}
	return draft, err
}

// teach gives the rows to a model that nobody else sees.
func (l *lesson) teach(m *engine.Model) error {
	t, err := l.openTable(m)
	if err != nil {
		return err
	}
	defer t.close()
	l.count = count{}
	l.model.meter(m, l.memory)
	var times engine.TimeCheck
	err = t.run(m, encode.Learning, feed.InOrder(func(p *piece) error {
		defer l.count.add(&p.Rows)
		return cmp.Or(m.CheckTimes(&times, &p.Rows), m.Commit(&p.Rows))
	}))
	l.count.notes = t.Notes()
	return cmp.Or(err, times.End())
}

func (l *lesson) parseAndLog(v *version) error {
	t, err := l.openTable(v.Model)
	if err != nil {
		return err
	}
	defer t.close()
	var all []*encoded
	size, most := int64(0), min(l.server.budget.limit/loggedShare, mostLoggedMemory)
	t.Lasting = true
	err = t.run(v.Model, encode.Learning, feed.InOrder(func(p *piece) error {
		more := int64(p.Len*len(p.Columns)) * loggedCellBytes
		for _, c := range p.Columns {
			for _, level := range c.Levels {
				more += loggedCellBytes / 8 * int64(len(level))
			}
		}
		if size += more; size > most {
			return errTooManyToLog
		}
		all = append(all, &encoded{p.Cells, p.Rows})
		return t.reserve(more)
	}))
	if err != nil {
		return err
	}
	l.count.notes = t.Notes()
	return l.log(all...)
}

// log stores the batches, and only then shows them to the model.
func (l *lesson) log(all ...*encoded) error {
	rows, groups := make([]*encode.Rows, len(all)), 0
	var times engine.TimeCheck
	l.count = count{notes: l.count.notes}
	for i, e := range all {
		rows[i], groups = &e.rows, groups+len(e.rows.Parts)
		if err := l.model.current.Load().CheckTimes(&times, &e.rows); err != nil {
			return err
		}
	}
	entry, err := encodeRows(all)
	if err := cmp.Or(err, times.End()); err != nil {
		return err
	}
	m := l.model
	l.receipt = l.body.receipt()
	return m.log.Append(&journal.Change{
		Receipt: l.receipt, Entry: entry,
		Admit: func() error {
			err := m.current.Load().Reserve(rows...)
			if err != nil {
				m.settle()
				return err
			}
			for _, r := range rows {
				l.count.add(r)
			}
			l.receipt.Reply = l.count.reply()
			return nil
		},
		Finish: func(stored bool) error {
			defer m.settle()
			v := m.current.Load()
			if !stored {
				v.Release()
				return nil
			}
			record := formula.Record{Level: defaultLevel}
			err := m.solutions.with(v, groups, func() error { return v.Apply(record.Add, rows...) })
			if errors.Is(err, errNoMemory) { // to score them
				err = v.Apply(nil, rows...)
			}
			if err != nil {
				return refuse(http.StatusInternalServerError, "the rows are stored, but the model failed on them: %w", err)
			}
			m.progress.note(v, l.count, record)
			return nil
		},
	})
}

// rewrite stores a changed copy of the model, and then puts it in the model's place.
func (m *model) rewrite(receipt *journal.Receipt, c *count, memory *account, change func(*version) (*engine.Model, error)) error {
	defer m.settle()
	return m.log.Rewrite(receipt, func() (*journal.Draft, error) {
		current := m.current.Load()
		draft, err := change(current)
		if err != nil {
			return nil, err
		}
		if err := m.kept.couldHold(footprint(draft)); err != nil {
			return nil, err
		}
		// The making of the draft has left garbage, which saving may use.
		if err := memory.reach(draft.Bytes() + saving(draft) + min(journal.SnapshotMemory, journal.Copies*draft.Bytes())); err != nil {
			return nil, err
		}
		if err := m.kept.take(footprint(draft) - footprint(current.Model)); err != nil {
			return nil, err
		}
		receipt.Reply = c.reply()
		return &journal.Draft{Save: draft.Save, Install: func() {
			m.install(draft)
			m.progress.note(m.current.Load(), *c, formula.Record{})
		}}, nil
	})
}

func (s *server) merge(w http.ResponseWriter, r *http.Request, m *model) error {
	q := parseQuery(r)
	allNew := q.choice("all_new", "false", "true") == 1
	if err := q.check(); err != nil {
		return err
	}
	other, receipt, err := s.readModel(w, r)
	if err != nil {
		return err
	}
	var c count
	c.learned, c.skipped = other.Rows()
	err = m.rewrite(receipt, &c, memoryOf(w), func(current *version) (*engine.Model, error) {
		draft, err := current.merged(other, allNew, memoryOf(w))
		if err != nil && !errors.Is(err, errNoMemory) {
			return nil, &problem{error: fmt.Errorf("cannot merge: %w", err), status: http.StatusConflict}
		}
		return draft, err
	})
	if err != nil {
		return err
	}
	return s.learned(w, receipt, c)
}
