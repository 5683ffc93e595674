package engine

import (
	"cmp"
	"math"
	"math/bits"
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
	state family.State

	// first has the rows of a Student model while they are too few to judge one another one by one.
	first   []encode.Kept
	started bool

	// separated names the weights that a fit has found unbounded. It holds until more rows come.
	separated []string

	fitting *fitting // nil unless more passes must follow

	// While rows are stepped through, these are what is asked of each, and the clock.
	target Target
	now    float64
}

func (l *generalized) growth(p part, planned *plan) (int64, error) {
	more, err := l.learner.growth(p, planned)
	if l.starting(p.settings) {
		more += int64(min(p.len(), mostFirstRows)) * heldBytes(p.Design.Dense+len(p.Terms), len(p.Terms))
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
		l.addPass(p.pass)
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
	for p.len() > 0 && l.starting(p.settings) {
		one := p.slice(p.from, p.from+1)
		if err, p.from = cmp.Or(err, l.stepOn(one, target, dst)), one.to; one.teaches(one.from) {
			l.first = append(l.first, p.rows.Keep(one.from))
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
	if !k.Linked() {
		observation := predict(row.Weight)
		if rows.Y[i], rows.Weight[i] = l.state.Robust(family.Belief(mean), family.Belief(observation), row); target == Mean {
			return mean
		}
		return outcome(k, &l.state, observation, rows, i, target)
	}
	if !p.Additive {
		l.state.Fade(l.passing(p.forget, encode.At(rows.Time, i, 0)))
	}
	d := outcome(k, &l.state, mean, rows, i, target)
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

// A Student model is on its own once it has so many rows, and so many for each weight.
const (
	leastFirstRows, firstRowsEach = 128, 16
	mostFirstRows                 = 8192
)

func (l *generalized) starting(s *settings) bool { return s.Family == family.Student && !l.started }

// restart fits the first rows anew, all together, each time that they have grown by about a fifth.
// One by one, a wild row among the very first could not be told from the rest.
func (l *generalized) restart(s *settings) error {
	const roughly, mostPasses = 0.01, 200
	n := len(l.first)
	if bits.Len(uint(n))-bits.TrailingZeros(uint(n)) > 3 || n < 4 {
		return nil
	}
	fit, rows := new(generalized), encode.FromKept(s.Design, l.first)
	y, weight, rank := rows.Y, rows.Weight, 0
	for passes := 0; passes == 0 || fit.fitting != nil && passes < mostPasses; passes++ {
		g, next := fit.guide(s, int64(n), roughly), &generalized{learner: s.ownLearner()}
		p := part{settings: s, rows: rows, to: n}
		rows.Y, rows.Weight = y, weight
		rows.Release(encode.Mark{})
		standIns, weights := rows.Scratch(n), rows.Scratch(n)
		pass, err := g.standIn(p, 0, standIns, weights)
		if rows.Y, rows.Weight, p.pass, rank = standIns, weights, &pass, int(pass.Rank); err == nil {
			err = next.learn(p)
		}
		if err == nil {
			err = next.follow(fit, g, s)
		}
		if fit = next; err != nil {
			return err
		}
	}
	if l.learner, l.state = fit.learner, fit.state; n >= min(max(leastFirstRows, firstRowsEach*rank), mostFirstRows) {
		l.first, l.started = nil, true
	}
	return nil
}

func (l *generalized) merge(other learner, s *settings) error {
	o := other.(*generalized)
	if o.fitting != nil {
		l.addPass(&o.fitting.pass)
	} else {
		l.state.Merge(o.state)
	}
	switch {
	case o.bytes() == 0:
	case l.bytes() == 0:
		l.separated = o.separated
	default:
		l.separated = nil
	}
	if l.first, l.started = slices.Concat(l.first, o.first), l.started || o.started || len(l.first)+len(o.first) >= mostFirstRows; l.started {
		l.first = nil
	}
	return l.learner.merge(o.learner, s)
}

func (l *generalized) recast(r *recasting) learner {
	c := &generalized{learner: l.learner.recast(r), state: l.state, first: r.rows(l.first), started: l.started, separated: l.separated}
	if f := l.fitting; f != nil {
		if c.fitting = &(fitting{pass: f.pass}); f.before != nil {
			c.fitting.before = f.before.recast(r)
		}
	}
	return c
}
