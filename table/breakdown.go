package table

import (
	"fmt"
	"maps"
	"slices"

	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/internal/columnar"
	"github.com/blr-go/blr/internal/feed"
	"github.com/blr-go/blr/internal/terms"
)

// A breakdown keeps records for each level of a column. The nil one keeps none.
type breakdown struct {
	column  string
	blank   []formula.Record
	byLevel map[string][]formula.Record
}

// newBreakdown has the table read the column, as the last of each batch.
func newBreakdown(t *feed.Table, column string, blank []formula.Record) (*breakdown, error) {
	if column == "" {
		return nil, nil
	}
	at, err := terms.FindColumn(column, t.Names())
	// The model may read the column too, as a number, so this one gets a name that no other has.
	t.Extra = []columnar.Field{{Name: column + " (by level)", Index: at, Kind: columnar.Text}}
	return &breakdown{column, slices.Clone(blank), map[string][]formula.Record{}}, err
}

func (b *breakdown) add(p *feed.Piece[scored]) error {
	if b == nil {
		return nil
	}
	c := &p.Cells.Columns[len(p.Cells.Columns)-1]
	for row, y := range p.Rows.Observed {
		level := ""
		if !c.Missing(row) {
			level = terms.LevelOfText(c.Levels[c.Codes[row]])
		}
		if b.byLevel[level] == nil {
			if b.byLevel[level] = slices.Clone(b.blank); len(b.byLevel) > formula.MaxGroups {
				return fmt.Errorf("column %q has more than %d levels, which is the limit", b.column, formula.MaxGroups)
			}
		}
		addToRecords(b.byLevel[level], p.Own.dists, row, y)
	}
	return nil
}

func (b *breakdown) each(yield func(level string, records []formula.Record)) {
	if b == nil {
		return
	}
	for _, level := range slices.SortedFunc(maps.Keys(b.byLevel), terms.CompareLevels) {
		yield(level, b.byLevel[level])
	}
}
