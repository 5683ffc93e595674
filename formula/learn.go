package formula

import (
	"runtime"
	"sync"

	"github.com/blr-go/blr"
)

// Learn learns a batch. Rows with a missing value are skipped and counted. If
// any row is bad, the error is a [*blr.RowError] and nothing is learned.
func (m *Model) Learn(b *Batch) error {
	rows, err := m.encodeWhole(b, Learning)
	if err != nil {
		return err
	}
	return m.Commit(rows)
}

// encodeWhole encodes a batch, and takes a bad row for an error.
func (m *Model) encodeWhole(b *Batch, use Use) (*Rows, error) {
	if m.open && use != Predicting {
		if _, err := m.Fields(b.Names(), use); err != nil {
			return nil, err
		}
	}
	rows := new(Rows)
	if err := m.Encode(rows, b, use); err != nil {
		return nil, err
	}
	if len(rows.Bad) > 0 {
		return nil, rows.Bad[0]
	}
	return rows, nil
}

// Commit learns rows that were encoded for [Learning], and counts the bad
// among those skipped. After an error nothing is learned.
func (m *Model) Commit(rows *Rows) error {
	together := len(rows.runs) > 1 && m.forget == forgetting{} && rows.dense()
	shares := rows.shares[:0]
	err := m.eachRun(rows, Learning, func(g *group, s *shape, r run) error {
		g.live = nil
		if !rows.summed && !together {
			return g.learn(s, m.forget, &rows.frame, r.from, r.to)
		}
		if g.rows += int64(r.to - r.from); g.tally == nil {
			g.tally = newTally(s)
		}
		if rows.summed {
			return g.tally.stats.Merge(rows.sum)
		}
		shares = append(shares, blr.Run{Stats: g.tally.stats, From: r.from, To: r.to})
		return nil
	})
	if rows.shares = shares; err != nil || len(shares) == 0 {
		return err
	}
	return addRuns(rows.denseColumns(), shares)
}

// addRuns is [blr.AddRuns] for runs of distinct groups. So many thousands are
// most of the work on a batch, and are shared among the cores.
func addRuns(columns blr.Columns, runs []blr.Run) error {
	const leastShare = 4096
	errs := make([]error, max(1, min(runtime.GOMAXPROCS(0), len(runs)/leastShare)))
	add := func(i int) { errs[i] = blr.AddRuns(columns, runs[i*len(runs)/len(errs):(i+1)*len(runs)/len(errs)]) }
	var cores sync.WaitGroup
	for i := 1; i < len(errs); i++ {
		cores.Go(func() { add(i) })
	}
	add(0)
	cores.Wait()
	return errs[0] // each judges the whole batch, and so alike
}

// eachRun checks that the model can take the rows, and then hands each group
// its share.
func (m *Model) eachRun(rows *Rows, use Use, take func(*group, *shape, run) error) error {
	if rows.use != use {
		panic("formula: rows were encoded for another use")
	}
	s, err := m.shapeFor(rows)
	if err != nil {
		return err
	}
	if err := m.checkSeconds(s, rows); err != nil {
		return err
	}
	bytes, err := m.checkGrowth(s, rows)
	if err != nil {
		return err
	}
	m.shape.Store(s)
	m.bytes, m.ungrouped = bytes, m.ungrouped+int64(rows.ungrouped)
	for _, r := range rows.runs {
		g := r.group
		if g == nil {
			g = newGroup()
			m.groups[r.key] = g
		}
		if g.skipped += int64(r.skipped); r.from < r.to {
			if err := take(g, s, r); err != nil {
				return err
			}
		}
	}
	return nil
}

// shapeFor returns the shape that the model has once it has taken the rows.
func (m *Model) shapeFor(rows *Rows) (*shape, error) {
	known := m.shape.Load()
	switch {
	case rows.shape == nil || rows.shape == known:
		return known, nil
	case known != nil:
		return known, known.checkKinds(rows.shape.kinds)
	}
	return rows.shape, nil
}
