package blr

import (
	"github.com/blr-go/blr/internal/dd"
	"github.com/blr-go/blr/internal/kernel"
	"github.com/blr-go/blr/internal/ldl"
)

// sparseSums gathers the products of a column that has a Where with the dense columns, and with
// itself. Each column of the design that it names has a contiguous slot, which a row adds to in
// one vector operation; in the summary's triangle the same sums lie far apart.
type sparseSums struct {
	slotOf  []int32 // for each column of the design, 1 + its slot, or 0
	columns []int   // for each slot, its column
	squares []dd.Float
	sums    kernel.Vector

	// For each row:
	slots   []int32
	factors kernel.Vector
}

// sum gathers the products of c, in a design of dim columns.
func (s *sparseSums) sum(cross *kernel.Cross, rows *kernel.Rows, c *Column, dim int) {
	s.assignSlots(c.Where, dim)
	s.squares = append(s.squares[:0], make([]dd.Float, len(s.columns))...)
	s.sums = s.sums.Zeros(len(s.columns) * kernel.SlotSize(rows.Dim))
	if c.Values == nil && rows.Weights == nil {
		for _, slot := range s.slots {
			if slot >= 0 {
				s.squares[slot].Hi++
			}
		}
		cross.Scatter(s.sums, rows, s.slots, kernel.Vector{})
		return
	}
	s.factors = s.factors.Zeros(len(s.slots))
	for r, slot := range s.slots {
		if slot >= 0 {
			_, v := c.at(r)
			factor := v.Scale(oneUnless(rows.Weights, r))
			s.factors.Set(r, factor)
			s.squares[slot] = s.squares[slot].AddProduct(factor, v)
		}
	}
	cross.Scatter(s.sums, rows, s.slots, s.factors)
}

func (s *sparseSums) assignSlots(where []int32, dim int) {
	for _, j := range s.columns {
		s.slotOf[j] = 0
	}
	if len(s.slotOf) < dim {
		s.slotOf = make([]int32, dim)
	}
	s.columns, s.slots = s.columns[:0], append(s.slots[:0], where...)
	for r, j := range where {
		if j < 0 {
			continue
		}
		if s.slotOf[j] == 0 {
			s.columns = append(s.columns, int(j))
			s.slotOf[j] = int32(len(s.columns))
		}
		s.slots[r] = s.slotOf[j] - 1
	}
}

// addTo adds the sums to t, in which the dense columns and y are those of index.
func (s *sparseSums) addTo(t *ldl.Matrix, index []int) {
	size := kernel.SlotSize(len(index) - 1)
	for slot, j := range s.columns {
		at := (slot+1)*size - len(index)
		for k, i := range index {
			t.Add(i, j, s.sums.At(at+k))
		}
		t.Add(j, j, s.squares[slot])
	}
}

// addCrossing adds the products of two columns that both have a Where.
func (s *Stats) addCrossing(c, d *Column, weights []float64) {
	for r := range c.Where {
		i, u := c.at(r)
		j, v := d.at(r)
		if i >= 0 && j >= 0 {
			s.cross.Add(i, j, u.Scale(oneUnless(weights, r)).Mul(v))
		}
	}
}
