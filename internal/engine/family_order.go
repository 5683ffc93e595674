package engine

import "math"

// order notes whether a linked family's rows have come sorted by their response, as a file of cases
// and then controls is. Stretches of such rows check nothing, and one pass over them is far from a fit.
type order struct {
	Rose bool `json:"rose,omitempty"`
	Fell bool `json:"fell,omitempty"`

	// The rest is zero once the responses have both risen and fallen.
	Stepped bool    `json:"stepped,omitempty"` // some rows were taken in one pass
	Rows    float64 `json:"rows,omitempty"`
	Tied    float64 `json:"tied,omitempty"` // how many of the last rows are alike
	Ways    float64 `json:"ways,omitempty"` // the log of the number of orders that the responses could have come in
	First   float64 `json:"first,omitempty"`
	Last    float64 `json:"last,omitempty"`
}

func (o *order) mixed() bool { return o.Rose && o.Fell }

// sorted reports whether the rows are, as not one shuffle in a thousand would be.
func (o *order) sorted() bool { return o.Ways > math.Log(2e3) } // 2 of the ways are sorted

func (o *order) watch(responses []float64, stepped bool) {
	for i := 0; i < len(responses) && !o.mixed(); i++ {
		if y := responses[i]; !math.IsNaN(y) {
			o.merge(order{Stepped: stepped, Rows: 1, Tied: 1, First: y, Last: y})
		}
	}
}

// merge takes the rows that follow. Ways is a lower bound if they are more than one.
func (o *order) merge(next order) {
	if o.Rows == 0 && !o.mixed() {
		*o = next
	} else if next.Rows > 0 || next.mixed() {
		o.Rose, o.Fell = o.Rose || next.Rose || next.First > o.Last, o.Fell || next.Fell || next.First < o.Last
		tied := next.Tied
		if next.Last == o.Last {
			tied += o.Tied
		}
		o.Rows += next.Rows
		o.Stepped, o.Ways, o.Tied, o.Last = o.Stepped || next.Stepped, o.Ways+next.Ways+math.Log(o.Rows/tied), tied, next.Last
	}
	if o.mixed() {
		*o = order{Rose: true, Fell: true}
	}
}
