package formula

import (
	"errors"
	"maps"
	"slices"
	"sync/atomic"
)

// A Model is a formula and what it has learned. It has one owner, except where
// [Model.Encode] says otherwise; share the [Fit] that it returns.
type Model struct {
	// Bookmarks are saved with the model, for a program that feeds it from
	// logs to note how far it has read. The model only carries them.
	Bookmarks []Bookmark

	*spec
	shape     atomic.Pointer[shape] // nil until the data have shown each column's kind
	groups    map[key]*group
	ungrouped int64 // rows skipped for lack of a group
	bytes     int64 // in all summaries
}

// A Bookmark identifies the first Rows rows of a log by hashes of its
// beginnings.
type Bookmark struct {
	Rows       int64    `json:"rows"`
	Hashes     []string `json:"hashes"`
	LastLength int      `json:"last_length"` // of the last row's text
}

// New returns a model that has learned nothing.
func New(formula string, options Options) (*Model, error) {
	s, err := newSpec(formula, options, nil)
	if err != nil {
		return nil, err
	}
	return newModel(s), nil
}

func newModel(s *spec) *Model {
	m := &Model{spec: s, groups: map[key]*group{}}
	if len(s.options.By) == 0 {
		m.groups[""] = newGroup()
	}
	return m
}

// Formula returns the formula as it was given.
func (m *Model) Formula() string { return m.text }

// Options returns a copy of the model's options.
func (m *Model) Options() Options { return m.options.clone() }

// Response names what the model predicts: a column, or a function of one such
// as "log(y)", in which case transformed is true.
func (m *Model) Response() (name string, transformed bool) {
	return m.response.label(), m.response.kind != nodeName
}

// Columns lists the columns that the model is known to read.
func (m *Model) Columns() []string { return m.reads(Learning) }

// Rows returns how many rows the model has learned and skipped, in all groups.
func (m *Model) Rows() (learned, skipped int64) {
	for _, g := range m.groups {
		learned, skipped = learned+g.rows, skipped+g.skipped
	}
	return learned, skipped + m.ungrouped
}

// Ungrouped returns how many of the skipped rows lacked their group.
func (m *Model) Ungrouped() int64 { return m.ungrouped }

// Clone returns an independent copy.
func (m *Model) Clone() *Model {
	c := &Model{Bookmarks: slices.Clone(m.Bookmarks), spec: m.spec, groups: make(map[key]*group, len(m.groups)), ungrouped: m.ungrouped, bytes: m.bytes}
	c.shape.Store(m.shape.Load())
	for k, g := range m.groups {
		c.groups[k] = g.clone()
	}
	return c
}

// Reset forgets all rows, and the kinds of the columns.
func (m *Model) Reset() {
	m.shape.Store(nil)
	m.groups, m.ungrouped, m.bytes = newModel(m.spec).groups, 0, 0
}

// SetPrior changes the prior and the noise, as [Options] describes them. What
// was learned is kept, since a summary holds no prior.
func (m *Model) SetPrior(priors []string, noiseSD float64) error {
	options := m.Options()
	options.Priors, options.NoiseSD = priors, noiseSD
	return m.setOptions(options)
}

// SetHalfLife changes how fast the model forgets from here on.
func (m *Model) SetHalfLife(halfLife string) error {
	options := m.Options()
	options.HalfLife = halfLife
	if learned, _ := m.Rows(); learned > 0 && options.Time != "" && (halfLife == "") != (m.options.HalfLife == "") {
		return errors.New("a model that has learned rows cannot start or stop forgetting by the clock")
	}
	return m.setOptions(options)
}

func (m *Model) setOptions(options Options) error {
	s, err := newSpec(m.text, options, m.dot)
	if err != nil {
		return err
	}
	m.spec = s
	for _, g := range m.groups {
		g.live = nil
	}
	return nil
}

// keys returns the groups' keys in order.
func (m *Model) keys() []key { return sortedKeys(maps.Keys(m.groups), len(m.options.By)) }

// anyShape returns the model's shape or, if the data have shown none, the one
// in which every column is a number.
func (m *Model) anyShape() (*shape, error) {
	if s := m.shape.Load(); s != nil {
		return s, nil
	}
	return newShape(m.design, nil)
}

// Only returns a copy of the model that has just one group, which may be new.
func (m *Model) Only(levels ...string) *Model {
	only, g := newModel(m.spec), newGroup()
	only.shape.Store(m.shape.Load())
	if known := m.groups[keyOf(levels)]; known != nil {
		g = known.clone()
	}
	only.groups[keyOf(levels)], only.bytes = g, g.bytes()
	return only
}
