//go:build !purego

package bitmap

import "golang.org/x/sys/cpu"

func init() {
	if cpu.X86.HasAVX2 && cpu.X86.HasPOPCNT {
		match, offsets = matchAVX2, offsetsAVX2
	}
}
