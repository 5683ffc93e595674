package formula

import (
	"errors"
	"fmt"
	"sync"

	"github.com/blr-go/blr"
)

const (
	// mostCached bounds the groups that keep a solution, and those that keep a
	// live model.
	mostCached = 1 << 14
	fewGroups  = 256

	// Rows are learned one at a time, and so scored, if a batch has at most
	// mostStepped, and a group's rows × weights² is at most mostSteppedWork.
	mostStepped     = 1000
	mostSteppedWork = 1 << 26

	// Up to this many weights, and rows in a window, a solve is cheap enough
	// to follow every change.
	cheapWidth  = 64
	cheapWindow = 256
)

// A Shared model learns and predicts at the same time, as a service needs. A
// change costs only the groups that it touches: nothing else is copied or solved
// again. Reserve, Release and Commit are for one goroutine at a time; all other
// methods are for any.
type Shared struct {
	reserved reservation
	words    map[string]bool // see [Field.Words]; rows that are read so never change it

	mu     sync.RWMutex // guards the model's groups
	model  *Model
	latest key          // the group that learned last
	lively map[key]bool // the groups that may have a live model

	cache  sync.Mutex // under mu, guards solved and the use of live models
	solved map[key]func() (*Solution, error)
	prior  func() (*Solution, error) // for groups that were never seen
}

// Share takes over a model, which must not be used afterwards.
func Share(m *Model) *Shared {
	s := &Shared{model: m, words: map[string]bool{}, lively: map[key]bool{}, solved: map[key]func() (*Solution, error){}}
	s.prior = sync.OnceValues(func() (*Solution, error) { return m.solve(newGroup(), m.shape.Load(), oneSpare) })
	for s.latest = range m.groups {
		break
	}
	if known := m.shape.Load(); known != nil {
		for _, name := range m.typed {
			s.words[name] = known.kinds[name] == Text && m.heldOnlyWords(name)
		}
	}
	return s
}

func oneSpare(int) int { return 1 }

// Settled reports whether rows have shown what "." stands for, and the kind of
// every column. Until then the model cannot Reserve: teach a Clone, and share that.
func (s *Shared) Settled() bool { return s.model.shape.Load() != nil }

// Blank returns a model that reads rows as this one does, and has learned none.
func (s *Shared) Blank() *Model {
	m := newModel(s.model.spec)
	m.shape.Store(s.model.shape.Load())
	return m
}

// Fields is [Model.Fields], except that it cannot decide what "." stands for.
func (s *Shared) Fields(header []string, use Use) ([]Field, error) {
	if s.model.open {
		return nil, errors.New(`"." stands for no columns until the model has learned a row`)
	}
	if use != Learning {
		return s.model.Fields(header, use)
	}
	fields, err := s.model.Fields(header, Streaming) // the same columns, found without a look at every group
	for i, f := range fields {
		fields[i].Words = f.Kind == Text && s.words[f.Name]
	}
	return fields, err
}

// Encode is [Model.Encode].
func (s *Shared) Encode(dst *Rows, b *Batch, use Use) error { return s.model.Encode(dst, b, use) }

// Clone returns a copy of the whole model.
func (s *Shared) Clone() *Model {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.model.Clone()
}

// Rows is [Model.Rows].
func (s *Shared) Rows() (learned, skipped int64) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.model.Rows()
}

// Group returns a copy of the model with only one of its groups.
func (s *Shared) Group(levels ...string) (*Model, error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	g, by := s.model.groups[keyOf(levels)], s.model.options.By
	switch {
	case len(by) == 0 && len(levels) > 0:
		return nil, errors.New("the model has no groups")
	case len(levels) != len(by):
		return nil, fmt.Errorf("a group is named by one level for each of %q, and not by %q", by, levels)
	case g == nil:
		return nil, fmt.Errorf("the model has no group %q of %q", levels, by)
	}
	m := s.Blank()
	m.groups[keyOf(levels)] = g.clone()
	return m, m.measure()
}

// Latest returns the group that learned last, or else any, and how many groups
// there are.
func (s *Shared) Latest() (levels []string, groups int) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.latest.levels(len(s.model.options.By)), len(s.model.groups)
}

// Small reports whether the whole model is quick to copy and solve: it has no
// groups, and few weights.
func (s *Shared) Small() bool {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return len(s.model.options.By) == 0 && s.Settled() && s.model.groups[""].width(s.model.shape.Load()) <= cheapWidth
}

func (g *group) cheap(s *shape) bool { return g.width(s) <= cheapWidth && len(g.window) <= cheapWindow }

// width is about the number of a group's weights.
func (g *group) width(s *shape) int {
	switch {
	case g.tally != nil:
		return g.tally.width
	case g.live != nil:
		return len(g.live.row.X)
	}
	return s.dense
}

