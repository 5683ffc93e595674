package blr

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/blr-go/blr/internal/dd"
	"github.com/blr-go/blr/internal/kernel"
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
		s.dim, slices.Clone(s.cross.Hi), slices.Clone(s.cross.Lo),
		pair(s.count), pair(s.countSquares), pair(s.logWeights),
	}
}

// FromSums returns the summary with the given content, or an error if it is evident that no
// rows have such sums.
func FromSums(v Sums) (*Stats, error) {
	if v.Dim < 0 || v.Dim > len(v.High) || len(v.High) != triangleSize(v.Dim+1) || len(v.Low) != len(v.High) {
		return nil, fmt.Errorf("%d high and %d low sums do not fit %d columns", len(v.High), len(v.Low), v.Dim)
	}
	s := NewStats(v.Dim)
	s.cross.Copy(kernel.Vector{Hi: v.High, Lo: v.Low})
	pair := func(p [2]float64) dd.Float { return dd.Float{Hi: p[0], Lo: p[1]} }
	s.tally = tally{pair(v.Count), pair(v.CountSquares), pair(v.LogWeights)}

	const slack = 1 + 1e-9
	if !wellFormed(s.count) || !wellFormed(s.countSquares) || !wellFormed(s.logWeights) ||
		s.countSquares.Hi < 0 || s.countSquares.Hi > s.count.Hi*slack {
		return nil, errors.New("the counts of rows are impossible")
	}
	norms := make([]float64, s.cross.n)
	for i := range norms {
		norms[i] = math.Sqrt(s.cross.at(i, i).Hi+leastSquares) * slack
	}
	for i := range norms {
		for j := i; j < len(norms); j++ {
			if sum := s.cross.at(i, j); !wellFormed(sum) || !(math.Abs(sum.Hi) <= norms[i]*norms[j]) {
				return nil, fmt.Errorf("the sum of products of columns %d and %d is impossible", i, j)
			}
		}
	}
	return s, nil
}

// wellFormed reports whether v is finite and its low half is low.
func wellFormed(v dd.Float) bool {
	return finite(v.Hi) && math.Abs(v.Lo) <= 0x1p-50*math.Abs(v.Hi)+leastProduct
}
