package engine

import (
	"math"
	"slices"
	"sync"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/internal/encode"
	"github.com/blr-go/blr/internal/family"
)

// A Target is what a prediction describes.
type Target uint8

// The targets of a prediction.
const (
	Observation Target = iota // a new response, noise included
	Mean                      // the mean response
)

// cheapBytes is the size up to which a learner is cheap enough to solve after every
// change: a summary of 64 weights, or a window of a few hundred rows.
const cheapBytes = 8 * 65 * 66

// missing is the prediction for a row that lacks an input.
var missing = blr.Dist{Loc: math.NaN(), Scale: math.NaN(), DF: math.NaN()}

// Scorable reports whether a prediction's spread is determined. One of zero is
// not: it means that the rows so far have shown no noise to learn from.
func Scorable(d blr.Dist) bool { return d.Bounded() && d.Scale > 0 }

// Predict returns a prediction for each of rows that were encoded for predicting or
// scoring, from the model as it is now. It reuses the memory of dst. A group that is
// costly to solve and is learning row by row predicts as Step does.
func (m *Model) Predict(dst []blr.Dist, rows *encode.Rows, target Target) ([]blr.Dist, error) {
	return m.predict(dst, rows, target, false)
}

// PredictOnline is Predict for a caller that predicts and learns by turns, a few rows
// at a time. It avoids the solve wherever that changes only the rounding.
func (m *Model) PredictOnline(dst []blr.Dist, rows *encode.Rows, target Target) ([]blr.Dist, error) {
	return m.predict(dst, rows, target, true)
}

func (m *Model) predict(dst []blr.Dist, rows *encode.Rows, target Target, byTurns bool) ([]blr.Dist, error) {
	rows, err := m.Sequel().Fill(rows)
	if err != nil {
		return nil, err
	}
	dst, usable := room(dst, rows)
	solvers := make([]func() (*Solution, error), 0, 1)
	m.mu.RLock()
	s, err := m.settingsFor(rows, encode.Predicting, encode.Scoring)
	if err == nil && target == Mean && s.forget.adapt {
		err = errAdaptiveMean
	}
	for i := 0; i < len(rows.Parts) && err == nil; i++ {
		var solve func() (*Solution, error)
		at := &rows.Parts[i]
		switch g, p := m.state.groups[at.Key], (part{settings: s, rows: rows, from: at.From, to: at.To}); {
		case p.len() == 0:
		case g == nil || g.rows == 0:
			solve = s.prior
		case g.solving.Load() != nil || !m.predictByStep(g, p, target, usable, byTurns):
			solve = g.solver(s)
		}
		solvers = append(solvers, solve)
	}
	m.mu.RUnlock()

	for i := 0; i < len(solvers) && err == nil; i++ {
		var solution *Solution
		if solvers[i] == nil {
			continue
		} else if solution, err = solvers[i](); err == nil {
			err = solution.predict(usable, rows, rows.Parts[i], target)
		}
	}
	if err != nil {
		return nil, err
	}
	s.deliver(dst, usable, rows, target)
	return dst, nil
}

// predictByStep predicts a few rows from a learner's online model, if that is the
// better way. Rows without a response teach it nothing.
func (m *Model) predictByStep(g *group, p part, target Target, usable []blr.Dist, byTurns bool) bool {
	start := byTurns && len(m.state.groups) <= manyGroups && (p.conjugate() || solvedBytes(g.learner) > cheapBytes && g.learner.inBlocks(p.Design) != nil)
	if p.rows.Use != encode.Predicting || p.forget.forecasts() || p.len() > fewRows || !start && solvedBytes(g.learner) <= cheapBytes {
		return false
	}
	m.stepping.Lock()
	defer m.stepping.Unlock()
	return (start || g.learner.stepping()) && g.learner.step(p, target, usable) == nil
}

// solving is one group's solution under way, which all who want it share.
type solving struct {
	settings       *settings
	copied, solved sync.Once
	solution       *Solution
	err            error
}

