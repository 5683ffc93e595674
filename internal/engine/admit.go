package engine

import (
	"errors"
	"fmt"
	"time"

	"github.com/blr-go/blr/internal/columnar"
	"github.com/blr-go/blr/internal/encode"
	"github.com/blr-go/blr/internal/ledger"
	"github.com/blr-go/blr/internal/terms"
)

// Limits past which a model refuses to grow.
const (
	MaxWeights = terms.MaxWeights
	MaxGroups  = 1_000_000
	MaxWindow  = 10_000_000

	// MaxBytes bounds the learners of all groups together.
	MaxBytes = 4 << 30
)

// groupBytes is about the memory that a group takes beside its sums or rows.
const groupBytes = 400

// keyBytes is the memory of a group's or a level's name, beyond that of a usual one.
func keyBytes(k encode.Key) int64 { return int64(max(0, len(k)-64)) }

// A reservation is the room that admitted rows will take once they are learned.
type reservation struct {
	groups int
	bytes  int64

	ledger  ledger.Ledger // the model's with their ids, unless that is empty
	idBytes int64
	history *encode.History // the model's with their lagged values, if the formula has any

	// With several batches, each is judged beside the plans of those before it.
	batches []*encode.Rows
	plans   map[encode.Key]*plan
}

// A plan is what one group will have come to.
type plan struct {
	width, rows  int                         // of a summary, in columns; of a window, in bytes, and its rows
	times        []float64                   // of a window's new rows, in order
	columns      []int                       // by grouping
	combinations map[encode.Combination]bool // the new ones; nil if no batch follows
	held         int                         // rows that wait for the horizon

	folded, foldBytes int64 // the new rows, and the most that they add to the folds
}

// claim reports whether a combination is new to the plan, and adds it.
func (p *plan) claim(c encode.Combination) bool {
	claimed := p.combinations[c]
	if p.combinations != nil {
		p.combinations[c] = true
	}
	return !claimed
}

// admit is the one check of whether a model can take rows. If so it adds their room
// to r, and taking them cannot fail. It returns those that the model has not
// learned, and leaves their groups in the scratch.
func (m *Model) admit(s *settings, rows *encode.Rows, r *reservation) (_ *encode.Rows, err error) {
	if err := m.checkFirstTime(s, rows); err != nil {
		return nil, err
	}
	before := r.size()
	if s.ID != "" {
		if rows, err = m.admitIDs(rows, r); err != nil {
			return nil, err
		}
	}
	found := m.findGroups(rows)
	crowded := s.crowded(m.groupsWith(found))
	for i, g := range found {
		p, planned, known := rows.Parts[i], &m.scratch.plan, false
		if *planned = (plan{}); r.plans != nil {
			if planned, known = r.plans[p.Key]; !known {
				planned = &plan{combinations: map[encode.Combination]bool{}}
				r.plans[p.Key] = planned
			}
		}
		l := s.blank
		if g != nil {
			l = g.learner
		} else if !known {
			r.groups, r.bytes = r.groups+1, r.bytes+keyBytes(p.Key)
		}
		if p.From < p.To {
			more, err := l.growth(part{settings: s, rows: rows, from: p.From, to: p.To, crowded: crowded}, planned)
			if r.bytes += more; err != nil {
				return nil, err
			}
		}
	}
	return rows, m.checkGrowth(s, r, r.size()-before)
}

func (r *reservation) size() int64 { return r.bytes + r.idBytes + groupBytes*int64(r.groups) }

// findGroups returns the group of each part, and nil for a new one.
func (m *Model) findGroups(rows *encode.Rows) []*group {
	// With nothing else in this loop, the look-ups wait for memory together.
	m.scratch.groups = m.scratch.groups[:0]
	for i := range rows.Parts {
		m.scratch.groups = append(m.scratch.groups, m.state.groups[rows.Parts[i].Key])
	}
	return m.scratch.groups
}

