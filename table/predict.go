package table

import (
	"context"
	"math"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/internal/encode"
	"github.com/blr-go/blr/internal/engine"
	"github.com/blr-go/blr/internal/feed"
)

// predicted is one piece's scratch.
type predicted struct {
	dists []blr.Dist
	answer
}

// Predict sends out a prediction for each row of a table, from m as it is at the start.
// A row from a pipe is answered as soon as it has arrived.
func Predict(ctx context.Context, m *formula.Model, o Options, src Source, out Output) error {
	fit := (*engine.Model)(m.Fit())
	w := &sender{Output: out, model: fit, use: encode.Predicting}
	t, err := w.open(o, src)
	if err != nil {
		return err
	}
	defer t.Close()
	if err := w.start(); err != nil {
		return err
	}
	if out.Target == formula.Observation {
		noteRecord(t, fit)
	}
	noteNextRow(t, fit)
	unweighted := 0
	err = feed.Run(ctx, t, fit, encode.Predicting,
		feed.Parallel(func(p *feed.Piece[predicted]) (err error) {
			if p.Own.dists, err = fit.Predict(p.Own.dists, &p.Rows, engine.Target(out.Target)); err == nil {
				w.add(&p.Own.answer, feed.Lot{Cells: p.Cells, First: p.Before, AppendRow: p.AppendRow}, 0, p.Own.dists, nil)
			}
			return err
		}),
		feed.InOrder(func(p *feed.Piece[predicted]) error {
			for _, d := range p.Own.dists {
				if math.IsNaN(d.Scale) && !math.IsNaN(d.Loc) {
					unweighted++
				}
			}
			if err := w.tell(p.Before, p.Own.dists); err != nil {
				return err
			}
			return w.write(&p.Own.answer)
		}))
	if unweighted > 0 {
		t.Note("a new observation's noise depends on its weight, so a row without %q has no interval (rows: %d); give the weight, or ask for the interval of the mean", m.Options().Weights, unweighted)
	}
	if err != nil {
		return err
	}
	return w.close()
}
