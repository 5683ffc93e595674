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

	reader       *Reader
	dictionaries []dictionary // by field
}

// A RowError describes a malformed row.
type RowError struct {
	Row    int    // in the chunk
	Column string // of the cell at fault; "" if it is the whole row

	where, problem string
}

func (e *RowError) Error() string { return e.where + ": " + e.problem }

// Reject marks a row as malformed.
func (c *Batch) Reject(row int, problem string) {
	c.Bad = append(c.Bad, &RowError{Row: row, problem: problem})
}

// rejectCell marks a row as malformed for the value that it has in a field.
func (c *Batch) rejectCell(row, field int, value []byte, problem string) {
	name := c.reader.names[field]
	c.Bad = append(c.Bad, &RowError{Row: row, Column: name, problem: fmt.Sprintf("column %q: %s %s", name, Excerpt(value), problem)})
}

// Excerpt quotes a value for a message.
func Excerpt(value []byte) string {
	const most = 60
	if len(value) > most {
		return fmt.Sprintf("%q…", strings.ToValidUTF8(string(value[:most]), ""))
	}
	return fmt.Sprintf("%q", value)
}

// BlankBadRows keeps the first complaint about each row, and empties the row.
func (c *Batch) BlankBadRows(where func(row int) string) {
	slices.SortStableFunc(c.Bad, func(a, b *RowError) int { return cmp.Compare(a.Row, b.Row) })
	c.Bad = slices.CompactFunc(c.Bad, func(a, b *RowError) bool { return a.Row == b.Row })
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
