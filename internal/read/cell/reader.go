// Package cell reads cells of text as numbers, times, levels or missing values.
//
// How a column is read depends on its values in order, and on nothing else: the
// first value that can be read in only one way settles it. Batches are read at
// the same time, each as far as what is settled allows. One that meets an open
// question waits for its turn to settle it.
package cell

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"github.com/blr-go/blr/internal/columnar"
)

// Settings say how to read cells where the cells cannot tell.
type Settings struct {
	Stated     columnar.Reading // by the user, which no cell overrules
	Remembered columnar.Reading // from earlier tables
}

// Check refuses settings that mean nothing.
func (o Settings) Check() error {
	switch s := o.Stated; {
	case s.Decimal != "" && wayNamed(s.Decimal)&marks == 0:
		return fmt.Errorf(`Options.Decimal must be "." or ",", not %q`, s.Decimal)
	case s.DateOrder != "" && wayNamed(s.DateOrder)&orders == 0:
		return fmt.Errorf("Options.DateOrder must be dmy, mdy or ymd, not %q", s.DateOrder)
	case s.FirstYear != 0 && (s.FirstYear < 1000 || s.FirstYear > 9900):
		return fmt.Errorf("Options.FirstYear must be a year of four digits, such as 1950, not %d", s.FirstYear)
	}
	return nil
}

// Missing returns the marks for a missing value.
func (o Settings) Missing() Missing {
	r := o.Stated.Over(o.Remembered)
	return Missing{r.NA, r.KeepNA}
}

// A Reader holds what the batches of one scan share: how each field is read.
type Reader struct {
	fields     []columnar.Field
	names      []string // by field, as the table spells them
	missing    Missing
	firstYear  int
	stated     ways
	remembered ways
	awaitTurn  func(serial int) bool

	mu     sync.Mutex
	styles []style // by field

	// Only the batch whose turn it is may use these.
	reading columnar.Reading
	told    ways // by this table's columns
	assumed ways // for its columns
	digits  []Digits

	lending      sync.Mutex
	dictionaries []*dictionary // that no batch is using
}

// NewReader reads fields of a table with the given header. The settings have
// passed Check. awaitTurn waits until the batches before the given one are read,
// and returns false if the scan ends first.
func NewReader(o Settings, header []string, fields []columnar.Field, awaitTurn func(serial int) bool) *Reader {
	r := &Reader{
		fields: fields, missing: o.Missing(), awaitTurn: awaitTurn, reading: o.Stated.Over(o.Remembered),
		stated:     wayNamed(o.Stated.Decimal) | wayNamed(o.Stated.DateOrder),
		remembered: wayNamed(o.Remembered.Decimal) | wayNamed(o.Remembered.DateOrder),
		digits:     make([]Digits, len(fields)),
	}
	r.firstYear = r.reading.FirstYear
	for _, f := range fields {
		r.names = append(r.names, header[f.Index])
		r.styles = append(r.styles, style{
			kind: f.Kind, declared: f.Kind != columnar.Unknown && !f.Words,
			logical: f.Kind == columnar.Text && slices.Contains(r.reading.Logical, f.Name),
			ways:    cmp.Or(r.stated&marks, marks) | cmp.Or(r.stated&orders, orders),
		})
	}
	return r
}

// Reading returns how the table has been read so far. Only the batch whose turn it is may ask.
func (r *Reader) Reading() columnar.Reading { return r.reading }

// NewBatch returns a batch for one worker to use again and again.
func (r *Reader) NewBatch() *Batch {
	b := &Batch{reader: r, Fields: r.fields}
	b.Columns = make([]columnar.Column, len(r.fields))
	for i, f := range r.fields {
		b.Columns[i].Name = f.Name
	}
	return b
}

// Begin empties the batch, and gives it its place in the scan.
func (c *Batch) Begin(serial int) {
	c.Len, c.Bad, c.Serial, c.Err, c.stop = 0, c.Bad[:0], serial, nil, nil
	c.fetchStyles()
}

// AwaitTurn waits until the earlier batches are read. The turn then lasts until
// this one is. It returns false if the scan ends first.
func (c *Batch) AwaitTurn() bool {
	if !c.reader.awaitTurn(c.Serial) {
		return false
	}
	c.fetchStyles()
	return true
}

func (c *Batch) fetchStyles() {
	c.reader.mu.Lock()
	defer c.reader.mu.Unlock()
	c.styles = append(c.styles[:0], c.reader.styles...)
}

// shareStyles hands what the batch has settled, in its turn, to the others.
func (c *Batch) shareStyles() {
	c.reader.mu.Lock()
	defer c.reader.mu.Unlock()
	copy(c.reader.styles, c.styles)
}

// DeclareText settles a field whose kind is still open as text, if isText says so.
func (c *Batch) DeclareText(field int, isText func() bool) {
	if c.styles[field].kind == columnar.Unknown && c.AwaitTurn() && c.styles[field].kind == columnar.Unknown && isText() {
		c.styles[field].kind, c.styles[field].declared = columnar.Text, true
		c.shareStyles()
	}
}

// remember notes the way that a column has turned out to be written.
func (r *Reader) remember(s *style) {
	name := &r.reading.Decimal
	if s.kind == columnar.Time {
		name = &r.reading.DateOrder
	}
	way := s.way()
	if r.told |= way; s.assumed {
		r.assumed |= way
	}
	if *name = cmp.Or(*name, way.String()); *name != way.String() {
		*name = columnar.Mixed
	}
}
