package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// sweep walks over a Factor, one panel of rows at a time: the tile on the diagonal, then those to
// its right. State is the Factor's memory: Origin, Inverse, Target, Residual and then U.
type sweep struct {
	*registers
	inverse, target, rest Mem // of the current panel
	tile                  Mem
	panel, padded         reg.Register
	x, u                  reg.Register
	p                     []reg.Register // the panel's residuals, each in every lane
}

// startSweep sets Residual to x − x₀·Origin.
func (a isa) startSweep() *sweep {
	s := &sweep{registers: a.registers(), padded: GP64()}
	s.x, s.u = s.next(), s.next()
	dim, origin, x := integer("dim"), pointer("state"), pointer("x")
	LEAQ(Mem{Base: dim, Disp: a.lanes - 1}, s.padded)
	ANDQ(I8(-a.lanes), s.padded)
	previous := origin
	for _, m := range []*Mem{&s.inverse, &s.target, &s.rest, &s.tile} {
		m.Base = GP64()
		LEAQ(previous.Idx(s.padded, 8), m.Base)
		previous = *m
	}

	i, temporary := zeroed(), *s.registers
	VBROADCASTSD(x, s.u)
	temporary.each(i, dim, func(mask reg.Register) {
		a.load(x.Idx(i, 8), mask, s.x)
		VFNMADD231PD(origin.Idx(i, 8), s.u, s.x)
		VMOVUPD(s.x, s.rest.Idx(i, 8))
	})

	s.panel, s.p = zeroed(), s.several(a.lanes)
	s.inverse, s.target = s.inverse.Idx(s.panel, 8), s.target.Idx(s.panel, 8)
	return s
}

func (s *sweep) row(i int) Mem { return s.tile.Offset(i * s.size()) }

// substitute solves the tile on the diagonal. It leaves the panel's residuals in x and in p, and
// calls before(i) when x holds what is left of the row before step i.
func (s *sweep) substitute(before func(i int)) {
	VMOVUPD(s.rest.Idx(s.panel, 8), s.x)
	for i, p := range s.p {
		s.spread(s.x, i, p)
		if i < s.lanes-1 {
			before(i)
			VFNMADD231PD(s.row(i), p, s.x)
		}
	}
	VMOVUPD(s.x, s.rest.Idx(s.panel, 8))
}

// rightTiles runs step for each row of each tile right of the diagonal, with what is left of the row in x.
func (s *sweep) rightTiles(step func(i int)) {
	tileSize := U32(s.lanes * s.size())
	advance(tileSize, s.tile)
	j := GP64()
	LEAQ(Mem{Base: s.panel, Disp: s.lanes}, j)
	whileBelow(j, s.padded, s.lanes, func() {
		VMOVUPD(s.rest.Idx(j, 8), s.x)
		for i := range s.lanes {
			step(i)
		}
		VMOVUPD(s.x, s.rest.Idx(j, 8))
		advance(tileSize, s.tile)
	})
}

func (a isa) solve() {
	a.function("solve", "func(state, x *float64, dim int) (mean, leverage float64)")
	s := a.startSweep()
	mean, leverage := s.zero(), s.zero()
	whileBelow(s.panel, s.padded, a.lanes, func() {
		s.substitute(func(int) {})
		VFMADD231PD(s.target, s.x, mean)
		VMULPD(s.inverse, s.x, s.u)
		VFMADD231PD(s.u, s.x, leverage)
		s.rightTiles(func(i int) { VFNMADD231PD(s.row(i), s.p[i], s.x) })
	})
	result(a.total(mean, s.u), "mean")
	result(a.total(leverage, s.u), "leverage")
	finish()
}

// rotate finds all of a panel's rotations at once: the running sums that they need are prefix sums over the lanes.
func (a isa) rotate() {
	a.function("rotate", "func(state, x *float64, dim int, y, variance float64) (mean, leverage float64)")
	s := a.startSweep()
	cos, sin, temp := s.several(a.lanes), s.several(a.lanes), s.next()

	// Vectors that straddle cache lines are slow to store and reload, so the frame is aligned by hand.
	frame := Mem{Base: GP64()}
	LEAQ(AllocLocal((a.lanes+4)*a.size()).Offset(a.size()-8), frame.Base)
	ANDQ(I8(-a.size()), frame.Base)
	slot := func(n int) Mem { return frame.Offset(n * a.size()) }
	means, leverages, cosines, sines := slot(0), slot(1), slot(2), slot(3)
	left := func(i int) Mem { return slot(4 + i) } // what is left of the row before step i, right of the diagonal
	lastLane := a.size() - 8
	VXORPD(temp, temp, temp)
	VMOVUPD(temp, means)
	VMOVUPD(temp, leverages)

	// running turns the terms in v into running sums that go on from those in sums, stores them
	// there, and leaves in earlier the sums before each term.
	running := func(v reg.Register, sums Mem, earlier reg.Register) {
		VXORPD(temp, temp, temp)
		for n := 1; n < a.lanes; n *= 2 {
			a.shiftUp(v, n, temp, earlier)
			VADDPD(earlier, v, v)
		}
		VBROADCASTSD(sums.Offset(lastLane), temp)
		VADDPD(temp, v, v)
		VMOVUPD(v, sums)
		a.shiftUp(v, 1, temp, earlier)
	}

	whileBelow(s.panel, s.padded, a.lanes, func() {
		s.substitute(func(i int) {
			VANDPD(ramp.Offset(8*(7-i)), s.x, temp)
			VMOVUPD(temp, left(i))
		})

		v, t, before, mean, meanBefore, target := sin[0], sin[1], cos[0], sin[2], cos[1], cos[2]
		VMULPD(s.inverse, s.x, v)
		VMULPD(v, s.x, t)
		running(t, leverages, before)
		VBROADCASTSD(scalar("variance"), temp)
		VADDPD(temp, t, t)
		VADDPD(temp, before, before)
		c, sine := before, v
		VDIVPD(t, before, c)
		VDIVPD(t, v, sine)
		VMOVUPD(c, cosines)
		VMOVUPD(sine, sines)
		VMULPD(s.inverse, c, temp)
		VMOVUPD(temp, s.inverse)

		VMULPD(s.target, s.x, mean)
		running(mean, means, meanBefore)
		VBROADCASTSD(scalar("y"), temp)
		VSUBPD(meanBefore, temp, temp)
		VMULPD(s.target, c, target)
		VFMADD231PD(temp, sine, target)
		VMOVUPD(target, s.target)

		for i := range a.lanes {
			VBROADCASTSD(cosines.Offset(8*i), cos[i])
			VBROADCASTSD(sines.Offset(8*i), sin[i])
			if i < a.lanes-1 {
				VMULPD(s.row(i), cos[i], temp)
				VFMADD231PD(left(i), sin[i], temp)
				VMOVUPD(temp, s.row(i))
			}
		}
		s.rightTiles(func(i int) {
			VMOVUPD(s.row(i), s.u)
			VMULPD(s.u, cos[i], temp)
			VFMADD231PD(s.x, sin[i], temp)
			VFNMADD231PD(s.u, s.p[i], s.x)
			VMOVUPD(temp, s.row(i))
		})
	})
	x := narrow(s.x, reg.S128)
	VMOVSD(means.Offset(lastLane), x)
	result(x, "mean")
	VMOVSD(leverages.Offset(lastLane), x)
	result(x, "leverage")
	finish()
}
