package encode

import (
	"errors"
	"slices"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/internal/terms"
)

// A Kept row is one that a model holds itself, and not in a summary. Its JSON is
// part of the model file. It never changes.
type Kept struct {
	Y      float64   `json:"y"`
	Weight float64   `json:"weight"`
	Time   float64   `json:"time,omitempty"`
	Keys   []Key     `json:"cells,omitempty"` // one for each term with categories
	Values []float64 `json:"values"`          // every term's columns
	Low    []float64 `json:"low,omitempty"`
}

// Keep copies usable row i.
func (r *Rows) Keep(i int) Kept {
	row := Kept{Y: r.Y[i], Weight: At(r.Weight, i, 1), Time: At(r.Time, i, 0), Values: make([]float64, 0, len(r.Terms))}
	for _, b := range r.Terms {
		if b.Codes != nil {
			row.Keys = append(row.Keys, b.Keys[b.Codes[i]])
		}
		for _, s := range b.Columns {
			if low := At(s.Low, i, 0); low != 0 {
				row.Low = append(append(row.Low, make([]float64, len(row.Values)-len(row.Low))...), low)
			}
			row.Values = append(row.Values, At(s.Values, i, 1))
		}
	}
	return row
}

// Check returns an error unless a row that was read from a file fits a design.
func (row Kept) Check(d *Design) error {
	keys, values := row.Keys, 0
	for _, f := range d.Plans {
		values += f.Width
		if n := len(f.Factors); n > 0 {
			if len(keys) == 0 || len(keys[0].Levels(n)) != n {
				return errors.New("a kept row lacks a level")
			}
			keys = keys[1:]
		}
	}
	if len(keys) > 0 || len(row.Values) != values || len(row.Low) > values {
		return errors.New("a kept row does not fit the formula")
	}
	return blr.CheckRow(slices.Concat(row.Values, row.Low), row.Y, row.Weight)
}

// FromKept undoes Keep.
func FromKept(d *Design, rows []Kept) *Rows {
	r := &Rows{Len: len(rows), Design: d}
	column := func(value func(row Kept) float64) []float64 {
		values := make([]float64, len(rows))
		for i, row := range rows {
			values[i] = value(row)
		}
		return values
	}
	r.Y = column(func(row Kept) float64 { return row.Y })
	r.Weight = column(func(row Kept) float64 { return row.Weight })
	r.Time = column(func(row Kept) float64 { return row.Time })

	keys, next := 0, 0
	for _, plan := range d.Plans {
		var b Values
		if len(plan.Factors) > 0 {
			b.Category = categoryOf(len(rows), func(i int) Key { return rows[i].Keys[keys] })
			keys++
		}
		for range plan.Width {
			c := terms.Series{Values: column(func(row Kept) float64 { return row.Values[next] })}
			if slices.ContainsFunc(rows, func(row Kept) bool { return row.low(next) != 0 }) {
				c.Low = column(func(row Kept) float64 { return row.low(next) })
			}
			b.Columns = append(b.Columns, c)
			next++
		}
		r.Terms = append(r.Terms, b)
	}
	return r
}

// low is the low half of value j. Zeros at the end are not stored.
func (row Kept) low(j int) float64 {
	if j < len(row.Low) {
		return row.Low[j]
	}
	return 0
}

func categoryOf(n int, keyOfRow func(int) Key) Category {
	c, places := Category{Codes: make([]int32, n)}, map[Key]int32{}
	for i := range c.Codes {
		c.Codes[i] = c.intern(keyOfRow(i), places)
	}
	return c
}
