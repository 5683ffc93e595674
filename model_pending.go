package blr

import (
	"slices"

	"github.com/blr-go/blr/internal/kernel"
)

// pendingRows are the rows on their way to the summary, which takes them faster in blocks.
// There is always room for one more.
type pendingRows struct {
	n                     int
	xs, ys, ws, discounts []float64
	lows                  []float64 // empty, or as xs
	weighted, discounted  bool
}

// pendingLimit trades the mean time of a step against that of the step that moves the rows: by 64
// rows, the fixed cost of a move is a small part of it.
const pendingLimit = 64

// reset empties p. Its room starts at 8 rows and grows to an eighth of the steps taken, so that each
// of many models that only ever see a few rows stays small.
func (p *pendingRows) reset(dim, steps int) {
	limit := pendingLimit
	if dim < 48 { // the kernel's narrow path, on which a move takes only microseconds
		limit *= 4
	}
	rows := max(len(p.ys), 8)
	for rows < min(steps/8, limit) {
		rows *= 2
	}
	if rows > len(p.ys) {
		all := make([]float64, rows*(3+dim)+kernel.Slack)
		p.ys, p.ws, p.discounts, p.xs = all[:rows], all[rows:2*rows], all[2*rows:3*rows], all[3*rows:]
	}
	copy(p.ws, ones)
	copy(p.discounts, ones)
	p.n, p.lows, p.weighted, p.discounted = 0, p.lows[:0], false, false
}

// next returns the place for the next row's x.
func (p *pendingRows) next(dim int) []float64 { return p.xs[p.n*dim:] }

// set starts the next row. Filling next does the same for one with no low halves and a weight of 1.
func (p *pendingRows) set(x, low []float64, w float64) {
	copy(p.next(len(x)), x)
	if low != nil {
		p.lows = append(p.lows, make([]float64, len(p.xs)-len(p.lows))...)
		copy(p.lows[p.n*len(x):], low)
	}
	if w != 1 {
		p.ws[p.n], p.weighted = w, true
	}
}

// add completes the next row, and reports whether p is now full.
func (p *pendingRows) add(y, discount float64) bool {
	p.ys[p.n] = y
	if discount != 1 {
		p.discounts[p.n], p.discounted = discount, true
	}
	p.n++
	return p.n == len(p.ys)
}

// addTo adds the rows, which must be good, to s.
func (p *pendingRows) addTo(s *Stats) {
	b := adders.Get().(*adder)
	defer adders.Put(b)
	var ws, discounts []float64
	if p.weighted {
		ws = p.ws[:p.n]
	}
	if p.weighted || p.discounted {
		discounts = p.discounts[:p.n]
	}
	rows := kernel.Rows{Dim: s.dim, X: kernel.Vector{Hi: p.xs}, Y: p.ys[:p.n], Weights: b.discounted(ws, discounts)}
	if len(p.lows) > 0 {
		rows.X.Lo = p.lows
	}
	b.cross.Add(s.cross.Packed, &rows)
	s.countRows(p.n, ws, discounts)
}

// addRow adds one good row. It copies x and low, so that they need not escape to the heap.
func (s *Stats) addRow(x, low []float64, y, w, discount float64) {
	row := pendingRows{n: 1, xs: slices.Clone(x), lows: slices.Clone(low), ys: []float64{y}, ws: []float64{w}, discounts: []float64{discount}, weighted: true}
	row.addTo(s)
}

// flush moves the pending rows to the summary.
func (m *Model) flush() {
	p := &m.pending
	if m.lent == nil {
		p.addTo(m.stats)
	}
	p.reset(m.stats.dim, m.steps)
}
