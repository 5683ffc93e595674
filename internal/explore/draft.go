package explore

import (
	"errors"
	"fmt"
	"slices"

	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/internal/scene"
)

// An edit is one change to the rows. Row counts from 0 in the rows as the edits
// before it left them.
type edit struct {
	Kind   string  `json:"kind"` // add, move, remove or clear
	Row    int     `json:"row"`
	Column string  `json:"column"` // the predictor on show, of which X is a value
	X      float64 `json:"x"`
	Y      float64 `json:"y"` // as drawn, and so adjusted for the other predictors
}

// A draft is a source's rows after some edits. It copies only those edited.
type draft struct {
	source      *source
	order       []int32 // a row of the source, or ^i for row i of edited
	edited      *formula.Batch
	placedAlong []string // the predictor on show when each edited row was placed
	cleared     bool     // none of the source's rows is left
}

func newDraft(src *source, edits []edit) (*draft, error) {
	if len(edits) > maxEdits {
		return nil, fmt.Errorf("the page keeps up to %d edits; undo some, or reload it", maxEdits)
	}
	d := &draft{source: src, order: make([]int32, src.rows.Len, src.rows.Len+len(edits)), edited: emptyLike(src.rows)}
	for i := range d.order {
		d.order[i] = int32(i)
	}
	for _, e := range edits {
		if err := d.apply(e); err != nil {
			return nil, err
		}
	}
	return d, d.unadjust()
}

var errOutside = errors.New("the formula has no value there, so no point can go there")

// unadjust turns the heights at which points were put into responses.
func (d *draft) unadjust() error {
	if d.edited.Len == 0 {
		return nil
	}
	xs, _, err := d.source.final.Design(d.edited)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(xs, func(x []float64) bool { return x == nil }) {
		return errOutside
	}
	for _, predictor := range slices.Compact(slices.Sorted(slices.Values(d.placedAlong))) {
		section, err := d.source.section(predictor)
		if err != nil {
			return err
		}
		_, adjustments, err := section.Points(scene.Rows{Batch: d.edited, Ys: make([]float64, d.edited.Len)})
		if err != nil {
			return err
		}
		for i, adjustment := range adjustments {
			if d.placedAlong[i] == predictor {
				d.edited.Columns[0].Numbers[i] -= adjustment
			}
		}
	}
	return nil
}

func (d *draft) apply(e edit) error {
	exists := 0 <= e.Row && e.Row < len(d.order)
	placed := slices.Contains(d.source.Predictors, e.Column)
	switch {
	case e.Kind == "clear":
		d.order, d.cleared = d.order[:0], true
	case e.Kind == "remove" && exists:
		d.order = slices.Delete(d.order, e.Row, e.Row+1)
	case e.Kind == "move" && exists && placed:
		d.copyRow(d.edited, e.Row)
		d.order[e.Row] = d.place(e)
	case e.Kind == "add" && (exists || e.Row == len(d.order)) && placed:
		section, err := d.source.section(e.Column)
		if err != nil {
			return err
		}
		appendRow(d.edited, d.source.rows, 0)
		for _, v := range section.Held() {
			d.set(v.Name, v.Held)
		}
		d.order = slices.Insert(d.order, e.Row, d.place(e))
	default:
		return fmt.Errorf("cannot %s row %d of %d in column %q", e.Kind, e.Row+1, len(d.order), e.Column)
	}
	return nil
}

// place puts the last edited row where an edit says, and returns its entry in order.
func (d *draft) place(e edit) int32 {
	d.set(d.source.Response, scene.Cell{Number: e.Y})
	d.set(e.Column, scene.Cell{Number: e.X - d.source.origins[e.Column]})
	d.placedAlong = append(d.placedAlong, e.Column)
	return ^int32(d.edited.Len - 1)
}

// set changes a cell of the last edited row.
func (d *draft) set(name string, cell scene.Cell) {
	c, last := &d.edited.Columns[d.source.column(name)], d.edited.Len-1
	if c.Kind == formula.Text {
		c.Codes[last] = int32(slices.Index(c.Levels, cell.Level))
	} else {
		c.Numbers[last] = cell.Number
	}
}

// copyRow appends row i to a batch.
func (d *draft) copyRow(dst *formula.Batch, i int) {
	if entry := d.order[i]; entry < 0 {
		appendRow(dst, d.edited, int(^entry))
	} else {
		appendRow(dst, d.source.rows, int(entry))
	}
}

// rows returns a copy of the rows from up to to.
func (d *draft) rows(from, to int) scene.Rows {
	b := emptyLike(d.edited)
	for i := from; i < to; i++ {
		d.copyRow(b, i)
	}
	return scene.Rows{Batch: b, Ys: b.Columns[0].Numbers}
}

// learn teaches a model the rows from up to to. A long stretch that no edit has
// touched comes from the source's parts.
func (d *draft) learn(m *formula.Model, from, to int) error {
	loose := emptyLike(d.edited)
	for from < to {
		first, end := int(d.order[from]), from+1
		for first >= 0 && end < to && int(d.order[end]) == first+end-from {
			end++
		}
		if end-from >= partRows {
			untouched, err := d.source.parts.model(first, first+end-from)
			if err == nil {
				err = m.Merge(untouched)
			}
			if err != nil {
				return err
			}
			from = end
		}
		for ; from < end; from++ {
			d.copyRow(loose, from)
		}
	}
	if loose.Len == 0 {
		return nil
	}
	return m.Learn(loose)
}

// emptyLike returns a batch with no rows, and the columns and levels of b.
func emptyLike(b *formula.Batch) *formula.Batch {
	empty := &formula.Batch{}
	for _, c := range b.Columns {
		empty.Columns = append(empty.Columns, formula.Column{Name: c.Name, Kind: c.Kind, Levels: c.Levels})
	}
	return empty
}

// appendRow copies a row between batches with the same columns and levels.
func appendRow(dst, src *formula.Batch, row int) {
	for i := range dst.Columns {
		switch to, from := &dst.Columns[i], &src.Columns[i]; to.Kind {
		case formula.Number, formula.Time:
			to.Numbers = append(to.Numbers, from.Numbers[row])
		case formula.Text:
			to.Codes = append(to.Codes, from.Codes[row])
		}
	}
	dst.Len++
}
