package formula

import "errors"

// A reservation is what a model will have grown by once it has learned some rows.
type reservation struct {
	batches []*Rows
	groups  int
	bytes   int64
	widths  map[key]int // of each group that the rows touch; 0 if it has no summary
	cells   map[groupCell]bool
	times   map[key][]float64 // the first few of each group whose clock has not started
}

type groupCell struct {
	group key
	cell
}

// Reserve checks that the model has room for batches that were encoded for
// [Learning], beside those reserved before, so that [Shared.Commit] cannot fail
// on them. That lets a caller store rows before the model shows them. After an
// error the earlier reservations stand.
func (s *Shared) Reserve(batches ...*Rows) error {
	if !s.Settled() {
		return errors.New("the model cannot reserve rows until it has learned one")
	}
	earlier := s.reserved.batches
	err := s.reserved.add(s.model, batches)
	if err != nil {
		s.reserved = reservation{}
		err = errors.Join(err, s.reserved.add(s.model, earlier))
	}
	return err
}

// Release ends every reservation.
func (s *Shared) Release() {
	if r := &s.reserved; len(r.widths)+len(r.cells) > 64 {
		*r = reservation{}
	} else if r.batches != nil {
		clear(r.widths)
		clear(r.cells)
		*r = reservation{widths: r.widths, cells: r.cells}
	}
}

func (v *reservation) add(m *Model, batches []*Rows) error {
	if v.widths == nil {
		v.widths, v.cells = map[key]int{}, map[groupCell]bool{}
	}
	v.batches = append(v.batches, batches...)
	for _, rows := range batches {
		for _, r := range rows.runs {
			if err := v.addRun(m, rows, r); err != nil {
				return err
			}
		}
	}
	return m.checkSize(len(m.groups)+v.groups, m.bytes+v.bytes)
}

// addRun refuses all that [Model.eachRun] does. That judges one batch against
// the model; this judges it against the model and the batches reserved so far.
func (v *reservation) addRun(m *Model, rows *Rows, r run) error {
	s, g := rows.shape, m.groups[r.key]
	before, touched := v.widths[r.key]
	var t tally
	if g != nil && g.tally != nil {
		t = *g.tally
	}
	if !touched {
		if before = t.width; g == nil {
			v.groups++
		}
		v.widths[r.key] = before
	}
	if r.from == r.to || m.forget.window > 0 {
		return nil
	}
	if m.forget.seconds && (g == nil || !g.clock.started()) {
		if v.times == nil {
			v.times = map[key][]float64{}
		}
		first := v.times[r.key]
		v.times[r.key] = append(first, rows.time[r.from:min(r.to, r.from+confirmingRows-len(first))]...)
		if err := m.checkFirstTimes(s, g, v.times[r.key]); err != nil {
			return err
		}
	}

	width, widest := max(before, s.dense), 0
	claim := func(c cell) {
		if _, known := t.start[c]; !known && !v.cells[groupCell{r.key, c}] {
			v.cells[groupCell{r.key, c}], width, widest = true, width+s.forms[c.term].width, c.term
		}
	}
	claimFrame := func(f *frame, from, to int) {
		for term, b := range f.blocks {
			for _, code := range span(b.codes, from, to) {
				claim(cell{term, b.keys[code]})
			}
		}
	}
	if g != nil && len(g.clock.waiting) > 0 { // these rows may end the wait of others
		claimFrame(frameOf(s, g.clock.waiting), 0, len(g.clock.waiting))
	}
	if claimFrame(&rows.frame, r.from, r.to); width > MaxWeights {
		return s.tooWide(widest)
	}
	if v.bytes += summaryBytes(width); before > 0 {
		v.bytes -= summaryBytes(before)
	}
	v.widths[r.key] = width
	return nil
}
