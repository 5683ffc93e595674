package engine

import (
	"cmp"
	"errors"
	"iter"
	"math"
	"slices"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/internal/encode"
)

// summing is the learner that keeps a summary and no rows. It forgets, if at all,
// by discounting that summary.
type summing struct {
	summary // without stats until the first row
	stepper

	// Bars, or a category of many levels, need these in place of the summary and the stepper.
	blocks    *blocks
	following *following
	aged      bool // the row that is being stepped has discounted the earlier ones

	now float64 // the clock; -Inf if there is none

	// ahead holds, in order of time, rows that a version 1 file had set aside as
	// too far past its clock. Each is learned when the clock reaches it.
	ahead []encode.Kept
}

func newSumming() *summing { return &summing{now: math.Inf(-1)} }

func (l *summing) learn(p part) error {
	l.rest()
	return l.add(p)
}

func (l *summing) step(p part, target Target, dst []blr.Dist) error {
	var err error
	if l.blocks == nil && len(p.Bars) == 0 {
		dense := l.denseUntil(p)
		if err = l.stepThrough(l, p.slice(p.from, dense), target, dst); dense == p.to {
			return err
		}
		p.from = dense
	}
	if l.blocks == nil {
		l.useBlocks(p.Design)
	}
	if p.blocked(l.blocks, true) < 0 {
		l.following = nil
		return cmp.Or(err, l.stepThrough(l, p, target, dst))
	}
	return cmp.Or(err, l.stepBlocks(p, target, dst))
}

func (l *summing) stepping() bool { return l.online != nil || l.following != nil }
func (l *summing) rest()          { l.online, l.following = nil, nil }

// add ages the summary, and adds rows to it.
func (l *summing) add(p part) error {
	if l.ready(p.Design); !p.forget.byHalfLife() {
		l.tallies = nil
	}
	switch forget := p.forget; {
	case forget.span > 0:
		return l.addTimed(p, slices.Max(p.rows.Time[p.from:p.to]))
	case forget.rows > 0:
		return l.addAged(p, float64(p.len()), forget.rows, func(i int) float64 { return float64(p.to - 1 - i) })
	case l.blocks != nil:
	case p.folds != nil:
		return p.folds.addInOrder(p, &l.summary)
	case p.rows.Sum != nil && p.len() == len(p.rows.Y):
		return l.stats.Merge(p.rows.Sum)
	case p.together != nil:
		*p.together = append(*p.together, blr.Run{Stats: l.stats, From: p.from, To: p.to})
		return nil
	}
	return l.addRows(p.rows, p.from, p.to, nil)
}

// addTimed moves the clock on to latest, if that is later, and adds each row at its
// age by the clock. Since 2^−a · 2^−b = 2^−(a+b), the order of rows cannot matter.
func (l *summing) addTimed(p part, latest float64) error {
	passed := latest - l.now
	l.now = max(l.now, latest)
	if err := l.addAged(p, passed, p.forget.span, func(i int) float64 { return l.now - p.rows.Time[i] }); err != nil {
		return err
	}
	if len(l.ahead) == 0 || l.ahead[0].Time > l.now {
		return nil
	}
	n, _ := slices.BinarySearchFunc(l.ahead, math.Nextafter(l.now, math.Inf(1)), func(row encode.Kept, t float64) int { return cmp.Compare(row.Time, t) })
	reached := part{settings: p.settings, rows: encode.FromKept(l.design, l.ahead[:n]), to: n}
	l.ahead = l.ahead[n:]
	return l.addTimed(reached, l.now)
}

// addAged lets some time pass for the summary, and adds rows of given ages.
func (l *summing) addAged(p part, passed, halfLife float64, age func(i int) float64) error {
	if l.blocks == nil {
		l.startTallies()
	}
	if passed > 0 && l.blocks != nil {
		l.blocks.sums.Discount(discount(passed, halfLife))
	} else if passed > 0 {
		l.tallies.discount(discount(passed, halfLife))
		if err := l.stats.Discount(discount(passed, halfLife)); err != nil {
			return err
		}
	}
	if p.len() == 0 {
		return nil
	}
	defer p.rows.Release(p.rows.Mark())
	discounts := p.rows.Scratch(p.len())
	for i := range discounts {
		discounts[i] = discount(age(p.from+i), halfLife)
	}
	err := l.addRows(p.rows, p.from, p.to, discounts)
	if err == nil && l.tallies != nil {
		l.tally(p.rows, p.from, p.to, discounts)
	}
	return err
}

