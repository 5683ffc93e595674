package formula

import (
	"math"
	"sort"
)

// rateEdges part the probabilities into bins: tenths, with finer ones at both ends, where all the
// predictions of a rare event lie.
var rateEdges = [...]float64{0, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.98, 0.99, 0.995, 0.998, 1}

// A RateBin is the trials of yes or no that were given a probability from From up to To.
type RateBin struct {
	From, To float64
	Trials   float64
	Expected float64 // the sum of their probabilities
	Yes      float64 // how many came out so
}

type rateBins [len(rateEdges) - 1]RateBin

func (r *Record) addRates(bin int, trials, expected, yes float64) {
	if r.rates == nil {
		r.rates = new(rateBins)
	}
	b := &r.rates[bin]
	b.Trials, b.Expected, b.Yes = b.Trials+trials, b.Expected+expected, b.Yes+yes
}

func rateBin(p float64) int {
	return sort.Search(len(rateBins{})-1, func(i int) bool { return p < rateEdges[i+1] })
}

// Reliability returns the trials of yes or no in 20 fixed bins, in order of the probability that
// they were given. It is nil for other responses.
func (r *Record) Reliability() []RateBin {
	if r.rates == nil {
		return nil
	}
	bins := *r.rates
	for i := range bins {
		bins[i].From, bins[i].To = rateEdges[i], rateEdges[i+1]
	}
	return bins[:]
}

// CalibrationError returns the gap between the predicted and the observed rate of yes in each bin
// of [Record.Reliability], averaged over the trials. Lower is better. It is NaN for other responses.
func (r *Record) CalibrationError() float64 {
	var gaps float64
	for _, b := range r.Reliability() {
		gaps += math.Abs(b.Yes - b.Expected)
	}
	return gaps / r.trials
}
