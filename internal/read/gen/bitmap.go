package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

func match() {
	function("matchAVX2", "func(dst []uint64, text []byte, b byte)")
	dst, words, text, wanted := base("dst"), length("dst"), base("text"), everyByte("b")
	JMP(LabelRef("next"))

	Label("word")
	for half := range 2 {
		equal, bits := YMM(), GP32()
		VPCMPEQB(text.Offset(32*half), wanted, equal)
		VPMOVMSKB(equal, bits)
		MOVL(bits, dst.Offset(4*half))
	}
	ADDQ(Imm(64), text.Base)
	ADDQ(Imm(8), dst.Base)
	Label("next")
	DECQ(words)
	JGE(LabelRef("word"))
	VZEROUPPER()
	RET()
}

// denseOffsets takes a bitmap a byte at a time. It stores eight offsets for each,
// looked up in a table, and advances by as many as were real: no branch
// depends on the text.
func denseOffsets() {
	table := GLOBL("setBits", RODATA|NOPTR)
	for b := range 256 {
		var places, n uint64
		for bit := range uint64(8) {
			if b>>bit&1 == 1 {
				places |= bit << (8 * n)
				n++
			}
		}
		DATA(8*b, U64(places))
	}

	function("denseOffsetsAVX2", "func(dst []uint32, bitmap []uint64)")
	dst, bitmap, words := base("dst"), base("bitmap"), length("bitmap")
	setBits := Mem{Base: GP64()}
	LEAQ(table, setBits.Base)
	offset, eight := constant(0), constant(8)
	JMP(LabelRef("next"))

	Label("word")
	for i := range 8 {
		b, places := GP64(), YMM()
		MOVBQZX(bitmap.Offset(i), b)
		VPMOVZXBD(setBits.Idx(b, 8), places)
		VPADDD(offset, places, places)
		VMOVDQU(places, dst)
		VPADDD(eight, offset, offset)
		POPCNTL(b.As32(), b.As32())
		LEAQ(dst.Idx(b, 4), dst.Base)
	}
	ADDQ(Imm(8), bitmap.Base)
	Label("next")
	DECQ(words)
	JGE(LabelRef("word"))
	VZEROUPPER()
	RET()
}

// sparseOffsets takes a word's bits four at a time, whether or not there are so many.
func sparseOffsets() {
	function("sparseOffsetsBMI", "func(dst []uint32, bitmap []uint64)")
	dst, bitmap, words := base("dst"), base("bitmap"), length("bitmap")
	offset, word, count, into := GP64(), GP64(), GP64(), Mem{Base: GP64()}
	XORQ(offset, offset)
	JMP(LabelRef("next"))

	Label("word")
	MOVQ(bitmap, word)
	POPCNTQ(word, count)
	MOVQ(dst.Base, into.Base)
	LEAQ(dst.Idx(count, 4), dst.Base)
	Label("four")
	for i := range 4 {
		place := GP64()
		TZCNTQ(word, place)
		ADDQ(offset, place)
		MOVL(place.As32(), into.Offset(4*i))
		BLSRQ(word, word)
	}
	LEAQ(into.Offset(16), into.Base)
	JNZ(LabelRef("four"))
	ADDQ(Imm(64), offset)
	ADDQ(Imm(8), bitmap.Base)
	Label("next")
	DECQ(words)
	JGE(LabelRef("word"))
	RET()
}
