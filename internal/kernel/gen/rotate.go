package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// rotation is a sweep that also updates the Factor. All of a panel's rotations come from one
// vector division, or two if they are steep.
type rotation struct {
	*sweep
	sin                     []reg.Register // each row's sine, in every lane
	left                    []reg.Register // what is left of x before each step of the diagonal tile
	s                       reg.Register   // the sines, one a lane
	from                    []reg.Register // AVX-512 only: masks of the lanes from i on
	cosines, mean, leverage Mem            // the last two are running sums, and end as the results
}

func (a isa) rotate() {
	a.function("rotate", "func(state, x, keep *float64, dim int, y, variance, limit float64) (mean, leverage float64)")
	keep := pointer("keep")
	r := &rotation{sweep: a.startSweep(func(s *sweep, i reg.Register) {
		VMOVUPD(s.x, keep.Idx(i, 8))
		VFMADD231PD(s.x, s.x, s.temp)
	})}
	r.refuseAbove(scalar("limit"))
	r.sin, r.left, r.s = r.several(a.lanes), r.several(a.lanes), r.ahead

	// Vectors that straddle cache lines are slow to store and reload, so the frame is aligned by hand.
	r.cosines = Mem{Base: GP64()}
	LEAQ(AllocLocal(2*a.size()).Offset(a.size()-8), r.cosines.Base)
	ANDQ(I8(-a.size()), r.cosines.Base)
	r.mean, r.leverage = resultAt("mean"), resultAt("leverage")
	VXORPD(r.temp, r.temp, r.temp)
	VMOVSD(narrow(r.temp, reg.S128), r.mean)
	VMOVSD(narrow(r.temp, reg.S128), r.leverage)
	r.from = make([]reg.Register, a.lanes)
	for i := 1; a == avx512 && i < a.lanes; i++ {
		r.from[i] = K()
		KMOVB(laneMasks.Offset(i), r.from[i])
	}

	r.panels(r.panelStep)
	finish()
}

// storeLast stores the last lane of v. It uses u.
func (r *rotation) storeLast(v reg.Register, m Mem) {
	r.spread(v, r.lanes-1, r.u)
	VMOVSD(narrow(r.u, reg.S128), m)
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
		x := narrow(r.u, reg.S128)
		VMOVSD(minusOne, x)
		result(x, "mean")
		result(x, "leverage")
		finish()
	})
}

func (r *rotation) panelStep() {
	// Until the sines are spread over them, those registers are free.
	t, first, v, mean := r.sin[0], r.sin[1], r.sin[2], r.sin[3]
	VBROADCASTSD(r.leverage, first)
	VMOVAPD(first, t)
	r.substitute(func(i int) {
		if r.isa == avx512 {
			VMULPD_BCST(r.inverse.Offset(8*i), r.p[i], r.temp)
		} else {
			VBROADCASTSD(r.inverse.Offset(8*i), r.temp)
			VANDPD(ramp.Offset(8*(8-i)), r.temp, r.temp)
			VMULPD(r.temp, r.p[i], r.temp)
		}
		r.addFrom(i, r.temp, r.p[i], t)
		VMOVAPD(r.x, r.left[i])
	})
	r.storeLast(t, r.leverage)

	VBROADCASTSD(scalar("variance"), r.temp)
	VADDPD(r.temp, t, t)
	VADDPD(r.temp, first, first)
	VMULPD(r.inverse, r.x, v)
	VDIVPD(t, v, r.s)

	VMULPD(r.target, r.x, mean)
	VXORPD(r.temp, r.temp, r.temp)
	for n := 1; n < r.lanes; n *= 2 {
		r.shiftUp(mean, n, r.temp, r.u)
		VADDPD(r.u, mean, mean)
	}
	firstMean, y := r.x, r.temp
	VBROADCASTSD(r.mean, firstMean)
	VADDPD(firstMean, mean, mean)
	r.storeLast(mean, r.mean)
	VBROADCASTSD(scalar("y"), y)

	// While t no more than doubles, row + s·(what is left after the step) is as accurate as
	// c·row + s·(what is left before it). It is one operation less, and needs no cosines.
	end := newLabel("end")
	VADDPD(first, first, r.u)
	r.anyAbove(t, r.u)
	unless(JNZ, func() {
		VFNMADD213PD(r.inverse, r.s, v)
		VMOVUPD(v, r.inverse)
		VSUBPD(mean, y, y)
		VFMADD213PD(r.target, r.s, y)
		VMOVUPD(y, r.target)
		r.gently()
		JMP(LabelRef(end))
	})
	c := v
	r.shiftUp(t, 1, first, c)
	VDIVPD(t, c, c)
	VMOVUPD(c, r.cosines)
	VMULPD(r.inverse, c, r.u)
	VMOVUPD(r.u, r.inverse)
	r.shiftUp(mean, 1, firstMean, r.u)
	VSUBPD(r.u, y, y)
	VMULPD(r.target, c, c)
	VFMADD213PD(c, r.s, y)
	VMOVUPD(y, r.target)
	r.steeply()
	Label(end)
}

