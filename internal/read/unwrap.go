package read

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/blr-go/blr/internal/read/arrow"
	"github.com/blr-go/blr/internal/read/delimited"
	"github.com/blr-go/blr/internal/read/jsonl"
	"github.com/blr-go/blr/internal/read/lines"
	"github.com/blr-go/blr/internal/read/parquet"
	"github.com/blr-go/blr/internal/read/source"
	"github.com/blr-go/blr/internal/read/xlsx"
)

const (
	maxWrappings  = 4 // of compression and encoding, one inside another
	maxSpoolBytes = 4 << 30
)

// unwrap undoes compression and encoding, and opens what is inside. If file is
// not nil it has the same bytes as src.
func unwrap(o *source.Origin, src io.Reader, file *io.SectionReader) (source.Table, error) {
	if file != nil {
		o.Total = file.Size()
	}
	src = &source.CountingReader{Src: src, Count: &o.Done}
	for range maxWrappings {
		in := bufio.NewReader(src)
		var err error
		switch {
		case startsWith(in, "\x1f\x8b"):
			src, err = gzip.NewReader(in)
		case startsWith(in, "\x28\xb5\x2f\xfd", "\x50\x2a\x4d\x18"):
			src, err = unzstd(o, in)
		case startsWith(in, "\xef\xbb\xbf", "\xff\xfe", "\xfe\xff"):
			src = transform.NewReader(in, unicode.BOMOverride(transform.Nop))
			o.Options.Encoding = "" // the mark says better
		default:
			return openFormat(o, in, file)
		}
		if err != nil {
			return nil, err
		}
		file = nil
	}
	return nil, errors.New("the input is compressed too many times over")
}

// unzstd reserves memory for the window that the first frame asks for.
func unzstd(o *source.Origin, in *bufio.Reader) (io.Reader, error) {
	var frame zstd.Header
	if o.Options.Reserve != nil {
		start, _ := in.Peek(zstd.HeaderMaxSize)
		_ = frame.Decode(start) // or else the decoder says what is wrong
	}
	window := frame.WindowSize
	if frame.SingleSegment {
		window = frame.FrameContentSize
	}
	if err := o.Reserve(2 * int64(min(window, source.MaxZstdWindow))); err != nil {
		return nil, err
	}
	return zstd.NewReader(in, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(source.MaxZstdWindow))
}

// openFormat opens the unwrapped input. If file is not nil it has the same bytes.
func openFormat(o *source.Origin, in *bufio.Reader, file *io.SectionReader) (source.Table, error) {
	var open func(*source.Origin, *io.SectionReader) (source.Table, error)
	switch {
	case startsWith(in, "PK\x03\x04"):
		open = xlsx.Open
	case o.Options.Sheet != "":
		return nil, errors.New("Options.Sheet is for xlsx workbooks, and this is not one")
	case startsWith(in, "PAR1\x15"): // with the byte that starts a page or the footer, since a column may be named PAR1
		open = parquet.Open
	case startsWith(in, "ARROW1\x00"):
		open = arrow.OpenFile
	case startsWith(in, "\xff\xff\xff\xff"):
		return arrow.OpenStream(o, in)
	case startsWith(in, "\xd0\xcf\x11\xe0"):
		return nil, errors.New("this is an xls workbook or one with a password; save it as xlsx with no password, or as CSV")
	case startsWith(in, "\xfd7zXZ", "BZh91AY"):
		return nil, errors.New("blr unpacks only gzip and zstd; unpack this file into a pipe")
	default:
		in, err := lines.Decoded(in, &o.Options)
		if err != nil {
			return nil, err
		}
		text := lines.WithNewlines(in)
		if table, err := jsonl.Open(o, in, text); table != nil || err != nil {
			return table, err
		}
		return delimited.Open(o, lines.Respelt(text, o.Options))
	}
	if file == nil {
		var err error
		if file, err = spool(o, in); err != nil {
			return nil, err
		}
	}
	return open(o, file)
}

// spool copies a stream to a temporary file, for a format whose index is at its end.
func spool(o *source.Origin, src io.Reader) (*io.SectionReader, error) {
	file, err := os.CreateTemp("", "blr-")
	if err != nil {
		return nil, err
	}
	o.OnClose(file.Close)
	// Where an open file can be removed, it then goes even if blr is killed.
	if os.Remove(file.Name()) != nil {
		o.OnClose(func() error { return os.Remove(file.Name()) })
	}
	size, err := io.Copy(file, io.LimitReader(src, maxSpoolBytes+1))
	if err == nil && size > maxSpoolBytes {
		err = fmt.Errorf("from a pipe or a compressed file, this format is limited to %d GiB; name the plain file", maxSpoolBytes>>30)
	}
	return io.NewSectionReader(file, 0, size), err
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
