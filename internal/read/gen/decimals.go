package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// Modes of VROUNDPD and VCMPPD.
const toNearest, down, less = 8, 9, 1

// A pool holds vectors of constants, each declared as it is first used.
type pool struct {
	table  Mem
	places map[uint64]int
}

func (p *pool) bits(pattern uint64) Mem {
	if _, ok := p.places[pattern]; !ok {
		p.places[pattern] = 32 * len(p.places)
		for lane := range 4 {
			DATA(p.places[pattern]+8*lane, U64(pattern))
		}
	}
	return p.table.Offset(p.places[pattern])
}

func (p *pool) float(x float64) Mem { return p.bits(math.Float64bits(x)) }
func (p *pool) words(w uint64) Mem  { return p.bits(w * 0x0001000100010001) }

// apply returns a new vector that holds a op b.
func apply(op func(...Op), a, b Op) reg.VecVirtual {
	v := YMM()
	op(b, a, v)
	return v
}

func rounded(v reg.VecVirtual, mode uint64) reg.VecVirtual {
	VROUNDPD(Imm(mode), v, v)
	return v
}

// divide returns the floor of n/d and what remains, for whole numbers n. Above
// 2^53 the quotient may be out by one, but the remainder still matches it.
func (p *pool) divide(n reg.VecVirtual, d float64) (quotient, remainder reg.VecVirtual) {
	quotient, remainder = rounded(apply(VMULPD, apply(VADDPD, n, p.float(0.5)), p.float(1/d)), down), YMM()
	VMOVAPD(n, remainder)
	VFNMADD231PD(p.float(d), quotient, remainder)
	return quotient, remainder
}

// carry brings low into [0, 1e8), and keeps high×1e8 + low as it is.
func (p *pool) carry(high, low reg.VecVirtual) (_, _ reg.VecVirtual) {
	over, low := p.divide(low, 1e8)
	return apply(VADDPD, high, over), low
}

// pack joins small whole numbers into fields of 16 bits, the first lowest.
func (p *pool) pack(fields ...reg.VecVirtual) reg.VecVirtual {
	var packed reg.VecVirtual
	for i, field := range fields {
		integer := apply(VPSLLQ, apply(VADDPD, field, p.float(1<<52)), Imm(48))
		if integer = apply(VPSRLQ, integer, Imm(uint64(48-16*i))); i == 0 {
			packed = integer
		} else {
			packed = apply(VPADDQ, packed, integer)
		}
	}
	return packed
}

// decimals finds the digits of four numbers at a time, by the rule that
// shortest states. Here the exact product is a sum of two floats.
func decimals() {
	powers := GLOBL("floatPowers", RODATA|NOPTR)
	for i := range 32 { // those that are not exact serve only numbers that Append leaves to strconv
		DATA(8*i, F64(math.Pow10(i)))
	}
	p := &pool{GLOBL("constants", RODATA|NOPTR), map[uint64]int{}}
	function("decimalsAVX2", "func(dst *[2]uint64, xs []float64)")

	// Passes with short chains of dependent steps overlap better than one with a
	// long chain. Each leaves its results where the four Decimals will be.
	for _, pass := range []struct {
		name string
		body func(dst, xs Mem)
	}{
		{"scale", func(dst, xs Mem) { p.scale(dst, xs, powers) }},
		{"choose", p.choose},
		{"normalize", p.normalize},
		{"spread", p.spread},
	} {
		dst, xs, left := Mem{Base: Load(Param("dst"), GP64())}, base("xs"), length("xs")
		Label(pass.name)
		pass.body(dst, xs)
		ADDQ(Imm(32), xs.Base)
		ADDQ(U32(128), dst.Base)
		SUBQ(Imm(4), left)
		JG(LabelRef(pass.name))
	}
	VZEROUPPER()
	RET()
}

func load(from Mem, i int) reg.VecVirtual {
	v := YMM()
	VMOVDQU(from.Offset(32*i), v)
	return v
}

func store(into Mem, vectors ...reg.VecVirtual) {
	for i, v := range vectors {
		VMOVDQU(v, into.Offset(32*i))
	}
}

