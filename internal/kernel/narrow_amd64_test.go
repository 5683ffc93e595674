//go:build !purego

package kernel

func (b *narrowBlock) buffers() []*[]float64 {
	return []*[]float64{&b.x, &b.weights, &b.norms, &b.products.Hi, &b.products.Lo}
}