// discount is what is left of a row of some age.
func discount(age, halfLife float64) float64 { return math.Exp2(-age / halfLife) }

func (l *summing) startOnline(s *settings) (*online, error) {
	from := l
	if s.forget.byHalfLife() && s.Design.HasCategories && l.blocks == nil && l.tallies == nil {
		own, _ := l.summarise(s.Design)       // only blocks can fail
		from = &summing{summary: own.clone()} // since others may be reading l
		from.startTallies()
	}
	o, solution, err := newOnline(s, from)
	if err != nil {
		return nil, err
	}
	a := &ageing{prior: solution.Prior, halfLife: s.forget.span, now: l.now, until: math.Inf(1), perRow: 1}
	if a.charges, a.common, a.filled = solution.charges, slices.Concat(o.dense...), &o.filled; s.forget.rows > 0 {
		a.perRow = discount(1, s.forget.rows)
	}
	if len(l.ahead) > 0 {
		a.until = l.ahead[0].Time
	}
	// A discounted summary rounds by its batches, which the predictions must not do. Categories move its columns.
	if !s.forget.byHalfLife() && !s.Design.HasCategories {
		a.model, err = blr.Follow(func() *blr.Stats { return l.abreast(o) }, solution.Prior)
	} else if a.model, err = blr.Resume(solution.Stats, solution.Prior); err == nil && s.forget.rows > 0 {
		err = a.model.SetHalfLife(s.forget.rows)
	}
	o.rowModel = a
	return o, err
}

// abreast returns the summary in an online model's columns, with the rows that only that has had.
func (l *summing) abreast(o *online) *blr.Stats {
	if o.owed.len() > 0 {
		_ = l.add(o.owed) // admitted rows without categories cannot fail
		o.owed.from = o.owed.to
	}
	own, _ := l.summarise(o.settings.Design) // only blocks can fail
	return own.stats.Select(o.layout.source)
}

func (l *summing) summarise(d *encode.Design) (*summary, error) {
	if l.blocks != nil {
		return l.blocks.swept().dense(-1)
	} else if l.stats == nil {
		return new(newSummary(d)), nil
	}
	return l.swept(), nil
}

func (l *summing) inBlocks(d *encode.Design) *blocks {
	if l.blocks == nil && len(d.Bars) > 0 {
		return newBlocks(d)
	}
	return l.blocks
}

func (l *summing) folded() *folds { return nil }

var errCannotMerge = errors.New("models that forget, or keep a window, by the order of their rows cannot merge, since nothing says how those interleave; name a time column with Options.Time")

func (l *summing) merge(learner learner, s *settings) error {
	other := learner.(*summing)
	switch l.rest(); {
	case s.forget.rows > 0:
		return errCannotMerge
	case other.stats == nil && other.blocks == nil:
		return nil
	}
	l.ready(s.Design)
	other.ready(s.Design)
	if s.forget.span > 0 {
		l.ahead, other.ahead = slices.SortedStableFunc(slices.Values(slices.Concat(l.ahead, other.ahead)), byTime), nil
		now := max(l.now, other.now)
		if err := errors.Join(l.addTimed(part{settings: s}, now), other.addTimed(part{settings: s}, now)); err != nil {
			return err
		}
	}
	if l.blocks == nil && other.blocks == nil {
		if l.placeAll(other.listed); !l.outgrown() {
			return l.addSummary(&other.summary)
		}
	}
	l.useBlocks(s.Design)
	other.useBlocks(s.Design)
	l.blocks.sums.Merge(other.blocks.sums)
	return checkColumns(s.Design, l.blocks.columns())
}

func byTime(a, b encode.Kept) int { return cmp.Compare(a.Time, b.Time) }

func (l *summing) recast(r *recasting) learner {
	c := &summing{now: l.now, ahead: r.rows(l.ahead)}
	switch {
	case l.blocks != nil:
		c.blocks = r.blocks(l.blocks)
		if c.design = c.blocks.design; !c.design.HasCategories { // which the rest of the engine takes for dense
			dense, _ := c.blocks.dense(-1) // whose sums have been checked, and are within the limit
			c.summary, c.blocks = *dense, nil
		}
	case l.stats != nil:
		if c.summary = r.summary(&l.summary); len(c.design.Bars) > 0 {
			c.useBlocks(c.design)
		}
	}
	return c
}

