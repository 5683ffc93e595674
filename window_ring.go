package blr

import "slices"

// A ring holds the latest rows, and sums them without ever subtracting, so that a row leaves no
// trace once it has gone. Rows are numbered from 0 as they arrive.
//
// The sum is that of a queue made of two stacks. Rows from split on are added to newer. For
// those before it, older holds the sum of the last block, of the last two blocks, and so on.
// When none of them is left, split moves to the end. So each row is summed twice.
type ring struct {
	dim, size  int
	start, end int // the rows held

	xs, ys, ws, ages, discounts []float64
	lows                        []float64 // empty, or as xs
	weighted                    bool      // whether any weight or discount has been other than 1

	older         []*Stats
	newer         *Stats
	split, summed int // newer has the rows from split up to summed
}

// A heldRow is a Row with the discount that goes with its age.
type heldRow struct {
	Row
	discount float64
}

func (r *ring) full() bool { return r.end-r.start == r.size }

// row returns row n, in the ring's own memory.
func (r *ring) row(n int) heldRow {
	i := n % r.size
	row := Row{X: r.xs[i*r.dim:][:r.dim], Y: r.ys[i], Weight: r.ws[i], Age: r.ages[i]}
	if len(r.lows) > 0 {
		row.Low = r.lows[i*r.dim:][:r.dim]
	}
	return heldRow{row, r.discounts[i]}
}

// push copies a row in, over the oldest if the ring is full.
func (r *ring) push(row heldRow) {
	if r.full() {
		r.start++
	} else {
		r.xs, r.ys = append(r.xs, row.X...), append(r.ys, 0)
		r.ws, r.ages, r.discounts = append(r.ws, 0), append(r.ages, 0), append(r.discounts, 0)
	}
	i := r.end % r.size
	r.end++
	copy(r.xs[i*r.dim:], row.X)
	r.ys[i], r.ws[i], r.ages[i], r.discounts[i] = row.Y, row.Weight, row.Age, row.discount
	r.weighted = r.weighted || row.Weight != 1 || row.discount != 1
	if row.Low != nil || len(r.lows) > 0 {
		r.lows = append(r.lows, make([]float64, len(r.xs)-len(r.lows))...)
		low := r.lows[i*r.dim:][:r.dim]
		clear(low)
		copy(low, row.Low)
	}
}

// rows returns a copy of the rows, oldest first.
func (r *ring) rows() []Row {
	rows := make([]Row, r.end-r.start)
	for i := range rows {
		row := r.row(r.start + i).Row
		row.X, row.Low = slices.Clone(row.X), slices.Clone(row.Low)
		rows[i] = row
	}
	return rows
}

// sum sets s to the summary of the rows held.
func (r *ring) sum(s *Stats) {
	// With blocks this long, older takes no more memory than the rows.
	block := max(pendingLimit, r.dim+3)
	if r.start > r.split {
		r.restack(block)
	}
	r.addTo(r.newer, r.summed, r.end)
	r.summed = r.end

	s.Reset()
	_ = s.Merge(r.newer) // all have one dimension
	blocks := (r.split - r.start) / block
	if blocks > 0 {
		_ = s.Merge(r.older[blocks-1])
	}
	r.addTo(s, r.start, r.split-blocks*block)
}

func (r *ring) restack(block int) {
	r.split, r.summed = r.end, r.end
	r.newer.Reset()
	for k := range (r.end - r.start) / block {
		if k == len(r.older) {
			r.older = append(r.older, NewStats(r.dim))
		}
		s := r.older[k]
		if s.Reset(); k > 0 {
			_ = s.Merge(r.older[k-1])
		}
		r.addTo(s, r.end-(k+1)*block, r.end-k*block)
	}
}

// addTo adds the rows from one number up to another.
func (r *ring) addTo(s *Stats, from, to int) {
	for from < to {
		i := from % r.size
		j := i + min(to-from, pendingLimit, r.size-i)
		run := pendingRows{n: j - i, xs: r.xs[i*r.dim : j*r.dim], ys: r.ys[i:j], ws: r.ws[i:j], discounts: r.discounts[i:j], weighted: r.weighted}
		if len(r.lows) > 0 {
			run.lows = r.lows[i*r.dim : j*r.dim]
		}
		run.addTo(s)
		from += run.n
	}
}