// solver copies the group's summary, under the caller's lock. It returns what solves
// that copy, which needs no lock.
func (g *group) solver(s *settings) func() (*Solution, error) {
	v := g.solving.Load()
	if v == nil || v.settings != s {
		g.solving.CompareAndSwap(v, &solving{settings: s})
		v = g.solving.Load()
	}
	v.copied.Do(func() { v.solution, v.err = s.layOut(g.learner, oneSpare) })
	return v.solve
}

func (v *solving) solve() (*Solution, error) {
	v.solved.Do(func() {
		if v.err == nil {
			_, v.err = v.solution.solved()
			v.solution.Stats, v.solution.Plain = nil, nil // predicting needs no more than the posterior
		}
	})
	return v.solution, v.err
}

// predict fills in the predictions of one group's rows.
func (s *Solution) predict(usable []blr.Dist, rows *encode.Rows, p encode.Part, target Target) error {
	if s.outlook != nil {
		return s.outlook.predict(s, usable, rows, p, target)
	}
	s.predictOutcomes(usable, rows, p, target)
	return nil
}

// predictOutcomes is predict from the posterior and the family.
func (s *Solution) predictOutcomes(usable []blr.Dist, rows *encode.Rows, p encode.Part, target Target) {
	s.predictPlain(usable, rows, p, s.settings.innerTarget(target))
	for i := p.From; i < p.To && s.Family() != family.Normal; i++ {
		usable[i] = outcome(s.Family(), &s.State, usable[i], rows, i, target)
	}
}

// predictPlain is predict from the posterior alone.
func (s *Solution) predictPlain(usable []blr.Dist, rows *encode.Rows, p encode.Part, target Target) {
	if s.pooling != nil {
		s.predictPooled(usable, rows, p, target)
		return
	}
	defer rows.Release(rows.Mark())
	columns := rows.Columns(p.From, p.To, s.layout.place)
	if target == Mean || columns.Weight != nil {
		columns.Weight = rows.Scratch(p.To - p.From)
		for i := range columns.Weight {
			columns.Weight[i] = predictionWeight(rows, p.From+i, target)
		}
	}
	s.Posterior.PredictColumns(usable[p.From:p.To], columns)
}

// predictionWeight is the precision weight with which to predict usable row i. It is
// infinite, for no noise, if only the mean is wanted or can be had.
func predictionWeight(rows *encode.Rows, i int, target Target) float64 {
	if w := encode.At(rows.Weight, i, 1); w > 0 && target == Observation {
		return w
	}
	return math.Inf(1)
}

// room returns dst with a place for each row of the batch, and a place for each
// usable row.
func room(dst []blr.Dist, rows *encode.Rows) (all, usable []blr.Dist) {
	if rows.InPlace() {
		dst = slices.Grow(dst[:0], rows.Len)[:rows.Len]
		return dst, dst
	}
	dst = slices.Grow(dst[:0], rows.Len+rows.Usable())[:rows.Len]
	for i := range dst {
		dst[i] = missing
	}
	return dst, dst[rows.Len : rows.Len+rows.Usable()]
}

// deliver completes the predictions of the usable rows, and puts each in its place.
func (s *settings) deliver(all, usable []blr.Dist, rows *encode.Rows, target Target) {
	for i, d := range usable {
		if s.Family.Linked() { // which is complete, since the offset goes through the link
			all[rows.Place(i)] = d
			continue
		}
		if d.Loc == 0 && !d.Bounded() { // no weight that was learned or believed has gone into it
			d.Loc, d.Scale = math.NaN(), math.Inf(1)
		}
		d.Loc += encode.At(rows.Offset, i, 0)
		if target == Observation && !(encode.At(rows.Weight, i, 1) > 0) {
			d.Scale = math.NaN()
		}
		all[rows.Place(i)] = d
	}
}
