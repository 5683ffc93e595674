package forecast

import "math"

// A Shape bends the normal distribution into that of a record's errors. It maps each
// quantile z of the standard normal to the error that has the same tail, by straight
// lines between eight knots, and by an exponential beyond the last.
//
// Each byte holds the log of one line's slope, so that a belief stays a small plain value
// which needs no allocation. The zero Shape changes nothing.
type Shape uint64

// No line has the byte 0, so these are free to mark the beliefs that package family makes through a link.
const (
	Probability Shape = (iota + 1) << 8 // of yes; DF is the number of trials
	Rate                                // a mean count
	Count                               // a new count; DF is θ
)

// Linked reports whether the shape is one of those three.
func (s Shape) Linked() bool { return s != 0 && uint8(s) == 0 }

// The knots are the normal's bounds for these central intervals.
var (
	knotLevels = [8]float64{0.25, 0.5, 0.6826894921370859, 0.8, 0.9, 0.95, 0.99, 0.998}
	knots      = [8]float64{0.31863936396437514, 0.6744897501960817, 1, 1.2815515655446004, 1.6448536269514729, 1.959963984540054, 2.5758293035489004, 3.090232306167813}
)

const (
	oneSigma = 2 // the knot at which an error is about 1

	// Slopes run from 1/40 to 40 in steps of 3%, which places each knot to 1.5% of its line.
	stepsPerOctave = 24
	unitSlope      = 128
)

var slopes = func() (s [256]float64) {
	for b := range s {
		s[b] = math.Exp2(float64(b-unitSlope) / stepsPerOctave)
	}
	return s
}()

// shapeThrough returns the shape that has the given errors at the knots.
func shapeThrough(errors [8]float64) (s Shape) {
	var z, x float64
	for k, knot := range knots {
		steps := math.Round(stepsPerOctave * math.Log2(max(errors[k]-x, 0)/(knot-z)))
		b := uint8(max(1, min(unitSlope+steps, 255)))
		s, x, z = s|Shape(b)<<(8*k), x+slopes[b]*(knot-z), knot
	}
	return s
}

// Stretch returns the error whose tail is that of z under the standard normal.
func (s Shape) Stretch(z float64) float64 {
	if s == 0 {
		return z
	}
	size, from, x, slope := math.Abs(z), 0.0, 0.0, 0.0
	for _, knot := range &knots {
		if slope = slopes[uint8(s)]; size <= knot {
			return math.Copysign(x+slope*(size-from), z)
		}
		s, x, from = s>>8, x+slope*(knot-from), knot
	}
	return math.Copysign(x*math.Exp(slope/x*(size-from)), z)
}

// Shrink undoes Stretch, and also returns Stretch's slope there.
func (s Shape) Shrink(err float64) (z, slope float64) {
	if s == 0 {
		return err, 1
	}
	size, from, x := math.Abs(err), 0.0, 0.0
	for _, knot := range &knots {
		if slope = slopes[uint8(s)]; size <= x+slope*(knot-from) {
			return math.Copysign(from+(size-x)/slope, err), slope
		}
		s, x, from = s>>8, x+slope*(knot-from), knot
	}
	return math.Copysign(from+x/slope*math.Log(size/x), err), slope * size / x
}

// StdDev returns the standard deviation of the stretched standard normal.
func (s Shape) StdDev() float64 {
	const step, reach = 1.0 / 64, 12
	sum := 0.0
	for z := step / 2; z < reach; z += step {
		sum += s.Stretch(z) * s.Stretch(z) * math.Exp(-z*z/2)
	}
	return math.Sqrt(sum * step * math.Sqrt(2/math.Pi))
}
