package arrow

import (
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

var errMetadata = errors.New("its metadata claims more than it holds")

// A vetter checks the metadata of one table. After its first complaint it sees only empty vectors.
type vetter struct {
	memory *allocator // which is told what sizes the file bears out

	// From the schema.
	wide       wideIntegers
	views      int           // arrays in a record batch that have a count of text buffers
	entryViews map[int64]int // the same in each dictionary, by its id

	cost int64 // what arrow-go will allocate for this message; parts may be shared, so its size is no bound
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
	v.wide, v.entryViews = wideIntegers{}, map[int64]int{}
	v.pairs(t, schemaPairs)
	v.tables(t, schemaFields, func(j int, f flat) {
		if storage := relabelWide(f); storage != typed.Unreadable {
			v.wide[j] = storage
		}
		v.views += v.field(f, 0)
	})
}

// field returns how many views a field and its children have in their batch.
func (v *vetter) field(f flat, depth int) (views int) {
	if depth > maxDepth {
		v.err = errMetadata
	}
	v.vector(f, fieldName, 1)
	v.pairs(f, fieldPairs)
	v.tables(f, fieldChildren, func(_ int, child flat) {
		relabelWide(child)
		views += v.field(child, depth+1)
	})
	switch f.GetByteSlot(slot(fieldKind), 0) {
	case timestampKind:
		v.vector(f.table(fieldType), timestampZone, 1)
	case binaryViewKind, textViewKind:
		views++
	}
	if f.has(fieldDictionary) {
		coding := f.table(fieldDictionary)
		id := coding.GetInt64Slot(slot(dictionaryID), 0)
		v.entryViews[id] = max(v.entryViews[id], views)
		return 0
	}
	return views
}

// relabelWide turns the 128-bit integers of polars, which arrow-go refuses, into
// 16 plain bytes. It returns their storage, or Unreadable for any other field.
func relabelWide(f flat) typed.Storage {
	t := f.table(fieldType)
	if f.GetByteSlot(slot(fieldKind), 0) != intKind || t.GetInt32Slot(slot(intBits), 0) != 128 {
		return typed.Unreadable
	}
	f.MutateByteSlot(slot(fieldKind), fixedBinaryKind)
	t.MutateInt32Slot(slot(intBits), 16) // where that type has its width
	if t.GetBoolSlot(slot(intSigned), false) {
		return typed.WideDecimals
	}
	return typed.WideUnsigned
}

// message checks a message, given its body.
func (v *vetter) message(m flat, body *io.SectionReader) {
	v.cost = 0
	v.memory.allow(body.Size())
	v.pairs(m, messagePairs)
	switch header := m.table(messageHeader); m.GetByteSlot(slot(messageKind), 0) {
	case schemaMessage:
		v.schema(header)
	case dictionaryMessage:
		v.batch(header.table(dictionaryData), body, v.entryViews[header.GetInt64Slot(slot(dictionaryID), 0)])
	case batchMessage:
		v.batch(header, body, v.views)
	default:
		v.err = errors.New("a message is of no known kind")
	}
}

func (v *vetter) batch(t flat, body *io.SectionReader, views int) {
	le := binary.LittleEndian
	_, buffers := v.vector(t, batchBuffers, 16)
	_, counts := v.vector(t, batchTextBuffers, 8)
	if len(counts)/8 < views { // arrow-go would read on past them
		v.err = errMetadata
	}
	for ; len(counts) > 0; counts = counts[8:] {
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
			v.err = v.packed(io.NewSectionReader(body, int64(start), int64(size)), compression.GetByteSlot(slot(compressionCodec), 0))
		}
	}
}

// packed checks that a compressed buffer that claims to be large is so.
func (v *vetter) packed(packed io.Reader, codec byte) error {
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
	v.memory.allow(size)
	return nil
}
