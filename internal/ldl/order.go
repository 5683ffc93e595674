package ldl

import (
	"math"
	"slices"
)

// leastReordered is the width from which it pays to look for a better order of elimination.
// Below it the whole elimination takes a millisecond at most.
const leastReordered = 128

// EliminateSparseFirst is Eliminate for the cross-products of [X y], but may take the columns of X
// in another order. It returns that order, or nil if it kept their own.
//
// The levels of a category have no products with one another. Eliminated after a column that meets
// them all, such as the intercept, they fill in and cost O(dim³); eliminated first, O(dim²).
// Which columns count as aliased depends on the order, so it is changed only where none do.
func (f *Factor) EliminateSparseFirst() (order []int) {
	if order = sparseFirst(&f.Upper); order != nil {
		var g Factor
		g.Upper.SelectFrom(&f.Upper, append(order, len(order)))
		if g.Eliminate(); g.clearOfAliasing(len(order)) {
			*f = g
			return order
		}
	}
	f.Eliminate()
	return nil
}

// sparseFirst returns the columns of X in order of how many others they meet, that is, have a
// product with. It returns nil unless half of them meet at most half.
func sparseFirst(m *Matrix) []int {
	dim := m.N - 1
	if dim < leastReordered {
		return nil
	}
	meets, order := make([]int, dim), make([]int, dim, dim+1)
	for i := range dim {
		order[i] = i
		for j, v := range m.Row(i).Hi[:dim-i] {
			if v != 0 {
				meets[i]++
				meets[i+j]++
			}
		}
	}
	slices.SortStableFunc(order, func(i, j int) int { return meets[i] - meets[j] })
	if meets[order[dim/2]] > dim/2 {
		return nil
	}
	return order
}

// clearOfAliasing reports whether, in any order, no column but those of zeros would be aliased.
// In any order, a column's reach over its residual's norm is at most Σ normⱼ·√spreadⱼ.
func (f *Factor) clearOfAliasing(dim int) bool {
	bound := 0.0
	for j, spread := range f.Spread(dim) {
		if f.Aliased(j) && f.Norm[j] != 0 {
			return false
		}
		bound += f.Norm[j] * math.Sqrt(spread)
	}
	return bound*AliasTolerance < 1
}
