//go:build (amd64 || arm64) && !purego

package kernel

import "unsafe"

// data returns the address at which assembly finds s, which is nil if s is.
func data(s []float64) *float64 { return unsafe.SliceData(s) }
