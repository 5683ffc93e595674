package parquet

import (
	"errors"
	"io"

	"github.com/parquet-go/parquet-go/encoding/thrift"
)

// Limits on Thrift, far beyond any footer. The library has none of its own.
const (
	maxElements = 1 << 20 // of one list
	maxNesting  = 64
)

// decodeThrift fills the struct that v points to from the start of raw, and
// returns how many bytes that took. Its strings may share memory with raw.
func decodeThrift(raw []byte, v any) (int, error) {
	r := &boundedReader{thriftReader: new(thrift.CompactProtocol).NewReaderFromBytes(raw), size: len(raw), open: []int32{1}}
	err := thrift.NewDecoder(r).Decode(v)
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	return r.BytesRead(), err
}

// A boundedReader refuses the lengths that would exhaust memory, and the nesting
// that would exhaust the stack.
type boundedReader struct {
	thriftReader
	size int
	open []int32 // at each depth, how many structs have yet to end
}

type thriftReader = thrift.Reader

var errStructure = errors.New("its structures are not those of Parquet")

// enter notes that n structs follow.
func (r *boundedReader) enter(n int32) error {
	if r.open = append(r.open, n); len(r.open) > maxNesting {
		return errStructure
	}
	return nil
}

func (r *boundedReader) ReadField() (thrift.Field, error) {
	f, err := r.thriftReader.ReadField()
	switch last := len(r.open) - 1; {
	case err != nil:
	case f.Type == thrift.SET || f.Type == thrift.MAP || last < 0:
		err = errStructure
	case f.Type == thrift.STRUCT:
		err = r.enter(1)
	case f.Type == thrift.STOP:
		if r.open[last]--; r.open[last] == 0 {
			r.open = r.open[:last]
		}
	}
	return f, err
}

func (r *boundedReader) ReadList() (thrift.List, error) {
	l, err := r.thriftReader.ReadList()
	switch {
	case err != nil || l.Size == 0:
	case int(l.Size) > r.size-r.BytesRead():
		err = io.ErrUnexpectedEOF
	case l.Size > maxElements || l.Type == thrift.LIST || l.Type == thrift.SET || l.Type == thrift.MAP:
		err = errStructure
	case l.Type == thrift.STRUCT:
		err = r.enter(l.Size)
	}
	return l, err
}

// Discard is how the library skips a string, if the reader has it.
func (r *boundedReader) Discard(n int) (int, error) {
	return r.thriftReader.(interface{ Discard(int) (int, error) }).Discard(n)
}
