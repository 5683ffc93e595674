package number

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
	"strconv"
)

// Append appends the shortest spelling that reads back as x, with the digits
// that strconv chooses. It has an exponent only below 1e-5 and from 1e16 on.
func Append(dst []byte, x float64) []byte {
	const hidden = 1 << 52
	b := math.Float64bits(x)
	switch size := math.Abs(x); {
	case size != 0 && size < 1e-5 || size >= 1e16:
		return strconv.AppendFloat(dst, x, 'e', -1, 64)
	case !(size < hidden) || b&(hidden-1) == 0: // the floats below a power of two lie closer
		return strconv.AppendFloat(dst, x, 'f', -1, 64)
	}
	digits, decimals := shortest(b&(hidden-1)|hidden, 1075-uint(b>>52&0x7ff))
	short := -((digits - 1e16) >> 63) // make it 17 digits
	digits, decimals = digits+9*digits&short, decimals+uint(short&1)
	first, middle, low := byte('0'+digits/1e16), spread(digits/1e8%1e8), spread(digits%1e8)
	count := 17 - bits.LeadingZeros64(low)/8 // without trailing zeros
	if low == 0 {
		count = 9 - bits.LeadingZeros64(middle)/8
	}
	whole := 17 - int(decimals) // digits before the point; or, negated, zeros after it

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
