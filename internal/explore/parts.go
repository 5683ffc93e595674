package explore

import (
	"sync"

	"github.com/blr-go/blr/formula"
)

const (
	partRows    = 512 // which take about as long to learn as ten parts take to merge
	partBranch  = 4   // parts that make one of the next size
	keptStretch = 16  // enough for a drag among a dozen earlier edits
)

// parts learn any stretch of a source's rows quickly, however long it is.
type parts struct {
	blank *formula.Model
	rows  *formula.Batch
	sizes [][]*formula.Model // the ith of size k has learned the ith partRows·partBranchᵏ rows

	mu     sync.Mutex
	recent recent[stretch] // each step of a drag asks for the same ones
}

// A stretch is a model of the rows from up to to.
type stretch struct {
	from, to int
	model    *formula.Model
}

func newParts(blank *formula.Model, rows *formula.Batch) (*parts, error) {
	p := &parts{blank: blank, rows: rows}
	for size := partRows; size <= rows.Len; size *= partBranch {
		var models []*formula.Model
		for from := 0; from+size <= rows.Len; from += size {
			m, err := p.assemble(from, from+size)
			if err != nil {
				return nil, err
			}
			models = append(models, m)
		}
		p.sizes = append(p.sizes, models)
	}
	return p, nil
}

// model returns a model of the rows from up to to, which must not be changed.
func (p *parts) model(from, to int) (m *formula.Model, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if m = p.recent.use(func(s stretch) bool { return s.from == from && s.to == to }).model; m != nil {
		return m, nil
	}
	if m, err = p.assemble(from, to); err == nil {
		p.recent.add(stretch{from, to, m}, keptStretch)
	}
	return m, err
}

// assemble merges the largest parts that lie within the rows, and learns the rest.
func (p *parts) assemble(from, to int) (m *formula.Model, err error) {
	for m = p.blank.Clone(); from < to && err == nil; {
		var largest *formula.Model
		end := min(to, (from/partRows+1)*partRows)
		for k, size := 0, partRows; k < len(p.sizes) && from%size == 0 && from+size <= to; k, size = k+1, size*partBranch {
			largest, end = p.sizes[k][from/size], from+size
		}
		if largest != nil {
			err = m.Merge(largest)
		} else {
			err = m.Learn(p.rows.Slice(from, end))
		}
		from = end
	}
	return m, err
}
