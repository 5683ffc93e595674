package pool

import (
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/blr-go/blr/internal/dd"
	"github.com/blr-go/blr/internal/ldl"
)

// A share is some consecutive blocks, which one core works on. Each share has sums of its own, and
// their number depends on the problem alone, so the bits do not depend on the cores.
type share struct {
	from, to int32 // levels

	between []float64 // each level's [R·W B], row by row
	columns []int32   // each level's columns of B, with y first
	widths  []int32   // how many those are
	fresh   []float64 // each level's typical discount over that of all rows; nil without forgetting
}

// newShares divides some levels, whose sums have a side of n.
func newShares(levels, n int) []share {
	const (
		most        = 8
		leastLevels = 1024
		mostEntries = 1 << 22 // in all shares' sums
	)
	shares := make([]share, max(1, min(most, levels/leastLevels, mostEntries/(n*n))))
	for i := range shares {
		shares[i].from, shares[i].to = int32(i*levels/len(shares)), int32((i+1)*levels/len(shares))
	}
	return shares
}

// sideBySide returns work(i) for each i below n, on as many cores as there are.
func sideBySide[T any](n int, work func(i int) T) []T {
	var next atomic.Int32
	var others sync.WaitGroup
	results := make([]T, n)
	worker := func() {
		for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
			results[i] = work(i)
		}
	}
	for range min(n, runtime.GOMAXPROCS(0)) - 1 {
		others.Go(worker)
	}
	worker()
	others.Wait()
	return results
}

// explained sums the cross-products that some blocks explain. It is a lower triangle, row by row: first
// the dense columns that every block has, and then all columns. So a block's fall in rising order.
type explained struct {
	dense []int32
	sums  []dd.Float
}

// add adds c·xxᵀ, where x has the dense columns and then some others, in rising order.
func (e *explained) add(c dd.Float, x []dd.Float, others []int32) {
	dense := len(e.dense)
	for k := range dense {
		addScaled(e.sums[ldl.PackedSize(k):], x[k].Mul(c), x[:k+1])
	}
	for k, column := range others {
		row, cx := e.sums[ldl.PackedSize(dense+int(column)):], x[dense+k].Mul(c)
		addScaled(row, cx, x[:dense])
		addScaledAt(row[dense:], others[:k+1], cx, x[dense:])
	}
}

// addTo adds the sums to a matrix of all columns.
func (e *explained) addTo(m *ldl.Matrix) {
	column := func(k int) int {
		if k < len(e.dense) {
			return int(e.dense[k])
		}
		return k - len(e.dense)
	}
	for k, rest := 0, e.sums; len(rest) > 0; k, rest = k+1, rest[k+1:] {
		for l, v := range rest[:k+1] {
			if v.Hi != 0 {
				m.Add(column(k), column(l), v)
			}
		}
	}
}
