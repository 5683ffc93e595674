package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// An isa is a set of vector instructions. Its methods hide where the two differ.
type isa struct {
	name  string
	lanes int
}

var (
	avx2   = isa{"AVX2", 4}
	avx512 = isa{"AVX512", 8}
)

// size returns the bytes in a vector.
func (a isa) size() int { return 8 * a.lanes }

var (
	ramp      Mem // 8 lanes of zeros, 8 of set bits, and 8 of zeros
	indices   Mem // 0 to 7
	minusOne  Mem
	laneMasks Mem // byte i has the bits from i on
)

func declareTables() {
	ramp = GLOBL("ramp", RODATA|NOPTR)
	for i := range 24 {
		DATA(8*i, I64(-(i / 8 % 2)))
	}
	indices = GLOBL("indices", RODATA|NOPTR)
	for i := range 8 {
		DATA(8*i, U64(i))
	}
	minusOne = ConstData("minusOne", F64(-1))
	laneMasks = GLOBL("laneMasks", RODATA|NOPTR)
	for i := range 8 {
		DATA(i, U8(0xFF<<i&0xFF))
	}
}

// registers hands out vector registers by number. avo's allocator is not used for them, because
// it may pick one above 15, which a processor with AVX2 alone does not have.
type registers struct {
	isa
	used int
}

func (a isa) registers() *registers { return &registers{isa: a} }

func (r *registers) next() reg.Register {
	if r.used == 4*r.lanes {
		panic("out of vector registers")
	}
	r.used++
	if r.isa == avx512 {
		return reg.Vector.Lookup(reg.Index(r.used-1), reg.S512)
	}
	return reg.Vector.Lookup(reg.Index(r.used-1), reg.S256)
}

func (r *registers) several(n int) []reg.Register {
	list := make([]reg.Register, n)
	for i := range list {
		list[i] = r.next()
	}
	return list
}

func (r *registers) zero() reg.Register {
	v := r.next()
	VXORPD(v, v, v)
	return v
}

func (r *registers) broadcast(m Mem) reg.Register {
	v := r.next()
	VBROADCASTSD(m, v)
	return v
}

// narrow returns the low part of a vector register.
func narrow(v reg.Register, size reg.Spec) reg.Register {
	return reg.Vector.Lookup(reg.ToPhysical(v).PhysicalIndex(), size)
}

// firstLanes returns a mask of the lanes below n.
func (r *registers) firstLanes(n reg.Register) reg.Register { return r.rampMask(16, n) }

// lanesFrom returns a mask of the lanes from n on.
func (r *registers) lanesFrom(n reg.Register) reg.Register { return r.rampMask(8, n) }

func (r *registers) rampMask(edge int, n reg.Register) reg.Register {
	table, back, mask := GP64(), copyOf(n), r.next()
	LEAQ(ramp.Offset(8*edge), table)
	NEGQ(back)
	VMOVUPD(Mem{Base: table}.Idx(back, 8), mask)
	if r.isa == avx2 {
		return mask
	}
	k := K()
	VPMOVQ2M(mask, k)
	return k
}

// load reads the lanes in mask, or all if it is nil, and clears the others.
func (a isa) load(m Mem, mask, v reg.Register) {
	switch {
	case mask == nil:
		VMOVUPD(m, v)
	case a == avx2:
		VMASKMOVPD(m, mask, v)
	default:
		VMOVUPD_Z(m, mask, v)
	}
}

// store writes the lanes in mask, or all if it is nil.
func (a isa) store(v, mask reg.Register, m Mem) {
	switch {
	case mask == nil:
		VMOVUPD(v, m)
	case a == avx2:
		VMASKMOVPD(v, mask, m)
	default:
		VMOVUPD(v, mask, m)
	}
}

// each runs body for every vector of n elements, from element i on, with a mask for the last few.
func (r *registers) each(i, n reg.Register, body func(mask reg.Register)) {
	whole := copyOf(n)
	ANDQ(I8(-r.lanes), whole)
	whileBelow(i, whole, r.lanes, func() { body(nil) })
	rest := copyOf(n)
	SUBQ(whole, rest)
	unless(JZ, func() { body(r.firstLanes(rest)) })
}

// withBroadcast applies an instruction to the number at m, v and dst. It may use temp.
func (a isa) withBroadcast(plain, embedded func(...Op), m Mem, v, dst, temp reg.Register) {
	if a == avx512 {
		embedded(m, v, dst)
		return
	}
	VBROADCASTSD(m, temp)
	plain(temp, v, dst)
}

// spread copies one lane of v to every lane of dst.
func (a isa) spread(v reg.Register, lane int, dst reg.Register) {
	if a == avx2 {
		VPERMPD(U8(0x55*lane), v, dst)
		return
	}
	VPBROADCASTQ(indices.Offset(8*lane), dst)
	VPERMPD(v, dst, dst)
}

// shiftUp moves v up by n lanes into dst, and fills the gap from fill, whose lanes are all equal.
func (a isa) shiftUp(v reg.Register, n int, fill, dst reg.Register) {
	if a == avx2 {
		VPERMPD(U8(0xE4<<(2*n)&0xFF), v, dst)
		VBLENDPD(U8(1<<n-1), fill, dst, dst)
		return
	}
	VALIGNQ(U8(8-n), fill, v, dst)
}

// total leaves the sum of v's lanes in the low part of v, and returns that. Both registers must be below 16.
func (a isa) total(v, temp reg.Register) reg.Register {
	if a == avx512 {
		VEXTRACTF64X4(U8(1), v, narrow(temp, reg.S256))
		VADDPD(narrow(temp, reg.S256), narrow(v, reg.S256), narrow(v, reg.S256))
	}
	x, t := narrow(v, reg.S128), narrow(temp, reg.S128)
	VEXTRACTF128(U8(1), narrow(v, reg.S256), t)
	VADDPD(t, x, x)
	VUNPCKHPD(x, x, t)
	VADDSD(t, x, x)
	return x
}

// result stores the low lane of x in a named result.
func result(x reg.Register, name string) { VMOVSD(x, resultAt(name)) }

func resultAt(name string) Mem {
	resolved, err := Return(name).Resolve()
	if err != nil {
		panic(err)
	}
	return resolved.Addr
}
