package read

import (
	"bytes"
	"fmt"
	"io"
	"time"
)

// chunkBytes is how much text makes a chunk: enough to spread the cost of
// handing it over, and little enough to stay in a core's cache.
const chunkBytes = 512 << 10

// patience is how long live input may leave a question open before the
// likelier answer is taken.
const patience = 250 * time.Millisecond

var errLongRow = fmt.Errorf("a row is longer than the limit of %d MiB", maxRowBytes>>20)

// A block is some whole rows of a text file.
type block struct {
	buf      []byte  // the rows, between margins
	line     int64   // of the first
	lines    []int32 // how many lines later each row starts; empty if each takes one
	newlines int
	last     bool // the input ends here, and timing had no part in knowing it
}

func (b *block) text() []byte { return b.buf[margin : len(b.buf)-margin] }

func (b *block) lineOf(row int) int64 {
	if len(b.lines) > 0 {
		row = int(b.lines[row])
	}
	return b.line + int64(row)
}

// An input cuts a stream of text into blocks.
type input struct {
	src  io.Reader
	live *pump  // in place of src, if rows are wanted as they arrive
	buf  []byte // a margin, then the text that has been read but not taken
	line int64  // at which that text starts
	err  error  // that ended the reading
}

func (r *Reader) newInput(src io.Reader) *input {
	in := &input{src: src, buf: make([]byte, margin, 4096), line: 1}
	if r.options.Live && r.total == 0 {
		in.live = newPump(src)
		r.closers = append(r.closers, in.live.close)
	}
	return in
}

func (in *input) pending() []byte { return in.buf[margin:] }

// ended reports whether the pending text is all that remains.
func (in *input) ended() bool { return in.err == io.EOF } //nolint:errorlint // a wrapped EOF is a file cut short

// fill reads until size bytes are pending. From live input it takes only what
// has arrived, waits for no more than one byte, and gives up at the deadline
// unless that is nil. It reports whether the deadline has passed.
func (in *input) fill(size int, deadline <-chan time.Time) (late bool) {
	for in.err == nil && len(in.pending()) < size {
		if in.live != nil {
			in.buf, late, in.err = in.live.take(in.buf, deadline)
			break
		}
		if cap(in.buf)-len(in.buf) <= len(padding) {
			grown := make([]byte, 0, min(16*cap(in.buf), margin+size+len(padding)))
			in.buf = append(grown, in.buf...)
		}
		var n int
		n, in.err = in.src.Read(in.buf[len(in.buf):min(margin+size, cap(in.buf)-len(padding))])
		in.buf = in.buf[:len(in.buf)+n]
	}
	if in.ended() {
		in.buf = in.buf[:margin+len(trimFiller(in.pending()))]
	}
	return late
}

// trimFiller drops the Ctrl-Z that closes a DOS file, and the zeros that follow
// the last line of a log. Zeros inside a line stay: that line was cut short.
func trimFiller(text []byte) []byte {
	if lines := bytes.TrimRight(text, "\x00\x1a"); len(lines) == 0 || lines[len(lines)-1] == '\n' {
		return lines
	}
	return bytes.TrimSuffix(text, []byte("\x1a"))
}

// skip drops the first n pending bytes.
func (in *input) skip(n int) {
	in.line += int64(bytes.Count(in.pending()[:n], newline))
	in.buf = append(in.buf[:margin], in.pending()[n:]...)
}

var newline = []byte("\n")

// A cutter returns the length of the whole rows at the start of text. If there
// are none, guess is the length of a row that is probably malformed rather than
// unfinished, or else 0.
type cutter func(text []byte) (whole, guess int)

// next moves the next rows, about size bytes of them, to b.
func (in *input) next(b *block, size int, cut cutter) error {
	if in.live == nil {
		in.fill(size, nil)
	}
	var deadline <-chan time.Time
	for late := false; ; {
		text := in.pending()
		if len(text) <= size && in.ended() {
			if len(text) == 0 {
				return io.EOF
			}
			if text[len(text)-1] != '\n' {
				in.buf = append(in.buf, '\n')
			}
			in.take(b, len(in.pending()))
			return nil
		}
		whole, guess := cut(text[:min(size, len(text))])
		switch {
		case whole > 0:
			in.take(b, whole)
			return nil
		case guess > 0 && (late || size >= maxRowBytes):
			in.take(b, guess)
			return nil
		case len(text) >= size && size >= maxRowBytes:
			return fmt.Errorf("line %d: %w", in.line, errLongRow)
		case len(text) >= size:
			size = min(2*size, maxRowBytes)
		case in.err != nil:
			return in.err
		case guess > 0 && deadline == nil:
			deadline = time.After(patience)
		}
		if len(text) < size {
			late = in.fill(size, deadline)
		}
	}
}

// take moves the first n pending bytes to b. The two trade buffers, so that
// only the remainder is copied.
func (in *input) take(b *block, n int) {
	text, rest := in.buf[:margin+n], in.buf[margin+n:]
	if len(rest) > n {
		b.buf = append(b.buf[:0], text...)
		in.buf = in.buf[n:]
	} else {
		in.buf = append(append(b.buf[:0], padding[:margin]...), rest...)
		b.buf = text
	}
	b.buf = append(b.buf, padding[:margin]...)
	b.line, b.lines = in.line, b.lines[:0]
	b.last = in.ended() && len(rest) == 0 && in.live == nil
	b.newlines = bytes.Count(b.text(), newline)
	in.line += int64(b.newlines)
}

// sample shows decide the whole lines at the start of the input. With live
// input it does so as they arrive, until decide is sure, or is content and no
// more come.
func (in *input) sample(decide func(lines []byte) (sure, content bool)) error {
	var deadline <-chan time.Time
	for size := chunkBytes; ; {
		late := in.fill(size, deadline)
		text := in.pending()
		full := len(text) >= size
		if in.err != nil && !in.ended() {
			return in.err
		}
		if !in.ended() {
			text = text[:bytes.LastIndexByte(text, '\n')+1]
		}
		sure, content := decide(text)
		switch {
		case sure || late || in.ended() || full && content:
			return nil
		case full && size >= maxRowBytes && len(text) == 0:
			return errLongRow
		case full && size >= maxRowBytes:
			return nil
		case full:
			size = 2 * len(in.pending())
		case content && deadline == nil:
			deadline = time.After(patience)
		}
	}
}