func (l *summing) save(to *groupFile) {
	if to.Waiting = l.ahead; l.now > math.Inf(-1) {
		to.Now = &l.now
	}
	if l.blocks != nil && l.blocks.sums.Count() > 0 {
		b := l.blocks.swept()
		to.Spreads, to.Blocks = b.spreadsToSave(to.settings), b.sums.Save()
	} else if l.stats != nil {
		l.swept().save(to)
	}
}

func (l *summing) load(from *groupFile, s *settings) error {
	if (from.Sums != nil || from.Blocks != nil) != (from.Rows > 0) || len(from.Window) > 0 || len(from.Waiting) > 0 && (s.forget.span == 0 || from.Rows == 0) {
		return errRowCount
	}
	var err error
	switch {
	case from.Rows == 0:
		return nil
	case from.Blocks != nil:
		l.design = s.Design
		l.blocks, err = loadBlocks(from, s)
	case len(s.Bars) > 0:
		err = errRowCount
	default:
		err = l.summary.load(from, s.Design)
	}
	if err != nil {
		return err
	}
	if l.ahead = slices.SortedStableFunc(slices.Values(from.Waiting), byTime); from.Now != nil {
		l.now = *from.Now
	}
	if len(l.ahead) == 0 {
		return nil
	}
	return l.addTimed(part{settings: s}, from.apparentClock(s.forget.span))
}

func (l *summing) bytes() int64 {
	if l.blocks != nil && l.blocks.sums.Count() > 0 {
		return l.blocks.sums.Bytes() + denseBytes(l.blocks.design, l.blocks.columns())
	}
	return summaryBytes(l.width) + l.names
}

func (l *summing) clock() float64 { return l.now }

func (l *summing) combinations(*encode.Design) iter.Seq[encode.Combination] {
	if l.blocks != nil {
		return l.blocks.combinations
	}
	return slices.Values(l.listed)
}

// ageing is the online model of a summing learner.
type ageing struct {
	model    *blr.Model
	prior    blr.Prior
	halfLife float64 // by the clock; 0 if there is none
	now      float64
	until    float64 // when the learner takes a row that this model has not had

	charges *charges
	perRow  float64  // the discount of a half-life in rows, or 1
	common  []int32  // the columns that every row has
	filled  *[]int32 // the others of the row that is being stepped
}

func (a *ageing) current() bool { return a.now < a.until }

func (a *ageing) advance(t float64) error {
	passed := t - a.now
	if a.halfLife == 0 || !(passed > 0) {
		return nil
	}
	a.now = t
	a.charges.discount(discount(passed, a.halfLife))
	return a.model.Discount(discount(passed, a.halfLife))
}

func (a *ageing) step(row *blr.Row, t float64, target Target) (blr.Dist, error) {
	if a.halfLife > 0 {
		if err := a.advance(t); err != nil {
			return blr.Dist{}, err
		}
		row.Age = (a.now - t) / a.halfLife
	}
	var mean blr.Dist
	if target != Observation {
		mean = a.model.Linear(row.X)
	}
	d, err := a.model.LearnRow(*row)
	if a.charges != nil {
		a.charges.discount(a.perRow)
		a.charges.add(discount(row.Age, 1), a.common, *a.filled)
		a.model.SetWeightCost(a.charges.cost())
	}
	if target != Observation {
		return mean, err
	}
	return d, err
}

func (a *ageing) predict(x []float64, t, weight float64) (blr.Dist, error) {
	const negligible = 1.0 / 256 // of a half-life: it widens the mean's interval by 0.14%
	if a.halfLife == 0 || !(t-a.now > negligible*a.halfLife) {
		return a.model.PredictWeighted(x, weight), nil
	}
	aged := a.model.Stats()
	if err := aged.Discount(discount(t-a.now, a.halfLife)); err != nil {
		return blr.Dist{}, err
	}
	posterior, err := aged.Posterior(a.prior)
	if err != nil {
		return blr.Dist{}, err
	}
	return posterior.PredictWeighted(x, weight), nil
}
