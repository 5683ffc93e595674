package blr

import "cmp"

// A heldRow is a Row with its default weight filled in, and the discount that goes with its age.
type heldRow struct {
	Row
	discount float64
}

func (r *heldRow) complete() { r.Weight, r.discount = cmp.Or(r.Weight, 1), discountAt(r.Age) }

// followable reports whether the online factor can take the row's weight.
func (r *heldRow) followable() bool { return r.Weight*r.discount >= 1/maxValue && r.Weight <= maxValue }

// heldRows are the rows behind a Rolling, numbered from 0 in the order in which they will leave.
type heldRows interface {
	row(i int) *heldRow // lasts until the next call
	addTo(s *Stats, from, to int)
}

// callersRows are the rows that were given to NewRolling.
type callersRows struct {
	get     func(i int) Row
	last    heldRow
	pending pendingRows
}

func (c *callersRows) row(i int) *heldRow {
	c.last.Row = c.get(i)
	c.last.complete()
	return &c.last
}

func (c *callersRows) addTo(s *Stats, from, to int) {
	c.pending.reset(s.dim, to-from)
	for i := from; i < to; i++ {
		row := c.row(i)
		if c.pending.set(row.X, row.Low, row.Weight); c.pending.add(row.Y, row.discount) || i == to-1 {
			c.pending.addTo(s)
			c.pending.reset(s.dim, 0)
		}
	}
}

// rollingSums sums rows that come and go without ever subtracting, so that a row leaves no trace
// once it has gone.
//
// It is a queue made of two stacks. Rows from split on are added to newer. For those before it,
// older holds the sum of the last stride of rows, of the last two strides, and so on. When none of
// them is left, split moves to the end and the stacks are made anew. So each row is summed twice.
type rollingSums struct {
	rows heldRows
	n    int

	older         []*Stats
	newer         *Stats
	stride        int
	split, summed int  // newer has the rows from split up to summed; a negative split asks for new stacks
	late          bool // whether a row has ever come out of order
}

// insertLate makes room for a row that goes before the last.
func (q *rollingSums) insertLate(i int, row *heldRow) {
	switch q.late = true; {
	case i < q.split:
		q.split = -1
	case i < q.summed && q.split >= 0:
		q.newer.addRow(row.X, row.Low, row.Y, row.Weight, row.discount)
		q.summed++
	}
}

// sum sets s to the summary of the rows held.
func (q *rollingSums) sum(s *Stats) {
	if q.split < 0 {
		q.restack()
	}
	q.rows.addTo(q.newer, q.summed, q.n)
	q.summed = q.n

	s.Reset()
	_ = s.Merge(q.newer) // all have one dimension
	rest := q.split
	if rest > 0 && rest >= q.stride {
		_ = s.Merge(q.older[rest/q.stride-1])
		rest %= q.stride
	}
	q.rows.addTo(s, 0, rest)
}

func (q *rollingSums) restack() {
	// A summary takes the memory of dim + 3 rows. A long window makes do with 256 of them, which is
	// little beside its rows, and leaves a sum to add at most 0.4% of those.
	q.stride = max(pendingLimit, q.newer.dim+3, q.n/256)
	// Only newer can take a late row, so once there have been any it keeps the later half.
	if q.split = q.n; q.late {
		q.split /= 2
	}
	q.summed = q.split
	q.newer.Reset()
	for k := range q.split / q.stride {
		if k == len(q.older) {
			q.older = append(q.older, NewStats(q.newer.dim))
		}
		s := q.older[k]
		if s.Reset(); k > 0 {
			_ = s.Merge(q.older[k-1])
		}
		q.rows.addTo(s, q.split-(k+1)*q.stride, q.split-k*q.stride)
	}
}
