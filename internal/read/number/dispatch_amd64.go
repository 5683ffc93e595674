//go:build !purego

package number

import (
	"math"

	"golang.org/x/sys/cpu"
)

// Every processor with BMI2 also has LZCNT.
var hasVectors = cpu.X86.HasAVX2 && cpu.X86.HasFMA && cpu.X86.HasBMI1 && cpu.X86.HasBMI2

func column(dst []float64, text []byte, bounds []uint32, stride int, mark byte) int {
	if !hasVectors {
		return columnPortable(dst, text, bounds, stride, mark)
	}
	anyMark := uint32(math.MaxUint32)
	if mark == NoMark {
		anyMark = 0
	}
	return columnAVX2(dst, text, bounds, stride, mark, anyMark)
}

// decimalsVector sets as many of dst as fill whole vectors, and returns how many.
func decimalsVector(dst []Decimal, xs []float64) int {
	n := len(xs) &^ 3
	if !hasVectors || n == 0 {
		return 0
	}
	decimalsAVX2(&dst[0].rest, xs[:n])
	return n
}
