package engine

import (
	"cmp"
	"math"
	"runtime"
	"slices"
	"sync"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/internal/encode"
)

const (
	// Up to fewRows go through an online model, if there is one, sooner than lose it.
	fewRows = 64

	// An online model of a small summary is quick to make and many times its size,
	// so past manyGroups none is kept.
	manyGroups = 4096
	smallBytes = 8 * 17 * 18 // the summary of 16 weights

	// Apply steps through a batch of up to mostScored rows, and a group's part of it
	// if rows × bytes is at most mostScoredWork, which is some tens of milliseconds.
	mostScored     = 1000
	mostScoredWork = 1 << 29
)

// scratch is memory that the writer reuses.
type scratch struct {
	groups   []*group // of the parts of the rows in hand
	plan     plan
	together []blr.Run
	dists    []blr.Dist
}

// Commit learns rows that were encoded for learning, and counts the bad among those
// skipped. After an error nothing is learned.
func (m *Model) Commit(rows *encode.Rows) error {
	m.writer.Lock()
	defer m.writer.Unlock()
	return m.admitAndTake(rows, encode.Learning, func(s *settings, rows *encode.Rows) error {
		return m.take(s, rows, Observation, m.spareDists(rows, fewRows), false, func(g *group, _ part) bool { return g.learner.stepping() })
	})
}

// Step takes rows that were encoded for streaming one at a time: it predicts each
// from all that came before, and then learns it. It reuses the memory of dst.
func (m *Model) Step(dst []blr.Dist, rows *encode.Rows, target Target) ([]blr.Dist, error) {
	m.writer.Lock()
	defer m.writer.Unlock()
	if target == Mean && m.settings.Load().forget.adapt {
		return nil, errAdaptiveMean
	}
	err := m.admitAndTake(rows, encode.Streaming, func(s *settings, rows *encode.Rows) error {
		var usable []blr.Dist
		dst, usable = room(dst, rows)
		defer s.deliver(dst, usable, rows, target)
		return m.take(s, rows, target, usable, true, func(*group, part) bool { return true })
	})
	if err != nil {
		return nil, err
	}
	return dst, nil
}

// Apply learns, all at one moment, batches that Reserve has admitted now or in an
// earlier run, and ends every reservation. It judges them no further, so that stored
// rows can always be replayed. Unless observe is nil, it gets each row of a small
// batch with the prediction made just before.
func (m *Model) Apply(observe func(d blr.Dist, y float64), batches ...*encode.Rows) error {
	return m.apply(observe, nil, batches)
}

// apply predicts every row if it is to append their surprises.
func (m *Model) apply(observe func(d blr.Dist, y float64), surprises *[]float64, batches []*encode.Rows) error {
	most, mostWork := mostScored, int64(mostScoredWork)
	if surprises != nil {
		most, mostWork = math.MaxInt, math.MaxInt64
	}
	m.writer.Lock()
	defer m.writer.Unlock()
	m.mu.Lock()
	defer m.mu.Unlock()
	m.reserved = reservation{}
	for _, rows := range batches {
		var r reservation
		rows, err := m.withLags(rows, encode.Learning, &r, false)
		if err != nil {
			return err
		}
		s, err := m.settingsFor(rows, encode.Learning)
		if err != nil {
			return err
		}
		m.keepLags(&r)
		if rows, m.state.ledger, err = rows.Unseen(m.state.ledger); err != nil {
			return err
		}
		m.findGroups(rows)
		dists := m.spareDists(rows, most)
		// Only a step can fail now. Its rows are learned, and the next solve names the cause.
		_ = m.take(s, rows, Observation, dists, true, func(g *group, p part) bool { return int64(p.len())*rowWork(g.learner, s.Design) <= mostWork })
		if surprises != nil {
			*surprises = appendSurprises(*surprises, rows, dists)
		}
		for i := 0; observe != nil && i < len(dists); i++ {
			observe(dists[i], rows.Y[i])
		}
	}
	return nil
}

// spareDists returns a missing prediction for each usable row, or nil if the batch has
// more than most.
func (m *Model) spareDists(rows *encode.Rows, most int) []blr.Dist {
	if rows.Len > most {
		return nil
	}
	m.scratch.dists = m.scratch.dists[:0]
	for range rows.Usable() {
		m.scratch.dists = append(m.scratch.dists, missing)
	}
	return m.scratch.dists
}

