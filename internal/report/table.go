package report

import (
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/internal/read"
	"github.com/rivo/uniseg"
)

// A Table is a result with named columns. Each cell is a string, an int64 or a
// float64.
type Table struct {
	w       io.Writer
	format  Format
	columns []string
	rows    [][]string // of a text table, which is aligned once it is whole
	left    []bool
	pending []byte
	err     error
}

// NewTable starts a table. Close finishes it.
func NewTable(w io.Writer, format Format, columns ...string) *Table {
	t := &Table{w: w, format: format, columns: columns, left: make([]bool, len(columns))}
	if format != JSON {
		t.Add(Cells(columns)...)
		clear(t.left)
	}
	return t
}

// Cells converts values for [Table.Add].
func Cells[T any](values []T) []any {
	cells := make([]any, len(values))
	for i, value := range values {
		cells[i] = value
	}
	return cells
}

// Add appends a row.
func (t *Table) Add(cells ...any) {
	switch t.format {
	case Text:
		row := make([]string, len(cells))
		for i, cell := range cells {
			switch t.left[i] = false; cell := cell.(type) {
			case float64:
				row[i] = rounded(cell)
			case string:
				row[i], t.left[i] = Printable(cell, false), true
			default:
				row[i] = fmt.Sprint(cell)
			}
		}
		t.rows = append(t.rows, row)
	case CSV:
		t.pending = appendCSV(t.pending, cells)
	case JSON:
		t.pending = appendJSON(t.pending, t.columns, cells)
	}
	if len(t.pending) > 1<<16 {
		t.flush()
	}
}

// Err returns the first failure to write.
func (t *Table) Err() error { return t.err }

func (t *Table) flush() {
	if t.err == nil {
		_, t.err = t.w.Write(t.pending)
	}
	t.pending = t.pending[:0]
}

// Close writes what is left.
func (t *Table) Close() error {
	widths := make([]int, len(t.columns))
	for _, row := range t.rows {
		for i, cell := range row {
			widths[i] = max(widths[i], width(cell))
		}
	}
	for _, row := range t.rows {
		for i, cell := range row {
			if pad := strings.Repeat(" ", widths[i]-width(cell)); t.left[i] {
				row[i] = cell + pad
			} else {
				row[i] = pad + cell
			}
		}
		t.pending = append(append(t.pending, strings.TrimRight(strings.Join(row, "  "), " ")...), '\n')
	}
	t.flush()
	return t.err
}

// width is how many places text takes on a terminal.
func width(text string) int {
	if utf8.RuneCountInString(text) == len(text) {
		return len(text)
	}
	return uniseg.StringWidth(text)
}

func appendCSV(dst []byte, cells []any) []byte {
	for i, cell := range cells {
		if i > 0 {
			dst = append(dst, ',')
		}
		switch cell := cell.(type) {
		case string:
			dst = read.AppendText(dst, cell)
		case float64:
			dst = appendNumber(dst, cell)
		default:
			dst = fmt.Append(dst, cell)
		}
	}
	return append(dst, '\n')
}

// appendJSON appends an object with its members in order, and a line end.
func appendJSON(dst []byte, names []string, cells []any) []byte {
	dst = append(dst, '{')
	for i, cell := range cells {
		if x, ok := cell.(float64); ok {
			cell = formula.Float(x)
		}
		dst = append(appendEncoded(append(appendString(dst, names[i]), ':'), cell), ',')
	}
	return append(dst[:len(dst)-1], '}', '\n')
}
