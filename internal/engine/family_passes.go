package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"sync"

	"github.com/blr-go/blr/internal/encode"
	"github.com/blr-go/blr/internal/family"
	"github.com/blr-go/blr/internal/kernel"
)

// mostPasses bounds a fit. Most take under 10, separated rows about 25, and readings that are
// wild by many powers of ten a few for each.
const mostPasses = 500

// A fitting is a generalized learner's place in a fit that reads the rows more than once.
type fitting struct {
	pass   family.Pass // that the learner has come from
	before learner     // of the pass before; nil after the first

	solvedBefore func() (*Solution, error) // saves solving that again; may be nil
}

func (l *generalized) addPass(p *family.Pass) {
	if l.fitting == nil {
		l.fitting = &fitting{pass: *p}
	} else {
		l.fitting.pass.Merge(p)
	}
	l.state, l.started = l.fitting.pass.Result(), true
}

// A guide makes the stand-ins of one group's next pass. It is safe to share. The nil guide makes those of a first pass.
type guide struct {
	now, before func() (*Solution, error)
	next        func() (family.Pass, error)
	share       func(row int, time float64) float64 // what forgetting leaves of a row in the end
}

// guide returns that of the pass after the learner's, or nil if it has had none.
func (l *generalized) guide(s *settings, rows int64, leastTolerance float64) *guide {
	f := l.fitting
	if f == nil {
		return nil
	}
	solver := func(l learner) func() (*Solution, error) {
		return sync.OnceValues(func() (*Solution, error) { return s.solve(l, oneSpare) })
	}
	g := &guide{now: solver(l.learner), before: f.solvedBefore, share: s.shares(l.learner, rows)}
	if f.before == nil {
		g.before = g.now
	} else if g.before == nil {
		g.before = solver(f.before)
	}
	g.next = sync.OnceValues(func() (family.Pass, error) {
		now, err := g.now()
		if err != nil {
			return family.Pass{}, err
		}
		rank := now.Posterior.Rank()
		if now.pooling != nil && len(s.Bars) == 0 {
			rank += now.pooling.blocks.sums.Categories[now.pooling.Blocked].Columns()
		}
		return f.pass.Next(s.Family, rank, now.Posterior.NoiseSD(), max(leastTolerance, s.tolerance())), nil
	})
	return g
}

// tolerance is how far a row's linear predictor may move in a fit's last pass.
func (s *settings) tolerance() float64 {
	switch {
	case len(s.Bars) > 0 || slices.ContainsFunc(s.priors, shrinks):
		return 1e-4 // about as well as a search finds a spread
	case s.Family == family.Binomial || s.Family == family.Poisson:
		return 2e-3 // Newton's method squares the error, in this pass and again in its solve
	}
	return 1e-7
}

// shares returns what gives the share of a row that is left once a learner has had all its rows.
func (s *settings) shares(l learner, rows int64) func(row int, time float64) float64 {
	now, earliest := l.clock(), math.Inf(-1)
	if w, ok := l.(*window); ok && s.Clock {
		earliest = w.rows.time(0)
	}
	return func(row int, time float64) float64 {
		switch f, age := &s.forget, float64(rows-1-int64(row)); {
		case f.rows > 0:
			return discount(age, f.rows)
		case f.span > 0:
			return discount(now-time, f.span)
		case time < earliest, f.window > 0 && !s.Clock && age >= float64(f.window):
			return 0
		}
		return 1
	}
}

// standIn fills in those of a part, which follows so many rows of its group, and returns its share of the pass.
func (g *guide) standIn(p part, earlier int, y, weight []float64) (pass family.Pass, err error) {
	rows := p.rows
	defer rows.Release(rows.Mark())
	var now, before, variance []float64
	if g != nil {
		if pass, err = g.next(); err != nil {
			return pass, err
		}
		solution, _ := g.now() // as next has
		now, variance = solution.centres(p, pass.Last)
		if solution, err = g.before(); err != nil {
			return pass, err
		}
		before, _ = solution.centres(p, false)
	}
	for n := range p.len() {
		i, at := p.from+n, family.Place{Now: encode.At(now, n, 0), Before: encode.At(before, n, 0), Variance: encode.At(variance, n, 0), Share: 1}
		if g != nil && !p.Additive {
			at.Share = g.share(earlier+n, encode.At(rows.Time, i, 0))
		}
		y[i], weight[i] = pass.StandIn(p.Family, family.Row{Y: rows.Y[i], Weight: encode.At(rows.Weight, i, 1), Offset: encode.At(rows.Offset, i, 0)}, at)
	}
	return pass, nil
}

