package blr

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/blr-go/blr/internal/dd"
	"github.com/blr-go/blr/internal/kernel"
	"github.com/blr-go/blr/internal/ldl"
)

// Sums is the whole content of a [Stats], for storing in a format of one's own. Each sum is a
// high and a low float64, to be added. Below, w is a row's precision weight and λ its discount.
type Sums struct {
	Dim       int
	High, Low []float64 // the upper triangle of [X y]ᵀW[X y], row by row, where W is λw

	Count        [2]float64 // Σλ
	CountSquares [2]float64 // Σλ²
	LogWeights   [2]float64 // Σλ·log w
}

// Sums returns a copy of the content of s.
func (s *Stats) Sums() Sums {
	pair := func(v dd.Float) [2]float64 { return [2]float64{v.Hi, v.Lo} }
	return Sums{
		s.dim, slices.Clone(s.cross.Packed.Hi), slices.Clone(s.cross.Packed.Lo),
		pair(s.count), pair(s.countSquares), pair(s.logWeights),
	}
}

// FromSums returns the summary with the given content, or an error if it is evident that no
// rows have such sums.
func FromSums(v Sums) (*Stats, error) {
	if v.Dim < 0 || v.Dim > len(v.High) || len(v.High) != ldl.PackedSize(v.Dim+1) || len(v.Low) != len(v.High) {
		return nil, fmt.Errorf("%d high and %d low sums do not fit %d columns", len(v.High), len(v.Low), v.Dim)
	}
	s := NewStats(v.Dim)
	s.cross.Packed.Copy(kernel.Vector{Hi: v.High, Lo: v.Low})
	pair := func(p [2]float64) dd.Float { return dd.Float{Hi: p[0], Lo: p[1]} }
	s.counts = counts{pair(v.Count), pair(v.CountSquares), pair(v.LogWeights)}

	const slack = 1 + 1e-9 // far above the rounding of a sum, even one that another program made in float64
	if !wellFormed(s.count) || !wellFormed(s.countSquares) || !wellFormed(s.logWeights) ||
		s.countSquares.Hi < 0 || s.countSquares.Hi > s.count.Hi*slack {
		return nil, errors.New("the counts of rows are impossible")
	}
	norms := make([]float64, s.cross.N)
	for i := range norms {
		norms[i] = math.Sqrt(s.cross.At(i, i).Hi+leastSquares) * slack
	}
	for i := range norms {
		row := s.cross.Row(i)
		for k, hi := range row.Hi {
			if !wellFormed(dd.Float{Hi: hi, Lo: row.Lo[k]}) || !(math.Abs(hi) <= norms[i]*norms[i+k]) {
				return nil, fmt.Errorf("the sum of products of columns %d and %d is impossible", i, i+k)
			}
		}
	}
	return s, nil
}

// wellFormed reports whether v is finite and its low half is within a few units in the last place
// of its high half.
func wellFormed(v dd.Float) bool {
	return finite(v.Hi) && math.Abs(v.Lo) <= 0x1p-50*math.Abs(v.Hi)+leastProduct
}
