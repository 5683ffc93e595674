//go:build !amd64 || purego

package kernel

func (*narrowBlock) buffers() []*[]float64 { return nil }
