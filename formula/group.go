package formula

import (
	"math"
	"slices"
)

// A group is what a model has learned for one key.
type group struct {
	rows, skipped int64

	tally  *tally // nil until the first row, and for ever under a window
	clock  clock
	window []keptRow

	live *live // derived from the rest, while rows are streamed
}

func newGroup() *group { return &group{clock: clock{now: math.Inf(-1)}} }

func (g *group) clone() *group {
	c := *g
	if g.tally != nil {
		c.tally = g.tally.clone()
	}
	c.clock.waiting, c.window, c.live = slices.Clone(g.clock.waiting), slices.Clone(g.window), nil
	return &c
}

// learn adds rows of a frame, and ages those that came before.
func (g *group) learn(s *shape, forget forgetting, f *frame, from, to int) error {
	if from == to {
		return nil
	}
	g.rows += int64(to - from)
	if forget.window > 0 {
		for i := max(from, to-forget.window); i < to; i++ {
			g.window = append(g.window, f.keep(i))
		}
		g.window = g.window[max(0, len(g.window)-forget.window):]
		return nil
	}
	if g.tally == nil {
		g.tally = newTally(s)
	}
	switch {
	case forget.span > 0:
		return g.learnByClock(f, from, to, forget.span)
	case forget.rows > 0:
		return g.addAged(f, from, to, float64(to-from), forget.rows, func(i int) float64 { return float64(to - 1 - i) })
	}
	return g.tally.add(f, from, to, nil)
}

// addAged lets some time pass for the summary, and adds rows of given ages.
func (g *group) addAged(f *frame, from, to int, passed, halfLife float64, age func(i int) float64) error {
	if passed > 0 {
		if err := g.tally.stats.Discount(discount(passed, halfLife)); err != nil {
			return err
		}
	}
	defer f.memory.release(f.memory.mark())
	discounts := f.memory.floats.take(to - from)
	for i := range discounts {
		discounts[i] = discount(age(from+i), halfLife)
	}
	return g.tally.add(f, from, to, discounts)
}

// advance moves the clock to now, and adds rows that are no later.
func (g *group) advance(f *frame, from, to int, now, halfLife float64) error {
	passed := now - g.clock.now
	g.clock.now = now
	return g.addAged(f, from, to, passed, halfLife, func(i int) float64 { return now - f.time[i] })
}

func (g *group) learnByClock(f *frame, from, to int, halfLife float64) error {
	now := g.clock.now
	for i := from; i < to; i++ {
		if t := f.time[i]; g.clock.routine(now, t, halfLife) {
			g.clock.note(now, t, halfLife)
			now = max(now, t)
			continue
		}
		if err := g.advance(f, from, i, now, halfLife); err != nil {
			return err
		}
		if err := g.settle(g.clock.admit(f.keep(i), halfLife), halfLife); err != nil {
			return err
		}
		from, now = i+1, g.clock.now
	}
	return g.advance(f, from, to, now, halfLife)
}

// settle moves the clock to at least now, and learns the waiting rows that this
// brings within reach.
func (g *group) settle(now, halfLife float64) error {
	due, now := g.clock.release(now, halfLife)
	dropped := int64(g.clock.trim())
	g.rows, g.skipped = g.rows-dropped, g.skipped+dropped
	return g.advance(frameOf(g.tally.shape, due), 0, len(due), now, halfLife)
}

// current returns the group as its answers are given: with a window's rows
// summed, and a jump that is not yet final taken. It may be g itself.
func (g *group) current(s *shape, forget forgetting) (*group, error) {
	if g.tally == nil {
		summed := *g
		summed.tally = newTally(s)
		return &summed, summed.tally.add(frameOf(s, g.window), 0, len(g.window), nil)
	}
	if now := g.clock.apparent(); now > g.clock.now {
		g = g.clone()
		return g, g.settle(now, forget.span)
	}
	return g, nil
}

// merge adds a group of the same shape, and may change it.
func (g *group) merge(other *group, forget forgetting) error {
	g.rows, g.skipped, g.live = g.rows+other.rows, g.skipped+other.skipped, nil
	if other.tally == nil {
		return nil
	}
	if g.tally == nil {
		g.tally = newTally(other.tally.shape)
	}
	if forget.span > 0 {
		g.clock.absorb(&other.clock)
		if err := g.settle(max(g.clock.now, other.clock.now), forget.span); err != nil {
			return err
		}
		if err := g.settle(g.clock.final(), forget.span); err != nil {
			return err
		}
		if err := other.settle(g.clock.now, forget.span); err != nil {
			return err
		}
	}
	return g.tally.merge(other.tally)
}
