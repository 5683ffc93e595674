// Package bitmap finds bytes in text, 64 at a time. Bit i%64 of word i/64 of a
// bitmap stands for byte i.
package bitmap

//go:generate go run -C ../gen . -out ../bitmap/vector_amd64.s -stubs ../bitmap/vector_amd64.go -pkg bitmap bitmap

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

// Match returns the bitmap of the bytes of text that equal b, in dst if that is
// large enough. The length of text must be a multiple of 64.
func Match(dst []uint64, text []byte, b byte) []uint64 {
	dst = slices.Grow(dst[:0], len(text)/64)[:len(text)/64]
	match(dst, text, b)
	return dst
}

// Offsets returns the offsets of the set bits in rising order, in dst if that
// is large enough.
func Offsets(dst []uint32, bitmap []uint64) []uint32 {
	n := Count(bitmap)
	dst = slices.Grow(dst[:0], n+overrun)
	offsets(dst[:n+overrun], bitmap)
	return dst[:n]
}

// overrun is how many elements past the last offset the vector code may write.
const overrun = 8

// The routines in use: vector code where the processor has it.
var match, offsets = matchPortable, offsetsPortable

// Count returns the number of set bits.
func Count(bitmap []uint64) int {
	n := 0
	for _, w := range bitmap {
		n += bits.OnesCount64(w)
	}
	return n
}

func matchPortable(dst []uint64, text []byte, b byte) {
	const low7 = 0x7f7f7f7f7f7f7f7f
	pattern := 0x0101010101010101 * uint64(b)
	for i := range dst {
		block := (*[64]byte)(text[64*i:])
		var found uint64
		for j := 0; j < 64; j += 8 {
			w := binary.LittleEndian.Uint64(block[j:]) ^ pattern
			zero := ^(w&low7 + low7 | w | low7) // the top bit of each zero byte
			found = found>>8 | zero*0x0002040810204081&(0xff<<56)
		}
		dst[i] = found
	}
}

func offsetsPortable(dst []uint32, bitmap []uint64) {
	n := 0
	for i, w := range bitmap {
		for ; w != 0; w &= w - 1 {
			dst[n] = uint32(64*i + bits.TrailingZeros64(w))
			n++
		}
	}
}
