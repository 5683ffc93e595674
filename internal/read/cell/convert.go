package cell

import (
	"bytes"
	"math"

	"github.com/blr-go/blr/internal/columnar"
	"github.com/blr-go/blr/internal/date"
	"github.com/blr-go/blr/internal/read/number"
)

// advance reads a field's cells up to one whose meaning is not settled.
func (c *Batch) advance(t *task) {
	if c.awaitsValue(t.field) {
		for t.done < c.Len && c.reader.missing.inText(t.cells.Value(t.done)) {
			t.done++
		}
		return
	}
	column, s := &c.Columns[t.field], &c.styles[t.field]
	if column.Kind != s.kind {
		c.Column(t.field, s.kind)
		t.done = 0
	}
	switch from := t.done; s.kind {
	case columnar.Number:
		t.done = c.convertNumbers(*t, column.Numbers[:c.Len])
		c.BlankMarkedNumbers(column.Numbers[from:t.done], s.ways.mark())
	case columnar.Time:
		t.done = c.convertTimes(*t, column.Numbers[:c.Len])
	case columnar.Text:
		c.convertText(t.field, column, t.cells)
		t.done = c.Len
	}
}

// needsWay reports whether a value can be read, but only once its column's way is known.
func (s *style) needsWay(value []byte) bool {
	if s.kind == columnar.Number {
		_, plain := number.Parse(value, number.NoMark)
		return !plain && IsNumber(value)
	}
	_, plain := date.Parse(value, date.Unordered, anyCentury)
	return !plain && ordersOf(value)&s.way() != 0
}

func (c *Batch) convertNumbers(t task, dst []float64) (done int) {
	g, mark := t.cells.grid, c.styles[t.field].ways.mark()
	quick := mark
	if mark != '.' && g.Typed && !t.cells.anyQuoted() {
		quick = '.'
	}
	for row := t.done; row < len(dst); row++ {
		row += number.Column(dst[row:], g.Text, g.Bounds[row*g.Stride+t.cells.column:], g.Stride, quick)
		if row == len(dst) {
			break
		}
		value := t.cells.Value(row)
		if dst[row] = math.NaN(); c.reader.missing.InNumbers(value) {
			continue
		}
		x, ok := number.Parse(value, mark)
		if t.cells.isTypedNumber(row) {
			x, ok = number.Parse(value, '.')
		}
		if !ok && c.Fields[t.field].Kind == columnar.Number {
			x, ok = truthValue(value)
		}
		switch {
		case ok:
			dst[row] = x
		case c.isOpen(t, row):
			return row
		case IsNumber(value):
			c.contradict(row, t.field, value)
		default:
			c.rejectCell(row, t.field, value, c.whyNotNumber(t.field, value))
		}
	}
	return len(dst)
}

// BlankMarkedNumbers empties the values that the user has named as missing, such as -999.
func (c *Batch) BlankMarkedNumbers(numbers []float64, mark byte) {
	for _, na := range c.reader.missing.Marks {
		marked, ok := number.Parse([]byte(na), mark)
		if !ok {
			marked, ok = number.Parse([]byte(na), '.')
		}
		for i := 0; ok && i < len(numbers); i++ {
			if numbers[i] == marked {
				numbers[i] = math.NaN()
			}
		}
	}
}

func (c *Batch) convertTimes(t task, dst []float64) (done int) {
	order := c.styles[t.field].ways.order()
	var previous []byte // logs repeat a date over many rows
	for row := t.done; row < len(dst); row++ {
		value := t.cells.Value(row)
		if previous != nil && bytes.Equal(value, previous) {
			dst[row] = dst[row-1]
			continue
		}
		if previous, dst[row] = nil, math.NaN(); c.reader.missing.InNumbers(value) {
			continue
		}
		if x, ok := date.Parse(value, order, c.reader.firstYear); ok {
			previous, dst[row] = value, x
			continue
		}
		switch _, lacksCentury := date.Parse(value, order, anyCentury); {
		case lacksCentury:
			c.stopAtCell(row, t.field, value, "has a year that may be in this century or the last; give the earliest that it could be with Options.FirstYear, such as 1950")
		case c.isOpen(t, row):
			return row
		case isDate(value):
			c.contradict(row, t.field, value)
		default:
			c.rejectCell(row, t.field, value, c.whyNotTime(t.field, value))
		}
	}
	return len(dst)
}
