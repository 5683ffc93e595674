package read

import (
	"bytes"

	"github.com/blr-go/blr/internal/read/number"
)

// margin is the number of spare bytes at each end of a grid's text.
const margin = number.Margin

var padding [2 * margin]byte

// A grid is rows of cells as CSV spells them, quotes included. Every format
// that holds values as text is brought into this form.
type grid struct {
	text []byte
	// Cell j of row i lies strictly between the offsets bounds[i*stride+j]
	// and bounds[i*stride+j+1].
	bounds        []uint32
	rows          int
	width, stride int // stride counts trailing empty columns too

	separator byte // of the file; 0 if it has none
	numbered  bool // the first column holds numbers or dates
	typed     bool // the format tells numbers from text, and only text is quoted

	own []byte // backs text when it is built cell by cell
}

// reset starts a grid that is built cell by cell.
func (g *grid) reset(width int) {
	g.text = append(g.own[:0], padding[:margin]...)
	g.bounds = append(g.bounds[:0], margin-1)
	g.rows, g.width, g.stride = 0, width, width
}

// endCell makes a cell of what has been appended to the text since the last.
func (g *grid) endCell() {
	g.bounds = append(g.bounds, uint32(len(g.text)))
	g.text = append(g.text, ',')
}

// finish ends the building.
func (g *grid) finish() {
	g.text = append(g.text, padding[:margin]...)
	g.own = g.text
	g.rows = (len(g.bounds) - 1) / g.stride
}

func (g *grid) cell(row, column int) []byte { return g.span(row, column, column+1) }

// span returns the text of a row from one column up to another.
func (g *grid) span(row, from, to int) []byte {
	return g.text[g.bounds[row*g.stride+from]+1 : g.bounds[row*g.stride+to]]
}

func (g *grid) column(j int) cells { return cells{grid: g, column: j, rows: g.rows} }

// blank reports whether a row has nothing from the given column on.
func (g *grid) blank(row, from int) bool {
	for j := from; j < g.stride; j++ {
		if len(valueOf(g.cell(row, j))) > 0 {
			return false
		}
	}
	return true
}

// appendRow appends a row, separated by commas and with no newline.
func (g *grid) appendRow(dst []byte, row int) []byte {
	for j := range g.width {
		if j > 0 {
			dst = append(dst, ',')
		}
		dst = appendCell(dst, g.cell(row, j), g.typed)
	}
	return dst
}

// cells is one column of a grid.
type cells struct {
	grid         *grid
	column, rows int
	onlyText     bool // cells that are not quoted count as empty
}

func (c cells) len() int           { return c.rows }
func (c cells) head(n int) cells   { return cells{c.grid, c.column, min(n, c.rows), c.onlyText} }
func (c cells) raw(row int) []byte { return c.grid.cell(row, c.column) }

func (c cells) value(row int) []byte {
	if c.onlyText && !isQuoted(c.raw(row)) {
		return nil
	}
	return valueOf(c.raw(row))
}

func (c cells) any(test func(value []byte) bool) bool { return c.index(test) >= 0 }

// index returns the first row whose value passes a test, or -1.
func (c cells) index(test func(value []byte) bool) int {
	for row := range c.rows {
		if test(c.value(row)) {
			return row
		}
	}
	return -1
}

// valueOf returns what a cell says: its text without quotes or blanks around it.
func valueOf(cell []byte) []byte {
	cell = bytes.TrimSpace(cell)
	if !isQuoted(cell) {
		return cell
	}
	cell = bytes.TrimSpace(cell[1 : len(cell)-1])
	if bytes.IndexByte(cell, '"') >= 0 {
		return bytes.ReplaceAll(cell, []byte(`""`), []byte(`"`))
	}
	return cell
}

func isQuoted(cell []byte) bool { return len(cell) >= 2 && cell[0] == '"' && cell[len(cell)-1] == '"' }
