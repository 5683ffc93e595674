package pool

import "math"

// support counts what a bar's spread is learned from. In a sorted table these counts do not
// grow with the rows: a second level, or a level's second row, may come very late.
type support struct {
	Bar
	levels  []count // by column: the levels in which it is not zero, as [Summary.levels] counts them
	squares []count // by column: its sum of squares, which a few rows may come to dominate
	repeats count   // the rows that levels have beyond one for each column
}

// A count is what a summary held when its spreads were learned, and how much more rows may add.
type count struct{ held, room float64 }

// start lets a count grow about fourfold, so that one is outgrown by two. A large count leaves
// so little doubt that it may grow further.
func (c *count) start() {
	held := math.Floor(c.held)
	c.room = max(1, 3*held-2, held*math.Sqrt(held)/4)
}

// outgrows adds to a count, and reports whether it has no room left.
func (c *count) outgrows(more float64) bool {
	c.room -= more
	return c.room <= 0
}

// least returns the smallest count that the summary held.
func (u *support) least() float64 {
	least := u.repeats.held
	for _, c := range u.levels {
		least = min(least, c.held)
	}
	return least
}

func newSupport(s *Summary, bar Bar) support {
	u, c := support{Bar: bar, levels: make([]count, len(bar.Columns)), squares: make([]count, len(bar.Columns))}, &s.Categories[bar.Category]
	for level := range int32(len(c.Texts)) {
		record := c.record(level)
		u.repeats.held += u.beyond(record, 0)
		for k, column := range bar.Columns {
			if squares := c.sum(record, column*(c.span+1)).Hi; squares != 0 {
				u.levels[k].held += min(1, record[0]*s.unit)
				u.squares[k].held += squares * s.unit
			}
		}
	}
	for k := range u.levels {
		u.levels[k].start()
		u.squares[k].room = 4 * u.squares[k].held // a little more than the rows alone bring before the next search
	}
	u.repeats.start()
	return u
}

func (u *support) beyond(record []float64, λ float64) float64 {
	return max(0, effective(record, λ)-float64(len(u.Columns)))
}

// outgrown takes a row that is about to be added with the discount λ, and reports whether a count has outgrown the spreads.
func (u *support) outgrown(s *Summary, r *Row, λ float64) (outgrown bool) {
	c := &s.Categories[u.Category]
	record := c.record(r.Levels[u.Category])
	for k, column := range u.Columns {
		z, rows := r.Own[u.Category].Hi[column], record[0]*s.unit
		if z == 0 {
			continue
		}
		outgrown = u.squares[k].outgrows(λ*r.Weight*z*z) || outgrown
		if c.sum(record, column*(c.span+1)).Hi == 0 {
			rows = 0
		}
		if rows < 1 {
			outgrown = u.levels[k].outgrows(min(1-rows, λ)) || outgrown
		}
	}
	return u.repeats.outgrows(u.beyond(record, λ/s.unit)-u.beyond(record, 0)) || outgrown
}
