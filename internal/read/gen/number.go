package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// maxPower is that of package number, whose table of powers the code reads.
const maxPower = 64

// Where each table starts in the block that declareTables lays out.
const (
	lastBytes = 0                 // 32 bytes from lastBytes+n mask the last n
	squeezes  = lastBytes + 64    // by the mark's place in 16 bytes, a shuffle that removes it
	divisors  = squeezes + 17*16  // by the same place, a power of ten and its negative
	bigTen    = divisors + 17*2*8 // 1e16
)

func declareTables() Mem {
	tables := GLOBL("tables", RODATA|NOPTR)
	for i := range 8 {
		DATA(lastBytes+8*i, U64(math.MaxUint64*uint64(i/4)))
	}
	for place := range 17 { // 16 stands for no mark
		var shuffle [2]uint64
		for i := range 16 {
			from := byte(i)
			if i <= place && place < 16 {
				from-- // 255 selects zero
			}
			shuffle[i/8] |= uint64(from) << (8 * (i % 8))
		}
		DATA(squeezes+16*place, U64(shuffle[0]))
		DATA(squeezes+16*place+8, U64(shuffle[1]))
	}
	for place := range 17 {
		power := math.Pow10(max(15-place, 0))
		DATA(divisors+16*place, F64(power))
		DATA(divisors+16*place+8, F64(-power))
	}
	DATA(bigTen, U64(1e16))
	return tables
}

// A parser holds the registers that last through a column or a cell.
type parser struct {
	text, tables, dst Mem
	anyMark           Mem           // all ones, or zero if numbers may have no mark
	start, end        reg.GPVirtual // of the cell, as offsets in text
	size              reg.GPVirtual // end - start, once the sign is passed
	minus             reg.GPVirtual // 1 or 0

	mark, zeros, nines, tens, hundreds, myriads reg.VecVirtual
}

// column loads each cell so that it ends with the vector. A digit's weight
// then depends only on its lane, once the mark has been squeezed out.
func column() {
	tables := declareTables()
	function("columnAVX2", "func(dst []float64, text []byte, bounds []uint32, stride int, mark byte, anyMark uint32) int")
	anyMark, err := Param("anyMark").Resolve()
	if err != nil {
		panic(err)
	}
	p := parser{
		text: base("text"), dst: base("dst"), tables: Mem{Base: GP64()}, anyMark: anyMark.Addr,
		start: GP64(), end: GP64(), size: GP64(), minus: GP64(),
		mark: everyByte("mark"), zeros: constant(0x30303030), nines: constant(0x09090909),
		tens: constant(0x010a010a), hundreds: constant(1<<16 | 100), myriads: constant(1<<16 | 10000),
	}
	LEAQ(tables, p.tables.Base)
	VPXOR(p.zeros, p.mark, p.mark)
	bounds, left, stride := base("bounds"), length("dst"), Load(Param("stride"), GP64())
	TESTQ(left, left)
	JZ(LabelRef("done"))

	Label("cell")
	MOVL(bounds, p.start.As32())
	MOVL(bounds.Offset(4), p.end.As32())
	INCQ(p.start)
	CMPB(p.last(1), Imm('0'))
	JLT(LabelRef("trim"))
	CMPB(p.first(), Imm('-'))
	JLT(LabelRef("trim"))
	Label("trimmed")
	XORL(p.minus.As32(), p.minus.As32())
	CMPB(p.first(), Imm('-'))
	SETEQ(p.minus.As8())
	ADDQ(p.minus, p.start)
	MOVQ(p.end, p.size)
	SUBQ(p.start, p.size)
	JLE(LabelRef("done"))
	p.short()

	Label("stored")
	ADDQ(Imm(8), p.dst.Base)
	LEAQ(bounds.Idx(stride, 4), bounds.Base)
	DECQ(left)
	JNZ(LabelRef("cell"))

	Label("done")
	read := length("dst")
	SUBQ(left, read)
	Store(read, ReturnIndex(0))
	VZEROUPPER()
	RET()

	p.trim()
	p.long()
}

func (p parser) first() Mem     { return p.text.Idx(p.start, 1) }
func (p parser) last(n int) Mem { return p.text.Idx(p.end, 1).Offset(-n) }

