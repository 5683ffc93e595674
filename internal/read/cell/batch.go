package cell

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/blr-go/blr/internal/columnar"
)

// A Batch is consecutive rows as they are read from their cells.
type Batch struct {
	columnar.Batch

	// Bad lists the malformed rows in order. Each keeps its place in the
	// Batch, with every value missing.
	Bad []*RowError

	// Fields places each column in the file that the rows come from. An Index
	// below 0 is a column that the file does not hold: its folder fills that in.
	Fields []columnar.Field
	Serial int // the batch's place in the scan

	// Err ends the scan after the batch's rows, even one that skips bad rows.
	Err error

	reader *Reader
	styles []style // by field, as far as this batch knows them
	tasks  []task
	stop   *RowError // the first row that ends the scan
}

// A RowError describes a malformed row.
type RowError struct {
	Row    int    // in the chunk
	Column string // of the cell at fault; "" if it is the whole row

	field          int // which orders the complaints about a row
	where, problem string
}

func (e *RowError) Error() string { return e.where + ": " + e.problem }

// Reject marks a row as malformed.
func (c *Batch) Reject(row int, problem string) {
	c.Bad = append(c.Bad, &RowError{Row: row, field: -1, problem: problem})
}

// rejectCell marks a row as malformed for the value that it has in a field.
func (c *Batch) rejectCell(row, field int, value []byte, problem string) {
	c.Bad = append(c.Bad, &RowError{Row: row, Column: c.reader.names[field], field: field, problem: c.aboutCell(field, value, problem)})
}

func (c *Batch) aboutCell(field int, value []byte, problem string) string {
	return fmt.Sprintf("column %q: %s %s", c.reader.names[field], Excerpt(value), problem)
}

// Stop ends the scan before a row. It is for what casts doubt on other rows
// too, so that skipping this one would not do.
func (c *Batch) Stop(row int, problem string) {
	if c.stop == nil || row < c.stop.Row {
		c.stop = &RowError{Row: row, problem: problem}
	}
}

func (c *Batch) stopAtCell(row, field int, value []byte, problem string) {
	if c.stop == nil || row < c.stop.Row || row == c.stop.Row && field < c.stop.field {
		c.stop = &RowError{Row: row, Column: c.reader.names[field], field: field, problem: c.aboutCell(field, value, problem)}
	}
}

// Fail ends the scan after the batch's rows, unless something else does.
func (c *Batch) Fail(err error) { c.Err = cmp.Or(c.Err, err) }

// Stopped reports whether the scan ends with this batch.
func (c *Batch) Stopped() bool { return c.stop != nil || c.Err != nil }

// Truncate keeps no more than the first rows, and the first complaint about each.
func (c *Batch) Truncate(rows int) {
	c.Len = min(c.Len, rows)
	c.Bad = slices.DeleteFunc(c.Bad, func(bad *RowError) bool { return bad.Row >= rows })
	slices.SortFunc(c.Bad, func(a, b *RowError) int { return cmp.Or(cmp.Compare(a.Row, b.Row), cmp.Compare(a.field, b.field)) })
	c.Bad = slices.CompactFunc(c.Bad, func(a, b *RowError) bool { return a.Row == b.Row })
	for i := range c.Columns {
		column := &c.Columns[i]
		column.Numbers, column.Codes = column.Numbers[:min(c.Len, len(column.Numbers))], column.Codes[:min(c.Len, len(column.Codes))]
	}
}

// Excerpt quotes a value for a message.
func Excerpt(value []byte) string {
	const most = 60
	if len(value) > most {
		return fmt.Sprintf("%q…", strings.ToValidUTF8(string(value[:most]), ""))
	}
	return fmt.Sprintf("%q", value)
}

// Finish names the rows at fault, and empties those that are malformed.
func (c *Batch) Finish(where func(row int) string) {
	rows := c.Len
	if c.stop != nil {
		c.stop.where, c.Err, rows = where(c.stop.Row), c.stop, c.stop.Row
	}
	c.Truncate(rows)
	for _, bad := range c.Bad {
		bad.where = where(bad.Row)
		for i := range c.Columns {
			switch column := &c.Columns[i]; column.Kind {
			case columnar.Number, columnar.Time:
				column.Numbers[bad.Row] = math.NaN()
			case columnar.Text:
				column.Codes[bad.Row] = -1
			}
		}
	}
}

// Column gives a field's column its kind and room for the chunk's rows.
func (c *Batch) Column(field int, kind columnar.Kind) *columnar.Column {
	column := &c.Columns[field]
	column.Kind = kind
	switch kind {
	case columnar.Number, columnar.Time:
		column.Numbers = resize(column.Numbers, c.Len)
	case columnar.Text:
		column.Codes = resize(column.Codes, c.Len)
		column.Levels = column.Levels[:0]
	}
	return column
}

// resize returns a slice of length n with any content, in s if it fits. A new
// one has room to spare, since the next chunk may be a little longer.
func resize[E any](s []E, n int) []E {
	if n > cap(s) {
		return make([]E, n, n+n/8)
	}
	return s[:n]
}

// Count words a number of things for a message.
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}
