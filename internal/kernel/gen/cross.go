package main

import (
	"fmt"
	"slices"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// In this file too a stride is in bytes, and there is at least one row and one vector.

// unrolled is how many rows of a pack a loop takes at once.
const unrolled = 4

// pack copies some groups of unrolled rows, each of so many vectors, so that a vector's rows lie
// together and vectors lie span bytes apart.
func pack() {
	a := avx2
	a.function("pack", "func(dst, src *float64, groups, stride, vectors, span int)")
	v, stride, span := a.registers().next(), integer("stride"), integer("span")
	dst, src := pointer("dst"), pointer("src")
	repeat(integer("groups"), func() {
		to, column, rows := Mem{Base: copyOf(dst.Base)}, zeroed(), make([]Mem, unrolled)
		for k := range rows {
			rows[k] = Mem{Base: copyOf(src.Base)}.Idx(column, 1)
			advance(stride, src)
		}
		repeat(integer("vectors"), func() {
			for k, row := range rows {
				VMOVUPD(row, v)
				VMOVUPD(v, to.Offset(k*a.size()))
			}
			ADDQ(U8(a.size()), column)
			advance(span, to)
		})
		advance(U32(unrolled*a.size()), dst)
	})
	finish()
}

// A tile is the sums that are in registers at once: height columns of left by width vectors of right.
type tile struct {
	height, width int
	lows          int  // 1 if left has low halves, and 2 if right has too
	packed        bool // the operands are packs, whose vectors lie span bytes apart, and not rows a stride apart
}

// cross multiplies some columns of left by some of right, one tile at a time.
func (a isa) cross(tile tile) {
	height, width := tile.height, tile.width
	a.function(fmt.Sprint(map[bool]string{false: "cross", true: "packed"}[tile.packed], []string{"", "Low", "Lows"}[tile.lows], height, "x", width),
		"func(hi, lo, left, leftLo, right, leftNorms, rightNorms *float64, rows, stride, tiles int, rightLo *float64, span int)")
	r := a.registers()
	hi, lo, right, rightNorms := pointer("hi"), pointer("lo"), pointer("right"), pointer("rightNorms")
	left, leftLo, leftNorms := pointer("left"), pointer("leftLo"), pointer("leftNorms")
	s, c, x, xLo, y, t := r.several(height*width), r.several(height*width), r.next(), r.next(), r.next(), r.next()
	across := func(m Mem, n int) Mem { return m.Offset(n % width * a.size()) }
	down := func(m Mem, n int) Mem { return m.Offset(n / width * 8) }
	offset := func(n int, dst reg.Register) {
		VBROADCASTSD(down(leftNorms, n), dst)
		VMULPD(across(rightNorms, n), dst, dst)
	}

	// A step goes down the tile if there are registers to keep left in, and else across it.
	xs, order := slices.Repeat([]reg.Register{x}, height), make([]int, len(s))
	for n := range order {
		order[n] = n
	}
	if height == 2 && tile.lows == 0 {
		xs[1] = xLo
		slices.SortStableFunc(order, func(m, n int) int { return m%width - n%width })
	}
	var rightLo Mem
	var small []reg.Register // the products with a low half, which would otherwise make each step too long a chain
	if tile.lows == 2 {
		rightLo, small = pointer("rightLo"), r.several(len(s))
	}
	// step adds one row's products, given the address of that row in each operand and in each vector of right.
	step := func(row func(Mem) Mem, vectors []Mem) {
		for k, n := range order {
			if k == 0 || n%width != order[k-1]%width {
				VMOVUPD(row(vectors[n%width]), y)
				if tile.lows == 2 {
					VMOVUPD(row(rightLo), t)
				}
			}
			x, lost := xs[n/width], t
			if n%width == 0 {
				VBROADCASTSD(down(row(left), n), x)
				if tile.lows > 0 {
					VBROADCASTSD(down(row(leftLo), n), xLo)
				}
			}
			if tile.lows == 2 {
				VFMADD231PD(xLo, y, small[n])
				VFMADD231PD(x, t, small[n])
				lost = xLo
			}
			offsetStep(x, y, s[n], lost)
			if tile.lows == 1 {
				VFMADD231PD(xLo, y, lost)
			}
			VADDPD(lost, c[n], c[n])
		}
	}

	repeat(integer("tiles"), func() {
		for n := range s {
			offset(n, s[n])
			VXORPD(c[n], c[n], c[n])
		}
		for _, sum := range small {
			VXORPD(sum, sum, sum)
		}
		vectors, moving := make([]Mem, width), []Mem{hi, lo, right, rightNorms}
		if !tile.packed {
			for j := range vectors {
				vectors[j] = across(right, j)
			}
			eachRow(func(row reg.Register) { step(func(m Mem) Mem { return m.Idx(row, 1) }, vectors) })
		} else {
			for j := range vectors {
				vectors[j] = Mem{Base: copyOf(right.Base)}
				advance(scalar("span"), right)
			}
			eachPackedRow(func(row func(Mem) Mem) { step(row, vectors) })
			if moving = []Mem{hi, lo, rightNorms}; tile.lows == 2 {
				advance(scalar("span"), rightLo)
			}
		}
		for n, sum := range small {
			VADDPD(sum, c[n], c[n])
		}
		row := zeroed()
		for n := range s {
			if n > 0 && n%width == 0 {
				ADDQ(scalar("stride"), row)
			}
			offset(n, t)
			VSUBPD(t, s[n], t)
			VMOVUPD(t, across(hi.Idx(row, 1), n))
			VMOVUPD(c[n], across(lo.Idx(row, 1), n))
		}
		advance(U32(width*a.size()), moving...)
	})
	finish()
}

// eachPackedRow runs body for each row of a pack, and for the zeros that make them a multiple of unrolled.
func eachPackedRow(body func(row func(Mem) Mem)) {
	offset, end := zeroed(), integer("rows")
	IMUL3Q(U8(avx2.size()), end, end)
	whileBelow(offset, end, unrolled*avx2.size(), func() {
		for k := range unrolled {
			body(func(m Mem) Mem { return m.Idx(offset, 1).Offset(k * avx2.size()) })
		}
	})
}

// offsetStep adds x·y to s, and leaves in lost what that rounded away.
func offsetStep(x, y, s, lost reg.Register) {
	VMOVAPD(s, lost)
	VFMADD231PD(x, y, s)
	VSUBPD(s, lost, lost)
	VFMADD231PD(x, y, lost)
}
