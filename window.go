package blr

import (
	"fmt"
	"math/rand/v2"
)

// Window is a [Model] of the latest rows alone. It is the one type that keeps rows, so its
// memory grows with them; to forget in constant memory, see [Model.SetHalfLife].
// To keep rows by time, or in a layout of your own, see [Rolling].
//
// A row that has left has no effect, however extreme it was. A step costs O(dim²) on average,
// but once in each turn of the window a step sums all its rows afresh. Like a Model, a Window
// has one owner, and a method that returns an error has changed nothing.
type Window struct {
	ring    ring
	rolling *Rolling
	unused  int // rows added since the last prediction
}

// NewWindow returns a model of dim weights that fits the last n rows. A nil prior is Flat{}.
func NewWindow(dim int, prior Prior, n int) (*Window, error) {
	if n < 1 {
		return nil, fmt.Errorf("the window is %d rows; it must be at least 1", n)
	}
	w := &Window{ring: ring{dim: dim, size: n}}
	var err error
	if w.rolling, err = newRolling(dim, prior, &w.ring); err != nil {
		return nil, err
	}
	return w, nil
}

// Dim returns the number of weights.
func (w *Window) Dim() int { return w.ring.dim }

// Len returns the number of rows held.
func (w *Window) Len() int { return w.ring.end - w.ring.start }

// Rows returns a copy of the rows held, oldest first. To restore a saved Window, Add them to a new one.
func (w *Window) Rows() []Row { return w.ring.rows() }

// Stats returns the summary of the rows held.
func (w *Window) Stats() *Stats {
	s := NewStats(w.Dim())
	w.rolling.sums.sum(s)
	return s
}

// Posterior returns the belief given the rows held, with every digit, in O(dim³).
func (w *Window) Posterior() (*Posterior, error) { return w.Stats().Posterior(w.rolling.model.prior) }

// Predict is [Model.Predict] given the rows held.
func (w *Window) Predict(x []float64) Dist { return w.current().Predict(x) }

// PredictWeighted is [Model.PredictWeighted] given the rows held.
func (w *Window) PredictWeighted(x []float64, weight float64) Dist {
	return w.current().PredictWeighted(x, weight)
}

// Linear is [Model.Linear] given the rows held.
func (w *Window) Linear(x []float64) Dist { return w.current().Linear(x) }

// Sample is [Model.Sample] given the rows held.
func (w *Window) Sample(dst []float64, rng *rand.Rand) ([]float64, error) {
	return w.current().Sample(dst, rng)
}

// Learn learns a row, drops the oldest if the window was full, and returns what Predict would
// have just before. It panics if x has the wrong length, and returns [CheckRow]'s error.
func (w *Window) Learn(x []float64, y float64) (Dist, error) { return w.LearnRow(Row{X: x, Y: y}) }

// LearnWeighted is Learn for a row with a precision weight. A row of weight 0 takes no place.
func (w *Window) LearnWeighted(x []float64, y, weight float64) (Dist, error) {
	if weight != 0 {
		return w.LearnRow(Row{X: x, Y: y, Weight: weight})
	}
	if err := CheckRow(x, y, 0); err != nil {
		return Dist{}, err
	}
	return w.PredictWeighted(x, 0), nil
}

// LearnRow is Learn for a [Row].
func (w *Window) LearnRow(row Row) (Dist, error) {
	held := &heldRow{Row: row}
	before, err := w.rolling.insert(w.Len(), held)
	if err == nil {
		w.unused = 0
		w.keep(held)
	}
	return before, err
}

// Add is LearnRow without the prediction. In a long run of calls, each costs only O(dim).
func (w *Window) Add(row Row) error {
	r, held := w.rolling, &heldRow{Row: row}
	if err := r.check(held); err != nil {
		return err
	}
	// After dim rows, and a few for its fixed costs, following has cost as much as a rebuild.
	w.unused++
	if r.stale = r.stale || w.unused > w.Dim()+8 || !held.followable() || r.model.drifted(); !r.stale {
		r.follow(held)
	}
	r.count(held, 1)
	w.keep(held)
	return nil
}

func (w *Window) current() *Model {
	w.unused = 0
	return w.rolling.current()
}

// keep stores a row that has been learned, and drops the one that it displaces.
func (w *Window) keep(row *heldRow) {
	if w.ring.full() {
		w.rolling.DropFirst()
	}
	w.ring.push(row)
}
