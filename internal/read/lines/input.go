// Package lines cuts a stream of text into blocks of whole rows, as they arrive if need be.
package lines

import (
	"bytes"
	"fmt"
	"io"

	"github.com/blr-go/blr/internal/read/cell"
	"github.com/blr-go/blr/internal/read/source"
)

// A Block is some whole rows of a text file.
type Block struct {
	Buf      []byte  // the rows, between margins
	line     int64   // of the first
	Lines    []int32 // how many lines later each row starts; empty if each takes one
	rows     int     // including those that are held
	Newlines int
	Last     bool // the input ends here

	room *source.Room
}

// Text returns the rows.
func (b *Block) Text() []byte { return b.Buf[cell.Margin : len(b.Buf)-cell.Margin] }

// LineOf returns the line of the input on which a row starts.
func (b *Block) LineOf(row int) int64 {
	if len(b.Lines) > 0 {
		row = int(b.Lines[row])
	}
	return b.line + int64(row)
}

// An Input cuts a stream of text into blocks.
type Input struct {
	src  io.Reader
	live *pump  // in place of src, if rows are wanted as they arrive
	buf  []byte // a margin, then the text that has been read but not taken
	line int64  // at which that text starts
	err  error  // that ended the reading
	over bool   // the last block has been taken

	origin *source.Origin
	room   source.Room // of buf
	held
}

// NewInput reads src, which is the text of o.
func NewInput(o *source.Origin, src io.Reader) *Input {
	in := &Input{origin: o, room: o.Room(), src: src, buf: make([]byte, cell.Margin, 4096), line: 1}
	if o.Options.Live && o.Total == 0 {
		in.live = newPump(src)
		o.OnClose(in.live.close)
	}
	return in
}

// IsLive reports whether rows are taken as they arrive.
func (in *Input) IsLive() bool { return in.live != nil }

func (in *Input) pending() []byte { return in.buf[cell.Margin:] }

// ended reports whether the pending text is all that remains.
func (in *Input) ended() bool { return in.err == io.EOF } //nolint:errorlint // a wrapped EOF is a file cut short

// fill reads until size bytes are pending. From live input it takes only what
// has arrived, and waits for no more than one byte.
func (in *Input) fill(size int) {
	for in.err == nil && len(in.pending()) < size {
		if in.live != nil {
			in.buf, in.err = in.live.take(in.buf)
			break
		}
		if cap(in.buf)-len(in.buf) <= len(cell.Padding) {
			grown := min(16*cap(in.buf), cell.Margin+size+len(cell.Padding))
			if in.err = in.room.Fit(int64(cap(in.buf) + grown)); in.err != nil {
				break
			}
			in.buf = append(make([]byte, 0, grown), in.buf...)
		}
		var n int
		n, in.err = in.src.Read(in.buf[len(in.buf):min(cell.Margin+size, cap(in.buf)-len(cell.Padding))])
		in.buf = in.buf[:len(in.buf)+n]
	}
	if in.ended() {
		in.buf = in.buf[:cell.Margin+len(trimFiller(in.pending()))]
	}
}

// trimFiller drops the Ctrl-Z that closes a DOS file, and the zeros that follow
// the last line of a log. Zeros inside a line stay: that line was cut short.
func trimFiller(text []byte) []byte {
	if lines := bytes.TrimRight(text, "\x00\x1a"); len(lines) == 0 || lines[len(lines)-1] == '\n' {
		return lines
	}
	return bytes.TrimSuffix(text, []byte("\x1a"))
}

// Peek returns the text that has been read but not taken.
func (in *Input) Peek() []byte { return in.pending() }

// Line returns the number of the next line.
func (in *Input) Line() int64 { return in.line }

// Skip drops the first n pending bytes.
func (in *Input) Skip(n int) {
	in.line += int64(bytes.Count(in.pending()[:n], newline))
	in.buf = append(in.buf[:cell.Margin], in.pending()[n:]...)
}

var newline = []byte("\n")

// Next moves the next rows, about size bytes of them, to b. The last block may
// be empty. cut returns the length of the whole rows at the start of some whole
// lines; if full is set, no more lines will fit in a row.
func (in *Input) Next(b *Block, size int, cut func(lines []byte, full bool) int) error {
	if in.over {
		return io.EOF
	}
	if in.live == nil {
		in.fill(size)
	}
	for {
		text := in.pending()
		if len(text) <= size && in.ended() {
			if len(text) > 0 && text[len(text)-1] != '\n' {
				in.buf = append(in.buf, '\n')
			}
			in.over = true
			return in.take(b, len(in.pending()))
		}
		full := len(text) >= size && size >= source.MaxRowBytes
		switch whole := cut(wholeLines(text[:min(size, len(text))]), full); {
		case whole > 0:
			return in.take(b, whole)
		case full:
			return fmt.Errorf("line %d: %w", in.line, source.ErrLongRow)
		case len(text) >= size:
			size = min(2*size, source.MaxRowBytes)
		case in.err != nil:
			return in.err
		}
		in.fill(size)
	}
}

func wholeLines(text []byte) []byte { return text[:bytes.LastIndexByte(text, '\n')+1] }

// take moves the first n pending bytes to b. The two trade buffers, so that
// only the remainder is copied.
func (in *Input) take(b *Block, n int) error {
	if b.room == nil {
		b.room = new(in.origin.Room())
	}
	if err := b.fit(n); err != nil {
		return err
	}
	text, rest := in.buf[:cell.Margin+n], in.buf[cell.Margin+n:]
	if len(rest) > n {
		b.Buf = append(b.Buf[:0], text...)
		in.buf = in.buf[n:]
	} else {
		in.buf = append(append(b.Buf[:0], cell.Padding[:cell.Margin]...), rest...)
		b.Buf = text
	}
	b.Buf = append(b.Buf, cell.Padding[:cell.Margin]...)
	b.line, b.Lines = in.line, b.Lines[:0]
	b.Last = in.over
	b.Newlines = bytes.Count(b.Text(), newline)
	in.line += int64(b.Newlines)
	return nil
}

// fit makes room for so much text, and for the places of its cells.
func (b *Block) fit(text int) error { return b.room.Fit(4 * int64(text)) }

// Sample shows decide the whole lines at the start of what is left, more and
// more of them, until it has decided. It must when final is set. If it goes by
// the lines in order, it decides alike however they arrive.
func (in *Input) Sample(decide func(lines []byte, final bool) (decided bool)) error {
	if in.live == nil {
		in.fill(source.ChunkBytes)
	}
	for shown := 0; ; in.fill(min(2*len(in.pending())+1, source.MaxRowBytes)) {
		text, full := in.pending(), len(in.pending()) >= source.MaxRowBytes
		if !in.ended() {
			text = wholeLines(text)
		}
		switch final := full || in.ended(); {
		case full && len(text) == 0:
			return source.ErrLongRow
		case (final || len(text) > shown) && decide(text, final) || final:
			return nil
		case in.err != nil:
			return in.err
		}
		shown = len(text)
	}
}

// IsFence reports whether a line is the fence around a table copied from Markdown.
func IsFence(line []byte) bool {
	return bytes.HasPrefix(line, []byte("```")) && !bytes.ContainsAny(bytes.Trim(line, "` \r\n"), ",\t;| ")
}