// checkGrowth refuses a reservation that passes a limit. The last more of its bytes
// have not been put to the growth check before.
func (m *Model) checkGrowth(s *settings, r *reservation, more int64) error {
	switch groups := len(m.state.groups) + r.groups; {
	case groups > MaxGroups:
		return fmt.Errorf("%q would make more than %d groups, which is the limit", s.By, MaxGroups)
	case m.state.bytes+r.bytes > MaxBytes && more > 0:
		return fmt.Errorf("the model's %d groups would take more than %d GiB, which is the limit", groups, MaxBytes>>30)
	case more > 0 && m.growthCheck != nil:
		return m.growthCheck(more)
	}
	return nil
}

// checkFirstTime refuses a model's very first row if its time would be read as seconds
// but spells a date, as 20240131 does. No later row is judged so, since a count of
// seconds may well pass through such numbers.
func (m *Model) checkFirstTime(s *settings, rows *encode.Rows) error {
	if m.state.bytes > m.state.history.Bytes() || !s.Seconds || len(rows.Time) == 0 || s.Design.Kinds[s.Time] != columnar.Number {
		return nil
	}
	first := terms.LevelOfNumber(rows.Times[rows.Place(0)])
	if date, err := time.Parse("20060102", first); err != nil || date.Year() < 1900 || date.Year() > 2100 {
		return nil
	}
	return &terms.ColumnError{Column: s.Time, Err: fmt.Errorf("column %q holds numbers that look like dates, such as %s; write them as 2024-01-31 or, if they are seconds, give the length of time as a plain number", s.Time, first)}
}

// Reserve admits rows that were encoded for learning, beside those reserved before,
// so that a caller can store them before it hands them to [Model.Apply]. It must not
// change the model otherwise meanwhile. After an error the earlier reservations stand.
func (m *Model) Reserve(batches ...*encode.Rows) error {
	m.writer.Lock()
	defer m.writer.Unlock()
	s := m.settings.Load()
	if s.Design == nil {
		return errors.New("the model cannot reserve rows until it has learned one")
	}
	earlier := m.reserved.batches
	err := m.reserve(s, batches)
	if err != nil {
		check := m.growthCheck // which has agreed to the earlier ones
		m.reserved, m.growthCheck = reservation{}, nil
		err, m.growthCheck = errors.Join(err, m.reserve(s, earlier)), check
	}
	return err
}

func (m *Model) reserve(s *settings, batches []*encode.Rows) error {
	r := &m.reserved
	if r.batches = append(r.batches, batches...); r.plans == nil {
		r.plans = map[encode.Key]*plan{}
	}
	for _, rows := range batches {
		rows, err := m.withLags(rows, encode.Learning, r, true)
		if err != nil {
			return err
		}
		if err := s.Accepts(rows, encode.Learning); err != nil {
			return err
		}
		if _, err := m.admit(s, rows, r); err != nil {
			return err
		}
	}
	return nil
}

// Release ends every reservation.
func (m *Model) Release() {
	m.writer.Lock()
	defer m.writer.Unlock()
	m.reserved = reservation{}
}

// SetGrowthCheck gives the model a function to ask before it takes more memory. An
// error from it refuses the rows or the merge. Copies of the model do not ask.
func (m *Model) SetGrowthCheck(check func(moreBytes int64) error) {
	m.writer.Lock()
	defer m.writer.Unlock()
	m.growthCheck = check
}

// Bytes returns about how much memory a copy of the model takes. A group that is
// predicting holds a solution or an online model too, of a few times its own size.
func (m *Model) Bytes() int64 {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return m.state.bytes + m.state.ledger.Size() + groupBytes*int64(len(m.state.groups))
}

// Rest frees every solution and online model. Each is made again when it is needed.
func (m *Model) Rest() {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, g := range m.state.groups {
		g.solving.Store(nil)
		g.learner.rest()
	}
}

// measure finds afresh what the state knows of all its learners.
func (s *state) measure() {
	s.bytes, s.overruled = s.history.Bytes(), false
	for k, g := range s.groups {
		s.overruled = s.overruled || overrules(g.learner)
		s.bytes += keyBytes(k) + g.learner.bytes()
	}
}
