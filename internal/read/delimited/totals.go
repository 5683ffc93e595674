package delimited

import (
	"bytes"
	"math"
	"regexp"
	"slices"
	"sync"

	"github.com/blr-go/blr/internal/read/number"

	"github.com/blr-go/blr/internal/read/cell"
)

const footRows = 20 // how many summaries and notes may lie below a table

// summaryWord matches a whole label that may head a summary, but may as well be a level.
var summaryWord = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^(grand |sub-?)?(total(s|e)?|totaal|sum(me|a)?|somme|all|overall|(ins)?gesamt|average|mean|median) ?:?$`)
})

// rejectTotals rejects the summaries in the last rows before end, which would
// pass for extreme observations.
func rejectTotals(c *cell.Batch, g *cell.Grid, end int) {
	var summaries []int
	last := end - 1 // becomes the last row of numbers that has no such label
	for ; last > 0 && last >= end-footRows; last-- {
		if hasSummaryLabel(g, last) {
			summaries = append(summaries, last)
		} else if slices.ContainsFunc(rowValues(g, last), cell.IsNumber) {
			break
		}
	}
	// The labelled rows nearest the table may be observations, and so part of the sums.
	whole := c.Serial == 0
	if whole && isBareTotal(g, last) {
		summaries = append(summaries, last)
	} else {
		for n := len(summaries); n > 0; n-- {
			if slices.ContainsFunc(summaries, func(row int) bool { return bearsOutLabel(g, row, summaries[n-1], whole) }) {
				break
			}
			summaries = summaries[:n-1]
		}
	}
	for _, row := range summaries {
		c.Reject(row, cell.Excerpt(g.AppendRow(nil, row))+" is a row of totals or averages, not an observation; delete the row")
	}
}

func rowValues(g *cell.Grid, row int) [][]byte {
	values := make([][]byte, g.Width)
	for j := range values {
		values[j] = g.Column(j).Value(row)
	}
	return values
}

// hasSummaryLabel reports whether a row has a summary's label that no earlier row has.
func hasSummaryLabel(g *cell.Grid, row int) bool {
	for j, label := range rowValues(g, row) {
		if summaryWord().Match(label) && !g.Column(j).Head(row).Any(func(value []byte) bool { return bytes.Equal(value, label) }) {
			return true
		}
	}
	return false
}

// bearsOutLabel reports whether a row's numbers are totals of the first rows:
// each is their sum or, as with a year, their mean, and one at least is a sum.
// Of a table that is not whole, all that is known is that a sum of values of one
// sign lies beyond the sum of those at hand.
func bearsOutLabel(g *cell.Grid, row, rows int, whole bool) bool {
	const rounding = 1e-3
	if rows < 2 || !whole && rows < cell.EvidenceRows {
		return false
	}
	isSum := func(t tally) bool {
		if whole {
			return t.isNear(t.sum, rounding)
		}
		return t.least*t.most >= 0 && t.sum != 0 && t.claim/t.sum >= 1
	}
	numbers, agreeing := countTallies(g, row, rows, func(t tally) bool {
		return isSum(t) || t.isNear(t.sum/float64(rows), rounding) || !whole && (t.least*t.most < 0 || t.sum == 0)
	})
	_, sums := countTallies(g, row, rows, func(t tally) bool { return isSum(t) && t.claim != t.least && t.claim != t.most })
	return agreeing == numbers && sums > 0
}

// isBareTotal reports whether a row holds exact sums of all the rows above, in
// so many columns and of so many rows that it needs no label.
func isBareTotal(g *cell.Grid, row int) bool {
	if row < 5 {
		return false
	}
	numbers, sums := countTallies(g, row, row, func(t tally) bool {
		// A series that doubles is its own sum.
		return t.isNear(t.sum, 0) && math.Abs(t.claim) > 2.5*max(-t.least, t.most)
	})
	return sums >= 2 && 2*sums >= numbers
}

// A tally sets a number that may be a total beside the column above it.
type tally struct {
	claim, sum  float64
	least, most float64 // of the values and 0
}

func (t tally) isNear(x, tolerance float64) bool {
	return math.Abs(x-t.claim) <= tolerance*math.Abs(x)+1e-10*(t.most-t.least)
}

// countTallies counts a row's numbers, and those whose tally of the first rows
// passes a test under either decimal mark.
func countTallies(g *cell.Grid, row, rows int, test func(tally) bool) (numbers, passed int) {
	for j := range g.Width {
		column := g.Column(j)
		numbers += truth(cell.IsNumber(column.Value(row)))
		passed += truth(slices.ContainsFunc([]byte(".,"), func(mark byte) bool {
			claim, ok := number.Parse(column.Value(row), mark)
			t := tally{claim: claim}
			for i := 0; ok && i < rows; i++ {
				x, read := number.Parse(column.Value(i), mark)
				if ok = read || !cell.IsNumber(column.Value(i)); read {
					t.sum, t.least, t.most = t.sum+x, min(t.least, x), max(t.most, x)
				}
			}
			return ok && test(t)
		}))
	}
	return numbers, passed
}
