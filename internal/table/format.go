package table

import (
	"bufio"
	"bytes"
	"errors"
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
	maxWrappings  = 4         // of compression and encoding, one inside another
	maxZstdWindow = 128 << 20 // that of zstd --long
)

// open unwraps the input and hands it to the source for its format.
func (r *Reader) open(src io.Reader) error {
	if file := regularFile(src); file != nil {
		r.total = file.Size()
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
			return r.openText(in)
		}
		if err != nil {
			return err
		}
	}
	return errors.New("the input is compressed too many times over")
}

func (r *Reader) openText(in *bufio.Reader) error {
	var src io.Reader = in
	if endsLinesWithReturn(in) {
		src = &returnsAsNewlines{src: in}
	}
	return r.openDelimited(r.newInput(src), false)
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

// regularFile returns what is left to read of src, if that is a file on disk.
func regularFile(src io.Reader) *io.SectionReader {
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
