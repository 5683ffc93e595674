package engine

import (
	"fmt"
	"math"

	"github.com/blr-go/blr/internal/encode"
)

const (
	// A row this many half-lives behind the clock counts for 2^−50, which is nothing.
	staleHalfLives = 50

	// An input that may never end is judged by this many rows in succession.
	staleRows = 32

	// Times that fall so often before they ever rise run backwards: rows in a random
	// order start so once in 5,040 times.
	backwardSteps = 6
)

// A TimeCheck follows the times of one input, to refuse an input that could teach
// nothing. It never decides what a row counts for: its age alone does that.
type TimeCheck struct {
	// Forecasts says that each row is predicted from those before it.
	Forecasts bool

	last        float64
	seen, risen bool
	falls       int

	counted bool  // some row was recent enough to count
	stale   int   // how many of the last rows were not
	refusal error // for those
}

// CheckTimes shows c an input's next rows, before the model takes them.
func (m *Model) CheckTimes(c *TimeCheck, rows *encode.Rows) error {
	s := m.settings.Load()
	if c.Forecasts && c.runsBackwards(rows.Times) {
		return fmt.Errorf("column %q keeps running backwards, so each row would be predicted from later ones; sort the rows oldest first", s.Time)
	}
	if !s.forget.hasSpan() || len(rows.Time) == 0 || c.counted && !c.Forecasts {
		return nil
	}
	rows, _, err := rows.Unseen(m.Ledger()) // a row that is left out for its id may well be old
	if err != nil {
		return err
	}
	defer rows.Release(rows.Mark())
	var staleAt float64
	tooOld, described := staleHalfLives*s.forget.span, fmt.Sprintf("over %d half-lives", staleHalfLives)
	if s.forget.windowSpan > 0 {
		tooOld, described = s.forget.windowSpan, "the window's length or more"
	}
	for i, clock := range m.clocksBefore(rows) {
		switch {
		case math.IsNaN(clock):
		case rows.Times[i] > clock-tooOld:
			c.counted, c.stale = true, 0
		default:
			if c.stale++; c.refusal == nil || clock != staleAt {
				staleAt = clock
				c.refusal = fmt.Errorf("the rows are too old to count: they are %s before %s = %s, the latest time that the model has learned; if that time was wrong, fit the model again without its row",
					described, s.Time, encode.SpellTime(clock, rows.Design.Kinds[s.Time]))
			}
			if c.Forecasts && c.stale >= staleRows {
				return c.refusal
			}
		}
	}
	return nil
}

// End refuses an input that has ended with all of its rows too old to count.
func (c *TimeCheck) End() error {
	if c.counted {
		return nil
	}
	return c.refusal
}

func (c *TimeCheck) runsBackwards(times []float64) bool {
	for _, t := range times {
		if c.risen || c.falls >= backwardSteps {
			break
		}
		if c.risen = c.seen && t > c.last; c.seen && t < c.last {
			c.falls++
		}
		if !math.IsNaN(t) {
			c.last, c.seen = t, true
		}
	}
	return c.falls >= backwardSteps
}

// clocksBefore returns, for each row of the batch, its group's clock as the row
// arrives, or NaN if the row will not be learned.
func (m *Model) clocksBefore(rows *encode.Rows) []float64 {
	clocks := rows.Scratch(rows.Len)
	for i := range clocks {
		clocks[i] = math.NaN()
	}
	m.mu.RLock()
	defer m.mu.RUnlock()
	for _, p := range rows.Parts {
		clock := math.Inf(-1)
		if g := m.state.groups[p.Key]; g != nil {
			clock = g.learner.clock()
		}
		for i := p.From; i < p.To; i++ {
			if rows.Teaches(i) {
				clocks[rows.Place(i)], clock = clock, max(clock, rows.Time[i])
			}
		}
	}
	return clocks
}
