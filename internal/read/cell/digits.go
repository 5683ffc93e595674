package cell

import (
	"bytes"
	"fmt"
	"math"
	"strconv"

	"github.com/blr-go/blr/internal/columnar"
)

// A float64 holds every whole number up to 2^53, and rounds larger ones, such
// as Unix times in nanoseconds. That is harmless unless a column's values are so
// close that the rounding shows in a slope: from leastSpread of their size on, it
// is below one part in 65,536 of their range.
const leastSpread = 0x1p-36

// digits watches a column for as long as all its numbers are large and close.
type digits struct {
	harmless    bool
	least, most float64
	first       []byte
	varied      bool   // some cell is not the first
	rounded     string // a cell that has lost digits, and its place
}

// CheckDigits looks at the batch's numbers, in its turn. At the end of the
// table it stops the reading if a column has lost the digits that set its values apart.
func (c *Batch) CheckDigits(last bool, where func(row int) string) {
	for _, t := range c.tasks {
		d, column := &c.reader.digits[t.field], &c.Columns[t.field]
		if c.Fields[t.field].Clock {
			continue
		}
		for row := 0; row < c.Len && column.Kind == columnar.Number && !d.harmless; row++ {
			x, value := column.Numbers[row], t.cells.Value(row)
			if math.IsNaN(x) {
				continue
			}
			if d.first == nil {
				d.first, d.least, d.most = bytes.Clone(value), x, x
			}
			d.least, d.most, d.varied = min(d.least, x), max(d.most, x), d.varied || !bytes.Equal(value, d.first)
			d.harmless = math.Abs(x) < 1<<53 || d.most-d.least >= leastSpread*math.Abs(x)
			if !d.harmless && d.rounded == "" && len(bytes.Trim(value, "-0123456789")) == 0 && strconv.FormatFloat(x, 'f', 0, 64) != string(value) {
				d.rounded = where(row) + ": " + c.aboutCell(t.field, value, "")
			}
		}
		if last && !d.harmless && d.varied && d.rounded != "" {
			c.Fail(fmt.Errorf("%shas more digits than the 15 that a number keeps, and the column's values differ only in the last ones; "+
				"subtract a round number from the column in the file%s", d.rounded, c.orFactor(t.field)))
		}
	}
}
