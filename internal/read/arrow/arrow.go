// Package arrow reads Arrow's files and streams, which include Feather.
package arrow

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"sync"

	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"

	"github.com/blr-go/blr/internal/read/source"
	"github.com/blr-go/blr/internal/read/typed"
)

// maxArrowBytes bounds what must be held whole: a message of a stream, and a
// column of a record batch.
const maxArrowBytes = math.MaxInt32

// The kinds of message, as Arrow's Message.fbs numbers them.
const (
	schemaMessage = 1 + iota
	dictionaryMessage
	batchMessage
)

// An arrowMessage is a piece of the IPC format: metadata, and a body of buffers.
type arrowMessage struct {
	kind   int64
	header flat
	body   *io.SectionReader
}

// An arrowStore cuts record batches into chunks. It reads the IPC format
// itself, since arrow-go runs out of memory on some damaged files.
type arrowStore struct {
	next    func() (arrowMessage, error)
	columns []arrowColumn

	start, end, rows int // the current rows, and all in the batch
}

type arrowColumn struct {
	arrowField

	array  arrowArray
	packed []byte // scratch

	dictionary typed.Vector
	codes      []int32 // scratch
}

func OpenStream(o *source.Origin, src io.Reader) (source.Table, error) {
	var body []byte
	next := func() (arrowMessage, error) {
		m, size, err := readArrowMetadata(src)
		if err == nil {
			body, err = readBytes(body, src, size)
		}
		m.body = io.NewSectionReader(bytes.NewReader(body), 0, size)
		return m, err
	}
	return useArrow(o, next, func() (flat, error) {
		m, err := next()
		if errors.Is(err, io.EOF) || err == nil && m.kind != schemaMessage {
			err = errors.New("it does not start with a schema")
		}
		return m.header, err
	})
}

func OpenFile(o *source.Origin, file *io.SectionReader) (source.Table, error) {
	const blockSize = 24
	var blocks []byte // from the footer, where each message starts
	next := func() (arrowMessage, error) {
		if len(blocks) == 0 {
			return arrowMessage{}, io.EOF
		}
		start, metadata := signedAt(blocks, 8), signedAt(blocks[8:], 4)
		blocks = blocks[blockSize:]
		m, size, err := readArrowMetadata(io.NewSectionReader(file, start, metadata))
		if errors.Is(err, io.EOF) || size > file.Size() {
			err = io.ErrUnexpectedEOF
		}
		m.body = io.NewSectionReader(file, start+metadata, size)
		o.Done.Store(min(start+metadata+size, o.Total))
		return m, err
	}
	o.Total = file.Size()
	return useArrow(o, next, func() (flat, error) {
		var tail [4 + len("ARROW1")]byte
		end := file.Size() - int64(len(tail))
		if _, err := file.ReadAt(tail[:], end); err != nil || string(tail[4:]) != "ARROW1" {
			return flat{}, io.ErrUnexpectedEOF
		}
		size := signedAt(tail[:], 4)
		buf, err := readBytes(nil, io.NewSectionReader(file, end-size, size), size)
		if err != nil {
			return flat{}, err
		}
		footer := flatRoot(slices.Clip(buf))
		blocks = slices.Concat(footer.elements(2, blockSize), footer.elements(3, blockSize))
		return footer.table(1), nil
	})
}

// readArrowMetadata reads a message up to its body, and returns the body's size.
func readArrowMetadata(src io.Reader) (m arrowMessage, size int64, err error) {
	var word [4]byte
	if _, err := io.ReadFull(src, word[:]); err != nil {
		return m, 0, err
	}
	if size = signedAt(word[:], 4); size == -1 { // a marker, which old files lack
		if _, err := readBytes(word[:], src, 4); err != nil {
			return m, 0, err
		}
		size = signedAt(word[:], 4)
	}
	if size == 0 {
		return m, 0, io.EOF
	}
	buf, err := readBytes(nil, src, size)
	if err != nil {
		return m, 0, err
	}
	root := flatRoot(slices.Clip(buf))
	return arrowMessage{kind: root.integer(1, 1, 0), header: root.table(2)}, root.integer(3, 8, 0), nil
}

// readBytes reads size bytes, into buf if they fit. Since the size may be
// false, it makes room for a large one only as the bytes arrive.
func readBytes(buf []byte, src io.Reader, size int64) ([]byte, error) {
	if size < 0 || size > maxArrowBytes {
		return nil, errors.New("a record batch is larger than the limit of 2 GiB")
	}
	for buf = buf[:0]; len(buf) < int(size); {
		have := buf
		n := int(min(size, max(8*int64(len(have)), 128<<20)))
		buf = slices.Grow(buf[:0], n)[:n]
		copy(buf, have)
		if _, err := io.ReadFull(src, buf[len(have):]); errors.Is(err, io.EOF) {
			return nil, io.ErrUnexpectedEOF
		} else if err != nil {
			return nil, err
		}
	}
	return buf, nil
}

