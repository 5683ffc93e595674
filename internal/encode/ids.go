package encode

import (
	"math"
	"slices"

	"github.com/blr-go/blr/internal/ledger"
	"github.com/blr-go/blr/internal/terms"
)

// screenIDs reads the id of each row that would teach, and refuses one that has none. A row that
// is only predicted may have an id or not.
func (p *pass) screenIDs() {
	r, column := p.rows, p.column(p.ID)
	r.ids = slices.Grow(r.ids, r.Len)[:r.Len]
	for i, y := range r.Y {
		if !p.usable(i) {
			continue
		}
		var err error
		if r.ids[i], err = ledger.IDOf(column, i); err != nil && math.IsNaN(y) {
			r.nameless = append(r.nameless, i)
		} else if err != nil {
			p.reject(i, &terms.ColumnError{Column: p.ID, Err: err})
		}
	}
}

// ID returns a key for the id of usable row i, or "" if it has none. Like the ledger, it gives no text away.
func (r *Rows) ID(i int) string {
	if _, lacks := slices.BinarySearch(r.nameless, r.Place(i)); lacks || len(r.ids) == 0 {
		return ""
	}
	return r.ids[r.Place(i)].Digest()
}

// Taught lists the rows of the batch that teach, in order. It is nil if they all do.
func (r *Rows) Taught() []int32 {
	if r.Usable() == r.Len && (r.Use == Learning || !slices.ContainsFunc(r.Y, math.IsNaN)) {
		return nil
	}
	places := r.memory.ints.take(r.Len)
	clear(places)
	for i := range r.Usable() {
		if r.Teaches(i) {
			places[r.Place(i)] = 1
		}
	}
	taught := places[:0]
	for i, teaches := range places {
		if teaches == 1 {
			taught = append(taught, int32(i))
		}
	}
	return taught
}

// Unseen returns the rows less those whose ids a ledger has, and the ledger with the
// rest. Those left out are neither usable nor skipped, and it lists them in r.Repeats.
func (r *Rows) Unseen(l ledger.Ledger) (_ *Rows, _ ledger.Ledger, err error) {
	if r.Repeats = nil; len(r.ids) == 0 || r.sifted {
		return r, l, nil
	}
	defer r.Release(r.Mark())
	ids, taught := r.ids, r.Taught()
	if taught != nil {
		ids = make([]ledger.ID, len(taught))
		for k, i := range taught {
			ids[k] = r.ids[i]
		}
	}
	if l, r.Repeats, err = l.Admit(ids); len(r.Repeats) == 0 {
		return r, l, err
	}
	repeated := make([]bool, r.Len)
	for j, k := range r.Repeats {
		if taught != nil {
			r.Repeats[j] = int(taught[k])
		}
		repeated[r.Repeats[j]] = true
	}
	return r.without(repeated), l, nil
}

// without returns a copy that lacks some rows of the batch.
func (r *Rows) without(omit []bool) *Rows {
	c := *r
	c.memory, c.scratch, c.Sum, c.Parts, c.index = arena{}, nil, nil, nil, []int32{}
	for _, p := range r.Parts {
		from := len(c.index)
		for i := p.From; i < p.To; i++ {
			if !omit[r.Place(i)] {
				c.index = append(c.index, int32(i))
			}
		}
		if p.From, p.To = from, len(c.index); p.From < p.To || p.Skipped > 0 {
			c.Parts = append(c.Parts, p)
		}
	}
	c.Terms = slices.Clone(r.Terms)
	for t := range c.Terms {
		c.Terms[t].Columns = slices.Clone(c.Terms[t].Columns)
	}
	c.reorder()
	for k, i := range c.index {
		c.index[k] = int32(r.Place(int(i)))
	}
	return &c
}
