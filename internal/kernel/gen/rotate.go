package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// rotation is a sweep that also updates the Factor. All of a panel's rotations come from one
// vector of t, and so from two vector divisions.
type rotation struct {
	*sweep
	cos, sin []reg.Register // of each row's rotation, in every lane
	c        reg.Register   // the cosines, one a lane
	from     []reg.Register // AVX-512 only: masks of the lanes from i on
	frame    Mem
}

// The frame holds these vectors, which go on from panel to panel, and then those of rotation.left.
const (
	meanSlot     = iota // running sums
	tSlot               // running sums
	leverageSlot        // a sum for each lane
	leftSlots
)

func (r *rotation) slot(n int) Mem     { return r.frame.Offset(n * r.size()) }
func (r *rotation) lastLane(n int) Mem { return r.slot(n).Offset(r.size() - 8) }

// left is the slot of what is left of the row before step i of the diagonal tile.
func (r *rotation) left(i int) Mem { return r.slot(leftSlots + i) }

func (a isa) rotate() {
	a.function("rotate", "func(state, x, keep *float64, dim int, y, variance, limit float64) (mean, leverage float64)")
	keep := pointer("keep")
	r := &rotation{sweep: a.startSweep(func(s *sweep, i reg.Register) {
		VMOVUPD(s.x, keep.Idx(i, 8))
		VFMADD231PD(s.x, s.x, s.temp)
	})}
	r.refuseAbove(scalar("limit"))
	r.cos, r.sin, r.c = r.several(a.lanes), r.several(a.lanes), r.next()

	// Vectors that straddle cache lines are slow to store and reload, so the frame is aligned by hand.
	r.frame = Mem{Base: GP64()}
	LEAQ(AllocLocal((leftSlots+a.lanes+1)*a.size()).Offset(a.size()-8), r.frame.Base)
	ANDQ(I8(-a.size()), r.frame.Base)
	VXORPD(r.temp, r.temp, r.temp)
	VMOVUPD(r.temp, r.slot(meanSlot))
	VMOVUPD(r.temp, r.slot(leverageSlot))
	VBROADCASTSD(scalar("variance"), r.temp)
	VMOVUPD(r.temp, r.slot(tSlot))
	r.from = make([]reg.Register, a.lanes)
	for i := 1; a == avx512 && i < a.lanes; i++ {
		r.from[i] = K()
		KMOVB(laneMasks.Offset(i), r.from[i])
	}

	r.panels(r.panelStep)

	x := narrow(r.x, reg.S128)
	VMOVSD(r.lastLane(meanSlot), x)
	result(x, "mean")
	VMOVUPD(r.slot(leverageSlot), r.x)
	result(a.total(r.x, r.u), "leverage")
	finish()
}

// refuseAbove returns a leverage of −1 if any lane of temp is above the limit, or NaN.
func (r *rotation) refuseAbove(limit Mem) {
	const notLessOrEqual = U8(0x16)
	VBROADCASTSD(limit, r.u)
	if r.isa == avx512 {
		k := K()
		VCMPPD(notLessOrEqual, r.u, r.temp, k)
		KORTESTB(k, k)
	} else {
		VCMPPD(notLessOrEqual, r.u, r.temp, r.u)
		VTESTPD(r.u, r.u)
	}
	unless(JZ, func() {
		x := narrow(r.x, reg.S128)
		VMOVSD(minusOne, x)
		result(x, "mean")
		result(x, "leverage")
		finish()
	})
}

