package encode

import "slices"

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

// eachColumn calls visit with the place and the values of each column of Extremes that the rows have.
func (r *Rows) eachColumn(visit func(column int, values []float64)) (columns int) {
	next := func(values []float64) {
		if columns++; len(values) > 0 {
			visit(columns-1, values)
		}
	}
	next(r.Y)
	next(r.Weight)
	for t := range r.Terms {
		for _, s := range r.Terms[t].Columns {
			next(s.Values)
		}
	}
	return columns
}

// FindExtremes returns, in the memory of dst, the places among the usable rows of their own extremes,
// or −1 for a column without values. It needs no earlier rows.
func (r *Rows) FindExtremes(dst []int) []int {
	dst = append(dst[:0], slices.Repeat([]int{-1}, 2*r.eachColumn(func(int, []float64) {}))...)
	r.eachColumn(func(column int, values []float64) { dst[2*column], dst[2*column+1] = ends(values) })
	return dst
}

// ends returns the places of the least and the greatest value.
func ends(values []float64) (least, greatest int) {
	low, high := values[0], values[0]
	for i, v := range values {
		if v < low {
			low, least = v, i
		} else if v > high {
			high, greatest = v, i
		}
	}
	return least, greatest
}

// Add keeps those of some rows' extremes that pass all before, unless they were left out for their ids.
// where names a row of the batch.
func (e *Extremes) Add(r *Rows, found []int, where func(row int) string) {
	e.List = append(e.List, make([]Extreme, max(0, len(found)-len(e.List)))...)
	r.eachColumn(func(column int, values []float64) {
		for side, sign := range [2]float64{-1, 1} {
			i, held := found[2*column+side], &e.List[2*column+side]
			if _, repeated := slices.BinarySearch(r.Repeats, r.Place(i)); repeated || held.Where != "" && sign*values[i] <= sign*held.value {
				continue
			}
			part := r.Parts[slices.IndexFunc(r.Parts, func(p Part) bool { return i < p.To })]
			*held = Extreme{r.Keep(i), part.Key, where(r.Place(i)), values[i]}
		}
	})
}

// NameExtreme says which extreme has place k in the List, as in "the largest price".
func (e *Encoder) NameExtreme(k int) string {
	names := []string{e.Outcome(), e.Weights}
	for t, plan := range e.Design.Plans {
		for j := range plan.Width {
			names = append(names, e.Design.ColumnName(t, nil, j))
		}
	}
	return [2]string{"the smallest ", "the largest "}[k%2] + names[k/2]
}