// addFrom adds x·v to the lanes of sum from i on. Under AVX2, x must be zero in the others.
func (r *rotation) addFrom(i int, x, v, sum reg.Register) {
	if r.from[i] == nil {
		VFMADD231PD(x, v, sum)
	} else {
		VFMADD231PD(x, v, r.from[i], sum)
	}
}

// finishRow adds sin times left to the part of temp that is right of the diagonal, and makes that row i.
func (r *rotation) finishRow(i int, left reg.Register) {
	if r.isa == avx2 {
		VANDPD(ramp.Offset(8*(7-i)), left, left)
	}
	r.addFrom(i+1, left, r.sin[i], r.temp)
	VMOVUPD(r.temp, r.row(i))
}

func (r *rotation) gently() {
	last := r.lanes - 1
	for i := range last {
		r.spread(r.s, i, r.sin[i])
		VMOVUPD(r.row(i), r.temp)
		r.finishRow(i, r.left[i+1])
	}
	tiles := func(addTurned func(i int)) {
		r.rightTiles(func() { r.spread(r.s, last, r.sin[last]) }, func(i int) {
			VMOVUPD(r.row(i), r.u)
			VFNMADD231PD(r.u, r.p[i], r.x)
			addTurned(i)
			VMOVUPD(r.u, r.row(i))
		})
	}
	end := newLabel("end")
	if r.isa == avx2 {
		// On Zen 3 a fused operation and a store hold each other up, where a product and a sum do not.
		// The product is a small correction to the row, so that its own rounding is lost in the sum's.
		// Other processors have fewer pipes for adding, and can spare them only while they wait for memory.
		CMPQ(r.padded, U32(beyondNearestCache))
		unless(JLT, func() {
			tiles(func(i int) {
				VMULPD(r.x, r.sin[i], r.temp)
				VADDPD(r.temp, r.u, r.u)
			})
			JMP(LabelRef(end))
		})
	}
	tiles(func(i int) { VFMADD231PD(r.x, r.sin[i], r.u) })
	Label(end)
}

// beyondNearestCache is the width from which a Factor passes 48 KiB.
const beyondNearestCache = 112

func (r *rotation) steeply() {
	cos := r.left // each takes the place of a vector that has been used
	for i := range r.lanes {
		r.spread(r.s, i, r.sin[i])
		VBROADCASTSD(r.cosines.Offset(8*i), r.u)
		if i < r.lanes-1 {
			VMULPD(r.row(i), r.u, r.temp)
			r.finishRow(i, r.left[i])
		}
		VMOVAPD(r.u, cos[i])
	}
	r.rightTiles(func() {}, func(i int) {
		VMOVUPD(r.row(i), r.u)
		VMULPD(r.u, cos[i], r.temp)
		VFMADD231PD(r.x, r.sin[i], r.temp)
		VFNMADD231PD(r.u, r.p[i], r.x)
		VMOVUPD(r.temp, r.row(i))
	})
}