func (r *rotation) panelStep() {
	// Until the rotations are spread over cos and sin, those registers are free.
	t, first, s := r.cos[0], r.cos[1], r.cos[2]
	mean, meanBefore := r.sin[0], r.sin[1]

	VBROADCASTSD(r.lastLane(tSlot), first)
	VMOVAPD(first, t)
	r.substitute(func(i int) { r.advanceT(i, t) })
	VMOVUPD(t, r.slot(tSlot))
	VMULPD(r.inverse, r.x, s)
	VMOVUPD(r.slot(leverageSlot), r.temp)
	VFMADD231PD(s, r.x, r.temp)
	VMOVUPD(r.temp, r.slot(leverageSlot))
	VDIVPD(t, s, s)
	r.shiftUp(t, 1, first, r.c)
	VDIVPD(t, r.c, r.c)
	VMULPD(r.inverse, r.c, r.temp)
	VMOVUPD(r.temp, r.inverse)

	VMULPD(r.target, r.x, mean)
	VXORPD(r.temp, r.temp, r.temp)
	for n := 1; n < r.lanes; n *= 2 {
		r.shiftUp(mean, n, r.temp, r.u)
		VADDPD(r.u, mean, mean)
	}
	VBROADCASTSD(r.lastLane(meanSlot), meanBefore)
	VADDPD(meanBefore, mean, mean)
	VMOVUPD(mean, r.slot(meanSlot))

	// While t no more than doubles, row + s·(what is left after the step) is as accurate as
	// c·row + s·(what is left before it), and is one operation less.
	limit, end := narrow(first, reg.S128), newLabel("end")
	VADDSD(limit, limit, limit)
	VUCOMISD(r.lastLane(tSlot), limit)
	unless(JCS, func() {
		r.gently(s, mean)
		JMP(LabelRef(end))
	})
	r.shiftUp(mean, 1, meanBefore, r.u)
	r.steeply(s, r.u)
	Label(end)
}

// advanceT adds step i's term to the lanes of t from i on, and saves what is left of the row.
func (r *rotation) advanceT(i int, t reg.Register) {
	inverse := r.inverse.Offset(8 * i)
	if r.isa == avx512 {
		VMULPD_BCST(inverse, r.p[i], r.temp)
	} else {
		VBROADCASTSD(inverse, r.temp)
		VANDPD(ramp.Offset(8*(8-i)), r.temp, r.temp)
		VMULPD(r.temp, r.p[i], r.temp)
	}
	r.addFrom(i, r.temp, r.p[i], t)
	VMOVUPD(r.x, r.left(i))
}

// addFrom adds x·v to the lanes of sum from i on. Under AVX2, x must be zero in the others.
func (r *rotation) addFrom(i int, x Op, v, sum reg.Register) {
	if r.from[i] == nil {
		VFMADD231PD(x, v, sum)
	} else {
		VFMADD231PD(x, v, r.from[i], sum)
	}
}

// finishRow adds sin times left to the part of temp that is right of the diagonal, and makes that row i.
func (r *rotation) finishRow(i int, left Mem) {
	var x Op = left
	if r.isa == avx2 {
		VMOVUPD(left, r.u)
		VANDPD(ramp.Offset(8*(7-i)), r.u, r.u)
		x = r.u
	}
	r.addFrom(i+1, x, r.sin[i], r.temp)
	VMOVUPD(r.temp, r.row(i))
}

func (r *rotation) gently(s, mean reg.Register) {
	VBROADCASTSD(scalar("y"), r.temp)
	VSUBPD(mean, r.temp, r.temp)
	VFMADD213PD(r.target, s, r.temp)
	VMOVUPD(r.temp, r.target)
	last := r.lanes - 1
	for i := range last {
		r.spread(s, i, r.sin[i])
		VMOVUPD(r.row(i), r.temp)
		r.finishRow(i, r.left(i+1))
	}
	r.rightTiles(func() { r.spread(s, last, r.sin[last]) }, func(i int) {
		VMOVUPD(r.row(i), r.u)
		VFNMADD231PD(r.u, r.p[i], r.x)
		VFMADD231PD(r.x, r.sin[i], r.u)
		VMOVUPD(r.u, r.row(i))
	})
}

func (r *rotation) steeply(s, meanBefore reg.Register) {
	VBROADCASTSD(scalar("y"), r.temp)
	VSUBPD(meanBefore, r.temp, r.temp)
	VMULPD(r.target, r.c, r.u)
	VFMADD231PD(r.temp, s, r.u)
	VMOVUPD(r.u, r.target)
	for i := range r.lanes {
		r.spread(s, i, r.sin[i])
	}
	for i := range r.lanes {
		r.spread(r.c, i, r.cos[i])
		if i < r.lanes-1 {
			VMULPD(r.row(i), r.cos[i], r.temp)
			r.finishRow(i, r.left(i))
		}
	}
	r.rightTiles(func() {}, func(i int) {
		VMOVUPD(r.row(i), r.u)
		VMULPD(r.u, r.cos[i], r.temp)
		VFMADD231PD(r.x, r.sin[i], r.temp)
		VFNMADD231PD(r.u, r.p[i], r.x)
		VMOVUPD(r.temp, r.row(i))
	})
}
