package formula

import (
	"cmp"
	"fmt"
	"math"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/internal/engine"
	"github.com/blr-go/blr/internal/family"
	"github.com/blr-go/blr/internal/forecast"
	"github.com/blr-go/blr/internal/student"
)

// A Record scores predictions against what then happened. Set Level and call Add. To copy one
// that will take more rows, merge it into a new one.
type Record struct {
	Level float64 // of the intervals whose coverage is counted
	// Scale, if not nil, puts the errors and the log scores in the response's own units.
	// Add still takes both of its arguments on the scale of the left side.
	Scale *Scale
	// Robust, which suits the student family, counts the outliers and scores only the other rows.
	Robust bool

	Scored    int64
	Outliers  int64
	Unbounded int64 // predictions that the data did not determine, which are not scored
	covered   int64
	counts    bool      // have been scored
	held      float64   // as covered, but a count on an interval's edge adds only its share
	trials    float64   // of yes or no
	rates     *rateBins // of those; nil if there are none

	squares, logScores float64
	orders             float64 // the part of the log scores that counts the orders of several trials
	scales             float64 // the product of those not yet in logScores; 0 for none
}

// Add scores the prediction d of a new observation. It passes over a row that
// lacks a prediction or an outcome.
func (r *Record) Add(d blr.Dist, observed float64) {
	switch {
	case !finite(observed) || math.IsNaN(d.Scale):
	case !engine.Scorable(d):
		r.Unbounded++
	case r.Robust && family.IsOutlier(family.Belief(d), observed):
		r.Outliers++
	case d.Shape == forecast.Probability:
		r.Scored, r.trials = r.Scored+1, r.trials+d.DF
		r.addRates(rateBin(d.Loc), d.DF, d.DF*d.Loc, d.DF*observed)
		r.squares, r.logScores = r.squares+(observed-d.Loc)*(observed-d.Loc), r.logScores+d.LogProb(observed)
		if 0 < observed && observed < 1 {
			r.orders += d.LogProb(observed) - d.DF*(observed*math.Log(d.Loc)+(1-observed)*math.Log1p(-d.Loc))
		}
	case d.Shape.Linked():
		r.squares, r.logScores = r.squares+(observed-d.Loc)*(observed-d.Loc), r.logScores+d.LogProb(observed)
		r.countWhole(d, observed)
		r.counts = true
	case r.Scale != nil:
		miss := r.Scale.from(observed) - r.Scale.Median(d)
		r.squares, r.logScores = r.squares+miss*miss, r.logScores+r.Scale.logScore(d, observed)
		r.count(d, observed)
	default:
		r.squares += (observed - d.Loc) * (observed - d.Loc)
		t, slope := d.Shape.Shrink((observed - d.Loc) / d.Scale)
		r.logScores += student.LogDensity(t, d.DF)
		r.divideBy(d.Scale * slope)
		r.count(d, observed)
	}
}

func (r *Record) count(d blr.Dist, observed float64) {
	r.Scored++
	if lower, upper := d.Interval(r.Level); lower <= observed && observed <= upper {
		r.covered, r.held = r.covered+1, r.held+1
	}
}

// countWhole is count for whole bounds. These hold more than their level, so the check of
// coverage takes a count for the range of percentiles that it stands for.
func (r *Record) countWhole(d blr.Dist, observed float64) {
	from, to, tail := d.CDF(observed-1), d.CDF(observed), (1-r.Level)/2
	if d.Shape != forecast.Count || !(to > from) {
		r.count(d, observed)
	} else if r.Scored++; to >= tail && from < 1-tail {
		r.covered, r.held = r.covered+1, r.held+(min(to, 1-tail)-max(from, tail))/(to-from)
	}
}

// divideBy takes the log of a scale from the log scores. A logarithm would be
// the slowest part of a row, so scales are multiplied while that is safe.
func (r *Record) divideBy(scale float64) {
	if product := cmp.Or(r.scales, 1) * scale; 1e-200 < product && product < 1e200 {
		r.scales = product
		return
	}
	r.logScores, r.scales = r.sumOfLogScores()-math.Log(scale), 1
}

func (r *Record) sumOfLogScores() float64 { return r.logScores - math.Log(cmp.Or(r.scales, 1)) }

// Merge adds another record of the same level.
func (r *Record) Merge(other Record) {
	r.Scored += other.Scored
	r.Unbounded += other.Unbounded
	r.Outliers += other.Outliers
	r.covered += other.covered
	r.held += other.held
	r.counts = r.counts || other.counts
	r.trials += other.trials
	r.orders += other.orders
	r.squares += other.squares
	r.logScores += other.sumOfLogScores()
	for i, b := range other.Reliability() {
		r.addRates(i, b.Trials, b.Expected, b.Yes)
	}
}

// RMSE returns the root of the mean squared error.
func (r *Record) RMSE() float64 { return math.Sqrt(r.squares / float64(r.Scored)) }

// LogScore returns the mean log density of the outcomes. Higher is better.
func (r *Record) LogScore() float64 { return r.sumOfLogScores() / float64(r.Scored) }

// LogLoss returns the mean, over the trials of yes or no, of the negative log of the probability
// that was given to what happened. Lower is better. It is NaN for other responses.
func (r *Record) LogLoss() float64 {
	if r.trials == 0 {
		return math.NaN()
	}
	return (r.orders - r.logScores) / r.trials
}

// Coverage returns the share of outcomes that fell within their interval. It is NaN for yes or
// no, whose intervals are of the probability.
func (r *Record) Coverage() float64 {
	if r.trials > 0 {
		return math.NaN()
	}
	return float64(r.covered) / float64(r.Scored)
}

// FairCoverage is Coverage, but a count on an interval's edge adds only the share of its probability
// that the level needs. Whole bounds cover more than their level, and this number does not.
func (r *Record) FairCoverage() float64 {
	if r.trials > 0 {
		return math.NaN()
	}
	return r.held / float64(r.Scored)
}

// Warning says so if the coverage is far from the level, and is otherwise "".
// Far is both beyond chance and enough to matter: the odds of a miss are off
// by a factor of 1.5.
func (r *Record) Warning() string {
	const oddsFactor, chance = 1.5, 1e-3
	n, got := float64(r.Scored), r.FairCoverage()
	// Chernoff's bound on so lopsided a count, were the intervals right.
	divergence := 0.0
	for _, p := range [][2]float64{{got, r.Level}, {1 - got, 1 - r.Level}} {
		if p[0] > 0 {
			divergence += p[0] * math.Log(p[0]/p[1])
		}
	}
	odds := (1 - got) / got * r.Level / (1 - r.Level)
	if r.Scored == 0 || r.trials > 0 || math.Exp(-n*divergence) > chance || 1/oddsFactor < odds && odds < oddsFactor {
		return ""
	}
	remedy := "Options.Adapt"
	if r.counts || r.Robust { // a family does not adapt
		remedy = "Options.HalfLife"
	}
	advice := "they were too narrow: the data may drift faster than the model forgets (see " + remedy + "), or the formula may miss something"
	if got > r.Level {
		advice = "they are wider than they need be: the noise may have fallen, or a few outliers may inflate it"
	}
	fairly := ""
	if r.counts {
		fairly = ", if a count on a bound is taken as only partly covered"
	}
	return fmt.Sprintf("the %.4g%% intervals covered %.1f%% of the outcomes%s; %s", 100*r.Level, 100*got, fairly, advice)
}
