package arrow

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"

	flatbuffers "github.com/google/flatbuffers/go"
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
	fieldDictionary                                            = 4
	dictionaryID, dictionaryData                               = 0, 1
	batchBuffers, batchCompression, batchTextBuffers           = 2, 3, 4
	compressionCodec                                           = 0
)

// Members of the unions and enumerations there.
const (
	schemaMessage, dictionaryMessage, batchMessage = 1, 2, 3
	intKind, timestampKind, fixedBinaryKind        = 2, 10, 15
	binaryViewKind, textViewKind                   = 23, 24
	zstdCodec                                      = 1
)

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
