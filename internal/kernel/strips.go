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
func (b *block) addStrips(p *product, start, end int) {
	cores := 1 + (end-start)*(b.padded-(start+end)/2)*p.rows/leastShared
	if cores > 1 && b.shared {
		b.share(*p, start, end, min(cores, runtime.GOMAXPROCS(0)))
		return
	}
	for ; start < end; start += line {
		b.addStrip(p, start, end)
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
	if p.right.Lo == nil || takesLows() {
		crossStrip(b, p.left, p.right, p.rows, max(start, b.pad), start+line)
	} else {
		crossStrip(b, p.left, Vector{Hi: p.right.Hi}, p.rows, start, start+line)
		b.emptyStrip(&p.to, start, end)
		crossStrip(b, Vector{Hi: p.left.Hi}, Vector{Hi: p.right.Lo}, p.rows, start, start+line)
	}
	b.emptyStrip(&p.to, start, end)
}

// emptyStrip adds the strip that holds the rows from start on, but for any from end on.
func (b *block) emptyStrip(to *Triangles, start, end int) {
	for i := max(start, b.pad); i < min(start+line, end); i++ {
		from, row := (i-start)*b.stride+i, to.First+i
		before, n := row*(row+1)>>1, min(to.N-row, b.padded-i)
		hi, lo, at := b.strip.Hi[from:], b.strip.Lo[from:], row*(to.N+1)-before
		addScaled(to.Upper.Hi[at:at+n], to.Upper.Lo[at:at+n], hi[:n], lo[:n], dd.From(1))
		if more := min(row, to.Beyond); more > 0 {
			to.Lower.Slice(before, before+more).AddScaled(dd.From(1), Vector{hi, lo}.Slice(n, n+more))
		}
	}
}
