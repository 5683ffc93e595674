package encode

import (
	"errors"
	"maps"
	"math"
	"slices"

	"github.com/blr-go/blr/internal/columnar"
	"github.com/blr-go/blr/internal/ledger"
)

// A HistoryFile is a history as the model file has it.
type HistoryFile struct {
	Kinds      []string      `json:"kinds"`
	IDs        ledger.Ledger `json:"ids,omitzero"`
	Seen       int64         `json:"seen,omitempty"`
	LastTaught int64         `json:"last_taught,omitempty"`
	Groups     []trailFile   `json:"groups"`
}

type trailFile struct {
	Key  []string    `json:"key,omitempty"`
	Rows []placeFile `json:"rows"`
}

type placeFile struct {
	Values []any    `json:"values"` // numbers, levels and nulls
	Time   *float64 `json:"time,omitempty"`
	ID     string   `json:"id,omitempty"`
	Number int64    `json:"number,omitempty"`
}

// File returns the history for saving, or nil if it has seen no rows.
func (h *History) File(e *Encoder) *HistoryFile {
	if h.kinds == nil {
		return nil
	}
	file := &HistoryFile{IDs: h.ids, Seen: h.seen, LastTaught: h.lastTaught, Groups: []trailFile{}}
	for _, kind := range h.kinds {
		file.Kinds = append(file.Kinds, kind.String())
	}
	for _, k := range slices.Sorted(maps.Keys(h.trails)) {
		t := h.trails[k]
		rows := make([]placeFile, len(t.places))
		for i, p := range t.places {
			if rows[i] = (placeFile{Values: make([]any, len(t.cells)), ID: p.id, Number: p.number}); !math.IsInf(p.time, 0) {
				rows[i].Time = new(p.time)
			}
			for j, cells := range t.cells {
				if c := cells[i]; c.level != "" {
					rows[i].Values[j] = c.level
				} else if !math.IsNaN(c.number) {
					rows[i].Values[j] = c.number
				}
			}
		}
		file.Groups = append(file.Groups, trailFile{k.Levels(len(e.By)), rows})
	}
	return file
}

var errHistory = errors.New("its last rows do not fit the formula's lags")

// History undoes [History.File].
func (file *HistoryFile) History(e *Encoder) (History, error) {
	if file == nil {
		return History{}, nil
	}
	h := History{trails: map[Key]*trail{}, ids: file.IDs, seen: file.Seen, lastTaught: file.LastTaught}
	for _, name := range file.Kinds {
		for kind := range columnar.Time + 1 {
			if kind.String() == name {
				h.kinds = append(h.kinds, kind)
			}
		}
	}
	if len(h.kinds) != len(file.Kinds) || len(h.kinds) != len(e.Lagged) || h.kinds == nil {
		return h, errHistory
	}
	for _, group := range file.Groups {
		t := &trail{cells: make([][]cell, len(h.kinds))}
		for _, row := range group.Rows {
			if !t.add(row, h.kinds) {
				return h, errHistory
			}
		}
		k := KeyOf(group.Key)
		if len(group.Key) != len(e.By) || h.trails[k] != nil {
			return h, errHistory
		}
		h.trails[k], h.bytes = t, h.bytes+t.bytes()
	}
	return h, nil
}

// add appends a saved row, and reports whether its values are of the given kinds.
func (t *trail) add(row placeFile, kinds []columnar.Kind) bool {
	p := place{time: math.Inf(-1), id: row.ID, number: row.Number}
	if row.Time != nil {
		p.time = *row.Time
	}
	t.places = append(t.places, p)
	for j, value := range row.Values[:min(len(row.Values), len(kinds))] {
		c := missingCell
		if number, ok := value.(float64); ok && (kinds[j] == columnar.Number || kinds[j] == columnar.Time) {
			c.number = number
		} else if c.level, ok = value.(string); value != nil && (!ok || kinds[j] != columnar.Text) {
			return false
		}
		t.cells[j] = append(t.cells[j], c)
	}
	return len(row.Values) == len(kinds)
}
