package engine

import (
	"math"

	"github.com/blr-go/blr/internal/kernel"
)

// exposedByARelation is exposed for columns of whole numbers that keep some relation in all of a fold's rows
// but one or two, as a plan and the plan at sign-up may, or flags that nearly always add up to 1. What the others
// leave of such a column is then those rows, and has a sum of squares below 2.
func (f *folds) exposedByARelation() (i, partner int) {
	for i, own := range f.list {
		columns := own.wholeColumns()
		for k, left := range own.unexplained(columns) {
			if left == 0 || left >= 2 {
				continue
			}
			if i, partner := f.partner(i, func(j int) bool {
				theirs := make([]int, k+1)
				for at := range theirs {
					theirs[at] = f.list[j].columnOf(own, columns[at])
				}
				return f.list[j].unexplained(theirs)[k] > 0
			}); i >= 0 {
				return i, partner
			}
		}
	}
	return -1, -1
}

// wholeColumns returns the columns whose squares add up to a whole number, and one so small that
// float64 keeps its thousandths.
func (f *fold) wholeColumns() (columns []int) {
	sums := f.stats.Sums().High
	for j := range f.width {
		if squares := sums[0]; squares < 1<<36 && squares == math.Trunc(squares) {
			columns = append(columns, j)
		}
		sums = sums[f.width+1-j:]
	}
	return columns
}

// unexplained returns the sum of squares that the earlier of some whole columns leave of each.
// It is the elimination of package ldl, in float64, which is enough here and ten times as quick.
func (f *fold) unexplained(columns []int) []float64 {
	const rounding = 1e-3
	left := make([]float64, len(columns))
	if len(columns) < 2 {
		return left
	}
	sums := f.stats.Select(columns).Sums().High
	for j := range left {
		row := sums[:len(left)+1-j]
		if sums = sums[len(row):]; row[0] < rounding {
			continue
		}
		left[j] = row[0]
		for k, later := 1, sums; k < len(row); k, later = k+1, later[len(row)-k:] {
			if row[k] != 0 {
				kernel.Axpy(later[:len(row)-k], -row[k]/row[0], row[k:])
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