// centres returns, in scratch memory, the centre of the belief about the mean of each of a part's
// rows less its offset, and its variance if that is wanted.
func (s *Solution) centres(p part, wanted bool) (centres, variances []float64) {
	rows := p.rows
	centres = rows.Scratch(p.len())
	if s.pooling == nil && !wanted {
		clear(centres)
		weights := s.Posterior.Mean()
		for _, c := range rows.Columns(p.from, p.to, s.layout.place).X {
			if c.Where == nil && c.Values != nil {
				kernel.Axpy(centres, weights[c.Index], c.Values)
				continue
			}
			for n := range centres {
				if c.Where == nil {
					centres[n] += weights[c.Index]
				} else if j := c.Where[n]; j >= 0 {
					centres[n] += weights[j] * encode.At(c.Values, n, 1)
				}
			}
		}
		return centres, nil
	}
	dists, variances := borrowDists(p.to), rows.Scratch(p.len())
	defer distPool.Put(dists)
	s.predictPlain(*dists, rows, encode.Part{From: p.from, To: p.to}, Mean)
	for n, d := range (*dists)[p.from:p.to] {
		centres[n], variances[n] = d.Loc, d.Scale*d.Scale
	}
	return centres, variances
}

// follow makes l, which has had a pass under a guide, the successor of the learner that gave that guide.
func (l *generalized) follow(earlier *generalized, g *guide, s *settings) error {
	f := l.fitting
	if g != nil {
		f.before, f.solvedBefore, l.sides, l.totals = earlier.learner, g.now, earlier.sides, earlier.totals
	}
	if !f.pass.Done(s.Family) {
		return nil
	} else if l.fitting = nil; !f.pass.Last {
		return nil
	}
	// With each pass, separated rows weigh less by a factor of e, and so do the weights that rest on them.
	now, err := g.now()
	before, failed := g.before()
	if err = cmp.Or(err, failed); err != nil {
		return err
	}
	l.separated = []string{}
	for j, name := range now.Names {
		if now.Posterior.Coef(j).Scale > 1.2*before.Posterior.Coef(j).Scale && name != "" {
			l.separated = append(l.separated, name)
		}
	}
	if len(l.separated) == 0 && now.pooling == nil { // the rows that moved were only far out
		l.separated = nil
	}
	return nil
}

// A pass is what a model needs in order to take rows as one pass of a fit.
type pass struct {
	guides map[encode.Key]*guide // of the groups that need it; nil in the first
	spool  *encode.Spool         // unless nil, it gets the rows
}

// standIn gives rows their stand-ins, and leaves out those of groups that are done. It may run on many at once.
func (p *pass) standIn(s *settings, rows *encode.Rows) (err error) {
	y, weight, passes := rows.Scratch(len(rows.Y)), rows.Scratch(len(rows.Y)), make([]family.Pass, len(rows.Parts))
	for i := 0; i < len(passes) && err == nil; i++ {
		at := &rows.Parts[i]
		if g := p.guides[at.Key]; g != nil || p.guides == nil {
			passes[i], err = g.standIn(part{settings: s, rows: rows, from: at.From, to: at.To}, at.Earlier, y, weight)
		} else {
			clear(y[at.From:at.To])
			clear(weight[at.From:at.To])
			at.To = at.From
		}
	}
	return cmp.Or(err, rows.StandIn(y, weight, passes))
}

// prepare readies rows whose groups are in the scratch, if the model is making a pass.
func (m *Model) prepare(s *settings, rows *encode.Rows) error {
	if m.pass == nil || rows.Passes != nil || len(rows.Y) == 0 {
		return nil
	}
	if m.pass.spool != nil {
		for i, g := range m.scratch.groups {
			if g != nil {
				rows.Parts[i].Earlier = int(g.rows)
			}
		}
		if err := m.pass.spool.Add(rows); err != nil {
			return err
		}
	}
	return m.pass.standIn(s, rows)
}

