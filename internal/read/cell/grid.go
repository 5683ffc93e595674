package cell

import (
	"bytes"

	"github.com/blr-go/blr/internal/read/number"
)

// Margin is the number of spare bytes at each end of a grid's text.
const Margin = number.Margin

// Padding fills a margin, or two.
var Padding [2 * Margin]byte

// A Grid is rows of cells as CSV spells them, quotes included. Every format
// that holds values as text is brought into this form.
type Grid struct {
	Text []byte
	// Cell j of row i lies strictly between the offsets bounds[i*stride+j]
	// and bounds[i*stride+j+1].
	Bounds        []uint32
	Rows          int
	Width, Stride int // stride counts trailing empty columns too

	Separator byte // of the file; 0 if it has none
	Typed     bool // the format tells numbers from text, and only text is quoted

	own []byte // backs text when it is built cell by cell
}

// Reset starts a grid that is built cell by cell.
func (g *Grid) Reset(width int) {
	g.Text = append(g.own[:0], Padding[:Margin]...)
	g.Bounds = append(g.Bounds[:0], Margin-1)
	g.Rows, g.Width, g.Stride = 0, width, width
}

// EndCell makes a cell of what has been appended to the text since the last.
func (g *Grid) EndCell() {
	g.Bounds = append(g.Bounds, uint32(len(g.Text)))
	g.Text = append(g.Text, ',')
}

// Finish ends the building.
func (g *Grid) Finish() {
	g.Text = append(g.Text, Padding[:Margin]...)
	g.own = g.Text
	g.Rows = (len(g.Bounds) - 1) / g.Stride
}

// Cell returns a cell as it is spelt.
func (g *Grid) Cell(row, column int) []byte { return g.Span(row, column, column+1) }

// Span returns the text of a row from one column up to another.
func (g *Grid) Span(row, from, to int) []byte {
	return g.Text[g.Bounds[row*g.Stride+from]+1 : g.Bounds[row*g.Stride+to]]
}

// Column returns the cells of column j.
func (g *Grid) Column(j int) Cells { return Cells{grid: g, column: j, rows: g.Rows} }

// Blank reports whether a row has nothing from the given column on.
func (g *Grid) Blank(row, from int) bool {
	for j := from; j < g.Stride; j++ {
		if len(ValueOf(g.Cell(row, j))) > 0 {
			return false
		}
	}
	return true
}

// AppendRow appends a row, separated by commas and with no newline.
func (g *Grid) AppendRow(dst []byte, row int) []byte {
	for j := range g.Width {
		if j > 0 {
			dst = append(dst, ',')
		}
		dst = AppendCell(dst, g.Cell(row, j), g.Typed)
	}
	return dst
}

// Cells is one column of a grid.
type Cells struct {
	grid         *Grid
	column, rows int
}

func (c Cells) raw(row int) []byte { return c.grid.Cell(row, c.column) }

// Value returns what a row's cell says.
func (c Cells) Value(row int) []byte { return ValueOf(c.raw(row)) }

// Any reports whether some value passes a test.
func (c Cells) Any(test func(value []byte) bool) bool {
	for row := range c.rows {
		if test(c.Value(row)) {
			return true
		}
	}
	return false
}

// isTypedNumber reports whether a cell is not text in its format. A number then
// has a decimal point, however the table's text is written.
func (c Cells) isTypedNumber(row int) bool {
	return c.grid.Typed && !IsQuoted(c.raw(row))
}

func (c Cells) anyQuoted() bool {
	for row := range c.rows {
		if IsQuoted(c.raw(row)) {
			return true
		}
	}
	return false
}

// ValueOf returns what a cell says: its text without quotes or blanks around it.
func ValueOf(cell []byte) []byte {
	cell = bytes.TrimSpace(cell)
	if !IsQuoted(cell) {
		return cell
	}
	cell = bytes.TrimSpace(cell[1 : len(cell)-1])
	if bytes.IndexByte(cell, '"') >= 0 {
		return bytes.ReplaceAll(cell, []byte(`""`), []byte(`"`))
	}
	return cell
}

// IsQuoted reports whether a cell starts and ends with a quote.
func IsQuoted(cell []byte) bool { return len(cell) >= 2 && cell[0] == '"' && cell[len(cell)-1] == '"' }
