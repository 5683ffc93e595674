package formula

import (
	"slices"

	"github.com/blr-go/blr"
)

// A live model follows a group's rows one at a time, in the columns of a view.
type live struct {
	online
	view  *view
	prior blr.Prior
	now   float64 // by the clock

	row      blr.Row
	filled   []int32 // the row's columns that belong to cells
	newCells []cell  // the row's cells that the view does not know

	dense  [][]int32 // by term: the columns of one without categories
	frame  *frame
	plain  []plainColumn
	others []int // the terms that are not plain
}

// A plainColumn goes from the frame to the row by a mere copy.
type plainColumn struct {
	to     *float64
	values []float64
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
	l := &live{view: solution.view, now: solution.clock.now, prior: solution.Prior, row: blr.Row{X: make([]float64, dim)}, dense: make([][]int32, len(s.forms))}
	for t, f := range s.forms {
		if len(f.factors) == 0 {
			l.dense[t] = l.view.cells[cell{term: t}]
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
	l.read(f)
	for i := 0; i < len(f.y) && err == nil; i++ {
		l.load(i)
		err = window.Add(l.row)
	}
	l.online = window
	return err
}

// read makes f the frame from which rows are loaded.
func (l *live) read(f *frame) {
	l.frame, l.plain, l.others = f, l.plain[:0], l.others[:0]
	clear(l.row.Low)
	for t, b := range f.blocks {
		if b.codes != nil || slices.ContainsFunc(b.columns, func(s series) bool { return s.low != nil }) {
			l.others = append(l.others, t)
			continue
		}
		for j, s := range b.columns {
			if place := l.dense[t][j]; s.values == nil {
				l.row.X[place] = 1
			} else {
				l.plain = append(l.plain, plainColumn{&l.row.X[place], s.values})
			}
		}
	}
}

// load makes row i the current row. It reports false if the row has a new cell
// for which the view has no room.
func (l *live) load(i int) bool {
	f := l.frame
	l.row.Y, l.row.Weight = f.y[i], at(f.weight, i, 1)
	for _, c := range l.plain {
		*c.to = c.values[i]
	}
	for _, j := range l.filled {
		l.set(j, 0, 0)
	}
	l.filled, l.newCells = l.filled[:0], l.newCells[:0]
	for _, t := range l.others {
		b, columns := &f.blocks[t], l.dense[t]
		if b.codes != nil {
			c := cell{t, b.keys[b.codes[i]]}
			var known, ok bool
			if columns, known, ok = l.view.find(c); !ok {
				return false
			}
			if l.filled = append(l.filled, columns...); !known {
				l.newCells = append(l.newCells, c)
			}
		}
		for j, place := range columns {
			l.set(place, at(b.columns[j].values, i, 1), at(b.columns[j].low, i, 0))
		}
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
		l.row.Age = -passed / halfLife
		return nil
	}
	l.now, l.row.Age = t, 0
	return l.online.(*blr.Model).Discount(discount(passed, halfLife))
}

// predictAt predicts the current row as of time t, without moving the clock.
func (l *live) predictAt(t, halfLife, weight float64) (blr.Dist, error) {
	const negligible = 1.0 / 256 // of a half-life: it widens the mean's interval by 0.14%
	if halfLife == 0 || !(t-l.now > negligible*halfLife) {
		return l.PredictWeighted(l.row.X, weight), nil
	}
	aged := l.online.(*blr.Model).Stats()
	if err := aged.Discount(discount(t-l.now, halfLife)); err != nil {
		return blr.Dist{}, err
	}
	posterior, err := aged.Posterior(l.prior)
	if err != nil {
		return blr.Dist{}, err
	}
	return posterior.PredictWeighted(l.row.X, weight), nil
}
