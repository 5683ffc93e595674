package arrow

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"

	flatbuffers "github.com/google/flatbuffers/go"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"

	"github.com/blr-go/blr/internal/read/source"
	"github.com/blr-go/blr/internal/read/typed"
)

// arrow-go makes room for as many fields, pairs of metadata and text buffers as
// a file claims, without asking its allocator, and follows fields to any depth.
// A Go program cannot survive either going wrong, so all metadata passes here first.

const (
	maxMetadataBytes = 64 << 20 // of one message or footer
	maxDepth         = 64       // of nested fields, as in arrow-go's reader of arrays
	fieldBytes       = 256      // roughly what arrow-go makes of a field, besides its text

	// trustedBytes is how much room is made on a file's word alone. More must be shown to be needed.
	trustedBytes = 32 << 20
)

// The places of the fields that matter here, in the tables of Arrow's Schema.fbs, Message.fbs and File.fbs.
const (
	messageKind, messageHeader, messageBodySize, messagePairs  = 1, 2, 3, 4
	footerSchema, footerDictionaries, footerBatches            = 1, 2, 3
	schemaFields, schemaPairs                                  = 1, 2
	fieldName, fieldKind, fieldType, fieldChildren, fieldPairs = 0, 2, 3, 5, 6
	pairKey, pairValue                                         = 0, 1
	intBits, intSigned                                         = 0, 1
	timestampZone                                              = 1
	dictionaryData                                             = 1
	batchBuffers, batchCompression, batchTextBuffers           = 2, 3, 4
	compressionCodec                                           = 0
)

// Members of the unions and enumerations there.
const (
	schemaMessage, dictionaryMessage, batchMessage = 1, 2, 3
	intKind, timestampKind, fixedBinaryKind        = 2, 10, 15
	zstdCodec                                      = 1
)

var errMetadata = errors.New("its metadata claims more than it holds")

// A flat is a table of FlatBuffers, whose library panics at an offset that is out of range.
type flat struct{ flatbuffers.Table }

func root(buf []byte) flat {
	return flat{flatbuffers.Table{Bytes: buf, Pos: flatbuffers.GetUOffsetT(buf)}}
}

func slot(place int) flatbuffers.VOffsetT { return flatbuffers.VOffsetT(4 + 2*place) }

func (t flat) offset(place int) flatbuffers.UOffsetT {
	return flatbuffers.UOffsetT(t.Offset(slot(place)))
}

func (t flat) has(place int) bool { return t.offset(place) != 0 }

func (t flat) follow(at flatbuffers.UOffsetT) flat {
	return flat{flatbuffers.Table{Bytes: t.Bytes, Pos: t.Indirect(at)}}
}

func (t flat) table(place int) flat { return t.follow(t.Pos + t.offset(place)) }

// A vetter checks one piece of metadata. After its first complaint it sees only empty vectors.
type vetter struct {
	cost int64 // what arrow-go will allocate; parts may be shared, so the size of the metadata is no bound
	wide wideIntegers
	err  error
}

// vector returns where a vector starts, and its elements of the given size.
func (v *vetter) vector(t flat, place, size int) (flatbuffers.UOffsetT, []byte) {
	if v.err != nil || !t.has(place) {
		return 0, nil
	}
	start := t.Vector(t.offset(place))
	end := int64(start) + int64(uint32(t.VectorLen(t.offset(place))))*int64(size)
	if v.cost += end - int64(start); end > int64(len(t.Bytes)) || v.cost > 2*maxMetadataBytes {
		v.err = errMetadata
		return 0, nil
	}
	return start, t.Bytes[start:end]
}

func (v *vetter) tables(t flat, place int, visit func(i int, element flat)) {
	start, offsets := v.vector(t, place, 4)
	if v.cost += int64(len(offsets)/4) * fieldBytes; v.cost > 2*maxMetadataBytes {
		v.err = errMetadata
	}
	for i := 0; i < len(offsets)/4 && v.err == nil; i++ {
		visit(i, t.follow(start+flatbuffers.UOffsetT(4*i)))
	}
}

func (v *vetter) pairs(t flat, place int) {
	v.tables(t, place, func(_ int, pair flat) {
		v.vector(pair, pairKey, 1)
		v.vector(pair, pairValue, 1)
	})
}

