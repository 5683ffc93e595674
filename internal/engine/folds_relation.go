package engine

import (
	"math"

	"github.com/blr-go/blr"
	"github.com/blr-go/blr/internal/kernel"
)

// exposedByARelation is exposed for columns of whole numbers that keep some relation in all of a fold's rows
// but one or two, as a plan and the plan at sign-up may, or flags that nearly always add up to 1. What the others
// leave of such a column is then those rows, and has a sum of squares below 2.
func (f *folds) exposedByARelation() (i, partner int) {
	for i, own := range f.list {
		for k, left := range unexplained(own.stats) {
			if left == 0 || left >= 2 {
				continue
			}
			if i, partner := f.partner(i, func(j int) bool {
				theirs := make([]int, k+1)
				for at := range theirs {
					theirs[at] = f.list[j].columnOf(own, at)
				}
				return unexplained(f.list[j].stats.Select(theirs))[k] > 0
			}); i >= 0 {
				return i, partner
			}
		}
	}
	return -1, -1
}

// unexplained returns, for each column whose squares add up to a whole number, the sum of squares that the earlier
// such columns leave of it. The others get 0, as do those so large that float64 would lose their thousandths.
func unexplained(s *blr.Stats) []float64 {
	const large, rounding = 1 << 36, 1e-3
	sums, rows, whole := s.Sums().High, make([][]float64, s.Dim()), make([]bool, s.Dim())
	for j := range rows {
		rows[j], sums = sums[:len(rows)-j], sums[len(rows)-j+1:] // from the diagonal on, and without y
		whole[j] = rows[j][0] < large && rows[j][0] == math.Trunc(rows[j][0])
	}
	left := make([]float64, len(rows))
	for j, row := range rows {
		if !whole[j] || row[0] < rounding {
			continue
		}
		left[j] = row[0]
		for k := 1; k < len(row); k++ {
			if row[k] != 0 {
				kernel.Axpy(rows[j+k], -row[k]/row[0], row[k:])
			}
		}
	}
	return left
}

// columnOf returns where f has a column of another fold, or −1.
func (f *fold) columnOf(other *fold, column int) int {
	if column < f.design.Dense {
		return column
	}
	for _, c := range other.listed {
		j := column - int(other.start[c])
		if start, has := f.start[c]; has && 0 <= j && j < f.design.Plans[c.Term].Width {
			return int(start) + j
		}
	}
	return -1
}
