package engine

import (
	"math"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/internal/encode"
)

// sliding is the online model of a window. It holds no rows: it stores each in the
// window as it goes, and reads from there those that leave.
type sliding struct {
	window *window
	online *online
	model  *blr.Rolling

	added, held encode.Kept // the last rows stored and read

	// The last row read, in the layout's columns. A last one takes what the layout drops.
	x, low     []float64
	places     []int32        // the column of each of its values
	categories []categoryTerm // the terms whose places differ from row to row
}

// A categoryTerm is a term with categories, and its share of the places.
type categoryTerm struct {
	term   int
	places []int32
}

func (w *window) startOnline(s *settings) (*online, error) {
	o, solution, err := newOnline(s, w)
	if err != nil {
		return nil, err
	}
	dim := len(o.row.X)
	l := &sliding{window: w, online: o, x: make([]float64, dim+1), low: make([]float64, dim+1)}
	values := 0
	for _, plan := range s.Design.Plans {
		values += plan.Width
	}
	l.places = make([]int32, 0, values)
	for t, plan := range s.Design.Plans {
		at := len(l.places)
		l.places = l.places[:at+plan.Width]
		if copy(l.places[at:], o.dense[t]); len(plan.Factors) > 0 {
			l.categories = append(l.categories, categoryTerm{t, l.places[at:]})
		}
	}
	o.rowModel = l
	l.model, err = blr.NewRolling(dim, solution.Prior, w.rows.len, l.row)
	return o, err
}

// row returns the window's row i.
func (l *sliding) row(i int) blr.Row {
	held, x, dim := &l.held, l.x, len(l.x)-1
	l.window.rows.read(held, i)
	for k, c := range l.categories {
		columns, _, _ := l.online.layout.find(encode.Combination{Term: c.term, Key: held.Keys[k]})
		for j, place := range c.places {
			if x[place], c.places[j] = 0, int32(dim); columns != nil {
				c.places[j] = columns[j]
			}
		}
	}
	for j, v := range held.Values {
		x[l.places[j]] = v
	}
	row := blr.Row{X: x[:dim], Y: held.Y, Weight: held.Weight}
	if len(held.Low) > 0 {
		clear(l.low)
		for j, v := range held.Low {
			l.low[l.places[j]] = v
		}
		row.Low = l.low[:dim]
	}
	return row
}

func (l *sliding) current() bool         { return true }
func (l *sliding) advance(float64) error { return nil } // rows leave only as another comes

func (l *sliding) step(row *blr.Row, t float64, target Target) (d blr.Dist, err error) {
	w, s, weight := l.window, l.online.settings, row.Weight
	if target == Mean {
		weight = math.Inf(1)
	}
	place := w.rows.len
	if t < w.clock() {
		if t <= w.edge(s.forget, nil) {
			w.stepped++
			return l.model.PredictWeighted(row.X, weight), nil
		}
		place = w.rows.upTo(t)
	}
	if target == Mean {
		d = l.model.PredictWeighted(row.X, weight)
		_, err = l.model.Insert(place, *row)
	} else {
		d, err = l.model.Insert(place, *row)
	}
	if err != nil {
		return d, err
	}
	w.rows.insert(1, func(int) *encode.Kept { return keep(&l.added, l.online.rows, l.online.loaded) })
	for range w.excess(s) {
		l.model.DropFirst()
		w.rows.drop(1)
	}
	w.stepped++
	return d, nil
}

func (l *sliding) predict(x []float64, _, weight float64) (blr.Dist, error) {
	return l.model.PredictWeighted(x, weight), nil
}
