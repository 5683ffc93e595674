package engine

import (
	"math"
	"slices"

	"github.com/blr-go/blr/internal/encode"
	"github.com/blr-go/blr/internal/pool"
)

// tallies count, by column, the discounted rows that have it. The weight of a level that has faded
// uses up next to nothing of the rows that are left, which the dense sums cannot tell.
type tallies []pool.Tally

func (ts tallies) discount(factor float64) {
	for j := range ts {
		ts[j].Discount(factor)
	}
}

// selected returns those of some columns, where -1 has no rows. Nil stays nil.
func (ts tallies) selected(columns []int) (picked tallies) {
	for i := 0; ts != nil && i < len(columns); i++ {
		if picked = append(picked, pool.Tally{}); columns[i] >= 0 {
			picked[i] = ts[columns[i]]
		}
	}
	return picked
}

// tallies returns those of a dense summary whose columns the blocks have.
func (b *blocks) tallies(s *summary) tallies {
	ts := slices.Repeat(tallies{b.sums.Total()}, s.width)
	for c, start := range s.start {
		plan := b.design.Plans[c.Term]
		for j := range plan.Width {
			ts[int(start)+j] = b.sums.Tally(plan.Grouping, b.sums.Categories[plan.Grouping].Find(string(c.Key)))
		}
	}
	return ts
}

// startTallies makes a summary with categories keep tallies. If it has discounted rows without them, as
// in a file of version 1, each column is taken to have had them all, which matters less and less as they fade.
func (s *summary) startTallies() {
	if s.tallies != nil || !s.design.HasCategories {
		return
	}
	if all := s.total(); all.Rows == 0 || all.Typical == 1 {
		s.tallies = blocksOf(s).tallies(s)
	} else {
		s.tallies = slices.Repeat(tallies{all}, s.stats.Dim())
	}
}

// total is the tally of all rows.
func (s *summary) total() pool.Tally {
	if v := s.stats.Select(nil).Sums(); v.Count[0] > 0 {
		return pool.Tally{Rows: v.Count[0], Typical: v.CountSquares[0] / v.Count[0]}
	}
	return pool.Tally{}
}

// tally counts some rows that have been added with these discounts.
func (s *summary) tally(rows *encode.Rows, from, to int, discounts []float64) {
	var all pool.Tally
	for _, λ := range discounts {
		all.Rows, all.Typical = all.Rows+λ, all.Typical+λ*λ
	}
	all.Typical /= max(all.Rows, math.SmallestNonzeroFloat64)
	for t, plan := range s.design.Plans {
		if len(plan.Factors) == 0 {
			for j := range plan.Width {
				s.tallies[plan.Start+j].Add(all)
			}
			continue
		}
		for i, start := range rows.LookUp(t, from, to, func(k encode.Key) int32 { return s.start[encode.Combination{Term: t, Key: k}] }) {
			for j := range plan.Width {
				s.tallies[int(start)+j].Add(pool.Tally{Rows: discounts[i], Typical: discounts[i]})
			}
		}
	}
}

// swept returns the summary less the levels that forgetting has erased.
func (s *summary) swept() *summary {
	if s.references != nil || !slices.ContainsFunc(s.tallies, pool.Tally.Erased) {
		return s
	}
	left := &summary{design: s.design, width: s.design.Dense}
	listed := slices.DeleteFunc(slices.Clone(s.listed), func(c encode.Combination) bool { return s.tallies[s.start[c]].Erased() })
	left.placeAll(listed)
	columns := s.placeAll(listed)
	left.stats, left.tallies = s.stats.Select(columns), s.tallies.selected(columns)
	return left
}
