package engine

import (
	"math"
	"slices"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/internal/encode"
)

// CommitEach is Commit that predicts every row just before it learns it, as Step does. It appends
// to dst the surprise of each row of the batch, which is NaN for one that teaches nothing.
func (m *Model) CommitEach(dst []float64, rows *encode.Rows) ([]float64, error) {
	m.writer.Lock()
	defer m.writer.Unlock()
	err := m.admitAndTake(rows, encode.Learning, func(s *settings, rows *encode.Rows) error {
		dists := m.spareDists(rows, math.MaxInt)
		err := m.take(s, rows, Observation, dists, true, func(*group, part) bool { return true })
		dst = appendSurprises(dst, rows, dists)
		return err
	})
	return dst, err
}

// ApplyEach is to Apply as CommitEach is to Commit.
func (m *Model) ApplyEach(observe func(d blr.Dist, y float64), batches ...*encode.Rows) (surprises []float64, err error) {
	err = m.apply(observe, &surprises, batches)
	return surprises, err
}

// Rehearse returns what ApplyEach would, and leaves the model as it is. It copies only the rows' groups.
func (m *Model) Rehearse(batches ...*encode.Rows) ([]float64, error) {
	if m.Formula().Lagged != nil { // rows that wait for their lags are not sorted into groups yet
		return m.Clone().ApplyEach(nil, batches...)
	}
	c := m.Blank()
	clear(c.state.groups)
	m.mu.RLock()
	c.state.ledger = m.state.ledger
	for _, rows := range batches {
		for _, p := range rows.Parts {
			if g := m.state.groups[p.Key]; g != nil && c.state.groups[p.Key] == nil {
				c.state.groups[p.Key] = g.recast(nil)
			}
		}
	}
	m.mu.RUnlock()
	return c.ApplyEach(nil, batches...)
}

// appendSurprises takes the predictions of the usable rows as the learners have made them.
func appendSurprises(dst []float64, rows *encode.Rows, dists []blr.Dist) []float64 {
	from := len(dst)
	dst = slices.Grow(dst, rows.Len)[:from+rows.Len]
	for i := range dst[from:] {
		dst[from+i] = math.NaN()
	}
	for i, d := range dists {
		dst[from+rows.Place(i)] = d.Surprise(rows.Y[i])
	}
	return dst
}
