package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// addScaled is dd.Float.AddProduct, operation for operation.
func (a isa) addScaled() {
	a.function("addScaled", "func(hi, lo, xHi, xLo *float64, n int, aHi, aLo float64)")
	i, n, r := zeroed(), integer("n"), a.registers()
	hi, lo := pointer("hi").Idx(i, 8), pointer("lo").Idx(i, 8)
	xHi, xLo := pointer("xHi").Idx(i, 8), pointer("xLo").Idx(i, 8)
	aHi, aLo := r.broadcast(scalar("aHi")), r.broadcast(scalar("aLo"))
	x, p, e, h, s, v, t := r.next(), r.next(), r.next(), r.next(), r.next(), r.next(), r.next()

	loop := func(hasLow bool) {
		r.each(i, n, func(mask reg.Register) {
			a.load(xHi, mask, x)
			VMULPD(x, aHi, p)
			VMOVAPD(p, e)
			VFMSUB231PD(x, aHi, e)
			if hasLow {
				a.load(xLo, mask, t)
				VFMADD231PD(t, aHi, e)
			}
			VFMADD231PD(x, aLo, e)

			a.load(hi, mask, h)
			VADDPD(p, h, s)
			VSUBPD(h, s, v)
			VSUBPD(v, s, t)
			VSUBPD(t, h, h)
			VSUBPD(v, p, p)
			VADDPD(p, h, h)

			a.load(lo, mask, t)
			VADDPD(t, e, e)
			VADDPD(h, e, e)
			VADDPD(e, s, h)
			VSUBPD(s, h, t)
			VSUBPD(t, e, e)
			a.store(h, mask, hi)
			a.store(e, mask, lo)
		})
		finish()
	}
	TESTQ(xLo.Base, xLo.Base)
	unless(JZ, func() { loop(true) })
	loop(false)
}

func (a isa) axpy() {
	a.function("axpy", "func(dst, x *float64, n int, a float64)")
	r := a.registers()
	factor := r.broadcast(scalar("a"))
	r.accumulate(func(_, _ reg.Register) reg.Register { return factor })
}

func (a isa) mulAdd() {
	a.function("mulAdd", "func(dst, a, x *float64, n int)")
	r := a.registers()
	factors, factor := pointer("a"), r.next()
	r.accumulate(func(i, mask reg.Register) reg.Register {
		a.load(factors.Idx(i, 8), mask, factor)
		return factor
	})
}

// accumulate adds x times a factor to dst.
func (r *registers) accumulate(factor func(i, mask reg.Register) reg.Register) {
	i, sum, v := zeroed(), r.next(), r.next()
	dst, x := pointer("dst").Idx(i, 8), pointer("x").Idx(i, 8)
	r.each(i, integer("n"), func(mask reg.Register) {
		r.load(dst, mask, sum)
		r.load(x, mask, v)
		VFMADD231PD(v, factor(i, mask), sum)
		r.store(sum, mask, dst)
	})
	finish()
}

func (a isa) dot() {
	a.function("dot", "func(a, x *float64, n int) (sum float64)")
	i, r := zeroed(), a.registers()
	left, right := pointer("a").Idx(i, 8), pointer("x").Idx(i, 8)
	u, v := r.next(), r.next()
	r.sum(i, func(offset int, mask, sum reg.Register) {
		a.load(left.Offset(offset), mask, u)
		a.load(right.Offset(offset), mask, v)
		VFMADD231PD(u, v, sum)
	})
}

// sum returns the total over n elements, where step adds the vector at an offset from element i.
func (r *registers) sum(i reg.Register, step func(offset int, mask, sum reg.Register)) {
	n, sums := integer("n"), []reg.Register{r.zero(), r.zero(), r.zero(), r.zero()}
	unrolled := copyOf(n)
	ANDQ(I8(-len(sums)*r.lanes), unrolled)
	whileBelow(i, unrolled, len(sums)*r.lanes, func() {
		for k, sum := range sums {
			step(k*r.size(), nil, sum)
		}
	})
	VADDPD(sums[1], sums[0], sums[0])
	VADDPD(sums[3], sums[2], sums[2])
	VADDPD(sums[2], sums[0], sums[0])
	r.each(i, n, func(mask reg.Register) { step(0, mask, sums[0]) })
	result(r.total(sums[0], sums[1]), "sum")
	finish()
}

// prefetch asks for every cache line that holds one of n elements, and may ask for one more.
func prefetch() {
	isa{name: "SSE"}.function("prefetch", "func(x *float64, n int)")
	const line = 8
	i, x, end := zeroed(), pointer("x"), integer("n")
	ADDQ(U8(line-1), end)
	whileBelow(i, end, line, func() { PREFETCHT0(x.Idx(i, 8)) })
	RET()
}

// advance moves each address on by a number of bytes.
func advance(bytes Op, addresses ...Mem) {
	for _, m := range addresses {
		ADDQ(bytes, m.Base)
	}
}

func (a isa) dots() {
	a.function("dots", "func(sums, a, x *float64, aStride, xStride, n int)")
	r, i := a.registers(), zeroed()
	rows := func(param string, count int) (list []Mem) {
		start, stride := integer(param), integer(param+"Stride")
		for range count {
			list = append(list, Mem{Base: copyOf(start)}.Idx(i, 8))
			LEAQ(Mem{Base: start}.Idx(stride, 8), start)
		}
		return list
	}
	left, right := rows("a", 3), rows("x", 3)
	sums, us, v := r.several(9), r.several(3), r.next()
	for _, sum := range sums {
		VXORPD(sum, sum, sum)
	}
	r.each(i, integer("n"), func(mask reg.Register) {
		for k, u := range us {
			a.load(left[k], mask, u)
		}
		for l := range right {
			a.load(right[l], mask, v)
			for k, u := range us {
				VFMADD231PD(u, v, sums[3*k+l])
			}
		}
	})
	out := pointer("sums")
	for k, sum := range sums {
		VMOVSD(a.total(sum, v), out.Offset(8*k))
	}
	finish()
}
