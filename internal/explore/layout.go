package explore

import (
	"errors"
	"fmt"
	"slices"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/formula"
)

// blockRows is how many rows are summed in advance. An edit then costs the rows
// of one block, however long the file.
const blockRows = 512

// A layout is a source's rows in the columns of one set of weights. Those depend
// on the prior, since only a flat one drops reference levels.
type layout struct {
	design
	blocks []*blr.Stats
}

// layout solves all the source's rows under a prior, and lays them out to match.
func (s *source) layout(priors []string, noiseSD float64) (*formula.Snapshot, *layout, error) {
	m := s.model.Clone()
	if err := m.SetPrior(priors, noiseSD); err != nil {
		return nil, nil, err
	}
	solved, err := m.Fit().Snapshot(nil)
	if err != nil {
		return nil, nil, err
	}
	if n := len(solved.Names); n < 2 || n > maxWeights {
		return nil, nil, fmt.Errorf("the page draws models of 2 to %d weights, and this one has %d", maxWeights, n)
	}
	l, err := s.layouts.get(fmt.Sprintf("%q", solved.Names), func() (*layout, error) { return newLayout(solved, s.rows) })
	return solved, l, err
}

func newLayout(solved *formula.Snapshot, rows *formula.Batch) (*layout, error) {
	d, err := newDesign(solved, rows)
	if err != nil {
		return nil, err
	}
	l := &layout{design: d}
	for from := 0; from+blockRows <= rows.Len; from += blockRows {
		block := blr.NewStats(d.dim)
		if err := d.learn(block, from, from+blockRows); err != nil {
			return nil, err
		}
		l.blocks = append(l.blocks, block)
	}
	return l, nil
}

// learn adds the rows from up to to, by whole blocks where it can.
func (l *layout) learn(stats *blr.Stats, from, to int) (err error) {
	for from < to && err == nil {
		block := from / blockRows
		end := min(to, (block+1)*blockRows)
		if end-from == blockRows {
			err = stats.Merge(l.blocks[block])
		} else {
			err = l.design.learn(stats, from, end)
		}
		from = end
	}
	return err
}

// A design is rows as package blr takes them.
type design struct {
	dim    int
	xs, ys []float64 // ys are less any offset
}

func newDesign(solved *formula.Snapshot, rows *formula.Batch) (design, error) {
	d := design{dim: len(solved.Names)}
	xs, offsets, err := solved.Design(rows)
	for i, x := range xs {
		if x == nil {
			return d, errOutside
		}
		d.ys = append(d.ys, rows.Columns[0].Numbers[i]-offsets[i])
	}
	d.xs = slices.Concat(xs...)
	return d, err
}

var errOutside = errors.New("the formula has no value there, so no point can go there")

func (d *design) x(from, to int) []float64 { return d.xs[from*d.dim : to*d.dim] }

func (d *design) learn(stats *blr.Stats, from, to int) error {
	return stats.AddRows(d.x(from, to), d.ys[from:to])
}
