package engine

import (
	"cmp"
	"math"
	"slices"
	"sync"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/internal/encode"
	"github.com/blr-go/blr/internal/family"
)

// A generalized learner is that of a family other than the normal. It wraps the group's own
// learner, and hands it a stand-in for each row.
type generalized struct {
	learner
	state  family.State
	totals totals

	// first has the rows themselves while they are too few to judge one another one by one. They are
	// fitted anew when they are due many. A window is never past its start.
	first   []encode.Kept
	due     int
	started bool

	// separated names the weights that a fit has found unbounded. It holds until more rows come.
	separated []string
	sides     sides

	fitting *fitting // nil unless more passes must follow

	// While rows are stepped through, these are what is asked of each, and the clock.
	target Target
	now    float64
}

func (l *generalized) growth(p part, planned *plan) (int64, error) {
	more, err := l.learner.growth(p, planned)
	if l.starting(p.settings) {
		more += int64(min(p.len(), max(family.MostFirstRows, p.forget.window))) * heldBytes(p.Design.Dense+len(p.Terms), len(p.Terms))
	}
	return more, err
}

func (l *generalized) bytes() int64 {
	if len(l.first) == 0 {
		return l.learner.bytes()
	}
	return l.learner.bytes() + int64(len(l.first))*heldBytes(len(l.first[0].Values), len(l.first[0].Keys))
}

func (l *generalized) learn(p part) error {
	if p.pass != nil {
		if l.addPass(p.pass); p.pass.Number == 0 && p.Family.Linked() && p.rows.Replaced != nil {
			if l.sides.watch(p, p.rows.Replaced); p.keepsTotals() { // later passes take both over
				l.totals.add(p, p.rows.Given)
			}
		}
		return l.learner.learn(p)
	}
	unwanted := borrowDists(p.to)
	defer distPool.Put(unwanted)
	return l.step(p, Mean, *unwanted)
}

var distPool = sync.Pool{New: func() any { return new([]blr.Dist) }}

func borrowDists(n int) *[]blr.Dist {
	dists := distPool.Get().(*[]blr.Dist)
	*dists = slices.Grow((*dists)[:0], n)[:n]
	return dists
}

func (l *generalized) step(p part, target Target, dst []blr.Dist) (err error) {
	if p.keepsTotals() {
		l.totals.add(p, p.rows.Weight)
	}
	for p.len() > 0 && l.starting(p.settings) {
		some := p.slice(p.from, p.from+min(p.len(), max(1, l.due-len(l.first))))
		err = cmp.Or(err, l.stepOn(some, target, dst))
		for ; p.from < some.to; p.from++ {
			if p.teaches(p.from) {
				row := p.rows.Keep(p.from)
				if p.Family.Linked() {
					row.Offset = encode.At(p.rows.Offset, p.from, 0)
				}
				l.first = append(l.first, row)
			}
		}
		if len(l.first) >= max(l.due, family.NextFit(0)) {
			err = cmp.Or(err, l.restart(p.settings))
		}
	}
	return cmp.Or(err, l.stepOn(p, target, dst))
}

// stepOn has the inner learner step through a copy of the responses and weights, in which it asks
// for each row's stand-in once it has predicted the row.
func (l *generalized) stepOn(p part, target Target, dst []blr.Dist) error {
	rows := p.rows
	defer rows.Release(rows.Mark())
	y, weight := rows.Y, rows.Weight
	if p.Family.Linked() && y != nil && p.len() > 0 {
		l.sides.watch(p, y)
	}
	l.target, l.now, p.standIns, p.together = target, l.clock(), l, nil
	rows.Replaced, rows.Y, rows.Weight = y, rows.Scratch(rows.Usable()), rows.Scratch(rows.Usable())
	for i := p.from; i < p.to; i++ {
		rows.Y[i], rows.Weight[i] = encode.At(y, i, math.NaN()), encode.At(weight, i, 1)
	}
	err := l.learner.step(p, p.innerTarget(target), dst)
	rows.Replaced, rows.Y, rows.Weight = nil, y, weight
	for i := p.from; i < p.to; i++ {
		if p.teaches(i) {
			l.separated = nil
		} else {
			dst[i] = outcome(p.Family, &l.state, dst[i], rows, i, target)
		}
	}
	return err
}

