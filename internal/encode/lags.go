package encode

import (
	"fmt"
	"math"
	"slices"

	"github.com/blr-go/blr/internal/columnar"
	"github.com/blr-go/blr/internal/ledger"
	"github.com/blr-go/blr/internal/terms"
)

// Waiting reports whether the rows lack their lags, which a [History] must give them.
func (r *Rows) Waiting() bool { return r.batch != nil }

// Fill takes waiting rows into a branch, and returns them encoded with their lags, less
// their Repeats. Rows that are not waiting it returns as they are. After an error the
// branch is of no more use.
func (h *History) Fill(e *Encoder, r *Rows) (*Rows, error) {
	if !r.Waiting() {
		return r, nil
	}
	b, err := h.extend(e, r)
	if err != nil {
		return nil, err
	}
	filled := new(Rows)
	if err := e.encode(filled, b, r.Use, r.Repeats); err != nil {
		return nil, err
	}
	// A row is not to blame for an earlier one's value, so one that fails only now is merely skipped.
	filled.Bad, filled.Reading, filled.Extended, filled.sifted = r.Bad, r.Reading, b, true
	r.Lacking = r.Usable() - len(r.Repeats) - filled.Usable()
	return filled, nil
}

// A seat is where a row of a batch is in its group's trail. The zero value is nowhere.
type seat struct {
	*trail
	at int
}

// extend returns the rows' batch with a column for each lag.
func (h *History) extend(e *Encoder, r *Rows) (*columnar.Batch, error) {
	p := newPass()
	p.rows, p.scope.Rows = &Rows{Len: r.Len, Use: r.Use}, r.Len
	p.batch = &columnar.Batch{Len: r.Len, Columns: slices.Clone(r.batch.Columns)}
	if err := p.findColumns(e); err != nil {
		return nil, err
	}
	if h.kinds == nil {
		h.kinds = make([]columnar.Kind, len(e.Lagged))
	}
	if r.Replay.Retract > 0 {
		h.retract(r.Replay.Retract)
	}
	seats, trails, err := h.seat(p, r)
	if err != nil {
		return nil, err
	}
	for j, lagged := range e.Lagged {
		values := p.scope.Cells(lagged.Value)
		if err := h.noteKind(j, lagged.Value, values.Kind); err != nil {
			return nil, err
		}
		for i, s := range seats {
			if s.trail != nil && s.at == len(s.cells[j]) {
				s.cells[j] = append(s.cells[j], cellAt(&values, i))
			}
		}
		for _, column := range shift(seats, j, lagged.Lags, &values, h.kinds[j]) {
			p.places[column.Name], p.batch.Columns = len(p.batch.Columns), append(p.batch.Columns, column)
		}
	}
	for _, t := range trails {
		h.trim(t, e)
	}
	return p.batch, p.scope.Err
}

// shift returns the lags of value j. It goes row by row, since one that comes again
// changes its values for later rows only.
func shift(seats []seat, j int, lags []terms.Lag, values *columnar.Column, kind columnar.Kind) []columnar.Column {
	numbers, levels := make([][]float64, len(lags)), make([][]string, len(lags))
	for l := range lags {
		if kind == columnar.Text {
			levels[l] = make([]string, len(seats))
		} else {
			numbers[l] = make([]float64, len(seats))
		}
	}
	for i, s := range seats {
		for l, lag := range lags {
			c := missingCell
			if s.at >= lag.Rows {
				c = s.cells[j][s.at-lag.Rows]
			}
			if kind == columnar.Text {
				levels[l][i] = c.level
			} else {
				numbers[l][i] = c.number
			}
		}
		if s.trail != nil {
			s.cells[j][s.at] = cellAt(values, i)
		}
	}
	columns := make([]columnar.Column, len(lags))
	for l, lag := range lags {
		if columns[l] = (columnar.Column{Name: lag.Name, Kind: kind, Numbers: numbers[l]}); kind == columnar.Text {
			columns[l] = columnar.Texts(lag.Name, levels[l]...)
		}
	}
	return columns
}

// cellAt takes a value that is not finite for a missing one.
func cellAt(c *columnar.Column, i int) cell {
	switch {
	case c.Missing(i) || c.Kind != columnar.Text && math.IsInf(c.Numbers[i], 0):
		return missingCell
	case c.Kind == columnar.Text:
		return cell{math.NaN(), terms.LevelOfText(c.Levels[c.Codes[i]])}
	}
	return cell{number: c.Numbers[i]}
}

