package ldl

import (
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/blr-go/blr/internal/kernel"
)

const (
	// panelRows is how many outer products are gathered, to be added to a matrix in one pass.
	panelRows = 64
	// leastPanelled is the width from which that is quicker than adding them one by one.
	leastPanelled = 96
	// leastShared is the products in a pass from which other cores help: about half a millisecond's.
	leastShared = 4 << 20
)

// A panel is a [kernel.Panel] with scratch space for each core.
type panel struct {
	kernel.Panel
	strips []kernel.Vector
}

var panels = sync.Pool{New: func() any { return new(panel) }}

// dense reports whether a row has so few zeros that it pays to multiply them all in a panel.
func dense(row []float64) bool {
	others := 0
	for _, x := range row {
		if x != 0 {
			others++
		}
	}
	return 4*others > len(row)
}

// addRows gives add the rows of the product from start, a multiple of kernel.StripRows, up to end.
// A row's sums do not depend on which core does it.
func (p *panel) addRows(start, end, width int, add func(i int, part kernel.Vector)) {
	if p.Rows() == 0 {
		return
	}
	p.Close()
	cores := min(runtime.GOMAXPROCS(0), 1+(end-start)*(width-(start+end)/2)*p.Rows()/leastShared)
	for len(p.strips) < cores {
		p.strips = append(p.strips, kernel.Vector{})
	}
	var taken atomic.Int64
	work := func(core int) {
		for {
			first := start + int(taken.Add(1)-1)*kernel.StripRows
			if first >= end {
				return
			}
			p.Strip(first, &p.strips[core], func(i int, part kernel.Vector) {
				if i < end {
					add(i, part)
				}
			})
		}
	}
	var helpers sync.WaitGroup
	for core := 1; core < cores; core++ {
		helpers.Go(func() { work(core) })
	}
	work(0)
	helpers.Wait()
}
