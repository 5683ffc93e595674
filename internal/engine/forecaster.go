package engine

import (
	"cmp"
	"errors"
	"sync"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/internal/encode"
	"github.com/blr-go/blr/internal/family"
	"github.com/blr-go/blr/internal/forecast"
)

// A forecaster is a learner that also learns from the errors of its own predictions. It
// wraps the group's own learner, and keeps the record that calibrates the intervals. Under
// Options.Adapt it blends in quicker memories, and under Options.Horizon it holds each row
// back for that long.
type forecaster struct {
	learner
	record  forecast.Record
	adapter *adapter // nil unless the model adapts
	queue   queue    // empty unless it has a horizon
}

// An adapter is what a forecaster needs beside its own learner in order to adapt.
type adapter struct {
	helpers [helpers]learner // the quick memories, and then the regression of the noise
	blend   forecast.Blend
}

const (
	helpers     = forecast.Memories
	noiseHelper = helpers - 1
)

// helperSettings returns those of each of an adapter's helpers. Their priors are flat and
// their noise is 1, which needs no refitting and makes a scale tell a row's leverage.
func (s *settings) helperSettings() (list [helpers]*settings) {
	for k := range list {
		halfLife := forecast.NoiseHalfLife
		if k != noiseHelper {
			halfLife = forecast.QuickHalfLives[k]
		}
		plain := &settings{Encoder: s.Encoder, options: Options{NoiseSD: 1}, forget: forgetting{rows: halfLife}, priors: make([]blr.WeightPrior, len(s.priors))}
		list[k] = plain.with(s.Design)
	}
	return list
}

// forecasting wraps a learner in a forecaster, unless it is one or the settings need none.
func (s *settings) forecasting(l learner) learner {
	if _, done := l.(*forecaster); done || !s.calibrates() && !s.forget.forecasts() {
		return l
	}
	f := &forecaster{learner: l}
	if s.forget.adapt {
		f.adapter = new(adapter)
		for k, helper := range s.helpers {
			f.adapter.helpers[k] = helper.newLearner()
		}
	}
	return f
}

// overrules reports whether a learner has a record that its intervals follow.
func overrules(l learner) bool {
	f, ok := l.(*forecaster)
	return ok && f.record.Overrules()
}

// calibrates reports whether intervals may follow the record. A known noise states the model,
// and a yes or a no has no error to measure.
func (s *settings) calibrates() bool {
	return s.forget.adapt || !s.options.Textbook && s.options.NoiseSD == 0 && s.Family != family.Binomial
}

// members lists the learners that take the rows, the group's own first.
func (f *forecaster) members() []learner {
	if f.adapter == nil {
		return []learner{f.learner}
	}
	return append([]learner{f.learner}, f.adapter.helpers[:]...)
}

func (f *forecaster) growth(p part, planned *plan) (int64, error) {
	var held int64
	if horizon := p.forget.horizon; p.forget.horizonByClock {
		held = int64(p.len())
	} else if before := max(len(f.queue.held), planned.held); horizon > 0 {
		planned.held = min(before+p.len(), int(horizon))
		held = int64(planned.held - before)
	}
	if held > 0 {
		values, keys, _ := p.rows.KeptSize()
		held *= heldBytes(values, keys)
	}
	if p.forget.forecasts() && p.awaits() {
		held += awaitedBytes * int64(p.len()-countTaught(p.rows, &encode.Part{From: p.from, To: p.to}))
	}
	if len(f.queue.held) > 0 && p.Design.HasCategories && planned.columns == nil {
		// Held rows will need their columns too, and must not find the model full.
		if planned.combinations == nil {
			planned.combinations = map[encode.Combination]bool{}
		}
		if _, err := f.learner.growth(f.queue.backlog(p.settings, len(f.queue.held)), planned); err != nil {
			return 0, err
		}
	}
	more, err := f.learner.growth(p, planned)
	return more*int64(len(f.members())) + held, err
}

func (f *forecaster) bytes() (sum int64) {
	if f.adapter == nil {
		return f.learner.bytes() + f.queue.bytes()
	}
	for _, l := range f.members() {
		sum += l.bytes()
	}
	return sum + f.queue.bytes()
}

func (f *forecaster) learn(p part) error {
	if !p.forget.forecasts() {
		return f.learner.learn(p)
	}
	p.together = nil
	return f.forecast(p, Observation, nil)
}

func (f *forecaster) step(p part, target Target, dst []blr.Dist) error {
	if p.forget.forecasts() {
		return f.forecast(p, target, dst)
	}
	err := f.learner.step(p, target, dst)
	if target == Mean || !p.calibrates() {
		return err
	}
	for i := p.from; i < p.to; i++ {
		own := forecast.Belief(dst[i])
		if dst[i] = blr.Dist(p.Family.Calibrate(&f.record, own)); p.scored && p.rows.Teaches(i) {
			p.Family.Observe(&f.record, own, f.record.Level(), p.rows.Y[i])
		}
	}
	return err
}