func (v *vetter) schema(t flat) {
	v.wide = wideIntegers{}
	v.pairs(t, schemaPairs)
	v.tables(t, schemaFields, func(j int, f flat) {
		if storage := v.field(f, 0); storage != typed.Unreadable {
			v.wide[j] = storage
		}
	})
}

// field also relabels the 128-bit integers of polars, which arrow-go refuses, as
// 16 plain bytes. It returns their storage, or else Unreadable.
func (v *vetter) field(f flat, depth int) typed.Storage {
	if depth > maxDepth {
		v.err = errMetadata
	}
	v.vector(f, fieldName, 1)
	v.pairs(f, fieldPairs)
	v.tables(f, fieldChildren, func(_ int, child flat) { v.field(child, depth+1) })
	switch t, kind := f.table(fieldType), f.GetByteSlot(slot(fieldKind), 0); {
	case kind == timestampKind:
		v.vector(t, timestampZone, 1)
	case kind == intKind && t.GetInt32Slot(slot(intBits), 0) == 128:
		f.MutateByteSlot(slot(fieldKind), fixedBinaryKind)
		t.MutateInt32Slot(slot(intBits), 16) // where that type has its width
		if t.GetBoolSlot(slot(intSigned), false) {
			return typed.WideDecimals
		}
		return typed.WideUnsigned
	}
	return typed.Unreadable
}

// message checks a message, given its body.
func (v *vetter) message(m flat, body *io.SectionReader) {
	v.pairs(m, messagePairs)
	switch header := m.table(messageHeader); m.GetByteSlot(slot(messageKind), 0) {
	case schemaMessage:
		v.schema(header)
	case dictionaryMessage:
		v.batch(header.table(dictionaryData), body)
	case batchMessage:
		v.batch(header, body)
	default:
		v.err = errors.New("a message is of no known kind")
	}
}

func (v *vetter) batch(t flat, body *io.SectionReader) {
	le := binary.LittleEndian
	_, buffers := v.vector(t, batchBuffers, 16)
	for _, counts := v.vector(t, batchTextBuffers, 8); len(counts) > 0; counts = counts[8:] {
		if le.Uint64(counts) > uint64(len(buffers)/16) {
			v.err = errMetadata
		}
	}
	for ; len(buffers) > 0 && v.err == nil; buffers = buffers[16:] {
		start, size := le.Uint64(buffers), le.Uint64(buffers[8:])
		switch {
		case size == 0:
		case size > uint64(body.Size()) || start > uint64(body.Size())-size:
			v.err = errMetadata
		case t.has(batchCompression):
			compression := t.table(batchCompression)
			v.err = vetPacked(io.NewSectionReader(body, int64(start), int64(size)), compression.GetByteSlot(slot(compressionCodec), 0))
		}
	}
}

// vetPacked checks that a compressed buffer that claims to be large is so.
func vetPacked(packed io.Reader, codec byte) error {
	var size int64 // -1 if it is plain after all
	switch err := binary.Read(packed, binary.LittleEndian, &size); {
	case err != nil || size < -1:
		return errMetadata
	case size <= trustedBytes:
		return nil
	}
	var unpacked io.Reader = lz4.NewReader(packed)
	if codec == zstdCodec {
		unpacker, err := zstd.NewReader(packed, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(source.MaxZstdWindow))
		if err != nil {
			return err
		}
		defer unpacker.Close()
		unpacked = unpacker
	}
	if _, err := io.CopyN(io.Discard, unpacked, min(size, maxHeldBytes)); err != nil {
		return errMetadata
	}
	if size > maxHeldBytes {
		return errHeld
	}
	return nil
}

// readMetadata reads a message up to its body, or returns io.EOF at the end of a stream.
func readMetadata(src io.Reader) ([]byte, error) {
	var size int32
	err := binary.Read(src, binary.LittleEndian, &size)
	if err == nil && size == -1 { // a marker, which old files lack
		err = noEOF(binary.Read(src, binary.LittleEndian, &size))
	}
	switch {
	case err != nil:
		return nil, err
	case size == 0:
		return nil, io.EOF
	case size < 0 || size > maxMetadataBytes:
		return nil, errMetadata
	}
	var metadata bytes.Buffer
	_, err = io.CopyN(&metadata, src, int64(size))
	return metadata.Bytes()[:metadata.Len():metadata.Len()], noEOF(err)
}

func noEOF(err error) error {
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}
