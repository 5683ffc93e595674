package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// In this file a stride is in bytes, and there is at least one row and one vector.

// setRows writes each row as whole vectors: skip unused lanes, then dim values of x, then y.
// It reads only those values, and so takes two masks.
func (a isa) setRows() {
	a.function("setRows", "func(dst, xs, ys *float64, rows, dim, skip, stride int)")
	r := a.registers()
	dst, xs, ys := pointer("dst"), pointer("xs"), pointer("ys")
	rows, dim, skip, stride := integer("rows"), integer("dim"), integer("skip"), integer("stride")
	v, y, first := r.next(), r.next(), r.lanesFrom(skip)

	last := GP64() // the element at which the last vector starts
	LEAQ(Mem{Base: dim, Disp: 1 - a.lanes}.Idx(skip, 1), last)
	top := GP64()
	MOVQ(U32(a.lanes-1), top)
	belowY, onlyY := r.firstLanes(top), r.lanesFrom(top)
	SHLQ(U8(3), dim)
	SHLQ(U8(3), skip)
	SUBQ(skip, xs.Base)

	loop := func(before func()) {
		repeat(rows, func() {
			before()
			a.load(xs.Idx(last, 8), belowY, v)
			if a == avx2 {
				VBROADCASTSD(ys, y)
				VBLENDVPD(onlyY, y, v, v)
			} else {
				VBROADCASTSD(ys, onlyY, v)
			}
			VMOVUPD(v, dst.Idx(last, 8))
			advance(dim, xs)
			advance(U8(8), ys)
			advance(stride, dst)
		})
		finish()
	}
	TESTQ(last, last)
	unless(JZ, func() {
		loop(func() {
			a.load(xs, first, v)
			VMOVUPD(v, dst)
			i := GP64()
			MOVQ(U32(a.lanes), i)
			whileBelow(i, last, a.lanes, func() {
				VMOVUPD(xs.Idx(i, 8), v)
				VMOVUPD(v, dst.Idx(i, 8))
			})
		})
	})
	if a == avx2 {
		VANDPD(first, belowY, belowY)
	} else {
		KANDB(first, belowY, belowY)
	}
	loop(func() {})
}

// eachRow runs body for each row of a block, with the row's offset.
func eachRow(body func(offset reg.Register)) {
	offset, stride := zeroed(), integer("stride")
	repeat(integer("rows"), func() {
		body(offset)
		ADDQ(stride, offset)
	})
}

func (a isa) measure() {
	a.function("measure", "func(norms, x *float64, rows, stride, vectors int)")
	r, x := a.registers(), pointer("x")
	v := r.next()
	r.norms([]Mem{x}, func(sum reg.Register) {
		eachRow(func(offset reg.Register) {
			VMOVUPD(x.Idx(offset, 1), v)
			VMULPD(v, v, v)
			VADDPD(v, sum, sum)
		})
	})
}

func (a isa) weigh() {
	a.function("weigh", "func(norms, x, wx, wxLo, weights *float64, rows, stride, vectors int)")
	r, x, wx, wxLo := a.registers(), pointer("x"), pointer("wx"), pointer("wxLo")
	v, w, p := r.next(), r.next(), r.next()
	r.norms([]Mem{x, wx, wxLo}, func(sum reg.Register) {
		weight := pointer("weights")
		eachRow(func(offset reg.Register) {
			VMOVUPD(x.Idx(offset, 1), v)
			VBROADCASTSD(weight, w)
			VMULPD(v, w, p)
			VFMSUB213PD(p, v, w)
			VMOVUPD(p, wx.Idx(offset, 1))
			VMOVUPD(w, wxLo.Idx(offset, 1))
			VMULPD(v, p, p)
			VADDPD(p, sum, sum)
			advance(U8(8), weight)
		})
	})
}

// norms stores twice the root of a sum, for each vector of columns of the given matrices.
func (r *registers) norms(matrices []Mem, addSquares func(sum reg.Register)) {
	norms, sum := pointer("norms"), r.next()
	repeat(integer("vectors"), func() {
		VXORPD(sum, sum, sum)
		addSquares(sum)
		VSQRTPD(sum, sum)
		VADDPD(sum, sum, sum)
		VMOVUPD(sum, norms)
		advance(U8(r.size()), append(matrices, norms)...)
	})
	finish()
}
