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
	charges  *charges // of the fixed columns
	stale    bool     // it must be made anew before the next row, from its spreads
}

// follow makes the online model anew.
func (l *summing) follow(s *settings) error {
	old, blocked := l.following, s.blocked(l.blocks, true)
	if blocked < 0 { // a category with another prior has just become the largest
		blocked = old.plan.Blocked
	}
	solution, err := s.layOutBlocks(l.blocks, blocked, oneSpare)
	if l.following = nil; err != nil {
		return err
	}
	var earlier *pool.Spreads
	if l.blocks.mu.Lock(); old != nil && old.settings == s && old.plan.Blocked == blocked {
		earlier = old.Spreads
	} else if blocked == s.blocked(l.blocks, false) {
		earlier = l.blocks.known(s)
	}
	l.blocks.mu.Unlock()
	f := &following{fullLoader: solution.newLoader(), settings: s, charges: solution.charges}
	solution.pooling.blocks = nil // or the plan would keep them in memory past their next copy
	if f.Online, err = pool.Follow(l.blocks.sums, *f.plan, earlier); err == nil {
		l.following = f
	}
	return err
}

// stepBlocks is step for a learner that has blocks.
func (l *summing) stepBlocks(p part, target Target, dst []blr.Dist) (failed error) {
	l.online = nil
	for p.len() > 0 && failed == nil {
		if f := l.following; f == nil || f.settings != p.settings || f.stale || f.Due() {
			failed = l.follow(p.settings)
		}
		if failed == nil {
			p.from, failed = l.stepWhileFresh(p.slice(p.from, min(p.to, p.from+mostAtOnce)), target, dst)
		}
	}
	if l.aged = false; failed != nil {
		l.rest()
	}
	for i := p.from; i < p.to; i++ {
		if dst[i] = missing; p.teaches(i) {
			p.standInBlindly(i)
			failed = cmp.Or(failed, l.add(p.slice(i, i+1)))
		}
	}
	return failed
}

// mostAtOnce bounds the rows whose levels are looked up in vain when an online model goes stale.
const mostAtOnce = 256

func (p part) teaches(i int) bool {
	return !p.unknown && !math.IsNaN(encode.At(p.rows.Y, i, math.NaN()))
}

// stepWhileFresh takes rows until the online model must be made anew, and returns the first that it has not taken.
func (l *summing) stepWhileFresh(p part, target Target, dst []blr.Dist) (i int, err error) {
	defer p.rows.Release(p.rows.Mark())
	f, forgets, next := l.following, p.forget.byHalfLife(), p.from
	catchUp := func(to int) { // the common columns are quicker to add many rows at a time
		if !forgets && next < to {
			l.blocks.addCommon(p.rows, next, to, nil)
		}
	}
	f.read(l.blocks, p.rows, p.from, p.to)
	defer func() {
		f.rows, f.found = nil, nil // so as not to hold the batch in memory
		clear(f.copies)
	}()
	for i = p.from; i < p.to && err == nil && !f.Due(); i++ {
		if !p.teaches(i) {
			catchUp(i)
			f.load(l.blocks.sums, i, false)
			dst[i], next = f.Predict(l.blocks.sums, f.Row, predictionWeight(p.rows, i, target)), i+1
			continue
		}
		l.blocks = l.blocks.own()
		sums, own := l.blocks.sums, l.age(p, i)
		if f.stale = f.stale || !f.load(sums, i, true); f.stale {
			break
		}
		var before blr.Dist
		if p.standIns != nil {
			before = p.standIns.standIn(&p, i, func(weight float64) blr.Dist { return f.Predict(sums, f.Row, weight) })
			f.loader.load(i)
		} else if target == Mean {
			before = f.Predict(sums, f.Row, math.Inf(1))
		}
		if dst[i], err = f.Learn(sums, f.Row, own); target == Mean || p.standIns != nil {
			dst[i] = before
		}
		if l.aged = false; forgets {
			sums.Add(f.Row, own)
		} else {
			sums.AddToLevels(f.Row, 1)
		}
		if f.charges != nil {
			f.charges.add(own, f.plan.Fixed.Common, f.filled)
			f.SetWeightCost(f.charges.cost())
		}
	}
	catchUp(i)
	return i, err
}

// age lets the time before row i pass, once however often it is called, and returns the row's own discount.
func (l *summing) age(p part, i int) float64 {
	older, own := 1.0, 1.0
	if t := encode.At(p.rows.Time, i, 0); p.forget.span > 0 {
		older, own, l.now = discount(max(0, t-l.now), p.forget.span), discount(max(0, l.now-t), p.forget.span), max(l.now, t)
	} else if p.forget.rows > 0 && !l.aged {
		older, l.aged = discount(1, p.forget.rows), true
	}
	if older < 1 {
		l.following.stale = !l.following.Discount(l.blocks.sums, older)
		l.blocks.sums.Discount(older)
		l.following.charges.discount(older)
	}
	return own
}

// rowWork is how many bytes of a learner one step goes through.
func rowWork(l learner, d *encode.Design) int64 {
	b := l.inBlocks(d)
	if b == nil {
		return solvedBytes(l)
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
