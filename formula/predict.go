package formula

import (
	"math"
	"slices"
	"sync"

	"github.com/blr-go/blr"
)

// A Target is what a prediction describes.
type Target uint8

// The targets of a prediction.
const (
	Observation Target = iota // a new response, noise included
	Mean                      // the mean response
)

// Predict returns a prediction for each row of a batch, on the scale of the
// formula's left side. A row that lacks an input gets a Loc of NaN. In a
// weighted model, an Observation without a weight gets a Scale of NaN, since
// its noise is unknown. A bad row is a [*blr.RowError].
func (f *Fit) Predict(b *Batch, target Target) ([]blr.Dist, error) {
	rows, err := f.model.encodeWhole(b, Predicting)
	if err != nil {
		return nil, err
	}
	return f.PredictRows(nil, rows, target)
}

// PredictRows is Predict for rows that were encoded for [Predicting] or
// [Scoring]. It reuses the memory of dst.
func (f *Fit) PredictRows(dst []blr.Dist, rows *Rows, target Target) ([]blr.Dist, error) {
	dst, usable := rows.room(dst)
	for _, r := range rows.runs {
		if r.from == r.to {
			continue
		}
		solution, err := f.predictor(r.key, rows.shape)
		if err != nil {
			return nil, err
		}
		solution.predict(usable, rows, r, target)
	}
	rows.deliver(dst, usable, target)
	return dst, nil
}

// predictor returns a group's solution with room for levels it has not seen.
// A group that was never seen has only its prior.
func (f *Fit) predictor(k key, s *shape) (*Solution, error) {
	g := f.model.groups[k]
	type slot struct {
		key  key
		seen bool
	}
	at := slot{k, true}
	if g == nil {
		g, at = newGroup(), slot{}
	}
	solve := func() (*Solution, error) { return f.model.solve(g, s, oneSpare) }
	if f.model.shape.Load() == nil {
		return solve() // the next batch may have other kinds
	}
	once, ok := f.predictors.Load(at)
	if !ok {
		once, _ = f.predictors.LoadOrStore(at, sync.OnceValues(solve))
	}
	return once.(func() (*Solution, error))()
}

// predict fills in a run's predictions.
func (s *Solution) predict(usable []blr.Dist, rows *Rows, r run, target Target) {
	defer rows.memory.release(rows.memory.mark())
	columns := rows.columns(r.from, r.to, s.view.place)
	if target == Mean || columns.Weight != nil {
		columns.Weight = rows.memory.floats.take(r.to - r.from)
		for i := range columns.Weight {
			columns.Weight[i] = rows.predictionWeight(r.from+i, target)
		}
	}
	s.Posterior.PredictColumns(usable[r.from:r.to], columns)
}

// room returns dst with a place for each row of the batch, and a place for each
// row of the frame.
func (r *Rows) room(dst []blr.Dist) (all, usable []blr.Dist) {
	dst = slices.Grow(dst[:0], r.n+len(r.index))
	if r.index == nil {
		return dst[:r.n], dst[:r.n]
	}
	return fill(dst[:r.n], missing), dst[r.n : r.n+len(r.index)]
}

// predictionWeight is the precision weight with which to predict row i. It is
// infinite, for no noise, if only the mean is wanted or can be had.
func (r *Rows) predictionWeight(i int, target Target) float64 {
	if w := at(r.weight, i, 1); w > 0 && target == Observation {
		return w
	}
	return math.Inf(1)
}

// deliver completes the frame's predictions, and puts each in its row.
func (r *Rows) deliver(all, usable []blr.Dist, target Target) {
	for i, d := range usable {
		d.Loc += at(r.offset, i, 0)
		if target == Observation && !(at(r.weight, i, 1) > 0) {
			d.Scale = math.NaN()
		}
		all[r.place(i)] = d
	}
}

// missing is the prediction for a row that lacks an input.
var missing = blr.Dist{Loc: math.NaN(), Scale: math.NaN(), DF: math.NaN()}

// Encode is [Model.Encode] for [Predicting], whose rows suit [Fit.PredictRows].
func (f *Fit) Encode(dst *Rows, b *Batch) error { return f.model.Encode(dst, b, Predicting) }
