package blr

import (
	"fmt"
	"slices"

	"github.com/blr-go/blr/internal/dd"
	"github.com/blr-go/blr/internal/kernel"
)

// Columns is a batch of rows, given column by column. Its slices have one element a row.
type Columns struct {
	X        []Column // columns of the design that are not listed are zero
	Y        []float64
	Weight   []float64 // precision weights; nil means ones
	Discount []float64 // each row's discount for age, from 0 to 1; nil means ones
}

// A Column gives each row of a batch one value. No row may get two for one column of the design.
type Column struct {
	Index  int       // the column of the design that the values fill, unless
	Where  []int32   // Where names one for each row, as for a category's indicators; −1 names none
	Values []float64 // nil means ones
	Low    []float64 // optional: what rounding to float64 took from each value, such as a high power
}

// at returns the column and the value of row r.
func (c *Column) at(r int) (int, dd.Float) {
	j, v := c.Index, dd.From(1)
	if c.Where != nil {
		j = int(c.Where[r])
	}
	if c.Values != nil {
		v = kernel.Vector{Hi: c.Values, Lo: c.Low}.At(r)
	}
	return j, v
}

// values returns the values of some rows; Hi is nil if they are ones.
func (c *Column) values(from, to int) kernel.Vector {
	return kernel.Vector{Hi: part(c.Values, from, to), Lo: part(c.Low, from, to)}
}

// layout splits the columns of a batch into dense and sparse ones, which take different loops.
type layout struct {
	dense  []int // positions in X of the columns that have an Index
	index  []int // their Index
	sparse []int // positions in X of those that have a Where
}

// set panics if b is not a well-formed batch of rows for a design of dim columns.
func (l *layout) set(b *Columns, rows, dim int) {
	optional := func(name string, values []float64) {
		if values != nil {
			mustHave(name, len(values), rows)
		}
	}
	optional("Weight", b.Weight)
	optional("Discount", b.Discount)
	l.dense, l.index, l.sparse = l.dense[:0], l.index[:0], l.sparse[:0]
	highest := -1
	for i := range b.X {
		c := &b.X[i]
		optional("Values", c.Values)
		optional("Low", c.Low)
		if c.Where == nil {
			if c.Index < 0 || c.Index >= dim {
				panic(fmt.Sprintf("blr: no column %d among %d", c.Index, dim))
			}
			if c.Index <= highest && slices.Contains(l.index, c.Index) {
				panic(fmt.Sprintf("blr: column %d is given twice", c.Index))
			}
			highest = max(highest, c.Index)
			l.dense, l.index = append(l.dense, i), append(l.index, c.Index)
			continue
		}
		mustHave("Where", len(c.Where), rows)
		for _, j := range c.Where {
			if j < -1 || int(j) >= dim {
				panic(fmt.Sprintf("blr: no column %d among %d", j, dim))
			}
		}
		l.sparse = append(l.sparse, i)
	}
}

// AddColumns adds a batch of rows. A row costs the square of len(b.X), whatever Dim is.
// If one is bad it adds none, and returns a [*RowError].
func (s *Stats) AddColumns(b Columns) error {
	t := adders.Get().(*adder)
	defer adders.Put(t)
	t.set(&b, len(b.Y), s.dim)
	t.columns = t.columns[:0]
	for _, i := range t.dense {
		t.columns = append(t.columns, b.X[i].values(0, len(b.Y)))
	}
	defer clear(t.columns) // the pool must not keep the caller's batch alive
	rows := kernel.Rows{Dim: len(t.dense), Columns: t.columns, Y: b.Y, Weights: t.discounted(b.Weight, b.Discount)}
	if !t.sum(&rows) || !b.restIsGood() {
		if err := b.checkRows(); err != nil {
			return err
		}
	}

	t.index = append(t.index, s.dim)
	s.cross.AddAt(&t.sums, t.index)
	for n, i := range t.sparse {
		t.sparseSums.sum(&t.cross, &rows, &b.X[i], s.dim)
		t.sparseSums.addTo(&s.cross, t.index)
		for _, j := range t.sparse[n+1:] {
			s.addCrossing(&b.X[i], &b.X[j], rows.Weights)
		}
	}
	s.countRows(len(b.Y), b.Weight, b.Discount)
	return nil
}

// restIsGood checks what the sums of the dense columns cannot vouch for: the discounts, the weights
// that they multiply, the low halves, and the columns that have a Where.
func (b *Columns) restIsGood() bool {
	for r, discount := range b.Discount {
		if !(discount >= 0 && discount <= 1 && validWeight(oneUnless(b.Weight, r))) {
			return false
		}
	}
	for i := range b.X {
		c := &b.X[i]
		if c.Low != nil && !finite(kernel.Dot(c.Low, c.Low)) {
			return false
		}
		for r := 0; c.Where != nil && r < len(c.Values); r++ {
			if !inRange(c.Values[r], oneUnless(b.Weight, r)) {
				return false
			}
		}
		if c.Where != nil && len(b.Weight) > 0 && !inRange(1, slices.Max(b.Weight)) {
			return false
		}
	}
	return true
}

func (b *Columns) checkRows() error {
	for r := range b.Y {
		if err := b.checkRow(r); err != nil {
			return &RowError{r, err}
		}
	}
	return nil
}

func (b *Columns) checkRow(r int) error {
	w := oneUnless(b.Weight, r)
	if err := CheckRow(nil, b.Y[r], w); err != nil {
		return err
	}
	for i := range b.X {
		if j, v := b.X[i].at(r); j >= 0 && !inRange(v.Hi+v.Lo, w) {
			return valueError(j, v.Hi+v.Lo)
		}
	}
	return checkDiscount(oneUnless(b.Discount, r))
}
