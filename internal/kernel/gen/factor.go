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
	x, u, temp            reg.Register
	p                     []reg.Register // the panel's residuals, each in every lane
	ahead                 reg.Register   // what is left of x for the next panel; free until rightTiles
}

// startSweep sets Residual to x − x₀·Origin. It clears temp, and calls seen with each vector of x.
func (a isa) startSweep(seen func(s *sweep, i reg.Register)) *sweep {
	s := &sweep{registers: a.registers(), padded: GP64()}
	s.x, s.u, s.temp = s.next(), s.next(), s.next()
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
	VXORPD(s.temp, s.temp, s.temp)
	temporary.each(i, dim, func(mask reg.Register) {
		a.load(x.Idx(i, 8), mask, s.x)
		seen(s, i)
		VFNMADD231PD(origin.Idx(i, 8), s.u, s.x)
		VMOVUPD(s.x, s.rest.Idx(i, 8))
	})

	s.panel, s.p, s.ahead = zeroed(), s.several(a.lanes), s.next()
	VMOVUPD(s.rest, s.x)
	for j := range group {
		VBROADCASTSD(s.rest.Offset(8*j), s.p[j])
	}
	return s
}

// group is how many of a panel's residuals are worked out together. A panel starts with what is
// left of the row in x, and with the first group of that spread over p.
const group = 4

func (s *sweep) row(i int) Mem { return s.tile.Offset(i * s.size()) }

// panels runs body for each panel.
func (s *sweep) panels(body func()) {
	whileBelow(s.panel, s.padded, s.lanes, func() {
		body()
		advance(U8(s.size()), s.inverse, s.target)
	})
}

// substitute solves the tile on the diagonal. It leaves the panel's residuals in x and in p, and
// calls before(i) when p[i] is ready and x holds what is left of the row before step i.
//
// Within a group of four, each p is worked out in every lane at once. That takes more operations
// than picking it from x would, but keeps the slow moves between lanes out of the chain of steps.
func (s *sweep) substitute(before func(i int)) {
	for i, p := range s.p {
		end := i - i%group + group
		if i > 0 && i%group == 0 {
			s.spreadGroup(i)
		}
		for j := i + 1; j < end; j++ {
			s.withBroadcast(VFNMADD231PD, VFNMADD231PD_BCST, s.row(i).Offset(8*j), p, s.p[j], s.u)
		}
		before(i)
		if i < s.lanes-1 {
			VFNMADD231PD(s.row(i), p, s.x)
		}
	}
	VMOVUPD(s.x, s.rest.Idx(s.panel, 8))
}

func (s *sweep) spreadGroup(first int) {
	for j := first; j < first+group; j++ {
		s.spread(s.x, j, s.p[j])
	}
}

// rightTiles runs step for each row of each tile right of the diagonal, with what is left of the row in x.
func (s *sweep) rightTiles(prepare func(), step func(i int)) {
	tileSize := U32(s.lanes * s.size())
	advance(tileSize, s.tile)
	j := GP64()
	LEAQ(Mem{Base: s.panel, Disp: s.lanes}, j)
	CMPQ(j, s.padded)
	unless(JGE, func() {
		prepare()
		tile := func() {
			VMOVUPD(s.rest.Idx(j, 8), s.x)
			for i := range s.lanes {
				step(i)
			}
			advance(tileSize, s.tile)
		}
		// The next panel waits on the first tile, which so goes by a register and not through memory.
		tile()
		VMOVAPD(s.x, s.ahead)
		ADDQ(U8(s.lanes), j)
		whileBelow(j, s.padded, s.lanes, func() {
			tile()
			VMOVUPD(s.x, s.rest.Idx(j, 8))
		})
		VMOVAPD(s.ahead, s.x)
		s.spreadGroup(0)
	})
}

func (a isa) solve() {
	a.function("solve", "func(state, x *float64, dim int) (mean, leverage float64)")
	s := a.startSweep(func(*sweep, reg.Register) {})
	mean, leverage := s.zero(), s.zero()
	s.panels(func() {
		s.substitute(func(int) {})
		VFMADD231PD(s.target, s.x, mean)
		VMULPD(s.inverse, s.x, s.u)
		VFMADD231PD(s.u, s.x, leverage)
		s.rightTiles(func() {}, func(i int) { VFNMADD231PD(s.row(i), s.p[i], s.x) })
	})
	result(a.total(mean, s.u), "mean")
	result(a.total(leverage, s.u), "leverage")
	finish()
}
