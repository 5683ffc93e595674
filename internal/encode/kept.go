package encode

import (
	"errors"
	"slices"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/internal/terms"
)

// A Kept row is one that a model holds itself, and not in a summary. Its JSON is
// part of the model file.
type Kept struct {
	Y       float64   `json:"y"`
	Weight  float64   `json:"weight"`
	Time    float64   `json:"time,omitempty"`
	Offset  float64   `json:"offset,omitempty"` // only where Y is not less it
	Cluster float64   `json:"cluster,omitempty"`
	Keys    []Key     `json:"cells,omitempty"` // one for each term with categories
	Values  []float64 `json:"values"`          // every term's columns
	Low     []float64 `json:"low,omitempty"`
}

// Keep copies usable row i.
func (r *Rows) Keep(i int) (row Kept) {
	r.KeepIn(&row, i)
	return row
}

// KeepIn is Keep into the memory of a row that is no longer needed.
func (r *Rows) KeepIn(row *Kept, i int) {
	row.Y, row.Weight, row.Time, row.Cluster = r.Y[i], At(r.Weight, i, 1), At(r.Time, i, 0), At(r.Cluster, i, 0)
	values := slices.Grow(row.Values[:0], len(r.Terms))
	row.Keys, row.Low = row.Keys[:0], row.Low[:0]
	for t := range r.Terms {
		v := &r.Terms[t]
		if v.Codes != nil {
			row.Keys = append(row.Keys, v.Keys[v.Codes[i]])
		}
		for j := range v.Columns {
			s := &v.Columns[j]
			if s.Low != nil && s.Low[i] != 0 {
				row.Low = append(append(row.Low, make([]float64, len(values)-len(row.Low))...), s.Low[i])
			}
			values = append(values, At(s.Values, i, 1))
		}
	}
	row.Values = values
}

// KeptSize returns how many values and keys a kept row has, and whether it may have low halves.
func (r *Rows) KeptSize() (values, keys int, hasLow bool) {
	for t := range r.Terms {
		v := &r.Terms[t]
		if values += len(v.Columns); v.Codes != nil {
			keys++
		}
		hasLow = hasLow || slices.ContainsFunc(v.Columns, func(s terms.Series) bool { return s.Low != nil })
	}
	return values, keys, hasLow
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
	r.Cluster = column(func(row Kept) float64 { return row.Cluster })
	if slices.ContainsFunc(rows, func(row Kept) bool { return row.Offset != 0 }) {
		r.Offset = column(func(row Kept) float64 { return row.Offset })
	}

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