// trim passes over a carriage return, a blank and quotes. What is left must be
// empty or end in a digit.
func (p parser) trim() {
	Label("trim")
	CMPB(p.last(1), Imm('\r'))
	JNE(LabelRef("blank"))
	DECQ(p.end)
	Label("blank")
	CMPQ(p.start, p.end)
	JGE(LabelRef("empty"))
	CMPB(p.first(), Imm(' '))
	JNE(LabelRef("quotes"))
	INCQ(p.start)
	Label("quotes")
	CMPB(p.first(), Imm('"'))
	JNE(LabelRef("bare"))
	CMPB(p.last(1), Imm('"'))
	JNE(LabelRef("done"))
	INCQ(p.start)
	DECQ(p.end)
	Label("bare")
	CMPB(p.last(1), Imm('0'))
	JGE(LabelRef("trimmed"))
	JMP(LabelRef("done"))

	Label("empty")
	nan := GP64()
	MOVQ(U64(math.Float64bits(math.NaN())), nan)
	MOVQ(nan, p.dst)
	JMP(LabelRef("stored"))
}

// short reads up to 16 characters with no exponent. The digits and the power
// of ten are then both exact, or the power is 1, so that there is one rounding.
func (p parser) short() {
	CMPQ(p.size, Imm(16))
	JA(LabelRef("long"))
	v, marks, place := XMM(), XMM(), GP64()
	VPXOR(p.last(16), p.zeros.AsX(), v)
	VPAND(p.tables.Idx(p.size, 1).Offset(lastBytes+16), v, v)
	VPCMPEQB(p.mark.AsX(), v, marks)
	VPMOVMSKB(marks, place.As32())
	ANDL(p.anyMark, place.As32())
	ORL(U32(1<<16), place.As32())
	TZCNTL(place.As32(), place.As32())
	ADDL(place.As32(), place.As32())
	VPSHUFB(p.tables.Idx(place, 8).Offset(squeezes), v, v)
	p.joinDigits(v, XMM(), reg.VecVirtual.AsX, "long")

	x := XMM()
	VCVTSI2SDQ(sixteenDigits(v), v, x)
	ADDQ(p.minus, place)
	VDIVSD(p.tables.Idx(place, 8).Offset(divisors), x, x)
	VMOVSD(x, p.dst)
}

// joinDigits turns each 16 digits of v into two numbers of eight digits, in the
// low words of that half. It jumps to otherwise if some byte is not a digit.
func (p parser) joinDigits(v, scratch reg.Register, sized func(reg.VecVirtual) reg.Register, otherwise string) {
	VPSUBUSB(sized(p.nines), v, scratch)
	VPTEST(scratch, scratch)
	JNZ(LabelRef(otherwise))
	VPMADDUBSW(sized(p.tens), v, v)
	VPMADDWD(sized(p.hundreds), v, v)
	VPACKUSDW(v, v, v)
	VPMADDWD(sized(p.myriads), v, v)
}

// sixteenDigits joins the two numbers that joinDigits leaves in a half.
func sixteenDigits(half reg.Register) reg.GPVirtual {
	pair, high := GP64(), GP64()
	VMOVQ(half, pair)
	MOVL(pair.As32(), high.As32())
	SHRQ(Imm(32), pair)
	IMUL3Q(U32(1e8), high, high)
	ADDQ(high, pair)
	return pair
}

// long reads up to 32 characters and an exponent, if the digits fit in 64 bits.
func (p parser) long() {
	Label("long")
	q := p.exponent()
	CMPQ(p.size, Imm(32))
	JA(LabelRef("done"))

	// Digits after the mark come from v, and those before it from one byte earlier.
	v, earlier, mask, marks, fraction := YMM(), YMM(), YMM(), GP64(), GP64()
	VPXOR(p.last(32), p.zeros, v)
	VPAND(p.tables.Idx(p.size, 1).Offset(lastBytes), v, v)
	VPCMPEQB(p.mark, v, mask)
	VPMOVMSKB(mask, marks.As32())
	ANDL(p.anyMark, marks.As32())
	JZ(LabelRef("squeezed"))
	LZCNTL(marks.As32(), fraction.As32())
	SUBQ(fraction, q)
	VPXOR(p.last(33), p.zeros, earlier)
	VPAND(p.tables.Idx(p.size, 1).Offset(lastBytes-1), earlier, earlier)
	VMOVDQU(p.tables.Idx(fraction, 1).Offset(lastBytes), mask)
	VPBLENDVB(mask, v, earlier, v)
	Label("squeezed")
	p.joinDigits(v, YMM(), reg.VecVirtual.AsY, "done")

	top, half := GP64(), XMM()
	VMOVQ(v.AsX(), top)
	RORQ(Imm(32), top)
	CMPQ(top, U32(math.MaxUint64/10_000_000_000_000_000))
	JAE(LabelRef("done"))
	IMULQ(p.tables.Offset(bigTen), top)
	VEXTRACTI128(Imm(1), v, half)
	digits := sixteenDigits(half)
	ADDQ(top, digits)
	JZ(LabelRef("sign"))
	round(digits, q)

	Label("sign")
	SHLQ(Imm(63), p.minus)
	ORQ(p.minus, digits)
	MOVQ(digits, p.dst)
	JMP(LabelRef("stored"))
}

