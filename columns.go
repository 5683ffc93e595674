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

// layout sorts the columns of a batch by how they are processed.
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
	t := batches.Get().(*batch)
	defer batches.Put(t)
	t.set(&b, len(b.Y), s.dim)
	width := len(t.dense) + 1
	t.sums.reset(width)
	t.scattered.reset(s.dim, width)
	for from := 0; from < len(b.Y); from += kernel.BlockRows {
		if err := t.addColumns(&b, from, min(from+kernel.BlockRows, len(b.Y))); err != nil {
			return err
		}
	}

	t.index = append(t.index, s.dim)
	s.cross.addAt(&t.sums, t.index)
	t.scattered.addTo(&s.cross, t.index)
	for n, i := range t.sparse {
		for _, j := range t.sparse[n+1:] {
			s.addCrossing(&b, &b.X[i], &b.X[j])
		}
	}
	s.addRows(len(b.Y), b.Weight, b.Discount)
	return nil
}

// addColumns takes in one block of b's rows.
func (t *batch) addColumns(b *Columns, from, to int) error {
	t.block.Reset(to-from, t.sums.n)
	for j, i := range t.dense {
		t.block.SetColumn(j, b.X[i].values(from, to))
	}
	t.block.SetColumn(len(t.dense), kernel.Vector{Hi: b.Y[from:to]})

	weights, good := part(b.Weight, from, to), true
	if b.Discount != nil {
		weights = t.weights[:to-from]
		for r, discount := range b.Discount[from:to] {
			w := oneUnless(b.Weight, from+r)
			weights[r] = w * discount
			good = good && w >= 0 && discount >= 0 && discount <= 1
		}
	}
	good = t.weigh(weights) && good
	for _, c := range b.X {
		good = good && (c.Low == nil || finite(kernel.Dot(c.Low[from:to], c.Low[from:to])))
	}
	for _, i := range t.sparse {
		for r, v := range part(b.X[i].Values, from, to) {
			good = good && inRange(v, oneUnless(weights, r))
		}
	}
	for r := from; !good && r < to; r++ {
		if err := b.checkRow(r); err != nil {
			return &RowError{r, err}
		}
	}

	t.block.AddTo(t.sums.Vector)
	for _, i := range t.sparse {
		t.scattered.add(&t.block, &b.X[i], weights, from, to)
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

// addCrossing adds the products of two of b's columns that both have a Where.
func (s *Stats) addCrossing(b *Columns, c, d *Column) {
	for r := range b.Y {
		i, u := c.at(r)
		j, v := d.at(r)
		if i >= 0 && j >= 0 {
			s.cross.add(i, j, u.Scale(oneUnless(b.Weight, r)*oneUnless(b.Discount, r)).Mul(v))
		}
	}
}

// scatteredSums gathers the products of the columns that a Where has named with the block's
// columns and with themselves. Each such column has a contiguous slot, which a row adds to in one
// vector operation; in the summary's triangle the same sums lie far apart.
type scatteredSums struct {
	width   int
	slot    []int32 // for each column of the design, 1 + its place in columns, or 0
	columns []int
	sums    kernel.Vector // for each slot, width products and then the square
}

func (s *scatteredSums) reset(dim, width int) {
	for _, j := range s.columns {
		s.slot[j] = 0
	}
	if len(s.slot) < dim {
		s.slot = make([]int32, dim)
	}
	s.width, s.columns, s.sums = width, s.columns[:0], s.sums.Slice(0, 0)
}

func (s *scatteredSums) add(block *kernel.Block, c *Column, weights []float64, from, to int) {
	size := s.width + 1
	for r := from; r < to; r++ {
		j, v := c.at(r)
		if j < 0 {
			continue
		}
		if s.slot[j] == 0 {
			s.open(j)
		}
		wv := v
		if weights != nil {
			wv = v.Scale(weights[r-from])
		}
		at := int(s.slot[j]-1) * size
		sums := s.sums.Slice(at, at+size)
		sums.AddScaled(wv, block.Row(r-from))
		sums.Set(s.width, sums.At(s.width).AddProduct(wv, v))
	}
}

// open gives column j a slot of zeros.
func (s *scatteredSums) open(j int) {
	s.columns = append(s.columns, j)
	s.slot[j] = int32(len(s.columns))
	for _, half := range [...]*[]float64{&s.sums.Hi, &s.sums.Lo} {
		n := len(*half)
		*half = slices.Grow(*half, s.width+1)[:n+s.width+1]
		clear((*half)[n:])
	}
}

// addTo adds the sums to t, in which the block's columns are those of index.
func (s *scatteredSums) addTo(t *triangle, index []int) {
	for n, j := range s.columns {
		at := n * (s.width + 1)
		for k, i := range index {
			t.add(i, j, s.sums.At(at+k))
		}
		t.add(j, j, s.sums.At(at+s.width))
	}
}
