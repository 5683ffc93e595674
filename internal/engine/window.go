package engine

import (
	"fmt"
	"iter"
	"math"
	"slices"
	"sort"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/internal/encode"
)

// A window is the learner that keeps a group's latest rows, and fits exactly those.
//
// With a time column, it keeps every row that is later than its edge, which depends on
// the times alone. So rows of one time stay or go together, and their order cannot matter.
// Without one, every row has the time -Inf, and the first to arrive is the first to go.
type window struct {
	stepper
	rows    orderedRows
	stepped int // rows that the online model has stored, and that add has yet to be given
}

// edge returns the latest time that is too early to keep, once rows of some times, in
// order, have joined those held.
func (w *window) edge(f forgetting, times []float64) float64 {
	n := w.rows.len
	// at returns the time of the next held row or the next new one, whichever is earlier.
	at := func(held, added int) float64 {
		t := math.Inf(1)
		if held < n {
			t = w.rows.time(held)
		}
		if added < len(times) {
			t = min(t, times[added])
		}
		return t
	}
	if f.windowSpan > 0 {
		latest := w.clock()
		if len(times) > 0 {
			latest = max(latest, times[len(times)-1])
		}
		return min(latest-f.windowSpan, justBefore(latest)) // even if rounding loses the span
	}
	excess := n + len(times) - f.window
	if excess < 0 {
		return math.Inf(-1)
	}
	// Of the earliest rows, which are in excess, find how many are new.
	least := max(0, excess-n)
	added := least + sort.Search(min(len(times), excess)-least, func(i int) bool { return times[least+i] >= w.rows.time(excess-least-i-1) })
	return justBefore(at(excess-added, added))
}

func justBefore(t float64) float64 { return math.Nextafter(t, math.Inf(-1)) }

// excess returns how many of the first rows held must go.
func (w *window) excess(s *settings) int {
	if !s.Clock {
		return max(0, w.rows.len-s.forget.window)
	}
	return w.rows.upTo(w.edge(s.forget, nil))
}

// timesOf adds to a list the times of the rows that can be learned, and sorts it.
func timesOf(times []float64, p part) []float64 {
	times = slices.Grow(times, p.len())
	for i := p.from; i < p.to; i++ {
		if p.rows.Teaches(i) {
			times = append(times, p.rows.Time[i])
		}
	}
	slices.Sort(times)
	return times
}

func (w *window) growth(p part, planned *plan) (int64, error) {
	before := max(w.bytes(), int64(planned.rows)*int64(planned.width))
	rows := min(max(w.rows.len, planned.rows)+p.len(), p.forget.window)
	if p.Clock {
		times := timesOf(planned.times, p)
		edge := w.edge(p.forget, times)
		planned.times = times[sort.Search(len(times), func(i int) bool { return times[i] > edge }):]
		rows = w.rows.len - w.rows.upTo(edge) + len(planned.times)
	}
	if err := checkWindow(p.settings, rows); err != nil {
		return 0, err
	}
	width, keys, hasLow := p.rows.KeptSize()
	planned.rows, planned.width = max(planned.rows, rows), max(planned.width, rowBytes(width, keys, hasLow || w.rows.hasLow))
	return max(0, int64(planned.rows)*int64(planned.width)-before), nil
}

func checkWindow(s *settings, rows int) error {
	switch {
	case rows <= MaxWindow:
		return nil
	case s.forget.windowSpan > 0:
		return fmt.Errorf("%s would hold more than %d rows of a group, which is the limit; shorten it, or forget by Options.HalfLife", s.describeForgetting(), MaxWindow)
	}
	return fmt.Errorf("so many rows have the same %s that a window would hold more than %d, which is the limit; use a finer time, or none", s.Time, MaxWindow)
}

func (w *window) learn(p part) error {
	w.rest()
	return w.add(p)
}

func (w *window) step(p part, target Target, dst []blr.Dist) error {
	return w.stepThrough(w, p, target, dst)
}

