package typed

import (
	"math"

	"github.com/blr-go/blr/internal/read/source"
)

// leastSpread is how far apart, for their size, integers must lie if rounding
// them to float64 is not to show in a slope. Cells of text are held to the same.
const leastSpread = 0x1p-36

// digits watches a column of 64-bit integers, such as Unix times in nanoseconds,
// for as long as all are large and close.
type digits struct {
	seen, harmless bool
	first          int64
	least, most    float64
	varied         bool   // some value is not the first
	rounded        []byte // one that has lost digits
}

func (d *digits) watch(v *Vector) {
	for row := 0; row < len(v.ints) && !d.harmless; row++ {
		if v.IsNull(row) {
			continue
		}
		n := v.ints[row]
		x := float64(n)
		exact := x < 0x1p63 && int64(x) == n
		if v.Storage == Unsigned {
			x = float64(uint64(n))
			exact = x < 0x1p64 && uint64(x) == uint64(n)
		}
		if !d.seen {
			d.seen, d.first, d.least, d.most = true, n, x, x
		}
		d.least, d.most, d.varied = min(d.least, x), max(d.most, x), d.varied || n != d.first
		d.harmless = math.Abs(x) < 1<<53 || d.most-d.least >= leastSpread*math.Abs(x)
		if !exact && d.rounded == nil {
			d.rounded = v.spell(nil, row)
		}
	}
}

// verdict refuses, at its end, a column that has lost the digits that set its values apart.
func (d *digits) verdict(name string) error {
	if d == nil || d.harmless || !d.varied || d.rounded == nil {
		return nil
	}
	return source.Refuse("column %q: %s has more digits than the 15 that a number keeps, and the column's values differ only in the last ones; "+
		"subtract a round number from the column in the file, or write it as timestamps or as categories", name, d.rounded)
}
