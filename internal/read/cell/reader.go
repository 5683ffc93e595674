// Package cell reads cells of text as numbers, times, levels or missing values,
// and tells from them which a column holds.
package cell

import (
	"fmt"
	"sync"

	"github.com/blr-go/blr/internal/columnar"
	"github.com/blr-go/blr/internal/read/date"
	"github.com/blr-go/blr/internal/read/number"
)

// Settings say how to read cells where the cells cannot tell.
type Settings struct {
	NA        []string
	Decimal   string
	DateOrder string
	Live      bool // rows are wanted as they arrive
}

// Check refuses settings that mean nothing.
func (o Settings) Check() error {
	_, err := o.style()
	return err
}

func (o Settings) style() (style, error) {
	s := style{mark: number.NoMark}
	switch o.Decimal {
	case "":
	case ".", ",":
		s.mark = o.Decimal[0]
	default:
		return s, fmt.Errorf(`--decimal must be "." or ",", not %q`, o.Decimal)
	}
	switch o.DateOrder {
	case "":
	case "dmy":
		s.order = date.DayFirst
	case "mdy":
		s.order = date.MonthFirst
	case "ymd":
		s.order = date.YearFirst
	default:
		return s, fmt.Errorf("--date-order must be dmy, mdy or ymd, not %q", o.DateOrder)
	}
	return s, nil
}

// A Scheduler orders the batches of a scan, which are read at the same time.
type Scheduler interface {
	// AwaitTurn waits until the batches before the given one are read. It
	// returns false if the scan ends before that.
	AwaitTurn(serial int) bool
	// Rescan reads one field of the input from its start, and shows visit each
	// batch until that returns false. It does nothing if the input cannot be read twice.
	Rescan(f columnar.Field, visit func(*Batch) bool)
	// Scouting reports whether this scan is itself a Rescan.
	Scouting() bool
}

// A Reader holds what the batches of one scan share: how each field is read.
type Reader struct {
	fields    []columnar.Field
	names     []string // by field, as the table spells them
	missing   Missing
	live      bool
	base      style // as far as the settings fix it
	scheduler Scheduler

	mu     sync.Mutex
	styles []style // by field
}

// NewReader reads fields of a table with the given header. The settings have passed Check.
func NewReader(o Settings, header []string, fields []columnar.Field, scheduler Scheduler) *Reader {
	r := &Reader{fields: fields, missing: o.NA, live: o.Live, scheduler: scheduler, styles: make([]style, len(fields))}
	r.base, _ = o.style()
	for _, f := range fields {
		r.names = append(r.names, header[f.Index])
	}
	r.Forget()
	return r
}

// Forget reopens all that cells have settled. No batch may be in progress.
func (r *Reader) Forget() {
	for i, f := range r.fields {
		r.styles[i] = r.base
		r.styles[i].kind, r.styles[i].declared = f.Kind, f.Kind != columnar.Unknown && !f.Words
	}
}

// NewBatch returns a batch for one worker to use again and again.
func (r *Reader) NewBatch() *Batch {
	b := &Batch{reader: r, Fields: r.fields, dictionaries: make([]dictionary, len(r.fields))}
	b.Columns = make([]columnar.Column, len(r.fields))
	for i, f := range r.fields {
		b.Columns[i].Name = f.Name
	}
	return b
}

// Begin empties the batch, and gives it its place in the scan.
func (c *Batch) Begin(serial int) { c.Len, c.Bad, c.Serial = 0, c.Bad[:0], serial }

// style returns what is settled about a field so far.
func (c *Batch) style(field int) style {
	c.reader.mu.Lock()
	defer c.reader.mu.Unlock()
	return c.reader.styles[field]
}

// settle lets decide close the open parts of a field's style. It first waits
// for the earlier chunks, so that the outcome does not depend on timing.
func (c *Batch) settle(field int, decide func(*style)) style {
	inTurn := c.reader.scheduler.AwaitTurn(c.Serial)
	s := c.style(field)
	decide(&s)
	if inTurn {
		c.reader.mu.Lock()
		defer c.reader.mu.Unlock()
		c.reader.styles[field] = s
	}
	return s
}

// DeclareText settles a field whose kind is still open as text, if isText says so.
func (c *Batch) DeclareText(field int, isText func() bool) {
	if c.style(field).kind == columnar.Unknown {
		c.settle(field, func(s *style) {
			if s.kind == columnar.Unknown && isText() {
				s.kind, s.declared = columnar.Text, true
			}
		})
	}
}

// lookAhead reads a field afresh until its style is settled, and returns that.
// It returns s itself if the input does not settle it or cannot be read twice.
// A field is looked ahead for at most once.
func (c *Batch) lookAhead(field int, s *style, settled func(style) bool) style {
	if s.lookedAhead {
		return *s
	}
	s.lookedAhead = true
	found, f := *s, c.reader.fields[field]
	f.Kind = s.kind
	c.reader.scheduler.Rescan(f, func(b *Batch) bool {
		s := b.style(0)
		if settled(s) {
			found = s
		}
		return !settled(s)
	})
	return found
}
