package server

import (
	"context"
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
	err          error // set before filled is closed
	buffer, rest []byte
}

// readAhead reads src until that or ctx ends.
func readAhead(ctx context.Context, src io.Reader) io.Reader {
	a := &ahead{filled: make(chan []byte, aheadBuffers), free: make(chan []byte, aheadBuffers)}
	for range aheadBuffers {
		a.free <- make([]byte, aheadBufferBytes)
	}
	go func() {
		defer close(a.filled)
		for a.err == nil {
			select {
			case buffer := <-a.free:
				n := 0
				for more := 0; n < len(buffer) && a.err == nil; n += more {
					more, a.err = src.Read(buffer[n:])
				}
				a.filled <- buffer[:n]
			case <-ctx.Done():
				a.err = ctx.Err()
			}
		}
	}()
	return a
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
