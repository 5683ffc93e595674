package kernel

import (
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/blr-go/blr/internal/dd"
)

// StripRows is how many rows of a product are worked out together.
const StripRows = line

// leastShared is the products for which it pays to wake another core: about half a millisecond's.
const leastShared = 4 << 20

// A product is the upper trapezoid of leftᵀ·right, for some rows of a block that have been arranged.
type product struct {
	left, right Vector
	rows        int
	to          Triangles
}

// Triangles is where a product's rows are added. The row of the product's column i is row First + i of
// Upper, from its diagonal to the end, and then at most Beyond entries of the same row of Lower, short of its diagonal.
type Triangles struct {
	Upper, Lower     Vector // each is packed row by row
	N, First, Beyond int    // N is their side
}

// addStrips adds the product's rows from start, a multiple of StripRows, up to end. A row's sums do
// not depend on which core does it.
func (b *block) addStrips(p product, start, end int) {
	cores := 1 + (end-start)*(b.padded-(start+end)/2)*p.rows/leastShared
	if cores > 1 && b.shared {
		b.share(p, start, end, min(cores, runtime.GOMAXPROCS(0)))
		return
	}
	for ; start < end; start += line {
		b.addStrip(&p, start, end)
	}
}

func (b *block) share(p product, start, end, cores int) {
	for len(b.helpers) < cores {
		b.helpers = append(b.helpers, Vector{})
	}
	var taken atomic.Int64
	var all sync.WaitGroup
	for core := range cores {
		own, strip := *b, &b.helpers[core]
		all.Go(func() {
			strip.Hi, strip.Lo = aligned(strip.Hi, line*b.stride), aligned(strip.Lo, line*b.stride)
			own.strip = *strip
			for {
				first := start + int(taken.Add(1)-1)*line
				if first >= end {
					return
				}
				own.addStrip(&p, first, end)
			}
		})
	}
	all.Wait()
}

func (b *block) addStrip(p *product, start, end int) {
	first, to := max(start, b.pad), &p.to
	add := func(left, right Vector) {
		crossStrip(b, left, right, p.rows, first, start+line)
		for i := first; i < min(start+line, end); i++ {
			at, row := (i-start)*b.stride+i, to.First+i
			before, n := row*(row+1)/2, min(to.N-row, b.padded-i)
			b.addPart(to.Upper, row*(to.N+1)-before, at, n)
			if to.Beyond > 0 {
				b.addPart(to.Lower, before, at+n, min(row, to.Beyond))
			}
		}
	}
	if p.right.Lo == nil || takesLows() {
		add(p.left, p.right)
		return
	}
	add(p.left, Vector{Hi: p.right.Hi})
	add(Vector{Hi: p.left.Hi}, Vector{Hi: p.right.Lo})
}

// addPart adds n entries of the strip to sums.
func (b *block) addPart(sums Vector, to, from, n int) {
	addScaled(sums.Hi[to:to+n], sums.Lo[to:to+n], b.strip.Hi[from:from+n], b.strip.Lo[from:from+n], dd.From(1))
}