// Fit runs learn, which commits rows to m. If they are the first of a model with a family, it keeps
// them meanwhile, and goes over them until it has the exact answer. Nobody else may use the model.
func (m *Model) Fit(ctx context.Context, learn func() error) (err error) {
	if learned, _ := m.Rows(); learned > 0 || !m.settings.Load().repeats() || m.pass != nil {
		return learn()
	}
	spool := new(encode.Spool)
	m.pass = &pass{spool: spool}
	defer func() { m.pass, err = nil, errors.Join(err, spool.Close()) }()
	if err := learn(); err != nil {
		return err
	}
	if words := m.settings.Load().Words; len(words) == 1 {
		return fmt.Errorf("%s is %q in every row, so it is not known whether that is no or yes; name both with Options.Outcomes", m.Formula().Response.Label(), words[0])
	}
	if spool.Reversed(m.settings.Load().Words) {
		for _, g := range m.state.groups {
			g.learner = m.settings.Load().newLearner()
		}
	}
	for done := spool.Len() == 0; !done; {
		next := m.Pass()
		if err := next.replay(ctx, spool); err != nil {
			return err
		}
		if done, err = m.Advance(next); err != nil {
			return err
		}
	}
	return nil
}

// repeats reports whether a fit goes over its rows more than once.
func (s *settings) repeats() bool { return s.Family != family.Normal && !s.forget.forecasts() }

// Pass returns a blank model that takes the rows as the next pass of m's fit, or as the first if m
// has had none. Such models merge, so that each may take a share. m must not change meanwhile.
func (m *Model) Pass() *Model {
	next, s := m.Blank(), m.settings.Load()
	if !s.repeats() {
		return next
	}
	next.pass = new(pass)
	for k, g := range m.state.groups {
		if l, ok := g.learner.(*generalized); ok && l.bytes() > 0 {
			if next.pass.guides == nil {
				next.pass.guides = map[encode.Key]*guide{}
			}
			next.pass.guides[k] = l.guide(s, g.rows, 0)
		}
	}
	m.guides = next.pass.guides
	return next
}

// Advance takes a whole pass over the rows that m has had, and reports whether the fit is done.
func (m *Model) Advance(next *Model) (done bool, _ error) {
	s, done := m.settings.Load(), true
	if m.guides == nil {
		m.Pass()
	}
	guides := m.guides
	m.guides = nil
	for _, k := range m.keys() {
		g := m.state.groups[k]
		earlier, ok := g.learner.(*generalized)
		if !ok || g.rows == 0 || earlier.fitting == nil && earlier.bytes() > 0 {
			continue
		}
		theirs := next.state.groups[k]
		if theirs == nil || theirs.rows != g.rows {
			return false, errors.New("the rows have changed since the last pass over them")
		}
		l := theirs.learner.(*generalized)
		if err := l.follow(earlier, guides[k], s); err != nil {
			return false, err
		}
		if g.learner, done = l, done && l.fitting == nil; l.fitting != nil && l.fitting.pass.Number >= mostPasses {
			return false, s.notConverged(k)
		}
		g.solving.Store(nil)
	}
	m.state.measure()
	return done, nil
}

func (s *settings) notConverged(k encode.Key) error {
	where, cause := "", "the predictors may nearly separate the outcomes; give Options.Priors 'normal(0,2.5)', or leave out a term"
	if len(s.By) > 0 {
		where = fmt.Sprintf(" for the group %q", k.Levels(len(s.By)))
	}
	if s.Family == family.Student {
		cause = "most responses may be the same, which leaves no scale to learn; try another family"
	}
	return fmt.Errorf("the fit%s has not converged in %d passes: %s", where, mostPasses, cause)
}

// replay commits a spool's rows in order. Their stand-ins are made on all cores.
func (m *Model) replay(ctx context.Context, spool *encode.Spool) error {
	s := m.settings.Load()
	type slot struct {
		rows  encode.Rows
		err   error
		ready sync.WaitGroup
	}
	slots := make([]slot, min(spool.Len(), 2*runtime.GOMAXPROCS(0)))
	start := func(n int) {
		slot := &slots[n%len(slots)]
		slot.ready.Go(func() {
			if slot.err = spool.Read(&slot.rows, n, s.Encoder); slot.err == nil {
				slot.err = m.pass.standIn(s, &slot.rows)
			}
		})
	}
	for n := range slots {
		start(n)
		defer slots[n].ready.Wait()
	}
	for n := range spool.Len() {
		slot := &slots[n%len(slots)]
		slot.ready.Wait()
		if err := cmp.Or(slot.err, ctx.Err()); err != nil {
			return err
		}
		m.findGroups(&slot.rows) // the rows were admitted in the first pass
		if err := m.take(s, &slot.rows, Observation, nil, false, nil); err != nil {
			return err
		}
		if n+len(slots) < spool.Len() {
			start(n + len(slots))
		}
	}
	return nil
}