// settingsFor returns the settings that the model has once it has taken the rows.
func (m *Model) settingsFor(rows *encode.Rows, uses ...encode.Use) (*settings, error) {
	s := m.settings.Load()
	if err := s.Accepts(rows, uses...); err != nil {
		return nil, err
	}
	if s.Design == nil && rows.Design != nil {
		return s.with(rows.Design), nil
	}
	return s, nil
}

func (m *Model) admitAndTake(rows *encode.Rows, use encode.Use, take func(*settings, *encode.Rows) error) error {
	var r reservation
	rows, err := m.withLags(rows, use, &r, true)
	if err != nil {
		return err
	}
	s, err := m.settingsFor(rows, use)
	if err != nil {
		return err
	}
	if rows, err = m.admit(s, rows, &r); err != nil {
		return err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.keepLags(&r); s.ID != "" {
		m.state.ledger = r.ledger
	}
	return take(s, rows)
}

// take is the one way by which rows reach the learners. Their groups are in the
// scratch. If dst is not nil, the parts for which steps is true are predicted into it,
// and if scored go on their groups' records. The caller holds both locks.
func (m *Model) take(s *settings, rows *encode.Rows, target Target, dst []blr.Dist, scored bool, steps func(*group, part) bool) (err error) {
	if err := m.prepare(s, rows); err != nil {
		return err
	}
	learned := &m.state
	if learned.ungrouped += int64(rows.Ungrouped); s != m.settings.Load() {
		m.settings.Store(s)
	}
	if !rows.Reading.IsZero() {
		learned.reading = rows.Reading.Over(learned.reading)
	}
	for column, spelt := range rows.Spellings {
		learned.noteSpelling(column, spelt)
	}
	var together *[]blr.Run
	if m.scratch.together = m.scratch.together[:0]; len(rows.Parts) > 1 && s.Design != nil && !s.Design.HasCategories {
		together = &m.scratch.together
	}
	crowded := s.crowded(m.groupsWith(m.scratch.groups))
	for i, g := range m.scratch.groups {
		at := &rows.Parts[i]
		if g == nil {
			g = &group{learner: s.newLearner()}
			learned.groups[at.Key], learned.bytes = g, learned.bytes+keyBytes(at.Key)
		}
		taught := countTaught(rows, at)
		g.rows, g.skipped, learned.latest = g.rows+int64(taught), g.skipped+int64(at.Skipped+at.To-at.From-taught), at.Key
		if at.From == at.To {
			continue
		}
		if g.solving.Load() != nil {
			g.solving.Store(nil)
		}
		p, before := part{settings: s, rows: rows, from: at.From, to: at.To, crowded: crowded}, g.learner.bytes()
		if rows.Passes != nil {
			p.pass = &rows.Passes[i]
		}
		if dst != nil && p.pass == nil && steps(g, p) {
			if p.scored = scored; scored {
				g.learner = s.forecasting(g.learner)
			}
			err = cmp.Or(err, g.learner.step(p, target, dst))
		} else {
			p.together = together
			err = cmp.Or(err, g.learner.learn(p))
		}
		after := g.learner.bytes()
		if len(learned.groups) > manyGroups && after-g.learner.folded().size() <= smallBytes {
			g.learner.rest()
		}
		learned.bytes += after - before
		learned.overruled = learned.overruled || overrules(g.learner)
	}
	if len(m.scratch.together) > 0 {
		err = cmp.Or(err, addTogether(rows.DenseColumns(), m.scratch.together))
	}
	return err
}

// countTaught counts the rows of a part that are learned, and not only predicted.
func countTaught(rows *encode.Rows, p *encode.Part) int {
	n := p.To - p.From
	for i := p.From; i < p.To && rows.Use == encode.Streaming; i++ {
		if math.IsNaN(rows.Y[i]) {
			n--
		}
	}
	return n
}

// addTogether is [blr.AddRuns] for the rows of distinct groups. With many thousands
// that is most of the work on a batch, so it is shared among the cores.
func addTogether(columns blr.Columns, runs []blr.Run) error {
	const leastShare = 4096 // groups: about a millisecond, which repays a goroutine
	cores := max(1, min(runtime.GOMAXPROCS(0), len(runs)/leastShare))
	shares := slices.Collect(slices.Chunk(runs, (len(runs)+cores-1)/cores))
	var others sync.WaitGroup
	defer others.Wait()
	for _, share := range shares[1:] {
		others.Go(func() { _ = blr.AddRuns(columns, share) }) // each judges the whole batch, and so alike
	}
	return blr.AddRuns(columns, shares[0])
}
