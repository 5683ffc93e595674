package explore

import (
	"fmt"
	"slices"

	"github.com/blr-go/blr/formula"
)

// An edit is one change to the rows. Row counts from 0 in the rows as the edits
// before it left them.
type edit struct {
	Kind   string  `json:"kind"` // add, move, remove or clear
	Row    int     `json:"row"`
	Column string  `json:"column"` // the predictor that X is a value of
	X      float64 `json:"x"`
	Y      float64 `json:"y"`
}

// A sheet is a source's rows after some edits. It copies only those edited.
type sheet struct {
	source      *source
	order       []int32 // a row of the source, or ^i for row i of edited
	edited      *formula.Batch
	placedAlong []string // the predictor on show when each edited row was placed
	cleared     bool     // none of the source's rows is left
}

func newSheet(src *source, edits []edit) (*sheet, error) {
	if len(edits) > maxEdits {
		return nil, fmt.Errorf("the page keeps up to %d edits; undo some, or reload it", maxEdits)
	}
	s := &sheet{source: src, order: make([]int32, src.rows.Len, src.rows.Len+len(edits)), edited: emptyLike(src.rows)}
	for i := range s.order {
		s.order[i] = int32(i)
	}
	for _, e := range edits {
		if err := s.apply(e); err != nil {
			return nil, err
		}
	}
	return s, s.unadjust()
}

// unadjust turns the heights at which points were put into responses.
func (s *sheet) unadjust() error {
	for _, predictor := range slices.Compact(slices.Sorted(slices.Values(s.placedAlong))) {
		shifts, err := s.source.shifts(s.edited, predictor)
		if err != nil {
			return err
		}
		for i, shift := range shifts {
			if s.placedAlong[i] == predictor {
				s.edited.Columns[0].Numbers[i] += shift
			}
		}
	}
	return nil
}

func (s *sheet) apply(e edit) error {
	exists := 0 <= e.Row && e.Row < len(s.order)
	placed := slices.Contains(s.source.Predictors, e.Column)
	switch {
	case e.Kind == "clear":
		s.order, s.cleared = s.order[:0], true
	case e.Kind == "remove" && exists:
		s.order = slices.Delete(s.order, e.Row, e.Row+1)
	case e.Kind == "move" && exists && placed:
		from, row := s.at(e.Row)
		s.order[e.Row] = s.place(from, row, e)
	case e.Kind == "add" && (exists || e.Row == len(s.order)) && placed:
		s.order = slices.Insert(s.order, e.Row, s.place(s.source.typical, 0, e))
	default:
		return fmt.Errorf("cannot %s row %d of %d in column %q", e.Kind, e.Row+1, len(s.order), e.Column)
	}
	return nil
}

// place copies a row to where an edit puts it, and returns its entry in order.
func (s *sheet) place(from *formula.Batch, row int, e edit) int32 {
	i := s.edited.Len
	appendRow(s.edited, from, row)
	s.edited.Columns[0].Numbers[i] = e.Y
	s.edited.Columns[s.source.column(e.Column)].Numbers[i] = e.X
	s.placedAlong = append(s.placedAlong, e.Column)
	return ^int32(i)
}

// at says where row i is stored.
func (s *sheet) at(i int) (b *formula.Batch, row int) {
	if entry := s.order[i]; entry < 0 {
		return s.edited, int(^entry)
	}
	return s.source.rows, int(s.order[i])
}

// batch returns a copy of all the rows.
func (s *sheet) batch() *formula.Batch {
	all := emptyLike(s.edited)
	for i := range s.order {
		b, row := s.at(i)
		appendRow(all, b, row)
	}
	return all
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