// forecast is step for a model that adapts or has a horizon. It goes over the rows once for
// each stage, since no stage depends on a later one. dst may be nil.
func (f *forecaster) forecast(p part, target Target, dst []blr.Dist) error {
	t := f.queue.plan(p, target)
	defer f.queue.keep(t)
	if dst == nil {
		dst = t.unwanted
	}
	err := t.step(f.learner, p.settings, target, dst)
	if f.adapter != nil {
		err = cmp.Or(err, f.adapter.adapt(t, dst))
	}
	if target == Observation && p.calibrates() {
		t.inTurn(func(i int, n *note) {
			own := forecast.Belief(dst[i])
			n.remember(own, f.record.Level())
			dst[i] = blr.Dist(f.record.Calibrate(own))
		}, func(n *note) { p.Family.Observe(&f.record, n.belief(), n.Level, n.Y) })
	}
	if p.forget.horizonByClock {
		t.blankLate(dst)
	}
	t.repeatForecasts(dst)
	return err
}

// adapt turns the predictions of the group's own learner into the blend's.
func (a *adapter) adapt(t *timetable, dst []blr.Dist) (err error) {
	err = a.stepQuick(t)
	t.inTurn(func(i int, n *note) {
		a.blend.Guess(&n.Guess, beliefsAt(i, dst, &t.dists), rowWeight(t.rows, i))
	}, func(n *note) { n.noisiness = a.blend.Observe(&n.Guess, n.Y) })

	foretold := t.dists[noiseHelper]
	err = cmp.Or(err, t.stepNoise(a.helpers[noiseHelper], foretold))
	t.inTurn(func(i int, n *note) {
		n.Foretold = forecast.Foretold(forecast.Belief(foretold[i]))
		dst[i] = blr.Dist(a.blend.Widen(forecast.Belief(dst[i]), &n.Guess, n.Foretold))
	}, func(n *note) { a.blend.ObserveNoise(n.Foretold, n.noisiness) })
	return err
}

// stepQuick steps the quick memories. They share nothing, so with enough rows each takes a core.
func (a *adapter) stepQuick(t *timetable) error {
	const fewRows = 256 // would not repay a goroutine
	var failed [noiseHelper]error
	var others sync.WaitGroup
	for k := noiseHelper - 1; k >= 0; k-- {
		if k == 0 || t.len() < fewRows || t.forget.horizon > 0 {
			failed[k] = t.step(a.helpers[k], t.helpers[k], Observation, t.dists[k])
			continue
		}
		p := t.part
		p.rows, p.settings = p.rows.View(), t.helpers[k]
		others.Go(func() { failed[k] = a.helpers[k].step(p, Observation, t.dists[k]) })
	}
	others.Wait()
	return cmp.Or(failed[:]...)
}

func beliefsAt(i int, own []blr.Dist, helped *[helpers][]blr.Dist) *[forecast.Memories]forecast.Belief {
	beliefs := [forecast.Memories]forecast.Belief{forecast.Belief(own[i])}
	for k := range noiseHelper {
		beliefs[1+k] = forecast.Belief(helped[k][i])
	}
	return &beliefs
}

// rowWeight is a row's precision weight, or 1 if it has none.
func rowWeight(rows *encode.Rows, i int) float64 {
	if w := encode.At(rows.Weight, i, 1); w > 0 {
		return w
	}
	return 1
}

func (f *forecaster) rest() {
	for _, l := range f.members() {
		l.rest()
	}
}

func (f *forecaster) merge(other learner, s *settings) error {
	if s.forget.forecasts() {
		return errors.New("models that adapt or have a horizon cannot merge, since each has learned from its own errors in the order of its rows")
	}
	theirs := other.(*forecaster)
	if theirs.record.Overrules() && !f.record.Overrules() || f.record.Bet.Rows == 0 {
		f.record = theirs.record
	}
	return f.learner.merge(theirs.learner, s)
}

// mergeLearners merges two learners, of which only one may have kept a record.
func mergeLearners(ours, theirs learner, s *settings) (learner, error) {
	_, oursKept := ours.(*forecaster)
	if _, theirsKept := theirs.(*forecaster); oursKept && !theirsKept {
		theirs = &forecaster{learner: theirs}
	} else if theirsKept && !oursKept {
		ours = &forecaster{learner: ours}
	}
	return ours, ours.merge(theirs, s)
}

func (f *forecaster) recast(r *recasting) learner {
	c := &forecaster{learner: f.learner.recast(r), record: f.record.Clone(), queue: f.queue.recast(r)}
	if f.adapter != nil {
		c.adapter = &adapter{blend: f.adapter.blend}
		for k, l := range f.adapter.helpers {
			c.adapter.helpers[k] = l.recast(r)
		}
	}
	if r != nil && r.partial { // a sub-model would have made other errors
		if c.record = (forecast.Record{}); c.adapter != nil {
			c.adapter.blend = forecast.Blend{}
		}
	}
	return c
}