// scale multiplies by a power of ten. It leaves the product, what that lacks,
// half the gap between floats, and the power's exponent.
func (p *pool) scale(dst, xs, powers Mem) {
	size, table := apply(VANDPD, load(xs, 0), p.bits(math.MaxInt64)), Mem{Base: GP64()}
	places := apply(VPSUBQ, load(p.bits(1075), 0), apply(VPSRLQ, size, Imm(52)))
	places = apply(VPADDQ, apply(VPSRLQ, apply(VPMULUDQ, places, p.bits(78913)), Imm(18)), p.bits(1))
	VPAND(p.bits(31), places, places)
	power, all := load(p.bits(0), 0), load(p.bits(math.MaxUint64), 0)
	LEAQ(powers, table.Base)
	VGATHERQPD(all, table.Idx(places, 8), power)

	product, excess := apply(VMULPD, size, power), YMM()
	VMOVAPD(product, excess)
	VFMSUB231PD(size, power, excess)
	halfGap := apply(VMULPD, apply(VANDPD, size, p.bits(0x7ff<<52)), apply(VMULPD, power, p.float(0x1p-53)))
	store(dst, product, excess, halfGap, places)
}

// choose leaves the digits as high×1e8 + low.
func (p *pool) choose(dst, _ Mem) {
	high, low := p.divide(load(dst, 0), 1e8)
	_, last := p.divide(low, 10)
	above := apply(VADDPD, last, load(dst, 1)) // how far above a multiple of ten, exactly
	ten := apply(VMULPD, rounded(apply(VMULPD, above, p.float(0.1)), toNearest), p.float(10))
	within := apply(VANDPD, apply(VSUBPD, above, ten), p.bits(math.MaxInt64))
	VCMPPD(Imm(less), load(dst, 2), within, within)
	VBLENDVPD(within, ten, rounded(above, toNearest), ten)
	store(dst, high, apply(VADDPD, apply(VSUBPD, low, last), ten))
}

// normalize makes them 17 digits: nine in high and eight in low.
func (p *pool) normalize(dst, _ Mem) {
	high, low := p.carry(load(dst, 0), load(dst, 1))
	short := YMM()
	VCMPPD(Imm(less), p.float(1e8), high, short)
	factor := apply(VADDPD, apply(VANDPD, short, p.float(9)), p.float(1))
	high, low = p.carry(apply(VMULPD, high, factor), apply(VMULPD, low, factor))
	store(dst, high, low, apply(VPSUBQ, load(dst, 3), short))
}

// spread gives each digit a byte, and writes the Decimals.
func (p *pool) spread(dst, xs Mem) {
	first, middle := p.divide(load(dst, 0), 1e8)
	head, x := apply(VPADDQ, p.pack(first), apply(VPSLLQ, load(dst, 2), Imm(32))), load(xs, 0)
	a, b := p.divide(middle, 1e4)
	c, d := p.divide(load(dst, 1), 1e4)
	fours := p.pack(a, b, c, d)
	hundreds := apply(VPSRLW, apply(VPMULHUW, fours, p.words(5243)), Imm(3))
	rest := apply(VPSUBW, fours, apply(VPMULLW, hundreds, p.words(100)))
	// The halves of each vector below are for numbers i and i+2.
	for i, unpack := range [2][2]func(...Op){{VPUNPCKLWD, VPUNPCKLQDQ}, {VPUNPCKHWD, VPUNPCKHQDQ}} {
		pairs := apply(unpack[0], hundreds, rest)
		tens := apply(VPMULHUW, pairs, p.words(6554))
		digits := apply(VPADDW, tens, apply(VPSLLW, apply(VPSUBW, pairs, apply(VPMULLW, tens, p.words(10))), Imm(8)))
		for j, half := range []reg.VecVirtual{digits, apply(unpack[1], head, x)} {
			VMOVDQU(half.AsX(), dst.Offset(32*i+16*j))
			VEXTRACTI128(Imm(1), half, dst.Offset(32*(i+2)+16*j))
		}
	}
}
