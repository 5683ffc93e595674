package formula

import (
	"math"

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
		if g.live != nil {
			g.live.read(&rows.frame)
		}
		for i := r.from; i < r.to; i++ {
			var err error
			if usable[i], err = w.step(i); err != nil {
				return err
			}
		}
		// A small live model is quick to make, and many times the size of its summary.
		if len(m.groups) > manyGroups && m.forget.window == 0 && g.live != nil && len(g.live.row.X) <= smallWidth {
			g.live = nil
		}
		return w.summarise(r.to)
	})
	if err != nil {
		return nil, err
	}
	rows.deliver(dst, usable, target)
	return dst, nil
}

const manyGroups, smallWidth = 4096, 16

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
	if g.live == nil || !g.live.load(i) {
		if err := w.summarise(i); err != nil {
			return d, err
		}
		if g.live, err = w.model.newLive(g, w.shape); err != nil {
			return d, err
		}
		g.live.read(f)
		g.live.load(i)
	}
	l, weight := g.live, w.rows.predictionWeight(i, w.target)
	t, halfLife := at(f.time, i, math.NaN()), w.model.forget.span
	if math.IsNaN(f.y[i]) {
		g.skipped++
		if err := w.summarise(i); err != nil {
			return d, err
		}
		w.summarised++
		return l.predictAt(t, halfLife, weight)
	}

	if halfLife > 0 {
		if !g.clock.started() || !g.clock.routine(l.now, t, halfLife) {
			g.live = nil
			return l.predictAt(t, halfLife, weight)
		}
		if err := l.age(t, halfLife); err != nil {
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
