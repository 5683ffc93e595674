package blr

import (
	"cmp"
	"fmt"
	"slices"
)

// Rolling is a [Window] without its rows, for a caller that holds them itself and decides when each
// leaves: say, by its time. The caller keeps its rows in the order in which they will leave, and
// announces each change just before it makes it.
//
// The costs are a Window's, as long as new rows go into the later half of that order. Those that go
// further back make the next rebuild sum every row afresh.
type Rolling struct {
	sums rollingSums

	// The model's online factor follows rows in and out. Taking a row out can cost digits, so the
	// model goes stale whenever it has, and is rebuilt from the rows before the next prediction.
	model *Model
	stale bool

	// The most that the online factor has known since it was rebuilt, which sets its rounding error.
	leastInverse []float64
	mostSquares  float64
	fitted       int // the rows held at that rebuild

	nonzero     []int // for each column, the rows held in which it is not zero
	noIntercept int   // the rows held whose column 0 is not 1
}

// NewRolling returns a model of dim weights that fits the caller's rows, of which there are n so far.
// Row returns the ith of those now held, from 0; its slices need last only until the next call.
// A nil prior is Flat{}. If a row is bad, the error is a [*RowError].
func NewRolling(dim int, prior Prior, n int, row func(i int) Row) (*Rolling, error) {
	r, err := newRolling(dim, prior, &callersRows{get: row})
	if err != nil {
		return nil, err
	}
	for i := range n {
		held := heldRow{Row: row(i)}
		if err := r.check(&held); err != nil {
			return nil, &RowError{i, err}
		}
		r.count(&held, 1)
	}
	return r, nil
}

func newRolling(dim int, prior Prior, rows heldRows) (*Rolling, error) {
	m, err := New(dim, prior)
	if err != nil {
		return nil, err
	}
	return &Rolling{
		sums: rollingSums{rows: rows, newer: NewStats(dim)}, model: m, stale: true,
		leastInverse: make([]float64, dim), nonzero: make([]int, dim),
	}, nil
}

// PredictWeighted is [Model.PredictWeighted] given the rows held.
func (r *Rolling) PredictWeighted(x []float64, weight float64) Dist {
	return r.current().PredictWeighted(x, weight)
}

// Insert learns a row that is about to become the ith, and returns its prediction from before.
// It panics if there is no such place or X has the wrong length, and returns [CheckRow]'s error.
func (r *Rolling) Insert(i int, row Row) (Dist, error) {
	if i < 0 || i > r.sums.n {
		panic(fmt.Sprintf("blr: no place %d among %d rows", i, r.sums.n))
	}
	return r.insert(i, &heldRow{Row: row})
}

func (r *Rolling) insert(i int, held *heldRow) (before Dist, err error) {
	if err := r.check(held); err != nil {
		return Dist{}, err
	}
	if m := r.current(); held.followable() {
		before = r.follow(held)
	} else {
		before, r.stale = m.PredictWeighted(held.X, held.Weight), true
	}
	if i < r.sums.n {
		r.sums.insertLate(i, held)
	}
	r.count(held, 1)
	return before, nil
}

// DropFirst forgets row 0, which is about to leave. It panics if there are no rows.
func (r *Rolling) DropFirst() {
	if r.sums.n == 0 {
		panic("blr: no row to drop")
	}
	first := r.sums.rows.row(0)
	r.count(first, -1)
	r.sums.split, r.sums.summed = r.sums.split-1, r.sums.summed-1
	// A learned prior goes with a number of rows, so it is refitted once an eighth of them have gone.
	r.stale = r.stale || r.model.conjugate.learned && r.sums.n < r.fitted-r.fitted/8 || !r.unfollow(first)
}

// check fills in a row's defaults, and returns what is wrong with it.
func (r *Rolling) check(row *heldRow) error {
	mustHave("x", len(row.X), len(r.nonzero))
	if row.Low != nil {
		mustHave("Low", len(row.Low), len(row.X))
	}
	row.complete()
	return cmp.Or(CheckRow(row.X, row.Y, row.Weight), CheckRow(row.Low, 0, row.Weight), checkAge(row.Age))
}

// count counts a row in, with a change of 1, or out, with −1.
func (r *Rolling) count(row *heldRow, change int) {
	r.sums.n += change
	nonzero := r.nonzero[:len(row.X)]
	for j, v := range row.X {
		if v != 0 {
			nonzero[j] += change
		}
	}
	if len(row.X) > 0 && row.X[0] != 1 {
		r.noIntercept += change
	}
}

// current returns the model, rebuilt if need be.
func (r *Rolling) current() *Model {
	m := r.model
	if r.stale || m.drifted() {
		r.sums.sum(m.stats)
		m.online.intercept = m.Dim() > 0 && r.noIntercept == 0
		m.steps = 0 // a learned prior is refitted as often as the count of rows held calls for
		m.rebuild()
		copy(r.leastInverse, m.online.Inverse)
		r.mostSquares, r.fitted, r.stale = 0, r.sums.n, false
	}
	return m
}

