package formula

import (
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/blr-go/blr"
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

// Learn learns a batch. Rows with a missing value are skipped and counted. If
// any row is bad, the error is a [*blr.RowError] and nothing is learned.
func (m *Model) Learn(b *Batch) error {
	rows, err := m.encodeWhole(b, Learning)
	if err != nil {
		return err
	}
	return m.Commit(rows)
}

// encodeWhole encodes a batch, and takes a bad row for an error.
func (m *Model) encodeWhole(b *Batch, use Use) (*Rows, error) {
	if m.open && use != Predicting {
		if _, err := m.Fields(b.names(), use); err != nil {
			return nil, err
		}
	}
	rows := new(Rows)
	if err := m.Encode(rows, b, use); err != nil {
		return nil, err
	}
	if len(rows.Bad) > 0 {
		return nil, rows.Bad[0]
	}
	return rows, nil
}

// Commit learns rows that were encoded for [Learning], and counts the bad
// among those skipped. After an error nothing is learned.
func (m *Model) Commit(rows *Rows) error {
	together := len(rows.runs) > 1 && m.forget == forgetting{} && rows.dense()
	shares := rows.shares[:0]
	err := m.eachRun(rows, Learning, func(g *group, s *shape, r run) error {
		g.live = nil
		if !rows.summed && !together {
			return g.learn(s, m.forget, &rows.frame, r.from, r.to)
		}
		if g.rows += int64(r.to - r.from); g.tally == nil {
			g.tally = newTally(s)
		}
		if rows.summed {
			return g.tally.stats.Merge(rows.sum)
		}
		shares = append(shares, blr.Run{Stats: g.tally.stats, From: r.from, To: r.to})
		return nil
	})
	if rows.shares = shares; err != nil || len(shares) == 0 {
		return err
	}
	return addRuns(rows.denseColumns(), shares)
}

// addRuns is [blr.AddRuns] for runs of distinct groups. So many thousands are
// most of the work on a batch, and are shared among the cores.
func addRuns(columns blr.Columns, runs []blr.Run) error {
	const leastShare = 4096
	errs := make([]error, max(1, min(runtime.GOMAXPROCS(0), len(runs)/leastShare)))
	add := func(i int) { errs[i] = blr.AddRuns(columns, runs[i*len(runs)/len(errs):(i+1)*len(runs)/len(errs)]) }
	var cores sync.WaitGroup
	for i := 1; i < len(errs); i++ {
		cores.Go(func() { add(i) })
	}
	add(0)
	cores.Wait()
	return errs[0] // each judges the whole batch, and so alike
}

// eachRun checks that the model can take the rows, and then hands each group
// its share.
func (m *Model) eachRun(rows *Rows, use Use, take func(*group, *shape, run) error) error {
	if rows.use != use {
		panic("formula: rows were encoded for another use")
	}
	s, err := m.shapeFor(rows)
	if err != nil {
		return err
	}
	if err := m.checkSeconds(s, rows); err != nil {
		return err
	}
	bytes, err := m.checkGrowth(s, rows)
	if err != nil {
		return err
	}
	m.shape.Store(s)
	m.bytes, m.ungrouped = bytes, m.ungrouped+int64(rows.ungrouped)
	for _, r := range rows.runs {
		g := r.group
		if g == nil {
			g = newGroup()
			m.groups[r.key] = g
		}
		if g.skipped += int64(r.skipped); r.from < r.to {
			if err := take(g, s, r); err != nil {
				return err
			}
		}
	}
	return nil
}

// shapeFor returns the shape that the model has once it has taken the rows.
func (m *Model) shapeFor(rows *Rows) (*shape, error) {
	known := m.shape.Load()
	switch {
	case rows.shape == nil || rows.shape == known:
		return known, nil
	case known != nil:
		return known, known.checkKinds(rows.shape.kinds)
	}
	return rows.shape, nil
}

// checkGrowth returns the size of all summaries once they hold the rows, or an
// error if that would pass a limit. It notes each run's group.
func (m *Model) checkGrowth(s *shape, rows *Rows) (int64, error) {
	bytes, groups := m.bytes, len(m.groups)
	// With nothing else in this loop, the look-ups wait for memory together.
	for i := range rows.runs {
		rows.runs[i].group = m.groups[rows.runs[i].key]
	}
	dense := rows.dense()
	for _, r := range rows.runs {
		var t *tally
		if r.group == nil {
			groups++
		} else {
			t = r.group.tally
		}
		if r.from == r.to || m.forget.window > 0 || dense && t != nil {
			continue
		}
		width, start := s.dense, map[cell]int32(nil)
		if t != nil {
			width, start, bytes = t.width, t.start, bytes-summaryBytes(t.width)
		}
		for term := range rows.blocks {
			if b := &rows.blocks[term]; b.codes != nil {
				mark := rows.memory.mark()
				b.lookUp(r.from, r.to, &rows.memory, func(k key) int32 {
					if _, ok := start[cell{term, k}]; !ok {
						width += s.forms[term].width
					}
					return 0
				})
				if rows.memory.release(mark); width > MaxWeights {
					return 0, s.tooWide(term)
				}
			}
		}
		bytes += summaryBytes(width)
	}
	return bytes, m.checkSize(groups, bytes)
}

func (m *Model) checkSize(groups int, bytes int64) error {
	switch {
	case groups > MaxGroups:
		return fmt.Errorf("%q would make more than %d groups, which is the limit", m.options.By, MaxGroups)
	case bytes > MaxSummaryBytes:
		return fmt.Errorf("%q would make %d groups whose summaries pass %d GiB, which is the limit", m.options.By, groups, MaxSummaryBytes>>30)
	}
	return nil
}

// measure adds up the summaries' size afresh.
func (m *Model) measure() error {
	m.bytes = 0
	for _, g := range m.groups {
		m.bytes += g.bytes()
	}
	return m.checkSize(len(m.groups), m.bytes)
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
