package lines

import (
	"bufio"
	"bytes"
	"io"
)

// endsLinesWithReturn reports whether the first line ends in a bare carriage return.
func endsLinesWithReturn(in *bufio.Reader) bool {
	quoted := false
	for n := 2; ; n++ {
		head, _ := in.Peek(n)
		if len(head) < n || bytes.IndexByte(head[n-2:], '\n') >= 0 {
			return false
		}
		quoted = quoted != (head[n-2] == '"')
		if head[n-2] == '\r' && head[n-1] != '\r' && !quoted {
			return true
		}
	}
}

// returnsAsNewlines reads a file whose lines end in a bare carriage return.
type returnsAsNewlines struct {
	src         io.Reader
	afterReturn bool
}

func (r *returnsAsNewlines) Read(p []byte) (int, error) {
	n, err := r.src.Read(p)
	out := p[:0]
	for _, b := range p[:n] {
		switch {
		case b == '\r':
			out = append(out, '\n')
		case b != '\n' || !r.afterReturn:
			out = append(out, b)
		}
		r.afterReturn = b == '\r'
	}
	return len(out), err
}

// WithNewlines returns the text of in, with newlines if its lines end in bare carriage returns.
func WithNewlines(in *bufio.Reader) io.Reader {
	if endsLinesWithReturn(in) {
		return &returnsAsNewlines{src: in}
	}
	return in
}
