package server

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"

	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/internal/encode"
	"github.com/blr-go/blr/internal/engine"
	"github.com/blr-go/blr/internal/family"
	"github.com/blr-go/blr/internal/feed"
	"github.com/blr-go/blr/internal/option"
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

	// A surprise takes up to so much text, and memory for itself and the copies of that.
	surpriseText, surpriseBytes = 24, 16 + (1+journal.Copies)*24
)

var (
	errTooManyToLog = errors.New("too many rows for the log")
	errNowSettled   = errors.New("another request has settled the model's columns")
)

// A count is how many rows a request brought.
type count struct {
	learned, skipped, repeated int64
	notes                      []string  // of what else the table had, such as totals
	surprises                  []float64 // of each row, if they were asked for; else nil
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
		notes := make([]string, len(c.notes))
		for i, note := range c.notes {
			notes[i] = option.AsParameters(note)
		}
		list, _ := json.Marshal(notes) // cannot fail for strings
		text = append(append(text, `,"notes":`...), list...)
	}
	if c.surprises != nil {
		text = append(slices.Grow(text, surpriseText*(len(c.surprises)+1)), `,"surprise":[`...)
		for i, surprise := range c.surprises {
			text = appendMember(text, ","[:min(i, 1)], surprise)
		}
		text = append(text, ']')
	}
	return append(text, "}\n"...)
}

// A lesson is one request to learn.
type lesson struct {
	rowBody
	model   *model
	count   count
	receipt *journal.Receipt
	each    bool // row's surprise is wanted
	seen    feed.Outcomes
}

// start readies the lesson for a try.
func (l *lesson) start() {
	if l.count, l.seen = (count{}), l.model.hinter.sofar(); l.each {
		l.count.surprises = []float64{}
	}
}

// roomFor takes the memory for the surprises of more rows, if they are wanted.
func (l *lesson) roomFor(rows int) error {
	if !l.each {
		return nil
	} else if len(l.count.surprises)+rows > maxReplyBytes/surpriseText {
		return refuse(http.StatusRequestEntityTooLarge, "a reply holds the surprises of up to %d rows; send the rows in parts", maxReplyBytes/surpriseText)
	}
	return l.memory.take(int64(rows) * surpriseBytes)
}

func (s *server) learn(w http.ResponseWriter, r *http.Request, m *model) error {
	q := parseQuery(r)
	l := &lesson{model: m, each: q.choice("surprise", "false", "true") == 1}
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
		l.start()
		return answer(w, jsonType, l.count.reply())
	}
	if err := b.buffer(min(max(m.log.SnapshotBytes()/4, leastRewritten), mostLogged, s.budget.limit/loggedShare)); err != nil {
		return err
	}
	l.rowBody = rowBody{b, options}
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
	logs := v.logs()
	if l.start(); l.whole && logs {
		taken, err := v.withLoneRow(l.rowBody, encode.Learning, func(row *loneRow) error { return l.log(&row.encoded) })
		if !taken && err == nil {
			err = l.parseAndLog(v)
		}
		if !errors.Is(err, errTooManyToLog) {
			return err
		}
	}
	var apart *engine.Model
	if e := v.Encoder(); e.Additive && e.ID == "" && e.Family == family.Normal && !l.each {
		// The order of rows does not matter, so other writers need not wait for these.
		apart = v.Blank()
		if err := l.teach(apart); err != nil {
			return err
		}
	} else if err := l.spool(); err != nil {
		return err
	}
	l.receipt = l.body.receipt()
	return l.model.rewrite(l.receipt, &l.count, l.memory, func(current *version) (draft *engine.Model, err error) {
		if l.whole && !logs && current.logs() {
			return nil, errNowSettled
		}
		defer func() {
			if err == nil {
				l.model.hinter.note(l.seen, draft, &l.count)
			}
		}()
		if apart != nil && current.unused() {
			return apart, nil
		} else if apart != nil {
			return current.merged(apart, false, l.memory)
		}
		if draft, err = current.copy(l.memory); err == nil {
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
	l.start()
	l.model.meter(m, l.memory)
	var times engine.TimeCheck
	err = t.run(m, encode.Learning, feed.InOrder(func(p *piece) error {
		defer l.count.add(&p.Rows)
		l.seen.Add(p.Rows.Observed)
		err := cmp.Or(m.CheckTimes(&times, &p.Rows), l.roomFor(p.Len))
		if err == nil && l.each {
			l.count.surprises, err = m.CommitEach(l.count.surprises, &p.Rows)
		} else if err == nil {
			err = m.Commit(&p.Rows)
		}
		return err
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
	for i, e := range all {
		rows[i], groups = &e.rows, groups+len(e.rows.Parts)
		l.seen.Add(e.rows.Observed)
		if err := cmp.Or(l.model.current.Load().CheckTimes(&times, &e.rows), l.roomFor(e.rows.Len)); err != nil {
			return err
		}
	}
	entry, err := encodeRows(all, l.each)
	if err := cmp.Or(err, times.End()); err != nil {
		return err
	}
	m := l.model
	l.receipt = l.body.receipt()
	// A reply that a retry may need is stored with the rows, before the model has had them.
	rehearse := l.each && l.receipt.Key != ""
	if v := m.current.Load(); rehearse {
		if err := l.memory.take((1 + v.solveCopies) * shareOf(v.Model, groups)); err != nil {
			return err
		}
	}
	return m.log.Append(&journal.Change{
		Receipt: l.receipt, Entry: entry, First: rehearse,
		Admit: func() error {
			v := m.current.Load()
			err := v.Reserve(rows...)
			if err == nil && rehearse {
				if l.count.surprises, err = v.Rehearse(rows...); err != nil {
					v.Release()
				}
			}
			if err != nil {
				m.settle()
				return err
			}
			for _, r := range rows {
				l.count.add(r)
			}
			m.hinter.note(l.seen, v.Model, &l.count)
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
			apply := func() error {
				if !l.each {
					return v.Apply(record.Add, rows...)
				}
				surprises, err := v.ApplyEach(record.Add, rows...)
				if !rehearse {
					l.count.surprises = append(l.count.surprises, surprises...)
					l.receipt.Reply = l.count.reply()
				}
				return err
			}
			err := m.solutions.with(v, groups, apply)
			if errors.Is(err, errNoMemory) { // stored rows are learned whatever the budget
				err = apply()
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
