//go:build !purego

package number

import (
	"math"

	"golang.org/x/sys/cpu"
)

func init() {
	// Every processor with BMI2 also has LZCNT.
	if cpu.X86.HasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasBMI2 {
		column = columnVector
	}
}

func columnVector(dst []float64, text []byte, bounds []uint32, stride int, mark byte) int {
	anyMark := uint32(math.MaxUint32)
	if mark == NoMark {
		anyMark = 0
	}
	return columnAVX2(dst, text, bounds, stride, mark, anyMark)
}
