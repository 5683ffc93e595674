package forecast

import "math"

// lags is the number of traces of past errors that foretell the next.
const lags = 4

// traceRates make the traces the last error, and its running means at half-lives 1, 4 and 16.
var traceRates = [lags]float64{1, rate(1), rate(4), rate(16)}

// The score on real series moves by under 1% if any of these is several times larger or smaller.
const (
	ridge     = 1e-3 // of the recent misses' squares; the traces are nearly collinear
	ridgeRows = 2    // more, as from so many rows, while there are few
	huber     = 2    // a miss of over so many usual ones counts as that
)

var carryKeeps = 1 - rate(1000)

// A Carry is a regression of one model's error on the traces of its earlier ones.
type Carry struct {
	Traces  [lags]float64       `json:"traces"`
	Squares [lags][lags]float64 `json:"squares"` // Σ w·trace·traceᵀ, lower triangle
	Crosses [lags]float64       `json:"crosses"` // Σ w·trace·error
	Count   float64             `json:"count"`   // Σ w
	Weights [lags]float64       `json:"weights"`

	Miss float64 `json:"miss"` // running mean of the corrected prediction's |error|
}

// foretell returns the error that the next prediction is expected to make.
func (c *Carry) foretell() (err float64) {
	for i, trace := range &c.Traces {
		err += c.Weights[i] * trace
	}
	return err
}

// observe takes a model's error, the traces that were known when it was made, and what was
// left of it after correcting.
func (c *Carry) observe(traces *[lags]float64, err, left, rate float64) {
	w, miss, carried := 1.0, math.Abs(left), err
	if c.Miss > 0 {
		if miss > huber*c.Miss { // Huber's weight, so that a wild row does not decide the regression
			w = huber * c.Miss / miss
		}
		// A lone spike is not carried forward, and a real jump is within a few rows.
		most := mostSize * max(c.Miss, math.Abs(c.Traces[0]))
		carried = max(-most, min(err, most))
	}
	c.Miss += rate * (tamed(miss, c.Miss) - c.Miss)
	c.Count = carryKeeps*c.Count + w
	for i, trace := range traces {
		for j := range i + 1 {
			c.Squares[i][j] = carryKeeps*c.Squares[i][j] + w*trace*traces[j]
		}
		c.Crosses[i] = carryKeeps*c.Crosses[i] + w*trace*err
		c.Traces[i] += traceRates[i] * (carried - c.Traces[i])
	}
	c.solve()
}

// tamed is what a miss counts for in a running mean of misses.
func tamed(miss, mean float64) float64 {
	if mean > 0 {
		return min(miss, mostSize*mean)
	}
	return miss
}

// solve finds the weights by LDLᵀ. The ridge is relative to the errors' size, so units do not matter.
func (c *Carry) solve() {
	shrink := ridge*c.Miss*c.Miss*c.Count + ridgeRows*c.Squares[0][0]/c.Count
	if !(shrink > 1e-300) { // errors that have faded to nothing, whose inverse would overflow
		return
	}
	l, w := c.Squares, c.Crosses
	var inverse [lags]float64
	for i := range lags {
		pivot := l[i][i] + shrink
		for j := range i {
			for k := range j {
				l[i][j] -= l[i][k] * inverse[k] * l[j][k] // in this order, no fourth power can overflow
			}
			pivot -= l[i][j] * inverse[j] * l[i][j]
			w[i] -= l[i][j] * inverse[j] * w[j]
		}
		inverse[i] = 1 / pivot
	}
	for i := lags - 1; i >= 0; i-- {
		for j := i + 1; j < lags; j++ {
			w[i] -= l[j][i] * w[j]
		}
		w[i] *= inverse[i]
	}
	c.Weights = w
}
