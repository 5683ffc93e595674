package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

// span leaves in each lane of low and high the least and the greatest value that has passed through
// it. It takes a positive multiple of 16 values. Wider vectors would only wait for memory.
func span() {
	const unrolled = 4
	avx2.function("span", "func(low, high *[16]float64, x *float64, n int)")
	i, n, r := zeroed(), integer("n"), avx2.registers()
	x, lows, highs, v := pointer("x").Idx(i, 8), r.several(unrolled), r.several(unrolled), r.next()
	for k := range unrolled {
		VMOVUPD(x.Offset(k*avx2.size()), lows[k])
		VMOVAPD(lows[k], highs[k])
	}
	Label("next")
	for k := range unrolled {
		VMOVUPD(x.Offset(k*avx2.size()), v)
		VMINPD(v, lows[k], lows[k])
		VMAXPD(v, highs[k], highs[k])
	}
	ADDQ(U8(unrolled*avx2.lanes), i)
	CMPQ(i, n)
	JL(LabelRef("next"))
	low, high := pointer("low"), pointer("high")
	for k := range unrolled {
		VMOVUPD(lows[k], low.Offset(k*avx2.size()))
		VMOVUPD(highs[k], high.Offset(k*avx2.size()))
	}
	finish()
}
