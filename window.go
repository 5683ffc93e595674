package blr

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
)

// Window is a [Model] of the latest rows alone. It is the one type that keeps rows, so its
// memory grows with them; to forget in constant memory, see [Model.SetHalfLife].
//
// A row that has left has no effect, however extreme it was. A step costs O(dim²) on average,
// but once in each turn of the window a step sums all its rows afresh. Like a Model, a Window
// has one owner, and a method that returns an error has changed nothing.
type Window struct {
	ring ring

	// The model's online factor follows rows in and out. Taking a row out can cost digits, so the
	// model goes stale whenever it has, and is rebuilt from the ring before the next prediction.
	model  *Model
	stale  bool
	unused int // rows followed since the last prediction

	// The most that the online factor has known since it was rebuilt, which sets its rounding error.
	leastInverse []float64
	mostSquares  float64

	lastNonzero     []int // for each column, the number of the last row in which it was not zero
	lastNoIntercept int   // the last row whose column 0 was not 1
}

// NewWindow returns a model of dim weights that fits the last n rows. A nil prior is Flat{}.
func NewWindow(dim int, prior Prior, n int) (*Window, error) {
	if n < 1 {
		return nil, fmt.Errorf("the window is %d rows; it must be at least 1", n)
	}
	m, err := New(dim, prior)
	if err != nil {
		return nil, err
	}
	return &Window{
		ring: ring{dim: dim, size: n, newer: NewStats(dim)}, model: m, stale: true,
		leastInverse: make([]float64, dim), lastNonzero: make([]int, dim), lastNoIntercept: -1,
	}, nil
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
	w.ring.sum(s)
	return s
}

// Posterior returns the belief given the rows held, with every digit, in O(dim³).
func (w *Window) Posterior() (*Posterior, error) { return w.Stats().Posterior(w.model.prior) }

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
	r, err := w.check(row)
	if err != nil {
		return Dist{}, err
	}
	m := w.current()
	if !followable(r) {
		before := m.PredictWeighted(r.X, r.Weight)
		w.stale = true
		w.keep(r)
		return before, nil
	}
	before := w.follow(r)
	w.keep(r)
	return before, nil
}

// Add is LearnRow without the prediction. In a long run of calls, each costs only O(dim).
func (w *Window) Add(row Row) error {
	r, err := w.check(row)
	if err != nil {
		return err
	}
	// By now, following has cost as much as a rebuild.
	w.unused++
	if w.stale = w.stale || w.unused > w.Dim()+8 || !followable(r); !w.stale {
		w.follow(r)
	}
	w.keep(r)
	return nil
}

// check fills in a row's defaults, and returns what is wrong with it.
func (w *Window) check(r Row) (heldRow, error) {
	mustHave("x", len(r.X), w.Dim())
	if r.Low != nil {
		mustHave("Low", len(r.Low), w.Dim())
	}
	r.Weight = cmp.Or(r.Weight, 1)
	return heldRow{r, discountAt(r.Age)}, cmp.Or(CheckRow(r.X, r.Y, r.Weight), CheckRow(r.Low, 0, r.Weight), checkAge(r.Age))
}

// followable reports whether the online factor can take a row's weight.
func followable(r heldRow) bool { return r.Weight*r.discount >= 1/maxValue && r.Weight <= maxValue }

// current returns the model, rebuilt if need be.
func (w *Window) current() *Model {
	m := w.model
	if w.unused = 0; w.stale {
		w.ring.sum(m.stats)
		m.online.intercept = w.Dim() > 0 && w.lastNoIntercept < w.ring.start
		m.steps = 0 // a learned prior is refitted as often as the count of rows held calls for
		m.rebuild()
		copy(w.leastInverse, m.online.Inverse)
		w.mostSquares, w.stale = 0, false
	}
	return m
}

// follow takes a row into the online factor, and returns the prediction from before.
func (w *Window) follow(r heldRow) Dist {
	m, t := w.model, &w.model.online
	if t.intercept && r.X[0] != 1 {
		t.dropOrigin()
	}
	noise := m.noise()
	mean, leverage := t.learn(r.X, r.Y, 1/(r.Weight*r.discount))
	m.count, m.countSquares = m.count+r.discount, m.countSquares+r.discount*r.discount
	if m.steps++; m.steps%pendingLimit == 0 {
		t.recenter()
	}
	m.heedDoubt()
	w.stale = m.steps >= m.due || !finite(leverage) && !t.healthy()
	return m.conjugate.predictive(noise, mean, leverage, r.Weight)
}

