package formula

import (
	"math"
	"slices"

	"github.com/blr-go/blr"
)

// Step takes a batch row by row: it predicts each from all that came before,
// and then learns it. The predictions are as [Fit.Predict] describes them. If
// any row is bad, the error is a [*blr.RowError] and nothing is learned.
func (m *Model) Step(b *Batch, target Target) ([]blr.Dist, error) {
	rows, err := m.encodeWhole(b, Streaming)
	if err != nil {
		return nil, err
	}
	return m.StepRows(nil, rows, target)
}

// StepRows is Step for rows that were encoded for [Streaming]. It reuses the
// memory of dst.
func (m *Model) StepRows(dst []blr.Dist, rows *Rows, target Target) ([]blr.Dist, error) {
	dst, usable := rows.room(dst)
	err := m.eachRun(rows, Streaming, func(g *group, s *shape, r run) error {
		w := walk{model: m, group: g, shape: s, rows: rows, target: target, summarised: r.from}
		for i := r.from; i < r.to; i++ {
			var err error
			if usable[i], err = w.step(i); err != nil {
				return err
			}
		}
		return w.summarise(r.to)
	})
	if err != nil {
		return nil, err
	}
	rows.deliver(dst, usable, target)
	return dst, nil
}

// A walk takes one group through its run. The group's live model takes each row
// at once. Its summary takes them in batches, exactly as Commit would give
// them, and the live model is made anew from it whenever it cannot follow.
type walk struct {
	model      *Model
	group      *group
	shape      *shape
	rows       *Rows
	target     Target
	summarised int // the first row that the summary has not had
}

func (w *walk) summarise(to int) error {
	from := w.summarised
	w.summarised = to
	return w.group.learn(w.shape, w.model.forget, &w.rows.frame, from, to)
}

func (w *walk) step(i int) (d blr.Dist, err error) {
	g, f := w.group, &w.rows.frame
	if g.live == nil || !g.live.load(f, i) {
		if err := w.summarise(i); err != nil {
			return d, err
		}
		if g.live, err = w.model.newLive(g, w.shape); err != nil {
			return d, err
		}
		g.live.load(f, i)
	}
	l, weight := g.live, w.rows.predictionWeight(i, w.target)
	if math.IsNaN(f.y[i]) {
		g.skipped++
		err = w.summarise(i)
		w.summarised++
		return l.PredictWeighted(l.row.X, weight), err
	}

	if halfLife := w.model.forget.span; halfLife > 0 {
		if !g.clock.routine(l.now, f.time[i], halfLife) {
			g.live = nil
			return l.PredictWeighted(l.row.X, weight), nil
		}
		if err := l.age(f.time[i], halfLife); err != nil {
			return d, err
		}
	}
	if w.target == Mean {
		d = l.PredictWeighted(l.row.X, weight)
	}
	before, err := l.LearnRow(l.row)
	if w.target == Observation {
		d = before
	}
	if !l.claimCells() {
		g.live = nil
	}
	return d, err
}

// A live model follows a group's rows one at a time, in the columns of a view.
type live struct {
	online
	view *view
	now  float64 // by the clock

	row      blr.Row
	filled   []int32 // the row's columns that belong to cells
	newCells []cell  // the row's cells that the view does not know
	dense    []int32 // by term: the first column of one without categories
}

// online is a [blr.Model] or a [blr.Window].
type online interface {
	LearnRow(blr.Row) (blr.Dist, error)
	PredictWeighted(x []float64, weight float64) blr.Dist
}

func (m *Model) newLive(g *group, s *shape) (*live, error) {
	// Each new start costs a solve, so the spare cells grow with those in use.
	solution, err := m.layOut(g, s, func(cells int) int { return 2 + cells/8 })
	if err != nil {
		return nil, err
	}
	dim := len(solution.Names)
	l := &live{view: solution.view, now: g.clock.now, row: blr.Row{X: make([]float64, dim)}, dense: make([]int32, len(s.forms))}
	for t, f := range s.forms {
		if len(f.factors) == 0 {
			l.dense[t] = l.view.place(cell{term: t}, 0)
		}
	}
	if m.forget.window > 0 {
		return l, l.fillWindow(solution.Prior, m.forget.window, frameOf(s, g.window))
	}
	model, err := blr.Resume(solution.Stats, solution.Prior)
	if err == nil && m.forget.rows > 0 {
		err = model.SetHalfLife(m.forget.rows)
	}
	l.online = model
	return l, err
}

func (l *live) fillWindow(prior blr.Prior, size int, f *frame) error {
	window, err := blr.NewWindow(len(l.row.X), prior, size)
	for i := 0; i < len(f.y) && err == nil; i++ {
		l.load(f, i)
		err = window.Add(l.row)
	}
	l.online = window
	return err
}

// load makes row i of a frame the current row. It reports false if the row has
// a new cell for which the view has no room.
func (l *live) load(f *frame, i int) bool {
	for _, j := range l.filled {
		l.set(j, 0, 0)
	}
	l.filled, l.newCells = l.filled[:0], l.newCells[:0]
	l.row.Y, l.row.Weight = f.y[i], at(f.weight, i, 1)
	for t := range f.blocks {
		b := &f.blocks[t]
		if b.codes == nil {
			for j := range b.columns {
				s := &b.columns[j]
				l.set(l.dense[t]+int32(j), at(s.values, i, 1), at(s.low, i, 0))
			}
			continue
		}
		c := cell{t, b.keys[b.codes[i]]}
		columns, known, ok := l.view.find(c)
		if !ok {
			return false
		}
		if !known {
			l.newCells = append(l.newCells, c)
		}
		for j, place := range columns {
			l.set(place, at(b.columns[j].values, i, 1), at(b.columns[j].low, i, 0))
		}
		l.filled = append(l.filled, columns...)
	}
	return true
}

func (l *live) set(j int32, value, low float64) {
	l.row.X[j] = value
	if low != 0 && l.row.Low == nil {
		l.row.Low = make([]float64, len(l.row.X))
	}
	if l.row.Low != nil {
		l.row.Low[j] = low
	}
}

// claimCells gives the row's new cells, for good, the spare columns in which
// they were learned. It reports false if one of them brings a new reference
// level, which needs a new view.
func (l *live) claimCells() bool {
	v := l.view
	for _, c := range l.newCells {
		factors := v.shape.forms[c.term].factors
		for i, level := range c.key.levels(len(factors)) {
			if v.contrast[c.term][i] && v.displaces(factors[i], level) {
				return false
			}
		}
		if v.cells[c], _, _ = v.find(c); v.cells[c] != nil {
			v.spare[c.term] = slices.Delete(v.spare[c.term], 0, 1)
		}
	}
	return true
}

// age moves the clock on to a row's time or, if the row is late, discounts it.
func (l *live) age(t, halfLife float64) error {
	passed := t - l.now
	if passed <= 0 {
		l.row.Discount = max(discount(-passed, halfLife), math.SmallestNonzeroFloat64) // 0 would mean none
		return nil
	}
	l.now, l.row.Discount = t, 1
	return l.online.(*blr.Model).Discount(discount(passed, halfLife))
}
