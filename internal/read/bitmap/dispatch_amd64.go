//go:build !purego

package bitmap

import "golang.org/x/sys/cpu"

func init() {
	if cpu.X86.HasAVX2 && cpu.X86.HasPOPCNT && cpu.X86.HasBMI1 {
		match, offsets = matchAVX2, offsetsVector
	}
}

func offsetsVector(dst []uint32, bitmap []uint64) {
	if len(dst)-overrun <= 4*len(bitmap) {
		sparseOffsetsBMI(dst, bitmap)
	} else {
		denseOffsetsAVX2(dst, bitmap)
	}
}
