package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// rotation is a sweep that also updates the Factor. All of a panel's rotations come from two
// vector divisions.
type rotation struct {
	*sweep
	cos, sin []reg.Register // of each row's rotation, in every lane
	c        reg.Register   // the cosines, one a lane
	from     []reg.Register // AVX-512 only: masks of the lanes from i on
	frame    Mem
}

// The frame holds these running sums, whose last lanes go on to the next panel, and then rotation.left.
const (
	meanSlot = iota
	leverageSlot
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
	r.from = make([]reg.Register, a.lanes)
	for i := 1; a == avx512 && i < a.lanes; i++ {
		r.from[i] = K()
		KMOVB(laneMasks.Offset(i), r.from[i])
	}

	r.panels(r.panelStep)

	x := narrow(r.x, reg.S128)
	VMOVSD(r.lastLane(meanSlot), x)
	result(x, "mean")
	VMOVSD(r.lastLane(leverageSlot), x)
	result(x, "leverage")
	finish()
}

// anyAbove clears the zero flag if any lane of v is NaN or above that of limit, which it uses up.
func (a isa) anyAbove(v, limit reg.Register) {
	const notLessOrEqual = U8(0x16)
	if a == avx512 {
		VCMPPD(notLessOrEqual, limit, v, reg.K0)
		KORTESTB(reg.K0, reg.K0)
		return
	}
	VCMPPD(notLessOrEqual, limit, v, limit)
	VTESTPD(limit, limit)
}

// refuseAbove returns a leverage of −1 if any lane of temp is above the limit, or NaN.
func (r *rotation) refuseAbove(limit Mem) {
	VBROADCASTSD(limit, r.u)
	r.anyAbove(r.temp, r.u)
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
	t, first, s, mean, firstMean := r.cos[0], r.cos[1], r.cos[2], r.sin[0], r.sin[1]
	VBROADCASTSD(r.lastLane(leverageSlot), first)
	VMOVAPD(first, t)
	VBROADCASTSD(r.lastLane(meanSlot), firstMean)
	VMOVAPD(firstMean, mean)
	r.substitute(func(i int) {
		if r.isa == avx512 {
			VMULPD_BCST(r.inverse.Offset(8*i), r.p[i], r.temp)
			VBROADCASTSD(r.target.Offset(8*i), r.u)
		} else {
			VMULPD(r.broadcastFrom(i, r.inverse, r.temp), r.p[i], r.temp)
			r.broadcastFrom(i, r.target, r.u)
		}
		r.addFrom(i, r.temp, r.p[i], t)
		r.addFrom(i, r.u, r.p[i], mean)
		VMOVUPD(r.x, r.left(i))
	})
	VMOVUPD(t, r.slot(leverageSlot))
	VMOVUPD(mean, r.slot(meanSlot))

	VBROADCASTSD(scalar("variance"), r.temp)
	VADDPD(r.temp, t, t)
	VADDPD(r.temp, first, first)
	VMULPD(r.inverse, r.x, s)
	VDIVPD(t, s, s)
	r.shiftUp(t, 1, first, r.c)
	VDIVPD(t, r.c, r.c)
	VMULPD(r.inverse, r.c, r.temp)
	VMOVUPD(r.temp, r.inverse)

	// While t no more than doubles, row + s·(what is left after the step) is as accurate as
	// c·row + s·(what is left before it), and is one operation less.
	end := newLabel("end")
	VADDPD(first, first, first)
	r.anyAbove(t, first)
	unless(JNZ, func() {
		r.gently(s, mean)
		JMP(LabelRef(end))
	})
	r.shiftUp(mean, 1, firstMean, r.u)
	r.steeply(s, r.u)
	Label(end)
}

// broadcastFrom puts element i of a vector in the lanes of dst from i on, and zero in the others.
func (r *rotation) broadcastFrom(i int, vector Mem, dst reg.Register) reg.Register {
	VBROADCASTSD(vector.Offset(8*i), dst)
	if i > 0 {
		VANDPD(ramp.Offset(8*(8-i)), dst, dst)
	}
	return dst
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
