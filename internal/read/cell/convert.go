package cell

import (
	"bytes"
	"fmt"
	"math"

	"github.com/blr-go/blr/internal/columnar"
	"github.com/blr-go/blr/internal/read/date"
	"github.com/blr-go/blr/internal/read/number"
)

// ConvertGrid reads every field from a grid.
func (c *Batch) ConvertGrid(g *Grid) {
	c.Len = g.Rows
	for i, f := range c.Fields {
		if f.Index >= 0 {
			c.Convert(i, g.Column(f.Index))
		}
	}
}

// Convert reads a field from cells of text.
func (c *Batch) Convert(field int, cells Cells) {
	s := c.style(field)
	if s.kind == columnar.Unknown || s.onTrial {
		s = c.settle(field, func(s *style) {
			if s.kind == columnar.Unknown || s.onTrial {
				c.settleKind(field, s, cells)
			}
		})
	}
	switch column := c.Column(field, s.kind); s.kind {
	case columnar.Number:
		c.convertNumbers(field, column.Numbers, cells, s.mark)
	case columnar.Time:
		c.convertTimes(field, column.Numbers, cells, s.order)
	case columnar.Text:
		c.convertText(field, column, cells)
	}
}

// settleKind tells a field's kind from its cells. Marks such as "none" leave it
// open, and whether they are missing values or levels depends on what follows.
func (c *Batch) settleKind(field int, s *style, cells Cells) {
	r := c.reader
	if r.live {
		s.inferLiveKind(cells, r.missing)
	} else {
		s.inferKind(cells, r.missing)
	}
	isPresent := func(value []byte) bool { return !r.missing.inText(value) }
	switch row := cells.index(isPresent); {
	case row < 0:
	case s.kind == columnar.Unknown:
		s.kind = c.lookAhead(field, s, func(s style) bool { return s.kind != columnar.Unknown }).kind
		s.dropped = bytes.Clone(cells.Value(row))
	case s.kind == columnar.Text && s.dropped != nil && !r.live:
		c.rejectCell(row, field, cells.Value(row), fmt.Sprintf("is among words, but %s above was read as a missing number; mark that as missing with --na, or %s", Excerpt(s.dropped), c.factorHint(field)))
	}
}

func (c *Batch) convertNumbers(field int, dst []float64, cells Cells, mark byte) {
	g, missing := cells.grid, c.reader.missing
	settled := mark != number.NoMark
	for row := 0; row < len(dst); row++ {
		row += number.Column(dst[row:], g.Text, g.Bounds[row*g.Stride+cells.column:], g.Stride, mark)
		if row == len(dst) {
			break
		}
		value := cells.Value(row)
		if missing.InNumbers(value) {
			dst[row] = math.NaN()
			continue
		}
		x, ok := number.Parse(value, mark)
		if !ok && !settled && IsNumber(value) {
			settled = true
			mark = c.settle(field, func(s *style) {
				if s.mark == number.NoMark {
					s.mark = inferMark(cells, missing, c.Fields)
				}
			}).mark
			x, ok = number.Parse(value, mark)
		}
		if g.Typed && mark != '.' && !IsQuoted(cells.raw(row)) {
			x, ok = number.Parse(value, '.')
		}
		if !ok && c.Fields[field].Kind == columnar.Number {
			x, ok = truthValue(value)
		}
		if !ok {
			c.rejectCell(row, field, value, c.whyNotNumber(field, value, mark))
		}
		dst[row] = x
	}
	c.BlankMarkedNumbers(dst, mark)
}

// BlankMarkedNumbers empties the values that the user has named as missing, such as -999.
func (c *Batch) BlankMarkedNumbers(numbers []float64, mark byte) {
	for _, na := range c.reader.missing {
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

// truthValue reads true and false, in any case, as 1 and 0.
func truthValue(value []byte) (float64, bool) {
	if bytes.EqualFold(value, []byte("true")) {
		return 1, true
	}
	return 0, bytes.EqualFold(value, []byte("false"))
}

func (c *Batch) whyNotNumber(field int, value []byte, mark byte) string {
	switch {
	case IsNumber(value) && mark == number.NoMark:
		return "is ambiguous: its mark may start the decimals or set thousands apart; give the decimal mark with --decimal . or --decimal ,"
	case IsNumber(value):
		return fmt.Sprintf("does not use this column's decimal mark, %q; correct the cell, or give the mark with --decimal", mark)
	case AmountPattern().Match(value):
		return "is not a plain number; remove the unit or sign around it, or " + c.factorHint(field)
	}
	return "is not a number; correct the cell, mark it as missing with --na, or " + c.factorHint(field)
}

func (c *Batch) factorHint(field int) string {
	name := c.Fields[field].Name
	if !isIdentifier(name) {
		name = "`" + name + "`"
	}
	return "write factor(" + name + ") if the column holds categories"
}

func (c *Batch) convertTimes(field int, dst []float64, cells Cells, order date.Order) {
	settled := order != date.Unordered
	var previous []byte // logs repeat a date over many rows
	for row := range dst {
		value := cells.Value(row)
		if previous != nil && bytes.Equal(value, previous) {
			dst[row] = dst[row-1]
			continue
		}
		previous = nil
		if c.reader.missing.InNumbers(value) {
			dst[row] = math.NaN()
			continue
		}
		t, ok := date.Parse(value, order)
		if !ok && !settled && isDate(value) {
			settled = true
			order = c.settle(field, func(s *style) {
				if s.order == date.Unordered {
					s.order = inferOrder(cells)
				}
				if s.order == date.Unordered {
					s.order = c.lookAhead(field, s, func(s style) bool { return s.order != date.Unordered }).order
				}
			}).order
			if c.reader.scheduler.Scouting() {
				return
			}
			t, ok = date.Parse(value, order)
		}
		if dst[row] = t; ok {
			previous = value
		} else {
			c.rejectCell(row, field, value, c.whyNotTime(field, value, order))
		}
	}
}

func (c *Batch) whyNotTime(field int, value []byte, order date.Order) string {
	_, yearFirst := date.Parse(value, date.YearFirst)
	beforeZone := bytes.TrimSpace(value[:max(0, bytes.LastIndexByte(value, ' '))])
	switch {
	case yearFirst && order == date.Unordered:
		return "is ambiguous: the year, the day or the month may come first; say which with --date-order ymd, dmy or mdy"
	case isDate(value) && order == date.Unordered:
		return "is ambiguous: the day or the month may come first; say which with --date-order dmy or --date-order mdy"
	case isDate(value):
		return "has its day and month in the other order than this column; correct the cell, or give the order with --date-order"
	case clockPattern().Match(beforeZone) && isDate(beforeZone):
		return "names its time zone, and such names differ by country; write the offset, as in +01:00, or " + c.factorHint(field)
	case clockPattern().Match(value) && (len(beforeZone) < len("1/2/24") || bytes.Contains(value, []byte(" day"))):
		return "is a time of day or a duration, not a date; write it as a number in the unit you want, or " + c.factorHint(field)
	case monthPattern().Match(value):
		return "is not a date with a year and an English month; write it as 2024-01-31 or 2024-01, or " + c.factorHint(field)
	}
	return "is not a date such as 2024-01-31 or 2024-01-31T09:30:00+01:00; correct the cell, mark it as missing with --na, or " + c.factorHint(field)
}