func (w *window) add(p part) error {
	p.from, w.stepped = p.from+w.stepped, 0
	if p.len() == 0 {
		return nil
	}
	// Rows that would go at once are never copied.
	edge := math.Inf(-1)
	if p.Clock {
		defer p.rows.Release(p.rows.Mark())
		edge = w.edge(p.forget, timesOf(p.rows.Scratch(p.len())[:0], p))
	} else {
		p.from = max(p.from, p.to-p.forget.window)
	}
	var row encode.Kept
	w.rows.insert(p.len(), func(i int) *encode.Kept {
		if p.Clock && p.rows.Time[p.from+i] <= edge {
			return nil
		}
		return keep(&row, p.rows, p.from+i)
	})
	w.rows.drop(w.excess(p.settings))
	return nil
}

// keep makes row the copy of usable row i that a window stores.
func keep(row *encode.Kept, rows *encode.Rows, i int) *encode.Kept {
	if rows.KeepIn(row, i); rows.Time == nil {
		row.Time = math.Inf(-1)
	}
	return row
}

func (w *window) addKept(rows []encode.Kept) {
	w.rows.insert(len(rows), func(i int) *encode.Kept { return &rows[i] })
}

// batches yields the rows a few megabytes at a time, so that no reader needs a second
// copy of a long window.
func (w *window) batches() iter.Seq[[]encode.Kept] {
	const most = 1 << 16
	return func(yield func([]encode.Kept) bool) {
		for from := 0; from < w.rows.len; from += most {
			if !yield(w.rows.slice(from, min(from+most, w.rows.len))) {
				return
			}
		}
	}
}

func (w *window) summarise(d *encode.Design) (*summary, error) {
	s := newSummary(d)
	for rows := range w.batches() {
		if err := s.addRows(encode.FromKept(d, rows), 0, len(rows), nil); err != nil {
			return nil, err
		}
	}
	return &s, nil
}

func (w *window) inBlocks(*encode.Design) *blocks { return nil }

func (w *window) folded() *folds { return nil }

func (w *window) merge(other learner, s *settings) error {
	if !s.Clock {
		return errCannotMerge
	}
	w.rest()
	for rows := range other.(*window).batches() {
		w.addKept(rows)
	}
	w.rows.drop(w.excess(s))
	return checkWindow(s, w.rows.len)
}

func (w *window) recast(r *recasting) learner {
	if r == nil {
		return &window{rows: w.rows.clone()}
	}
	c := new(window)
	for rows := range w.batches() {
		c.addKept(r.rows(rows))
	}
	return c
}

func (w *window) save(to *groupFile) {
	to.Window = w.rows.slice(0, w.rows.len)
	for i := range to.Window {
		if row := &to.Window[i]; math.IsInf(row.Time, -1) {
			row.Time = 0
		}
	}
}

func (w *window) load(from *groupFile, s *settings) error {
	for i := 0; i < len(from.Window) && !s.Clock; i++ {
		from.Window[i].Time = math.Inf(-1)
	}
	w.addKept(from.Window)
	least := min(from.Rows, int64(max(s.forget.window, 1)))
	if n := int64(w.rows.len); from.Sums != nil || from.Blocks != nil || len(from.Waiting) > 0 || n < least || n > from.Rows || w.excess(s) > 0 {
		return errRowCount
	}
	return checkWindow(s, w.rows.len)
}

func (w *window) bytes() int64 { return w.rows.bytes() }

func (w *window) clock() float64 {
	if w.rows.len == 0 {
		return math.Inf(-1)
	}
	return w.rows.time(w.rows.len - 1)
}

func (w *window) combinations(d *encode.Design) iter.Seq[encode.Combination] {
	return func(yield func(encode.Combination) bool) {
		for rows := range w.batches() {
			for t, values := range encode.FromKept(d, rows).Terms {
				for _, k := range values.Keys {
					if !yield(encode.Combination{Term: t, Key: k}) {
						return
					}
				}
			}
		}
	}
}
