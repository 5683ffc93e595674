package encode

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/blr-go/blr/internal/columnar"
	"github.com/blr-go/blr/internal/ledger"
	"github.com/blr-go/blr/internal/terms"
)

// mostOpen is how many rows of its group may follow one that has taught nothing, before
// that one can no longer come again and take its old place.
const mostOpen = 1000

// A History is the last rows of each group, as far as a formula's lags reach back. The
// zero value has none.
//
// Rows of a formula with lags are encoded twice. The first time, on any core, leaves out
// the lags: it finds the bad rows and the ids, and the rows are [Rows.Waiting]. Then a
// history, in order, adds each lag to their batch as a column like any other.
type History struct {
	base   *History       // of a branch: it has the trails that the branch has not changed
	trails map[Key]*trail // never changed once a branch has been adopted
	bytes  int64

	kinds []columnar.Kind // by lagged value
	ids   ledger.Ledger   // of the rows that have been given a place

	// Without ids, rows are numbered from 1, so that the last can be taken back.
	seen, lastTaught int64
}

// A trail is one group's last rows, oldest first.
type trail struct {
	places []place
	cells  [][]cell // by lagged value, and then like places
}

// A place is what is known of a row beside its values.
type place struct {
	time float64 // the latest of its group so far, or -Inf

	// An open row has taught nothing, so the ledger does not know it, and it may come again.
	// It has an id or a number, and any other row has neither.
	id     string
	number int64
}

func (p place) open() bool { return p.id != "" || p.number > 0 }

// A cell is a number, a level, or with NaN and no level missing.
type cell struct {
	number float64
	level  string
}

var missingCell = cell{number: math.NaN()}

// A Replay says how some rows follow others that were left out, because a known source had
// them. A source ends with its last row that taught, so those around it come a second time.
type Replay struct {
	Retract int64 // so many of the last rows lose their places, as far as none has taught
	Stale   bool  // the rows before the first that teaches have had their places long ago
}

// Branch returns a history that goes on from h without changing it. It reads h for as long
// as it is used.
func (h *History) Branch() *History {
	branch := *h
	branch.base, branch.trails, branch.kinds = h, map[Key]*trail{}, slices.Clone(h.kinds)
	return &branch
}

// Adopt makes h what a branch of it has become. The branch must not be used again.
func (h *History) Adopt(branch *History) {
	trails := h.trails
	if trails == nil {
		trails = map[Key]*trail{}
	}
	maps.Copy(trails, branch.trails)
	*h = *branch
	h.base, h.trails = nil, trails
}

// Clone returns an independent copy of a history that is no branch.
func (h History) Clone() History {
	h.trails = maps.Clone(h.trails)
	return h
}

// Recast returns the history for another formula, all of whose lagged values from has.
func (h History) Recast(from, to *terms.Formula) History {
	if len(to.Lagged) == 0 || h.kinds == nil {
		return History{}
	}
	old, oldKinds, sources := h.trails, h.kinds, make([]int, len(to.Lagged))
	h.trails, h.kinds, h.bytes = make(map[Key]*trail, len(old)), nil, 0
	for j, wanted := range to.Lagged {
		sources[j] = slices.IndexFunc(from.Lagged, func(l terms.Lagged) bool { return l.Value.String() == wanted.Value.String() })
		h.kinds = append(h.kinds, oldKinds[sources[j]])
	}
	for k, t := range old {
		recast := &trail{places: t.places}
		for _, j := range sources {
			recast.cells = append(recast.cells, t.cells[j])
		}
		h.trails[k], h.bytes = recast, h.bytes+recast.bytes()
	}
	return h
}

// Bytes returns about how much memory the history takes.
func (h *History) Bytes() int64 { return h.bytes + h.ids.Size() }

func (t *trail) bytes() int64 {
	const trailBytes, placeBytes, cellBytes = 120, 32, 24
	bytes := trailBytes + len(t.places)*(placeBytes+cellBytes*len(t.cells))
	for _, cells := range t.cells {
		for _, c := range cells {
			bytes += len(c.level)
		}
	}
	return int64(bytes)
}

// own returns a group's trail for a branch to change. It is not counted until [History.trim].
func (h *History) own(k Key) *trail {
	t := h.trails[k]
	if t != nil {
		h.bytes -= t.bytes()
		return t
	}
	t = &trail{cells: make([][]cell, len(h.kinds))}
	if old := h.base.trails[k]; old != nil {
		t.places, h.bytes = roomy(old.places), h.bytes-old.bytes()
		for j, cells := range old.cells {
			t.cells[j] = roomy(cells)
		}
	}
	h.trails[k] = t
	return t
}

// roomy returns a copy that takes a few more rows in place, which among many groups is all
// that a batch brings.
func roomy[T any](s []T) []T { return append(make([]T, 0, len(s)+len(s)/4+2), s...) }

// tail returns s[from:], as a copy if that frees most of its memory.
func tail[T any](s []T, from int) []T {
	if 2*(len(s)-from)+4 < cap(s) {
		return slices.Clone(s[from:])
	}
	return s[from:]
}

// trim keeps of a trail the rows that the next may need, or an open one that can come again.
func (h *History) trim(t *trail, e *Encoder) {
	first := len(t.places)
	for i := first - 1; i >= max(0, len(t.places)-mostOpen) && (t.places[i].open() || e.ID != ""); i-- {
		if t.places[i].open() {
			first = i
		}
	}
	from := max(0, first-e.depth)
	t.places = tail(t.places, from)
	for j, cells := range t.cells {
		t.cells[j] = tail(cells, from)
	}
	h.bytes += t.bytes()
}

// retract takes back the last n rows, as far as none of them has taught.
func (h *History) retract(n int64) {
	h.seen = max(h.lastTaught, h.seen-n)
	for _, trails := range []map[Key]*trail{h.base.trails, h.trails} {
		for k, t := range trails {
			if len(t.places) == 0 || t.places[len(t.places)-1].number <= h.seen {
				continue
			}
			t = h.own(k)
			t.places = slices.DeleteFunc(t.places, func(p place) bool { return p.number > h.seen })
			for j := range t.cells {
				t.cells[j] = t.cells[j][:len(t.places)]
			}
			h.bytes += t.bytes()
		}
	}
}

func (h *History) noteKind(j int, value *terms.Expr, kind columnar.Kind) error {
	if was := h.kinds[j]; was != columnar.Unknown && kind != columnar.Unknown && kind != was {
		return &terms.ColumnError{Column: value.Label(), Err: fmt.Errorf("%s holds %s here, but held %s in earlier rows", value, plural[kind], plural[was])}
	}
	h.kinds[j] = max(h.kinds[j], kind)
	return nil
}