// seat gives each row its place, and returns the trails that it has changed.
func (h *History) seat(p *pass, r *Rows) ([]seat, []*trail, error) {
	groups, times, teaches := p.groups(), p.orderingTimes(r), r.teaching()
	ids, again, err := h.admit(p, groups)
	if err != nil {
		return nil, nil, err
	}
	seats, trails, stale := make([]seat, r.Len), make([]*trail, len(groups.Keys)), r.Replay.Stale
	for i, code := range groups.Codes {
		here := place{time: math.Inf(-1)}
		if stale = stale && !teaches[i]; p.ID == "" && r.Use.Learns() {
			if h.seen++; teaches[i] {
				h.lastTaught = h.seen
			} else {
				here.number = h.seen
			}
		}
		if code < 0 || stale {
			continue
		}
		if trails[code] == nil {
			trails[code] = h.own(groups.Keys[code])
		}
		t := trails[code]
		if again != nil && again[i] {
			seats[i] = t.reopen(ids[i].Digest(), teaches[i])
			continue
		} else if ids != nil && ids[i] != nil && !teaches[i] {
			here.id = ids[i].Digest()
		}
		if len(t.places) > 0 {
			here.time = t.places[len(t.places)-1].time
		}
		switch now := At(times, i, math.NaN()); {
		case now >= here.time:
			here.time = now
		case now < here.time && r.Use.Learns() && !teaches[i]:
			continue // as at the start of a replay, which shows only later
		case now < here.time:
			return nil, nil, p.backwards(here.time, now)
		}
		seats[i], t.places = seat{t, len(t.places)}, append(t.places, here)
		if err := p.checkHorizon(seats[i], At(times, i, math.NaN())); err != nil {
			return nil, nil, err
		}
	}
	return seats, slices.DeleteFunc(trails, func(t *trail) bool { return t == nil }), nil
}

// reopen returns the seat of an open row that has come again, if it is recent.
func (t *trail) reopen(id string, teaches bool) seat {
	for at := len(t.places) - 1; at >= max(0, len(t.places)-mostOpen); at-- {
		if t.places[at].id == id {
			if teaches {
				t.places[at].id = ""
			}
			return seat{t, at}
		}
	}
	return seat{}
}

// admit returns the id of each row that has one and a group, and which of those have had
// a place before. Both are nil unless the rows are to teach a model that has ids.
func (h *History) admit(p *pass, groups Category) (ids []*ledger.ID, again []bool, err error) {
	if p.ID == "" || !p.use.Learns() {
		return nil, nil, nil
	}
	ids, again = make([]*ledger.ID, len(groups.Codes)), make([]bool, len(groups.Codes))
	found, rows := make([]ledger.ID, 0, len(ids)), make([]int, 0, len(ids))
	for i, code := range groups.Codes {
		if id, err := ledger.IDOf(p.column(p.ID), i); err == nil && code >= 0 {
			found, rows = append(found, id), append(rows, i)
			ids[i] = &found[len(found)-1]
		}
	}
	var repeats []int
	h.ids, repeats, err = h.ids.Admit(found)
	for _, k := range repeats {
		again[rows[k]] = true
	}
	return ids, again, err
}

// teaching reports of each row of the batch whether it teaches, if its lags allow.
func (r *Rows) teaching() []bool {
	teaches := make([]bool, r.Len)
	for i := 0; r.Use.Learns() && i < r.Usable(); i++ {
		teaches[r.Place(i)] = r.Teaches(i)
	}
	return teaches
}

// orderingTimes returns the times that must not fall, or nil. That of a bad row is left out,
// since it may be what is bad.
func (p *pass) orderingTimes(r *Rows) []float64 {
	if p.column(p.Time) == nil {
		return nil
	}
	times := slices.Clone(p.scope.Raw(p.Time))
	for i, t := range times {
		if math.IsInf(t, 0) {
			times[i] = math.NaN()
		}
	}
	for _, bad := range r.Bad {
		times[bad.Row] = math.NaN()
	}
	return times
}

func (p *pass) backwards(latest, now float64) error {
	kind, advice := p.column(p.Time).Kind, "sort the rows oldest first"
	if !p.use.Learns() {
		advice += ", and give only rows that follow those that the model has seen"
	}
	return &terms.ColumnError{Column: p.Time, Err: fmt.Errorf("column %q goes back from %s to %s, and lag() needs rows in order; %s", p.Time, SpellTime(latest, kind), SpellTime(now, kind), advice)}
}

// checkHorizon refuses a row whose lagged response is more recent than the horizon allows.
func (p *pass) checkHorizon(s seat, now float64) error {
	lag := p.responseLag
	if p.Horizon == 0 || lag.Rows == 0 || s.at < lag.Rows || !(s.places[s.at-lag.Rows].time+p.Horizon > now) {
		return nil
	}
	kind := p.column(p.Time).Kind
	return fmt.Errorf("at %s = %s, %s is from %s, which under Options.Horizon is not yet known; lag the response by more rows",
		p.Time, SpellTime(now, kind), lag.Name, SpellTime(s.places[s.at-lag.Rows].time, kind))
}
