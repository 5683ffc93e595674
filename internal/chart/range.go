package chart

import "math"

// A Range is the numbers from Min to Max.
type Range struct{ Min, Max float64 }

// Empty is the range that holds nothing, to be widened.
func Empty() Range { return Range{math.Inf(1), math.Inf(-1)} }

// Span returns the range's length, which is negative if it is empty.
func (r Range) Span() float64 { return r.Max - r.Min }

// At returns the number that lies the share t of the way along.
func (r Range) At(t float64) float64 { return r.Min + t*r.Span() }

// With returns the range widened to hold those of the values that are finite.
func (r Range) With(values ...float64) Range {
	for _, v := range values {
		if v-v == 0 {
			r = Range{min(r.Min, v), max(r.Max, v)}
		}
	}
	return r
}

// Within returns the part of the range that lies in another.
func (r Range) Within(outer Range) Range { return Range{max(r.Min, outer.Min), min(r.Max, outer.Max)} }

// Padded returns the range with a share of its length added at each end, and
// wide enough for an axis in any case.
func (r Range) Padded(share float64) Range {
	size := max(math.Abs(r.Min), math.Abs(r.Max))
	margin := share * r.Span()
	switch {
	case r.Span() < 0:
		return Range{-1, 1}
	case size == 0:
		margin = 1
	case r.Span() < 1e-13*size:
		margin = size / 10
	}
	return Range{r.Min - margin, r.Max + margin}
}
