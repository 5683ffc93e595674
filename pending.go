package blr

import "github.com/blr-go/blr/internal/kernel"

// pendingRows are the rows on their way to the summary, which takes them faster in blocks.
type pendingRows struct {
	n                     int
	xs, ys, ws, discounts []float64
	lows                  []float64 // empty, or as xs
	weighted, discounted  bool
}

// pendingLimit trades the mean time of a step against that of the step that moves the rows.
const pendingLimit = 64

// add keeps a row, and reports whether p is now full.
func (p *pendingRows) add(x, low []float64, y, w, discount float64) bool {
	if p.n == len(p.ys) {
		p.grow(len(x))
	}
	at := p.n * len(x)
	copy(p.xs[at:], x)
	if low != nil {
		p.lows = append(p.lows, make([]float64, len(p.xs)-len(p.lows))...)
		copy(p.lows[at:], low)
	}
	p.ys[p.n], p.ws[p.n], p.discounts[p.n] = y, w, discount
	p.weighted, p.discounted = p.weighted || w != 1, p.discounted || discount != 1
	p.n++
	return p.n == pendingLimit
}

// grow makes room in two steps, so that a model that only ever sees a few rows stays small.
func (p *pendingRows) grow(dim int) {
	rows := pendingLimit
	if p.n == 0 {
		rows /= 8
	}
	longer := func(s []float64, n int) []float64 { return append(make([]float64, 0, n), s...)[:n] }
	p.xs, p.ys, p.ws, p.discounts = longer(p.xs, rows*dim), longer(p.ys, rows), longer(p.ws, rows), longer(p.discounts, rows)
}

func (p *pendingRows) addTo(s *Stats) {
	if p.n == 0 {
		return
	}
	b := batches.Get().(*batch)
	defer batches.Put(b)
	b.block.Reset(p.n, s.dim+1)
	b.block.SetRows(p.xs, p.ys)
	for r := 0; r < p.n && (r+1)*s.dim <= len(p.lows) && len(p.lows) > 0; r++ {
		b.block.SetLow(r, p.lows[r*s.dim:][:s.dim])
	}
	var ws, discounts, weights []float64
	if p.weighted || p.discounted {
		ws, discounts, weights = p.ws, p.discounts, b.weights[:p.n]
		clear(weights)
		kernel.MulAdd(weights, ws, discounts[:p.n])
	}
	b.block.Weigh(weights)
	b.block.AddTo(s.cross.Vector)
	s.addRows(p.n, ws, discounts)
}

func (p *pendingRows) moveTo(s *Stats) {
	p.addTo(s)
	p.n, p.lows, p.weighted, p.discounted = 0, p.lows[:0], false, false
}
