package encode

import (
	"slices"

	"github.com/blr-go/blr/internal/kernel"
)

// Extremes are the rows that have the least and the greatest value in each of a table's columns
// of numbers, the earliest of any that tie. A sentinel or a total is among them. The zero value is ready.
type Extremes struct {
	List []Extreme // two for each column: of y, of the weights, and then of the terms
}

// An Extreme is one such row. Its Where is empty while there is none.
type Extreme struct {
	Kept
	Group Key
	Where string
	value float64
}

// eachColumn calls visit with each column of Extremes, which is empty if the rows lack it.
func (r *Rows) eachColumn(visit func(values []float64)) {
	visit(r.Y)
	visit(r.Weight)
	for t := range r.Terms {
		for _, s := range r.Terms[t].Columns {
			visit(s.Values)
		}
	}
}

// AppendSpans appends the least and the greatest value of each column of Extremes. It needs no earlier rows.
func (r *Rows) AppendSpans(dst []float64) []float64 {
	r.eachColumn(func(values []float64) {
		least, greatest := kernel.Span(values)
		dst = append(dst, least, greatest)
	})
	return dst
}

// Add keeps each of the rows that passes all before it, given their spans, unless it was left out for its id.
// where names a row of the batch.
func (e *Extremes) Add(r *Rows, spans []float64, where func(row int) string) {
	e.List = append(e.List, make([]Extreme, max(0, len(spans)-len(e.List)))...)
	k := 0
	r.eachColumn(func(values []float64) {
		for _, sign := range [2]float64{-1, 1} {
			held, value := &e.List[k], spans[k]
			if k++; len(values) == 0 || held.Where != "" && sign*value <= sign*held.value {
				continue
			}
			i := slices.Index(values, value)
			if _, repeated := slices.BinarySearch(r.Repeats, r.Place(i)); !repeated {
				r.KeepIn(&held.Kept, i)
				held.Group, held.Where, held.value = r.Parts[slices.IndexFunc(r.Parts, func(p Part) bool { return i < p.To })].Key, where(r.Place(i)), value
			}
		}
	})
}

// NameExtreme says which extreme has place k in the List, as in "the largest price".
func (e *Encoder) NameExtreme(k int) string {
	name, column := [2]string{e.Outcome(), e.Weights}[min(k/2, 1)], k/2-2
	for t, plan := range e.Design.Plans {
		if 0 <= column && column < plan.Width {
			name = e.Design.ColumnName(t, nil, column)
		}
		column -= plan.Width
	}
	return [2]string{"the smallest ", "the largest "}[k%2] + name
}