// follow takes a row into the online factor, and returns the prediction from before.
func (r *Rolling) follow(row *heldRow) Dist {
	m, o := r.model, &r.model.online
	if o.intercept && row.X[0] != 1 {
		o.dropOrigin()
	}
	noise := m.noise()
	mean, leverage := o.learn(row.X, row.Y, 1/(row.Weight*row.discount))
	m.count, m.countSquares = m.count+row.discount, m.countSquares+row.discount*row.discount
	if m.steps++; m.steps%pendingLimit == 0 { // as often as a Model does
		o.recenter()
	}
	m.heedDoubt()
	r.stale = m.steps >= m.due || !finite(leverage) && !o.healthy()
	return m.conjugate.predictive(noise, mean, leverage, row.Weight)
}

// maxLoss is the most by which a pivot or the sum of squares may shrink between rebuilds. Their
// relative error grows by as much, so this gives up three digits of 16.
const maxLoss = 1 << 10

// unfollow takes the first row, which has been counted out, out of the online factor by a rotation
// with a negative weight. It reports whether the factor is still accurate.
func (r *Rolling) unfollow(row *heldRow) bool {
	m, o := r.model, &r.model.online
	emptied := -1 // a flat column that is zero in every other row, and so fits this one exactly
	for j, inverse := range o.Inverse {
		if least := r.leastInverse[j]; inverse < least || least == 0 {
			r.leastInverse[j] = inverse
		}
		if r.nonzero[j] == 0 && row.X[j] != 0 && m.conjugate.flat(j) {
			if emptied >= 0 || inverse == 0 || j == 0 || o.hidesOutlier(j) {
				return false
			}
			emptied = j
		}
	}
	if emptied >= 0 {
		o.Inverse[emptied], r.leastInverse[emptied] = 0, 0
	}
	r.mostSquares = max(r.mostSquares, o.squares)

	variance, y := 1/(row.Weight*row.discount), row.Y-o.offset(row.X)
	mean, leverage := o.Rotate(row.X, y, -variance)
	o.squares = max(o.squares-(y-mean)/(variance-leverage)*(y-mean), 0)
	m.count, m.countSquares = m.count-row.discount, m.countSquares-row.discount*row.discount
	if emptied >= 0 {
		o.clearColumn(emptied)
	}

	for j, inverse := range o.Inverse {
		if !(inverse <= maxLoss*r.leastInverse[j]) {
			return false
		}
	}
	return row.followable() && variance <= maxLoss*(variance-leverage) &&
		row.discount*row.discount <= maxLoss*m.countSquares && r.squaresKept()
}

// squaresKept reports, for unfollow, whether the sum of squares still has its digits. That of an exact
// fit never had any: it may shrink freely while it is lost in the rounding of the responses.
func (r *Rolling) squaresKept() bool {
	if r.mostSquares <= maxLoss*r.model.online.squares {
		return true
	}
	// A few late rows stand for all, since one alone might be zero. Row 0 is the one that is leaving,
	// and a Window has not yet stored row n.
	largest := 0.0
	for i := max(1, r.sums.n-4); i < r.sums.n; i++ {
		row := r.sums.rows.row(i)
		largest = max(largest, row.Weight*row.discount*row.Y*row.Y)
	}
	return r.mostSquares <= roundingShare*float64(r.sums.n)*largest
}

// flat reports whether the prior says nothing of weight j.
func (c *conjugate) flat(j int) bool { return c.precision == nil || c.precision[j] == 0 }

// hidesOutlier reports whether column k explains far more of a later column, or of y, than is
// left of it. The earlier rows of U then hold that much too, and no pivot shows it leaving.
func (o *onlineFactor) hidesOutlier(k int) bool {
	most := maxLoss * maxLoss * o.Inverse[k]
	for j := k + 1; j < o.dim(); j++ {
		if u := *o.entry(k, j); u*u*o.Inverse[j] > most || u != 0 && o.Inverse[j] == 0 {
			return true
		}
	}
	return o.Target[k]*o.Target[k] > most*o.squares
}

// clearColumn makes column k one that has only ever been zero. Its Inverse must be zero already.
func (o *onlineFactor) clearColumn(k int) {
	for j := range k {
		*o.entry(j, k) = 0
	}
	for j := k + 1; j <= o.dim(); j++ {
		*o.entry(k, j) = 0
	}
	o.Origin[k], o.reach[k] = 0, 0
	at, _ := slices.BinarySearch(o.aliased, k)
	o.aliased = slices.Insert(o.aliased, at, k)
}