// Commit learns batches that Reserve has accepted, all at one moment, and ends
// every reservation. It judges them no further, so that rows which were accepted
// once can always be replayed. Unless the record is nil, it first predicts each
// row of a small batch, and adds that to the record.
func (s *Shared) Commit(record *Record, batches ...*Rows) error {
	s.Release()
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, rows := range batches {
		s.model.ungrouped += int64(rows.ungrouped)
		for _, r := range rows.runs {
			if err := s.commitRun(rows, r, record); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *Shared) commitRun(rows *Rows, r run, record *Record) error {
	m := s.model
	if m.groups[r.key] == nil {
		m.groups[r.key] = newGroup()
	}
	g := m.groups[r.key]
	if s.latest, g.skipped = r.key, g.skipped+int64(r.skipped); r.from == r.to {
		return nil
	}
	delete(s.solved, r.key)
	m.bytes -= g.bytes()
	w := walk{model: m, group: g, shape: rows.shape, rows: rows, target: Observation, summarised: r.from}
	if width := g.width(w.shape); record == nil || rows.n > mostStepped || (r.to-r.from)*width*width > mostSteppedWork {
		g.live = nil
	} else {
		s.step(&w, r, record)
	}
	err := w.summarise(r.to)
	m.bytes += g.bytes()
	return err
}

// step takes a group's live model through a run. If that fails the rows are
// learned all the same, and the next solve reports the cause.
func (s *Shared) step(w *walk, r run, record *Record) {
	g := w.group
	if g.live != nil {
		g.live.read(&w.rows.frame)
	}
	for i := r.from; i < r.to; i++ {
		d, err := w.step(i)
		if err != nil {
			g.live = nil
			return
		}
		record.Add(d, w.rows.y[i])
	}
	// A small live model is quick to make, and grows to many times the size of its summary.
	if g.live == nil || len(s.model.groups) > fewGroups && len(g.live.row.X) <= smallWidth && len(g.window) == 0 {
		g.live = nil
		return
	}
	if g.live.letGo(); !s.lively[r.key] {
		if k, evicted := makeRoom(s.lively); evicted {
			s.model.groups[k].live = nil
		}
		s.lively[r.key] = true
	}
}

// letGo keeps a group that rests from holding its last batch in memory.
func (l *live) letGo() {
	l.frame = nil
	clear(l.plain)
}

// makeRoom removes any one entry from a cache that is full.
func makeRoom[V any](cache map[key]V) (k key, evicted bool) {
	if len(cache) >= mostCached {
		for k = range cache {
			delete(cache, k)
			return k, true
		}
	}
	return k, false
}

// PredictRows is [Fit.PredictRows], from the model as it is now. A group that
// is costly to solve and is learning row by row predicts as [Model.Step] does.
func (s *Shared) PredictRows(dst []blr.Dist, rows *Rows, target Target) ([]blr.Dist, error) {
	if !s.Settled() {
		return s.Blank().Fit().PredictRows(dst, rows, target)
	}
	dst, usable := rows.room(dst)
	solvers := make([]func() (*Solution, error), 0, 1)
	s.mu.RLock()
	s.cache.Lock()
	for _, r := range rows.runs {
		solvers = append(solvers, s.solver(usable, rows, r, target))
	}
	s.cache.Unlock()
	s.mu.RUnlock()

	for i, solve := range solvers {
		if solve == nil {
			continue
		}
		solution, err := solve()
		if err != nil {
			return nil, err
		}
		solution.predict(usable, rows, rows.runs[i], target)
	}
	rows.deliver(dst, usable, target)
	return dst, nil
}

// solver returns what solves a run's group as it is now, and needs no lock. It
// returns nil if the run is already predicted.
func (s *Shared) solver(usable []blr.Dist, rows *Rows, r run, target Target) func() (*Solution, error) {
	g := s.model.groups[r.key]
	switch {
	case r.from == r.to:
		return nil
	case g == nil:
		return s.prior
	case s.solved[r.key] != nil:
		return s.solved[r.key]
	case g.live != nil && !g.cheap(rows.shape) && r.to-r.from <= cheapWidth && g.live.predict(usable, rows, r, target):
		return nil
	}
	solution, err := s.model.layOut(g, rows.shape, oneSpare)
	makeRoom(s.solved)
	s.solved[r.key] = sync.OnceValues(func() (*Solution, error) {
		if err == nil {
			solution.Posterior, err = solution.Stats.Posterior(solution.Prior)
		}
		return solution, err
	})
	return s.solved[r.key]
}

// predict reports false if the view has no room for some row's new cell.
func (l *live) predict(usable []blr.Dist, rows *Rows, r run, target Target) bool {
	f := rows.frame
	f.y = make([]float64, r.to) // rows for predicting have none, and load reads it
	l.read(&f)
	defer l.letGo()
	for i := r.from; i < r.to; i++ {
		if !l.load(i) {
			return false
		}
		usable[i] = l.PredictWeighted(l.row.X, rows.predictionWeight(i, target))
	}
	return true
}
