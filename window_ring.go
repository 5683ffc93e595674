package blr

import "slices"

// A ring holds a Window's rows, each new one in the place of the oldest once it is full.
type ring struct {
	dim, size  int
	start, end int // the rows held, numbered from the first ever

	xs, ys, ws, ages, discounts []float64
	lows                        []float64 // empty, or as xs
	weighted                    bool      // whether any weight or discount has been other than 1

	last heldRow // what row returned
}

func (r *ring) full() bool { return r.end-r.start == r.size }

// row returns the nth row held, in the ring's own memory.
func (r *ring) row(n int) *heldRow {
	i := (r.start + n) % r.size
	row := &r.last
	row.X, row.Y, row.Weight, row.Age, row.discount = r.xs[i*r.dim:][:r.dim], r.ys[i], r.ws[i], r.ages[i], r.discounts[i]
	if len(r.lows) > 0 {
		row.Low = r.lows[i*r.dim:][:r.dim]
	}
	return row
}

// push copies a row in, over the oldest if the ring is full.
func (r *ring) push(row *heldRow) {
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
		row := r.row(i).Row
		row.X, row.Low = slices.Clone(row.X), slices.Clone(row.Low)
		rows[i] = row
	}
	return rows
}

func (r *ring) addTo(s *Stats, from, to int) {
	for from < to {
		i := (r.start + from) % r.size
		j := i + min(to-from, pendingLimit, r.size-i)
		run := pendingRows{n: j - i, xs: r.xs[i*r.dim : j*r.dim], ys: r.ys[i:j], ws: r.ws[i:j], discounts: r.discounts[i:j], weighted: r.weighted}
		if len(r.lows) > 0 {
			run.lows = r.lows[i*r.dim : j*r.dim]
		}
		run.addTo(s)
		from += run.n
	}
}
