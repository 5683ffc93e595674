package read

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/blr-go/blr/internal/columnar"
)

// A Chunk is some consecutive rows. Columns[i] answers the i-th field given to
// Scan. Its slices are reused once the last stage has returned; the strings in
// Levels may be kept.
type Chunk struct {
	columnar.Batch

	// Bad lists the malformed rows in order. Each keeps its place in the
	// Batch, with every value missing.
	Bad []*RowError

	scan   *scan
	serial int // the chunk's place in the input

	block        block        // the rows as they came, in a text format
	grid         grid         // their cells
	objects      [][]byte     // their lines, in JSON whose rows are kept
	splitter     splitter     // scratch for finding the cells
	dictionaries []dictionary // by field

	vectors  []vector // by column of the file, in a format with typed columns
	firstRow int64
}

// Where names a row for a message, as in "wine.csv:17".
func (c *Chunk) Where(row int) string { return c.scan.reader.source.where(c, row) }

// AppendRow appends all of a row's cells, separated by commas and with no
// newline. A bad row is padded or cut to the width of the header.
func (c *Chunk) AppendRow(dst []byte, row int) []byte {
	return c.scan.reader.source.appendRow(dst, c, row)
}

// AppendIdentity appends text by which a row is known again after the file has
// gained a column: a JSON object's own bytes, or else the cells up to the last
// that is not empty.
func (c *Chunk) AppendIdentity(dst []byte, row int) []byte {
	if len(c.objects) > 0 {
		return append(dst, bytes.TrimSpace(c.objects[row])...)
	}
	start := len(dst)
	for dst = c.AppendRow(dst, row); ; {
		rest, empty := bytes.CutSuffix(bytes.TrimSuffix(dst[start:], []byte(`""`)), []byte(","))
		if !empty {
			return dst
		}
		dst = dst[:start+len(rest)]
	}
}

// A RowError describes a malformed row.
type RowError struct {
	Row    int    // in the chunk
	Column string // of the cell at fault; "" if it is the whole row

	where, problem string
	text           []byte // of a row that could not be split into cells
}

func (e *RowError) Error() string { return e.where + ": " + e.problem }

// reject marks a row as malformed.
func (c *Chunk) reject(row int, problem string) {
	c.Bad = append(c.Bad, &RowError{Row: row, problem: problem})
}

// rejectCell marks a row as malformed for the value that it has in a field.
func (c *Chunk) rejectCell(row, field int, value []byte, problem string) {
	name := c.scan.reader.names[c.scan.fields[field].Index]
	c.Bad = append(c.Bad, &RowError{Row: row, Column: name, problem: fmt.Sprintf("column %q: %s %s", name, excerpt(value), problem)})
}

// excerpt quotes a value for a message.
func excerpt(value []byte) string {
	const most = 60
	if len(value) > most {
		return fmt.Sprintf("%q…", strings.ToValidUTF8(string(value[:most]), ""))
	}
	return fmt.Sprintf("%q", value)
}

// blankBadRows keeps the first complaint about each row, and empties the row.
func (c *Chunk) blankBadRows() {
	slices.SortStableFunc(c.Bad, func(a, b *RowError) int { return cmp.Compare(a.Row, b.Row) })
	c.Bad = slices.CompactFunc(c.Bad, func(a, b *RowError) bool { return a.Row == b.Row })
	for _, bad := range c.Bad {
		bad.where = c.Where(bad.Row)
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

// column gives a field's column its kind and room for the chunk's rows.
func (c *Chunk) column(field int, kind columnar.Kind) *columnar.Column {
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
