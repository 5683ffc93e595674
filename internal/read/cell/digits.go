package cell

import (
	"bytes"
	"errors"
	"math"
	"strconv"

	"github.com/blr-go/blr/internal/columnar"
)

// A float64 holds every whole number up to 2^53, and rounds larger ones, such
// as Unix times in nanoseconds. That is harmless unless a column's values are so
// close that the rounding shows in a slope: from leastSpread of their size on, it
// is below one part in 65,536 of their range.
const leastSpread = 0x1p-36

// Digits watches a column for as long as all its numbers are large and close.
type Digits struct {
	harmless    bool
	least, most float64
	first       []byte
	varied      bool   // some value is not the first
	rounded     string // one that has lost digits, and its place
}

// Harmless reports whether no later value can matter.
func (d *Digits) Harmless() bool { return d.harmless }

// See takes a number and its spelling. about says where and what it is, for a message.
func (d *Digits) See(x float64, value []byte, about func() string) {
	if d.first == nil {
		d.first, d.least, d.most = bytes.Clone(value), x, x
	}
	d.least, d.most, d.varied = min(d.least, x), max(d.most, x), d.varied || !bytes.Equal(value, d.first)
	d.harmless = math.Abs(x) < 1<<53 || d.most-d.least >= leastSpread*math.Abs(x)
	if !d.harmless && d.rounded == "" && len(bytes.Trim(value, "-0123456789")) == 0 && strconv.FormatFloat(x, 'f', 0, 64) != string(value) {
		d.rounded = about()
	}
}

// Problem is empty unless a column that has ended has lost the digits that set its values apart.
func (d *Digits) Problem() string {
	if d.harmless || !d.varied || d.rounded == "" {
		return ""
	}
	return d.rounded + "has more digits than the 15 that a number keeps, and the column's values differ only in the last ones; " +
		"subtract a round number from the column in the file"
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
			if x, value := column.Numbers[row], t.cells.Value(row); !math.IsNaN(x) {
				d.See(x, value, func() string { return where(row) + ": " + c.aboutCell(t.field, value, "") })
			}
		}
		if last && d.Problem() != "" {
			c.Fail(errors.New(d.Problem() + c.orFactor(t.field)))
		}
	}
}