// keep puts a row into the ring, and takes the one that it displaces out of the online factor.
func (w *Window) keep(r heldRow) {
	for j, v := range r.X {
		if v != 0 {
			w.lastNonzero[j] = w.ring.end
		}
	}
	if len(r.X) > 0 && r.X[0] != 1 {
		w.lastNoIntercept = w.ring.end
	}
	if w.ring.full() && !w.stale {
		w.stale = !w.dropOldest()
	}
	w.stale = w.stale || w.model.drifted()
	w.ring.push(r)
}

// maxLoss is the most by which a pivot or the sum of squares may shrink between rebuilds. Their
// relative error grows by as much.
const maxLoss = 1 << 10

// dropOldest takes the oldest row out of the online factor, by a rotation with a negative weight, and
// reports whether the online factor is still accurate.
func (w *Window) dropOldest() bool {
	m, t, r := w.model, &w.model.online, w.ring.row(w.ring.start)
	emptied := -1 // a flat column that is zero in every other row, and so fits this one exactly
	for j, inverse := range t.Inverse {
		if least := w.leastInverse[j]; inverse < least || least == 0 {
			w.leastInverse[j] = inverse
		}
		if w.lastNonzero[j] == w.ring.start && r.X[j] != 0 && m.conjugate.flat(j) {
			if emptied >= 0 || inverse == 0 || j == 0 || t.hidesOutlier(j) {
				return false
			}
			emptied = j
		}
	}
	if emptied >= 0 {
		t.Inverse[emptied], w.leastInverse[emptied] = 0, 0
	}
	w.mostSquares = max(w.mostSquares, t.squares)

	variance, y := 1/(r.Weight*r.discount), r.Y-t.offset(r.X)
	mean, leverage := t.Rotate(r.X, y, -variance)
	t.squares = max(t.squares-(y-mean)/(variance-leverage)*(y-mean), 0)
	m.count, m.countSquares = m.count-r.discount, m.countSquares-r.discount*r.discount
	if emptied >= 0 {
		t.clearColumn(emptied)
	}

	for j, inverse := range t.Inverse {
		if !(inverse <= maxLoss*w.leastInverse[j]) {
			return false
		}
	}
	return followable(r) && variance <= maxLoss*(variance-leverage) &&
		r.discount*r.discount <= maxLoss*m.countSquares && w.squaresKept()
}

// squaresKept reports whether the sum of squares still has its digits. That of an exact fit
// never had any: it may shrink freely while it is lost in the rounding of the latest responses.
func (w *Window) squaresKept() bool {
	if w.mostSquares <= maxLoss*w.model.online.squares {
		return true
	}
	latest := 0.0
	for n := max(w.ring.start+1, w.ring.end-4); n < w.ring.end; n++ {
		r := w.ring.row(n)
		latest = max(latest, r.Weight*r.discount*r.Y*r.Y)
	}
	return w.mostSquares <= roundingShare*float64(w.Len())*latest
}

// flat reports whether the prior says nothing of weight j.
func (c *conjugate) flat(j int) bool { return c.precision == nil || c.precision[j] == 0 }

// hidesOutlier reports whether column k explains far more of a later column, or of y, than is
// left of it. The earlier rows of U then hold that much too, and no pivot shows it leaving.
func (t *onlineFactor) hidesOutlier(k int) bool {
	most := maxLoss * maxLoss * t.Inverse[k]
	for j := k + 1; j < t.dim(); j++ {
		if u := *t.entry(k, j); u*u*t.Inverse[j] > most || u != 0 && t.Inverse[j] == 0 {
			return true
		}
	}
	return t.Target[k]*t.Target[k] > most*t.squares
}

// clearColumn makes column k one that has only ever been zero. Its Inverse must be zero already.
func (t *onlineFactor) clearColumn(k int) {
	for j := range k {
		*t.entry(j, k) = 0
	}
	for j := k + 1; j <= t.dim(); j++ {
		*t.entry(k, j) = 0
	}
	t.Origin[k], t.reach[k] = 0, 0
	at, _ := slices.BinarySearch(t.aliased, k)
	t.aliased = slices.Insert(t.aliased, at, k)
}
