package explore

import (
	"context"
	"fmt"
	"slices"

	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/internal/encode"
	"github.com/blr-go/blr/internal/engine"
	"github.com/blr-go/blr/internal/feed"
	"github.com/blr-go/blr/internal/scene"
	"github.com/blr-go/blr/internal/terms"
	"gonum.org/v1/gonum/floats"
)

// read keeps the rows that m can learn.
func (s *source) read(ctx context.Context, t *feed.Table, m *formula.Model) error {
	learning, err := m.Fields(t.Names(), formula.Learning)
	if err != nil {
		return t.Blame(err)
	}
	if inputs := len(learning) - 1; inputs > maxWeights {
		return fmt.Errorf("%q reads %d predictors, and the page takes up to %d weights", m.Formula(), inputs, maxWeights)
	}
	kept := keeper{kinds: make([]formula.Kind, len(learning)), cells: make([][]scene.Cell, len(learning))}
	err = feed.Run(ctx, t, (*engine.Model)(m), encode.Learning,
		feed.InOrder(func(p *feed.Piece[struct{}]) error {
			if kept.add(p.Cells, &p.Rows); len(kept.ys) > maxRows {
				return fmt.Errorf("%s: the page takes up to %d rows; 'blr plot' draws any number", t.Name, maxRows)
			}
			return nil
		}))
	if err != nil {
		return err
	}
	if len(kept.ys) == 0 {
		return fmt.Errorf("%s has no row with a value in each of %q", t.Name, m.Columns())
	}
	s.Notes = t.Notes()
	if kept.skipped > 0 {
		s.Notes = append(s.Notes, fmt.Sprintf("Rows skipped for a missing or bad value: %d.", kept.skipped))
	}
	predicting, err := m.Fields(t.Names(), formula.Predicting)
	if err != nil {
		return err
	}

	// Columns that are not read stay, empty, since "y ~ . - z" must find z.
	s.rows = formula.NewBatch(formula.Numbers(s.Response, kept.ys...))
	for index, name := range t.Names() {
		if name != "" {
			s.Columns = append(s.Columns, spell(name))
		}
		isHere := func(f formula.Field) bool { return f.Index == index }
		if i := slices.IndexFunc(learning, isHere); i < 0 && name != s.Response {
			s.rows.Columns = append(s.rows.Columns, formula.Column{Name: name})
		} else if slices.ContainsFunc(predicting, isHere) && learning[i].Name != s.Response {
			s.rows.Columns = append(s.rows.Columns, scene.ColumnOf(learning[i].Name, kept.kinds[i], len(kept.ys), func(row int) scene.Cell { return kept.cells[i][row] }))
		}
	}
	for _, field := range predicting {
		c := s.column(field.Name)
		// Under is.na() a row may lack a number, and would have no place along it.
		if c <= 0 || s.rows.Columns[c].Kind == formula.Text || floats.HasNaN(s.rows.Columns[c].Numbers) {
			continue
		}
		// A number that is a category too has a line only at its own values, so it is held at their median.
		if slices.ContainsFunc((*engine.Model)(m).Formula().Variables, func(v *terms.Variable) bool { return v.Factor && v.Column() == field.Name }) {
			middle := slices.Sorted(slices.Values(s.rows.Columns[c].Numbers))[s.rows.Len/2]
			s.hold = append(s.hold, fmt.Sprint(field.Name, "=", middle))
		} else {
			s.Predictors = append(s.Predictors, field.Name)
		}
	}
	if len(s.Predictors) == 0 {
		return fmt.Errorf("%q has no column of numbers or dates on its right, so there is no line to draw; one in factor(), or with missing values, does not count", m.Formula())
	}
	return nil
}

// A keeper collects the complete rows of batch after batch.
type keeper struct {
	kinds   []formula.Kind // by field
	cells   [][]scene.Cell
	ys      []float64
	skipped int
}

func (k *keeper) add(b *formula.Batch, rows *encode.Rows) {
	k.skipped += b.Len
	for _, places := range rows.Complete() {
		k.skipped -= len(places)
		for _, row := range places {
			k.ys = append(k.ys, rows.Observed[row])
			for i := range k.cells {
				cell := scene.CellAt(&b.Columns[i], row)
				k.kinds[i], k.cells[i] = b.Columns[i].Kind, append(k.cells[i], cell)
			}
		}
	}
}
