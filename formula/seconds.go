package formula

import (
	"fmt"
	"slices"
	"time"
)

// checkSeconds refuses a numeric time column that a duration would read as
// seconds when its first rows are plainly something else.
func (m *Model) checkSeconds(s *shape, rows *Rows) error {
	if !m.forget.seconds || s == nil || len(rows.runs) == 0 {
		return nil
	}
	r := rows.runs[0]
	return m.checkFirstTimes(s, m.groups[r.key], rows.time[r.from:r.to])
}

// checkFirstTimes is checkSeconds for the next times of one group, which is nil if it is new.
func (m *Model) checkFirstTimes(s *shape, g *group, times []float64) error {
	if s.kinds[m.options.Time] != Number {
		return nil
	}
	var first []float64
	if g != nil {
		if g.clock.started() {
			return nil
		}
		for _, row := range g.clock.waiting {
			first = append(first, row.Time)
		}
	}
	if first = append(first, times[:min(len(times), confirmingRows)]...); len(first) < confirmingRows {
		return nil
	}
	slices.Sort(first)
	isDate := func(t float64) bool {
		date, err := time.Parse("20060102", levelOfNumber(t))
		return err == nil && 1900 <= date.Year() && date.Year() <= 2100
	}
	const year5000 = 1e11
	switch {
	case first[len(first)/2] > year5000:
		return fmt.Errorf("column %q holds numbers too large to be seconds; give the half-life as a plain number in the column's own units", m.options.Time)
	case !slices.ContainsFunc(first, func(t float64) bool { return !isDate(t) }):
		return fmt.Errorf("column %q holds numbers that look like dates; write them as 2024-01-31 or, if they are seconds, give the half-life as a plain number", m.options.Time)
	}
	return nil
}
