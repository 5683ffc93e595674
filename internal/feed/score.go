package feed

import (
	"context"
	"slices"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/internal/read"
)

// forecast calls visit, in order, with each chunk's outcomes and every model's
// predictions of them. If learn, the models learn each row after predicting
// it. The models may differ only in how they forget.
func (t *Table) forecast(ctx context.Context, models []*formula.Model, learn bool, visit func(observed []float64, byModel [][]blr.Dist)) error {
	type scratch struct {
		rows  []formula.Rows
		dists [][]blr.Dist
	}
	use, fits := formula.Streaming, make([]*formula.Fit, len(models))
	if !learn {
		use = formula.Scoring
	}
	for i, m := range models {
		if _, err := m.Fields(t.Names(), use); err != nil {
			return t.Blame(err)
		}
		if !learn {
			fits[i] = m.Fit()
		}
	}
	stages := []read.Stage[scratch]{read.Parallel(func(c *read.Chunk, s *scratch) (err error) {
		if s.rows == nil {
			s.rows, s.dists = make([]formula.Rows, len(models)), make([][]blr.Dist, len(models))
		}
		for i := 0; i < len(models) && err == nil; i++ {
			if err = models[i].Encode(&s.rows[i], &c.Batch, use); err == nil && !learn {
				s.dists[i], err = fits[i].PredictRows(s.dists[i], &s.rows[i], formula.Observation)
			}
		}
		return t.Blame(err)
	})}
	// A stage for each model lets them work on successive chunks side by side.
	for i := 0; learn && i < len(models); i++ {
		stages = append(stages, read.InOrder(func(_ *read.Chunk, s *scratch) (err error) {
			s.dists[i], err = models[i].StepRows(s.dists[i], &s.rows[i], formula.Observation)
			return t.Blame(err)
		}))
	}
	widest := slices.MaxFunc(models, func(a, b *formula.Model) int { return len(a.Columns()) - len(b.Columns()) })
	return Scan(ctx, t, widest, use, append(stages, read.InOrder(func(c *read.Chunk, s *scratch) error {
		if err := t.Check(c, &s.rows[0], 0); err != nil {
			return err
		}
		visit(s.rows[0].Observed, s.dists)
		return nil
	}))...)
}

// Score returns each model's record on the table. So that the records compare,
// a row that one model leaves unbounded is scored for none.
func (t *Table) Score(ctx context.Context, models []*formula.Model, learn bool, level float64) ([]formula.Record, error) {
	records := slices.Repeat([]formula.Record{{Level: level}}, len(models))
	return records, t.forecast(ctx, models, learn, func(observed []float64, byModel [][]blr.Dist) {
		for row, y := range observed {
			unbounded := slices.IndexFunc(byModel, func(dists []blr.Dist) bool { return !formula.Scorable(dists[row]) })
			for i := range records {
				if unbounded >= 0 {
					records[i].Add(byModel[unbounded][row], y)
				} else {
					records[i].Add(byModel[i][row], y)
				}
			}
		}
	})
}
