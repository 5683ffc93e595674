package follow

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

// A file is the log or a rotated one, which may be compressed.
type file struct {
	*os.File
	info  fs.FileInfo
	start []byte // as it was on opening
	live  bool   // it was the log then, and so may be truncated

	unpacked io.Reader // nil if it is plain
	offset   int64     // in unpacked
}

// open returns nil for a file that is not there or is empty, as one may be at
// any moment during a rotation.
func open(path string) (*file, error) {
	handle, err := openShared(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	f := &file{File: handle, start: make([]byte, overlapBytes)}
	if f.info, err = handle.Stat(); err == nil && f.info.Size() > 0 {
		if f.unpacked, err = f.unpack(); err == nil {
			var n int
			if n, err = f.readAt(f.start, 0); n > 0 && err == nil {
				f.start = f.start[:n]
				return f, nil
			}
		}
	}
	f.close()
	if err != nil {
		return nil, &fs.PathError{Op: "read", Path: path, Err: err}
	}
	return nil, nil
}

func (f *file) raw() io.Reader { return io.NewSectionReader(f.File, 0, math.MaxInt64) }

// unpack returns a new reader of a compressed file, and nil for any other.
func (f *file) unpack() (io.Reader, error) {
	switch filepath.Ext(f.Name()) {
	case ".gz":
		return gzip.NewReader(f.raw())
	case ".zst":
		return zstd.NewReader(f.raw(), zstd.WithDecoderConcurrency(1))
	}
	return nil, nil
}

// content returns a new reader of the whole text.
func (f *file) content() (io.Reader, error) {
	if f.unpacked == nil {
		return f.raw(), nil
	}
	return f.unpack()
}

// readAt reads less than p holds at the end, with no error.
func (f *file) readAt(p []byte, offset int64) (n int, err error) {
	if offset < f.offset {
		if f.unpacked, err = f.unpack(); err != nil {
			return 0, err
		}
		f.offset = 0
	}
	if f.unpacked == nil {
		n, err = f.ReadAt(p, offset)
	} else if _, err = io.CopyN(io.Discard, f.unpacked, offset-f.offset); err == nil {
		for more := 0; n < len(p) && err == nil; n += more {
			more, err = f.unpacked.Read(p[n:])
		}
		f.offset = offset + int64(n)
	}
	if err == io.EOF { //nolint:errorlint // a wrapped EOF is a file cut short
		err = nil
	}
	return n, err
}

// begins reports whether other, which may be nil, begins with all of f.
func (f *file) begins(other *file) bool {
	if other == nil {
		return false
	}
	part, err1 := f.content()
	whole, err2 := other.content()
	for a, b := make([]byte, 64<<10), make([]byte, 64<<10); err1 == nil && err2 == nil; {
		var n, m int
		n, err1 = io.ReadFull(part, a)
		if m, err2 = io.ReadFull(whole, b[:n]); !bytes.Equal(a[:n], b[:m]) {
			break
		} else if n < len(a) {
			return true
		}
	}
	return false
}

func (f *file) isAt(path string) bool {
	info, err := os.Stat(path)
	return err == nil && os.SameFile(info, f.info)
}

func (f *file) restat() {
	if info, err := f.Stat(); err == nil {
		f.info = info
	}
}

func (f *file) close() {
	if f != nil {
		f.Close()
	}
}
