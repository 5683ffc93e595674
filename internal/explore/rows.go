package explore

import (
	"context"
	"fmt"
	"slices"

	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/internal/encode"
	"github.com/blr-go/blr/internal/engine"
	"github.com/blr-go/blr/internal/feed"
	"github.com/blr-go/blr/internal/terms"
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
	kept := newKeeper(learning)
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
			s.rows.Columns = append(s.rows.Columns, kept.column(i))
		}
	}
	for _, field := range predicting {
		c := s.column(field.Name)
		if c <= 0 || s.rows.Columns[c].Kind == formula.Text {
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
		return fmt.Errorf("%q has no column of numbers or dates on its right, so there is no line to draw", m.Formula())
	}
	return nil
}

// A keeper collects the usable rows of batch after batch.
type keeper struct {
	columns []formula.Column
	texts   [][]string
	ys      []float64
	skipped int
}

func newKeeper(fields []formula.Field) *keeper {
	k := &keeper{texts: make([][]string, len(fields))}
	for _, field := range fields {
		k.columns = append(k.columns, formula.Column{Name: field.Name})
	}
	return k
}

func (k *keeper) add(b *formula.Batch, rows *encode.Rows) {
	bad := map[int]bool{}
	for _, e := range rows.Bad {
		bad[e.Row] = true
	}
	for row := range b.Len {
		if bad[row] || slices.ContainsFunc(b.Columns, func(c formula.Column) bool { return c.Missing(row) }) {
			k.skipped++
			continue
		}
		k.ys = append(k.ys, rows.Observed[row])
		for i := range b.Columns {
			from, to := &b.Columns[i], &k.columns[i]
			if to.Kind = from.Kind; from.Kind == formula.Text {
				k.texts[i] = append(k.texts[i], terms.LevelOfText(from.Levels[from.Codes[row]]))
			} else {
				to.Numbers = append(to.Numbers, from.Numbers[row])
			}
		}
	}
}

func (k *keeper) column(i int) formula.Column {
	if c := k.columns[i]; c.Kind != formula.Text {
		return c
	}
	return formula.Texts(k.columns[i].Name, k.texts[i]...)
}
