package encode

import (
	"slices"

	"github.com/cespare/xxhash/v2"
)

// ClusterBits is the length of the hash that stands for a cluster.
const ClusterBits = 52

// findClusters hashes each row's cluster. A row without one cannot be learned.
func (p *pass) findClusters() {
	r := p.rows
	clusters := categorise(p.column(p.Cluster), r.Len, &r.memory)
	hashes := r.Scratch(len(clusters.Keys))
	for code, k := range clusters.Keys {
		hashes[code] = float64(xxhash.Sum64String(string(k)) >> (64 - ClusterBits))
	}
	r.Cluster = r.Scratch(r.Len)
	for i, code := range clusters.Codes {
		if r.Cluster[i] = 0; code >= 0 {
			r.Cluster[i] = hashes[code]
		} else {
			p.unlearnable(i)
		}
	}
}

// Gather makes dst some of the usable rows, in the given order, for adding to summaries. It
// shares the list, and reuses the memory of dst.
func (r *Rows) Gather(dst *Rows, list []int32) {
	*dst = Rows{Len: len(list), Design: r.Design, Y: r.Y, Weight: r.Weight, index: list, Terms: dst.Terms, memory: dst.memory, scratch: dst.scratch}
	dst.Release(Mark{})
	dst.Terms = slices.Grow(dst.Terms[:0], len(r.Terms))[:len(r.Terms)]
	for t := range r.Terms {
		v := &dst.Terms[t]
		v.Category, v.Columns = r.Terms[t].Category, append(v.Columns[:0], r.Terms[t].Columns...)
	}
	dst.reorder()
}
