package lines

import (
	"io"
	"sync"

	"github.com/blr-go/blr/internal/read/source"
)

// A pump reads ahead in a goroutine of its own. Its user can so take all that
// has arrived, which is one row from a slow log and a full chunk from a busy
// pipe.
type pump struct {
	arrived chan struct{} // has a token if there may be news

	mu      sync.Mutex
	drained sync.Cond
	buf     []byte
	err     error
}

func newPump(src io.Reader) *pump {
	p := &pump{arrived: make(chan struct{}, 1)}
	p.drained.L = &p.mu
	go func() {
		piece := make([]byte, 64<<10)
		for {
			n, err := src.Read(piece)
			if !p.put(piece[:n], err) {
				return
			}
		}
	}()
	return p
}

// put hands over the result of a read, and reports whether to read on.
func (p *pump) put(piece []byte, err error) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	for len(p.buf)+len(piece) > source.ChunkBytes-len(piece) && p.err == nil {
		p.drained.Wait()
	}
	if p.err == nil {
		p.buf, p.err = append(p.buf, piece...), err
	}
	select {
	case p.arrived <- struct{}{}:
	default:
	}
	return p.err == nil
}

// take appends what has arrived to dst. If nothing has, it waits.
func (p *pump) take(dst []byte) ([]byte, error) {
	for before := len(dst); ; {
		<-p.arrived
		p.mu.Lock()
		dst, p.buf = append(dst, p.buf...), p.buf[:0]
		err := p.err
		p.mu.Unlock()
		p.drained.Signal()
		if len(dst) > before || err != nil {
			return dst, err
		}
	}
}

// close ends the goroutine once its current read returns.
func (p *pump) close() error {
	p.put(nil, io.ErrClosedPipe)
	p.drained.Signal()
	return nil
}
