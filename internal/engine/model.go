// Package engine is the named model at work. It keeps a learner for each group,
// checks rows against the limits and the clock, and solves, merges and saves what
// was learned. Package formula is its public face.
package engine

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/blr-go/blr/internal/columnar"
	"github.com/blr-go/blr/internal/encode"
	"github.com/blr-go/blr/internal/ledger"
	"github.com/blr-go/blr/internal/terms"
)

// A Model is a formula and what it has learned. It is safe for concurrent use.
//
// It has no exported or embedded field, so that formula.Model can be the same
// struct with other methods.
type Model struct {
	settings atomic.Pointer[settings]

	// One change is made at a time, under writer, which is enough for it to read
	// the state. It takes mu only while it writes, so predictions go on meanwhile.
	writer      sync.Mutex
	reserved    reservation
	growthCheck func(moreBytes int64) error
	scratch     scratch
	pass        *pass                 // nil unless it takes rows as one pass of a fit
	guides      map[encode.Key]*guide // of the last pass that it gave

	mu    sync.RWMutex
	state state

	stepping sync.Mutex // lets a reader of the state use a learner's online model
}

// state is all that a model has learned.
type state struct {
	groups    map[encode.Key]*group
	latest    encode.Key // the group that took rows last
	ungrouped int64      // rows skipped for lack of a group
	bytes     int64      // of all learners, and the history
	overruled bool       // some group's record has overruled its model
	reading   columnar.Reading
	ledger    ledger.Ledger
	history   encode.History                // of a formula with lags
	spellings map[string]columnar.Spellings // of the levels, by column
}

// A group is what a model has learned for one key.
type group struct {
	rows, skipped int64
	learner       learner
	decider       *decider                // nil unless a single row has been found to decide the fit
	solving       atomic.Pointer[solving] // nil until a prediction asks, and after each change
}

// recast returns a copy of the group, in another design unless r is nil.
func (g *group) recast(r *recasting) *group {
	c := &group{rows: g.rows, skipped: g.skipped, learner: g.learner.recast(r)}
	if r == nil || !r.partial {
		c.decider = g.decider
	}
	return c
}

// New returns a model that has learned nothing.
func New(formula string, options Options) (*Model, error) {
	f, err := terms.Parse(formula, nil)
	if err != nil {
		return nil, err
	}
	if f.Misleading != nil {
		return nil, f.Misleading
	}
	s, err := newSettings(f, options, nil)
	if err != nil {
		return nil, err
	}
	return newModel(s), nil
}

func newModel(s *settings) *Model {
	m := &Model{state: state{groups: map[encode.Key]*group{}}}
	if m.settings.Store(s); len(s.By) == 0 {
		m.state.groups[""] = &group{learner: s.newLearner()}
	}
	return m
}

// Formula returns the parsed formula.
func (m *Model) Formula() *terms.Formula { return m.settings.Load().Formula }

// Options returns a copy of the model's options.
func (m *Model) Options() Options { return m.settings.Load().options.clone() }

// Settled reports whether rows have shown what "." stands for, and the kind of
// every column.
func (m *Model) Settled() bool { return m.settings.Load().Design != nil }

// Rows returns how many rows the model has learned and skipped, in all groups.
func (m *Model) Rows() (learned, skipped int64) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	for _, g := range m.state.groups {
		learned, skipped = learned+g.rows, skipped+g.skipped
	}
	return learned, skipped + m.state.ungrouped
}

// Ungrouped returns how many of the skipped rows lacked their group.
func (m *Model) Ungrouped() int64 {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return m.state.ungrouped
}

// Reading returns how the model's tables have been read.
func (m *Model) Reading() columnar.Reading {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return m.state.reading
}

// Groups returns the levels of every group, in order. A model without groups has
// one, with no levels.
func (m *Model) Groups() [][]string {
	m.mu.RLock()
	defer m.mu.RUnlock()
	groups := slices.Grow([][]string(nil), len(m.state.groups))
	for _, k := range m.keys() {
		groups = append(groups, k.Levels(len(m.settings.Load().By)))
	}
	return groups
}

func (m *Model) keys() []encode.Key {
	return encode.SortedKeys(maps.Keys(m.state.groups), len(m.settings.Load().By))
}

// Latest returns the group that took rows last, or else any, and how many groups
// there are.
func (m *Model) Latest() (levels []string, groups int) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	k := m.state.latest
	if m.state.groups[k] == nil {
		for k = range m.state.groups {
			break
		}
	}
	return k.Levels(len(m.settings.Load().By)), len(m.state.groups)
}

// group finds a group by its levels. The caller holds a lock.
func (m *Model) group(levels []string) (encode.Key, *group, error) {
	k, by := encode.KeyOf(levels), m.settings.Load().By
	g := m.state.groups[k]
	if g == nil {
		k = groupKey(levels)
		g = m.state.groups[k]
	}
	switch {
	case len(by) == 0 && len(levels) > 0:
		return k, nil, errors.New("the model has no groups")
	case len(levels) != len(by):
		return k, nil, fmt.Errorf("a group is named by one level for each of %q, and not by %q", by, levels)
	case g == nil:
		return k, nil, fmt.Errorf("the model has no group %q of %q", levels, by)
	default:
		return k, g, nil
	}
}

// groupKey returns the key that rows with these texts would get.
func groupKey(texts []string) encode.Key {
	levels := slices.Clone(texts)
	for i, text := range levels {
		levels[i] = terms.LevelOfText(text)
	}
	return encode.KeyOf(levels)
}

// Clone returns an independent copy.
func (m *Model) Clone() *Model {
	m.mu.RLock()
	defer m.mu.RUnlock()
	c := &Model{state: m.state}
	c.settings.Store(m.settings.Load())
	c.state.history = m.state.history.Clone()
	c.state.groups = make(map[encode.Key]*group, len(m.state.groups))
	for k, g := range m.state.groups {
		c.state.groups[k] = g.recast(nil)
	}
	return c
}

// Blank returns a model that reads rows as this one does, and has learned none.
func (m *Model) Blank() *Model {
	blank := newModel(m.settings.Load())
	m.mu.RLock()
	defer m.mu.RUnlock()
	blank.state.reading, blank.state.spellings = m.state.reading, m.state.spellings
	return blank
}

// Only returns a copy of the model with just one group. If the model lacks that
// group, the copy has it empty, and the error says so.
func (m *Model) Only(levels ...string) (*Model, error) {
	only := m.Blank()
	m.mu.RLock()
	defer m.mu.RUnlock()
	k, g, err := m.group(levels)
	if err != nil {
		g = &group{learner: m.settings.Load().newLearner()}
	}
	only.state.groups[k], only.state.bytes = g.recast(nil), g.learner.bytes()
	return only, err
}

// Update makes a change whole or not at all: it changes a copy, which then takes
// the model's place. Predictions go on meanwhile, and other changes wait.
func (m *Model) Update(change func(draft *Model) error) error {
	m.writer.Lock()
	defer m.writer.Unlock()
	draft := m.Clone()
	draft.growthCheck, draft.pass = m.growthCheck, m.pass
	if err := change(draft); err != nil {
		return err
	}
	m.replace(draft.settings.Load(), draft.state)
	return nil
}

// replace installs new settings and a new state at one moment. The caller is the writer.
func (m *Model) replace(s *settings, learned state) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.settings.Store(s)
	m.state = learned
}
