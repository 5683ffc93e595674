// Package kernel holds blr's hot loops: double-double row operations, the [Cross] products of many
// rows, and the online step on a [Factor].
//
// Each has a portable form, a NEON form on arm64, and on amd64 forms for AVX2 with FMA and for
// AVX-512, which the module in ./gen generates. The widest that the processor runs is chosen at
// start-up; the build tag purego leaves only the portable one. Paths may add in different orders,
// and so differ in their rounding errors.
package kernel

//go:generate go run -C gen . -out ../kernel_amd64.s -stubs ../kernel_amd64.go -pkg kernel

import "unsafe"

// A Path is one implementation of all the routines. Its value is its number of vector lanes.
type Path int

// The paths.
const (
	Portable Path = 1
	NEON     Path = 2
	AVX2     Path = 4
	AVX512   Path = 8
)

func (p Path) String() string {
	return map[Path]string{Portable: "portable", NEON: "NEON", AVX2: "AVX2", AVX512: "AVX-512"}[p]
}

var active = Paths()[0]

// Use selects p, one of [Paths], and returns the path that it replaces. It is for tests and
// benchmarks: nothing else may be running, and a Factor keeps the path that it was made on.
func Use(p Path) Path {
	previous := active
	active = p
	return previous
}

// line is the number of float64 in a cache line, and in the widest vector.
const line = 8

func roundUp(n, multiple int) int { return (n + multiple - 1) / multiple * multiple }

// aligned returns n numbers that start on a cache line, reusing buf and its contents if it can.
func aligned(buf []float64, n int) []float64 {
	if cap(buf) >= n {
		return buf[:n]
	}
	buf = make([]float64, n+line-1)
	skip := int(-uintptr(unsafe.Pointer(&buf[0])) / 8 % line)
	return buf[skip : skip+n]
}
