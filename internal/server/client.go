package server

import (
	"io"
	"net/http"
	"sync/atomic"
	"time"
)

// A client has stalled if it takes longer than stallTime over one step of a body or a reply.
const (
	stepBytes = 64 << 10
	stallTime = time.Second
)

// A client is the far end of a request, which may keep the server waiting.
type client struct {
	http.ResponseWriter
	reading, writing atomic.Pointer[time.Time] // when the step in progress began
}

// read fills p, or the first step of it, unless the body ends.
func (c *client) read(body io.Reader, p []byte) (n int, err error) {
	c.reading.Store(new(time.Now()))
	defer c.reading.Store(nil)
	return fill(body, p[:min(len(p), stepBytes)])
}

// fill is io.ReadFull that leaves the reader's error as it is.
func fill(r io.Reader, p []byte) (n int, err error) {
	for more := 0; n < len(p) && err == nil; n += more {
		more, err = r.Read(p[n:])
	}
	return n, err
}

func (c *client) Write(p []byte) (n int, err error) {
	defer c.writing.Store(nil)
	for more := 0; n < len(p) && err == nil; n += more {
		c.writing.Store(new(time.Now()))
		more, err = c.ResponseWriter.Write(p[n:min(len(p), n+stepBytes)])
	}
	return n, err
}

func overdue(step *atomic.Pointer[time.Time]) bool {
	began := step.Load()
	return began != nil && time.Since(*began) > stallTime
}

func (c *client) stalled() bool { return overdue(&c.reading) || overdue(&c.writing) }

// cutOff fails the step in progress, as the request's timeout would.
func (c *client) cutOff() {
	control := http.NewResponseController(c.ResponseWriter)
	if overdue(&c.writing) {
		_ = control.SetWriteDeadline(time.Now()) // fails only if the client has gone
	} else {
		_ = control.SetReadDeadline(time.Now())
	}
}
