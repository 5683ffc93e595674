package server

import (
	"io"
)

// This much of a large body is read before it is wanted.
const (
	aheadBuffers     = 8
	aheadBufferBytes = 512 << 10
)

// ahead reads in a goroutine of its own, so that a socket is emptied while its
// rows are being parsed and the sender need not pause.
type ahead struct {
	filled, free chan []byte
	closed       chan struct{}
	err          error // set before filled is closed
	buffer, rest []byte
}

// readAhead reads src until that ends or close is called. It adds a buffer only
// when all that it has are full.
func readAhead(src io.Reader, memory *account) *ahead {
	a := &ahead{filled: make(chan []byte, aheadBuffers), free: make(chan []byte, aheadBuffers), closed: make(chan struct{})}
	go func() {
		defer close(a.filled)
		for buffers := 0; a.err == nil; {
			if len(a.free) == 0 && buffers < aheadBuffers {
				if a.err = memory.take(aheadBufferBytes); a.err != nil {
					return
				}
				a.free <- make([]byte, aheadBufferBytes)
				buffers++
			}
			select {
			case buffer := <-a.free:
				var n int
				n, a.err = fill(src, buffer)
				a.filled <- buffer[:n]
			case <-a.closed:
				a.err = io.ErrClosedPipe
			}
		}
	}()
	return a
}

// close lets go of the buffers, and ends the goroutine once its current read returns.
func (a *ahead) close() {
	close(a.closed)
	for more := true; more; {
		select {
		case <-a.free:
		case _, more = <-a.filled:
		default:
			more = false
		}
	}
}

func (a *ahead) Read(p []byte) (int, error) {
	for len(a.rest) == 0 {
		if a.buffer != nil {
			a.free <- a.buffer
		}
		var more bool
		if a.buffer, more = <-a.filled; !more {
			return 0, a.err
		}
		a.rest = a.buffer
	}
	n := copy(p, a.rest)
	a.rest = a.rest[n:]
	return n, nil
}
