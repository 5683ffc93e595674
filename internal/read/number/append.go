package number

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
	"strconv"
)

// A Decimal is a number together with its digits. Finding those of many numbers
// at once is several times as fast as [Append] on each.
type Decimal struct {
	// The vector code relies on this layout.
	rest     [2]uint64 // 16 digits, a byte each
	first    uint32    // the digit before them
	decimals uint32    // how many of the 17, or of zeros before them, follow the point
	x        float64
}

// Decimals sets dst[i] to xs[i].
func Decimals(dst []Decimal, xs []float64) {
	for i := decimalsVector(dst[:len(xs)], xs); i < len(xs); i++ {
		dst[i].set(xs[i])
	}
}

// Append appends x as [Decimal.Append] does.
func Append(dst []byte, x float64) []byte {
	var d Decimal
	d.set(x)
	return d.Append(dst)
}

const hidden = 1 << 52 // the leading bit of a mantissa

// everyday reports whether shortest can find the digits of a float, given by its
// bits. It cannot for a power of two, where the floats below lie closer.
func everyday(b uint64) bool {
	least, limit := math.Float64bits(1e-5), math.Float64bits(hidden)
	return b&math.MaxInt64-least < limit-least && b&(hidden-1) != 0
}

func (d *Decimal) set(x float64) {
	d.x = x
	if b := math.Float64bits(x); everyday(b) {
		digits, decimals := shortest(b&(hidden-1)|hidden, 1075-uint(b>>52&0x7ff))
		short := -((digits - 1e16) >> 63) // make it 17 digits
		digits += 9 * digits & short
		d.first, d.decimals = uint32(digits/1e16), uint32(decimals)+uint32(short&1)
		d.rest = [2]uint64{spread(digits / 1e8 % 1e8), spread(digits % 1e8)}
	}
}

// Append appends the shortest spelling that reads back as the number, with the
// digits that strconv chooses. It has an exponent only below 1e-5 and from 1e16 on.
func (d *Decimal) Append(dst []byte) []byte {
	b := math.Float64bits(d.x)
	if !everyday(b) {
		if size := math.Abs(d.x); size != 0 && size < 1e-5 || size >= 1e16 {
			return strconv.AppendFloat(dst, d.x, 'e', -1, 64)
		}
		return strconv.AppendFloat(dst, d.x, 'f', -1, 64)
	}
	first, middle, low := byte('0'+d.first), d.rest[0], d.rest[1]
	count := 17 - bits.LeadingZeros64(low)/8 // without trailing zeros
	if low == 0 {
		count = 9 - bits.LeadingZeros64(middle)/8
	}
	whole := 17 - int(d.decimals) // digits before the point; or, negated, zeros after it

	at := len(dst)
	dst = slices.Grow(dst, 33)[:at+33]
	dst[at] = '-'
	at += int(b >> 63)
	text := (*[32]byte)(dst[at:])
	// The digits go where those after the point belong.
	from := max(1, 2-whole) & 7
	copy(text[:], "0.000000")
	text[from] = first
	binary.LittleEndian.PutUint64(text[from+1:], middle|zeros)
	binary.LittleEndian.PutUint64(text[from+9:], low|zeros)
	switch {
	case whole > 8:
		copy(text[:whole], text[1:])
		text[whole] = '.'
	case whole > 0: // the same within one word, which spares a call
		before := uint64(1)<<(8*(whole-1)&63) - 1
		text[0] = first
		binary.LittleEndian.PutUint64(text[1:], (middle&before|middle&^before<<8)|zeros)
		text[whole] = '.'
	}
	if count <= whole {
		return dst[:at+whole]
	}
	return dst[:at+from+count]
}

// shortest returns the decimal digits × 10^-decimals that stands for
// mantissa × 2^-shift. It has 16 or 17 digits, of which the last may be zeros.
//
// Scaled by 10^decimals, neighbouring floats lie between 1 and 10 apart. So at
// most one multiple of ten reads back rightly, and it is then the shortest
// spelling; otherwise the nearest integer is. At these sizes a power of five
// fits a word, and all the arithmetic is exact.
func shortest(mantissa uint64, shift uint) (digits uint64, decimals uint) {
	decimals = shift*78913>>18 + 1 // 78913/2^18 is log10(2)
	gap := powersOfFive[decimals]  // between floats, in units of 2^-shift
	shift = (shift - decimals) & 63
	high, low := bits.Mul64(mantissa, gap)
	digits = high<<1<<(63-shift) | low>>shift
	one := uint64(1) << shift
	fraction, last := low&(one-1), digits%10
	tens, above := digits-last, last<<shift+fraction

	digits += (one - 2*fraction - digits&1) >> 63 // round; ties go to even
	// Masks in place of branches, which would be mispredicted half the time.
	down, up := -((2*above - gap) >> 63), -((2*(10*one-above) - gap) >> 63)
	return digits&^(down|up) | tens&down | (tens+10)&up, decimals
}

var powersOfFive = func() (table [23]uint64) {
	for i := range table {
		table[i] = uint64(exactPowers[i] / float64(uint64(1)<<i))
	}
	return table
}()

// spread is the inverse of eightDigits.
func spread(n uint64) uint64 {
	fours := n/1e4 | n%1e4<<32
	hundreds := fours * 10486 >> 20 & 0x0000007f0000007f
	pairs := hundreds | (fours-100*hundreds)<<16
	tens := pairs * 103 >> 10 & 0x000f000f000f000f
	return tens | (pairs-10*tens)<<8
}