// exponent takes an ending such as e5, e-7 or E+05 off the cell, and returns its value.
func (p parser) exponent() reg.GPVirtual {
	q, tail, b := GP64(), GP64(), GP64()
	XORL(q.As32(), q.As32())
	// Of the characters that a number may hold, only letters have this bit.
	TESTL(U32(0x00404040), p.last(4))
	JZ(LabelRef("mantissa"))

	digit := func(n int, into reg.GPVirtual) {
		MOVBQZX(p.last(n), into)
		SUBQ(Imm('0'), into)
		CMPQ(into, Imm(9))
		JA(LabelRef("done"))
	}
	ifE := func(n int, label string) {
		MOVQ(U32(n), tail)
		MOVBQZX(p.last(n), b)
		ORQ(Imm(0x20), b)
		CMPQ(b, Imm('e'))
		JEQ(LabelRef(label))
	}
	// A short cell's neighbour may hold the letter.
	within := func(n int) {
		CMPQ(p.size, Imm(uint64(n)))
		JLE(LabelRef("mantissa"))
	}
	within(2)
	digit(1, q)
	ifE(2, "cut")
	ifE(3, "signed")
	digit(2, b)
	LEAQ(Mem{Base: b, Index: b, Scale: 4}, b)
	LEAQ(Mem{Base: q, Index: b, Scale: 2}, q)
	ifE(4, "signed")
	JMP(LabelRef("done"))

	Label("signed") // ',' lies between '+' and '-'
	at := GP64()
	MOVQ(p.end, at)
	SUBQ(tail, at)
	MOVBQZX(p.text.Idx(at, 1).Offset(1), at)
	MOVQ(U32(','), b)
	SUBQ(at, b)
	IMULQ(b, q)
	IMULQ(b, b)
	CMPQ(b, Imm(1))
	JNE(LabelRef("done"))

	Label("cut")
	SUBQ(tail, p.end)
	SUBQ(tail, p.size)
	JLE(LabelRef("done"))
	digit(1, b)
	Label("mantissa")
	return q
}

// round replaces digits by the bits of digits × 10^q, step for step as the
// function of that name does.
func round(digits, q reg.GPVirtual) {
	ADDQ(Imm(maxPower), q)
	CMPQ(q, U32(2*maxPower))
	JA(LabelRef("done"))
	power, shift, exponent := Mem{Base: GP64()}, GP64(), q
	LEAQ(Mem{Symbol: Symbol{Name: "\u00b7powers"}, Base: reg.StaticBase}, power.Base)
	ADDQ(q, q)
	LZCNTQ(digits, shift)
	SHLXQ(shift, digits, reg.RDX)
	high := digits
	MULXQ(power.Idx(q, 8), high, high)
	MOVQ(power.Idx(q, 8).Offset(8), exponent)
	SUBQ(shift, exponent)

	spare, rest := GP64(), GP64()
	MOVQ(high, spare)
	SHRQ(Imm(63), spare)
	ADDQ(Imm(9), spare)
	// Near a tie, the spare bits of high+1 and the bit above them read 10…0x.
	LEAQ(Mem{Base: high, Disp: 1}, rest)
	ANDQ(I8(-2), rest)
	TZCNTQ(rest, rest)
	CMPQ(rest, spare)
	JEQ(LabelRef("done"))
	SHRXQ(spare, high, high)
	INCQ(high)
	SHRQ(Imm(1), high)
	LEAQ(Mem{Base: exponent, Index: spare, Scale: 1, Disp: 64 + 1 + 1023 + 51}, exponent)
	SHLQ(Imm(52), exponent)
	ADDQ(exponent, digits)
}
