package formula

import (
	"errors"
	"slices"

	"github.com/blr-go/blr"
)

// A keptRow is a row that is not in a summary: one of a window, or one that
// waits for the clock. It never changes.
type keptRow struct {
	Y      float64   `json:"y"`
	Weight float64   `json:"weight"`
	Time   float64   `json:"time,omitempty"`
	Cells  []key     `json:"cells,omitempty"` // one for each term with categories
	Values []float64 `json:"values"`          // every term's columns
	Low    []float64 `json:"low,omitempty"`
}

// keep copies row i out of the frame.
func (f *frame) keep(i int) keptRow {
	row := keptRow{Y: f.y[i], Weight: at(f.weight, i, 1), Time: at(f.time, i, 0), Values: make([]float64, 0, len(f.blocks))}
	for _, b := range f.blocks {
		if b.codes != nil {
			row.Cells = append(row.Cells, b.keys[b.codes[i]])
		}
		for _, s := range b.columns {
			if low := at(s.low, i, 0); low != 0 {
				row.Low = append(append(row.Low, make([]float64, len(row.Values)-len(row.Low))...), low)
			}
			row.Values = append(row.Values, at(s.values, i, 1))
		}
	}
	return row
}

// check returns an error unless a row that was read from a file fits a shape.
func (row keptRow) check(s *shape) error {
	cells, values := row.Cells, 0
	for _, f := range s.forms {
		values += f.width
		if n := len(f.factors); n > 0 {
			if len(cells) == 0 || len(cells[0].levels(n)) != n {
				return errors.New("a kept row lacks a level")
			}
			cells = cells[1:]
		}
	}
	if len(cells) > 0 || len(row.Values) != values || len(row.Low) > values {
		return errors.New("a kept row does not fit the formula")
	}
	return blr.CheckRow(slices.Concat(row.Values, row.Low), row.Y, row.Weight)
}

// frameOf undoes keep.
func frameOf(s *shape, rows []keptRow) *frame {
	f := new(frame)
	column := func(value func(row keptRow) float64) []float64 {
		values := make([]float64, len(rows))
		for i, row := range rows {
			values[i] = value(row)
		}
		return values
	}
	f.y = column(func(row keptRow) float64 { return row.Y })
	f.weight = column(func(row keptRow) float64 { return row.Weight })
	f.time = column(func(row keptRow) float64 { return row.Time })

	cells, next := 0, 0
	for _, form := range s.forms {
		var b block
		if len(form.factors) > 0 {
			b.category = categoryOf(len(rows), func(i int) key { return rows[i].Cells[cells] })
			cells++
		}
		for range form.width {
			c := series{values: column(func(row keptRow) float64 { return row.Values[next] })}
			if slices.ContainsFunc(rows, func(row keptRow) bool { return row.low(next) != 0 }) {
				c.low = column(func(row keptRow) float64 { return row.low(next) })
			}
			b.columns = append(b.columns, c)
			next++
		}
		f.blocks = append(f.blocks, b)
	}
	return f
}

// low is the low half of value j. Zeros at the end are not stored.
func (row keptRow) low(j int) float64 {
	if j < len(row.Low) {
		return row.Low[j]
	}
	return 0
}

func categoryOf(n int, keyOfRow func(int) key) category {
	c, places := category{codes: make([]int32, n)}, map[key]int32{}
	for i := range c.codes {
		c.codes[i] = c.intern(keyOfRow(i), places)
	}
	return c
}
