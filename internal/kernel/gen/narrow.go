package main

import (
	"slices"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// In this file matrices are kept by columns, and a stride is in bytes.

// gather copies x to dst, in whole vectors that zeros fill up, and returns Σwx².
func (a isa) gather() {
	a.function("gather", "func(dst, x, w *float64, n int) (sum float64)")
	i, r := zeroed(), a.registers()
	dst, x, w := pointer("dst").Idx(i, 8), pointer("x").Idx(i, 8), pointer("w").Idx(i, 8)
	v, wx := r.next(), r.next()
	r.sum(i, func(offset int, mask, sum reg.Register) {
		a.load(x.Offset(offset), mask, v)
		a.load(w.Offset(offset), mask, wx)
		VMOVUPD(v, dst.Offset(offset))
		VMULPD(v, wx, wx)
		VFMADD231PD(v, wx, sum)
	})
}

// transpose turns groups of four rows of the row-major xs, with dim ≥ 2, into columns.
func transpose() {
	avx2.function("transpose", "func(dst, xs *float64, groups, dim, stride int)")
	r := avx2.registers()
	even, odd, column := r.next(), r.next(), r.next()
	dst, xs, dim, stride := pointer("dst"), pointer("xs"), integer("dim"), integer("stride")
	row, threeRows, last, lastAt := copyOf(dim), GP64(), copyOf(dim), GP64()
	SHLQ(U8(3), row)
	LEAQ(Mem{Base: row}.Idx(row, 2), threeRows)
	SUBQ(U8(2), last) // the last pair of columns, which overlaps the one before if dim is odd
	MOVQ(last, lastAt)
	IMULQ(stride, lastAt)

	pair := func(from, to Mem) {
		VMOVUPD(from, narrow(even, reg.S128))
		VINSERTF128(U8(1), from.Idx(row, 2), even, even)
		VMOVUPD(from.Idx(row, 1), narrow(odd, reg.S128))
		VINSERTF128(U8(1), from.Idx(threeRows, 1), odd, odd)
		VUNPCKLPD(odd, even, column)
		VMOVUPD(column, to)
		VUNPCKHPD(odd, even, column)
		VMOVUPD(column, to.Idx(stride, 1))
	}
	repeat(integer("groups"), func() {
		from, to, end := Mem{Base: copyOf(xs.Base)}, Mem{Base: copyOf(dst.Base)}, GP64()
		LEAQ(xs.Idx(last, 8), end)
		whileBelow(from.Base, end, 16, func() {
			pair(from, to)
			LEAQ(to.Idx(stride, 2), to.Base)
		})
		LEAQ(dst.Idx(lastAt, 1), to.Base)
		pair(Mem{Base: end}, to)
		LEAQ(xs.Idx(row, 4), xs.Base)
		advance(U8(32), dst)
	})
	finish()
}

// triangle writes the upper triangle of the cross-products, row by row and four entries at a time.
// So it reads up to three columns, and writes up to three entries, past the last.
//
// Four sums alone would wait on one another. So under AVX-512 a step takes two vectors of rows, each
// with sums of its own, and AVX2 takes six entries where that wastes no more than fours would.
// Every step also prefetches pace more bytes from next on.
func (a isa) triangle(weighted bool) {
	name := map[bool]string{false: "triangle", true: "triangleWeighted"}[weighted]
	a.function(name, "func(hi, lo, x, weights, norms, next *float64, width, steps, stride, pace int)")
	r, depth, widest := a.registers(), a.lanes/4, map[isa]int{avx2: 6, avx512: 4}[a]
	hi, lo, left, leftNorm := pointer("hi"), pointer("lo"), pointer("x"), pointer("norms")
	width, stride, threeStrides := integer("width"), integer("stride"), GP64()
	LEAQ(Mem{Base: stride}.Idx(stride, 2), threeStrides)
	next := pointer("next")
	x, xLo, y, t := r.next(), r.next(), r.next(), r.next()
	var s, c [][]reg.Register
	for range depth {
		s, c = append(s, r.several(widest)), append(c, r.several(widest))
	}

	step := func(left Mem, right []Mem, weights Mem, s, c []reg.Register) {
		if weighted {
			VMOVUPD(left, xLo)
			VMOVUPD(weights, y)
			VMULPD(y, xLo, x)
			VFMSUB213PD(x, y, xLo)
		} else {
			VMOVUPD(left, x)
		}
		for k, m := range right {
			VMOVUPD(m, y)
			offsetStep(x, y, s[k], t)
			if weighted {
				VFMADD231PD(xLo, y, t)
			}
			VADDPD(t, c[k], c[k])
		}
	}
	repeat(width, func() {
		j, right := zeroed(), Mem{Base: copyOf(left.Base)}
		entries := func(tile int) {
			eachOffset := func(use func(d, k int)) {
				VBROADCASTSD(leftNorm, x)
				for k := range tile {
					a.withBroadcast(VMULPD, VMULPD_BCST, leftNorm.Idx(j, 8).Offset(8*k), x, t, t)
					for d := range depth {
						use(d, k)
					}
				}
			}
			eachOffset(func(d, k int) {
				VMOVAPD(t, s[d][k])
				VXORPD(c[d][k], c[d][k], c[d][k])
			})
			u, v, w := Mem{Base: copyOf(left.Base)}, Mem{Base: copyOf(right.Base)}, pointer("weights")
			columns := []Mem{v, v.Idx(stride, 1), v.Idx(stride, 2), v.Idx(threeStrides, 1)}
			if tile > 4 {
				fiveStrides := GP64()
				LEAQ(Mem{Base: stride}.Idx(stride, 4), fiveStrides)
				columns = append(columns, v.Idx(stride, 4), v.Idx(fiveStrides, 1))
			}
			repeat(integer("steps"), func() {
				for d := range depth {
					at, right := d*a.size(), slices.Clone(columns)
					for k := range right {
						right[k].Disp = at
					}
					step(u.Offset(at), right, w.Offset(at), s[d], c[d])
				}
				advance(U32(depth*a.size()), u, v, w)
				PREFETCHT1(next)
				advance(scalar("pace"), next)
			})
			// What is left of each sum is a multiple of the offset's last bit, so they add exactly.
			eachOffset(func(d, k int) {
				VSUBPD(t, s[d][k], s[d][k])
				if d > 0 {
					VADDPD(s[d][k], s[0][k], s[0][k])
					VADDPD(c[d][k], c[0][k], c[0][k])
				}
			})
			for half, to := range []Mem{hi, lo} {
				sums := [][]reg.Register{s[0], c[0]}[half]
				VMOVUPD(a.totals(sums, t), to.Idx(j, 8))
				if tile > 4 { // two spent registers make up the four
					VMOVUPD(a.totals([]reg.Register{sums[4], sums[5], sums[0], sums[1]}, t), to.Idx(j, 8).Offset(8*4))
				}
			}
			LEAQ(right.Idx(stride, 4), right.Base)
			if tile > 4 {
				LEAQ(right.Idx(stride, 2), right.Base)
			}
		}
		if widest == 6 {
			six, fours := newLabel("six"), newLabel("fours")
			Label(six)
			rest := copyOf(width)
			SUBQ(j, rest)
			CMPQ(rest, U8(4))
			JLE(LabelRef(fours))
			SUBQ(U8(7), rest) // seven and eight are two fours
			CMPQ(rest, U8(1))
			JLS(LabelRef(fours))
			entries(6)
			ADDQ(U8(6), j)
			JMP(LabelRef(six))
			Label(fours)
		}
		whileBelow(j, width, 4, func() { entries(4) })
		LEAQ(hi.Idx(width, 8), hi.Base)
		LEAQ(lo.Idx(width, 8), lo.Base)
		advance(stride, left)
		advance(U8(8), leftNorm)
	})
	finish()
}

// totals returns a register that holds the sum of the lanes of each of four, which it uses up.
func (a isa) totals(v []reg.Register, temp reg.Register) reg.Register {
	t := narrow(temp, reg.S256)
	for k := 0; k < 4; k += 2 {
		VUNPCKLPD(v[k+1], v[k], temp)
		VUNPCKHPD(v[k+1], v[k], v[k])
		VADDPD(temp, v[k], v[k])
		if a == avx512 {
			VEXTRACTF64X4(U8(1), v[k], t)
			VADDPD(t, narrow(v[k], reg.S256), narrow(v[k], reg.S256))
		}
	}
	low, high := narrow(v[0], reg.S256), narrow(v[2], reg.S256)
	VPERM2F128(U8(0x20), high, low, t)
	VPERM2F128(U8(0x31), high, low, low)
	VADDPD(t, low, low)
	return low
}
