package engine

import (
	"iter"
	"math"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/internal/encode"
)

// A window is the learner that keeps a group's latest rows, and fits exactly those.
type window struct {
	stepper
	rows []encode.Kept // oldest first
}

// keptBytes is the memory of a kept row with so many values.
func keptBytes(values int) int64 { return 96 + 8*int64(values) }

func (w *window) growth(p part, planned *plan) (int64, error) {
	before := max(len(w.rows), planned.rows)
	planned.rows = min(before+p.len(), p.forget.window)
	values := 0
	for _, plan := range p.Design.Plans {
		values += plan.Width
	}
	return int64(planned.rows-before) * keptBytes(values), nil
}

func (w *window) learn(p part) error {
	w.rest()
	return w.add(p)
}

func (w *window) step(p part, target Target, dst []blr.Dist) error {
	return w.stepThrough(w, p, target, dst)
}

func (w *window) add(p part) error {
	for i := max(p.from, p.to-p.forget.window); i < p.to; i++ {
		w.rows = append(w.rows, p.rows.Keep(i))
	}
	w.rows = w.rows[max(0, len(w.rows)-p.forget.window):]
	return nil
}

func (w *window) startOnline(s *settings) (*online, error) {
	o, solution, err := newOnline(s, w)
	if err != nil {
		return nil, err
	}
	model, err := blr.NewWindow(len(o.row.X), solution.Prior, s.forget.window)
	o.read(encode.FromKept(s.Design, w.rows))
	for i := 0; i < len(w.rows) && err == nil; i++ {
		o.load(i)
		err = model.Add(o.row)
	}
	o.rowModel = sliding{model}
	return o, err
}

func (w *window) summarise(d *encode.Design) (*summary, error) {
	s := newSummary(d)
	return &s, s.addRows(encode.FromKept(d, w.rows), 0, len(w.rows), nil)
}

func (w *window) merge(learner, *settings) error { return errCannotMerge }

func (w *window) recast(r *recasting) learner { return &window{rows: r.rows(w.rows)} }

func (w *window) save(to *groupFile) { to.Window = w.rows }

func (w *window) load(from *groupFile, s *settings) error {
	if from.Sums != nil || len(from.Waiting) > 0 || int64(len(from.Window)) != min(from.Rows, int64(s.forget.window)) {
		return errRowCount
	}
	w.rows = from.Window
	return nil
}

func (w *window) bytes() int64 {
	if len(w.rows) == 0 {
		return 0
	}
	return int64(len(w.rows)) * keptBytes(len(w.rows[0].Values))
}

func (w *window) clock() float64 { return math.Inf(-1) }

func (w *window) combinations(d *encode.Design) iter.Seq[encode.Combination] {
	return func(yield func(encode.Combination) bool) {
		for t, values := range encode.FromKept(d, w.rows).Terms {
			for _, k := range values.Keys {
				if !yield(encode.Combination{Term: t, Key: k}) {
					return
				}
			}
		}
	}
}

// sliding is the online model of a window.
type sliding struct{ model *blr.Window }

func (s sliding) current() bool { return true }

func (s sliding) step(row *blr.Row, _ float64, target Target) (blr.Dist, error) {
	return stepRow(s.model, row, target)
}

func (s sliding) predict(x []float64, _, weight float64) (blr.Dist, error) {
	return s.model.PredictWeighted(x, weight), nil
}
