package engine

import (
	"cmp"
	"math"
	"slices"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/internal/encode"
	"github.com/blr-go/blr/internal/pool"
)

// following is the online model of a summing learner that has blocks.
type following struct {
	*pool.Online
	fullLoader
	settings *settings
	stale    bool // it must be made anew before the next row, from its spreads
}

// follow makes the online model anew, unless it is up to date.
func (l *summing) follow(p part) error {
	old := l.following
	if old != nil && old.settings == p.settings && !old.stale && !old.Due() {
		return nil
	}
	blocked := p.blocked(l.blocks, true)
	if blocked < 0 { // a category with another prior has just become the largest
		blocked = old.plan.Blocked
	}
	solution, err := p.layOutBlocks(l.blocks, blocked, oneSpare)
	if l.following = nil; err != nil {
		return err
	}
	var earlier *pool.Spreads
	if l.blocks.mu.Lock(); old != nil && old.settings == p.settings && old.plan.Blocked == blocked {
		earlier = old.Spreads
	} else if blocked == p.blocked(l.blocks, false) {
		earlier = l.blocks.known(p.settings)
	}
	l.blocks.mu.Unlock()
	f := &following{fullLoader: solution.newLoader(), settings: p.settings}
	solution.pooling.blocks = nil // or the plan would keep them in memory past their next copy
	if f.Online, err = pool.Follow(l.blocks.sums, *f.plan, earlier); err == nil {
		f.read(p.Design, p.rows)
		l.following = f
	}
	return err
}

// stepBlocks is step for a learner that has blocks.
func (l *summing) stepBlocks(p part, target Target, dst []blr.Dist) (failed error) {
	if l.online = nil; l.following != nil {
		l.following.read(p.Design, p.rows)
	}
	for i := p.from; i < p.to; i++ {
		learns := !p.unknown && !math.IsNaN(encode.At(p.rows.Y, i, math.NaN()))
		if failed == nil {
			failed = l.follow(p)
		}
		switch dst[i] = missing; {
		case failed != nil && learns:
			failed = cmp.Or(failed, l.add(p.slice(i, i+1)))
		case learns:
			dst[i], failed = l.stepRow(p, i, target)
		case failed == nil:
			l.following.load(l.blocks.sums, i, false)
			dst[i] = l.following.Predict(l.blocks.sums, l.following.Row, predictionWeight(p.rows, i, target))
		}
	}
	if failed != nil {
		l.rest()
	} else if l.following != nil {
		l.following.rows = nil
		clear(l.following.copies)
	}
	return failed
}

// stepRow predicts row i and learns it, even after an error.
func (l *summing) stepRow(p part, i int, target Target) (d blr.Dist, err error) {
	l.blocks = l.blocks.own()
	sums, older, own := l.blocks.sums, 1.0, 1.0 // the discounts of the earlier rows, and of this one
	if p.forget.rows > 0 {
		older = discount(1, p.forget.rows)
	} else if t := encode.At(p.rows.Time, i, 0); p.forget.span > 0 {
		older, own, l.now = discount(max(0, t-l.now), p.forget.span), discount(max(0, l.now-t), p.forget.span), max(l.now, t)
	}
	if older < 1 {
		l.following.stale = !l.following.Discount(sums, older)
		sums.Discount(older)
	}
	f := l.following
	if !f.load(sums, i, true) || f.stale {
		f.stale = true
		if err = l.follow(p); err == nil {
			f = l.following
			f.load(sums, i, true)
		}
	}
	if err == nil {
		var mean blr.Dist
		if target == Mean {
			mean = f.Predict(sums, f.Row, math.Inf(1))
		}
		if d, err = f.Learn(sums, f.Row, own); target == Mean {
			d = mean
		}
	}
	sums.Add(f.Row, own)
	return d, err
}

// rowWork is how many bytes of a learner one step goes through.
func rowWork(l learner, d *encode.Design) int64 {
	b := l.inBlocks(d)
	if b == nil {
		return l.bytes()
	}
	columns := b.columns()
	_, width := needsBlocks(d, columns)
	return summaryBytes(width - slices.Max(columns) + 1)
}

// denseUntil returns the first of some rows that takes a grouping past manyToStep columns, or their end.
func (l *summing) denseUntil(p part) int {
	d, room := p.Design, manyToStep-max(0, l.width-p.Design.Dense)
	for _, g := range d.Groupings {
		room -= g.Width * min(p.len(), len(p.rows.Terms[g.Terms[0]].Keys))
	}
	if room >= 0 || p.unknown || !p.rows.Use.Learns() {
		return p.to
	}
	columns, met := l.columns(d), map[encode.Combination]bool{}
	for i := p.from; i < p.to; i++ {
		for n, g := range d.Groupings {
			values := &p.rows.Terms[g.Terms[0]]
			c := encode.Combination{Term: g.Terms[0], Key: values.Keys[values.Codes[i]]}
			if _, known := l.start[c]; !known && !met[c] && !math.IsNaN(p.rows.Y[i]) {
				met[c], columns[n] = true, columns[n]+g.Width
			}
			if columns[n] > manyToStep && p.eliminable(n) || columns[n] > manyToAdd {
				return i
			}
		}
	}
	return p.to
}
