package read

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync/atomic"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	maxWrappings  = 4 // of compression and encoding, one inside another
	maxSpoolBytes = 4 << 30
	maxZstdWindow = 128 << 20 // that of zstd --long
)

// open unwraps the input and hands it to the source for its format.
func (r *Reader) open(src io.Reader) error {
	file := regularFile(src)
	if file != nil {
		r.file, r.total = file, file.Size()
	}
	src = &countingReader{src: src, count: &r.done}
	for range maxWrappings {
		in := bufio.NewReader(src)
		var err error
		switch {
		case startsWith(in, "\x1f\x8b"):
			src, err = gzip.NewReader(in)
		case startsWith(in, "\x28\xb5\x2f\xfd", "\x50\x2a\x4d\x18"):
			src, err = zstd.NewReader(in, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow))
		case startsWith(in, "\xef\xbb\xbf", "\xff\xfe", "\xfe\xff"):
			src = transform.NewReader(in, unicode.BOMOverride(transform.Nop))
		default:
			return r.openFormat(in, file)
		}
		if err != nil {
			return err
		}
		file = nil
	}
	return errors.New("the input is compressed too many times over")
}

// openFormat opens the unwrapped input. If file is not nil it has the same bytes.
func (r *Reader) openFormat(in *bufio.Reader, file *io.SectionReader) error {
	var open func(*io.SectionReader) error
	switch {
	case startsWith(in, "PK\x03\x04"):
		open = r.openWorkbook
	case r.options.Sheet != "":
		return errors.New("--sheet is for xlsx workbooks, and this is not one")
	case startsWith(in, "PAR1\x15"): // with the byte that starts a page or the footer, since a column may be named PAR1
		open = r.openParquet
	case startsWith(in, "ARROW1\x00"):
		open = r.openArrowFile
	case startsWith(in, "\xff\xff\xff\xff"):
		return r.openArrowStream(in)
	case startsWith(in, "\xd0\xcf\x11\xe0"):
		return errors.New("this is an xls workbook or one with a password; save it as xlsx with no password, or as CSV")
	case startsWith(in, "\xfd7zXZ", "BZh91AY"):
		return errors.New("blr unpacks only gzip and zstd; unpack this file into a pipe")
	default:
		return r.openText(in)
	}
	if file == nil {
		var err error
		if file, err = r.spool(in); err != nil {
			return err
		}
	}
	return open(file)
}

func (r *Reader) openText(in *bufio.Reader) error {
	var src io.Reader = in
	if endsLinesWithReturn(in) {
		src = &returnsAsNewlines{src: in}
	}
	switch shape, comments := jsonShape(in); shape {
	case objectPerLine:
		return r.openJSON(r.newInput(src), "%s:%d")
	case freeForm:
		_, _ = in.Discard(comments) // cannot fail: they have been peeked at
		return r.openJSON(r.newInput(newObjectLines(src)), "%s, object %d")
	}
	return r.openDelimited(r.newInput(src), false)
}

// spool copies a stream to a temporary file, for a format whose index is at its end.
func (r *Reader) spool(src io.Reader) (*io.SectionReader, error) {
	file, err := os.CreateTemp("", "blr-")
	if err != nil {
		return nil, err
	}
	r.closers = append(r.closers, file.Close)
	// Where an open file can be removed, it then goes even if blr is killed.
	if os.Remove(file.Name()) != nil {
		r.closers = append(r.closers, func() error { return os.Remove(file.Name()) })
	}
	size, err := io.Copy(file, io.LimitReader(src, maxSpoolBytes+1))
	if err == nil && size > maxSpoolBytes {
		err = fmt.Errorf("from a pipe or a compressed file, this format is limited to %d GiB; name the plain file", maxSpoolBytes>>30)
	}
	return io.NewSectionReader(file, 0, size), err
}

// guard runs a step in reading a binary format. Such code follows the offsets
// that a file states, so a panic in it means that the file is damaged.
func guard(format string, step func() error) error {
	err := recovered(step)
	if err != nil && err != io.EOF { //nolint:errorlint // a wrapped EOF is a file cut short
		return fmt.Errorf("cannot read this %s file, which may be damaged or incomplete: %w", format, err)
	}
	return err
}

// recovered turns a panic into an error.
func recovered(step func() error) (err error) {
	defer func() {
		if recover() != nil {
			err = errors.New("its sizes and offsets do not agree with its content")
		}
	}()
	return step()
}

// startsWith reports whether the input starts with one of the signatures. It
// waits for no byte that could not change the answer.
func startsWith(in *bufio.Reader, signatures ...string) bool {
	for _, signature := range signatures {
		for n := 1; ; n++ {
			head, _ := in.Peek(n)
			if len(head) < n || !strings.HasPrefix(signature, string(head)) {
				break
			}
			if n == len(signature) {
				return true
			}
		}
	}
	return false
}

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

// regularFile returns what is left to read of src, if that is a file on disk.
func regularFile(src io.Reader) *io.SectionReader {
	if section, ok := src.(*io.SectionReader); ok {
		return section
	}
	file, ok := src.(*os.File)
	if !ok {
		return nil
	}
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return nil
	}
	offset, err := file.Seek(0, io.SeekCurrent)
	if err != nil {
		return nil
	}
	return io.NewSectionReader(file, offset, info.Size()-offset)
}

// A countingReader counts the bytes read, and repeats an error that a peek
// at the input has swallowed.
type countingReader struct {
	src   io.Reader
	count *atomic.Int64
	err   error
}

func (c *countingReader) Read(p []byte) (n int, err error) {
	if c.err == nil {
		n, c.err = c.src.Read(p)
		c.count.Add(int64(n))
	}
	return n, c.err
}
