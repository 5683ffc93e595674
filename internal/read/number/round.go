package number

import (
	"math"
	"math/big"
	"math/bits"
)

// maxPower bounds the decimal exponents that round handles. Real data stay
// within it, the table is quick to build, and no result is subnormal or infinite.
const maxPower = 64

// exactPowers are the powers of ten that a float64 holds exactly.
var exactPowers = [...]float64{
	1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11,
	1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22,
}

// A power is a power of ten, cut short to its leading 64 bits: the true value
// lies in [mantissa, mantissa+1) × 2^exponent.
type power struct {
	mantissa uint64
	exponent int64
}

// powers[maxPower+q] is 10^q.
var powers = func() (table [2*maxPower + 1]power) {
	ten, p, top := big.NewInt(10), big.NewInt(1), new(big.Int)
	for q := range maxPower + 1 {
		n := p.BitLen()
		top.Quo(top.Lsh(big.NewInt(1), uint(n+63)), p)
		table[maxPower-q] = power{top.Uint64(), int64(-n - 63)}
		top.Rsh(top.Lsh(p, 64), uint(n))
		table[maxPower+q] = power{top.Uint64(), int64(n - 64)}
		p.Mul(p, ten)
	}
	return table
}()

// round returns the float64 nearest to digits × 10^q, by the method of Eisel
// and Lemire. It declines the few values that lie too near halfway between two
// floats for 64 bits of the power to decide.
func round(digits uint64, q int) (float64, bool) {
	if digits == 0 {
		return 0, true
	}
	if q < -maxPower || q > maxPower {
		return 0, false
	}
	p := powers[maxPower+q]
	shift := bits.LeadingZeros64(digits)
	high, _ := bits.Mul64(digits<<shift, p.mantissa)

	// The true product lies in [high, high+2), in units of 2^64. Keep 53 bits
	// and the one that decides the rounding.
	spare := 9 + high>>63
	if rest := (high + 1) & (2<<spare - 1); rest>>1 == 1<<spare>>1 {
		return 0, false
	}
	mantissa := (high>>spare + 1) >> 1
	exponent := p.exponent + 64 + int64(spare) + 1 - int64(shift)
	// The mantissa's leading bit, and any carry out of it, add to the exponent.
	return math.Float64frombits(uint64(exponent+1023+51)<<52 + mantissa), true
}
