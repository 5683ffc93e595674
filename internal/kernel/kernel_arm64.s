//go:build !purego

// The NEON routines. Each works on whole vectors of two lanes, at least one of them;
// dispatch_arm64.go declares them, and deals with what is left over.

#include "textflag.h"

// The assembler knows only the fused multiply-adds. These take register numbers, in the order of
// its own instructions: the last is the result, and VFSUB(m, n, d) is Vd = Vn − Vm.
#define VFADD(m, n, d) WORD $(0x4E60D400 | (m)<<16 | (n)<<5 | (d))
#define VFSUB(m, n, d) WORD $(0x4EE0D400 | (m)<<16 | (n)<<5 | (d))
#define VFMUL(m, n, d) WORD $(0x6E60DC00 | (m)<<16 | (n)<<5 | (d))
#define VFNEG(n, d)    WORD $(0x6EE0F800 | (n)<<5 | (d))

#define CLEAR(v) VEOR v.B16, v.B16, v.B16

// func addScaledNEON(hi, lo, xHi, xLo *float64, vectors int, aHi, aLo float64)
// This is dd.Float.AddProduct, operation for operation.
TEXT ·addScaledNEON(SB), NOSPLIT, $0-56
	MOVD  hi+0(FP), R0
	MOVD  lo+8(FP), R1
	MOVD  xHi+16(FP), R2
	MOVD  xLo+24(FP), R3
	MOVD  vectors+32(FP), R4
	FMOVD aHi+40(FP), F0
	FMOVD aLo+48(FP), F1
	VDUP  V0.D[0], V0.D2
	VDUP  V1.D[0], V1.D2

loop:
	// V3 is the product, and V4 its error.
	VLD1.P 16(R2), [V2.D2]
	VFMUL(2, 0, 3)
	VFNEG(3, 4)
	VFMLA  V2.D2, V0.D2, V4.D2
	CBZ    R3, nolow
	VLD1.P 16(R3), [V5.D2]
	VFMLA  V5.D2, V0.D2, V4.D2

nolow:
	VFMLA V2.D2, V1.D2, V4.D2

	// V6 is the sum of the high halves, and V5 its error.
	VLD1 (R0), [V5.D2]
	VFADD(3, 5, 6)
	VFSUB(5, 6, 7)
	VFSUB(7, 6, 8)
	VFSUB(8, 5, 5)
	VFSUB(7, 3, 3)
	VFADD(3, 5, 5)

	VLD1   (R1), [V7.D2]
	VFADD(7, 4, 4)
	VFADD(5, 4, 4)
	VFADD(4, 6, 5)
	VFSUB(6, 5, 7)
	VFSUB(7, 4, 4)
	VST1.P [V5.D2], 16(R0)
	VST1.P [V4.D2], 16(R1)
	SUB    $1, R4
	CBNZ   R4, loop
	RET

// func mulAddNEON(dst, a, x *float64, vectors, aStep int)
TEXT ·mulAddNEON(SB), NOSPLIT, $0-40
	MOVD dst+0(FP), R0
	MOVD a+8(FP), R1
	MOVD x+16(FP), R2
	MOVD vectors+24(FP), R3
	MOVD aStep+32(FP), R4

loop:
	VLD1   (R0), [V0.D2]
	VLD1.P (R1)(R4), [V1.D2]
	VLD1.P 16(R2), [V2.D2]
	VFMLA  V2.D2, V1.D2, V0.D2
	VST1.P [V0.D2], 16(R0)
	SUB    $1, R3
	CBNZ   R3, loop
	RET

// func dotNEON(a, x *float64, lines int) (sum float64)
TEXT ·dotNEON(SB), NOSPLIT, $0-32
	MOVD a+0(FP), R0
	MOVD x+8(FP), R1
	MOVD lines+16(FP), R2
	CLEAR(V0)
	CLEAR(V1)
	CLEAR(V2)
	CLEAR(V3)

loop:
	VLD1.P 64(R0), [V4.D2, V5.D2, V6.D2, V7.D2]
	VLD1.P 64(R1), [V8.D2, V9.D2, V10.D2, V11.D2]
	VFMLA  V4.D2, V8.D2, V0.D2
	VFMLA  V5.D2, V9.D2, V1.D2
	VFMLA  V6.D2, V10.D2, V2.D2
	VFMLA  V7.D2, V11.D2, V3.D2
	SUB    $1, R2
	CBNZ   R2, loop

	VFADD(1, 0, 0)
	VFADD(3, 2, 2)
	VFADD(2, 0, 0)
	VDUP  V0.D[1], V1.D2
	FADDD F1, F0
	FMOVD F0, sum+24(FP)
	RET

