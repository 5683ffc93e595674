package table

import (
	"bytes"
	"math"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/blr-go/blr/internal/table/number"
)

const (
	footRows      = 20 // how many summaries and notes may lie below a table
	maxLabelBytes = 30 // longer text is prose, whatever words it has
)

// summaryWord matches a label that may head a summary, but may as well be a level.
var summaryWord = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)\b((sub)?total(s|e)?|totaal|sum(me|a)?|somme|all|overall|(ins)?gesamt|average|mean|median)\b`)
})

// rejectTotals rejects the summaries in the last rows before end, which would
// pass for extreme observations.
func (c *Chunk) rejectTotals(end int) {
	g := &c.grid
	var summaries []int
	last := end - 1 // becomes the last row of numbers that has no such label
	for ; last > 0 && last >= end-footRows; last-- {
		if g.hasSummaryLabel(last) {
			summaries = append(summaries, last)
		} else if slices.ContainsFunc(g.values(last), isNumber) {
			break
		}
	}
	whole := c.serial == 0
	isTotal := func(row int) bool {
		return g.startsWithTotal(row) || (whole || last >= evidenceRows) && g.countSums(row, last+1, 1, whole) > 0
	}
	switch {
	// With no label the sums must be beyond chance, and beyond a series that doubles.
	case whole && last >= 5 && g.countSums(last, last, 2.5, whole) >= 2:
		summaries = append(summaries, last)
	case !slices.ContainsFunc(summaries, isTotal):
		return
	}
	for _, row := range summaries {
		c.reject(row, excerpt(g.appendRow(nil, row))+" is a row of totals or averages, not an observation; delete the row")
	}
}

func (g *grid) values(row int) [][]byte {
	values := make([][]byte, g.width)
	for j := range values {
		values[j] = g.column(j).value(row)
	}
	return values
}

// hasSummaryLabel reports whether a row has a summary's label that no earlier row has.
func (g *grid) hasSummaryLabel(row int) bool {
	for j, label := range g.values(row) {
		if len(label) > 0 && len(label) <= maxLabelBytes && !isNumber(label) && summaryWord().Match(label) &&
			!g.column(j).head(row).any(func(value []byte) bool { return bytes.Equal(value, label) }) {
			return true
		}
	}
	return false
}

func (g *grid) startsWithTotal(row int) bool {
	for _, label := range g.values(row) {
		if len(label) > 0 {
			return slices.Contains([]string{"total", "totals", "grand total"}, strings.ToLower(strings.TrimRight(string(label), ":")))
		}
	}
	return false
}

// countSums counts the columns in which a row holds the sum of the first rows,
// and more than excess times any of them. If those are not the whole table, a
// greater value counts too. Sums in less than half the row's numbers are chance.
func (g *grid) countSums(row, rows int, excess float64, whole bool) (n int) {
	const rounding = 1e-3
	numbers := 0
	for j := range g.width {
		column := g.column(j)
		numbers += truth(isNumber(column.value(row)))
		n += truth(slices.ContainsFunc([]byte(".,"), func(mark byte) bool {
			total, ok := number.Parse(column.value(row), mark)
			sum := 0.0
			for i := 0; ok && i < rows; i++ {
				x, _ := number.Parse(column.value(i), mark)
				sum, ok = sum+x, excess*math.Abs(x) < math.Abs(total)
			}
			return ok && (math.Abs(sum/total-1) < rounding || !whole && sum > 0 && sum < total)
		}))
	}
	return n * truth(2*n >= numbers)
}