func useArrow(o *source.Origin, next func() (arrowMessage, error), readSchema func() (flat, error)) (source.Table, error) {
	var fields []arrowField
	err := source.Guard("Arrow", func() error {
		schema, err := readSchema()
		if err == nil {
			fields, err = arrowFields(schema)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	s := &arrowStore{next: next, columns: make([]arrowColumn, len(fields))}
	names, types := make([]string, len(fields)), make([]typed.Type, len(fields))
	for j, f := range fields {
		names[j], types[j], s.columns[j].arrowField = f.name, f.values.Type, f
		s.columns[j].dictionary.Reset(types[j])
	}
	return typed.NewTable(o, "Arrow", s, names, types)
}

func (s *arrowStore) Advance(columns []int, most int) (int, error) {
	for s.end >= s.rows {
		m, err := s.next()
		switch {
		case err != nil:
		case m.kind == batchMessage:
			err = s.beginBatch(m, columns)
		case m.kind == dictionaryMessage:
			err = s.readDictionary(m)
		default:
			err = errors.New("a message is neither a record batch nor a dictionary")
		}
		if err != nil {
			return 0, err
		}
	}
	s.start, s.end = s.end, min(s.end+most, s.rows)
	return s.end - s.start, nil
}

// batchRows returns the length of a record batch. Its first array must agree.
func batchRows(m arrowMessage) (int, error) {
	rows := m.header.integer(0, 8, 0)
	if nodes := m.header.elements(1, 16); rows < 0 || rows > math.MaxInt32 || len(nodes) > 0 && signedAt(nodes, 8) != rows {
		return 0, fmt.Errorf("a record batch claims %d rows", rows)
	}
	return int(rows), nil
}

// beginBatch loads the given columns of a record batch, side by side.
func (s *arrowStore) beginBatch(m arrowMessage, columns []int) (err error) {
	if s.rows, err = batchRows(m); err != nil {
		return err
	}
	s.end = 0
	places, textBuffers := m.header.elements(2, 16), m.header.elements(4, 8)
	byColumn := make([][]byte, len(s.columns))
	for j := range s.columns {
		n := s.columns[j].buffers
		for range s.columns[j].views {
			n, textBuffers = n+int(signedAt(textBuffers, 8)), textBuffers[8:]
		}
		byColumn[j], places = places[:16*n], places[16*n:]
	}
	errs := make([]error, len(columns))
	var loading sync.WaitGroup
	for i, j := range columns {
		loading.Go(func() { errs[i] = source.Recovered(func() error { return s.columns[j].loadArray(m, byColumn[j]) }) })
	}
	loading.Wait()
	return cmp.Or(errs...)
}

func (s *arrowStore) readDictionary(m arrowMessage) error {
	id, isDelta := m.header.integer(0, 8, 0), m.header.integer(2, 1, 0) != 0
	m.header = m.header.table(1)
	rows, err := batchRows(m)
	for j := 0; j < len(s.columns) && err == nil; j++ {
		c := &s.columns[j]
		if !c.coded || c.dictionaryID != id || c.values.Storage == typed.Unreadable {
			continue
		}
		if !isDelta {
			c.dictionary.Reset(c.values.Type)
		}
		if err = c.loadArray(m, m.header.elements(2, 16)); err == nil {
			c.array.appendTo(&c.dictionary, c.values, 0, rows)
		}
	}
	return err
}

func (s *arrowStore) Load(v *typed.Vector, column, _ int) error {
	c := &s.columns[column]
	if !c.coded {
		c.array.appendTo(v, c.values, s.start, s.end)
		return nil
	}
	c.codes = c.codes[:0]
	for row := s.start; row < s.end; row++ {
		if code := c.array.integer(c.indices, row); c.array.isNull(row) || c.dictionary.IsNull(int(code)) {
			v.SetNull(row - s.start)
		} else {
			c.codes = append(c.codes, int32(code))
		}
	}
	v.Gather(&c.dictionary, c.codes)
	v.Spread(0, s.end-s.start)
	return nil
}

// loadArray reads and unpacks the buffers that places lists by offset and size.
func (c *arrowColumn) loadArray(m arrowMessage, places []byte) error {
	compression := m.header.table(3)
	c.array = slices.Grow(c.array[:0], len(places)/16)[:len(places)/16]
	for i := range c.array {
		offset, size := signedAt(places[16*i:], 8), signedAt(places[16*i+8:], 8)
		if size > m.body.Size() {
			return fmt.Errorf("column %q lies outside its record batch", c.name)
		}
		into := &c.array[i]
		if compression.at != 0 && size > 0 {
			into = &c.packed
		}
		var err error
		*into, err = readBytes(*into, io.NewSectionReader(m.body, offset, size), size)
		if err == nil && into == &c.packed {
			c.array[i], err = unpackArrow(c.array[i][:0], c.packed, compression.integer(0, 1, 0) == 1)
		}
		if err != nil {
			return fmt.Errorf("column %q: %w", c.name, err)
		}
	}
	return nil
}

var arrowZstd = sync.OnceValues(func() (*zstd.Decoder, error) {
	return zstd.NewReader(nil, zstd.WithDecoderConcurrency(0), zstd.WithDecoderMaxMemory(maxArrowBytes))
})

// unpackArrow unpacks a buffer, which starts with its size or with -1 if it is plain after all.
func unpackArrow(dst, packed []byte, isZstd bool) ([]byte, error) {
	size, packed := signedAt(packed, 8), packed[8:]
	if size == -1 {
		return append(dst, packed...), nil
	}
	if isZstd {
		decoder, err := arrowZstd()
		if err != nil {
			return nil, err
		}
		return decoder.DecodeAll(packed, dst)
	}
	unpacker := lz4.NewReader(bytes.NewReader(packed))
	defer unpacker.Reset(nil) // returns its buffers to their pool
	return readBytes(dst, unpacker, size)
}
