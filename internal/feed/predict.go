package feed

import (
	"context"
	"io"
	"math"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/formula"
	"github.com/blr-go/blr/internal/read"
	"github.com/blr-go/blr/internal/report"
)

// predicted is one chunk's scratch on its way from rows to text.
type predicted struct {
	rows  formula.Rows
	dists []blr.Dist
	text  []byte
}

// Predict writes each row of the table to w with its prediction from m, which
// learns nothing. It returns how many got no interval for lack of a weight.
func (t *Table) Predict(ctx context.Context, m *formula.Model, w io.Writer, layout report.Layout) (unweighted int, err error) {
	output, err := t.newOutput(m, formula.Predicting, w, layout)
	if err != nil {
		return 0, err
	}
	fit := m.Fit()
	err = Scan(ctx, t, m, formula.Predicting,
		read.Parallel(func(c *read.Chunk, p *predicted) (err error) {
			if err := m.Encode(&p.rows, &c.Batch, formula.Predicting); err != nil {
				return t.Blame(err)
			}
			if p.dists, err = fit.PredictRows(p.dists, &p.rows, layout.Target); err != nil {
				return err
			}
			p.text = output.Append(p.text[:0], c.AppendRow, 0, p.dists, nil)
			return nil
		}),
		read.InOrder(func(c *read.Chunk, p *predicted) error {
			if err := t.Check(c, &p.rows, 0); err != nil {
				return err
			}
			for _, d := range p.dists {
				if math.IsNaN(d.Scale) && !math.IsNaN(d.Loc) {
					unweighted++
				}
			}
			return output.write(p.text)
		}))
	if err != nil {
		return unweighted, err
	}
	return unweighted, output.write(nil)
}

// output writes predictions, with their header only once there is something to
// put under it or the table has ended well.
type output struct {
	*report.Predictions
	w      io.Writer
	header []byte
}

func (t *Table) newOutput(m *formula.Model, use formula.Use, w io.Writer, layout report.Layout) (*output, error) {
	if _, err := m.Fields(t.Names(), use); err != nil {
		return nil, t.Blame(err)
	}
	t.KeepRows()
	p := report.NewPredictions(layout, t.Names())
	return &output{p, w, p.Header(t.AppendHeader(nil))}, nil
}

func (o *output) write(text []byte) error {
	if len(o.header) > 0 {
		text, o.header = append(o.header, text...), nil
	}
	if len(text) == 0 {
		return nil
	}
	_, err := o.w.Write(text)
	return err
}