// A tile of cross-products is four columns of left, spread over V16 to V19, by four of right, in
// V20 and V21. EACH applies a step to its eight vectors, with the left and right registers and that
// of the sum s, by name and by number. Each c is eight registers after its s.
#define EACH(step) \
	step(V16, 16, V20, 20, V0, 0, V8); step(V16, 16, V21, 21, V1, 1, V9); \
	step(V17, 17, V20, 20, V2, 2, V10); step(V17, 17, V21, 21, V3, 3, V11); \
	step(V18, 18, V20, 20, V4, 4, V12); step(V18, 18, V21, 21, V5, 5, V13); \
	step(V19, 19, V20, 20, V6, 6, V14); step(V19, 19, V21, 21, V7, 7, V15)

#define START(L, l, R, r, S, s, C) VFMUL(l, r, s); CLEAR(C)
#define END(L, l, R, r, S, s, C)   VFMUL(l, r, 22); VFSUB(22, s, s)
#define LOW(L, l, R, r, S, s, C)   VFMLA L.D2, R.D2, C.D2

#define STEP(L, l, R, r, S, s, C) \
	VMOV  S.B16, V22.B16;     \
	VFMLA L.D2, R.D2, S.D2;   \
	VFSUB(s, 22, 22);         \
	VFMLA L.D2, R.D2, V22.D2; \
	VFADD(22, s+8, s+8)

#define LOADNORMS \
	VLD4R (R5), [V16.D2, V17.D2, V18.D2, V19.D2]; \
	VLD1  (R6), [V20.D2, V21.D2]

// func crossNEON(hi, lo, left, leftLo, right, leftNorms, rightNorms *float64, rows, stride int)
TEXT ·crossNEON(SB), NOSPLIT, $0-72
	MOVD hi+0(FP), R0
	MOVD lo+8(FP), R1
	MOVD left+16(FP), R2
	MOVD leftLo+24(FP), R3
	MOVD right+32(FP), R4
	MOVD leftNorms+40(FP), R5
	MOVD rightNorms+48(FP), R6
	MOVD rows+56(FP), R7
	MOVD stride+64(FP), R8
	LOADNORMS
	EACH(START)

row:
	VLD4R.P (R2)(R8), [V16.D2, V17.D2, V18.D2, V19.D2]
	VLD1.P  (R4)(R8), [V20.D2, V21.D2]
	EACH(STEP)
	CBZ     R3, nolow
	VLD4R.P (R3)(R8), [V16.D2, V17.D2, V18.D2, V19.D2]
	EACH(LOW)

nolow:
	SUB  $1, R7
	CBNZ R7, row

	LOADNORMS
	EACH(END)
	VST1.P [V0.D2, V1.D2], (R0)(R8)
	VST1.P [V2.D2, V3.D2], (R0)(R8)
	VST1.P [V4.D2, V5.D2], (R0)(R8)
	VST1   [V6.D2, V7.D2], (R0)
	VST1.P [V8.D2, V9.D2], (R1)(R8)
	VST1.P [V10.D2, V11.D2], (R1)(R8)
	VST1.P [V12.D2, V13.D2], (R1)(R8)
	VST1   [V14.D2, V15.D2], (R1)
	RET

// func solveTilesNEON(u, rest *float64, tiles int, p *float64)
TEXT ·solveTilesNEON(SB), NOSPLIT, $0-32
	MOVD  u+0(FP), R0
	MOVD  rest+8(FP), R1
	MOVD  tiles+16(FP), R2
	MOVD  p+24(FP), R3
	VLD2R (R3), [V0.D2, V1.D2]

loop:
	VLD1.P 32(R0), [V2.D2, V3.D2]
	VLD1   (R1), [V4.D2]
	VFMLS  V0.D2, V2.D2, V4.D2
	VFMLS  V1.D2, V3.D2, V4.D2
	VST1.P [V4.D2], 16(R1)
	SUB    $1, R2
	CBNZ   R2, loop
	RET

// func rotateTilesNEON(u, rest *float64, tiles int, turns *[2]turn)
TEXT ·rotateTilesNEON(SB), NOSPLIT, $0-32
	MOVD    u+0(FP), R0
	MOVD    rest+8(FP), R1
	MOVD    tiles+16(FP), R2
	MOVD    turns+24(FP), R3
	VLD3R.P 24(R3), [V0.D2, V1.D2, V2.D2] // p, c and s of the first row
	VLD3R   (R3), [V3.D2, V4.D2, V5.D2]

loop:
	VLD1   (R0), [V6.D2, V7.D2]
	VLD1   (R1), [V10.D2]
	VFMUL(1, 6, 8)
	VFMLA  V2.D2, V10.D2, V8.D2
	VFMLS  V0.D2, V6.D2, V10.D2
	VFMUL(4, 7, 9)
	VFMLA  V5.D2, V10.D2, V9.D2
	VFMLS  V3.D2, V7.D2, V10.D2
	VST1.P [V8.D2, V9.D2], 32(R0)
	VST1.P [V10.D2], 16(R1)
	SUB    $1, R2
	CBNZ   R2, loop
	RET
