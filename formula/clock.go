package formula

import (
	"cmp"
	"math"
	"slices"
)

const (
	// A row more than this many half-lives ahead of the clock is a jump.
	jumpHalfLives = 5
	// A jump takes effect once this many more rows have made it than not,
	confirmingRows = 3
	// and can no longer be taken back once this many have.
	finalRows = 32
	// Past this many waiting rows, the one furthest ahead is dropped.
	maxWaitingRows = 64
	// A row this many half-lives behind the clock counts for nothing.
	staleHalfLives = 50
)

// A clock is a group's time, which is that of its latest row. It guards
// against a wrong timestamp, which would age every other row to nothing: a row
// far ahead waits until later rows confirm the jump or the clock catches up.
// The first rows wait too, since theirs may be the wrong one.
type clock struct {
	now     float64 // -Inf until the first rows have confirmed each other
	waiting []keptRow
	streak  int   // recent rows that jumped, less those that did not
	pulse   int   // recent rows that moved the clock on, less those that jumped
	stale   int64 // how many of the last rows came too late to count
}

func (c *clock) started() bool { return !math.IsInf(c.now, -1) }

// routine reports whether, with the clock at now, a row of time t only moves
// it on: the row need not wait, and has no bearing on any that do.
func (c *clock) routine(now, t, halfLife float64) bool {
	reach := jumpHalfLives * halfLife
	for _, row := range c.waiting {
		if row.Time <= t+reach {
			return false
		}
	}
	return t <= now+reach && c.streak < confirmingRows
}

// note counts a row of time t that makes no jump from now.
func (c *clock) note(now, t, halfLife float64) {
	if c.streak = max(0, c.streak-1); t > now {
		c.pulse = min(c.pulse+1, finalRows)
	}
	if c.stale++; t > now-staleHalfLives*halfLife {
		c.stale = 0
	}
}

// admit takes a row that is not routine, and returns the time that the clock
// has now reached for good.
func (c *clock) admit(row keptRow, halfLife float64) float64 {
	c.waiting = append(c.waiting, row)
	if row.Time <= c.now+jumpHalfLives*halfLife {
		c.note(c.now, row.Time, halfLife)
		return c.now
	}
	c.streak, c.pulse = c.streak+1, max(0, c.pulse-1)
	return c.final()
}

// final returns the time that the waiting rows put beyond doubt.
func (c *clock) final() float64 {
	if c.streak >= finalRows {
		return c.median()
	}
	// If the clock has stopped, the rows between the jumps are merely late, as in
	// a shuffled file. If it goes on, it is the jumps that are wrong.
	if c.pulse > 0 || len(c.waiting) < finalRows {
		return c.now
	}
	if times := slices.Compact(sortedTimes(c.waiting)); len(times) >= finalRows {
		return times[len(times)-finalRows]
	}
	return c.now
}

// median returns the middle time of the rows in the streak.
func (c *clock) median() float64 {
	return sortedTimes(c.waiting[len(c.waiting)-c.streak:])[(c.streak-1)/2]
}

// apparent returns the time as far as can be told now. It is ahead of the clock
// during a jump that has taken effect but may still be taken back.
func (c *clock) apparent() float64 {
	switch {
	case c.streak >= confirmingRows:
		return max(c.median(), sortedTimes(c.waiting[len(c.waiting)-confirmingRows:])[0])
	case len(c.waiting) > 0 && !c.started(): // there is nothing that a wrong time could wipe out
		return slices.MaxFunc(c.waiting, byTime).Time
	}
	return c.now
}

// absorb takes over the waiting rows of another shard's clock. Shards have no
// order, so their streaks join in order of time.
func (c *clock) absorb(other *clock) {
	ours, theirs := len(c.waiting)-c.streak, len(other.waiting)-other.streak
	streaks := slices.Concat(c.waiting[ours:], other.waiting[theirs:])
	slices.SortStableFunc(streaks, byTime)
	c.waiting = slices.Concat(c.waiting[:ours], other.waiting[:theirs], streaks)
	c.streak, c.pulse, c.stale = len(streaks), max(c.pulse, other.pulse), 0
	*other = clock{now: other.now}
}

func sortedTimes(rows []keptRow) []float64 {
	times := make([]float64, len(rows))
	for i, row := range rows {
		times[i] = row.Time
	}
	slices.Sort(times)
	return times
}

func byTime(a, b keptRow) int { return cmp.Compare(a.Time, b.Time) }

// release ends the wait of the rows that are within reach of now, or of each
// other from there. It returns them and the latest time.
func (c *clock) release(now, halfLife float64) (due []keptRow, latest float64) {
	for _, row := range slices.SortedStableFunc(slices.Values(c.waiting), byTime) {
		if row.Time > now+jumpHalfLives*halfLife {
			break
		}
		due, now = append(due, row), max(now, row.Time)
	}
	c.remove(func(_ int, row keptRow) bool { return row.Time <= now })
	return due, now
}

// trim drops the rows past the limit, and returns how many they were.
func (c *clock) trim() (dropped int) {
	for ; len(c.waiting) > maxWaitingRows; dropped++ {
		furthest := slices.MaxFunc(c.waiting, byTime).Time
		first := slices.IndexFunc(c.waiting, func(row keptRow) bool { return row.Time == furthest })
		c.remove(func(i int, _ keptRow) bool { return i == first })
	}
	return dropped
}

func (c *clock) remove(leaves func(i int, row keptRow) bool) {
	var staying []keptRow
	streakStart := len(c.waiting) - c.streak
	for i, row := range c.waiting {
		if !leaves(i, row) {
			staying = append(staying, row)
		} else if i >= streakStart {
			c.streak--
		}
	}
	c.waiting = staying
}

// discount is what is left of a row of some age.
func discount(age, halfLife float64) float64 { return math.Exp2(-age / halfLife) }
