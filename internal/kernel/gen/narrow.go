package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// In this file matrices are kept by columns, and a stride is in bytes.

// gather copies x to dst, with zeros up to a whole vector, and returns Σwx².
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
func (a isa) triangle(weighted bool) {
	name := map[bool]string{false: "triangle", true: "triangleWeighted"}[weighted]
	a.function(name, "func(hi, lo, x, weights, norms *float64, width, vectors, stride int)")
	const tile = 4
	r := a.registers()
	hi, lo, left, leftNorm := pointer("hi"), pointer("lo"), pointer("x"), pointer("norms")
	width, stride, threeStrides := integer("width"), integer("stride"), GP64()
	LEAQ(Mem{Base: stride}.Idx(stride, 2), threeStrides)
	s, c, x, xLo, y, t := r.several(tile), r.several(tile), r.next(), r.next(), r.next(), r.next()

	repeat(width, func() {
		j, right := zeroed(), Mem{Base: copyOf(left.Base)}
		eachOffset := func(use func(k int)) {
			VBROADCASTSD(leftNorm, x)
			for k := range tile {
				a.withBroadcast(VMULPD, VMULPD_BCST, leftNorm.Idx(j, 8).Offset(8*k), x, t, t)
				use(k)
			}
		}
		whileBelow(j, width, tile, func() {
			eachOffset(func(k int) {
				VMOVAPD(t, s[k])
				VXORPD(c[k], c[k], c[k])
			})
			l, rr := Mem{Base: copyOf(left.Base)}, Mem{Base: copyOf(right.Base)}
			moving := []Mem{l, rr}
			if weighted {
				moving = append(moving, pointer("weights"))
			}
			repeat(integer("vectors"), func() {
				if weighted {
					VMOVUPD(l, xLo)
					VMOVUPD(moving[2], y)
					VMULPD(y, xLo, x)
					VFMSUB213PD(x, y, xLo)
				} else {
					VMOVUPD(l, x)
				}
				for k, m := range []Mem{rr, rr.Idx(stride, 1), rr.Idx(stride, 2), rr.Idx(threeStrides, 1)} {
					VMOVUPD(m, y)
					offsetStep(x, y, s[k], t)
					if weighted {
						VFMADD231PD(xLo, y, t)
					}
					VADDPD(t, c[k], c[k])
				}
				advance(U8(a.size()), moving...)
			})
			// What is left of each lane is a multiple of the offset's last bit, so the lanes add exactly.
			eachOffset(func(k int) { VSUBPD(t, s[k], s[k]) })
			VMOVUPD(a.totals(s, t), hi.Idx(j, 8))
			VMOVUPD(a.totals(c, t), lo.Idx(j, 8))
			LEAQ(right.Idx(stride, tile), right.Base)
		})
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