// innerTarget is what to ask of the stand-ins' model for a target.
func (s *settings) innerTarget(target Target) Target {
	if s.Family.Linked() {
		return Mean
	}
	return target
}

// outcome turns the prediction of usable row i's stand-in into that of the row.
func outcome(k family.Kind, state *family.State, d blr.Dist, rows *encode.Rows, i int, target Target) blr.Dist {
	if !k.Linked() {
		if target == Observation {
			d.DF = min(d.DF, family.DF)
		}
		return d
	} else if math.IsNaN(d.DF) {
		return d
	}
	row := family.Row{Weight: rowWeight(rows, i), Offset: encode.At(rows.Offset, i, 0)}
	return blr.Dist(state.Predict(k, family.Belief(d), row, target == Mean))
}

// standIn replaces the response and the weight of row i, which is about to be learned, and returns
// its prediction. predict gives the belief about it for a precision weight.
func (l *generalized) standIn(p *part, i int, predict func(weight float64) blr.Dist) blr.Dist {
	k, rows, target, mean := p.Family, p.rows, l.target, predict(math.Inf(1))
	row := family.Row{Y: rows.Y[i], Weight: rows.Weight[i], Offset: encode.At(rows.Offset, i, 0)}
	earlier := l.state
	if !p.Additive {
		l.state.Fade(l.passing(p.forget, encode.At(rows.Time, i, 0)))
	}
	if !k.Linked() {
		observation := predict(row.Weight)
		if rows.Y[i], rows.Weight[i] = l.state.Robust(family.Belief(mean), family.Belief(observation), row); target == Mean {
			return mean
		}
		return outcome(k, &l.state, observation, rows, i, target)
	}
	d := outcome(k, &earlier, mean, rows, i, target)
	rows.Y[i], rows.Weight[i] = l.state.StandIn(k, family.Belief(mean), row)
	return d
}

// standInBlindly gives row i its stand-in, if it needs one, where no model can predict it.
func (p *part) standInBlindly(i int) {
	if p.standIns != nil && p.teaches(i) {
		p.standIns.standIn(p, i, func(float64) blr.Dist { return missing })
	}
}

// passing returns what is left of earlier rows once one of time t has come. For the state, a
// window is as a fading with the same mean age.
func (l *generalized) passing(f forgetting, t float64) float64 {
	passed, halfLife := 1.0, f.rows+float64(f.window)*math.Ln2/2
	if f.hasSpan() {
		passed, halfLife, l.now = max(0, t-l.now), f.span+f.windowSpan*math.Ln2/2, max(l.now, t)
	}
	if halfLife == 0 {
		return 1
	}
	return discount(passed, halfLife)
}

func (l *generalized) merge(other learner, s *settings) error {
	o := other.(*generalized)
	if o.fitting != nil {
		l.addPass(&o.fitting.pass)
	} else {
		l.state.Merge(o.state)
	}
	switch l.sides.merge(&o.sides); {
	case o.bytes() == 0:
	case l.bytes() == 0:
		l.separated = o.separated
	default:
		l.separated = nil
	}
	if l.first, l.started = slices.Concat(l.first, o.first), l.started || o.started || len(l.first)+len(o.first) >= family.MostFirstRows; l.started && !s.forget.byWindow() {
		l.first = nil
	}
	l.totals.merge(&o.totals, s)
	return l.learner.merge(o.learner, s)
}

func (l *generalized) recast(r *recasting) learner {
	c := &generalized{learner: l.learner.recast(r), state: l.state, totals: l.totals.recast(r), first: r.rows(l.first), due: l.due, started: l.started, separated: l.separated, sides: l.sides.recast(r)}
	if f := l.fitting; f != nil {
		if c.fitting = &(fitting{pass: f.pass}); f.before != nil {
			c.fitting.before = f.before.recast(r)
		}
	}
	return c
}
