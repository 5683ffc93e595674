// Package forecast learns from a model's own errors: how wide its intervals should be
// ([Record]), and how to blend several memories and carry errors forward ([Blend]).
//
// It sees only predictions and outcomes, in any units, and so serves every kind of model.
// Each type's exported fields are its whole state, as the model file stores it.
package forecast

import (
	"math"
	"slices"

	"github.com/blr-go/blr/internal/student"
)

// A Belief is a prediction. It is the same struct as blr.Dist.
type Belief struct {
	Loc, Scale, DF float64
	Shape          Shape
}

// Bounded is that of blr.Dist.
func (b Belief) Bounded() bool {
	return (b.DF >= leastDF || b.Shape.Linked()) && b.Scale <= math.MaxFloat64 && math.Abs(b.Loc) <= math.MaxFloat64
}

// leastDF is the fewest degrees of freedom that bound anything. Only forgetting or a vague prior on
// the noise leaves less than one, and the tails then explode: a 95% interval reaches 13 scales from
// the centre at one degree, 165 at a half, 2e12 at a tenth and 6e128 at a hundredth.
const leastDF = 0.5

// scorable reports whether a belief has a width against which to measure an error.
func (b Belief) scorable() bool {
	return b.DF >= 1 && b.Scale > 0 && b.Scale <= math.MaxFloat64 && math.Abs(b.Loc) <= math.MaxFloat64
}

// A Record checks a model's predictions against what happened. While they agree with the
// model it changes nothing. Once they do not, it gives the intervals that would have held.
// The zero value is ready.
type Record struct {
	Bet Bet `json:"bet"`

	// Quick and Slow are running means of |error| over the model's own scale; 0 before any.
	Quick float64 `json:"quick"`
	Slow  float64 `json:"slow"`

	Errors *Errors `json:"errors,omitempty"` // nil until the bet is won

	// A record of counts has these in place of the last three.
	Excess Excess `json:"excess,omitzero"`
	Won    bool   `json:"won,omitempty"`
}

var (
	// The quick mean follows bursts of noise, and the slow one keeps it from following luck.
	quickRate = rate(8)
	slowRate  = rate(200)
)

// rate is the share of a running mean that each row takes, for a half-life in rows.
func rate(halfLife float64) float64 { return 1 - math.Exp2(-1/halfLife) }

const (
	meanNormalSize = 0.7978845608028654 // of |z| under the standard normal

	// One row counts in a running mean as at most this many times that mean, so that a
	// spike does not widen the next thousand intervals.
	mostSize = 10
	// The slow mean stays within this many times the quick one. Otherwise it would take thousands
	// of rows to follow a collapse, as when a spike has swollen the model's own scale.
	mostLag = 30
	// leastSize keeps a running mean of exact predictions from reaching zero for good.
	leastSize = 1e-12
)

// follow moves a running mean of sizes towards one more. A size that the model expects is
// never a spike, so the mean recovers quickly from a stretch of exact predictions.
func follow(mean *float64, size, rate float64) {
	*mean = max(*mean+rate*(min(size, max(mostSize**mean, meanNormalSize))-*mean), leastSize)
}

// Overrules reports whether the intervals follow the record, and no longer the model.
func (r *Record) Overrules() bool { return r.Errors != nil || r.Won }

// Level is how large errors have lately been, against the model's own scale. It is 1 if
// they are as the model expects.
func (r *Record) Level() float64 {
	if r.Slow == 0 {
		return 1
	}
	return (r.Quick + r.Slow) * (0.5 / meanNormalSize)
}

// Calibrate returns the belief with the width and shape that the record calls for.
func (r *Record) Calibrate(b Belief) Belief {
	if r.Errors == nil || !b.scorable() {
		return b
	}
	return Belief{b.Loc, b.Scale * r.Level() * r.Errors.Spread, math.Inf(1), r.Errors.Shape}
}

