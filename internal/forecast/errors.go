package forecast

import "math"

// Errors is a fading histogram of the sizes of errors, each over the scale and level that
// it was predicted with, and the shape that it last gave.
type Errors struct {
	Counts [bins]float64 `json:"counts"`
	Rows   uint64        `json:"rows"`
	Spread float64       `json:"spread"` // the size that 68% stay within, as for one sd
	Shape  Shape         `json:"shape,string"`

	// Bounds are the sizes that the shape puts at the knots. Owed counts, for each, how
	// many more errors have passed it than should have.
	Bounds [len(knots)]float64 `json:"bounds"`
	Owed   [len(knots)]float64 `json:"owed"`
}

const (
	// The bins split each of 12 octaves from 2⁻⁶ into eight. The first and last take all beyond.
	bins        = 96
	binShift    = 52 - 3
	firstBinKey = (1023 - 6) << 3

	// Reading the shape costs as much as many rows do, so it is done once in so many.
	rowsPerShape = 32
	// The histogram starts as so many rows of the normal.
	priorRows = 20
)

// errorsKeep fades the counts at each reading. A half-life of 1,000 rows leaves
// some 14 errors beyond the 99% interval, the fewest that place it well.
var errorsKeep = math.Exp2(-rowsPerShape / 1000.0)

// binOf reads a size's bin off the exponent and the first three bits of its float64.
func binOf(size float64) int {
	return max(0, min(int(math.Float64bits(size)>>binShift)-firstBinKey, bins-1))
}

// binStart is the least size in a bin, or the end of the last.
func binStart(bin int) float64 {
	if bin == 0 {
		return 0
	}
	return math.Float64frombits(uint64(bin+firstBinKey) << binShift)
}

func newErrors() *Errors {
	e := new(Errors)
	for bin := range e.Counts {
		e.Counts[bin] = priorRows * (math.Erf(binStart(bin+1)/math.Sqrt2) - math.Erf(binStart(bin)/math.Sqrt2))
	}
	e.read()
	return e
}

func (e *Errors) add(size float64) {
	e.Counts[binOf(size)]++
	for k, bound := range &e.Bounds {
		e.Owed[k] += knotLevels[k] - 1 + float64(math.Float64bits(bound-size)>>63) // the sign bit spares a branch
	}
	// At first each row moves the shape, and reading it often matters more than its cost.
	if e.Rows++; e.Rows%rowsPerShape == 0 {
		for bin := range e.Counts {
			e.Counts[bin] *= errorsKeep
		}
		e.read()
	} else if e.Rows < 2*rowsPerShape && e.Rows%4 == 0 {
		e.read()
	}
}

// aim returns the level at which to read knot k. A histogram lags behind errors that keep
// changing, so an interval that has been missed too often is read further out until that is made up.
func (e *Errors) aim(k int) float64 {
	const (
		repayRows = 1000 // as long as the histogram remembers
		// The odds change at most so many times, so that a run of ties, which no level can
		// split, leaves no long debt.
		mostOdds = 4
	)
	stated := knotLevels[k]
	unit := repayRows * stated * (1 - stated)
	e.Owed[k] = max(-(mostOdds-1)*unit, min(e.Owed[k], (mostOdds-1)*unit))
	odds := 1 + math.Abs(e.Owed[k])/unit
	if e.Owed[k] < 0 {
		odds = 1 / odds
	}
	return stated * odds / (stated*odds + 1 - stated)
}

// read finds the quantiles at the knots, taking each bin as evenly filled.
func (e *Errors) read() {
	total := 0.0
	for _, count := range &e.Counts {
		total += count
	}
	var quantiles [len(knots)]float64
	bin, below := 0, 0.0
	level := 0.0
	for k := range knots {
		level = max(level, e.aim(k))
		for ; bin < bins-1 && below+e.Counts[bin] < level*total; bin++ {
			below += e.Counts[bin]
		}
		quantiles[k] = binStart(bin) + (binStart(bin+1)-binStart(bin))*(level*total-below)/e.Counts[bin]
	}
	e.Spread = quantiles[oneSigma]
	for k := range quantiles {
		quantiles[k] /= e.Spread
	}
	e.Shape = shapeThrough(quantiles)
	for k, knot := range knots {
		e.Bounds[k] = e.Spread * e.Shape.Stretch(knot)
	}
}