// Observe takes the outcome of the model's own belief b, and the Level when b was formed.
func (r *Record) Observe(b Belief, level, y float64) {
	if !b.scorable() {
		return
	}
	size := math.Abs(y-b.Loc) / b.Scale
	if r.Slow == 0 {
		r.Quick, r.Slow = meanNormalSize, meanNormalSize
	}
	follow(&r.Quick, size, quickRate)
	follow(&r.Slow, size, slowRate)
	r.Slow = min(r.Slow, mostLag*r.Quick)
	switch {
	case r.Errors == nil:
		if r.Bet.place(size, b.DF) {
			r.Errors = newErrors()
		}
	case r.Quick > leastSize: // a long run of exact predictions says nothing of the shape of errors
		r.Errors.add(size / level)
	}
}

// Step is Calibrate and then Observe, for an outcome that is known at once.
func (r *Record) Step(b Belief, y float64) Belief {
	calibrated := r.Calibrate(b)
	r.Observe(b, r.Level(), y)
	return calibrated
}

// Valid reports whether a record that was read from a file could have been written.
func (r *Record) Valid() bool {
	least := min(r.Quick, r.Slow, r.Bet.Rows, r.Bet.Wealth, r.Excess.Alpha, r.Excess.Information, slices.Min(r.Bet.Counts[:]))
	if e := r.Errors; e != nil {
		return least >= 0 && slices.Min(e.Counts[:]) >= 0 && min(r.Quick, r.Slow, e.Spread, slices.Max(e.Counts[:])) > 0
	}
	return least >= 0
}

// Clone returns an independent copy.
func (r Record) Clone() Record {
	if r.Errors != nil {
		r.Errors = new(*r.Errors)
	}
	return r
}

// A Bet wagers against the model. If the model is right, each outcome falls in one of five
// bands of its own prediction with known odds. The bet stakes on the bands that have lately
// been too full, so its wealth grows only if the odds are wrong.
type Bet struct {
	Rows   float64    `json:"rows"`
	Counts [5]float64 `json:"counts"` // of each band, fading
	Wealth float64    `json:"wealth"`
}

var (
	bandOdds   = [5]float64{0.5, 0.3, 0.15, 0.04, 0.01}
	bandLevels = [4]float64{0.5, 0.8, 0.95, 0.99}
	bandEdges  = [4]float64{knots[1], knots[3], knots[5], knots[6]}

	// With a longer memory the bet would find smaller flaws, and a change more slowly.
	betKeeps = 1 - rate(500)
)

const (
	// By Ville's inequality, a right model loses so much at most once in so many runs.
	winningWealth = 1000
	// The counts start as so many rows at the model's odds, so that early stakes are small.
	betPriorRows = 40
	// Half of the one unit that is ever staked comes in the first so many rows. The rest
	// keeps a bet alive after a long time in which the model was right.
	stakeRows = 200
)

// place bets on one error of some size, in scales of a Student-t. It reports whether the bet is won.
func (b *Bet) place(size, df float64) bool {
	band, total := 0, float64(betPriorRows)
	for band < len(bandEdges) && beyond(size, band, df) {
		band++
	}
	for i := range b.Counts {
		b.Counts[i] *= betKeeps
		total += b.Counts[i]
	}
	stake := stakeRows / ((b.Rows + stakeRows) * (b.Rows + stakeRows + 1))
	b.Wealth = (b.Wealth + stake) * (b.Counts[band] + betPriorRows*bandOdds[band]) / (total * bandOdds[band])
	b.Counts[band]++
	b.Rows++
	return b.Wealth >= winningWealth
}

// beyond reports whether an error lies past a band's outer edge.
func beyond(size float64, band int, df float64) bool {
	// From 5 degrees of freedom on, the t's edge is within 16/df of the normal's.
	switch edge := bandEdges[band]; {
	case size <= edge:
		return false
	case df >= 5 && (size-edge)*df > 16:
		return true
	}
	return size > student.Central(bandLevels[band], df)
}
